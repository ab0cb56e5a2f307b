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
    return refined(metric, points, query, [indices], k)


def refined(
    metric: Metric, points: PointsByIndex, query: Point, runs: Groups, k: int | None
) -> Groups:
    """The same for runs of points, where each run is known to be nearer than the next."""
    places: dict[Point, int] = {}  # Duplicates are measured only once, and only beside others.
    number_of: dict[int, int] = {}
    for run in runs:
        if len(run) > 1 and (some := [points[index] for index in run]).count(some[0]) < len(run):
            number_of.update(zip(run, [places.setdefault(x, len(places)) for x in some]))
    keys = metric.sort_keys(query, places) if places else []
    groups: Groups = []
    for run in filter(None, runs):
        if run[0] in number_of:
            groups += groups_by_key({index: keys[number_of[index]] for index in run}, k)
        else:
            groups.append(sorted(run))  # 2 and 2.0 are equal, but may be estimated apart.
    return groups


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
