"""Linear scan: every point is a candidate."""

from typing import Any

from refknn.search.filters.shortlist import Shortlist
from refknn.search.filters.sieve import MAX_DIMENSION, MIN_POINTS, Sieve
from refknn.search.index import Index


class LinearScan(Index):
    """Exact neighbours by looking at every point.

    The sieve makes queries several times quicker and takes about four plain scans to build, so
    pass `sieve=False` for only a few queries. The answers are the same.

    >>> LinearScan([[0, 0], [3, 4], [1, 1]]).nearest([3, 3], k=2)
    [Neighbor(index=1, distance=1.0), Neighbor(index=2, distance=2.8284271247461903)]
    """

    def __init__(self, points: Any, p: Any = 2, *, sieve: bool = True) -> None:
        super().__init__(points, p)
        sieve = sieve and len(self) >= MIN_POINTS and self.dimension <= MAX_DIMENSION
        self._sieve = Sieve(self._metric, self._shadows) if sieve else None

    def _offer(self, shortlist: Shortlist) -> None:
        if self._sieve:
            self._sieve.offer(shortlist)
            return
        start = 0
        while start < len(self):  # in growing blocks, so that the reach falls early
            stop = 4 * start + 64
            shortlist.offer(range(start, stop), self._shadows[start:stop])
            start = stop
