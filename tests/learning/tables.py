"""Hypothesis strategies for labelled tables in which nearly everything ties."""

import math
from fractions import Fraction
from random import Random
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

VALUES = {
    "binary": [0, 1],
    "grid": [-2, -1, 0, 1, 2],
    "one decimal": [0.0, 0.1, 0.2, 0.3, 0.4, 0.7],
    "last bit": [1 + n * 2.0**-52 for n in range(4)],
    "thirds": [Fraction(n, 3) for n in range(4)],
    "timestamps": [1_790_000_000_123_456_789 + 100 * n for n in range(4)],
    "subnormal": [n * 5e-324 for n in range(4)],
}
# Distances here are reported as zero or as infinity although they differ.
EXTREME_VALUES = {
    "underflow": [Fraction(n, 10**400) for n in range(3)] + [1],
    "overflow": [-1.7e308, -1e308, 1e308, 1.7e308],
    "past floats": [n * 10**400 for n in range(5)],
}
LABELS = ["ab", "cab", [3, 1, 2, 0], [None, "x", (1, 2)]]

few = settings(max_examples=settings().max_examples // 3)
some_p = st.sampled_from([2, 1, math.inf, 3, 0.5])


class Table(NamedTuple):
    X: list
    y: list
    queries: list
    scale: str | None


@st.composite
def tables(draw, min_rows=1, max_rows=12, labels=LABELS):
    scale = draw(st.sampled_from([None, None, "standard", "minmax"]))
    kinds = VALUES if scale else VALUES | EXTREME_VALUES
    values = kinds[draw(st.sampled_from(list(kinds)))]
    names = draw(st.sampled_from(labels))
    rows, dimension = draw(st.integers(min_rows, max_rows)), draw(st.integers(1, 3))
    source = Random(draw(st.integers(0, 2**32)))
    X = [source.choices(values, k=dimension) for _ in range(rows)]
    if draw(st.integers(0, 3)) == 3:
        X = [[values[1], *row[1:]] for row in X]  # a constant column
    queries = [source.choices(values, k=dimension) for _ in range(draw(st.integers(1, 3)))]
    return Table(X, source.choices(names, k=rows), queries, scale)


def falling(distance):
    return 1 + 1 / (1 + distance)


def rising(distance):
    return Fraction(1, 3) if distance < 1 else 2


def knn_options(table, most=None):
    """Strategies for the arguments that both kNN learners take."""
    return st.fixed_dictionaries(
        {
            "n_neighbors": st.integers(1, most or len(table.X)),
            "p": some_p,
            "weights": st.sampled_from(["uniform", "distance", "uniform", falling, rising]),
            "kth_tie": st.sampled_from(["share", "index"]),
            "scale": st.just(table.scale),
        }
    )


vote_ties = st.sampled_from(["first", "lowest"])
TARGETS = [[0, 1, 5], [0.1, 0.2, -0.3, 1e300], [Fraction(1, 3), 2**60 + 1]]
