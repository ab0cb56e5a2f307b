"""Many queries at once: divide up the work, and take large files in blocks."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, Self

from refknn.files import BinaryFile, VectorFile
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_among, as_count
from refknn.inputs.packed import AnyPoints, as_any_points, points_in_bytes
from refknn.inputs.points import Point, as_points, as_sequence
from refknn.metrics import Metric, as_metric
from refknn.search import neighbors
from refknn.search.choice import Renumbered, Search, best_index, best_search
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.search.filters.shortlist import Question
from refknn.search.index import as_k
from refknn.search.neighbors import Neighbor, Pairs, as_neighbors

__all__ = ["Batch", "Question", "best_index", "knn"]

_BLOCK_COORDINATES = 1 << 21  # read from a file at a time: under 200 MB while they are searched
_MAX_BLOCK_POINTS = 1 << 17


def knn(
    points: Any,
    queries: Any,
    k: int,
    p: Any = 2,
    *,
    metric: str = "minkowski",
    among: Any = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> tuple[list[list[float]], list[list[int]]]:
    """(distances, indices) of each query's k nearest points. Equal to `spec.linear_scan.nearest`.

    With `queries=None`, every point is a query and is left out of its own answer. `among` gives,
    for each query, None or the only indices to consider; its row may then have fewer than k.

    >>> knn([[0, 0], [3, 4], [1, 0]], [[0, 0]], k=2)
    ([[0.0, 1.0]], [[0, 2]])
    """
    batch = Batch(points, queries, as_metric(p, metric), executor, progress)
    rows = batch.pairs(batch.questions(k, among=among))
    distances = [[distance for _, distance in row] for row in rows]
    return distances, [[index for index, _ in row] for row in rows]


class Batch:
    """Legal points, in memory or in a file, and the queries to put to them."""

    def __init__(
        self,
        points: Any,
        queries: Any,
        metric: Any,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.metric = as_metric(metric)
        self._executor, self._progress = executor, progress
        self.is_self = queries is None
        self._source: BinaryFile | AnyPoints
        if not isinstance(points, BinaryFile):
            self._source = as_any_points(
                points.rows() if isinstance(points, VectorFile) else points
            )
        elif self.is_self or len(points) <= _block_size(points):
            self._source = _block(points, 0, len(points))
        else:
            self._source = points
        if self.is_self:
            self._source = queries = as_points(self._source)
        source = self._source
        self.point: Callable[[int], Point]  # the point with an index
        self.point = (
            partial(_point, source) if isinstance(source, BinaryFile) else source.__getitem__
        )
        self.count, self.dimension = len(source), len(self.point(0))
        names = () if isinstance(source, BinaryFile) else source.names
        queries = queries.rows() if isinstance(queries, VectorFile) else queries
        self.queries = as_points(queries, "queries", self.dimension, names)

    def with_metric(self, metric: Any) -> Self:
        """The same points and queries under another metric."""
        batch = copy.copy(self)
        batch.metric = as_metric(metric)
        return batch

    def excluded(self, number: int) -> int | None:
        """The index that the query with this number leaves out: the spec's `nearest_others`."""
        return number if self.is_self else None

    def legal_k(self, k: Any) -> int:
        """k, if there are that many points for each query."""
        return as_count(k, self.count - self.is_self)

    def questions(self, k: int, ties: bool = False, among: Any = None) -> list[Question]:
        """The question of each query's k nearest points."""
        k = as_k(k, self.count - self.is_self, among)
        asked = [Question(query, self.excluded(i), k, ties) for i, query in enumerate(self.queries)]
        if among is None:
            return asked
        rows = as_sequence(among, "among", "rows of indices", len(asked))
        if len(rows) != len(asked):
            problem = f" has {len(rows)} rows for {len(asked)} queries"
            raise InvalidValue(Option("among"), problem, value=among)
        legal: dict[int, frozenset[int] | None] = {}  # One row is often given for every query.
        for i, row in enumerate(rows):
            if id(row) not in legal:
                legal[id(row)] = as_among(row, self.count, f"among[{i}]")
        return [question._replace(among=legal[id(row)]) for question, row in zip(asked, rows)]

    def nearest(self, k: int, ties: bool = False) -> list[list[Neighbor]]:
        """Each query's k nearest points."""
        return self.answers(self.questions(k, ties))

    def answers(self, questions: Sequence[Question]) -> list[list[Neighbor]]:
        """The answer to each question."""
        return list(map(as_neighbors, self.pairs(questions)))

    def pairs(self, questions: Sequence[Question]) -> list[Pairs]:
        """The answer to each question, as (index, distance) pairs."""
        if isinstance(self._source, BinaryFile):
            return self._pairs_by_block(self._source, questions) if questions else []
        return self._in_memory(self._source, "answer", questions)

    def ranked(self, questions: Sequence[Question]) -> list[list[int]]:
        """Only the indices of each answer, which is quicker. Some may lie beyond its radius."""
        if isinstance(self._source, BinaryFile):
            return [[index for index, _ in row] for row in self.pairs(questions)]
        return [list(chain(*row)) for row in self._in_memory(self._source, "groups", questions)]

    def _in_memory(
        self, points: AnyPoints, method: str, questions: Sequence[Question]
    ) -> list[Any]:
        if not questions:
            return []
        needed = max(question.duplicates_needed(self.count) for question in questions)
        build = partial(best_search, points, self.metric, len(questions), needed)
        if not self._executor:
            return list(results(getattr(build(), method), questions, None, self._progress))
        task = partial(_ask, Once(build), method)
        return list(chain(*results(task, shares(questions), self._executor, self._progress)))

    def _pairs_by_block(self, file: BinaryFile, questions: Sequence[Question]) -> list[Pairs]:
        starts = range(0, len(file), _block_size(file))
        search = partial(_search_blocks, file, self.metric, questions)
        if self._executor:
            found: list[Pairs] = [[] for _ in questions]
            parts: list[Any] = shares(starts)
            for answers in results(search, parts, self._executor, self._progress):
                found = list(map(_merged, found, answers, questions))
        else:
            found = search(starts, self._progress)
        return list(map(self._in_order, found, questions))

    def _in_order(self, found: Pairs, question: Question) -> Pairs:
        distances, points = dict(found), {index: self.point(index) for index, _ in found}
        groups = neighbors.tied_groups(self.metric, points, question.query, list(points))
        first = chain(*neighbors.through(question.k, groups, question.ties))
        return [(index, distances[index]) for index in first]


