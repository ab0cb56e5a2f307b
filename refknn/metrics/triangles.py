"""Bounds on an Lp distance whose ends have moved, or whose p-th power is off, rounded outwards."""

import math

_OUTWARD = 1 + 2.0**-30  # far more than the errors of our own floats, however much cancels


def third_side(a: float, b: float, p: float) -> float:
    """The longest third side of a triangle with these two."""
    return moved(a, a, b, p)[1]


def moved(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The bounds on a distance, once one end has moved this far."""
    if p >= 1:
        low, high = math.nextafter(low - by, -math.inf), math.nextafter(high + by, math.inf)
    else:  # the triangle inequality holds for the p-th powers
        low, high = widened(low, high, by, p)
    return max(low, 0.0), high


def widened(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The roots of low**p - by**p and high**p + by**p. The root of a negative is negative."""
    by *= _OUTWARD
    padding = (6 + 2 / p) * 2.0**-53
    high = _root(high, by, 1, p) * (1 + padding)
    if low > by:
        return _root(low, by, -1, p) * (1 - padding), high
    return -_root(by, low, -1, p) * (1 + padding), high


def _root(a: float, b: float, sign: int, p: float) -> float:
    """The p-th root of |a**p + sign * b**p|, without forming those powers, which may overflow."""
    smaller, larger = (a, b) if a < b else (b, a)
    if larger == math.inf:
        return larger
    return larger * math.pow(1 + sign * (smaller / larger) ** p, 1 / p)
