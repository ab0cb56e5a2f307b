"""From a failing case to a small one that fails in the same way.

The first simpler case that still fails takes the place of the current one. Removing a point
rebuilds a tree, and so can hide a fault that fewer points would show again. So when nothing more
can be removed, small subsets of the points are tried with fresh queries among them.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from refknn.learn.draws import Draws
from refknn.testing.case import Case
from refknn.testing.suite import simplifications
from refknn.testing.suite.cases import DEFAULT_P, Options, as_ps

# Shrinking ends by work done, which is the same on every run. The clock is for slow functions.
_WORK = 3_000_000  # about a microsecond each
_SECONDS = 20
_FEW = 40  # points or queries; more are worth only coarse steps


class _Spent(Exception):
    """The budget has run out."""


def shrunk(case: Case, fails: Callable[[Case], bool], limits: Options) -> Case:
    """The simplest case found that fails, within the implementation's limits."""
    shrinker = _Shrinker(case, fails, limits)
    with suppress(_Spent):
        shrinker.settle()
        while shrinker.escape():
            shrinker.settle()
    return shrinker.case


class _Shrinker:
    def __init__(self, case: Case, fails: Callable[[Case], bool], limits: Options) -> None:
        self.case, self._fails, self._limits = case, fails, limits
        self._work, self._deadline = _WORK, time.monotonic() + _SECONDS
        self._tried = {hash(case)}
        self._draws = Draws(0)
        self._plainest_p = as_ps(limits.get("p", DEFAULT_P))[0]

    def _take(self, simpler: Iterable[Case]) -> bool:
        """Make the first of these that fails the current case."""
        for case in simpler:
            points, queries = len(case.point_rows), len(case.query_rows)
            if (key := hash(case)) in self._tried:
                continue
            self._tried.add(key)
            self._work -= 300 + points * (case.dimension + 4)
            self._work -= queries * (60 + 10 * case.k + points * case.dimension // 8)
            if self._work < 0 or time.monotonic() > self._deadline:
                raise _Spent
            if self._fails(case):
                self.case = case
                return True
        return False

    def settle(self) -> None:
        """Take every step that helps: fewer things first, and then plainer numbers."""
        before = None
        while before is not self.case:
            before = self.case
            self._reduce()
            if before is self.case:
                self._simplify()

    def _reduce(self) -> None:
        if max(len(self.case.query_rows), len(self.case.point_rows) // 10) > _FEW:
            self._drop(len(self.case.query_rows), simplifications.with_queries)
        self._take([replace(self.case, k=1)])
        step = self.case.k
        while step := step // 2:
            while self.case.k > step and self._take([replace(self.case, k=self.case.k - step)]):
                pass
        self._drop(
            len(self.case.point_rows), simplifications.with_points
        )  # while each query may show it
        self._drop(len(self.case.query_rows), simplifications.with_queries)
        if not self._limits.get("dimension"):
            self._drop(self.case.dimension, simplifications.with_axes)

    def _drop(self, count: int, keeping: Callable[[Case, list[int]], Iterator[Case]]) -> None:
        """Remove ever shorter runs of items; of a long list, only near its ends."""
        whole, kept, run = self.case, list(range(count)), count
        while run > 1:
            run = (run + 1) // 2
            starts = range(len(kept) - run, -run, -run)
            most = _FEW if len(kept) < 50 * _FEW else 4
            for start in starts if len(starts) <= most else [*starts[:2], *starts[-2:]]:
                fewer = kept[: max(0, start)] + kept[start + run :]
                if fewer and self._take(keeping(replace(whole, k=self.case.k), fewer)):
                    kept = fewer

    def _simplify(self) -> None:
        self._take(simplifications.with_p(self.case, self._plainest_p))
        while self._take(simplifications.with_plainer_values(self.case)):
            pass
        values = len(self.case.point_rows + self.case.query_rows) * self.case.dimension
        for place in range(values if values <= 5 * _FEW else 0):
            self._take(simplifications.with_plainer_value(self.case, place))
        while self._take(simplifications.with_plainer_terms(self.case)):
            pass

    def escape(self) -> bool:
        """Whether a subset of the points fails on some new queries."""
        case, count = self.case, len(self.case.point_rows)
        sizes = sorted({*range(2, 7), 3 * count // 4, count - 2, count - 1})
        return count <= _FEW and self._take(
            self._subset(size, k)
            for size in sizes
            if 1 < size < count
            for k in (1, 2, 3, case.k, size // 2, size)
        )

    def _subset(self, size: int, k: int) -> Case:
        kept = sorted(self._draws.shuffled(range(len(self.case.point_rows)))[:size])
        k = min(k, self._limits.get("max_k") or k)
        fewer = next(simplifications.with_points(replace(self.case, k=k), kept))
        queries = fewer.query_rows + simplifications.queries_among(fewer, self._draws)
        return replace(fewer, query_rows=queries[: self._limits.get("max_queries")])
