"""Linear scan: measure the distance to every point, and sort.

This defines the right answer for every other search. Points are known by their indices.

>>> from refknn.spec.distances import lp
>>> points = [[5], [1], [3], [1]]
>>> nearest(points, [2], 2, lp(2)), nearest(points, [2], 2, lp(2), ties=True)
([1, 2], [1, 2, 3])
>>> nearest_others(points, 3, 2, lp(2))
[1, 2]
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from refknn.exact.roots import rounded
from refknn.spec.distances import Distance

Points = Sequence[Any]
Among = Iterable[int] | None  # the indices that a search is limited to, or None for all


def nearest(
    points: Points, query: Any, k: int, distance: Distance, among: Among = None, ties: bool = False
) -> list[int]:
    """The indices of the k nearest points, or of all if there are fewer. There is no padding."""
    return first(k, distances_from(query, points, distance, among), ties)


def nearest_others(points: Points, index: int, k: int, distance: Distance) -> list[int]:
    """A point's own neighbours. It is left out by its index, so its duplicates stay."""
    others = [i for i in range(len(points)) if i != index]
    return nearest(points, points[index], k, distance, among=others)


def within(
    points: Points, query: Any, radius: Any, distance: Distance, among: Among = None
) -> list[int]:
    """The indices, in order, of the points whose reported distance is at most the radius.

    Both are rounded to floats, so a reported distance, used as a radius, finds its point.
    """
    distances = distances_from(query, points, distance, among)
    return [i for i in in_order(distances) if rounded(distances[i]) <= rounded(radius)]


def distances_from(
    query: Any, points: Points, distance: Distance, among: Among = None
) -> dict[int, Any]:
    """The distance from the query to each point, by index."""
    indices = range(len(points)) if among is None else among
    return {i: distance(query, points[i]) for i in indices}


def in_order(distances: Mapping[int, Any]) -> list[int]:
    """The indices, by true distance and then by lower index. There is no tolerance."""
    return [i for _, i in sorted(zip(distances.values(), distances.keys()))]


def first(k: int, distances: Mapping[int, Any], ties: bool = False) -> list[int]:
    """The first k indices in order and, with `ties`, every other that is as far as the k-th."""
    order = in_order(distances)
    if not ties:
        return order[:k]
    return order[:k] + [i for i in order[k:] if distances[i] == distances[order[k - 1]]]


def tied_groups(distances: Mapping[int, Any]) -> list[list[int]]:
    """The indices in order, in groups of points that are exactly as far as each other."""
    return [list(group) for _, group in groupby(in_order(distances), key=lambda i: distances[i])]
