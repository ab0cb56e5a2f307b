"""Two processes against one, and a file too large to hold as Python objects."""

import random
import struct
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from refknn import knn, write_vectors
from refknn.cli import main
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


def run_command(*words):
    with redirect_stdout(None):
        assert main(list(map(str, words))) == 0


@cache
def large_runs():
    """The seconds and the peak memory of each command."""
    with TemporaryDirectory() as folder:
        base, queries, found = (Path(folder, name) for name in ("b.fbin", "q.fbin", "found.ibin"))
        write_large_file(base)
        write_vectors(queries, [[0.5 + x / 2 for x in row] for row in cloud(100, 128)])
        return {
            "search": in_fresh_process(run_command, "search", base, queries, "-k", K, "-o", found),
            "check": in_fresh_process(run_command, "check", base, queries, found),
        }


for command in "search", "check":
    work = f"`refknn {command}`, 1,000,000 × 128, 100 queries"
    add = table.row(f"{work}: peak memory", target=under(1e9, "B"))
    add(lambda command=command: Result(large_runs()[command][1], unit="B"))
    table.row(f"{work}: time")(lambda command=command: Result(large_runs()[command][0]))
