"""A distance that floats prove is the correctly rounded one, and they prove nearly all."""

import math
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.metrics.euclidean import proved_distances
from refknn.spec.distances import lp


def assert_right_or_doubtful(query, points):
    for point, found in zip(points, proved_distances(query, points), strict=True):
        assert found in (None, float(lp(2)(query, point)))


@given(
    st.sampled_from([1, 2, 3, 40]),
    st.sampled_from([-1060, -420, -390, 0, 0, 0, 390, 420, 990]),
    st.sampled_from([0, 1, 2**20, 2**24, 2**27]),
    st.integers(0, 2**32).map(Random),
)
def test_a_proved_distance_equals_the_spec(d, exponent, offset, source):
    query = [math.ldexp(offset + source.gauss(0, 1), exponent) for _ in range(d)]
    sizes = [exponent - source.choice([0, 0, 3, 8, 26, 60]) for _ in range(6)]
    points = [[q + math.ldexp(source.gauss(0, 1), size) for q in query] for size in sizes]
    assert_right_or_doubtful(query, [*points, query])


@pytest.mark.parametrize("d", [1, 2, 50])
@pytest.mark.parametrize("bits", [None, *range(56, 110, 4)])
def test_a_distance_at_or_beside_a_midpoint(d, bits):
    """The first gap is halfway between two floats, and the others add about 2**-bits to it."""
    source = Random(bits or 0)
    for side in -1, 1:
        nudge = side * 2.0**-bits if bits else 0.0
        rest = [abs(nudge / d) ** 0.5 * source.random() for _ in range(d - 1)]
        points = [[1 + source.random(), *rest] for _ in range(4)]
        assert_right_or_doubtful([2.0**-53 + nudge, *[0.0] * (d - 1)], points)


@pytest.mark.parametrize("d", [1, 3, 384])
def test_ordinary_distances_need_no_exact_arithmetic(d):
    source = Random(0)
    points = [[1 + source.random() for _ in range(d)] for _ in range(50)]
    assert proved_distances([0.25] * d, points).count(None) <= 2


def test_a_fraction_is_never_rounded_to_a_float():
    assert proved_distances([0.5, 1 / 3], [[0.5, Fraction(1, 3)], [1.0, 1.0]]) == [None, None]
