"""The last step of every search: exact distances to the candidates, in the spec's order."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from refknn.inputs.points import Point
from refknn.metrics import Metric
from refknn.search.filters.far_queries import nearer_candidates
from refknn.spec import linear_scan

PointsByIndex = Sequence[Point] | Mapping[int, Point]
Pairs = list[tuple[int, float]]  # Neighbors as plain tuples, far quicker to make and to pickle


class Neighbor(NamedTuple):
    """A point's position in the data, and its reported distance from the query."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    distance: float


def as_neighbors(pairs: Pairs) -> list[Neighbor]:
    """The pairs, with names for their parts."""
    return list(map(tuple.__new__, repeat(Neighbor), pairs))


def nearest(
    metric: Metric,
    points: PointsByIndex,
    query: Point,
    candidates: Sequence[int],
    k: int,
    ties: bool,
) -> Pairs:
    """The spec's `first` k of the candidates, with their reported distances."""
    candidates = nearer_candidates(metric, points, query, candidates, k)
    places = list(map(points.__getitem__, candidates))
    # Rounding never reverses an order, so reported distances will do unless they hide one.
    quick = metric.quick_distances(query, places)
    if quick and (len(set(quick)) == len(quick) or len(set(quick)) == len(set(places))):
        distances = dict(zip(candidates, quick))
        return [(index, distances[index]) for index in linear_scan.first(k, distances, ties)]
    values, scale = metric.keys(query, places)
    keys = dict(zip(candidates, values))
    chosen = linear_scan.first(k, _through_kth(keys, k), ties)
    return list(zip(chosen, metric.reported([keys[index] for index in chosen], scale)))


def tied_groups(
    metric: Metric, points: PointsByIndex, query: Point, candidates: Sequence[int], k: int = 0
) -> list[list[int]]:
    """The spec's `tied_groups` of the candidates. Given k, those after the k-th may be missing."""
    k = k or len(candidates)
    candidates = nearer_candidates(metric, points, query, candidates, k)
    values, _ = metric.keys(query, map(points.__getitem__, candidates))
    keys = dict(zip(candidates, values))
    return linear_scan.tied_groups(_through_kth(keys, k))


def _through_kth(keys: dict[int, Any], k: int) -> dict[int, Any]:
    """The keys, without those past the k-th if they are many: comparing them may be costly."""
    if len(keys) <= 4 * k:
        return keys
    kth = heapq.nsmallest(k, keys.values())[-1]
    return {index: key for index, key in keys.items() if not kth < key}
