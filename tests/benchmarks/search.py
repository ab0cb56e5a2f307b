"""The two indexes, a single query, and the cost of starting."""

import math
import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from refknn import KDTree, LinearScan, knn
from tests.benchmarks.inputs import ROOT, K, bigann, cloud, floats, problem
from tests.benchmarks.meters import peak_memory, race, race_queries
from tests.benchmarks.rows import Result, Table
from tests.benchmarks.scans import best_scan

table = Table("search")


@table.row("kd-tree query, 100,000 × 3", "PyPI `kdtree`")
def _():
    import kdtree

    points, queries = problem(100_000, 3, 500)
    ours, theirs = KDTree(points), kdtree.create(points)
    return race_queries(partial(ours.nearest, k=K), partial(theirs.search_knn, k=K), queries)


@table.row("kd-tree build, 100,000 × 3", "PyPI `kdtree`")
def _():
    import kdtree

    points = cloud(100_000, 3)
    return race(lambda: KDTree(points), lambda: kdtree.create(points))


def against_a_scan(build, points, queries):
    index, plain_queries = build(points), floats(queries)
    scan = best_scan(floats(points), plain_queries, K)
    return race(
        lambda: [index.nearest(query, K) for query in queries],
        lambda: list(map(scan, plain_queries[::5])),
        per=len(queries),
        peer_share=1 / 5,
    )


@table.row("kd-tree query, 10,000 × 8", "float scan")
def _():
    return against_a_scan(KDTree, *problem(10_000, 8, 200))


@table.row("scan query, BIGANN 10,000 × 128", "float scan")
def _():
    return against_a_scan(LinearScan, *bigann())


@table.row("scan query, 10,000 × 128", "float scan")
def _():
    return against_a_scan(LinearScan, *problem(10_000, 128, 50))


@table.row("`knn`, 50 × 3, one query", "scikit-learn `fit` + `kneighbors`")
def _():
    from sklearn.neighbors import NearestNeighbors

    points, queries = problem(50, 3, 100)
    return race_queries(
        lambda query: knn(points, [query], K),
        lambda query: NearestNeighbors(n_neighbors=K).fit(points).kneighbors([query]),
        queries,
    )


def single_query(count, dimension, p, kind, form):
    points, queries = problem(count, dimension, 1, kind)
    scan, given = best_scan(points, queries, K, p), list(map(form, points))
    return race(lambda: knn(given, queries, K, p), lambda: scan(queries[0]))


for count, dimension, p, kind, form, rows in [
    (100_000, 3, 2, "uniform", tuple, "tuples"),
    (100_000, 3, 2, "uniform", list, "lists"),
    (100_000, 3, 2, "binary", lambda row: list(map(int, row)), "lists of 0 and 1"),
    (10_000, 128, 2, "uniform", list, "lists"),
    (20_000, 24, 3, "one-decimal", list, "one-decimal lists"),
    (20_000, 24, math.inf, "binary", list, "binary lists"),
]:
    work = f"`knn`, one query, {count:,} × {dimension}, p={p}, {rows}"
    table.row(work, "float scan")(partial(single_query, count, dimension, p, kind, form))


def index_a_million():
    KDTree(list(map(list, cloud(1_000_000, 3)))).nearest([0.5] * 3, K)


@table.row("peak memory, kd-tree of 1,000,000 × 3")
def _():
    return peak_memory(index_a_million)


@table.row("`import refknn`, from cached bytecode")
def _():
    code = "from time import perf_counter as now; t = now(); import refknn; print(now() - t)"
    with TemporaryDirectory() as cache:
        settings = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", code]
        outputs = [subprocess.check_output(command, cwd=ROOT, env=settings) for _ in range(9)]
    return Result(min(map(float, outputs)))
