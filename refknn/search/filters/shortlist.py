"""The points that may be in one query's answer, judged by float estimates of their distances."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from refknn.inputs.points import Point
from refknn.metrics.metric import Estimator


class Question(NamedTuple):
    """The k nearest of the points within a radius of a query. If k is None, all of them."""

    query: Point
    exclude: int | None
    k: int | None
    ties: bool = False
    radius: float = inf
    among: Collection[int] | None = None


class Shortlist:
    """Takes offers of points, and keeps those whose estimates are at most `cutoff`.

    No point of the answer has an estimate above `cutoff`. It starts from the radius. Once k points
    have estimates of at most e, every point of the answer is as near as one of those, so it falls.
    """

    def __init__(self, estimator: Estimator, question: Question, count: int) -> None:
        self.question, self.k = question, question.k or count
        self.query, self._estimates, self._cutoff_of, is_exact = estimator
        self._keeps_ties = question.ties or not is_exact
        self.cutoff = self._cutoff_of(question.radius)
        self._kept: list[tuple[float, int]] = []
        self._next_sort = self.k

    def offer(self, indices: Sequence[int], approximations: Iterable[Any]) -> None:
        """Consider these points. Each may be offered only once."""
        cutoff, kept, (_, exclude, _, _, _, among) = self.cutoff, self._kept, self.question
        for estimate, index in zip(self._estimates(approximations), indices):
            if estimate <= cutoff and index != exclude and (among is None or index in among):
                kept.append((estimate, index))
        if len(kept) >= self._next_sort:
            self._lower_cutoff()

    def _lower_cutoff(self) -> None:
        kept, k = self._kept, self.k
        kept.sort()
        if len(kept) >= k:
            self.cutoff = min(self.cutoff, self._cutoff_of(kept[k - 1][0]))
            del kept[bisect_right(kept, (self.cutoff, inf)) if self._keeps_ties else k :]
        self._next_sort = len(kept) + len(kept) // 8 + 1  # sorting at every offer is quadratic

    def candidates(self) -> list[int]:
        """The indices that have not been ruled out."""
        self._lower_cutoff()
        return [index for _, index in self._kept]

    def runs(self) -> list[list[int]]:
        """The candidates in groups, each strictly nearer than all later groups."""
        self._lower_cutoff()
        runs: list[list[int]] = []
        cutoff, cutoff_of = -inf, self._cutoff_of
        for estimate, index in self._kept:
            if estimate > cutoff:
                runs.append([index])
            else:
                runs[-1].append(index)
            cutoff = cutoff_of(estimate)
        return runs


class RecordingShortlist(Shortlist):
    """A shortlist that notes every index offered to it."""

    offered: tuple[int, ...] = ()

    def offer(self, indices: Sequence[int], approximations: Iterable[Any]) -> None:
        approximations = list(approximations)
        self.offered += tuple(indices[: len(approximations)])
        super().offer(indices, approximations)
