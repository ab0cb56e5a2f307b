"""The points that may be in one query's answer, judged by float estimates."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from math import inf

from refknn.inputs.points import Point, Points
from refknn.metrics.minkowski import Lp
from refknn.search.filters.duplicates import first_copies
from refknn.search.filters.estimates import HUGE, Shadow, estimator, margins, shadow


class Shortlist:
    """Takes offers of points, and keeps those within reach.

    No point of the answer has an estimate above `reach`. For a radius it is fixed. For the k
    nearest it falls as offers come: once k points have estimates of at most e, every point of
    the answer is as near as one of those, so `margins` bounds its estimate.
    """

    def __init__(
        self,
        metric: Lp,
        points: Points,
        query: Point,
        *,
        k: int | None = None,
        ties: bool = True,
        exclude: int | None = None,
        radius: float = inf,
    ) -> None:
        self.query = shadow(query)
        self.estimate = estimator(metric)
        self.k = k or len(points)
        self.exclude = exclude
        self.copies = len(points) if ties else self.k + 1  # of one point, that can matter
        self._points = points
        self.all_floats = points.all_floats and self.query == query
        self._growth, self._slack = margins(metric, self.query, self.all_floats)
        self.reach = self._reach_of(radius)
        self.ties = ties
        self._kept: list[tuple[float, int]] = []
        self._due = self.k

    def offer(self, indices: Sequence[int], shadows: Iterable[Shadow]) -> None:
        """Consider these points. Each may be offered only once."""
        reach, exclude, kept = self.reach, self.exclude, self._kept
        estimate_of, query = self.estimate, self.query
        for position, point in enumerate(shadows):
            if (estimate := estimate_of(query, point)) <= reach and indices[position] != exclude:
                kept.append((estimate, indices[position]))
        if len(kept) >= self._due:
            self._tighten()

    def _tighten(self) -> None:
        kept = self._kept
        kept.sort()
        if len(kept) >= self.k:
            self.reach = min(self.reach, self._reach_of(kept[self.k - 1][0]))
            del kept[bisect_right(kept, (self.reach, inf)) :]
        self._due = len(kept) + len(kept) // 8 + 1  # sorting at every offer would be quadratic

    def _reach_of(self, estimate: float) -> float:
        return (estimate + self._slack) * self._growth if estimate <= HUGE else inf

    def candidates(self) -> list[int]:
        """The indices that have not been ruled out."""
        self._tighten()
        indices = [index for _, index in self._kept]
        if len(indices) > 2 * self.copies:
            return first_copies(self._points, sorted(indices), self.copies)
        return indices

    def runs(self) -> list[list[int]]:
        """The kept indices in groups, each strictly nearer than all later groups."""
        self._tighten()
        runs: list[list[int]] = []
        reach = -inf
        for estimate, index in self._kept:
            if estimate > reach:
                runs.append([index])
            else:
                runs[-1].append(index)
            reach = self._reach_of(estimate)
        return runs


class RecordingShortlist(Shortlist):
    """A shortlist that notes every index offered to it."""

    offered: tuple[int, ...] = ()

    def offer(self, indices: Sequence[int], shadows: Iterable[Shadow]) -> None:
        shadows = list(shadows)
        self.offered += tuple(indices[: len(shadows)])
        super().offer(indices, shadows)
