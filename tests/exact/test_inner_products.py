"""Inner products, exact or bounded, against Fractions."""

import random
import struct
from fractions import Fraction

import pytest

from refknn.exact.inner_products import close_products, inner_products


def product(x, y, scale):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(x, y)) * scale**2


def float32_vector(source, exponent):
    values = [source.uniform(-1, 1) * 2.0 ** (exponent - source.randrange(30)) for _ in range(6)]
    return struct.unpack("6f", struct.pack("6f", *values))


def test_exact_products_skip_a_point_that_has_no_coordinate_in_common():
    points = [(2, 5, 1), (0, 0, 0.1), (Fraction(1, 2), 0, 0)]
    assert inner_products((3, -1, 0), points) == (40, [(4, 120), (0, 0), (6, 1)], 2)


@pytest.mark.parametrize(("a", "b"), [(0, 0), (20, -10), (-60, 60), (127, 127), (-125, -125)])
def test_close_products_enclose_the_squared_distance_and_the_cosine(a, b):
    source = random.Random(a - 2 * b)
    query, points = float32_vector(source, a), [float32_vector(source, b) for _ in range(8)]
    qq, lows, highs, scale = close_products(query, points, True)
    for x, (low, xx), (high, same) in zip(points, lows, highs, strict=True):
        true_xq, true_xx, true_qq = (
            product(*pair, scale) for pair in [(x, query), (x, x), (query, query)]
        )
        assert xx == same
        assert qq - 2 * high + xx <= true_qq - 2 * true_xq + true_xx <= qq - 2 * low + xx
        cosine = true_xq * abs(true_xq) / (true_xx * true_qq)
        assert low * abs(low) <= cosine * xx * qq <= high * abs(high)
        if a == b:
            assert high - low <= (qq + xx) // 2**95 + 200


def test_the_margin_on_products_that_have_no_error():
    # Each product is allowed 3 units. Each norm adds twice its 3, and 3 more for each time that
    # it goes into the inner product.
    one = 2**100
    margin = 3 + 3 * 2 + 3 * (2 + 2)
    expected = one, [(-2 * one - margin, 4 * one)], [(-2 * one + margin, 4 * one)], 2**50
    assert close_products((1.0,), [(-2.0,)], True) == expected
    assert close_products((1.0,), [(-2.0,)], False)[1] == [(-2 * one - 3 - 2 * 3 * 4, one)]


def test_the_margin_grows_with_the_last_place_of_what_the_guess_missed():
    x = (2.0**120, 2.0**80)  # The guess is 2**240, and misses 2**160.
    _, [(low, _)], [(high, _)], scale = close_products(x, [x], True)
    margin = 7 * (2 ** (160 - 52) + 3)
    assert (low, high, scale) == (product(x, x, 1) - margin, product(x, x, 1) + margin, 1)


@pytest.mark.parametrize("odd", [0.1, 2.0**128, 10**400, 0.0])
def test_close_products_decline_what_is_not_float32_or_is_nearly_zero(odd):
    assert close_products((odd,), [(1.0,)], True) is None
    assert close_products((1.0,), [(1.0,), (odd,)], True) is None


def test_close_products_take_a_norm_of_a_few_times_its_error():
    assert close_products((1.0,) * 4, [(2.0**-48,) * 3 + (2.0**-49,)], True)
    assert close_products((1.0,), [(3 * 2.0**-50,)], True) is None
