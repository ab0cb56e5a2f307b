"""The rounding that the judge allows: the *span* of values that may be computed for a distance.

Each metric's file has the subclass with its own bounds, and docs/rounding.md derives them.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from operator import sub
from typing import NamedTuple

from refknn.inputs.points import Coordinate, Point
from refknn.metrics.metric import Metric, nearest_floats
from refknn.testing.rounding.floats import FloatType
from refknn.testing.rounding.forms import Form

Span = tuple[float, float]

MATERIAL = Fraction(1, 100)  # an error above this fraction of its scale is material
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

    undefined: float | None = None  # refknn's distance where the formula gives 0/0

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

    def span(self, distance: float, x: Point, y: Point) -> Span:
        """The least and the greatest value that may be computed for two points at this distance.

        Where the formula gives 0/0, the point may rank at any convention's value, or last.
        """
        if conventions := self.conventions(x, y):
            return self.around(min(conventions))[0], math.inf
        if self.arithmetic.is_exact:
            return distance, distance
        return self._scored(*self._span(distance, x, y))

    def around(self, distance: float) -> Span:
        """The span of a distance that is computed without error, and then turned into a score."""
        return self._scored(distance, distance)

    def radius_span(self, radius: float, exact: Coordinate) -> Span:
        """The values that distances may be compared with, for a finite radius."""
        error = 0 if self.arithmetic.is_exact else 3 * self._step * self._least_scale(radius)
        return self._scored(radius - error, radius + error)

    def surely_spans(self, value: float, distance: float, query: Point) -> bool:
        """A quick test that the value is in the span of any point at this distance."""
        if self.arithmetic.is_exact:
            return False
        return abs(value - distance) <= self._least_error(distance) < math.inf

    def search_radius(self, high: float, query: Point, risk: float = math.inf) -> float:
        """A distance beyond which no point can be computed as at most `high`.

        `risk` is the `greatest_risk` of the points, if that is known.
        """
        if self.arithmetic.is_exact:
            return high
        high = max(high, -sys.float_info.max)
        margin = max(math.ulp(high), abs(high) * self._step)
        # Once the low end of a span has passed `high`, it only rises with the distance.
        while (radius := high + margin) < math.inf:
            if self._scored(self._lowest(radius, query, risk), radius)[0] > high:
                break
            margin *= 2
        return radius

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """What `_lowest` must know of the points, where a distance alone does not bound a span."""
        return 0.0

    def material(self, distance: float, x: Point, y: Point) -> float:
        """The largest error in this distance that is not material."""
        return self._scale(distance, x, y) / MATERIAL.denominator

    def is_much_farther(
        self, query: Point, far: Point, near: Point, distances: tuple[float, float]
    ) -> bool:
        """Whether the first point is materially farther than the second, given their distances."""
        scale = max(self._scale(distances[1], query, point) for point in (far, near))
        if sys.float_info.min < scale < sys.float_info.max:
            return (distances[0] - distances[1]) * MATERIAL.denominator > scale
        (first, second), _ = self.metric.keys(query, [far, self._just_beyond(query, near)])
        return bool(second < first)  # floats cannot show the difference

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        """Whether this distance, which equals the radius, is computed and compared exactly."""
        return False

    def overflow(self, distance: float, dtype: str) -> str | None:
        """Advice, if the plain formula overflows for a distance that the type holds."""
        return None

    @abstractmethod
    def _span(self, distance: float, x: Point, y: Point) -> Span:
        """The span, before the distance is turned into a score."""

    @abstractmethod
    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        """A lower bound on the span of every point at this distance."""

    def _least_error(self, distance: float) -> float:
        """Every span around this distance reaches at least so far on both sides."""
        return 0.0

    def _least_scale(self, distance: float) -> float:
        """The least that `_scale` gives for this distance."""
        return abs(distance)

    def _scale(self, distance: float, x: Point, y: Point) -> float:
        """What an error in this distance is compared with."""
        return self._least_scale(distance)

    def _just_beyond(self, query: Point, point: Point) -> Point:
        """The farthest point that is not materially farther, or failing that the point itself."""
        return point

    def _scored(self, low: float, high: float) -> Span:
        """The span, widened by the rounding of the score. Code may sort by that."""
        if self.arithmetic.is_exact or not self.form.rounds:
            return low, high
        size = min(max(abs(low), abs(high)), sys.float_info.max)
        error = 3 * self._step * (size + abs(self.form.offset * self.form.divisor))
        return low - error, high + error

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
    """A bound on the error of rounding to float64. Overflow has no excuse."""
    if exact == near or abs(Fraction(exact)) > sys.float_info.max:
        return 0.0
    return math.nextafter(float(abs(Fraction(exact) - Fraction(near))), math.inf)


def grown(exponent: float) -> float:
    """exp(exponent) - 1. The cap is past the range of every type that can reach it."""
    return math.expm1(min(exponent, 700))


def euclidean_norm(point: Point) -> float:
    """A float estimate of the norm. It stays finite, since infinity would excuse everything."""
    return min(math.hypot(*nearest_floats(point)), sys.float_info.max)