def _ask(search: Once[Search], method: str, questions: Sequence[Question]) -> list[Any]:
    return list(map(getattr(search(), method), questions))


def _search_blocks(
    file: BinaryFile,
    metric: Metric,
    questions: Sequence[Question],
    starts: range,
    progress: Progress | None = None,
) -> list[Pairs]:
    """For each question, points that include its answer within these blocks.

    A point of the whole answer is in its own block's answer too. Rounding never reverses an
    order, so the k-th reported distance so far is a radius for the blocks to come.
    """
    found: list[Pairs] = [[] for _ in questions]
    asked = list(questions)
    needed = max(question.duplicates_needed(len(file)) for question in questions)
    for done, start in enumerate(starts, 1):
        block = _block(file, start, start + starts.step)
        rows = range(start, start + len(block))
        search = Renumbered(best_search(block, metric, len(asked), needed), rows)
        for i, question in enumerate(asked):
            if more := search.answer(question):
                found[i] = _merged(found[i], more, question)
                if question.k and len(found[i]) >= question.k:
                    asked[i] = question._replace(radius=max(distance for _, distance in found[i]))
        del block, search  # before the next is read
        if progress:
            progress(done, len(starts))
    return found


def _merged(found: Pairs, more: Pairs, question: Question) -> Pairs:
    """Both answers, without the points whose reported distances are past the k-th."""
    both = found + more
    if not question.k or len(both) <= question.k:
        return both
    kth = sorted(distance for _, distance in both)[question.k - 1]
    return [(index, distance) for index, distance in both if distance <= kth]


def _block(file: BinaryFile, start: int, stop: int) -> AnyPoints:
    return points_in_bytes(*file.block(start, stop), file.dimension, first_row=start)


def _point(file: BinaryFile, index: int) -> Point:
    return _block(file, index, index + 1)[0]


def _block_size(file: BinaryFile) -> int:
    return min(_MAX_BLOCK_POINTS, _BLOCK_COORDINATES // file.dimension + 1)
