"""The rule distance, and the exact arithmetic under it."""

import decimal
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import LinearScan, distance
from refknn.exact.denominators import as_numerators
from refknn.exact.power_sums import PowerSum
from refknn.exact.roots import floor_root, nearest_float, nearest_root
from tests import by_spec, oracle
from tests.generators import problems

EVERY_KIND_OF_P = [0.1, 0.5, 1, 1.1, 1.5, Fraction(7, 3), 2, 3, 16, 17, 999.5, 1000, math.inf]


@given(problems(max_points=2))
def test_a_distance_is_the_nearest_float(problem):
    points, query, p = problem
    assert distance(query, points[0], p) == oracle.distance(query, points[0], p)


@pytest.mark.parametrize("p", EVERY_KIND_OF_P)
@pytest.mark.parametrize(
    "below", [0.0, 5e-324, 1.0, 1 + 2**-52, 2 - 2**-52, 2.0**53, 1.7976931348623157e308]
)
def test_rounding_at_and_around_a_midpoint(below, p):
    step = Fraction(math.ulp(below))
    above, midpoint = math.nextafter(below, math.inf), Fraction(below) + step / 2
    even = above if Fraction(below) / step % 2 else below
    assert distance([0], [midpoint - step / 10**40], p) == below
    assert distance([0], [midpoint], p) == even
    assert distance([0], [midpoint + step / 10**40], p) == above
    assert distance([0, 0], [midpoint, step / 10**400], p) == (even if p == math.inf else above)


def test_a_midpoint_made_of_several_irrational_terms():
    for odd, even in (2**53 + 1, 2**53), (2**53 + 3, 2**53 + 4):
        point = [Fraction(n * odd, 36) for n in (9, 16, 25)]  # 27 + 64 + 125 = 216
        assert distance([0, 0, 0], point, 1.5) == even


@given(problems(p=st.sampled_from([1, 1.5, 2, 3, math.inf]), max_points=3))
def test_metric_axioms(problem):
    points, x, p = problem
    y, z = points[0], points[-1]
    assert distance(x, x, p) == 0
    assert distance(x, y, p) == distance(y, x, p)
    assert distance(x, y, p) > 0 or oracle.size(x, y, math.inf) <= Fraction(5e-324) / 2
    legs = [math.nextafter(distance(y, end, p), math.inf) for end in (x, z)]
    assert distance(x, z, p) <= sum(legs)


@pytest.mark.parametrize("p", [1.1, 17, 999.5, 1000])
def test_a_tiny_term_decides_between_huge_equal_ones(p):
    points = [[1e300, 2e-300], [1e-300, 1e300], [1e300, 1e-300]]
    assert LinearScan(points, p).tied_groups([0, 0], 3) == [[1, 2], [0]]


@pytest.mark.parametrize("p", [0.5, 1.1, 1.5, 17])
@pytest.mark.parametrize("digits", [20, 40, 150])
def test_sums_that_agree_to_many_digits_follow_convexity(p, digits):
    apart = Fraction(1, 10**digits)
    order = LinearScan([[3 - apart, 3 + apart], [3, 3]], p).tied_groups([0, 0], 2)
    assert order == ([[0], [1]] if p < 1 else [[1], [0]])


def test_power_sums_tie_when_each_family_cancels():
    half, third = Fraction(1, 2), Fraction(1, 3)
    assert PowerSum([2, 8, 3, 12], half) == PowerSum([18, 27], half)
    assert PowerSum([Fraction(2, 27), Fraction(16, 27)], third) == PowerSum([2], third)
    assert PowerSum([2, 8], half) < PowerSum([18, Fraction(3, 10**400)], half)
    assert PowerSum([2, 8, Fraction(2, 10**400)], half) > PowerSum([18], half)
    assert PowerSum([0], half) == PowerSum([], half) != 0


def test_the_callers_decimal_context_is_ignored():
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact], Emax=5):
        found = distance([0, 0], [1234.5, 6789.25], 1.3)
    assert found == oracle.distance([0, 0], [1234.5, 6789.25], 1.3)


@given(st.integers(0, 2**300), st.integers(1, 40), st.integers(-1, 1))
def test_floor_root(root, degree, nudge):
    n = max(0, root**degree + nudge)
    found = floor_root(n, degree)
    assert found**degree <= n < (found + 1) ** degree


@given(st.integers(0, 2**200), st.integers(1, 2**200), st.integers(1, 5))
def test_nearest_root(numerator, denominator, degree):
    expected = oracle.reported(Fraction(numerator, denominator), degree)
    assert nearest_root(numerator, denominator, degree) == expected


def test_overflow_keeps_its_sign():
    assert [nearest_float(n * 10**400, 1) for n in (-1, 1)] == [-math.inf, math.inf]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.fractions()))
def test_scaling_is_exact(values):
    numbers, scale = as_numerators(values)
    assert [Fraction(number, scale) for number in numbers] == values


def test_unrelated_denominators_are_not_multiplied_together():
    points = [[Fraction(1, 10**6 + i), 1] for i in range(600)]
    assert as_numerators([point[0] for point in points])[1] == 1
    assert LinearScan(points).within([0, 0], 2) == by_spec.within(points, [0, 0], 2)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False).map(math.floor).map(float)))
def test_whole_floats_need_no_scale(values):
    numbers, scale = as_numerators([0.0, *values])
    assert (numbers, scale, set(map(type, numbers))) == ([0, *values], 1, {int})


@pytest.mark.parametrize(("limit", "outward"), [(Fraction(1, 10), -1), (1000, 1)])
def test_p_may_reach_its_limits_but_not_pass_them(limit, outward):
    assert distance([0], [3], limit) == 3
    with pytest.raises(ValueError, match=r"it must be from 0\.1 to 1000"):
        distance([0], [3], limit + Fraction(outward, 10**9))


def test_equal_power_sums_are_not_less_than_each_other():
    assert not PowerSum([2, 8], Fraction(1, 2)) < PowerSum([18], Fraction(1, 2))


def test_a_tiny_power_sum_keeps_its_relative_precision():
    assert PowerSum([Fraction(1, 10**40)], Fraction(3, 2)).nearest_root(1) == 1e-40


def test_the_least_remainder_lifts_a_root_off_a_midpoint():
    assert nearest_root(3 * (2**60 + 128) + 1, 3, 1) == 2**60 + 256


def test_a_zero_integer_beside_large_floats_is_scaled_exactly():
    assert as_numerators([0, 2.0**60]) == ([0, 2**60], 1)


def test_zeros_are_scaled_and_fractions_get_their_least_denominator():
    assert as_numerators([0, 0.0])[0] == [0, 0]
    assert as_numerators([Fraction(1, 3), 2]) == ([1, 6], 3)


def test_an_empty_power_sum_has_the_root_zero():
    assert PowerSum([0], Fraction(3, 2)).nearest_root(1) == 0


def test_a_tiny_change_in_a_large_term_is_weighed_against_a_small_term():
    p, unit = Fraction(3, 2), Fraction(1, 10**21)
    changed = PowerSum([100 + Fraction(1, 10**30)], p)  # It gains 15e-30, or (60.8 * unit)**p.
    assert PowerSum([100, 60 * unit], p) < changed < PowerSum([100, 61 * unit], p)
