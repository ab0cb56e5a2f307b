"""The order of neighbours: by true distance, then by lower index.

These functions are the definition. Given every index as a candidate, they are a complete and
slow kNN. A search passes fewer candidates, once a filter has ruled out the rest.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

from refknn.inputs.points import Point
from refknn.metrics.minkowski import Lp, Size

PointsByIndex = Sequence[Point] | Mapping[int, Point]


class Neighbor(NamedTuple):
    """A point's position in the data, and its reported distance from the query."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    distance: float


def ranking(
    metric: Lp, points: PointsByIndex, query: Point, candidates: Sequence[int]
) -> tuple[list[tuple[Size, int]], int]:
    """(size, index) for each candidate, in order; and the scale of those sizes."""
    sizes, scale = metric.keys(query, [points[index] for index in candidates])
    return sorted(zip(sizes, candidates)), scale


def nearest(
    metric: Lp, points: PointsByIndex, query: Point, candidates: Sequence[int], k: int, ties: bool
) -> list[Neighbor]:
    """The first k candidates in order and, with ties, every other that is as far as the k-th."""
    ranked, scale = ranking(metric, points, query, candidates)
    chosen = ranked[:k]
    if ties:
        chosen += [(size, index) for size, index in ranked[k:] if size == ranked[k - 1][0]]
    distances = metric.reported([size for size, _ in chosen], scale)
    return [Neighbor(index, distance) for (_, index), distance in zip(chosen, distances)]


def within(
    metric: Lp, points: PointsByIndex, query: Point, candidates: Sequence[int], radius: float
) -> list[Neighbor]:
    """The candidates whose reported distance is at most the radius, in order."""
    everyone = nearest(metric, points, query, candidates, len(candidates), False)
    return [neighbor for neighbor in everyone if neighbor.distance <= radius]


def tiers(
    metric: Lp, points: PointsByIndex, query: Point, candidates: Sequence[int]
) -> list[list[int]]:
    """The candidates in order, in groups that are exactly as far as each other."""
    ranked, _ = ranking(metric, points, query, candidates)
    return [[index for _, index in tier] for _, tier in groupby(ranked, key=itemgetter(0))]


def through_kth(tiers: list[list[int]], k: int) -> list[list[int]]:
    """The tiers up to and including the one that holds the k-th neighbour."""
    return tiers[: bisect_left(list(accumulate(map(len, tiers))), k) + 1]
