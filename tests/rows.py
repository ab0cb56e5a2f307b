"""Seeded rows on which many different points tie, or nearly: for tests and the benchmark."""

import random


def sparse_rows(count, dimension, nonzero=3):
    """Seeded rows with a few Gaussian values each."""
    source, rows = random.Random(0), [[0.0] * dimension for _ in range(count)]
    for row in rows:
        for axis in source.sample(range(dimension), nonzero):
            row[axis] = source.gauss(0, 1)
    return rows


def one_hot_rows(count, *levels):
    """Seeded rows of one-hot features, which have these numbers of levels."""
    source = random.Random(0)
    choices = [[source.randrange(n) for n in levels] for _ in range(count)]
    return [[float(j == c) for c, n in zip(row, levels) for j in range(n)] for row in choices]


NANOSECONDS = 1_790_000_000_123_456_789


def stamped_rows(count, dimension, start):
    """Seeded rows of Gaussian values, each after a timestamp within a few months of the start."""
    source = random.Random(0)
    stamps = [start + source.randint(0, start // 200) for _ in range(count)]
    return [[stamp, *(source.gauss(0, 1) for _ in range(dimension))] for stamp in stamps]
