"""The number of coordinates that differ. Estimates are exact, and for bits take one XOR."""

from collections.abc import Iterable
from operator import ne
from typing import Any

from refknn.inputs.packed import AnyPoints, bit_mask, bit_masks
from refknn.inputs.points import Point
from refknn.metrics.metric import Approximations, Estimator, Metric
from refknn.spec import distances


class Hamming(Metric):
    """The Hamming distance, between points of any values."""

    name = "hamming"

    @property
    def spec(self) -> distances.Distance:
        return distances.hamming

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        return [*_on_values(query).estimates(points)], 1

    def approximate(self, points: AnyPoints) -> Approximations:
        if masks := bit_masks(points):
            return Approximations(masks, _on_bits)
        return Approximations(list(points), _on_values)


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
