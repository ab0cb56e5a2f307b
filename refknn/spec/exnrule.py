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
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from refknn.spec import knn, linear_scan
from refknn.spec.distances import Distance
from refknn.spec.knn import Labels
from refknn.spec.linear_scan import Points

Member = tuple[Sequence[int], Sequence[int]]  # its rows and its features
Rule = Callable[[Points, Any, int, Distance], list[int]]  # `chain`, or `linear_scan.nearest`


def chain(points: Points, query: Any, k: int, distance: Distance) -> list[int]:
    """The indices of the first k links. Of equally near points, the lower index is taken."""
    links: list[int] = []
    origin = query
    for _ in range(min(k, len(points))):
        unvisited = [i for i in range(len(points)) if i not in links]
        links += linear_scan.nearest(points, origin, 1, distance, among=unvisited)
        origin = points[links[-1]]
    return links


def classify(
    points: Points,
    labels: Labels,
    query: Any,
    k: int,
    distance: Distance,
    members: Sequence[Member],
    rule: Rule = chain,
    vote_tie: str = "first",
) -> Any:
    """Each member votes for the majority label on its chain, and the majority of members wins."""
    votes = []
    for member in members:
        rows = member_chain(points, query, k, distance, member, rule)
        votes.append(majority([labels[row] for row in rows], vote_tie, labels))
    return majority(votes, vote_tie, labels)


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


def majority(votes: Iterable[Any], vote_tie: str = "first", labels: Labels = ()) -> Any:
    """The commonest vote. A tie goes as in `knn.winner`: to the earliest link, or member."""
    return knn.winner(knn.tally((vote, 1) for vote in votes), vote_tie, labels)


def draw_members(
    n: int, dimension: int, count: int, random: Callable[[], float], features: int | None = None
) -> list[Member]:
    """An ensemble of `count` members for a table of n rows, drawn one after another.

    A member takes n random numbers to draw n rows with replacement. It then takes one for each
    feature, and keeps the features with the least numbers: by default, round(√dimension) of them.
    """
    rows, members = list(range(n)), list[Member]()
    for _ in range(count):
        sample = [rows[math.floor(random() * n)] for _ in rows]  # The product is a float.
        shuffled = sorted(range(dimension), key=lambda _: random())
        members.append((sample, sorted(shuffled[: features or round(math.sqrt(dimension))])))
    return members
