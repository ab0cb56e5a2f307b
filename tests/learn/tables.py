"""Hypothesis strategies for labelled tables in which nearly everything ties."""

import math
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from random import Random
from statistics import mode
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

from tests.generators import spellings

WINE = Path(__file__).resolve().parents[2] / "examples" / "winequality-red.uci.csv"
VALUES = {
    "binary": [0, 1],
    "grid": [-2, -1, 0, 1, 2],
    "one decimal": [0.0, 0.1, 0.2, 0.3, 0.4, 0.7],
    "last bit": [1 + n * 2.0**-52 for n in range(4)],
    "large": [3 * 10**15, 3 * 10**15 + 1, -3 * 10**15],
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
LABELS = ["ab", "cab", [3, 1, 2, 0], [2.5, "x", (1, 2)]]

few = settings(max_examples=settings().max_examples // 3)
some_p = st.sampled_from([2, 1, math.inf, 3, 0.5])
metrics = st.sampled_from(
    [{"p": p, "metric": "minkowski"} for p in (2, 1, math.inf, 3, 0.5, 2, 1)]
    + [{"p": 2, "metric": name} for name in ("cosine", "dot", "hamming", "jaccard")]
)


class Commonest:
    """A model that knows nothing of refknn or scikit-learn."""

    summary = staticmethod(mode)

    def fit(self, X, y):
        assert not hasattr(self, "answer"), "each split needs a fresh copy"
        self.answer = self.summary(y)

    def predict(self, X):
        return [self.answer] * len(X)


def respelled(value, source):
    """The same number, as any of the types that hold it exactly."""
    return source.choice(spellings(value))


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
    if draw(st.booleans()):
        X, queries = ([[respelled(x, source) for x in row] for row in t] for t in (X, queries))
    return Table(X, source.choices(names, k=rows), queries, scale)


def falling(distance):
    return 1 + 1 / (1 + distance)


def rising(distance):
    return Fraction(1, 3) if distance < 1 else 2


@st.composite
def knn_options(draw, table, most=None):
    """The arguments that both kNN learners take."""
    metric = draw(metrics)
    weights = ["uniform", rising] + ["distance", "uniform", falling] * (metric["metric"] != "dot")
    return metric | {
        "n_neighbors": draw(st.integers(1, most or len(table.X))),
        "weights": draw(st.sampled_from(weights)),
        "kth_tie": draw(st.sampled_from(["share", "index"])),
        "scale": table.scale,
    }


vote_ties = st.sampled_from(["first", "lowest"])
TARGETS = [
    [0, 1, 5],
    [0.1, 0.2, -0.3, 1e300],
    [Fraction(1, 3), 2**60 + 1],
    [-1, 1, 1.0, Decimal(-1)],
]
