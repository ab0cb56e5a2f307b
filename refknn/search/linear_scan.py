"""The fast linear scan: a filter discards most points, and the rest are estimated."""

from bisect import bisect_right
from math import inf
from typing import Any

from refknn.inputs.packed import as_any_points
from refknn.metrics import METRICS, as_metric, chords
from refknn.metrics.dot import Dot
from refknn.search import neighbors
from refknn.search.filters.euclidean_bounds import EuclideanBounds
from refknn.search.filters.packed_columns import FEW_AXES, PackedColumns
from refknn.search.filters.shortlist import Question, Shortlist
from refknn.search.filters.sparse_columns import SparseColumns
from refknn.search.filters.va_file import VAFile
from refknn.search.index import Index

MIN_FILTERED = 256  # points; with fewer, a filter does not repay its building


class LinearScan(Index):
    """Exact neighbours under any metric. Equal to `spec.linear_scan`.

    By default it builds a filter that rules out far points. That makes queries several times
    quicker, but takes as long as about five plain scans, so pass `sieve=False` for only a few
    queries. The answers are the same.

    >>> LinearScan([[0, 0], [3, 4], [1, 1]]).nearest([3, 3], k=2)
    [Neighbor(index=1, distance=1.0), Neighbor(index=2, distance=2.8284271247461903)]
    """

    def __init__(
        self, points: Any, p: Any = 2, *, metric: str = "minkowski", sieve: bool = True
    ) -> None:
        table, distance = as_any_points(points), as_metric(p, metric)
        self._sparse = SparseColumns.of(distance, table)
        builds = sieve and len(table) >= MIN_FILTERED
        is_narrow = distance == METRICS["cosine"] and chords.is_narrow(table, builds)
        approximate = chords.by_chords if is_narrow else distance.approximate
        if isinstance(distance, Dot) and not builds:
            approximate = distance.from_afar
        super().__init__(table, distance, approximate(table), sieve=sieve)
        # Chords are Euclidean distances, so they take the Euclidean filters.
        filtered = chords.EUCLIDEAN if is_narrow else distance
        self._filter: PackedColumns | VAFile | EuclideanBounds | None = None
        if builds:
            if self.dimension >= FEW_AXES or not filtered.is_lp:
                self._filter = PackedColumns.of(filtered, self._approximations)
            self._filter = self._filter or VAFile.of(filtered, self._approximations)
        elif isinstance(table, list) and EuclideanBounds.are_close(filtered, self.dimension):
            self._filter = EuclideanBounds(filtered, self._approximations.points)

    def groups(self, question: Question) -> neighbors.Groups:
        keys = self._sparse.keys(question) if self._sparse else None
        if keys is None:
            return super().groups(question)
        query, _, k, ties, radius, _ = question
        groups = neighbors.through(k, neighbors.groups_by_key(keys, k), ties)
        if radius == inf:
            return groups

        def distance(group: list[int]) -> float:
            return self._metric.distances(query, [self._points[group[0]]])[0]

        return groups[: bisect_right(groups, radius, key=distance)]

    def _offer(self, shortlist: Shortlist) -> None:
        if self._filter and self._filter.offer(shortlist):
            return
        start = 0
        while start < len(self):  # in growing blocks, so that the cutoff falls early
            stop = min(len(self), start + min(3 * start + 64, 4096))
            shortlist.offer(range(start, stop), self._approximations.points[start:stop])
            start = stop
