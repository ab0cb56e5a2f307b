"""The points that may be in one query's answer, judged by float estimates of their distances."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from heapq import heappushpop, nsmallest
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
        _, exclude, k, ties, radius, among = self.question = question
        self.k = min(k or count, count)
        self.query, self._estimates, self._cutoff_of, self.is_exact = estimator
        self.cutoff = self._cutoff_of(radius)
        self._is_limited = exclude is not None or among is not None
        self._keeps_ties = ties or not self.is_exact
        self._kept: list[tuple[float, int]] = []
        self._least = [-inf] * k if k and k < count else []  # the k least estimates, negated

    def offer(self, indices: Sequence[int], approximations: Iterable[Any]) -> None:
        """Consider these points. Each may be offered only once."""
        cutoff, kept, least, is_limited = self.cutoff, self._kept, self._least, self._is_limited
        for position, estimate in enumerate(self._estimates(approximations)):
            if estimate <= cutoff and (not is_limited or self._is_allowed(indices[position])):
                kept.append((estimate, indices[position]))
                heappushpop(least, -estimate)
        if least and -least[0] < cutoff and (lower := self._cutoff_of(-least[0])) < cutoff:
            self.cutoff = lower

    def _is_allowed(self, index: int) -> bool:
        among = self.question.among
        return index != self.question.exclude and (among is None or index in among)

    def candidates(self) -> list[int]:
        """The indices that have not been ruled out."""
        cutoff = self.cutoff
        kept = self._kept if self._keeps_ties else nsmallest(self.k, self._kept)
        return [index for estimate, index in kept if estimate <= cutoff]

    def runs(self) -> list[list[int]]:
        """The candidates in groups, each strictly nearer than all later groups."""
        kept = sorted(self._kept)
        runs: list[list[int]] = []
        cutoff, cutoff_of = -inf, self._cutoff_of
        for estimate, index in kept[: bisect_right(kept, (self.cutoff, inf))]:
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
