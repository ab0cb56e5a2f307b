"""The spec's exact values, against arithmetic that shares no code with them."""

import math
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given

from refknn.exact.reals import SquareRoot
from refknn.spec import distances
from refknn.spec.distances import cosine, dot, hamming, jaccard, lp
from tests import oracle
from tests.generators import problems, vector_problems


@given(problems(max_points=3))
def test_lp_is_ordered_and_rounded_as_by_the_oracle(problem):
    points, query, p = problem
    for x in points:
        assert float(lp(p)(query, x)) == oracle.distance(query, x, p)
    for x, y in combinations(points, 2):
        a, b = lp(p)(query, x), lp(p)(query, y)
        sign = oracle.compare(oracle.size(query, x, p), oracle.size(query, y, p), p)
        assert (a < b, a == b, a > b, a <= b) == (sign < 0, sign == 0, sign > 0, sign <= 0)


@given(vector_problems(max_points=3))
def test_cosine_is_rounded_as_by_the_oracle_and_ordered_to_match(problem):
    points, query, _ = problem
    found = sorted((cosine(query, x), oracle.cosine(query, x)) for x in points)
    assert [float(value) for value, _ in found] == sorted(reported for _, reported in found)
    assert all(float(value) == reported for value, reported in found)


def test_the_other_metrics():
    x, y = [1, 0, 2, 0, 0.5], [3, 4, 2, 0, 0]
    assert (dot(x, y), hamming(x, y), jaccard(x, y)) == (-7, 3, Fraction(1, 2))
    assert (cosine([0, 0], [0, 0]), cosine([0, 0], [1, 2]), jaccard([0], [0])) == (1, 1, 0)
    assert (cosine([1, 2], [3, 6]), cosine([1, 2], [-1, -2]), cosine([1, 0], [0, 5])) == (0, 2, 1)


def test_a_cosine_is_rounded_once_and_any_nonzero_coordinate_is_in_a_set():
    assert float(cosine([1, 2], [3, 1])) == oracle.cosine([1, 2], [3, 1])
    assert jaccard([1, 0, 0], [1, 1, 1]) == Fraction(2, 3)
    assert 3 - SquareRoot(4, 1) == 0


def test_a_small_distance_is_above_negative_numbers_and_not_below_itself():
    zero, half = lp(2)([0], [0]), lp(2)([0], [0.5])
    assert -1 < zero == 0 < half == 0.5 and not half < half


def test_past_the_float_range_a_distance_is_reported_as_infinite():
    for distance in lp(1), lp(2), lp(1.5), lp(math.inf):
        assert float(distance([10**400], [0])) == math.inf > distance([10**400], [0])
    assert (float(dot([1e300], [1e300])), float(dot([1e300], [-1e300]))) == (-math.inf, math.inf)


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, 40])
def test_a_distance_compares_with_numbers(p):
    value = distances.lp(p)([1], [8])
    assert -8 < 0 < 6.9 < value == 7 < Fraction(71, 10) and value != "7"
    assert len({value, lp(p)([2], [9]), 7}) == 1
    assert repr(value) == "<exact, about 7.0>"


def test_irrational_values_of_different_kinds_are_not_compared():
    for other in lp(3)([0], [1]), cosine([1], [1]), SquareRoot(2, 2):
        with pytest.raises(TypeError, match="different distances"):
            assert lp(2)([0], [1]) == other
    for unsupported in lambda: 1 / SquareRoot(2, 1), lambda: 0.5 - SquareRoot(2):
        with pytest.raises(TypeError):
            unsupported()
