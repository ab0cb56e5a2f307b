"""The moves of which a store's histories are made. `scripts.py` puts them in order.

A store goes wrong when a change crosses some threshold, and shows it only to the right search. So
after a change a history *looks*: it repeats earlier searches, asks beside the points that have just
changed, and asks for so many that any lost point shows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from refknn.inputs.points import as_points
from refknn.search.batches import Batch
from refknn.testing.generators.operations import (
    ID_LIMIT,
    Add,
    Contents,
    Remove,
    Reopen,
    Row,
    Search,
    Step,
    Upsert,
    Write,
)
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.generators.ranges import held

T = TypeVar("T")

_ID_STYLES = "dense", "scattered", "large", "colliding"
_EDGE_IDS = 0, ID_LIMIT - 1, 2**24 + 1, 2**16, 2**16 - 1, 2**15, 255, 2**30
_STRIDES = 64, 256, 1000, 1024, 2**16, 10**6, 2**20, 2**24, 2**30
_LARGEST_K = 4096  # libraries refuse more
_APPROXIMATE_K = 20  # a few long rows would outweigh all the others in the pooled recall


class History(Contents):
    """A history in the making. It writes no more points than its input has.

    `operations` says what is done at random: r for remove, f for filters, u for upsert and o for
    reopen. A history's values are permanent, so a new random move needs a new letter.
    """

    def __init__(self, given: Input, plan: Plan, operations: str) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.unused, self.size = list(reversed(given.points)), len(given.points)
        self.removes, self.filters, self.upserts, self.reopens = (x in operations for x in "rfuo")
        self.given, self.claim = given, plan.claim
        self.below, self._shuffled = given.draws.below, given.draws.shuffled
        self._id_styles = self.one_of(*zip(_ID_STYLES), _ID_STYLES, _ID_STYLES)
        is_exact = plan.claim.min_recall is None
        self._largest_k = min(plan.most.k, _LARGEST_K if is_exact else _APPROXIMATE_K)
        self._searches_left, self._last_place = plan.most.queries, 0
        self._last = Search.of(given.queries[0], given.k)
        self._changed: list[tuple[int, Row]] = []  # since the last look
        self._earlier: dict[int, Row] = {}  # where each id was before its last upsert

    def one_of(self, *choices: T) -> T:
        return choices[self.below(len(choices))]

    def up_to(self, most: int) -> int:
        """From 1 to `most`, with each order of magnitude as likely as the others."""
        return 1 + self.below(max(1, most >> self.below(max(1, most.bit_length()))))

    # Changes

    def put(self, count: int, batch: int = 0, again: Sequence[int] = ()) -> None:
        """Add points, first under the ids `again`, in batches of at most `batch`."""
        self._may_reopen()
        ids: list[int] = []
        for place in range(min(count, len(self.unused))):
            id_ = again[place] if place < len(again) else self._new_id()
            point = self.unused.pop()
            if self.below(6) == 0:  # its own old point, a query, or a copy of another
                recent = self._changed[-1][1] if self._changed else point
                queries = self._last.rows if self.below(self.size) < 50 else ()
                point = self.one_of(self.removed.get(id_, recent), *queries)
            self._store(id_, point)
            ids.append(id_)
        if self.upserts and self.below(3):  # with some live ids, or none, among the others
            new = set(ids)
            old = [id_ for id_ in self._in_some_order() if id_ not in new]
            self.move(old[: self.one_of(0, 1, self.up_to(count))], batch, ids)
        else:
            self._send(Add, ids, batch)

    def load(self, count: int) -> None:
        """Add points just as they were drawn, under the next ids. This is quick for many."""
        points = [self.unused.pop() for _ in range(min(count, len(self.unused)))]
        start = len(self.live) + len(self.removed)
        self.live.update(enumerate(points, start))
        self._send(Add, range(start, start + len(points)))

    def move(self, ids: Sequence[int], batch: int = 0, new: Sequence[int] = ()) -> None:
        """Upsert these live ids, in one call with any `new` ones that have just been stored."""
        ids = ids[: len(self.unused)]
        for id_ in ids:
            old, point = self.live[id_], self.unused.pop()
            if self.below(2):  # to where a store may think that nothing has changed
                earlier = self._earlier.get(id_, old)
                point = self.one_of(old, earlier, old[::-1], (*old[:-1], point[-1]), ())
            self._earlier[id_] = old
            self._store(id_, point or self._nudged(old))
        self._send(Upsert, self._shuffled([*ids, *new]), batch)

    def take(self, count: int, batch: int = 0) -> list[int]:
        """Remove points, in batches of at most `batch`, and give their ids."""
        self._may_reopen()
        ids = self._in_some_order()[:count]
        Remove(tuple(ids)).apply(self)
        self._changed += [(id_, self.removed[id_]) for id_ in ids]
        self.steps += map(Remove, _batches(ids, batch))
        return ids

    def reopen(self) -> None:
        self.steps.append(Reopen())

    def _may_reopen(self) -> None:
        if self.reopens and self.below(4) == 0:
            self.reopen()

    def _store(self, id_: int, point: Row) -> None:
        self.write(id_, point)
        self._changed.append((id_, point))

    def _send(self, kind: type[Write], ids: Sequence[int], batch: int = 0) -> None:
        for part in _batches(ids, batch):
            self.steps.append(kind(part, tuple(map(self.live.__getitem__, part))))

    def _nudged(self, row: Row) -> Row:
        """The row, moved by about a billionth if its type can show that."""
        return held([[x * (1 - 2**-30) for x in row]], self.claim)[0]

    def _new_id(self) -> int:
        count = len(self.live) + len(self.removed)
        id_, style = count, self.one_of(*self._id_styles)
        if style == "scattered":
            id_ = self.below(4 * self.size)
        elif style == "large":
            id_ = self.one_of(self.one_of(*_EDGE_IDS), self.below(ID_LIMIT), 2**24 + count)
        elif style == "colliding" and self._changed and self.below(3):
            id_ = (self.one_of(*self._changed[-4:])[0] + self.one_of(*_STRIDES)) % ID_LIMIT
        while id_ in self.live or id_ in self.removed:
            id_ = (id_ + 1 + self.below(count)) % ID_LIMIT
        return id_

    def _in_some_order(self) -> list[int]:
        """The live ids: by age either way, by id, by distance from the last query, or shuffled."""
        ids, order = list(self.live), self.below(8)
        if order < 3 or not ids:
            return self.one_of(ids, ids[::-1], sorted(ids))
        if order < 6:
            return self._shuffled(ids)
        batch = Batch(as_points(list(self.live.values())), self._last.rows, self.given.p)
        return [ids[index] for index in batch.ranked(batch.questions(len(ids)))[0]]

    # Searches

    def search(self, query: Row, k: int, among: Sequence[int] | None = None) -> None:
        self._last = Search.of(query, max(1, min(k, self._largest_k)), among)
        self._searches_left -= 1
        if self._searches_left < 0:  # past the limit, a search takes the place of the one before
            del self.steps[self._last_place]
        self._last_place = len(self.steps)
        self.steps.append(self._last)

    def look(self, is_thorough: bool = True) -> None:
        """Search in the ways that would show a fault in the latest changes."""
        self._may_reopen()
        earlier = [step for step in self.steps[-60:] if isinstance(step, Search)] or [self._last]
        for step in [self._last, *[self.one_of(*earlier)] * self.one_of(0, 0, 0, 1, 1, 3)]:
            self.search(step.rows[0], step.k, step.among)
        changed, self._changed = self._changed, []
        for id_, point in changed and [self.one_of(changed[0], changed[-1], self.one_of(*changed))]:
            self.search(point, self.up_to(10), self._filter(id_))
        if is_thorough:
            queries = self._shuffled(self.given.queries)[:3]
            is_whole = len(self.live) <= self._largest_k  # or one row cannot hold every point
            for query in queries[:1] if is_whole else [next(iter(self.live.values())), *queries]:
                self.search(query, len(self.live) + self.below(3))
            self.ask()

    def ask(self) -> None:
        """A new search, and then one that differs from it in just one way."""
        query, other = (self.one_of(*self.given.queries) for _ in range(2))
        self._last = replace(self._last, rows=(query,))  # so that a filter can be far from it
        among = self._filter()
        k = self.one_of(self.given.k, self.up_to(12), len(self.live if among is None else among))
        self.search(query, k, among)
        change = self.below(4 if self.filters else 3)
        if change == 0:
            k = self.one_of(k + 1, k // 2, 2 * k)
        elif change == 1:
            query = (*query[:-1], other[-1])
        elif change == 2 and self.claim.stored_floats.bits > 30:
            query = self._nudged(query)
        elif among and self.live:  # as long, and with the same sum if two can change
            shift = self.one_of(*self.live) - among[-1]
            ends = [*(id_ - shift for id_ in among[-2:-1] if self.below(2)), among[-1] + shift]
            among = [*dict.fromkeys(i % ID_LIMIT for i in among[: -len(ends)] + ends)]
        elif self.filters:
            among = [] if among is None else None
        self.search(query, k, among)

    def survey(self, rounds: int) -> None:
        """Searches of every kind whose recall is judged by itself. An exact store needs fewer."""
        ids, count = self._shuffled(self.live), len(self.live)
        selective = [max(2, count // share) for share in (12, 50, 100, 300, 1000)]
        for _ in range(rounds if self.claim.min_recall is None else 4 * rounds):
            loose = self.one_of(count // 4, count // 2, count - count // 10)
            sizes = [1, loose, self.one_of(*selective), self.one_of(*selective)]
            for size in [None, *sizes] if self.filters else [None]:
                start = self.below(max(1, count - (size or 0)))
                among = ids[start : start + size] if size else None
                query = self.one_of(*self.given.queries)
                if ids and self.below(3) == 0:
                    query = self.live[self.one_of(*(among or ids)[:100])]
                self.search(query, self.one_of(1, 5, 10, 10, 20), among)

    def _filter(self, *wanted: int) -> list[int] | None:
        """None, or a few ids, or nearly all, or the farthest; often with some that are not live."""
        if not self.filters or self.below(5) == 0:
            return None
        count = len(self.live)
        size = self.one_of(self.below(4), self.up_to(count), count // 2, count - self.below(3))
        ids = self._in_some_order()[::-1]
        among, others = [*wanted, *ids[:size]], ids[size:]
        for _ in range(self.one_of(0, 0, 1, 3, len(others))):
            # An id that the store may mistake for one that is not allowed, or will soon be live.
            near = others[self.below(len(others))] if others else 0
            absent = self.one_of(near + 1, near + self.one_of(*_STRIDES), count + len(self.removed))
            if absent % ID_LIMIT not in self.live:
                among.append(absent % ID_LIMIT)
        lately_removed = list(self.removed)[-self.up_to(len(self.removed)) :]
        if self.below(2):
            among += lately_removed
        return sorted(set(among)) if self.below(2) else self._shuffled(dict.fromkeys(among))


def _batches(ids: Sequence[int], size: int) -> list[tuple[int, ...]]:
    size = size or len(ids) or 1
    return [tuple(ids[start : start + size]) for start in range(0, len(ids), size)]
