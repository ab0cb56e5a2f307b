"""Correctly rounded quotients and roots."""

import math
from typing import Any


def rounded(value: Any) -> float:
    """The float nearest to an exact value, half to even, and infinite past the float range."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def nearest_float(numerator: int, denominator: int) -> float:
    """The float nearest to a ratio, half to even, and infinite past the float range."""
    try:
        return numerator / denominator  # Python rounds a quotient of integers once
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def nearest_root(numerator: int, denominator: int, degree: int) -> float:
    """The float nearest to the root of a ratio.

    >>> nearest_root(2, 1, 2), nearest_root(1, 1000, 3)
    (1.4142135623730951, 0.1)
    """
    # Scale the root by 2**shift until its whole part has more than 54 bits. Floats, and the
    # midpoints between them, are then whole numbers, so any fractional part rounds as 1/2 does.
    bits = (numerator.bit_length() - denominator.bit_length()) // degree
    shift = 56 - bits if bits < 56 else 0
    power, remainder = divmod(numerator << shift * degree, denominator)
    root = floor_root(power, degree)
    has_fraction = remainder > 0 or root**degree < power
    return nearest_float(2 * root + has_fraction, 2 << shift)


def nearest_root_plus(numerator: int, denominator: int, plus: int) -> float:
    """The float nearest to an integer plus the square root of a ratio, which keeps its sign.

    >>> nearest_root_plus(-1, 4, 1)
    0.5
    """
    sign, shift = -1 if numerator < 0 else 1, 64
    while True:  # as in `nearest_root`, but the sum may cancel and need more bits
        square, remainder = divmod(abs(numerator) << 2 * shift, denominator)
        root = math.isqrt(square)
        has_fraction = remainder > 0 or root * root < square
        whole = (plus << shift) + sign * root
        if whole.bit_length() > 55 or not has_fraction:
            return nearest_float(2 * whole + sign * has_fraction, 2 << shift)
        shift *= 2


def floor_root(n: int, degree: int) -> int:
    """The greatest integer whose power of this degree is at most n."""
    if degree <= 2:
        return n if degree == 1 else math.isqrt(n)
    if n.bit_length() <= degree:  # settled by size, as the degree may be near 2**53
        return min(n, 1)

    def improved(root: int) -> int:
        power: int = root ** (degree - 1)
        return ((degree - 1) * root + n // power) // degree

    # From any positive guess, one Newton step lands at or above the answer (AM-GM), and later
    # steps fall until they reach it. So the float guess affects only the speed.
    shift = max(0, n.bit_length() // degree - 50)
    root = improved(math.ceil(2 ** (math.log2(n) / degree - shift)) << shift)
    while (lower := improved(root)) < root:
        root = lower
    return root
