"""The span of values that a stated arithmetic can compute for one true distance.

docs/rounding.md derives each term. In order: the input is rounded (the *shift*), powers underflow
or the expansion cancels (the *noise*), and every operation is rounded (the *stretch*).
"""

import math
import sys
from fractions import Fraction
from typing import NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.points import Coordinate, Point
from refknn.metrics.metric import nearest_floats as shadow
from refknn.metrics.minkowski import Lp
from refknn.testing.claims import Claim

# Our own floats must not narrow a span. It starts from the reported distance, which is rounded
# once. Shifts and noise take more steps, and are widened by far more than their errors.
_OWN_ERROR = 1.01 * 2.0**-53
_OUTWARD = 1 + 2.0**-30
_TWICE_ROUNDED = 1 + 2.0**-11  # on its way to 16 bits, a number may be rounded to float32 first
_MAX_NORM = sys.float_info.max / 2  # the expansion overflows far sooner, and inf would excuse all


class Profile(NamedTuple):
    """All that the bounds need to know of a point."""

    shift: float  # the distance by which rounding to the dtype moves it
    norm: float  # Euclidean; 0 unless the formula is the expansion


ORIGIN = Profile(0.0, 0.0)


class Tolerance:
    """The rounding that one claim allows for one metric and dimension.

    >>> Tolerance(Claim("float16"), Lp(1), 2).span(100.0, ORIGIN, ORIGIN)  # doctest: +ELLIPSIS
    (99.804..., 100.195...)
    """

    def __init__(self, claim: Claim, metric: Lp, dimension: int) -> None:
        self._is_exact = claim.is_exact
        self._floats = floats = claim.floats
        self._p = p = float(metric)
        self._length = metric.estimate
        self._origin = (0.0,) * dimension
        self._expands = claim.formula == "expansion" and p == 2 and not claim.is_exact
        self._step = floats.unit / (1 - 2 * floats.unit)  # a rounding moves a logarithm by less

        plain: dict[object, float] = {None: 1, 1: dimension + 2, 2: dimension / 2 + 4}
        if metric.p in plain:
            self._log_weight = 0
            self._roundings = plain[metric.p]
        else:
            self._log_weight = 1 if metric.p == floats.rounded(p) else 3
            self._roundings = 5 + (dimension + 1 + self._log_weight * math.log(dimension)) / p
        # Every span holds the values within this share of its distance.
        self.least_share = 0.0 if claim.is_exact else -grown(-self._roundings * self._step)

        self._underflow = 0.0
        if metric.p not in (1, None) and floats.tiniest**p < floats.least_normal:
            lost = dimension * max(p, 2) * floats.tiniest
            self._underflow = self._stretched(math.nextafter(lost ** (1 / p), math.inf), up=True)
        self._cancellation = math.sqrt(grown((dimension + 2) * self._step))
        self._floor = 0.0 if p == math.inf else 2 * floats.tiniest  # the result may be subnormal

    def profile(self, point: Point) -> Profile:
        """The point's profile."""
        floats = shadow(point)
        errors = self._floats.errors(floats)
        if floats != point:
            errors = tuple(map(_total_error, point, floats, errors))
        shift = self._length(errors, self._origin) * _TWICE_ROUNDED if any(errors) else 0.0
        if not self._expands:
            return Profile(shift, 0.0)
        return Profile(shift, min(math.hypot(*floats) + shift, _MAX_NORM))

    def span(self, distance: float, query: Profile, point: Profile) -> tuple[float, float]:
        """(low, high) around a reported distance. A negative low is the root of a negative."""
        if self._is_exact:
            return distance, distance
        low, high = min(distance, sys.float_info.max), distance
        if query.shift or point.shift:
            low, high = self._moved(low, high, self._sum(query.shift, point.shift))
        noise = self._underflow
        if self._expands:
            noise = math.hypot(noise, self._cancellation * (query.norm + point.norm))
        elif high == 0:
            return 0.0, 0.0
        if noise and low <= noise * 2 ** (64 / self._p):  # else _OWN_ERROR has room for it
            low, high = _widened(low, high, noise, self._p)
        low = self._stretched(low, up=False) - self._floor
        high = self._stretched(high, up=True) + self._floor
        return low if self._expands else max(low, 0.0), high

    def surely_spans(self, value: float, distance: float, query: Profile) -> bool:
        """A quick test that the value is in the span of any point at this distance."""
        if self._is_exact or not (0 <= value < math.inf and distance < math.inf):
            return False
        shift = query.shift  # below p = 1 it moves a distance by more than this
        if abs(value - distance) <= self.least_share * (distance - shift) + shift:
            return True
        # The rest is for the expansion. Under the direct formula, norms are 0 and it is false.
        nearer, farther = (value, distance) if value < distance else (distance, value)
        least_norm = max(query.norm - shift - farther, 0.0)  # of the point
        return farther <= math.hypot(nearer, self._cancellation * (query.norm + least_norm))

    def reach(self, high: float, query: Point) -> float:
        """A distance beyond which no point can be computed as at most `high`."""
        profile = self.profile(query)
        length = self._length(shadow(query), self._origin)
        crumbs = self._length((self._floats.tiniest,) * len(query), self._origin)

        def lowest(distance: float) -> float:
            # Rounding moves a coordinate by a share of it, or by a crumb if it is subnormal.
            # Once this function passes `high`, it only rises.
            farthest = self._sum(length, distance)
            shift = 2 * self._sum(self._floats.unit * farthest, crumbs)
            return self.span(distance, profile, Profile(shift, farthest + shift))[0]

        margin = max(math.ulp(high), high * self._step)
        while high + margin < math.inf and lowest(high + margin) <= high:
            margin *= 2
        return high + margin

    def never_rounds(self, *values: Coordinate) -> bool:
        """Whether either formula is exact on these coordinates, and on a radius among them."""
        if self._log_weight:
            return False
        # Every step then gives a whole number of units, and one that is small enough to hold.
        exact = [Fraction(x) for x in values]
        units = math.lcm(*(x.denominator for x in exact))
        degree = 2 if self._p == 2 else 1
        return (
            units.bit_count() == 1
            and Fraction(1, units**degree) >= self._floats.tiniest
            and (sum(map(abs, exact)) * units) ** degree <= 2**self._floats.bits
        )

    def _sum(self, a: float, b: float) -> float:
        """The longest third side of a triangle with these two."""
        return self._moved(a, a, b)[1]

    def _moved(self, low: float, high: float, by: float) -> tuple[float, float]:
        """The span of a distance, once one end has moved this far."""
        if self._p >= 1:
            low, high = math.nextafter(low - by, -math.inf), math.nextafter(high + by, math.inf)
        else:  # the triangle inequality holds for the p-th powers
            low, high = _widened(low, high, by, self._p)
        return max(low, 0.0), high

    def _stretched(self, x: float, up: bool) -> float:
        """x moved up or down by the rounding of every operation."""
        if x == 0 or math.isinf(x):
            return x
        roundings = self._roundings
        if self._log_weight:
            roundings += self._log_weight * abs(math.log(abs(x)))
        exponent = roundings * self._step + _OWN_ERROR
        return x + x * grown(exponent if (x > 0) == up else -exponent)


def _total_error(exact: Coordinate, near: float, error: float) -> float:
    """A bound on rounding to `near` and then making this further error. Overflow has no excuse."""
    if exact == near or abs(Fraction(exact)) > sys.float_info.max:
        return error
    return math.nextafter(rounded(abs(Fraction(exact) - Fraction(near))) + error, math.inf)


def _widened(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The roots of low**p - by**p and high**p + by**p, rounded outwards."""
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


def grown(exponent: float) -> float:
    """exp(exponent) - 1. The cap is past the range of every type that can reach it."""
    return math.expm1(min(exponent, 700))
