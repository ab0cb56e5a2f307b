"""Each part of a tolerance on worked examples, so that too wide fails as too narrow does."""

import math
import sys
from fractions import Fraction

import pytest

from refknn.metrics import as_metric
from refknn.testing import check_neighbors
from refknn.testing.claims import Claim
from refknn.testing.rounding import rounding_of
from refknn.testing.rounding.floats import FLOAT_TYPES
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.minkowski import Profile

LARGEST, INF = sys.float_info.max, math.inf
FLOAT32 = FLOAT_TYPES["float32"]
U, T, TWICE = 2.0**-24, 2.0**-149, 1 + 2**-11
ETA = U / (1 - 2 * U)
ROUNDED = 2.0**24 + 1  # float32 moves it by 1


def tolerance(metric, dimension, dtype="float32", **claims):
    return Claim(dtype, **claims).tolerance(as_metric(metric), dimension)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("metric", "score", "scored"),
    [
        ("cosine", "distance", 0.125),
        ("cosine", "similarity", 0.875),
        ("cosine", "chord", 0.5),
        ("dot", "scaled-similarity", 0.4375),
        ("hamming", "1-fraction", 0.96875),
    ],
)
def test_a_score_and_its_distance(metric, score, scored):
    form = rounding_of(as_metric(metric)).forms(4)[score]
    assert (form.of(0.125), form.distance(scored)) == (scored, 0.125)


def test_a_square_keeps_its_sign_and_is_shortened_only_if_its_root_is_the_same():
    squared, third = Form(power=2), 1 / 3
    assert [squared.of(x) for x in (-3.0, math.sqrt(2), third)] == [-9, 2, third * third]
    assert squared.distance(-9.0) == -3


def test_the_distances_that_a_score_may_mean():
    assert Form(0, -1).meant_by(3.0, 0.5, FLOAT32) == (-3.5, -2.5)
    assert Form().meant_by(INF, 0.5, FLOAT32) == (FLOAT32.largest, INF)
    assert Form().meant_by(-INF, 0.5, FLOAT32) == (-INF, -FLOAT32.largest)
    assert Form(1, -1).meant_by(3.0, 0.5, FLOAT32) == (-2.5 - 2**-49, -1.5 + 2**-49)
    assert Form(0, 2).meant_by(-4.0, 0.0, FLOAT32) == (-8 - 2**-48, -8 + 2**-48)
    assert Form(power=2).meant_by(0.0, 0.0, FLOAT32) == (-math.sqrt(T), math.sqrt(T))


def test_the_scores_that_may_be_reported_for_a_interval():
    assert Form(0, -1).reported_interval(2.0, 3.0, FLOAT32) == (-3, -2)
    squared = Form(power=2)
    assert squared.reported_interval(2.0, 3.0, FLOAT32) == (4 * (1 - 4 * U), 9 * (1 + 4 * U))
    assert squared.reported_interval(0.0, INF, FLOAT32) == (-2 * T, INF)


def test_a_type_rounds_half_to_even_and_to_no_less_than_its_tiniest_step():
    values = [0.25 * T, 1.25 * T, 2**-126 + 0.25 * T, 2**-125 + 0.75 * T]
    assert FLOAT32.errors(values) == (0.25 * T, 0.25 * T, 0.25 * T, 0.75 * T)
    assert [FLOAT32.rounded(2.0**24 + n) - 2**24 for n in (1, 2, 3)] == [0, 2, 4]


def test_the_errors_of_input_add_up_over_float64_the_storage_and_the_arithmetic():
    arithmetic = tolerance(1, 1, "bfloat16", storage="float32").arithmetic
    point = Fraction(2**60 + 2**40 + 2**20 + 1), Fraction(1, 2), Fraction(10**400)
    assert arithmetic.input_errors(point)[:2] == ((2**40 + 2**20 + 1) * TWICE, 0)
    arithmetic = tolerance(1, 1, "float64").arithmetic
    assert arithmetic.input_errors(point) == (math.nextafter(1, 2) * TWICE, 0, 0)
    arithmetic = tolerance(1, 1, "bfloat16", storage="float16").arithmetic
    assert arithmetic.input_error_bound() == (2**-7, 2**-23)


