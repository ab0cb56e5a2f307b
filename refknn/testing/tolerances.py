"""The span of values that a stated arithmetic can compute for one true distance.

docs/rounding.md derives each term. In order: the input is rounded, products underflow or the
expansion cancels, and every operation is rounded.
"""

import math
import sys
from fractions import Fraction
from typing import NamedTuple

from refknn.distances import Lp
from refknn.filters.estimates import estimator, shadow
from refknn.points import Point
from refknn.scores import rounded
from refknn.testing.claims import Claim

# Our own floats must not narrow a span. Rounding the true distance and adding the shifts to it
# cost 2**-53 each. Shifts and noise take more steps, and are widened by far more than their errors.
_OWN_ERROR = 2.01 * 2.0**-53
_OUTWARD = 1 + 2.0**-30


class Profile(NamedTuple):
    """All that the bounds need to know of a point."""

    shift: float  # the distance by which rounding to the dtype moves it
    norm: float  # Euclidean; 0 unless the formula is the expansion


ORIGIN = Profile(0.0, 0.0)


class Tolerance:
    """The rounding that one claim allows for one metric and dimension.

    >>> Tolerance(Claim("float16"), Lp(1), 2).span(100.0, ORIGIN, ORIGIN)  # doctest: +ELLIPSIS
    (99.902..., 100.097...)
    """

    def __init__(self, claim: Claim, metric: Lp, dimension: int) -> None:
        self._is_exact, self._floats = claim.is_exact, claim.floats
        self._p = p = float(metric)
        self._length = estimator(metric)
        self._expands = claim.formula == "expansion" and p == 2
        # (1 + u)**c and (1 - u)**c lie between exp(-c * step) and exp(c * step).
        self._step = step = self._floats.unit / (1 - self._floats.unit)
        plain: dict[float, float] = {math.inf: 1, 1: dimension, 2: dimension / 2 + 2}
        self._roundings = plain.get(p, 4 + (dimension + 1) / p)
        self._log_weight = int(p not in plain)
        if metric.p is not None and metric.p != self._floats.rounded(p):
            self._roundings, self._log_weight = 2 * self._roundings, 2
        lost = dimension * self._floats.tiniest * (2 if self._expands else 1)
        self._underflow = lost ** (1 / p) if 1 < p < math.inf else 0.0
        self._cancellation = math.sqrt(_grown((dimension + 2) * step))
        # A span always holds the values within this share of the distance.
        self.least_share = 0.0 if self._is_exact else -_grown(-self._roundings * step)

    def profile(self, point: Point) -> Profile:
        """The point's profile."""
        floats, nearest = shadow(point), self._floats.rounded
        errors = [abs(x - nearest(x)) for x in floats] if self._floats.bits < 53 else []
        if floats != point:  # they were rounded once already
            first = [rounded(abs(Fraction(x) - Fraction(y))) for x, y in zip(point, floats)]
            errors = [
                math.nextafter(a + b, math.inf) for a, b in zip(first, errors or [0] * len(first))
            ]
        shift = self._length(tuple(errors), (0.0,) * len(errors)) * _OUTWARD if any(errors) else 0.0
        return Profile(shift, math.hypot(*floats) + shift if self._expands else 0.0)

    def span(self, distance: float, query: Profile, point: Profile) -> tuple[float, float]:
        """(low, high) around a reported distance. A negative low is the root of a negative."""
        if self._is_exact:
            return distance, distance
        p, low, high = self._p, min(distance, sys.float_info.max), distance
        if query.shift or point.shift:
            if p >= 1:
                low, high = low - (query.shift + point.shift), high + (query.shift + point.shift)
            else:  # the triangle inequality holds for the p-th powers
                shift = _widened(query.shift, query.shift, point.shift, p)[1]
                low, high = _widened(low, high, shift, p)
            low = max(low, 0.0)
        noise = self._underflow
        if self._expands:
            noise = math.hypot(noise, self._cancellation * (query.norm + point.norm))
        elif high == 0:
            return 0.0, 0.0
        if noise and low <= noise * 2 ** (64 / p):  # else it is far below _OWN_ERROR
            low, high = _widened(low, high, noise, p)
        tiniest = self._floats.tiniest
        return self._stretched(low, -1) - tiniest, self._stretched(high, 1) + tiniest

    def reach(self, high: float, query: Profile, worst: Profile) -> float:
        """A distance beyond which no point up to this profile can be computed as at most `high`."""
        if self._is_exact:
            return high
        margin = max(math.ulp(high), high * self._step)
        while high + margin < math.inf and self.span(high + margin, query, worst)[0] <= high:
            margin *= 2
        return high + margin

    def never_rounds(self, *values: float | Fraction) -> bool:
        """Whether either formula is exact on these coordinates, and on a radius among them."""
        if self._p not in (1, 2, math.inf):
            return False
        # Every step then gives a whole number of units, and one that is small enough to hold.
        exact = [Fraction(x) for x in values]
        units, degree = math.lcm(*(x.denominator for x in exact)), 2 if self._p == 2 else 1
        fits = (sum(map(abs, exact)) * units) ** degree <= 2**self._floats.bits
        return (
            fits and units.bit_count() == 1 and Fraction(1, units**degree) >= self._floats.tiniest
        )

    def _stretched(self, x: float, direction: int) -> float:
        """x moved down or up by the rounding of every operation."""
        if x == 0 or math.isinf(x):
            return x
        roundings = self._roundings
        if self._log_weight:
            roundings += self._log_weight * abs(math.log(abs(x)))
        return x + x * _grown((roundings * self._step + _OWN_ERROR) * direction * (x > 0 or -1))


def _widened(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The roots of low**p - by**p and high**p + by**p, rounded outwards, without overflow."""
    by *= _OUTWARD

    def root(a: float, sign: int, outwards: int) -> float:
        larger, smaller = max(a, by), min(a, by)
        if larger in (0, math.inf):
            return larger
        padding = 1 + outwards * (6 + 2 / p) * 2.0**-53
        return larger * math.pow(1 + sign * (smaller / larger) ** p, 1 / p) * padding

    return root(low, -1, -1) if low > by else -root(low, -1, 1), root(high, 1, 1)


def _grown(exponent: float) -> float:
    return math.expm1(min(exponent, 700))
