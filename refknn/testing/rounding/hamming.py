"""The rounding that is allowed in the Hamming distance."""

from collections.abc import Iterable
from fractions import Fraction
from operator import add, sub

from refknn.inputs.points import Point
from refknn.metrics.metric import nearest_floats
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import Interval, Tolerance, grown


class HammingTolerance(Tolerance):
    """Small counts are exact, but rounding can change whether two coordinates are equal."""

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "fraction": Form(0, dimension),
            "1-fraction": Form(1, -dimension),
        }

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """The greatest number of coordinates that need rounding in any one point."""
        return max(map(self._rounded_coordinates, points))

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        # Dividing by the dimension rounds, but in the same way for the distance and the radius.
        return self._are_held(x, y) and radius <= 2**self._floats.bits

    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
        joined = parted = 0
        if not self._are_held(x, y):
            errors = map(add, self._input_errors(x), self._input_errors(y))
            gaps = map(sub, nearest_floats(x), nearest_floats(y))
            for a, b, gap, error in zip(x, y, gaps, errors):
                if a != b and error and abs(gap) <= error:
                    joined += 1
                elif a == b and error and self.arithmetic.storage != self._floats:
                    parted += 1  # code may round the points that it stores, and not the queries
        return self._counted(distance - joined, distance + parted)

    def _least_error(self, distance: float) -> float:
        return self._step * distance

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        merged = min(self._rounded_coordinates(query) + risk, distance)
        return self._counted(distance - merged, distance)[0]

    def _rounded_coordinates(self, point: Point) -> int:
        return len(point) - self._input_errors(point).count(0.0)

    def _counted(self, low: float, high: float) -> Interval:
        """The interval of a count, which code may compute as a mean times the dimension.

        Past `limit`, adding 1 may no longer change a float sum.
        """
        limit = 2.0**self._floats.bits
        roundings = 3 + (high if high > limit else 0)
        return min(low, limit) * (1 - 3 * self._step), high * (1 + grown(roundings * self._step))