@pytest.mark.parametrize("metric", [2, "cosine", "dot", "hamming"])
def test_the_storage_may_round_a_coordinate_up_past_the_float_range(metric):
    points, claims = [[-LARGEST, 1], [1, 2]], {"dtype": "float32", "storage": "float16"}
    assert check_neighbors(points, [[1, 2]], 2, [[1, 0]], p=metric, **claims).verdict == "pass"
    assert tolerance(metric, 1, **claims).arithmetic.input_errors((LARGEST,)) == (2**971 * TWICE,)


def test_a_point_with_no_distance_may_rank_from_the_least_convention_to_last():
    zero = (0.0, 0.0)
    assert tolerance("cosine", 2).interval(1.0, zero, (1.0, 0.0)) == (1, INF)
    assert tolerance("cosine", 2).interval(1.0, (1.0, 0.0), zero) == (1, INF)
    similarity = tolerance("jaccard", 2, score="similarity")
    assert similarity.interval(0.0, zero, zero) == (-3 * ETA, INF)


def test_a_score_widens_a_interval_by_its_larger_end_but_not_to_nan():
    bounds = tolerance("hamming", 4, score="1-fraction")
    error = 3 * ETA * (2 + 4)
    assert bounds.around(2.0) == (2 - error, 2 + error)
    assert tolerance("hamming", 4, "exact", score="1-fraction").around(2.0) == (2, 2)
    assert tolerance("dot", 4, score="1-dot").around(INF) == (INF, INF)
    assert bounds._scored(-8.0, 2.0) == (-8 - 2 * error, 2 + 2 * error)


def test_a_radius_may_underflow_or_be_rounded():
    assert tolerance("dot", 9).radius_interval(0.0, 0.0) == (-T, T)
    assert tolerance("dot", 9, "exact").radius_interval(0.0, 0.0) == (0, 0)
    assert tolerance(2, 9, "exact").radius_interval(0.1, 0.1) == (0.1, 0.1)
    bounds = tolerance(2, 9, formula="expansion", storage="float16")
    assert bounds.radius_interval(ROUNDED, ROUNDED) == tolerance(2, 1).interval(
        ROUNDED, (0.0,), (ROUNDED,)
    )


@pytest.mark.parametrize(
    ("metric", "value", "error"), [("cosine", 0.5, 1.5 * 12 * ETA), ("dot", -8.0, 8 * 4 * ETA)]
)
def test_the_quick_test_allows_the_least_error_of_any_point(metric, value, error):
    bounds, query = tolerance(metric, 4), (1.0,) * 4
    for part, expected in (-1.001, False), (-0.999, True), (0.999, True), (1.001, False):
        assert bounds.surely_allows(value + part * error, value, query) is expected
    assert not bounds.surely_allows(value, INF, query)
    assert not tolerance(metric, 4, "exact").surely_allows(value, value, query)


def test_the_quick_test_allows_no_finite_value_for_an_infinite_lp_distance():
    assert not tolerance(2, 1).surely_allows(1.0, INF, (0.0,))


def test_the_quick_test_allows_a_count_one_rounding():
    bounds = tolerance("hamming", 2)
    assert [bounds.surely_allows(value, 1.0, (1, 1)) for value in (1 + U, 1 + 2 * U)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("metric", "points", "risk"),
    [
        (2, [(3.0, 4.0)], 0),
        ("cosine", [(0.0, 0.0), (3.0, 4.0), (0.0, 9.0)], 0.2),
        ("cosine", [(0.0, 0.0)], 1),
        ("cosine", [(Fraction(1, 10**400), 0.0)], INF),
        ("dot", [(3.0, 4.0), (0.0, 1.0)], 5),
        ("dot", [(LARGEST, LARGEST)], LARGEST),
        ("hamming", [(0.1, 0.1), (0.1, 1.0)], 2),
        ("jaccard", [(1.0, 0.0), (1.0, -T / 2)], 1),
        ("jaccard", [(1.0, 0.0), (T, -T)], 0),
    ],
)
def test_the_greatest_risk(metric, points, risk):
    assert tolerance(metric, 2).greatest_risk(points) == risk


def test_the_lowest_lp_interval_is_that_of_the_longest_point_rounded_the_most():
    # A point at 3 from this query has a norm of at most 8, and moves by 8 * 2**-10 + 3 * 2**-23.
    bounds, query = tolerance(2, 9, formula="expansion", storage="float16"), (5.0,) + (0.0,) * 8
    shift = 2**-7 + 3 * 2**-23
    low, _ = bounds.interval_between(3.0, bounds.profile(query), Profile(shift, 8 + shift))
    assert bounds._lowest(3.0, query, INF) == pytest.approx(low, rel=1e-14)


