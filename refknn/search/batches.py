"""Many queries at once: pick an index, divide up the work, and take large files in blocks."""

import copy
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from refknn.files import BinaryFile, VectorFile
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Point, as_among, as_count, as_integer, as_points, as_sequence
from refknn.inputs.tables import Table, as_table, table_of
from refknn.metrics import METRICS, Metric, as_metric
from refknn.metrics.metric import nearest_floats
from refknn.search import neighbors
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.search.filters.duplicates import (
    duplicates_needed,
    first_duplicates,
    has_many_duplicates,
)
from refknn.search.filters.shortlist import Question
from refknn.search.index import Index
from refknn.search.kdtree import KDTree
from refknn.search.linear_scan import LinearScan
from refknn.search.neighbors import Neighbor, Pairs, as_neighbors
from refknn.search.sphere_tree import SphereTree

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


def best_index(points: Table, p: Any, queries: int) -> Index:
    """The index that should answer this many queries soonest, building included."""
    metric = as_metric(p)
    growth = 1.6 if metric == METRICS["chebyshev"] else 2.5  # measured, for each wide axis
    if (
        metric.is_lp
        and queries >= 40
        and len(points) >= 100 * growth ** min(_wide_axes(points), 30)
    ):
        return KDTree(points, metric, gather=queries > 1000 + len(points) // 20)
    is_cosine = metric == METRICS["cosine"]
    if is_cosine and queries >= 40 and len(points) >= 12 * 5 ** min(len(points[0]) - 1, 30):
        return SphereTree(points)
    has_quick_estimates = isinstance(points, list) and metric == METRICS["euclidean"]
    return LinearScan(points, metric, sieve=queries > (5 if has_quick_estimates else 1))


def _wide_axes(points: Table) -> int:
    """About how many axes a kd-tree would have to cut: those of a width near the widest's."""
    rows = 128 if len(points[0]) < 64 else 16
    columns = list(map(sorted, zip(*map(nearest_floats, points[:: len(points) // rows + 1]))))
    # Leave out each axis's outliers, unless it is sparse and they are all that it has.
    widths = [column[-1 - len(column) // 8] - column[len(column) // 8] for column in columns]
    widest = max(widths)
    widths = [width or column[-1] - column[0] for width, column in zip(widths, columns)]
    return sum(8 * width >= widest for width in widths if width)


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
        self._source: BinaryFile | Table
        if not isinstance(points, BinaryFile):
            self._source = as_table(points.rows() if isinstance(points, VectorFile) else points)
        elif self.is_self or len(points) <= _block_size(points):
            self._source = _block(points, 0, len(points))
        else:
            self._source = points
        if self.is_self:
            self._source = queries = as_points(self._source)
        self.count, self.dimension = len(self._source), len(self.point(0))
        names = () if isinstance(self._source, BinaryFile) else self._source.names
        queries = queries.rows() if isinstance(queries, VectorFile) else queries
        self.queries = as_points(queries, "queries", self.dimension, names)

    def with_metric(self, metric: Any) -> Self:
        """The same points and queries under another metric."""
        batch = copy.copy(self)
        batch.metric = as_metric(metric)
        return batch

    def point(self, index: int) -> Point:
        """The point with this index."""
        if isinstance(self._source, BinaryFile):
            return _block(self._source, index, index + 1)[0]
        return self._source[index]

    def excluded(self, number: int) -> int | None:
        """The index that the query with this number leaves out: the spec's `nearest_others`."""
        return number if self.is_self else None

    def legal_k(self, k: Any) -> int:
        """k, if there are that many points for each query."""
        return as_count(k, self.count - self.is_self)

    def questions(self, k: int, ties: bool = False, among: Any = None) -> list[Question]:
        """The question of each query's k nearest points."""
        k = self.legal_k(k) if among is None else as_integer(k, "k", 1)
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

    def within(self, radii: dict[int, float]) -> dict[int, list[Neighbor]]:
        """The points within a radius of some of the queries, by query number."""
        asked = [Question(self.queries[i], self.excluded(i), None, radius=radii[i]) for i in radii]
        return dict(zip(radii, self.answers(asked)))

    def answers(self, questions: Sequence[Question]) -> list[list[Neighbor]]:
        """The answer to each question."""
        return list(map(as_neighbors, self.pairs(questions)))

    def pairs(self, questions: Sequence[Question]) -> list[Pairs]:
        """The answer to each question, as (index, distance) pairs."""
        if not questions:
            return []
        if isinstance(self._source, BinaryFile):
            return self._pairs_by_block(self._source, questions)
        needed = _duplicates_needed(questions)
        search = Once(partial(_Search, self._source, self.metric, len(questions), needed))
        parts = shares(questions) if self._executor else [[question] for question in questions]
        found = results(partial(_answers, search), parts, self._executor, self._progress)
        return [pairs for part in found for pairs in part]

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
        return list(map(self._ranked, found, questions))

    def _ranked(self, found: Pairs, question: Question) -> Pairs:
        points = {index: self.point(index) for index, _ in found}
        query, k, ties = question.query, question.k or len(found), question.ties
        return neighbors.nearest(self.metric, points, query, list(points), k, ties)


class _Search:
    """The best index for some questions, without the duplicates that can be in no answer."""

    def __init__(
        self, points: Table, metric: Metric, questions: int, needed: int | None, first_row: int = 0
    ) -> None:
        self._rows: Sequence[int] = range(first_row, first_row + len(points))
        if needed and questions > 5 and has_many_duplicates(points, needed):
            kept = first_duplicates(points, range(len(points)), needed)
            self._rows = [first_row + position for position in kept]
            points = as_points([points[position] for position in kept])
        self._index = best_index(points, metric, questions)

    def answer(self, question: Question) -> Pairs:
        rows, exclude, among = self._rows, question.exclude, question.among
        if exclude is not None:  # The index counts its own points from 0.
            position = bisect_left(rows, exclude)
            exclude = position if exclude in rows[position : position + 1] else None
        if among is not None:  # No duplicate has been dropped, so the rows are consecutive.
            fewer, more = sorted([rows, among], key=len)
            among = {row - rows[0] for row in fewer if row in more}
        question = Question(question.query, exclude, *question[2:5], among)
        return [(rows[position], distance) for position, distance in self._index.answer(question)]


def _duplicates_needed(questions: Sequence[Question]) -> int | None:
    counts = [duplicates_needed(question) or 0 for question in questions]
    return max(counts) if all(counts) else None


def _answers(search: Once[_Search], questions: Sequence[Question]) -> list[Pairs]:
    return list(map(search().answer, questions))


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
    asked, needed = list(questions), _duplicates_needed(questions)
    for done, start in enumerate(starts, 1):
        block = _block(file, start, start + starts.step)
        search = _Search(block, metric, len(asked), needed, start)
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


def _block(file: BinaryFile, start: int, stop: int) -> Table:
    return table_of(*file.block(start, stop), file.dimension, first_row=start)


def _block_size(file: BinaryFile) -> int:
    return min(_MAX_BLOCK_POINTS, _BLOCK_COORDINATES // file.dimension + 1)
