"""Two processes against one."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context

from refknn import knn
from refknn.cli import main
from tests.benchmarks.inputs import K, problem
from tests.benchmarks.meters import race
from tests.benchmarks.rows import Table

table = Table("long work")


def two_processes(count, dimension, queries):
    points, queries = problem(count, dimension, queries)

    def shared():
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            knn(points, queries, K, executor=pool)

    return race(shared, lambda: knn(points, queries, K))


for shape in (20_000, 32, 4000), (200_000, 3, 50_000):
    work = "`knn` in two processes, {:,} × {}, {:,} queries".format(*shape)
    table.row(work, "one process")(partial(two_processes, *shape))


def run_command(*words):
    with redirect_stdout(None):
        assert main(list(map(str, words))) == 0
