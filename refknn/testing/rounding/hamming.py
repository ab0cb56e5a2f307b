"""The rounding that is allowed in the Hamming distance."""

from collections.abc import Iterable
from fractions import Fraction
from operator import add

from refknn.inputs.points import Point
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import Span, Tolerance, grown


class HammingTolerance(Tolerance):
    """A count is exact while the type holds it, but rounding may make two coordinates equal."""

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "fraction": Form(0, dimension),
            "1-fraction": Form(1, -dimension),
        }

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
