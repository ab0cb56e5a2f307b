"""The one question that a chain asks of a sample: which unvisited point is nearest?"""

from collections.abc import Callable, Sequence
from itertools import chain
from operator import invert
from typing import Any, NamedTuple

from refknn.inputs.points import Points, as_points
from refknn.learn.boxes import Boxes
from refknn.search.batches import best_index

# (origin, visited positions) -> position in the sample. An origin from 0 up is a position in the
# sample, and the origin ~i is query i.
NearestUnvisited = Callable[[int, Sequence[int]], int]
Search = Callable[[Sequence[int], Sequence[int]], NearestUnvisited]  # of (rows, features)
query_origin: Callable[[int], int] = invert


class Draw(NamedTuple):
    """A member's sample: these training rows, in this order, seen through these features."""

    rows: list[int]
    features: list[int]


class Samples:
    """Searches samples of some points, each as an ordinary point list with an index of its own."""

    def __init__(self, points: Points, queries: Points, p: Any, k: int) -> None:
        self._points, self._queries, self._p, self._k = points, queries, p, k

    def search(self, rows: Sequence[int], features: Sequence[int]) -> NearestUnvisited:
        """The search of these rows, seen through these features."""
        sample = as_points([[self._points[row][axis] for axis in features] for row in rows])
        index = best_index(sample, self._p, queries=len(self._queries) * self._k)

        def nearest(origin: int, visited: Sequence[int]) -> int:
            point = sample[origin] if origin >= 0 else [self._queries[~origin][a] for a in features]
            in_order = chain.from_iterable(index.tied_groups(point, len(visited) + 1))
            passed = set(visited)
            return next(position for position in in_order if position not in passed)

        return nearest


def best_search(points: Points, queries: Points, p: Any, k: int, members: list[Draw]) -> Search:
    """The search that should find these members' chains soonest. All find the same ones."""
    if Boxes.suit(points, queries, max(len(member.features) for member in members)):
        return Boxes(points, queries, p).search
    return Samples(points, queries, p, k).search
