"""The points that the benchmark searches."""

import os
import random
from pathlib import Path

import refknn
from tests.benchmarks.rows import SkipError

K = 10
ROOT = Path(__file__).resolve().parents[2]
WINE = ROOT / "examples" / "winequality-red.uci.csv"
KINDS = {
    "uniform": lambda source: source.random(),
    "binary": lambda source: float(source.randrange(2)),
    "one-decimal": lambda source: source.randrange(11) / 10,
    "one outlier": lambda source: source.random(),
}


def cloud(count, dimension, kind="uniform"):
    """Seeded points, as tuples of floats. Set REFKNN_SEED for others."""
    source = random.Random(f"{count} {dimension} {os.environ.get('REFKNN_SEED', 0)}")
    value = KINDS[kind]
    points = [tuple([value(source) for _ in range(dimension)]) for _ in range(count)]
    if kind == "one outlier":
        points[count // 2] = (1e30,) * dimension
    return points


def problem(count, dimension, queries, kind="uniform"):
    """(points, queries) of one kind."""
    rows = cloud(count + queries, dimension, kind)
    return rows[:count], rows[count:]


def wine():
    """(points, labels) of the 1,599 red wines."""
    table = refknn.read_table(WINE)
    return table.points, table.labels


def real_data(name):
    """The path of a data set that is too large for the repository."""
    if not (folder := os.environ.get("REFKNN_DATA")):
        raise SkipError("REFKNN_DATA does not name a folder of data sets")
    return Path(folder, name)


def bigann():
    """(points, queries): 10,000 and 100 vectors of 128 bytes."""
    paths = (real_data(f"bigann10k_{part}.bvecs") for part in ("base", "query"))
    return [refknn.open_vectors(path).rows() for path in paths]


def floats(points):
    """The points in the form that plain float code is quickest on."""
    return [tuple(map(float, point)) for point in points]
