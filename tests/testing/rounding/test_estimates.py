"""The float estimates that spare exact distances, and the reciprocal score, on worked examples."""

import math
from fractions import Fraction

import pytest

from refknn.metrics import as_metric
from refknn.testing.claims import Claim
from refknn.testing.rounding.floats import FLOAT_TYPES

U, ETA = 2.0**-53, 2.0**-24 / (1 - 2.0**-23)
X, Y = (1.0, 2.0, 2.0), (4.0, 2.0, -2.0)  # the gaps are 3, 0 and 4


def tolerance(metric, dtype="float64", **claims):
    return Claim(dtype, **claims).tolerance(as_metric(metric), 3)


@pytest.mark.parametrize(
    ("metric", "estimate", "roundings"),
    [
        (1, 7, 7 * (5 - 2 * 1.01)),
        (2, 5, 5 * (5.5 - 3 * 1.01)),
        (3, 91 ** (1 / 3), 91 ** (1 / 3) * (5 + (4 + math.log(3)) / 3 - 4 * 1.01)),
        (math.inf, 4, 0),
        ("cosine", 1 - 4 / 3 / math.sqrt(24), 2 * 11 - 13),
        ("dot", -4, 12 * (6 - 3.1)),
    ],
)
def test_the_margin_is_the_allowed_error_less_that_of_the_estimate(metric, estimate, roundings):
    value, margin = tolerance(metric)._estimate(X, Y)
    assert (value, margin / U) == pytest.approx((estimate, roundings), rel=1e-9)


@pytest.mark.parametrize(("metric", "scale"), [(2, 5), ("cosine", 1), ("dot", 12)])
def test_a_margin_is_never_material(metric, scale):
    assert tolerance(metric, "bfloat16")._estimate(X, Y)[1] == pytest.approx(0.004 * scale)


def test_the_expansion_widens_the_margin_by_the_querys_norm():
    bounds = tolerance(2, "float32", formula="expansion")
    assert bounds._estimate((30.0, 0, 40), (30.0, 2, 40))[1] == pytest.approx(5 * ETA * 2500 / 4.2)
    assert bounds._estimate((3e4, 0, 4e4), (3e4, 2, 4e4))[1] == pytest.approx(0.004 * 2)


@pytest.mark.parametrize(
    ("metric", "inside", "outside"),
    [
        (1, [-899, 899], [-900, 900]),
        (3, [-299, 300], [-301, 400]),
        (math.inf, [-899, 899], [-900, 900]),
        (Fraction(4, 3), [], [0]),
        ("cosine", [-199, 199], [-200, 200]),
        ("dot", [-899, 899], [-900, 900]),
        ("hamming", [], [0]),
    ],
)
def test_there_is_no_estimate_where_floats_may_underflow_or_overflow(metric, inside, outside):
    other = (0.0 if as_metric(metric).is_lp else 1.0, 0.0, 0.0)
    for exponent in inside + outside:
        point = (2.0**exponent, 0.0, 0.0)
        for pair in (point, other), (other, point):
            assert math.isnan(tolerance(metric)._estimate(*pair)[0]) == (exponent in outside)


def test_only_values_beyond_their_margins_are_doubted():
    values, points = [5, 5 + 8 * U, 5 + 16 * U, 5 - 16 * U, math.nan, 0, 1e-300], [Y] * 5 + [X] * 2
    assert tolerance(2).doubted(values, X, points) == [2, 3, 4, 6]
    assert tolerance(2, "exact").doubted([5], X, [Y]) == [0]
    assert tolerance(2).doubted([5], (Fraction(1), 2, 2), [Y]) == [0]
    assert tolerance(2).doubted([5], X, [(Fraction(4), 2, -2)]) == [0]


@pytest.mark.parametrize(("squared", "score"), [(False, 1 / 4), (True, 1 / 10)])
def test_a_reciprocal_score_and_its_distance(squared, score):
    form = tolerance(2, score="reciprocal", squared=squared).form
    assert (form.of(3), form.distance(score)) == (score, 3)
    assert (form.of(-1), form.of(math.inf), form.distance(0)) == (math.inf, 0, math.inf)
    least, most = form.reported_interval(3, 3, FLOAT_TYPES["float64"])
    assert (most - least) / score / U == pytest.approx(16, abs=2)


@pytest.mark.parametrize(
    ("squared", "distance", "error"),
    [(False, 3, 12 * ETA), (True, 3, 10 * ETA), (True, 0, math.sqrt(3 * ETA))],
)
def test_adding_one_loses_small_distances(squared, distance, error):
    low, high = tolerance(2, "float32", score="reciprocal", squared=squared).around(distance)
    assert (distance - low, high - distance) == pytest.approx((error, error))
