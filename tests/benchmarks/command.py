"""Each command as a whole process, against the library call that it wraps."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import refknn
from refknn import testing
from tests.benchmarks.inputs import ROOT, WINE, K, problem, wine
from tests.benchmarks.meters import race, seconds
from tests.benchmarks.rows import Result, SkipError, Table

table = Table("command")


def run(*words):
    command = [sys.executable, "-m", "refknn", *map(str, words)]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def on_files(command, suffix, *shape):
    points, queries = problem(*shape)
    _, indices = refknn.knn(points, queries, K)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}{suffix}") for name in ("points", "queries", "indices")]
        for path, rows in zip(paths, (points, queries, indices)):
            refknn.write_vectors(path, rows)
        if command == "search":
            ours = partial(run, "search", *paths[:2], "-k", K, "-o", paths[2])
            return race(ours, partial(refknn.knn, points, queries, K))
        check = partial(testing.check_neighbors, points, queries, K, indices)
        return race(partial(run, "check", *paths), check)


for command in "search", "check":
    for suffix, *shape in (".csv", 50, 3, 1), (".csv", 20_000, 32, 500), (".npy", 20_000, 32, 500):
        work = "`{}`, {}, {:,} × {}, queries: {}".format(command, suffix, *shape)
        table.row(work, "the library, in memory")(partial(on_files, command, suffix, *shape))


@table.row("`evaluate -k 1-30`, red wine", "`select_k`")
def _():
    choose = partial(refknn.select_k, refknn.KNeighborsClassifier(), *wine(), range(1, 31))
    return race(partial(run, "evaluate", WINE, "-k", "1-30"), choose)


@table.row("`test` on the C adapter")
def _():
    if not shutil.which("cc"):
        raise SkipError("there is no C compiler")
    with TemporaryDirectory() as folder:
        program = Path(folder, "adapter")
        subprocess.run(["cc", ROOT / "examples/adapter.c", "-o", program, "-lm"], check=True)
        return Result(seconds(partial(run, "test", "--", program)))


@table.row("`cases`")
def _():
    return Result(seconds(partial(run, "cases")))
