"""The Jaccard distance between the sets of coordinates that are not zero.

A point's approximation is that set, as the bits of an integer. An estimate is one division, so it
is the reported distance. Different ratios of counts below 2**26 are different floats, so it is
an exact key too.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from refknn.inputs.points import Point, as_integer
from refknn.inputs.tables import Table, bit_mask, bit_masks
from refknn.metrics.forms import Form
from refknn.metrics.metric import Approximations, Estimator, Metric
from refknn.metrics.tolerance import (
    Span,
    Tolerance,
)
from refknn.spec import distances


class Jaccard(Metric):
    """One minus the Jaccard index."""

    name, undefined = "jaccard", 0.0

    @property
    def spec(self) -> distances.Distance:
        return distances.jaccard

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        return [*_estimator(query).estimates(map(bit_mask, points))], 1

    def approximate(self, points: Table) -> Approximations:
        return Approximations(bit_masks(points) or list(map(bit_mask, points)), _estimator)

    def conventions(self, x: Point, y: Point) -> tuple[float, ...]:
        return () if any(x) or any(y) else (0.0, 1.0)

    def forms(self, dimension: int) -> dict[str, Form]:
        return {"distance": Form(), "similarity": Form(1, -1)}

    @property
    def tolerance(self) -> type[Tolerance]:
        return JaccardTolerance


def _estimator(query: Point) -> Estimator:
    as_integer(len(query), "the dimension", 1, 2**26 - 1, " for the Jaccard distance")
    mask = bit_mask(query)

    def estimates(points: Iterable[int]) -> list[float]:
        return [(other ^ mask).bit_count() / ((other | mask).bit_count() or 1) for other in points]

    return Estimator(mask, estimates, float, is_exact=True)


class JaccardTolerance(Tolerance):
    """The counts are exact, unless they are too long for the type or a coordinate underflows."""

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """1 if some point may be miscounted, and otherwise 0."""
        return float(any(map(self._may_be_miscounted, points)))

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        if self._may_be_miscounted(x) or self._may_be_miscounted(y):
            return False
        return self._are_small_multiples([radius, 1 - radius], degree=1)

    def _span(self, distance: float, x: Point, y: Point) -> Span:
        if self._may_be_miscounted(x) or self._may_be_miscounted(y):
            return -1.0, 2.0
        return distance - 4 * self._step, distance + 4 * self._step

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        return -1.0 if risk or self._may_be_miscounted(query) else distance - 4 * self._step

    def _least_scale(self, distance: float) -> float:
        return 1.0

    def _may_be_miscounted(self, point: Point) -> bool:
        tiniest = max(self._floats.tiniest, self.arithmetic.storage.tiniest)
        members = list(filter(None, point))
        underflows = any(-tiniest < x < tiniest for x in members)
        return underflows or 2 * len(members) > 1 << self._floats.bits
