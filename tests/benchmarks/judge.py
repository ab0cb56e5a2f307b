"""The checks against the search that they repeat, and the conformance suite."""

import math
import time
from array import array
from functools import partial

from refknn import KNeighborsClassifier, LinearScan, knn, testing
from tests.benchmarks.inputs import K, problem
from tests.benchmarks.meters import race, seconds
from tests.benchmarks.rows import Result, Table
from tests.testing.subjects import kdtree

table = Table("judge")


def other_answer(points, queries, k, dtype):
    """A right answer that is not refknn's: ties go the other way, and distances are rounded."""
    distances, indices = knn(points[::-1], queries, k)
    rounded = [array("f" if dtype == "float32" else "d", row).tolist() for row in distances]
    return [[len(points) - 1 - index for index in row] for row in indices], rounded


def against_knn(check, points, queries, k):
    assert check()
    return race(check, lambda: knn(points, queries, k))


def neighbors(kind, dtype, k, *shape):
    points, queries = problem(*shape, kind)
    answer = other_answer(points, queries, k, dtype)
    check = partial(testing.check_neighbors, points, queries, k, *answer, dtype=dtype)
    return against_knn(check, points, queries, k)


for kind, dtype, k, *shape in [
    ("uniform", "float64", K, 50, 3, 1),
    ("uniform", "float64", K, 20_000, 3, 2000),
    ("uniform", "float32", 100, 4000, 24, 200),
    ("one-decimal", "float32", K, 4000, 4, 200),
    ("binary", "float64", K, 4000, 4, 200),
    ("binary", "exact", K, 4000, 24, 200),
]:
    work = "`check_neighbors`, {:,} × {}, queries: {:,}".format(*shape)
    add = table.row(f"{work}, k={k}, {kind}, {dtype}", "`knn`")
    add(partial(neighbors, kind, dtype, k, *shape))


def labels(kind):
    points, queries = problem(4000, 4, 200, kind)
    y = [i % 3 for i in range(len(points))]
    model = KNeighborsClassifier(K, kth_tie="index").fit(points[::-1], y[::-1])
    check = partial(testing.check_labels, points, y, queries, K, model.predict(queries))
    return against_knn(check, points, queries, K)


for kind in "uniform", "one-decimal", "binary":
    add = table.row(f"`check_labels`, 4,000 × 4, 200 queries, {kind}", "`knn`")
    add(partial(labels, kind))


@table.row("`check_radius`, 4,000 × 4, 200 queries", "`knn`")
def _():
    points, queries = problem(4000, 4, 200)
    scan, radius = LinearScan(points), 0.155  # about k points
    rows = [[index for index, _ in scan.within(query, radius)] for query in queries]
    check = partial(testing.check_radius, points, queries, radius, rows)
    return against_knn(check, points, queries, K)


@table.row("`recall`, 4,000 × 24, 200 queries, binary", "`knn`")
def _():
    points, queries = problem(4000, 24, 200, "binary")
    indices, _ = other_answer(points, queries, K, "float64")
    return against_knn(partial(testing.recall, points, queries, K, indices), points, queries, K)


@table.row("`conformance` on a correct pure-Python kd-tree")
def _():
    return Result(seconds(partial(testing.conformance, kdtree.knn)))


def run_time(**options):
    """The time of a whole run on correct code, less the time that this code takes."""
    own = []

    def timed(points, queries, k, p):
        start = time.perf_counter()
        answer = knn(points, queries, k, p)
        own.append(time.perf_counter() - start)
        return answer

    return Result(seconds(partial(testing.conformance, timed, **options)) - sum(own))


for options in [
    {},
    *({"p": p} for p in (1, 2, 3, math.inf)),
    {"p": 2, "dtype": "float32"},
    *({"metric": metric} for metric in ("cosine", "dot", "hamming", "jaccard")),
]:
    stated = ", ".join(f"{name}={value}" for name, value in options.items()) or "the default five p"
    table.row(f"`conformance` without the function's own time, {stated}")(
        partial(run_time, **options)
    )
