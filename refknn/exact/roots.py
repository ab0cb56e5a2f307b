"""Correctly rounded quotients and roots."""

import math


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