def test_the_lowest_cosine_interval_is_that_of_the_shortest_point_rounded_the_most():
    bounds, query = tolerance("cosine", 4, storage="float16"), (3.0, 4.0, 0.0, 0.0)
    for risk, norm in (2**10, 2**-10), (0.0, LARGEST):
        low, _ = bounds._interval_between(1.0, (5.0, 0.0), (norm, norm * 2**-10 + 2**-22))
        assert bounds._lowest(1.0, query, risk) == low


def test_the_lowest_dot_interval_is_that_of_the_longest_point_rounded_the_most():
    bounds, query = tolerance("dot", 4, storage="float16"), (2049.0, 0.0, 0.0, 0.0)
    moved, growth = 8 * 2**-10 + 2**-22, math.expm1(7 * ETA)
    error = growth * 2049 * 8 + (1 + growth) * (2049 * moved + TWICE * (8 + moved))
    assert bounds._lowest(3.0, query, 8.0) == close(3 - error)
    assert bounds._lowest(3.0, (0.0,) * 4, INF) == -INF


def test_the_lowest_interval_of_a_count_loses_each_coordinate_that_is_rounded():
    bounds, query = tolerance("hamming", 9), (0.1,) + (1.0,) * 8
    assert [bounds._lowest(7.0, query, risk) for risk in (2, INF)] == [4 * (1 - 3 * ETA), 0]
    bounds = tolerance("jaccard", 1)
    assert bounds._lowest(0.5, (1.0,), 0) == 0.5 - 4 * ETA
    assert bounds._lowest(0.5, (1.0,), 1) == bounds._lowest(0.5, (T / 2,), 0) == -1
    assert (
        bounds.interval(0.0, (T / 2,), (1.0,)) == bounds.interval(0.0, (1.0,), (T / 2,)) == (-1, 2)
    )


def test_the_search_radius_doubles_its_margin_until_a_interval_clears_it():
    assert tolerance("jaccard", 1).search_radius(0.75, (1.0,), 0) == 0.75 + 6 * ETA
    assert tolerance("jaccard", 1).search_radius(0.5, (1.0,), 0) == 0.5 + 8 * ETA  # 4 only touch
    assert tolerance("jaccard", 1).search_radius(0.0, (1.0,), 0) == 8 * U
    similarity = tolerance("jaccard", 1, score="similarity")
    assert similarity.search_radius(0.75, (1.0,), 0) == 0.75 + 12 * ETA
    assert tolerance("jaccard", 1, "exact").search_radius(0.75, (1.0,)) == 0.75
    assert tolerance("dot", 1).search_radius(-INF, (1.0,), 1.0) == -LARGEST + LARGEST * ETA


@pytest.mark.parametrize(
    ("metric", "scale"), [(2, 8), ("hamming", 8), ("cosine", 1), ("jaccard", 1), ("dot", 10)]
)
def test_a_hundredth_of_the_scale_is_material(metric, scale):
    assert tolerance(metric, 2).material(8.0, (3.0, 4.0), (0.0, 2.0)) == scale / 100


@pytest.mark.parametrize(
    ("metric", "x", "y", "radius", "expected"),
    [
        (1, 1.0, 3.0, 2, True),
        (1, 2.0**-20, 0.0, 0, True),
        (1, 2.0**-30, 0.0, 0, False),
        ("cosine", 1.0, 1.0, 0, False),
        ("dot", 7.0, 9.0, -63, True),
        ("dot", 8.0, 9.0, -72, False),
        ("dot", 2.0**-30, 0.0, 0, False),
        ("hamming", 1.0, 0.0, 256, True),
        ("hamming", 1.0, 0.0, 257, False),
        ("hamming", 0.1, 0.0, 1, False),
        ("jaccard", 1.0, 0.0, Fraction(255, 256), True),
        ("jaccard", 1.0, 0.0, Fraction(1, 512), False),
        ("jaccard", 2.0**-30, 0.0, 1, False),
    ],
)
def test_where_nothing_rounds(metric, x, y, radius, expected):
    bounds = tolerance(metric, 1, "bfloat16", storage="float16")
    assert bounds.never_rounds((x,), (y,), radius) is expected
    assert bounds.never_rounds((y,), (x,), radius) is expected


