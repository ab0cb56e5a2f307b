"""Choosing the index that answers some questions soonest. Every choice gives the same answers."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point, as_points
from refknn.metrics import METRICS, Metric, as_metric
from refknn.metrics.metric import nearest_floats
from refknn.search.filters.euclidean_bounds import EuclideanBounds
from refknn.search.filters.shortlist import Question
from refknn.search.index import Index
from refknn.search.kdtree import KDTree
from refknn.search.linear_scan import LinearScan
from refknn.search.neighbors import Groups, Pairs
from refknn.search.sphere_tree import SphereTree


def best_index(points: AnyPoints, p: Any, queries: int) -> Index:
    """The index that should answer this many queries soonest, building included."""
    metric = as_metric(p)
    if queries >= 40 and metric.is_lp:
        growth = 1.6 if metric == METRICS["chebyshev"] else 2.5  # measured, for each wide axis
        if len(points) >= 100 * growth ** min(_wide_axes(points), 30):
            return KDTree(points, metric, gather=queries > 1000 + len(points) // 20)
    is_cosine = metric == METRICS["cosine"]
    if queries >= 40 and is_cosine and len(points) >= 12 * 5 ** min(len(points[0]) - 1, 30):
        return SphereTree(points)
    return LinearScan(points, metric, sieve=queries > _few_queries(points, metric))


def _few_queries(points: AnyPoints, metric: Metric) -> int:
    """The most queries for which no filter repays its building, as measured."""
    if not isinstance(points, list):  # Bytes would be unpacked again for each query.
        return 1
    if not metric.is_lp:
        return 8
    is_quick = metric == METRICS["euclidean"] or EuclideanBounds.are_close(metric, len(points[0]))
    return 5 if is_quick else 1


def _wide_axes(points: AnyPoints) -> int:
    """About how many axes a kd-tree would have to cut: those of a width near the widest's."""
    rows = 128 if len(points[0]) < 64 else 16
    columns = list(map(sorted, zip(*map(nearest_floats, points[:: len(points) // rows + 1]))))
    # Leave out each axis's outliers, unless it is sparse and they are all that it has.
    widths = [column[-1 - len(column) // 8] - column[len(column) // 8] for column in columns]
    widest = max(widths)
    widths = [width or column[-1] - column[0] for width, column in zip(widths, columns)]
    return sum(8 * width >= widest for width in widths if width)


class Renumbered(NamedTuple):
    """An index of only some rows of a table. It is asked, and answers, by their row numbers."""

    inner: "Search"
    rows: Sequence[int]

    def answer(self, question: Question) -> Pairs:
        return [(self.rows[i], d) for i, d in self.inner.answer(self._local(question))]

    def groups(self, question: Question) -> Groups:
        return [[self.rows[i] for i in group] for group in self.inner.groups(self._local(question))]

    def _local(self, question: Question) -> Question:
        rows, exclude, among = self.rows, question.exclude, question.among
        if exclude is not None:
            position = bisect_left(rows, exclude)
            exclude = position if exclude in rows[position : position + 1] else None
        if among is not None:  # No duplicate has been dropped, so the rows are consecutive.
            fewer, more = sorted([rows, among], key=len)
            among = {row - rows[0] for row in fewer if row in more}
        return Question(question.query, exclude, *question[2:5], among)


Search = Index | Renumbered


def best_search(points: AnyPoints, metric: Metric, queries: int, needed: int) -> Search:
    """The best index. If a sample shows many duplicates, it has only the first `needed` of each."""
    if queries > 5:
        sample = points[:: max(needed, len(points) * len(points[0]) >> 15)]
        if 2 * len(set(sample)) < len(sample):
            rows = _first_duplicates(points, needed)
            kept = as_points([points[row] for row in rows])
            return Renumbered(best_index(kept, metric, queries), rows)
    if 3 * needed > len(points) > needed and isinstance(points, list):  # Little can be dropped.
        return LinearScan(points, metric, sieve=False)
    return best_index(points, metric, queries)


def _first_duplicates(points: AnyPoints, most: int) -> list[int]:
    seen: dict[Point, int] = {}
    rows = []
    for row, point in enumerate(points):
        if (count := seen.get(point, 0)) < most:
            seen[point] = count + 1
            rows.append(row)
    return rows
