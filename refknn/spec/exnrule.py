"""ExNRule, the extended neighbourhood rule (Ali and others, arXiv 2205.15111).

kNN takes the k points nearest to the query. A *chain* takes the point nearest to the query, then
the point nearest to that one, and so on, so it follows the shape of the data. ExNRule is an
ensemble whose members each build a chain in their own random sample of the rows and features.

>>> from refknn.spec.distances import lp
>>> chain([[1], [-2], [3], [5]], [0], 3, lp(2))  # the three nearest are 0, 1 and 2
[0, 2, 3]
>>> chain([[1], [2], [1], [1]], [0], 3, lp(2))  # duplicates are separate points, 0 apart
[0, 2, 3]
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from refknn.spec import knn, linear_scan
from refknn.spec.distances import Distance
from refknn.spec.knn import Labels
from refknn.spec.linear_scan import Points

Member = tuple[Sequence[int], Sequence[int]]  # its rows and its features
Rule = Callable[[Points, Any, int, Distance], list[int]]  # `chain`, or `linear_scan.nearest`


def chain(points: Points, query: Any, k: int, distance: Distance) -> list[int]:
    """The indices of the first k links. Of equally near points, the lower index is taken."""

    def nearest_unvisited(origin: Any, visited: list[int]) -> int:
        unvisited = [i for i in range(len(points)) if i not in visited]
        return linear_scan.nearest(points, origin, 1, distance, among=unvisited)[0]

    return list(islice(links(points, query, nearest_unvisited), k))


def links(points: Points, query: Any, nearest_unvisited: Callable[..., int]) -> Iterator[int]:
    """The point nearest to the query, and then each time the nearest to the previous link."""
    origin = query
    visited: list[int] = []
    while len(visited) < len(points):
        link = nearest_unvisited(origin, visited)
        yield link
        visited.append(link)
        origin = points[link]


def classify(
    points: Points, labels: Labels, query: Any, k: int, distance: Distance, members: list[Member]
) -> Any:
    """Each member votes for the majority label on its chain, and the majority of members wins."""
    chains = [member_chain(points, query, k, distance, member) for member in members]
    return majority(majority(labels[row] for row in rows) for rows in chains)


def member_chain(
    points: Points, query: Any, k: int, distance: Distance, member: Member, rule: Rule = chain
) -> list[int]:
    """The rows on one member's chain.

    A row that was drawn twice is two points. Ties go by position in the sample, not by row.
    """
    rows, features = member
    sample = [[points[row][feature] for feature in features] for row in rows]
    positions = rule(sample, [query[feature] for feature in features], k, distance)
    return [rows[position] for position in positions]


def majority(labels: Iterable[Any], vote_tie: str = "first") -> Any:
    """The commonest label. As in kNN, a tie goes to the first: the earliest link, or member."""
    return knn.winner(knn.tally((label, 1) for label in labels), vote_tie)


def draw_member(
    rows: Sequence[int], dimension: int, random: Callable[[], float], features: int | None = None
) -> tuple[list[int], list[int]]:
    """As many rows as there are, with replacement, and about √dimension features, without.

    `random` is `Random(seed).random`, the one method that is the same on every Python.
    """
    n = len(rows)
    sample = [rows[math.floor(random() * n)] for _ in rows]
    shuffled = sorted(range(dimension), key=lambda _: random())
    return sample, sorted(shuffled[: features or round(math.sqrt(dimension))])
