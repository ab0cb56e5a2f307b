"""The rounding that is allowed in the Jaccard distance."""

from collections.abc import Iterable
from fractions import Fraction

from refknn.inputs.points import Point
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import Interval, Tolerance


class JaccardTolerance(Tolerance):
    """The counts are exact, unless they are too large for the type or a coordinate underflows."""

    can_be_undefined = True

    @staticmethod
    def conventions(x: Point, y: Point) -> tuple[float, ...]:
        return () if any(x) or any(y) else (0.0, 1.0)

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {"distance": Form(), "similarity": Form(1, -1)}

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """1 if some point may be miscounted, and otherwise 0."""
        return float(any(map(self._may_be_miscounted, points)))

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        if self._may_be_miscounted(x) or self._may_be_miscounted(y):
            return False
        return self._are_small_multiples([radius, 1 - radius], degree=1)

    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
        if self._may_be_miscounted(x) or self._may_be_miscounted(y):
            return -1.0, 2.0
        return distance - 4 * self._step, distance + 4 * self._step

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        return -1.0 if risk or self._may_be_miscounted(query) else distance - 4 * self._step

    def _least_error(self, distance: float) -> float:
        return 3 * self._step

    def _least_scale(self, distance: float) -> float:
        return 1.0

    def _may_be_miscounted(self, point: Point) -> bool:
        tiniest = max(self._floats.tiniest, self.arithmetic.storage.tiniest)
        members = list(filter(None, point))
        underflows = any(-tiniest < x < tiniest for x in members)
        return underflows or 2 * len(members) > 1 << self._floats.bits
