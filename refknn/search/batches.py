"""Many queries at once: pick an index, share out the work, and take large files in blocks."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from refknn.files import VectorFile
from refknn.inputs.points import Point, Points, as_count, as_points
from refknn.metrics.minkowski import Lp
from refknn.search import neighbors
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.search.filters.duplicates import first_copies, has_many_copies
from refknn.search.filters.estimates import shadow
from refknn.search.index import Index
from refknn.search.kdtree import KDTree
from refknn.search.linear_scan import LinearScan
from refknn.search.neighbors import Neighbor

Pairs = list[tuple[int, float]]  # Neighbors as plain tuples, far quicker to pickle and to keep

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
    batch = Batch(points, queries, p, executor, progress)
    rows = batch.pairs(batch.questions(k))
    distances = [[distance for _, distance in row] for row in rows]
    return distances, [[index for index, _ in row] for row in rows]


def best_index(points: Points, p: Any, queries: int) -> Index:
    """The index that should answer this many queries soonest, building included."""
    if queries >= 40 and len(points) >= 100 * 2.5 ** min(_wide_axes(points), 30):
        return KDTree(points, p, gather=queries > 1000 + len(points) // 20)
    return LinearScan(points, p, sieve=queries > (5 if p == 2 else 1))


def _wide_axes(points: Points) -> int:
    """About how many axes a kd-tree would have to cut: those of a width near the widest's."""
    sample = map(shadow, points[:: len(points) // 128 + 1])
    columns = list(map(sorted, zip(*sample)))
    # Leave out each axis's outliers, unless it is sparse and they are all that it has.
    widths = [column[-1 - len(column) // 8] - column[len(column) // 8] for column in columns]
    widest = max(widths)
    widths = [width or column[-1] - column[0] for width, column in zip(widths, columns)]
    return sum(8 * width >= widest for width in widths if width)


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
        if isinstance(self._source, Points):
            return self._source[index]
        return _block(self._source, index, index + 1)[0]

    def excluded(self, number: int) -> int | None:
        """The index that the query with this number leaves out."""
        return number if self.is_self else None

    def legal_k(self, k: Any) -> int:
        """k, if there are that many points for each query."""
        return as_count(k, self.count - self.is_self)

    def questions(self, k: int, ties: bool = False) -> list[Question]:
        """The question of each query's k nearest points."""
        k = self.legal_k(k)
        return [Question(query, self.excluded(i), k, ties) for i, query in enumerate(self.queries)]

    def nearest(self, k: int, ties: bool = False) -> list[list[Neighbor]]:
        """Each query's k nearest points."""
        return self.answers(self.questions(k, ties))

    def within(self, radii: dict[int, float]) -> dict[int, list[Neighbor]]:
        """The points within a radius of some of the queries, by query number."""
        asked = [Question(self.queries[i], self.excluded(i), None, radius=radii[i]) for i in radii]
        return dict(zip(radii, self.answers(asked)))

    def answers(self, questions: Sequence[Question]) -> list[list[Neighbor]]:
        """The answer to each question."""
        return [list(starmap(Neighbor, pairs)) for pairs in self.pairs(questions)]

    def pairs(self, questions: Sequence[Question]) -> list[Pairs]:
        """The answer to each question, as (index, distance) pairs."""
        if not questions:
            return []
        if isinstance(self._source, VectorFile):
            return self._pairs_by_block(self._source, questions)
        search = Once(partial(_Search, self._source, self.p, len(questions), _copies(questions)))
        parts = shares(questions) if self._executor else [[question] for question in questions]
        return [pairs for part in self._run(partial(_answers, search), parts) for pairs in part]

    def _run(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Any:
        return results(function, tasks, self._executor, self._progress)

    def _pairs_by_block(self, file: VectorFile, questions: Sequence[Question]) -> list[Pairs]:
        # A point of the whole answer is in its own block's answer too. Rounding never reverses
        # an order, so reported distances rule out most of those, and the definition ranks the rest.
        found: list[Pairs] = [[] for _ in questions]
        size = _block_size(file)
        spans = [slice(start, start + size) for start in range(0, len(file), size)]
        for answers in self._run(partial(_block_answers, file, self.p, questions), spans):
            for kept, answer, question in zip(found, answers, questions):
                kept += answer
                if question.k and len(kept) > question.k:
                    kth = sorted(distance for _, distance in kept)[question.k - 1]
                    kept[:] = [(index, distance) for index, distance in kept if distance <= kth]
        return [self._ranked(kept, question) for kept, question in zip(found, questions)]

    def _ranked(self, found: Pairs, question: Question) -> Pairs:
        points = {index: self.point(index) for index, _ in found}
        query, k, ties = question.query, question.k or len(found), question.ties
        return [*neighbors.nearest(self.metric, points, query, list(points), k, ties)]


class _Search:
    """The best index for some questions, without the copies that can be in no answer."""

    def __init__(
        self, points: Points, p: Any, questions: int, copies: int | None, first_row: int = 0
    ) -> None:
        self._rows: Sequence[int] = range(first_row, first_row + len(points))
        if copies and questions > 5 and has_many_copies(points, copies):
            kept = first_copies(points, range(len(points)), copies)
            self._rows = [first_row + position for position in kept]
            points = as_points([points[position] for position in kept])
        self._index = best_index(points, p, questions)

    def answer(self, question: Question) -> Pairs:
        index, rows = self._index, self._rows
        query, exclude, k, ties, radius = question
        if exclude is not None:
            position = bisect_left(rows, exclude)
            exclude = position if exclude in rows[position : position + 1] else None
        if k is None:
            found = index.within(query, radius, exclude=exclude)
        else:
            k = min(k, len(index) - (exclude is not None))  # a block may have fewer
            found = index.nearest(query, k, exclude=exclude, ties=ties) if k else []
        return [(rows[position], distance) for position, distance in found]


def _copies(questions: Sequence[Question]) -> int | None:
    """How many copies of one point can matter to these questions; None if all can."""
    ks = [question.k for question in questions if question.k and not question.ties]
    return max(ks) + 1 if len(ks) == len(questions) else None


def _answers(search: Once[_Search], questions: Sequence[Question]) -> list[Pairs]:
    return list(map(search().answer, questions))


def _block_answers(
    file: VectorFile, p: Any, questions: Sequence[Question], span: slice
) -> list[Pairs]:
    points = _block(file, span.start, span.stop)
    search = _Search(points, p, len(questions), _copies(questions), span.start)
    return list(map(search.answer, questions))


def _block(file: VectorFile, start: int, stop: int) -> Points:
    return as_points(file.rows(start, stop), first_row=start)


def _block_size(file: VectorFile) -> int:
    return min(_MAX_BLOCK_POINTS, _BLOCK_COORDINATES // max(1, file.dimension) + 1)
