"""The fast linear scan: a filter discards most points, and the rest are estimated."""

from typing import Any

from refknn.inputs.tables import as_table
from refknn.metrics import as_metric
from refknn.search.filters.packed_columns import FEW_AXES, PackedColumns
from refknn.search.filters.shortlist import Shortlist
from refknn.search.filters.va_file import VAFile
from refknn.search.index import Index

MIN_FILTERED = 256  # points; with fewer, estimating every one is quicker


class LinearScan(Index):
    """Exact neighbours under any metric. Equal to `spec.linear_scan`.

    Its filter makes queries several times quicker and takes about five plain scans to build, so
    pass `sieve=False` for only a few queries. The answers are the same.

    >>> LinearScan([[0, 0], [3, 4], [1, 1]]).nearest([3, 3], k=2)
    [Neighbor(index=1, distance=1.0), Neighbor(index=2, distance=2.8284271247461903)]
    """

    def __init__(
        self, points: Any, p: Any = 2, *, metric: str = "minkowski", sieve: bool = True
    ) -> None:
        super().__init__(as_table(points), as_metric(p, metric), sieve=sieve)
        self._filter: PackedColumns | VAFile | None = None
        if sieve and len(self) >= MIN_FILTERED:
            if self.dimension >= FEW_AXES or not self._metric.is_lp:
                self._filter = PackedColumns.of(self._metric, self._approximations)
            self._filter = self._filter or VAFile.of(self._metric, self._approximations)

    def _offer(self, shortlist: Shortlist) -> None:
        if self._filter and self._filter.offer(shortlist):
            return
        start = 0
        while start < len(self):  # in growing blocks, so that the cutoff falls early
            stop = start + min(3 * start + 64, 4096)
            shortlist.offer(range(start, stop), self._approximations.points[start:stop])
            start = stop
