"""The error interval of a distance: the values that correct code may compute for it.

Each metric's file has the subclass with its own bounds, and docs/rounding.md derives them.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, repeat
from operator import sub
from typing import NamedTuple

from refknn.inputs.points import Coordinate, Point
from refknn.metrics.metric import Metric, nearest_floats
from refknn.testing.rounding.floats import FloatType
from refknn.testing.rounding.forms import Form

Interval = tuple[float, float]

# An error above this fraction of its scale (see `Tolerance._scale`) is *material*: even if rounding
# explains it, the answer is inconclusive.
MATERIAL = 0.01
IMMATERIAL = 0.004  # so far below MATERIAL that a float estimate can tell an error is not material
UNIT = 2.0**-53  # the unit roundoff of the floats in which we estimate
NO_ESTIMATE = math.nan, 0.0
CACHED_POINTS = 1024
_TWICE_ROUNDED = 1 + 2.0**-11  # on its way to 16 bits, a number may be rounded to float32 first


class Arithmetic(NamedTuple):
    """How an implementation computes a distance."""

    floats: FloatType
    storage: FloatType
    is_exact: bool = False  # nothing is rounded but the reported distance
    expands: bool = False  # it computes a Euclidean distance from norms and an inner product

    @property
    def step(self) -> float:
        """One rounding changes the logarithm of a normal number by less than this."""
        return self.floats.unit / (1 - 2 * self.floats.unit)

    def input_errors(self, point: Point) -> tuple[float, ...]:
        """How far each coordinate may move when it is rounded to the storage and the arithmetic."""
        values = nearest_floats(point)
        stages = [] if values == point else [tuple(map(_float_error, point, values))]
        for floats in dict.fromkeys([self.storage, self.floats]):
            if any(errors := floats.errors(values)):
                stages.append(errors)
                # A value may round up to 2**1024. As a power of two, that is not rounded again.
                values = tuple([x if math.isfinite(x) else 0.0 for x in map(sub, values, errors)])
        if not stages:
            return (0.0,) * len(point)
        return tuple([math.fsum(map(abs, errors)) * _TWICE_ROUNDED for errors in zip(*stages)])

    def input_error_bound(self) -> tuple[float, float]:
        """(a, b) such that no coordinate x has an input error above the larger of a * |x| and b."""
        types = self.storage, self.floats
        return 2 * max(kind.unit for kind in types), 2 * max(kind.tiniest for kind in types)


class Tolerance(ABC):
    """The rounding that one arithmetic may do for one metric, dimension and form of score."""

    can_be_undefined = False  # whether the formula gives 0/0 for some points

    @staticmethod
    def conventions(x: Point, y: Point) -> tuple[float, ...]:
        """If the formula gives 0/0 for these points, the distances that libraries report."""
        return ()

    @staticmethod
    @abstractmethod
    def forms(dimension: int) -> dict[str, Form]:
        """The scores that libraries report for this metric, by name."""

    def __init__(self, metric: Metric, dimension: int, arithmetic: Arithmetic, form: Form) -> None:
        self.metric, self.dimension = metric, dimension
        self.arithmetic, self.form = arithmetic, form
        self._floats, self._step = arithmetic.floats, arithmetic.step
        self._input_errors = lru_cache(CACHED_POINTS)(arithmetic.input_errors)

    def interval(self, distance: float, x: Point, y: Point) -> Interval:
        """The least and the greatest value that may be computed for two points at this distance.

        Where the formula gives 0/0, the point may rank at any of the `conventions`, or last.
        """
        if conventions := self.conventions(x, y):
            return self.around(min(conventions))[0], math.inf
        if self.arithmetic.is_exact:
            return distance, distance
        return self._scored(*self._interval(distance, x, y))

    def around(self, distance: float) -> Interval:
        """The interval of a distance that is computed exactly, and then turned into a score."""
        return self._scored(distance, distance)

    def radius_interval(self, radius: float, exact: Coordinate) -> Interval:
        """The values that a finite radius may have once the implementation has rounded it."""
        error = 0 if self.arithmetic.is_exact else 3 * self._step * self._least_scale(radius)
        return self._scored(radius - error, radius + error)

    def surely_allows(self, value: float, distance: float, query: Point) -> bool:
        """A quick test that the value is in the interval of any point at this distance."""
        if self.arithmetic.is_exact:
            return False
        return abs(value - distance) <= self._least_error(distance) < math.inf

    def doubted(self, values: Sequence[float], query: Point, points: Sequence[Point]) -> list[int]:
        """The positions of the computed distances that float estimates do not prove to be right.

        Each of the others lies in its point's interval, and its error is not material.
        """
        if self.arithmetic.is_exact or Fraction in set(map(type, chain(query, *points))):
            return list(range(len(points)))
        estimates = map(self._estimate, repeat(query), points)
        return [
            position
            for position, (estimate, margin) in enumerate(estimates)
            if not abs(values[position] - estimate) <= margin
        ]

    def search_radius(self, high: float, query: Point, risk: float = math.inf) -> float:
        """A true distance beyond which every point's computed distance is above `high`.

        `risk` is the `greatest_risk` of the points, if that is known.
        """
        if self.arithmetic.is_exact:
            return high
        high = max(high, -sys.float_info.max)
        margin = max(math.ulp(high), abs(high) * self._step)
        # Once the low end of an interval has passed `high`, it only rises with the distance.
        while (radius := high + margin) < math.inf:
            if self._scored(self._lowest(radius, query, risk), radius)[0] > high:
                break
            margin *= 2
        return radius

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """A number that bounds how wide these points' intervals get, such as their greatest norm.

        It is all that `_lowest` needs to know about them.
        """
        return 0.0

    def material(self, distance: float, x: Point, y: Point) -> float:
        """The largest error in this distance that is not material."""
        return self._scale(distance, x, y) * MATERIAL

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        """Whether this distance, which equals the radius, is computed and compared exactly."""
        return False

    def overflow(self, distance: float, dtype: str) -> str | None:
        """Advice, if the plain formula overflows for a distance that the type holds."""
        return None

    @abstractmethod
    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
        """The interval, before the distance is turned into a score."""

    @abstractmethod
    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        """A lower bound on the interval of every point at this distance."""

    def _estimate(self, x: Point, y: Point) -> tuple[float, float]:
        """A float estimate of the distance, and a margin within which any value is right.

        The margin is an error that is allowed and not material, minus the estimate's own error.
        """
        return NO_ESTIMATE

    def _least_error(self, distance: float) -> float:
        """Every interval around this distance reaches at least so far on both sides."""
        return 0.0

    def _least_scale(self, distance: float) -> float:
        """The least that `_scale` gives for this distance."""
        return abs(distance)

    def _scale(self, distance: float, x: Point, y: Point) -> float:
        """The size that an error in this distance is compared with, to tell if it is material."""
        return self._least_scale(distance)

    def _scored(self, low: float, high: float) -> Interval:
        """The interval, widened by the rounding of the score, since code may sort by that."""
        return (low, high) if self.arithmetic.is_exact else self.form.widened(low, high, self._step)

    def _are_small_multiples(self, values: Sequence[Coordinate], degree: int) -> bool:
        """Whether every sum of products of `degree` of these is a number that the type holds."""
        exact = [Fraction(x) for x in values]
        units = math.lcm(*(x.denominator for x in exact))
        return (
            units.bit_count() == 1
            and Fraction(1, units**degree) >= self._floats.tiniest
            and (sum(map(abs, exact)) * units) ** degree <= 2**self._floats.bits
        )

    def _are_held(self, *points: Point) -> bool:
        """Whether no coordinate of these points is rounded on the way in."""
        return not any(any(self._input_errors(point)) for point in points)


def _float_error(exact: Coordinate, near: float) -> float:
    """A bound on the error of rounding to float64. No error is allowed for an overflow."""
    if exact == near or abs(Fraction(exact)) > sys.float_info.max:
        return 0.0
    return math.nextafter(float(abs(Fraction(exact) - Fraction(near))), math.inf)


def grown(exponent: float) -> float:
    """exp(exponent) - 1, the relative error of several roundings. A cap keeps it finite.

    Only narrow types can reach the cap, and exp(700) is beyond their range.
    """
    return math.expm1(min(exponent, 700))


def euclidean_norm(point: Point) -> float:
    """A float estimate of the norm. It stays finite, since infinity would allow any error."""
    return min(math.hypot(*nearest_floats(point)), sys.float_info.max)
