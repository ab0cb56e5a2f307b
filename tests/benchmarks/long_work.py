"""Two processes against one, and a file too large to hold as Python objects."""

import random
import struct
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from refknn import knn, open_vectors
from tests.benchmarks.inputs import K, cloud, problem
from tests.benchmarks.meters import in_fresh_process, race
from tests.benchmarks.rows import Result, Table, faster, under

table = Table("long work")


def two_processes(count, dimension, queries):
    points, queries = problem(count, dimension, queries)

    def shared():
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            knn(points, queries, K, executor=pool)

    return race(shared, lambda: knn(points, queries, K))


for shape in (20_000, 32, 4000), (200_000, 3, 50_000):
    work = "`knn` in two processes, {:,} × {}, {:,} queries".format(*shape)
    table.row(work, "one process", faster(1.6))(partial(two_processes, *shape))


def write_large_file(path, count=1_000_000, dimension=128):
    """Random float32 values from 0.5 to 1, in an .fbin file."""
    source, step = random.Random(0), 1000 * dimension
    below_one = bytes(range(128)) * 2
    with path.open("wb") as file:
        file.write(struct.pack("<II", count, dimension))
        for _ in range(count // 1000):
            values = bytearray(source.randbytes(4 * step))
            values[2::4], values[3::4] = values[2::4].translate(below_one), b"\x3f" * step
            file.write(values)


def search_file(path):
    knn(open_vectors(path), [[0.5 + x / 2 for x in row] for row in cloud(100, 128)], K)


@cache
def large_search():
    with TemporaryDirectory() as folder:
        write_large_file(path := Path(folder, "base.fbin"))
        return in_fresh_process(search_file, path)


@table.row("`knn` on a 1,000,000 × 128 file, 100 queries: peak memory", target=under(1e9, "B"))
def _():
    return Result(large_search()[1], unit="B")


@table.row("`knn` on a 1,000,000 × 128 file, 100 queries: time")
def _():
    return Result(large_search()[0])
