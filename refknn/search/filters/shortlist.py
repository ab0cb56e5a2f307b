"""The points that may be in one query's answer, judged by float estimates of their distances."""

from collections.abc import Collection, Iterable, Sequence
from heapq import heappushpop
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

    def allows(self, index: int) -> bool:
        """Whether this point is available to the query."""
        return index != self.exclude and (self.among is None or index in self.among)

    def duplicates_needed(self, count: int) -> int:
        """How many duplicates of a point can matter, among this many points.

        Duplicates tie, so they come in index order. A point with k + 1 earlier duplicates has k
        before it even when one is excluded.
        """
        return self.k + 1 if self.k and not self.ties and self.among is None else count


class Shortlist:
    """Takes offers of points, and keeps those whose estimates are at most `cutoff`.

    No point of the answer has an estimate above `cutoff`. It starts from the radius. Once k points
    have estimates of at most e, every point of the answer is as near as one of those, so it falls.
    """

    def __init__(self, estimator: Estimator, question: Question, count: int) -> None:
        _, exclude, k, _, radius, among = self.question = question
        self.k = k if k and k < count else count
        self.query, self._estimates, self._cutoff_of, self.is_exact, in_units = estimator
        self.cutoff = self._cutoff_of(in_units(radius))
        self._is_limited = exclude is not None or among is not None
        self._kept: list[tuple[float, int]] = []
        self._least = [-inf] * k if k and k < count else []  # the k least estimates, negated

    def offer(self, indices: Sequence[int], approximations: Iterable[Any]) -> None:
        """Consider these points. Each may be offered only once."""
        cutoff, kept, least, is_limited = self.cutoff, self._kept, self._least, self._is_limited
        for position, estimate in enumerate(self._estimates(approximations)):
            if estimate <= cutoff and (not is_limited or self.question.allows(indices[position])):
                kept.append((estimate, indices[position]))
                heappushpop(least, -estimate)
        if least and -least[0] < cutoff and (lower := self._cutoff_of(-least[0])) < cutoff:
            self.cutoff = lower

    def runs(self) -> list[list[int]]:
        """The candidates in groups, each strictly nearer than all later groups."""
        runs: list[list[int]] = []
        last, cutoff, cutoff_of = -inf, self.cutoff, self._cutoff_of
        for estimate, index in sorted([pair for pair in self._kept if pair[0] <= cutoff]):
            if estimate > last:
                runs.append([index])
            else:
                runs[-1].append(index)
            last = cutoff_of(estimate)
        return runs


class RecordingShortlist(Shortlist):
    """A shortlist that notes every index offered to it."""

    offered: tuple[int, ...] = ()

    def offer(self, indices: Sequence[int], approximations: Iterable[Any]) -> None:
        self.offered += tuple(indices)
        super().offer(indices, approximations)
