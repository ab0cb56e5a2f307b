"""The last step of every search: exact keys for the candidates, in the spec's order."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from refknn.inputs.points import Point
from refknn.metrics import Metric
from refknn.spec import linear_scan

PointsByIndex = Sequence[Point] | Mapping[int, Point]
Pairs = list[tuple[int, float]]  # Neighbors as plain tuples, far quicker to make and to pickle
Groups = list[list[int]]  # indices in order, in groups that are exactly as far as each other


class Neighbor(NamedTuple):
    """A point's position in the data, and its reported distance from the query."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    distance: float


def as_neighbors(pairs: Pairs) -> list[Neighbor]:
    """The pairs, with names for their parts."""
    return list(map(tuple.__new__, repeat(Neighbor), pairs))


def tied_groups(
    metric: Metric, points: PointsByIndex, query: Point, indices: list[int], k: int | None = None
) -> Groups:
    """The spec's `tied_groups` of some points. Given k, those after the k-th may be missing."""
    places: dict[Point, int] = {}  # Duplicates are measured only once.
    numbers = [places.setdefault(points[index], len(places)) for index in indices]
    if len(places) == 1:
        return [sorted(indices)]
    keys, _ = metric.keys(query, places)
    return groups_by_key(dict(zip(indices, map(keys.__getitem__, numbers))), k)


def groups_by_key(keys: dict[int, Any], k: int | None) -> Groups:
    """The same from their exact keys. Those past the k-th go first, as sorting may be costly."""
    if k and len(keys) > 4 * k:
        kth = heapq.nsmallest(k, keys.values())[-1]
        keys = {index: key for index, key in keys.items() if not kth < key}
    return linear_scan.tied_groups(keys)


def through(k: int | None, groups: Groups, ties: bool) -> Groups:
    """The groups of the spec's `first` k points, or of all if k is None."""
    if k is None:
        return groups
    for number, group in enumerate(groups):
        if len(group) >= k:
            return [*groups[:number], group if ties else group[:k]]
        k -= len(group)
    return groups
