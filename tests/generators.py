"""Hypothesis strategies for the package's own tests: rich in ties, copies and extremes."""

import json
import math
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from hypothesis import strategies as st

HARD_CASES = [
    json.loads(line.replace('"inf"', "Infinity"))
    for line in (Path(__file__).parent / "search" / "hard-cases.jsonl").read_text().splitlines()
]
tree_options = st.fixed_dictionaries(
    {"leaf_size": st.sampled_from([1, 2, 3, 24]), "split": st.sampled_from(["spread", "cycle"])}
)
INTEGER_P = [1, 2, 3, 17, math.inf]
FRACTIONAL_P = [0.1, 0.5, 1.5, 1.1, Fraction(4, 3), Decimal("2.5")]
every_p = st.sampled_from(INTEGER_P * 2 + FRACTIONAL_P)

_small = st.integers(-3, 3)
_tame = [
    st.integers(0, 1),
    _small,
    st.integers(0, 30).map(lambda n: n / 10),
    st.integers(-3, 3).map(lambda n: 1 + n * 2.0**-52),
    _small.map(lambda n: n * 5e-324),
    _small.map(lambda n: n * 5.9e307),
    _small.map(lambda n: 1_790_000_000_123_456_789 + 100 * n),
    _small.map(lambda n: n * 10**400),
    _small.map(lambda n: Fraction(n, 10**400)),
    st.fractions(-2, 2, max_denominator=12),
    st.decimals(-1, 1, places=1),
    st.integers(-(2**30), 2**30).map(lambda n: n / 2**20),
]
# Far-apart magnitudes are beyond the naive oracle's 120 digits when p is fractional.
_wild = [st.floats(allow_nan=False, allow_infinity=False), st.one_of(_tame)]


@st.composite
def problems(draw, p=every_p, max_points=25):
    """(points, query, p)."""
    p = draw(p)
    values = draw(st.sampled_from(_tame + _wild * (p in INTEGER_P)))
    dimension = draw(st.integers(1, 4))
    point = st.tuples(*[values] * dimension)
    places = draw(st.lists(point, min_size=1, max_size=max_points))
    copies = draw(st.lists(st.sampled_from(places), max_size=max_points // 2))
    return draw(_respelled(places + copies)), draw(point), p


def spellings(x):
    """The same value in each type that holds it."""
    exact = Fraction(x)
    floats = [float(x), Decimal(float(x))] if abs(x) < 1e308 and float(x) == x else []
    return [x, exact, *floats, *([exact.numerator] * (exact.denominator == 1))]


@st.composite
def _respelled(draw, points):
    """The points in any order, and often with equal values in different types."""
    points = draw(st.permutations(points))
    if draw(st.booleans()):
        return points
    source = random.Random(draw(st.integers(0, 2**32)))
    return [tuple(source.choice(spellings(x)) for x in point) for point in points]


OTHER_METRICS = ["cosine", "dot", "hamming", "jaccard"]
_FACTORS = [1, 1, 3, 7, -1, -5, 0, Fraction(1, 3), 2**-1070, Fraction(1, 10**400), 2**1015, 10**400]


@st.composite
def vector_problems(draw, max_points=12):
    """(points, query, metric), rich in parallel, opposite, zero, tiny and huge vectors."""
    values = draw(st.sampled_from(_tame[:4] * 2 + _tame + _wild))
    vector = st.tuples(*[values] * draw(st.integers(1, 4)))
    repeats = draw(st.sampled_from([1, 1, 1, 24]))  # Long vectors have arithmetic of their own.
    factors = st.sampled_from(draw(st.sampled_from([_FACTORS[:1], _FACTORS[:7], _FACTORS])))
    directions = st.sampled_from(draw(st.lists(vector, min_size=1, max_size=max_points)))
    multiples = st.builds(
        lambda v, factor: tuple(Fraction(x) * Fraction(factor) for x in v) * repeats,
        directions,
        factors,
    )
    points = draw(st.lists(multiples, min_size=1, max_size=max_points))
    metric = draw(st.sampled_from(["cosine", "dot", *OTHER_METRICS]))
    return draw(_respelled(points)), draw(multiples), metric


CLOUDS = {
    "uniform": lambda r: r.random(),
    "binary": lambda r: r.randrange(2),
    "bytes": lambda r: r.randrange(256),
    "one decimal": lambda r: r.randrange(11) / 10,
    "two decimals apart": lambda r: r.choice([0.1, 0.7]),
    "heavy tails": lambda r: r.choice([-1, 1]) * r.paretovariate(0.7),
    "outliers": lambda r: r.choice([1e300, -1e15, 3e13]) if r.random() < 0.01 else r.random(),
    "offset": lambda r: 2.0**30 + r.random(),
    "far offset": lambda r: 2.0**50 + r.randrange(100) / 4,
    "tiny": lambda r: r.random() * 1e-305,
    "huge": lambda r: r.random() * 1e305,
    "timestamps": lambda r: 1_790_000_000_123_456_789 + r.randrange(3000),
    "nearly integers": lambda r: r.randrange(1, 3) + Fraction(r.randrange(2), 10**30),
}


@st.composite
def clouds(draw, sizes, dimensions):
    """(points, queries): too many points to draw one by one, so they come from a drawn seed."""
    value = CLOUDS[draw(st.sampled_from(sorted(CLOUDS)))]
    count, dimension = draw(sizes), draw(dimensions)
    source = random.Random(draw(st.integers(0, 2**32)))
    rows = [[value(source) for _ in range(dimension)] for _ in range(count + 2)]
    points = sorted(rows[2:]) if draw(st.booleans()) else rows[2:]
    return points, [*rows[:2], source.choice(points)]
