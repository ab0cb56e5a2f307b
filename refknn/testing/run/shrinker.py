"""From a failing case to a small one that fails in the same way.

The first simpler case that still fails takes the place of the current one: first with fewer items
in each of its lists, and then with plainer numbers. Nothing is assumed of the metric, since every
candidate is run and judged afresh.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Generic, TypeVar

from refknn.learn.draws import Draws
from refknn.metrics import as_metric
from refknn.testing.generators.plan import Plan
from refknn.testing.generators.ranges import Rows, Table, floats_of, headroom, held
from refknn.testing.generators.simplifications import digits, plainer_tables, with_shorter_value
from refknn.testing.rounding import rounding_of
from refknn.testing.tasks.case import Case

C = TypeVar("C", bound=Case)

# Shrinking ends by work done, which is the same on every run. The clock is for slow functions.
_WORK = 3_000_000  # about a microsecond each
_TRIES = 10  # of the first case's size, on top of that
_SECONDS = 20
_FEW = 40  # items in a list; more are worth only coarse steps


class _Spent(Exception):
    """The budget has run out."""


def shrunk(case: C, fails: Callable[[C], bool], plan: Plan) -> C:
    """The simplest case found that fails, within the plan's limits."""
    shrinker = _Shrinker(case, fails, plan)
    with suppress(_Spent):
        while shrinker.reduce() or shrinker.simplify() or shrinker.vary():
            pass
    return shrinker.case


class _Shrinker(Generic[C]):
    """Each public method says whether it has changed the case."""

    def __init__(self, case: C, fails: Callable[[C], bool], plan: Plan) -> None:
        self.case, self._fails, self._plan = case, fails, plan
        self._work, self._deadline = _WORK + _TRIES * _cost(case), time.monotonic() + _SECONDS
        self._tried = {hash(case)}
        self._draws = Draws(0)

    def _take(self, simpler: Iterable[C]) -> bool:
        """Make the first of these that fails the current case."""
        for case in simpler:
            if (key := hash(case)) in self._tried or is_undefined(case) > is_undefined(self.case):
                continue
            self._tried.add(key)
            self._work -= _cost(case)
            if self._work < 0 or time.monotonic() > self._deadline:
                raise _Spent
            if self._fails(case):
                self.case = case
                return True
        return False

    def reduce(self) -> bool:
        """Remove items from each list, and then axes."""
        before, names = self.case, list(self.case.lengths())
        if max(before.shape.queries, before.shape.points // 10) > _FEW:
            names.reverse()  # a large case is quicker to try once it has few queries
        for name in names:
            self._drop(partial(_length, name), partial(_keeping, name), 1)
        self._drop(lambda case: case.dimension, type(before).with_axes, self._plan.min_dimension)
        return self.case is not before

    def _drop(
        self,
        length: Callable[[C], int],
        keeping: Callable[[C, list[int]], Iterator[C]],
        least: int,
    ) -> None:
        """Remove ever shorter runs of items; of a long list, only near its ends."""
        run = length(self.case)
        while run > 1:
            run, count = (run + 1) // 2, length(self.case)
            starts = range(count - run, -run, -run)
            most = _FEW if count < 50 * _FEW else 4
            for start in starts if len(starts) <= most else [*starts[:2], *starts[-2:]]:
                count = length(self.case)
                kept = [*range(min(start, count)), *range(start + run, count)]
                if least <= len(kept) < count:
                    self._take(keeping(self.case, kept))

    def simplify(self) -> bool:
        """Make p, the coordinates and the rest plainer. So an odd p in a report matters."""
        before, p = self.case, self._plan.ps[0]
        if rows := before.rows():
            if not isinstance(before.p, str) and headroom(rows, p, before.claim) >= 0:
                self._take([replace(before, p=p)])
            while self._take_rows(plainer_tables(self.case.rows(), self.case.shape.points)):
                pass
            values = len(rows) * before.dimension
            for place in range(values if values <= 5 * _FEW else 0):
                self._take_rows(with_shorter_value(self.case.rows(), place))
        while self._take(self.case.plainer()):
            pass
        return self.case is not before

    def _take_rows(self, tables: Iterable[Table]) -> bool:
        """Take the first table that is plainer in the claimed type, and brings no overflow."""
        case, claim = self.case, self.case.claim
        weight, room = _weight(case.rows()), min(0, headroom(case.rows(), case.p, claim))
        for table in tables:
            if max(map(abs, chain(*table))) <= floats_of(claim).largest:
                rows = held(table, claim)
                is_better = _weight(rows) < weight and headroom(rows, case.p, claim) >= room
                if is_better and self._take(case.with_rows(rows)):
                    return True
        return False

    def vary(self) -> bool:
        """Try smaller cases that are not parts of this one."""
        is_small = self.case.shape.points <= _FEW
        return is_small and self._take(self.case.smaller_variants(self._plan, self._draws))


def is_undefined(case: Case) -> bool:
    """Whether a short case has a distance of 0/0, which would distract from any other fault."""
    rows, metric = case.rows(), as_metric(case.p)
    return len(rows) <= _FEW and any(rounding_of(metric).conventions(row, row) for row in rows)


def _cost(case: Case) -> int:
    points, dimension, queries, k = case.shape
    return 300 + points * (dimension + 4) + queries * (60 + 10 * k + points * dimension // 8)


def _length(name: str, case: Case) -> int:
    return case.lengths().get(name, 0)


def _keeping(name: str, case: C, kept: list[int]) -> Iterator[C]:
    return case.keeping(name, kept)


def _weight(rows: Rows) -> int:
    return sum(map(digits, chain(*rows)))
