"""The number of coordinates that differ. Estimates are exact, and for bits take one XOR."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, repeat
from operator import ne
from typing import Any

from refknn.inputs.packed import AnyPoints, bit_mask, bit_masks
from refknn.inputs.points import Point
from refknn.metrics.metric import Approximations, Estimator, Metric
from refknn.spec import distances


class Hamming(Metric):
    """The Hamming distance, between points of any values."""

    name, has_exact_floats = "hamming", True

    @property
    def spec(self) -> distances.Distance:
        return distances.hamming

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        return [*_on_values(query).estimates(points)], 1

    def approximate(self, points: AnyPoints) -> Approximations:
        if masks := bit_masks(points):
            return Approximations(masks, _on_bits)
        values = set(chain.from_iterable(points[:: len(points) // 32 + 1]))
        with suppress(KeyError):  # a value that the sample lacks
            if len(values) <= 8:  # Each coordinate becomes a byte, with a bit for its value.
                bits, d = {value: 1 << bit for bit, value in enumerate(values)}, len(points[0])
                data = bytes(map(bits.__getitem__, chain.from_iterable(points)))
                masks = [int.from_bytes(data[at : at + d]) for at in range(0, len(data), d)]
                return Approximations(masks, partial(_on_few_values, bits))
        return Approximations(list(points), _on_values)


def _on_bits(query: Point) -> Estimator:
    ones, others = bit_mask(x == 1 for x in query), bit_mask(x not in (0, 1) for x in query)

    def estimates(points: Iterable[int]) -> list[int]:
        if others:  # A coordinate that is not a bit differs from every point's.
            return [(mask ^ ones | others).bit_count() for mask in points]
        return [(mask ^ ones).bit_count() for mask in points]

    return Estimator(ones, estimates, float, is_exact=True)


def _on_few_values(bits: dict[Any, int], query: Point) -> Estimator:
    mask, d = int.from_bytes(map(bits.get, query, repeat(0))), len(query)

    def estimates(points: Iterable[int]) -> list[int]:
        return [d - (other & mask).bit_count() for other in points]

    return Estimator(mask, estimates, float, is_exact=True)


def _on_values(query: Point) -> Estimator:
    def estimates(points: Iterable[Point]) -> list[int]:
        return [sum(map(ne, query, point)) for point in points]

    return Estimator(query, estimates, float, is_exact=True)
