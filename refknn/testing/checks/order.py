"""The rules for one row of nearest neighbours.

A row is legal if each point can be given a value in its error interval so that the row is in order
and no point left out is lower. That is so unless a point is ranked behind one that is certainly
farther, whose whole interval lies above its own. An approximate row may leave out any point.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

from refknn.testing.checks.distances import Distances, are_surely_right, check_quantized, unsorted
from refknn.testing.checks.judge import Judge, Measure, leeway
from refknn.testing.checks.rows import Row, legal_indices, named_indices, unpadded
from refknn.testing.reports import Finding, Wrong, counted

_HEADLINES = {
    "missed": "missed a neighbour",
    "unsorted": "unsorted row",
    "coarse": "too far by over 1%, which rounding could explain",
}


def row_findings(judge: Judge, rows: Sequence[Row], numbers: Sequence[int]) -> Iterator[Finding]:
    """The first fault of each of these rows that has one, lazily."""
    truth, radii = judge.truth, dict[int, float]()
    nearest = cache(partial(truth.nearest, numbers))  # Only a row in doubt needs this.

    def judged(number: int, found: list[int], is_final: bool) -> Iterator[Finding]:
        try:
            if is_final or not is_surely_right(judge, number, rows[number], found):
                near = max(found, nearest()[number], key=len)
                radius = _RowCheck(judge, number, rows[number]).check(near, is_final)
                if radius is not None:
                    radii[number] = radius
        except Wrong as wrong:
            yield judge.finding(wrong, number, rows[number].parts(), truth.neighbors(number))

    for number, first in truth.first(numbers).items():
        yield from judged(number, first, is_final=False)
    for number, ball in truth.within(radii).items():
        yield from judged(number, list(ball), is_final=True)


def is_surely_right(judge: Judge, number: int, row: Row, nearest: list[int]) -> bool:
    """A quick test that the row is the true one, but perhaps for the order of exact ties.

    The engine ranks by float estimates, and so do the error bounds, so most rows need no exact
    arithmetic at all. Any row in doubt goes to `_RowCheck`.
    """
    truth = judge.truth
    if len(row.indices) != len(nearest):
        return False
    if named_indices(judge, row.indices) == nearest:
        indices = nearest
    else:
        if judge.claim.canonical or None in named_indices(judge, row.indices):
            return False
        indices = legal_indices(judge, number, row)
        point = truth.batch.point
        pairs = [(i, j) for i, j in zip(indices, nearest) if i != j and point(i) != point(j)]
        if judge.claim.min_recall is not None and set(indices) != set(nearest):
            return False  # most likely a miss, and no tie
        ranks = truth.ranks(number, (index for pair in pairs for index in pair))
        if any(ranks[i] != ranks[j] for i, j in pairs):
            return False
    return not judge.claim.quantized and are_surely_right(judge, number, row, indices)


class _RowCheck:
    """One row, judged with exact distances."""

    def __init__(self, judge: Judge, number: int, row: Row) -> None:
        self._judge, self._truth, self._number, self._given = judge, judge.truth, number, row
        if len(row.indices) > judge.truth.ks[number]:
            raise self._wrong_length()
        self._row = unpadded(judge, number, row)
        self._indices = legal_indices(judge, number, self._row)
        # The points whose formula gives 0/0 have a rule of their own, and may be left out.
        self._defined = judge.truth.defined(number, self._indices)

    def check(self, near: list[int], is_final: bool) -> float | None:
        """Raise what is wrong, given the nearest points that are known, in order.

        If that is not enough to tell, return the radius within which all points must be known.
        """
        judge, number, indices = self._judge, self._number, self._indices
        if judge.claim.quantized:
            check_quantized(judge, number, self._row, indices)
            return None
        is_approximate = judge.claim.min_recall is not None
        near = [] if is_approximate else self._truth.defined(number, near)
        self._true = self._truth.distances(number, near + indices)
        returned = set(indices)
        self._left_out = [index for index in near if index not in returned]
        self._best = near + sorted(set(self._defined).difference(near), key=self._true.__getitem__)
        if self._left_out and len(indices) < self._truth.places(number):
            raise self._stops_short()
        distances = Distances(judge, number, self._row, indices)
        self._check_undefined(distances.computed, is_narrow=False)
        if not self._is_right_order():
            radius = self._check_order()
            self._check_sorted(distances)
            if judge.claim.canonical:
                self._check_ties()
                radius = max(map(self._true.__getitem__, self._defined))  # any point may tie
            if radius is not None and not (is_final or is_approximate):
                return radius
            self._check_material()
        self._check_undefined(distances.computed, is_narrow=True)
        distances.check_evidence()
        return None

    def _is_right_order(self) -> bool:
        claim = self._judge.claim
        if claim.min_recall is not None and (claim.is_exact or claim.canonical):
            return not self._defined  # `_best` is then sorted by reported distances alone
        return self._defined == self._best[: len(self._defined)]

    def _wrong_length(self) -> Wrong:
        found = counted(len(self._given.indices), "index", "indices")
        return Wrong("shape", f"the row has {found}, and k is {self._truth.ks[self._number]}")

    def _stops_short(self) -> Wrong:
        truth, number, length = self._truth, self._number, len(self._indices)
        if truth.places(number) == truth.ks[number] and truth.filter(number) is None:
            legal_indices(self._judge, number, self._given)  # what looked like padding was not
            return self._wrong_length()
        stop = f"the row stops after {length} of {truth.places(number)}"
        message = f"missed a neighbour: {stop}, and leaves out {self._named(self._left_out[0])}"
        return Wrong("missed", message, rank=length)

    def _check_order(self) -> float | None:
        """Raise if a point is ranked behind a certainly farther one. If in doubt, give a radius."""
        judge, true, row, left_out = self._judge, self._true, self._defined, self._left_out
        least = [true[index] for index in self._best[: len(row)]]
        allows = partial(judge.surely_allows, self._number)
        if not judge.claim.is_exact:
            # Usually each point may be computed at the right distance for its rank.
            if all(map(allows, least, map(true.__getitem__, row))) and all(
                true[index] > least[-1] or allows(least[-1], true[index]) for index in left_out
            ):
                return None
            if not (row := _out_of_order(row, left_out, true)):
                return None
        measures = judge.measures(self._number, row + left_out)
        returned, others = measures[: len(row)], measures[len(row) :]
        farthest = max(returned, key=Measure.earliest)
        missed = min(others, key=Measure.latest, default=None)
        if missed and missed.latest() < farthest.earliest():
            raise self._nearer("missed", missed, farthest)
        ahead = returned[0]
        for measure in returned:
            if measure.latest() < ahead.earliest():
                raise self._nearer("unsorted", measure, ahead)
            ahead = max(ahead, measure, key=Measure.earliest)
        # A point that is certainly nearer than another is truly nearer than that one's low end.
        low = farthest.low
        return low if low > least[-1] and not allows(low, least[-1]) else None

    def _check_material(self) -> None:
        """Raise if a point is materially farther than the one that belongs at its rank."""
        judge, number, point = self._judge, self._number, self._truth.batch.point
        best = self._best
        if judge.claim.min_recall is not None:  # Equal floats may hide the order of `_best`.
            best = sorted(best, key=self._truth.ranks(number, best).__getitem__)
        pairs: dict[Any, tuple[int, int]] = {}  # duplicates are compared only once
        for index, ideal in zip(self._defined, best):
            if index != ideal:
                pairs.setdefault((point(index), point(ideal)), (index, ideal))
        for index, ideal in pairs.values():
            if judge.is_materially_farther(number, index, ideal):
                raise self._nearer("coarse", *judge.measures(number, [ideal, index]))

    def _check_sorted(self, distances: Distances) -> None:
        """Rounding cannot explain an order that the row's distances and the truth both deny."""
        values, true = distances.computed, [self._true[index] for index in self._indices]
        for rank in range(1, len(values)):
            if values[rank] < values[rank - 1] and true[rank] < true[rank - 1]:
                raise unsorted(distances.scores, rank)

    def _check_ties(self) -> None:
        in_order = self._defined + self._left_out
        ranks = self._truth.ranks(self._number, in_order)
        latest: dict[int, int] = {}  # the last index at each true distance
        for index in in_order:  # those left out are sorted, so `ahead` is in the row
            if (ahead := latest.get(ranks[index], -1)) > index:
                raise tie_order(self._judge, index, ahead, self._indices.index(ahead))
            latest[ranks[index]] = index

    def _check_undefined(self, computed: list[float], is_narrow: bool) -> None:
        """Rule 0/0: such a point ranks at a convention's value or, with NaN, after every other."""
        if len(self._defined) == len(self._indices):
            return
        judge, number = self._judge, self._number
        measures = judge.measures(number, self._indices + self._left_out)
        floor = -math.inf  # the least value that keeps the row in order so far
        ahead = None  # the last such point, and the least value that it may rank at
        for rank, measure in enumerate(judge.narrowed(number, measures) if is_narrow else measures):
            index, _, low, high, _ = measure
            if allowed := self._truth.conventions(number, index):
                options = computed[rank : rank + 1] or [*allowed, math.inf]
                intervals = [judge.tolerance.around(value) for value in sorted(options)]
                low, high = next((each for each in intervals if each[1] >= floor), intervals[-1])
            if ahead is not None and high < ahead[1]:
                kind = "unsorted" if rank < len(self._indices) else "missed"
                raise self._misplaced("coarse" if is_narrow else kind, ahead[0], "ahead of", index)
            if allowed and high < floor:
                kind = "coarse" if is_narrow else "unsorted"
                raise self._misplaced(kind, index, "behind", self._indices[rank - 1])
            floor = max(floor, low)
            ahead = (index, low) if allowed else ahead

    def _misplaced(self, kind: str, undefined: int, place: str, other: int) -> Wrong:
        name = self._judge.name(undefined)
        message = f"point {name}, whose formula gives 0/0, comes {place} {self._named(other)}"
        return Wrong(kind, f"{_HEADLINES[kind]}: {message}", rank=self._indices.index(undefined))

    def _named(self, index: int) -> str:
        return f"point {self._judge.name(index)}, at {self._judge.as_reported(self._true[index])!r}"

    def _nearer(self, kind: str, near: Measure, far: Measure) -> Wrong:
        reported, rank = self._judge.as_reported, self._indices.index(far.index)
        nearer, farther = reported(near.distance), reported(far.distance)
        message = f"{self._named(near.index)}, is nearer than {self._named(far.index)}"
        message = f"{_HEADLINES[kind]}: {message}"
        if nearer == farther:
            return Wrong(kind, f"{message}, by too little for a float to show", rank=rank)
        allowed = leeway(nearer, reported(near.high)) + leeway(farther, reported(far.low))
        return Wrong(kind, message, rank=rank, gap=abs(farther - nearer), allowed=allowed)


def tie_order(judge: Judge, lower: int, higher: int, rank: int) -> Wrong:
    """The fault of a point that comes before one that is exactly as far and has a lower index."""
    tied = f"points {judge.name(lower)} and {judge.name(higher)} are exactly as far"
    return Wrong("tie order", f"tie order: {tied}, so the lower index comes first", rank=rank)


def _out_of_order(row: list[int], left_out: Iterable[int], true: Mapping[int, float]) -> list[int]:
    """The returned points that follow a farther one or precede a nearer one.

    An interval holds its own distance, so under a float claim no other can be at fault.
    """
    distances = [true[index] for index in row]
    rest = min(map(true.__getitem__, left_out), default=math.inf)
    most_so_far = accumulate(distances, max)
    least_from_here = reversed(list(accumulate(reversed(distances), min, initial=rest)))
    return [i for i, most, least in zip(row, most_so_far, least_from_here) if least < most]
