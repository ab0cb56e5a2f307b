"""Many queries at once: pick an index, share out the work, and take large files in blocks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from refknn import neighbors
from refknn.distances import Lp
from refknn.files import VectorFile
from refknn.filters.estimates import shadow
from refknn.index import Index
from refknn.kdtree import KDTree
from refknn.linear_scan import LinearScan
from refknn.neighbors import Neighbor
from refknn.points import Point, Points, as_count, as_points
from refknn.work import Executor, Progress, results, shares

_BLOCK_COORDINATES = 1 << 20  # read from a file at a time: about 100 MB while it is searched
_MAX_BLOCK_POINTS = 1 << 17


def knn(
    points: Any,
    queries: Any,
    k: int,
    p: Any = 2,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[list[list[float]], list[list[int]]]:
    """(distances, indices) of each query's k nearest points.

    With `queries=None`, every point is a query and is left out of its own answer.

    >>> knn([[0, 0], [3, 4], [1, 0]], [[0, 0]], k=2)
    ([[0.0, 1.0]], [[0, 2]])
    """
    rows = Batch(points, queries, p, executor, progress).nearest(k)
    return [[n.distance for n in row] for row in rows], [[n.index for n in row] for row in rows]


def best_index(points: Points, p: Any, queries: int) -> Index:
    """The index that should answer this many queries soonest, building included."""
    if queries >= 40 and len(points) >= 100 * 2.5 ** min(_wide_axes(points), 30):
        return KDTree(points, p)
    return LinearScan(points, p, sieve=queries > (5 if p == 2 else 1))


def _wide_axes(points: Points) -> int:
    """About how many axes a kd-tree would have to cut: those of a width near the widest's."""
    sample = map(shadow, points[:: len(points) // 32 + 1])
    columns = list(map(sorted, zip(*sample)))
    widths = [column[-1 - len(column) // 8] - column[len(column) // 8] for column in columns]
    widest = max(widths)
    return sum(8 * width >= widest for width in widths)


class Question(NamedTuple):
    """The k nearest points to a query or, if k is None, those within a radius."""

    query: Point
    exclude: int | None
    k: int | None
    ties: bool = False
    radius: float = 0.0


class Batch:
    """Legal points, in memory or in a file, and the queries to put to them."""

    def __init__(
        self,
        points: Any,
        queries: Any,
        p: Any,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.p, self.metric = p, Lp(p)
        self._executor, self._progress = executor, progress
        self.is_self = queries is None
        if isinstance(points, VectorFile) and (self.is_self or len(points) <= _block_size(points)):
            points = points.rows(0, len(points))
        if isinstance(queries, VectorFile):
            queries = queries.rows(0, len(queries))
        self._source = points if isinstance(points, VectorFile) else as_points(points)
        self.count, self.dimension = len(self._source), len(self.point(0))
        self.queries = as_points(
            self._source if self.is_self else queries, "queries", self.dimension
        )

    def point(self, index: int) -> Point:
        """The point with this index."""
        if isinstance(self._source, VectorFile):
            return _block(self._source, index, index + 1)[0]
        return self._source[index]

    def excluded(self, number: int) -> int | None:
        """The index that the query with this number leaves out."""
        return number if self.is_self else None

    def legal_k(self, k: Any) -> int:
        """k, if there are that many points for each query."""
        return as_count(k, self.count - self.is_self)

    def nearest(self, k: int, ties: bool = False) -> list[list[Neighbor]]:
        """Each query's k nearest points."""
        k = self.legal_k(k)
        return self.answers(
            [Question(query, self.excluded(i), k, ties) for i, query in enumerate(self.queries)]
        )

    def within(self, radii: dict[int, float]) -> dict[int, list[Neighbor]]:
        """The points within a radius of some of the queries, by query number."""
        asked = [Question(self.queries[i], self.excluded(i), None, radius=radii[i]) for i in radii]
        return dict(zip(radii, self.answers(asked)))

    def answers(self, questions: Sequence[Question]) -> list[list[Neighbor]]:
        """The answer to each question."""
        if not questions:
            return []
        if isinstance(self._source, VectorFile):
            return self._answers_by_block(self._source, questions)
        if self._executor:
            parts = self._run(partial(_answers, self._source, self.p), shares(questions))
            return [answer for part in parts for answer in part]
        index = best_index(self._source, self.p, len(questions))
        return list(self._run(partial(_answer, index), questions))

    def _run(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Any:
        return results(function, tasks, self._executor, self._progress)

    def _answers_by_block(
        self, file: VectorFile, questions: Sequence[Question]
    ) -> list[list[Neighbor]]:
        # A point of the whole answer is in its own block's answer too. Rounding never reverses
        # an order, so reported distances rule out most of those, and the definition ranks the rest.
        found: list[list[Neighbor]] = [[] for _ in questions]
        size = _block_size(file)
        spans = [slice(start, start + size) for start in range(0, len(file), size)]
        for answers in self._run(partial(_block_answers, file, self.p, questions), spans):
            for kept, answer, question in zip(found, answers, questions):
                kept += answer
                if question.k and len(kept) > question.k:
                    kth = sorted(n.distance for n in kept)[question.k - 1]
                    kept[:] = [n for n in kept if n.distance <= kth]
        return [self._ranked(kept, question) for kept, question in zip(found, questions)]

    def _ranked(self, found: list[Neighbor], question: Question) -> list[Neighbor]:
        points = {n.index: self.point(n.index) for n in found}
        k = question.k or len(found)
        return neighbors.nearest(
            self.metric, points, question.query, list(points), k, question.ties
        )


def _answer(index: Index, question: Question) -> list[Neighbor]:
    query, exclude, k, ties, radius = question
    if k is None:
        return index.within(query, radius, exclude=exclude)
    return index.nearest(query, min(k, len(index)), exclude=exclude, ties=ties)


def _answers(points: Points, p: Any, questions: Sequence[Question]) -> list[list[Neighbor]]:
    index = best_index(points, p, len(questions))
    return [_answer(index, question) for question in questions]


def _block_answers(
    file: VectorFile, p: Any, questions: Sequence[Question], span: slice
) -> list[list[Neighbor]]:
    return [
        [Neighbor(span.start + index, distance) for index, distance in answer]
        for answer in _answers(_block(file, span.start, span.stop), p, questions)
    ]


def _block(file: VectorFile, start: int, stop: int) -> Points:
    return as_points(file.rows(start, stop), first_row=start)


def _block_size(file: VectorFile) -> int:
    return min(_MAX_BLOCK_POINTS, _BLOCK_COORDINATES // max(1, file.dimension) + 1)
