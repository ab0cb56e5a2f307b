"""The number of coordinates that differ. Estimates are exact, and for bits take one XOR."""

from collections.abc import Iterable
from fractions import Fraction
from operator import add, ne
from typing import Any

from refknn.inputs.points import Point
from refknn.inputs.tables import Table, bit_mask, bit_masks
from refknn.metrics.forms import Form
from refknn.metrics.metric import Approximations, Estimator, Metric
from refknn.metrics.tolerance import (
    Span,
    Tolerance,
    grown,
)
from refknn.spec import distances


class Hamming(Metric):
    """The Hamming distance, between points of any values."""

    name = "hamming"

    @property
    def spec(self) -> distances.Distance:
        return distances.hamming

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        return [*_on_values(query).estimates(points)], 1

    def approximate(self, points: Table) -> Approximations:
        if masks := bit_masks(points):
            return Approximations(masks, _on_bits)
        return Approximations(list(points), _on_values)

    def forms(self, dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "fraction": Form(0, dimension),
            "1-fraction": Form(1, -dimension),
        }

    @property
    def tolerance(self) -> type[Tolerance]:
        return HammingTolerance


def _on_bits(query: Point) -> Estimator:
    ones, others = bit_mask(x == 1 for x in query), bit_mask(x not in (0, 1) for x in query)

    def estimates(points: Iterable[int]) -> list[int]:
        if others:  # A coordinate that is not a bit differs from every point's.
            return [(mask ^ ones | others).bit_count() for mask in points]
        return [(mask ^ ones).bit_count() for mask in points]

    return Estimator(ones, estimates, float, is_exact=True)


def _on_values(query: Point) -> Estimator:
    def estimates(points: Iterable[Point]) -> list[int]:
        return [sum(map(ne, query, point)) for point in points]

    return Estimator(query, estimates, float, is_exact=True)


class HammingTolerance(Tolerance):
    """A count is exact while the type holds it, but rounding may make two coordinates equal."""

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """The most coordinates of one point that are rounded."""
        return max(map(self._rounded_coordinates, points))

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        # A fraction of the dimension is rounded, but alike for the distance and for the radius.
        return self._are_held(x, y) and radius <= 2**self._floats.bits

    def _span(self, distance: float, x: Point, y: Point) -> Span:
        merged = 0
        if not self._are_held(x, y):
            pairs = zip(x, y, map(add, self._input_errors(x), self._input_errors(y)))
            merged = sum(0 < abs(Fraction(a) - Fraction(b)) <= error for a, b, error in pairs)
        return self._counted(distance - merged, distance)

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        merged = min(self._rounded_coordinates(query) + risk, distance)
        return self._counted(distance - merged, distance)[0]

    def _rounded_coordinates(self, point: Point) -> int:
        return len(point) - self._input_errors(point).count(0.0)

    def _counted(self, low: float, high: float) -> Span:
        """The span of a count, which may be a mean times the dimension. A long count may stall."""
        limit = 2.0**self._floats.bits
        roundings = 3 + (high if high > limit else 0)
        return min(low, limit) * (1 - 3 * self._step), high * (1 + grown(roundings * self._step))
