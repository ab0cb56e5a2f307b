"""The other public operations. They have no targets."""

import csv
import math
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import refknn
from refknn import plots
from tests.benchmarks.inputs import WINE, K, cloud, problem, wine
from tests.benchmarks.meters import race, race_queries, seconds
from tests.benchmarks.rows import Result, Table
from tests.benchmarks.scans import by_rows

table = Table("operations")


def fraction_distance(x, y):
    return math.sqrt(sum((Fraction(a) - Fraction(b)) ** 2 for a, b in zip(x, y)))


def float_distance(x, y):
    return sum([abs(a - b) ** 1.5 for a, b in zip(x, y)]) ** (1 / 1.5)


def distance(p, peer):
    origin, *points = cloud(201, 11)
    return race_queries(partial(refknn.distance, origin, p=p), partial(peer, origin), points)


for p, name, peer in [
    (2, "`math.dist`", math.dist),
    (2, "a sum of `Fraction`s", fraction_distance),
    (1.5, "a sum of floats", float_distance),
]:
    table.row(f"`distance`, d=11, p={p}", name)(partial(distance, p, peer))


def within(build, count, dimension):
    points, queries = problem(count, dimension, 100)
    index = build(points)
    radius = index.nearest(queries[0], K)[-1].distance

    def scan(query):
        return sorted((d, i) for i, d in enumerate(by_rows(points, 2, query)) if d <= radius)

    return race_queries(partial(index.within, radius=radius), scan, queries, 10)


for build, *shape in (refknn.KDTree, 100_000, 3), (refknn.LinearScan, 10_000, 24):
    work = "`{}.within`, {:,} × {}".format(build.__name__, *shape)
    table.row(work, "float scan")(partial(within, build, *shape))


@table.row("`chain` of 3 links, red wine", "float scans")
def _():
    query, *points = map(tuple, wine()[0])

    def chain(place):
        rest = list(points)
        for _ in range(3):
            distances = by_rows(rest, 2, place)
            place = rest.pop(distances.index(min(distances)))

    return race(lambda: refknn.chain(points, query), lambda: chain(query))


@table.row("`folds`, stratified, 100,000 rows", "`StratifiedKFold`")
def _():
    from sklearn.model_selection import StratifiedKFold

    y = [i % 7 for i in range(100_000)]
    return race(
        lambda: list(map(tuple, refknn.folds(len(y), 5, stratify=y))),
        lambda: list(StratifiedKFold(5, shuffle=True).split(y, y)),
    )


@table.row("`scores.cohen_kappa`, 100,000 labels", "scikit-learn")
def _():
    from sklearn.metrics import cohen_kappa_score

    pair = [[i % classes for i in range(100_000)] for classes in (7, 5)]
    return race(lambda: refknn.scores.cohen_kappa(*pair), lambda: cohen_kappa_score(*pair))


@table.row("`read_table`, red wine", "`csv` + `float`")
def _():
    def read():
        _, *rows = csv.reader(WINE.read_text().splitlines(), delimiter=";")
        return [list(map(float, row)) for row in rows]

    return race(lambda: refknn.read_table(WINE), read)


@table.row("`plots.decision_regions`, 100 points")
def _():
    points = cloud(100, 2)
    labels = [x > y for x, y in points]
    model = refknn.KNeighborsClassifier(1).fit(points, labels)
    return Result(seconds(lambda: plots.decision_regions(model, points, labels)))


def vector_file(operation, suffix):
    import numpy as np

    rows = cloud(10_000, 32)
    load, save = (np.load, np.save) if suffix == ".npy" else (np.loadtxt, np.savetxt)
    with TemporaryDirectory() as folder:
        refknn.write_vectors(path := Path(folder, f"vectors{suffix}"), rows)
        if operation == "read_vectors":
            return race(lambda: refknn.read_vectors(path), lambda: load(path).tolist())
        return race(lambda: refknn.write_vectors(path, rows), lambda: save(path, rows))


for operation in "read_vectors", "write_vectors":
    for suffix in ".npy", ".txt":
        add = table.row(f"`{operation}`, 10,000 × 32, {suffix}", "NumPy, with lists")
        add(partial(vector_file, operation, suffix))