def test_advice_on_overflow_is_for_a_distance_that_fits_when_its_power_does_not():
    advice = "256**2 overflows float16; divide the gaps by the largest first"
    bounds = tolerance(2, 1, "float16")
    found = [bounds.overflow(x, "float16") for x in (math.sqrt(65504), 256.0, 65505.0)]
    assert found == [None, advice, None]
    assert bounds.overflow(65504.0, "float16") and tolerance(1.5, 1).overflow(1e30, "float32")
    for metric in 0.5, 1, INF, "dot":
        assert tolerance(metric, 1, "float16").overflow(65504.0, "float16") is None


def test_a_dot_interval_stays_bounded_past_the_float_range():
    bounds, error = tolerance("dot", 2, "float64"), 5 * 2**-53 * LARGEST
    for x in (1e300, 0.0), (1.3e154, 1.3e154):  # a product overflows, or only the sum does
        assert bounds.interval(INF, x, x) == (LARGEST - error, INF)
        assert bounds.interval(-INF, x, x) == (-INF, error - LARGEST)


def test_a_dot_interval_allows_for_rounding_in_either_point():
    bounds, error = tolerance("dot", 1), 4 * ETA * ROUNDED + TWICE
    for x, y in ((ROUNDED,), (1.0,)), ((1.0,), (ROUNDED,)):
        assert bounds.interval(-ROUNDED, x, y)[1] + ROUNDED == pytest.approx(error)


def test_a_count_loses_only_coordinates_that_differ_and_may_become_equal():
    bounds = tolerance("hamming", 1)
    assert (
        bounds.interval(1.0, (0.0,), (5e-324,))[0]
        == bounds.interval(1.0, (5e-324,), (0.0,))[0]
        == 0
    )
    assert bounds.interval(0.0, (0.1,), (0.1,)) == (0, 0)
    _, high = tolerance("hamming", 256, "bfloat16").interval(256.0, (0.0,) * 256, (1.0,) * 256)
    assert high == close(256 * math.exp(3 / 254))  # the longest count that cannot stall


@pytest.mark.parametrize(
    ("dtype", "storage", "logarithm"),
    [
        ("float16", "float16", 12 / 2046 + 8 * 2**-24),
        ("float16", "bfloat16", 12 / 2046 + 8 * 2**-24 + 2**-8),
        ("bfloat16", "float16", 12 / 254 + 2**-11 + 2 * 2**-24),
    ],
)
def test_unit_vectors_underflow_and_are_rounded_to_a_storage_that_is_narrower_in_any_way(
    dtype, storage, logarithm
):
    x = (2.0**15, 0.0, 0.0, 0.0)
    _, high = tolerance("cosine", 4, dtype, storage=storage).interval(0.0, x, x)
    assert high == close(2 * math.exp(2 * logarithm) * math.expm1(logarithm))


def test_rounded_input_changes_a_chord_by_its_angle_and_shortens_a_vector():
    bounds, held = tolerance("cosine", 1, "float64"), (1.0, 0.0)
    turned = 1.0, math.sin(0.25)
    assert bounds._interval_between(0.125, turned, held) == close((0.25**2 / 2, 0.75**2 / 2))
    assert bounds._interval_between(0.0, turned, held)[0] == pytest.approx(0)
    bounds, long = tolerance("cosine", 1, "float16"), (2.0**60, 0.0)
    assert bounds._interval_between(1.0, (2**-11, 0.0), long)[1] < INF  # It loses just a quarter.
    assert bounds._interval_between(1.0, (2**-11, 2**-30), long) == (-INF, INF)
    assert bounds.interval(0.0, (5e-324,), (1.0,)) == (-INF, INF)


def test_noise_is_left_out_only_below_the_documented_fraction_of_the_power():
    bounds, origin = tolerance(2, 2, "float64", formula="expansion"), Profile(0.0, 0.0)
    norm = 2**-32 / math.sqrt(4 * 2**-53)  # Its noise is 2**-64 of the squared distance.
    intervals = [
        bounds.interval_between(1.0, origin, Profile(0.0, n * norm)) for n in (0, 0.99, 1.01)
    ]
    assert intervals[0] == intervals[1] != intervals[2]


def test_a_count_may_gain_equal_coordinates_of_which_only_one_is_rounded():
    low, high = tolerance("hamming", 3, storage="float16").interval(
        1.0, (0.1, 0.5, 1), (0.1, 0.5, 2)
    )
    assert (round(low), round(high)) == (1, 2)
