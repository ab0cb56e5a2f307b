"""The intervals of cosine, dot, Hamming and Jaccard, against the formulas of docs/rounding.md."""

import math

import pytest

import refknn
from refknn.metrics import as_metric
from refknn.testing.claims import Claim

U, T = 2.0**-24, 2.0**-149
ETA, TWICE = U / (1 - 2 * U), 1 + 2**-11


def tolerance(metric, dimension, dtype="float32", **claims):
    return Claim(dtype, **claims).tolerance(as_metric(metric), dimension)


def errors(metric, x, y, **claims):
    """How far the interval reaches below and above the distance."""
    distance = refknn.distance(x, y, metric)
    low, high = tolerance(metric, len(x), **claims).interval(distance, tuple(x), tuple(y))
    return distance - low, high - distance


def both(error):
    return pytest.approx((error, error), rel=1e-6, abs=0)


def cosine_error(distance, logarithm):
    return (2 + distance) * math.exp(2 * logarithm) * math.expm1(logarithm)


@pytest.mark.parametrize(("y", "distance"), [([6, 8], 0), ([-4, 3], 1), ([-3, -4], 2)])
def test_cosine(y, distance):
    assert errors("cosine", [3, 4], y) == both(cosine_error(distance, 10 * ETA))
    stored = 10 * ETA + 2**-11 + math.sqrt(2) * 2**-24
    assert errors("cosine", [3, 4], y, storage="float16") == both(cosine_error(distance, stored))
    assert errors("cosine", [3, 4], y, storage="float64") == errors("cosine", [3, 4], y)


def test_short_vectors_underflow():
    for x, y, lost in (2**-70, 2**30, 2**140), (2**30, 2**-70, 2**140), (2**-35, 2**-35, 2**140):
        expected = cosine_error(1, 10 * ETA + 2 * (2 * T * lost))
        assert errors("cosine", [x, 0], [0, y]) == both(expected)
    assert errors("cosine", [17 * 2**-77, 0], [0, 2**30])[1] < math.inf
    assert errors("cosine", [15 * 2**-77, 0], [0, 2**30]) == (math.inf, math.inf)


def test_rounded_input_turns_a_vector():
    options = {"dtype": "float64", "storage": "bfloat16"}
    angle = math.asin(TWICE / 257)
    low, high = ((math.sqrt(2) + way * angle) ** 2 / 2 for way in (-1, 1))
    error = cosine_error(high, 2**-8)
    expected = pytest.approx((1 - low + error, high - 1 + error))
    assert errors("cosine", [257, 0], [0, 1], **options) == expected
    assert errors("cosine", [0, 1], [257, 0], **options) == expected


def test_dot():
    assert errors("dot", [3, 4, 0], [5, -2, 1000]) == both(6 * ETA * 23)
    assert errors("dot", [0, 0], [0, 0]) == both(6 * T)
    x, y = 2**25 + 1, 2**26 + 2
    assert errors("dot", [x], [y]) == both(4 * ETA * x * y + (2 * x + y) * TWICE)


def test_hamming():
    assert errors("hamming", [1, 2, 3], [1, 0, 0]) == both(3 * ETA * 2)
    assert errors("hamming", [2**25 + 1, 5], [2**25, 0]) == pytest.approx((1, 6 * ETA), rel=1e-6)
    step = 2**-8 / (1 - 2**-7)
    expected = 300 - 256 * (1 - 3 * step), 300 * math.expm1(303 * step)
    assert errors("hamming", [1] * 300, [0] * 300, dtype="bfloat16") == pytest.approx(expected)


def test_jaccard():
    assert errors("jaccard", [1, 0], [T, 7]) == both(4 * ETA)
    assert min(errors("jaccard", [1, 0], [T / 2, 7])) >= 1
    assert min(errors("jaccard", [2**-25], [1], storage="float16")) >= 1
    widths = [max(errors("jaccard", [1] * n, [1] * n, dtype="bfloat16")) for n in (128, 129)]
    assert widths[0] < 0.02 < 1 <= widths[1]


@pytest.mark.parametrize(
    ("score", "zero"), [("similarity", None), ("1-dot", 1), ("scaled-similarity", 1)]
)
def test_a_score_is_rounded_too(score, zero):
    scoring = 0 if zero is None else 3 * ETA * (6 + zero)
    assert errors("dot", [2], [3], score=score) == both(4 * ETA * 6 + scoring)


@pytest.mark.parametrize(
    ("metric", "radius", "scale"),
    [("cosine", 0.25, 1), ("jaccard", 0.25, 1), ("dot", -8.0, 8), ("hamming", 8.0, 8)],
)
def test_a_radius(metric, radius, scale):
    low, high = tolerance(metric, 9).radius_interval(radius, radius)
    assert (radius - low, high - radius) == both(3 * ETA * scale)
    assert tolerance(metric, 9, "exact").radius_interval(radius, radius) == (radius, radius)


@pytest.mark.parametrize("metric", ["cosine", "dot", "hamming", "jaccard"])
def test_a_search_radius_is_near_only_once_the_points_are_known(metric):
    bounds, query = tolerance(metric, 2), (3.0, 4.0)
    risk = bounds.greatest_risk([(1.0, 0.0), (0.0, 0.0), (2.0, 5.0)])
    assert 0.5 < bounds.search_radius(0.5, query, risk) < 0.5001
    assert bounds.search_radius(0.5, query) == math.inf
