"""From a failing case to a small one that fails in the same way.

The first simpler case that still fails takes the place of the current one. Nothing is assumed of
the metric, since every candidate is run and judged afresh.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

from refknn.testing.generators.plan import Plan
from refknn.testing.generators.ranges import floats_of, headroom, held
from refknn.testing.generators.simplifications import Rewritten, plainer_tables, with_shorter_value
from refknn.testing.reports import Finding
from refknn.testing.rounding import rounding_of
from refknn.testing.tasks.case import Case

C = TypeVar("C", bound=Case)

# Shrinking has a budget of work, so every run ends alike. The time limit is for slow functions.
_WORK = 3_000_000  # units of `_cost`, each about a microsecond
_TRIES = 10  # the budget also pays for this many tries of a case as large as the first
_SECONDS = 20
_FEW = 40  # items in a list; from a longer list, only long runs are removed


def complexity(case: Case, plan: Plan) -> Iterator[Any]:
    """The sort key by which every step must make the case simpler. Its parts are computed lazily.

    A simpler case has no 0/0 to distract from the fault; then fewer values; then the plan's first
    metric, so that a report shows an unusual p only if the fault needs it; then shorter code; then
    smaller numbers.
    """
    yield is_undefined(case)
    values = _values(case.arguments())
    yield len(values)
    yield case.metric != plan.metrics[0]
    yield len(case.as_code(""))
    yield [abs(value) for value in values if isinstance(value, int | float)]


def is_undefined(case: Case) -> bool:
    """Whether the case is short, and has a distance of 0/0."""
    rows, conventions = case.rows(), rounding_of(case.metric).conventions
    return len(rows) <= _FEW and any(conventions(row, row) for row in rows)


def _values(item: Any) -> list[Any]:
    if isinstance(item, dict):
        item = list(item.values())
    elif not isinstance(item, list | tuple):
        return [item]
    is_flat = set(map(type, item)) <= {int, float}
    return list(item if is_flat else chain.from_iterable(map(_values, item)))


class _Spent(Exception):
    """The budget has run out."""


class Shrinker(Generic[C]):
    """`fails(case)` gives a finding if the case fails in the same way. It gets `calls` calls."""

    def __init__(
        self,
        case: C,
        finding: Finding,
        fails: Callable[[C], Finding | None],
        plan: Plan,
        calls: float = math.inf,
    ) -> None:
        self._case, self._finding, self._fails, self._plan = case, finding, fails, plan
        self._work, self._deadline = _WORK + _TRIES * _cost(case), time.monotonic() + _SECONDS
        self._calls, self._tried = calls, {hash(case)}
        self._keys, self._later_keys = list[Any](), complexity(case, plan)

    def shrunk(self) -> C:
        """The simplest case found that fails, within the plan's limits."""
        with suppress(_Spent):
            before = None
            while self._case is not before:
                before = self._case
                while self._take(self._case.large_edits(self._finding)):
                    pass
                if not self._reduce():
                    self._simplify()
        return self._case

    def _take(self, candidates: Iterable[C]) -> bool:
        """Make the first of these that is simpler, and fails, the current case."""
        for case in candidates:
            if (key := hash(case)) in self._tried:
                continue
            self._tried.add(key)
            self._work -= _cost(case)
            if self._work < 0 or self._calls <= 0 or time.monotonic() > self._deadline:
                raise _Spent
            if self._is_simpler(case):
                self._calls -= 1
                if finding := self._fails(case):
                    self._case, self._finding = case, finding
                    self._keys, self._later_keys = [], complexity(case, self._plan)
                    return True
        return False

    def _is_simpler(self, case: C) -> bool:
        for place, key in enumerate(complexity(case, self._plan)):
            if place == len(self._keys):
                self._keys.append(next(self._later_keys))
            if key != self._keys[place]:
                return bool(key < self._keys[place])
        return False

    def _reduce(self) -> bool:
        """Remove items from each list, and then axes. Say whether any were removed."""
        before, names = self._case, list(self._case.lengths())
        if max(before.shape.queries, before.shape.points // 10) > _FEW:
            names.reverse()  # a large case is quicker to try once it has few queries
        for name in names:
            self._drop(partial(_length, name), partial(_keeping, name), 1)
        self._drop(lambda case: case.dimension, type(before).with_axes, self._plan.min_dimension)
        return self._case is not before

    def _drop(
        self, length: Callable[[C], int], keeping: Callable[[C, list[int]], Iterator[C]], least: int
    ) -> None:
        """Try removing ever shorter runs of items. If there are many, try only the end ones."""
        run = length(self._case)
        while run > 1:
            run, count = (run + 1) // 2, length(self._case)
            starts = range(count - run, -run, -run)
            most = _FEW if count < 50 * _FEW else 4
            for start in starts if len(starts) <= most else [*starts[:2], *starts[-2:]]:
                count = length(self._case)
                kept = [*range(min(start, count)), *range(start + run, count)]
                if least <= len(kept) < count:
                    self._take(keeping(self._case, kept))

    def _simplify(self) -> None:
        """Try a more usual p, rounder coordinates, and then simpler labels and other arguments."""
        case, first = self._case, self._plan.metrics[0]
        if rows := case.rows():
            if case.metric.is_lp and headroom(rows, first.argument, case.claim) >= 0:
                self._take([replace(case, p=first.argument)])
            while self._take_rows(plainer_tables(self._case.rows(), self._case.shape.points)):
                pass
            values = len(rows) * case.dimension
            for place in range(values if values <= 5 * _FEW else 0):
                self._take_rows(with_shorter_value(self._case.rows(), place))
        while self._take(self._case.small_edits()):
            pass

    def _take_rows(self, tables: Iterable[Rewritten]) -> bool:
        """Try each table of coordinates, rounded to the claimed type, unless it would overflow."""
        case, claim = self._case, self._case.claim
        room = min(0, headroom(case.rows(), case.p, claim))
        for table in tables:
            if max(map(abs, chain(*table))) <= floats_of(claim).largest:
                rows = held(table, claim)
                if headroom(rows, case.p, claim) >= room and self._take(case.with_rows(rows)):
                    return True
        return False


def _cost(case: Case) -> int:
    points, dimension, queries, k = case.shape
    return 300 + points * (dimension + 4) + queries * (60 + 10 * k + points * dimension // 8)


def _length(name: str, case: Case) -> int:
    return case.lengths().get(name, 0)


def _keeping(name: str, case: C, kept: list[int]) -> Iterator[C]:
    return case.keeping(name, kept)
