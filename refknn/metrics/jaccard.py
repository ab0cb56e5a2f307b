"""The Jaccard distance between the sets of coordinates that are not zero.

A point's approximation is that set, as the bits of an integer. An estimate is one division, so it
is the reported distance. Different ratios of counts below 2**26 are different floats, so it is
an exact key too.
"""

from collections.abc import Iterable
from typing import Any

from refknn.inputs.errors import InvalidValue
from refknn.inputs.packed import AnyPoints, bit_mask, nonzero_masks
from refknn.inputs.points import Point
from refknn.metrics.metric import Approximations, Estimator, Metric
from refknn.spec import distances


class Jaccard(Metric):
    """One minus the Jaccard index."""

    name, has_exact_floats = "jaccard", True

    @property
    def spec(self) -> distances.Distance:
        return distances.jaccard

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        return [*_estimator(query).estimates(map(bit_mask, points))], 1

    def approximate(self, points: AnyPoints) -> Approximations:
        return Approximations(nonzero_masks(points), _estimator)


def _estimator(query: Point) -> Estimator:
    if len(query) >= 2**26:
        raise InvalidValue.of("metric", "jaccard", "it takes fewer than 2**26 coordinates")
    mask = bit_mask(query)

    def estimates(points: Iterable[int]) -> list[float]:
        return [(other ^ mask).bit_count() / ((other | mask).bit_count() or 1) for other in points]

    return Estimator(mask, estimates, float, is_exact=True)
