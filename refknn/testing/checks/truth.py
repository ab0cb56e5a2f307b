"""Which points may answer each query, what the answer calls them, and which are truly nearest."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_among, as_integer
from refknn.inputs.points import Point, as_points, as_sequence, listed
from refknn.learn.draws import Draws
from refknn.metrics import Metric
from refknn.search.batches import Batch, Question
from refknn.search.executors import Executor, Progress
from refknn.spec.linear_scan import tied_groups
from refknn.testing.reports import counted
from refknn.testing.rounding import rounding_of

_GAP_SAMPLE = 400  # points, so that about 40 of them are among the nearest tenth
_FEW_POINTS = 8  # It is quicker to measure so many than to search them.
_SCREEN_SAMPLE = 16  # points
_MAX_IDS = 1 << 27  # in one filter, so that an endless one is refused


@dataclass
class Truth:
    """The searches of one check. A query goes by its number, and a point by its index.

    Results are kept, since a diagnosis judges the answer again.
    """

    batch: Batch
    count: int  # of the points, which may be none
    ks: Sequence[int]  # for each query
    ids: Sequence[int] | None = None
    removed: Set[int] = frozenset()  # ids that were once in use
    discarded: int = 0  # how many points a store has removed or replaced
    among: Sequence[frozenset[int] | None] | None = None  # for each query
    exclusions: tuple[int | None, ...] | None = None  # for each query, in place of the batch's
    candidates: Callable[[int], Iterable[int]] | None = None  # for a query, in place of a search
    screen: "Truth | None" = None  # a few of the points, on which most wrong answers already fail
    _nearest: dict[int, list[int]] = field(default_factory=dict, init=False)
    _extended: set[int] = field(default_factory=set, init=False)  # past any 0/0, in `_nearest`
    _balls: dict[tuple[int, float], dict[int, float]] = field(default_factory=dict, init=False)
    _distances: dict[int, dict[int, float]] = field(default_factory=dict, init=False)
    _gaps: dict[int, float] = field(default_factory=dict, init=False)
    _variants: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        points: Any,
        queries: Any,
        k: Any,
        metric: Metric,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """The truth about all the points, by their indices. There may be none, or fewer than k."""
        is_empty = isinstance(points, Sized) and not hasattr(points, "toarray") and not len(points)
        if is_empty and queries is not None:
            points = queries  # a batch needs points, but these are never searched
        batch = Batch(points, queries, metric, executor, progress)
        return cls(
            batch, 0 if is_empty else batch.count, [as_integer(k, "k", 1)] * len(batch.queries)
        )

    def named(self, ids: Any, removed: Any = None) -> Self:
        """The truth in which the points go by the caller's ids, if there are any."""
        gone = frozenset(() if removed is None else _integers(removed, "removed"))
        if ids is None:
            if gone:
                raise InvalidValue(Option("removed"), " needs ", Option("ids"))
            return self
        names = _integers(as_sequence(ids, "ids", "integers", self.count), "ids")
        if not len(names) == len(set(names)) == self.count:
            raise InvalidValue.of("ids", ids, f"it must hold {self.count} distinct integers")
        gone = gone.difference(names)
        return replace(self, ids=names, removed=gone, discarded=len(gone))

    def filtered(self, among: Any) -> Self:
        """The truth in which each query is limited to some indices or ids, or by None to all."""
        if among is None:
            return self
        filters = as_sequence(listed(among), "among", "filters", len(self.ks))
        if len(filters) != len(self.ks):
            found, asked = (
                counted(len(filters), "filter"),
                counted(len(self.ks), "query", "queries"),
            )
            raise InvalidValue(Option("among"), f" has {found} for {asked}")
        read: dict[int, frozenset[int] | None] = {id(None): None}  # queries often have one filter
        for number, given in enumerate(filters):
            if id(given) not in read:
                read[id(given)] = self._as_filter(given, f"among[{number}]")
        return replace(self, among=[read[id(given)] for given in filters])

    def _as_filter(self, given: Any, place: str) -> frozenset[int] | None:
        if (index_of := self.index_of) is None:
            return as_among(given, self.count, place)
        if isinstance(given, range):  # which may be far longer than the ids are
            return frozenset(index for name, index in index_of.items() if name in given)
        return frozenset(index_of[name] for name in _integers(given, place) if name in index_of)

    def variant(self, metric: Metric | None = None, **fields: Any) -> Self:
        """The truth under another metric, or with other `ks` or `exclusions`, for a diagnosis."""
        if (key := (metric, *fields.items())) not in self._variants:
            batch = self.batch.with_metric(metric or self.batch.metric)
            other = replace(self, batch=batch, candidates=None, screen=None, **fields)
            other.screen = replace(other, candidates=self._known)
            self._variants[key] = other
        found: Self = self._variants[key]
        return found

    def _known(self, number: int) -> list[int]:
        known = [*self._nearest.get(number, ()), *self._distances.get(number, ())]
        itself = [number] if self.batch.is_self else []
        return [*known, *itself, *self.sample(number, _SCREEN_SAMPLE)]

    # Which points may be in a row

    @cached_property
    def index_of(self) -> Mapping[int, int] | None:
        """The index of each id, if the points have ids."""
        return None if self.ids is None else dict(zip(self.ids, range(self.count)))

    def excluded(self, number: int) -> int | None:
        """The index that this query leaves out."""
        return self.exclusions[number] if self.exclusions else self.batch.excluded(number)

    def filter(self, number: int) -> frozenset[int] | None:
        """The indices that this query is limited to, if it is."""
        return self.among[number] if self.among else None

    def allows(self, number: int, index: int | None) -> bool:
        """Whether this point may be in this query's row."""
        among = self.filter(number)
        return index not in (None, self.excluded(number)) and (among is None or index in among)

    def places(self, number: int) -> int:
        """The length of the right row: k, or the number of points available if that is less."""
        among, excluded = self.filter(number), self.excluded(number)
        if among is None:
            return min(self.ks[number], self.count - (excluded is not None))
        return min(self.ks[number], len(among) - (excluded in among))

    def sample(self, number: int, count: int) -> Sequence[int]:
        """Some points that pass this query's filter. Each query gets others."""
        return spread_out(self._passing(number), count, number)

    def _passing(self, number: int) -> Sequence[int]:
        among = self.filter(number)
        return range(self.count) if among is None else sorted(among)

    # Distances of 0/0

    def conventions(self, number: int, index: int) -> tuple[float, ...]:
        """The values at which a point may rank if its formula gives 0/0, and otherwise none."""
        rounding = rounding_of(self.batch.metric)
        if not rounding.can_be_undefined:
            return ()
        return rounding.conventions(self.batch.queries[number], self.batch.point(index))

    def defined(self, number: int, indices: list[int]) -> list[int]:
        """Those of the points whose formula gives a distance, and not 0/0."""
        if not rounding_of(self.batch.metric).can_be_undefined:
            return indices
        if all(map(any, map(self.batch.point, indices))) and any(self.batch.queries[number]):
            return indices  # only a row of zeros can give 0/0
        return [index for index in indices if not self.conventions(number, index)]

    def is_undefined(self, number: int) -> bool:
        """Whether this query has points to rank, and all of its distances are 0/0."""
        rounding, query = rounding_of(self.batch.metric), self.batch.queries[number]
        if not (rounding.can_be_undefined and self.places(number)):
            return False
        if rounding.conventions(query, (1.0,) * len(query)):  # then it has 0/0 with every point
            return True
        available = (index for index in self._passing(number) if index != self.excluded(number))
        return all(self.conventions(number, index) for index in available)

    # The searches

    def distances(self, number: int, indices: Iterable[int]) -> dict[int, float]:
        """The reported distance of each of these points."""
        known, indices = self._distances.setdefault(number, {}), list(indices)
        if unknown := [index for index in indices if index not in known]:
            points, position_of = self._distinct(unknown)
            found = self.batch.metric.distances(self.batch.queries[number], points)
            known |= {index: found[position] for index, position in position_of.items()}
        return {index: known[index] for index in indices}

    def ranks(self, number: int, indices: Iterable[int]) -> dict[int, int]:
        """For each point, in the given order, a number that rises with its true distance."""
        known, metric = self._distances.get(number, {}), self.batch.metric
        indices = list(dict.fromkeys(indices))
        floats = {known.get(index) for index in indices}
        # Rounding never reverses an order, so only equal floats need their exact distances.
        if None not in floats and (metric.has_exact_floats or len(floats) == len(indices)):
            rank_of = {x: rank for rank, x in enumerate(sorted({known[i] for i in indices}))}
            return {index: rank_of[known[index]] for index in indices}
        points, position_of = self._distinct(indices)
        if len(points) < 2:
            return dict.fromkeys(position_of, 0)
        keys = metric.sort_keys(self.batch.queries[number], points)
        groups = tied_groups(dict(enumerate(keys)))
        ranks = {position: rank for rank, group in enumerate(groups) for position in group}
        return {index: ranks[position] for index, position in position_of.items()}

    def _distinct(self, indices: Iterable[int]) -> tuple[list[Point], dict[int, int]]:
        """The distinct points, so that duplicates are measured once; and each index's position."""
        points: dict[Point, int] = {}
        position_of = {i: points.setdefault(self.batch.point(i), len(points)) for i in indices}
        return list(points), position_of

    def first(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        """Each query's k nearest points in order, by the spec, which has a value for 0/0."""
        if wanted := {number: self.ks[number] for number in numbers if number not in self._nearest}:
            self._nearest |= self._ranked(wanted)
        return {number: self._nearest[number][: self.ks[number]] for number in numbers}

    def nearest(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        """Each query's nearest points in order, as far as the k-th that has a defined distance."""
        wanted = {number: self.ks[number] for number in numbers if number not in self._extended}
        self.first(list(wanted))
        while wanted := {
            number: 4 * count
            for number, count in wanted.items()
            if len(self.defined(number, self._nearest[number])) < self.ks[number]
            and len(self._nearest[number]) == count
            and not self.is_undefined(number)
        }:
            self._nearest |= self._ranked(wanted)
        self._extended.update(numbers)
        return {number: self._nearest[number] for number in numbers}

    def neighbors(self, number: int) -> dict[int, float]:
        """The query's k nearest points in order, with their distances."""
        return self.distances(number, self.first([number])[number])

    def _ranked(self, counts: Mapping[int, int]) -> dict[int, list[int]]:
        if self.candidates:
            return {n: list(self._of_candidates(n, math.inf))[:k] for n, k in counts.items()}
        found: dict[int, list[int]] = {number: [] for number in counts}
        asked = {n: self._question(n, count) for n, count in counts.items() if self.places(n)}
        if not self.batch.metric.has_exact_floats:
            return found | dict(zip(asked, self.batch.ranked(list(asked.values()))))
        for number, pairs in zip(asked, self.batch.pairs(list(asked.values()))):
            found[number] = [index for index, _ in pairs]
            self._distances.setdefault(number, {}).update(pairs)  # They cost little more.
        return found

    def within(self, radii: Mapping[int, float]) -> dict[int, dict[int, float]]:
        """For some queries, the points within a radius, in order, with their distances."""
        new = [ball for ball in radii.items() if ball not in self._balls]
        if self.candidates or not self.count:
            self._balls |= {ball: self._of_candidates(*ball) for ball in new}
        else:
            answers = self.batch.answers([self._question(n, None, radius) for n, radius in new])
            for (number, radius), answer in zip(new, answers):
                self._balls[number, radius] = dict(answer)
                self._distances.setdefault(number, {}).update(answer)
        return {number: self._balls[number, radius] for number, radius in radii.items()}

    def _question(self, number: int, k: int | None, radius: float = math.inf) -> Question:
        query, among = self.batch.queries[number], self.filter(number)
        return Question(query, self.excluded(number), k, radius=radius, among=among)

    def _of_candidates(self, number: int, radius: float) -> dict[int, float]:
        candidates = self.candidates(number) if self.candidates else ()
        true = self.distances(number, {index for index in candidates if self.allows(number, index)})
        near = [index for index in true if true[index] <= radius]
        ranks = self.ranks(number, near)
        return {index: true[index] for index in sorted(near, key=lambda i: (ranks[i], i))}

    def gap(self, number: int) -> float:
        """How much farther the query's m-th nearest point is than its nearest.

        m is 10k or a tenth of the points, whichever is more, but the farthest tenth never count,
        as they may be outliers. An answer that is off by this gap is no better than an arbitrary
        one. It is 0 if floats cannot show a hundredth of it.
        """
        if number not in self._gaps:
            nearest = self.defined(number, self.nearest([number])[number])
            ends = [*nearest[:1], *nearest[-1:], *self._estimated_mth(number)]
            first, *others = list(self.distances(number, ends).values()) or [0.0]
            last = max(others, default=first)
            self._gaps[number] = last - first if last - first > 200 * math.ulp(last) else 0.0
        return self._gaps[number]

    def _estimated_mth(self, number: int) -> list[int]:
        """The point of a sample whose rank is about m, unless the sample is empty."""
        sample = passing = self._passing(number)
        if len(passing) > _GAP_SAMPLE:
            sample = Draws(0).with_replacement(passing, _GAP_SAMPLE)
        sample = self.defined(number, [index for index in sample if index != self.excluded(number)])
        if not sample:
            return []
        tenth = len(passing) // 10
        m = min(max(10 * self.ks[number], tenth), len(passing) - tenth)
        rank = min(
            m if len(passing) <= _GAP_SAMPLE else m * _GAP_SAMPLE // len(passing), len(sample)
        )
        if len(sample) <= _FEW_POINTS:
            return [sorted(sample, key=self.distances(number, sample).__getitem__)[rank - 1]]
        query = self.batch.queries[number]
        batch = Batch(as_points(list(map(self.batch.point, sample))), [query], self.batch.metric)
        return [sample[batch.ranked([Question(query, None, rank)])[0][-1]]]


def spread_out(items: Sequence[int], count: int, start: int = 0) -> Sequence[int]:
    """At most `count` of the items, evenly spaced; but at least one, if there are any."""
    step = math.ceil(len(items) / max(count, 1)) or 1
    return items[start % step :: step]


def _integers(values: Any, place: str) -> list[int]:
    values = list(values) if isinstance(values, Set) else values
    return [
        value if type(value) is int else as_integer(value, f"{place}[{i}]", -(2**63))
        for i, value in enumerate(as_sequence(values, place, "integers", _MAX_IDS))
    ]
