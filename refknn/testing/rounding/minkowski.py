"""The rounding that is allowed in an Lp distance."""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import repeat
from operator import sub
from typing import NamedTuple

from refknn.inputs.points import Coordinate, Point
from refknn.metrics import Lp
from refknn.metrics.metric import Vector, nearest_floats
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import (
    CACHED_POINTS,
    IMMATERIAL,
    NO_ESTIMATE,
    UNIT,
    Arithmetic,
    Interval,
    Tolerance,
    euclidean_norm,
    grown,
)

_OWN_ERROR = 1.01 * UNIT  # an interval starts from the reported distance, which is rounded once
_OUTWARD = 1 + 2.0**-30  # covers the checker's own float errors, even after cancellation


class Profile(NamedTuple):
    """All that the bounds need to know of a point."""

    shift: float  # the distance by which rounding its coordinates moves it
    norm: float  # Euclidean; 0 unless the formula is the expansion


class LpTolerance(Tolerance):
    """An Lp distance has three sources of error.

    The *shift* comes from rounding the coordinates. The *noise* is the absolute error from powers
    that underflow, or from cancellation in the expansion formula. The *stretch* is the relative
    error from rounding each operation.
    """

    metric: Lp

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(is_root=True),
            "reciprocal": Form(is_root=True, is_reciprocal=True),
        }

    def __init__(self, metric: Lp, dimension: int, arithmetic: Arithmetic, form: Form) -> None:
        super().__init__(metric, dimension, arithmetic, form)
        p, floats = float(metric), self._floats
        self._p = p
        self._expands = arithmetic.expands and p == 2
        self.profile = lru_cache(CACHED_POINTS)(self._profile)

        plain: dict[object, float] = {None: 1, 1: dimension + 2, 2: dimension / 2 + 4}
        if metric.p in plain:
            self._log_weight = 0
            self._roundings = plain[metric.p]
        else:
            self._log_weight = 1 if metric.p == floats.rounded(p) else 3
            self._roundings = 5 + (dimension + 1 + self._log_weight * math.log(dimension)) / p
        self._least_stretch = -grown(-self._roundings * self._step)

        self._underflow = 0.0
        if metric.p not in (1, None) and floats.tiniest**p < floats.least_normal:
            lost = dimension * max(p, 2) * floats.tiniest
            self._underflow = self._stretched(math.nextafter(lost ** (1 / p), math.inf), up=True)
        self._cancellation = math.sqrt(grown((dimension + 2) * self._step))
        self._floor = 0.0 if p == math.inf else 2 * floats.tiniest  # the result may be subnormal

        # The roundings of `_estimate`: a gap, then its power, the sum and the root. The rounding
        # of 1/p is left out, as it is from `_roundings`. The estimate is itself a legal value.
        own = {1.0: 2, 2.0: 3}.get(p, 3 + 3 / p) * 1.01 * UNIT
        self._margin = max(0.0, min(self._least_stretch, IMMATERIAL) - own)
        self._plain_formula: Callable[..., float] = (
            metric.estimate if p in (2, math.inf) else partial(_powers_summed, p)
        )
        self._least_estimate = 2 ** (-900 / p) if 1 < p < math.inf else 2.0**-900
        if metric.p not in (None, p):  # no float holds p
            self._least_estimate = math.inf

    def interval_between(self, distance: float, query: Profile, point: Profile) -> Interval:
        """The interval for points with these profiles. A low of -x means a square of -x²."""
        low, high = min(distance, sys.float_info.max), distance
        if query.shift or point.shift:
            low, high = moved(low, high, third_side(query.shift, point.shift, self._p), self._p)
        noise = self._underflow
        if self._expands:
            noise = math.hypot(noise, self._cancellation * (query.norm + point.norm))
        elif high == 0:
            return 0.0, 0.0
        if noise and low <= noise * 2 ** (64 / self._p):  # less noise is within _OWN_ERROR
            low, high = widened(low, high, noise, self._p)
        low = self._stretched(low, up=False) - self._floor
        high = self._stretched(high, up=True) + self._floor
        return low if self._expands and self.form.power == 2 else max(low, 0.0), high

    def radius_interval(self, radius: float, exact: Coordinate) -> Interval:
        # A radius is rounded, and perhaps raised to the power p, like a distance in one dimension.
        arithmetic = Arithmetic(self._floats, self._floats, self.arithmetic.is_exact)
        return LpTolerance(self.metric, 1, arithmetic, Form()).interval(radius, (0.0,), (exact,))

    def surely_allows(self, value: float, distance: float, query: Point) -> bool:
        if self.arithmetic.is_exact or not (0 <= value < math.inf and distance < math.inf):
            return False
        gap = abs(value - distance)
        if gap <= self._least_stretch * distance:
            return True
        shift, norm = self.profile(query)  # below p = 1 a shift moves a distance by even more
        if gap <= self._least_stretch * (distance - shift) + shift:
            return True
        # The rest is for the expansion. Under the direct formula, norms are 0 and it is false.
        nearer, farther = (value, distance) if value < distance else (distance, value)
        least_norm = max(norm - shift - farther, 0.0)  # of the point
        return farther <= math.hypot(nearer, self._cancellation * (norm + least_norm))

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        if self._log_weight or not self._are_held(x, y):
            return False
        return self._are_small_multiples([*x, *y, radius], degree=2 if self._p == 2 else 1)

    def overflow(self, distance: float, dtype: str) -> str | None:
        p, largest = self._p, self._floats.largest
        if p == math.inf or not largest ** (1 / max(p, 1)) < distance <= largest:
            return None
        return f"{distance:.6g}**{p:g} overflows {dtype}; divide the gaps by the largest first"

    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
        return self.interval_between(distance, self.profile(x), self.profile(y))

    def _estimate(self, x: Point, y: Point) -> tuple[float, float]:
        try:
            estimate = self._plain_formula(x, y)
        except OverflowError:
            return NO_ESTIMATE
        if not self._least_estimate < estimate < 2.0**900:  # it may have under- or overflowed
            return (0.0, 0.0) if x == y else NO_ESTIMATE
        margin = self._margin * estimate
        if self._expands:  # the square may be off by the square of the noise
            noise = self._cancellation * self.profile(x).norm
            margin = max(margin, min(noise / estimate * noise / 2.1, IMMATERIAL * estimate))
        return estimate, margin

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        relative, absolute = self.arithmetic.input_error_bound()
        norm = third_side(self._length(nearest_floats(query)), distance, self._p)  # the point's
        shift = third_side(relative * norm, absolute * self.dimension ** (1 / self._p), self._p)
        return self.interval_between(distance, self.profile(query), Profile(shift, norm + shift))[0]

    def _profile(self, point: Point) -> Profile:
        shift = self._length(self.arithmetic.input_errors(point))
        if not self._expands:
            return Profile(shift, 0.0)
        return Profile(shift, min(euclidean_norm(point) + shift, sys.float_info.max / 2))

    def _length(self, vector: Vector) -> float:
        return self.metric.estimate(vector, (0.0,) * len(vector))

    def _stretched(self, x: float, up: bool) -> float:
        """x moved up or down by the rounding of every operation."""
        if x == 0 or math.isinf(x):
            return x
        roundings = self._roundings
        if self._log_weight:
            roundings += self._log_weight * abs(math.log(abs(x)))
        exponent = roundings * self._step + _OWN_ERROR
        return x + x * grown(exponent if (x > 0) == up else -exponent)


def _powers_summed(p: float, x: Vector, y: Vector) -> float:
    gaps = map(abs, map(sub, x, y))
    return math.pow(math.fsum(gaps if p == 1 else map(math.pow, gaps, repeat(p))), 1 / p)


def third_side(a: float, b: float, p: float) -> float:
    """The longest that a triangle's third side can be under Lp, if the others are a and b."""
    return moved(a, a, b, p)[1]


def moved(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The bounds on a distance, after one of its two points has moved by up to `by`."""
    if p >= 1:
        low, high = math.nextafter(low - by, -math.inf), math.nextafter(high + by, math.inf)
    else:  # the triangle inequality holds for the p-th powers
        low, high = widened(low, high, by, p)
    return max(low, 0.0), high


def widened(low: float, high: float, by: float, p: float) -> tuple[float, float]:
    """The roots of low**p - by**p and high**p + by**p. The root of a negative is negative."""
    by *= _OUTWARD
    padding = (6 + 2 / p) * UNIT  # for 5 + 1/p roundings: the sum, pow, and three to apply this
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
