"""What both searches share: check the question, shortlist, then let the definition answer."""

from abc import ABC, abstractmethod
from typing import Any

from refknn.inputs.points import Point, as_count, as_integer, as_point, as_points, as_radius
from refknn.metrics.minkowski import Lp
from refknn.search import neighbors
from refknn.search.filters.estimates import shadows
from refknn.search.filters.shortlist import RecordingShortlist, Shortlist
from refknn.search.neighbors import Neighbor


class Index(ABC):
    """A private copy of some points that answers questions about them exactly."""

    def __init__(self, points: Any, p: Any) -> None:
        self.p, self._metric = p, Lp(p)
        self._points = as_points(points)
        self._shadows = shadows(self._points)
        self.dimension = len(self._points[0])

    @abstractmethod
    def _offer(self, shortlist: Shortlist) -> None:
        """Offer the shortlist every point that is not proved to be beyond its reach."""

    def nearest(
        self, query: Any, k: int = 1, *, exclude: int | None = None, ties: bool = False
    ) -> list[Neighbor]:
        """The k nearest points, by true distance and then by lower index.

        `exclude` is an index to leave out. `ties` adds every point exactly as far as the k-th.
        """
        query, k, shortlist = self._top(query, k, exclude, ties)
        return neighbors.nearest(self._metric, self._points, query, shortlist.candidates(), k, ties)

    def within(self, query: Any, radius: Any, *, exclude: int | None = None) -> list[Neighbor]:
        """The points whose reported distance is at most the radius, in the same order."""
        query, radius = as_point(query, "query", self.dimension), as_radius(radius)
        shortlist = self._shortlist(query, exclude, radius=radius)
        return neighbors.within(self._metric, self._points, query, shortlist.candidates(), radius)

    def tiers(self, query: Any, k: int = 1, *, exclude: int | None = None) -> list[list[int]]:
        """The indices of `nearest(..., ties=True)`, in groups that are exactly equally far.

        This is quicker than `nearest`, since only points that floats cannot part are measured.
        """
        query, k, shortlist = self._top(query, k, exclude, True)
        tiers: list[list[int]] = []
        for run in shortlist.runs():
            if len(run) == 1 or len({self._points[index] for index in run}) == 1:
                tiers.append(run)
            else:
                tiers += neighbors.tiers(self._metric, self._points, query, run)
        return neighbors.through_kth(tiers, k)

    def visited(self, query: Any, k: int = 1) -> list[int]:
        """The indices that `nearest` looks at, in that order: a measure of its work."""
        query, k = as_point(query, "query", self.dimension), as_count(k, len(self))
        shortlist = RecordingShortlist(self._metric, self._points, query, k=k, ties=False)
        self._offer(shortlist)
        return list(shortlist.offered)

    def _top(
        self, query: Any, k: int, exclude: int | None, ties: bool
    ) -> tuple[Point, int, Shortlist]:
        """The legal query and k, and their shortlist."""
        query = as_point(query, "query", self.dimension)
        k = as_count(k, len(self) - (exclude is not None))
        return query, k, self._shortlist(query, exclude, k=k, ties=ties)

    def _shortlist(self, query: Point, exclude: int | None, **question: Any) -> Shortlist:
        if exclude is not None:
            exclude = as_integer(exclude, "exclude", 0, len(self) - 1, ", the index of a point")
        shortlist = Shortlist(self._metric, self._points, query, exclude=exclude, **question)
        self._offer(shortlist)
        return shortlist

    def __len__(self) -> int:
        return len(self._points)

    def __repr__(self) -> str:
        size = f"{len(self)} points in {self.dimension} dimensions"
        return f"<{type(self).__name__}: {size}, {self._metric}>"
