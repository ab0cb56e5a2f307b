"""Roots are rounded correctly, also at and beside the midpoint between two floats."""

import math
from fractions import Fraction

import pytest

from refknn.exact.roots import (
    floor_root,
    nearest_root,
    nearest_root_plus,
    rounded,
)

# A midpoint between two floats, and the one of them that is even.
MIDPOINTS = [(2**53 + 1, 2**53), (2**53 + 3, 2**53 + 4), (2**54 - 3, 2**54 - 4)]


def test_a_value_past_the_float_range_is_rounded_to_infinity():
    assert [rounded(n * 10**400) for n in (-1, 0, 1)] == [-math.inf, 0, math.inf]


@pytest.mark.parametrize("degree", [1, 2, 3, 7])
def test_a_root_at_and_beside_a_midpoint(degree):
    for midpoint, even in MIDPOINTS:
        for shift in -60, -1, 0, 1, 2, 3, 4, 60:
            unit = Fraction(2) ** shift
            for nudge, expected in (-1, midpoint - 1), (0, even), (1, midpoint + 1):
                power = (midpoint**degree + Fraction(nudge, 7)) * unit**degree
                assert nearest_root(*power.as_integer_ratio(), degree) == expected * unit


@pytest.mark.parametrize("plus", [-1, 0, 1])
def test_an_integer_plus_a_root_at_and_beside_a_midpoint(plus):
    for midpoint, even in MIDPOINTS:
        for shift in 53, 54, 63, 64, 65, 66, 67, 128, 300:
            for unit in Fraction(1, 2**shift), Fraction(-1, 2**shift):
                for nudge, expected in (-1, midpoint - 1), (0, even), (1, midpoint + 1):
                    root = (midpoint + Fraction(nudge, 3**99)) * unit - plus
                    square = root * abs(root)
                    assert nearest_root_plus(*square.as_integer_ratio(), plus) == expected * unit


def test_the_least_remainder_lifts_an_integer_plus_a_root_off_a_midpoint():
    midpoint = 2**53 + 1
    denominator = -pow(midpoint, -2, 2**128) % 2**128
    numerator = (denominator * midpoint**2 + 1) >> 128  # This division is exact.
    assert nearest_root_plus(numerator, denominator, 0) == (midpoint + 1) / 2**64


def test_an_integer_plus_the_root_of_an_integer():
    assert [nearest_root_plus(n, 1, 0) for n in range(2000)] == list(map(math.sqrt, range(2000)))
    assert nearest_root_plus(-1, 1, 1) == 0


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 17])
def test_a_floor_root_steps_at_each_power(degree):
    for root in 1, 2, 3, 10, 2**53 + 1, 3**200:
        assert [floor_root(root**degree + n, degree) for n in (-1, 0)] == [root - 1, root]


def test_a_floor_root_of_a_huge_degree():
    assert [floor_root(n, 2**53) for n in (0, 1, 2**99)] == [0, 1, 1]
