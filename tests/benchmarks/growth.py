"""Ten times the points. Each row names the growth that its algorithm should have."""

import tracemalloc
from functools import partial

from refknn import KDTree, LinearScan, knn
from tests.benchmarks.inputs import K, cloud, problem
from tests.benchmarks.meters import race, race_queries
from tests.benchmarks.rows import Result, Table

table = Table("growth")


def tenfold(work, count, dimension, law):
    add = table.row(f"{work}, {10 * count:,} × {dimension} ({law})", f"{count:,} points")
    return lambda measure: add(partial(measure, count, dimension))


def time_of(function, count, dimension):
    return race(*(partial(function, cloud(n, dimension)) for n in (10 * count, count)))


def query_time(build, count, dimension):
    points, queries = problem(10 * count, dimension, 200)
    large, small = build(points), build(points[:count])
    return race_queries(partial(large.nearest, k=K), partial(small.nearest, k=K), queries)


def memory_of(build, count, dimension):
    peaks = []
    for points in cloud(10 * count, dimension), cloud(count, dimension):
        tracemalloc.start()
        build(points)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return Result(*peaks, unit="B")


def self_search(points):
    return knn(points, None, K)


tenfold("kd-tree build", 20_000, 3, "n log n")(partial(time_of, KDTree))
tenfold("kd-tree query", 20_000, 3, "log n")(partial(query_time, KDTree))
tenfold("kd-tree memory", 20_000, 3, "n")(partial(memory_of, KDTree))
tenfold("scan build", 4000, 24, "n")(partial(time_of, LinearScan))
tenfold("scan query", 4000, 24, "n")(partial(query_time, LinearScan))
tenfold("scan memory", 4000, 24, "n")(partial(memory_of, LinearScan))
tenfold("`knn` of every point", 2000, 3, "n log n")(partial(time_of, self_search))
