"""Long vectors and bits, with reading and building included. The peer's tuples are ready made."""

import math
from functools import cache, partial
from operator import mul
from pathlib import Path
from tempfile import TemporaryDirectory

from refknn import knn
from tests.benchmarks.inputs import K, real_data
from tests.benchmarks.long_work import run_command
from tests.benchmarks.meters import in_fresh_process, race, seconds
from tests.benchmarks.rows import Result, Table
from tests.benchmarks.scans import best_scan, heap_of_keys

table = Table("embeddings")


def plain_scan(points, queries, metric):
    """The quickest float scan, and its queries. Every metric is reduced to `math.dist`."""
    rows, asked = ([tuple(map(float, row)) for row in part.tolist()] for part in (points, queries))
    if metric == "cosine":
        rows, asked = ([unit(row) for row in part] for part in (rows, asked))
    if metric == "dot":  # One more coordinate gives every point the same norm.
        squares = [sum(map(mul, row, row)) for row in rows]
        most = max(squares)
        rows = [(*row, math.sqrt(most - square)) for row, square in zip(rows, squares)]
        asked = [(*query, 0.0) for query in asked]
    return best_scan(rows, asked, K), asked


def unit(row):
    norm = math.hypot(*row)
    return tuple(x / norm for x in row)


def against_a_scan(make, metric, form=lambda array: array):
    rows = make()
    points, queries = rows[:-200], rows[-200:]
    scan, asked = plain_scan(points, queries, metric)
    points, queries = form(points), form(queries)
    return race(
        lambda: knn(points, queries, K, metric=metric),
        lambda: list(map(scan, asked[::10])),
        peer_share=1 / 10,
    )


def sentences():
    import numpy

    return numpy.load(real_data("minilm-docstrings.npy"))


def random_rows(kind, count, dimension, dtype="float32"):
    import numpy

    source = numpy.random.default_rng(dimension)
    if dtype == "uint8":
        return source.integers(256, size=(count, dimension), dtype=dtype)
    draw = source.standard_normal if kind == "Gaussian" else source.random
    return draw((count, dimension), dtype=dtype)


def as_lists(array):
    return array.tolist()


for metric in "euclidean", "cosine", "dot":
    for work, *arguments in [
        ("sentence embeddings, 5,800 × 384 float32", sentences, metric),
        ("Gaussian, 4,000 × 768 float32", partial(random_rows, "Gaussian", 4200, 768), metric),
        ("uniform, 4,000 × 1,536 float32", partial(random_rows, "uniform", 4200, 1536), metric),
        (
            "Gaussian, 4,000 × 384 lists of float64",
            *(partial(random_rows, "Gaussian", 4200, 384, "float64"), metric, as_lists),
        ),
    ]:
        table.row(f"{metric}, {work}", "float scan")(partial(against_a_scan, *arguments))


def bits(metric):
    rows = random_rows("", 100_200, 256, "uint8") & 1
    masks = [int("".join(map(str, row)), 2) for row in rows.tolist()]
    packed = masks[:-200]

    def hamming(q):
        return heap_of_keys([(x ^ q).bit_count() for x in packed], K)

    def jaccard(q):
        return heap_of_keys([(x ^ q).bit_count() / (x | q).bit_count() for x in packed], K)

    scan = hamming if metric == "hamming" else jaccard
    return race(
        lambda: knn(rows[:-200], rows[-200:], K, metric=metric),
        lambda: list(map(scan, masks[-200::10])),
        peer_share=1 / 10,
    )


for metric in "hamming", "jaccard":
    table.row(f"{metric}, 100,000 × 256 bits", "`int.bit_count`")(partial(bits, metric))


@cache
def large_runs(dtype, metric):
    """Each command's seconds and peak memory, and the scan's seconds, scaled up from a part."""
    import numpy

    rows = random_rows("uniform", 1_000_100, 128, dtype)
    scan, asked = plain_scan(rows[:50_000], rows[-100:], metric)
    peer = min(seconds(lambda: list(map(scan, asked[:10]))) for _ in range(3)) * 20 * 10
    with TemporaryDirectory() as folder:
        base, queries, found = (Path(folder, name) for name in ("b.npy", "q.npy", "found.ibin"))
        numpy.save(base, rows[:-100])
        numpy.save(queries, rows[-100:])
        run = partial(in_fresh_process, run_command)
        return peer, {
            "search": run("search", base, queries, "-k", K, "-o", found, "--metric", metric),
            "check": run("check", base, queries, found, "--metric", metric),
        }


def large_time(command, *which):
    peer, runs = large_runs(*which)
    return Result(runs[command][0], peer)


def large_memory():
    runs = [run for which in LARGE for run in large_runs(*which)[1].values()]
    return Result(max(memory for _, memory in runs), unit="B")


LARGE = [(dtype, metric) for dtype in ("float32", "uint8") for metric in ("euclidean", "cosine")]
for dtype, metric in LARGE:
    for command in "search", "check":
        work = f"`refknn {command}`, {metric}, 1,000,000 × 128 {dtype} file, 100 queries"
        table.row(work, "float scan")(partial(large_time, command, dtype, metric))
table.row("the greatest peak memory of those commands")(large_memory)
