"""Exact values over one denominator: integers are ten times quicker than Fractions."""

from collections.abc import Sequence
from fractions import Fraction
from math import fabs, floor, lcm, ulp
from typing import cast

Rational = int | Fraction

_MAX_SCALE_BITS = 4096


def as_numerators(values: Sequence[float | Fraction]) -> tuple[Sequence[Rational], int]:
    """(numbers, scale), where numbers[i] / scale is exactly values[i]. Ints must fit a float.

    >>> as_numerators([0.5, Fraction(1, 3)])
    ([3, 2], 6)
    """
    types = set(map(type, values))
    if types == {int}:
        return cast(Sequence[int], values), 1
    if types == {float} and all(map(float.is_integer, cast(Sequence[float], values))):
        return list(map(floor, values)), 1
    if Fraction not in types:
        # Each float is a multiple of the last place of any smaller one, and multiplying by a
        # power of two is exact unless it overflows, which floor reports.
        factor = 1 / min(1.0, ulp(min(map(fabs, filter(None, values)), default=1.0)))
        try:
            scale = floor(factor)
            return [floor(value * factor) for value in values], scale
        except OverflowError:
            pass
    ratios = [value.as_integer_ratio() for value in values]
    scale = 1
    for denominator in {denominator for _, denominator in ratios}:
        scale = lcm(scale, denominator)
        if scale.bit_length() > _MAX_SCALE_BITS:  # many unrelated denominators
            return [Fraction(value) for value in values], 1
    return [numerator * (scale // denominator) for numerator, denominator in ratios], scale
