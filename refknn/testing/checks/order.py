"""The rules for one row of nearest neighbours.

A row is legal if each point can be given a value in its span so that the row is in order and no
point left out is lower. That is so unless some point is *surely nearer* than one ahead of it: its
whole span lies below the other's. An approximate row may leave out any point.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import accumulate

from refknn.search.neighbors import Neighbor
from refknn.testing.checks.distances import Distances
from refknn.testing.checks.judge import Judge, Measure, conventions, leeway, true_ranks
from refknn.testing.checks.rows import Row, Wrong
from refknn.testing.checks.scope import Scope
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, counted

_HEADLINES = {
    "missed": "missed a neighbour",
    "unsorted": "unsorted row",
    "coarse": "over 1% too far, which rounding could explain",
}


def row_findings(scope: Scope, rows: Mapping[int, Row], claim: Claim) -> Iterator[Finding]:
    """The first fault of each row that has one, lazily."""
    judge, truth = scope.judge(claim), scope.nearest(rows, claim.index_base)
    doubts: dict[int, float] = {}

    def judged(known: Mapping[int, list[Neighbor]], is_final: bool) -> Iterator[Finding]:
        for number, near in known.items():
            try:
                row = _RowCheck(scope, judge, number, rows[number], near)
                if (radius := row.check(is_final)) is not None:
                    doubts[number] = radius
            except Wrong as wrong:
                yield judge.finding(wrong, number, rows[number].parts(), truth[number][: scope.k])

    yield from judged(truth, is_final=False)
    rivals = scope.within(doubts)
    yield from judged({n: max(row, truth[n], key=len) for n, row in rivals.items()}, is_final=True)


class _RowCheck:
    """One row, and the nearest points that are known, in order."""

    def __init__(
        self, scope: Scope, judge: Judge, number: int, row: Row, near: list[Neighbor]
    ) -> None:
        self._scope, self._judge, self._number = scope, judge, number
        self._given, self._row = row, scope.unpadded(number, row, judge.claim)
        if len(row.indices) > scope.k:
            raise self._wrong_length()
        self._indices = scope.legal_indices(number, self._row, judge.claim.index_base)
        returned = scope.distances(number, self._indices)
        self._true = dict(near) | returned
        # The points whose formula gives 0/0 have a rule of their own, and may be left out.
        self._defined = [i for i in returned if scope.is_defined(number, Neighbor(i, returned[i]))]
        near = near if judge.claim.min_recall is None else []  # it may leave out any point
        self._best = [neighbor for neighbor in near if scope.is_defined(number, neighbor)]
        self._left_out = [index for index, _ in self._best if index not in returned]
        beyond = sorted(set(self._defined).difference(dict(near)), key=returned.__getitem__)
        self._best += [Neighbor(index, returned[index]) for index in beyond]

    def check(self, is_final: bool) -> float | None:
        """Raise what is wrong, or return the radius within which more points must be known."""
        claim, indices = self._judge.claim, self._indices
        if self._left_out and len(indices) < self._scope.places(self._number):
            raise self._stops_short()
        distances = Distances(self._judge, self._number, self._row, indices, self._true)
        has_undefined = len(self._defined) < len(indices)
        if has_undefined:
            self._check_undefined(distances.computed, is_narrow=False)
        if not self._is_right_order():
            radius = self._check_order()
            self._check_sorted(distances)
            if claim.canonical:
                self._check_ties()
                radius = max(map(self._true.__getitem__, self._defined))  # any point may tie
            if radius is not None and not is_final and claim.min_recall is None:
                return radius
            self._check_material_order()
        if has_undefined:
            self._check_undefined(distances.computed, is_narrow=True)
        distances.check_evidence()
        return None

    def _is_right_order(self) -> bool:
        """Whether the row is surely the true one, but perhaps for the order of exact ties."""
        claim, best = self._judge.claim, [index for index, _ in self._best[: len(self._defined)]]
        if claim.min_recall is not None and (claim.is_exact or claim.canonical):
            return not best  # `best` is then sorted by reported distances alone
        if self._defined == best:
            return True
        if claim.canonical or not claim.is_exact:
            return False
        pairs = [(i, j) for i, j in zip(self._defined, best) if i != j]
        ranks = true_ranks(self._scope.batch, self._number, (i for pair in pairs for i in pair))
        return all(ranks[i] == ranks[j] for i, j in pairs)

    def _wrong_length(self) -> Wrong:
        found = counted(len(self._given.indices), "index", "indices")
        return Wrong("shape", f"the row has {found}, and k is {self._scope.k}")

    def _stops_short(self) -> Wrong:
        scope, length, index = self._scope, len(self._indices), self._left_out[0]
        places = scope.places(self._number)
        if places == scope.k and scope.filter(self._number) is None:
            scope.legal_indices(self._number, self._given, self._judge.claim.index_base)
            return self._wrong_length()
        message = f"the row stops after {length} of {places}, and leaves out {self._named(index)}"
        return Wrong("missed", f"missed a neighbour: {message}", rank=length)

    def _check_order(self) -> float | None:
        """Raise if a point is surely nearer than one ahead of it. Return a radius if in doubt."""
        judge, true, row, left_out = self._judge, self._true, self._defined, self._left_out
        least = [distance for _, distance in self._best[: len(row)]]
        spans = partial(judge.surely_spans, self._number)
        if not judge.claim.is_exact:
            # Usually each point may be computed at the right distance for its rank.
            if all(map(spans, least, map(true.__getitem__, row))) and all(
                true[index] > least[-1] or spans(least[-1], true[index]) for index in left_out
            ):
                return None
            if not (row := _out_of_order(row, left_out, true)):
                return None
        measures = judge.measures(self._number, {index: true[index] for index in row + left_out})
        returned = [measures.pop(index) for index in row]
        farthest = max(returned, key=Measure.earliest)
        missed = min(measures.values(), key=Measure.latest, default=None)
        if missed and missed.latest() < farthest.earliest():
            raise self._nearer("missed", missed, farthest)
        ahead = returned[0]
        for measure in returned:
            if measure.latest() < ahead.earliest():
                raise self._nearer("unsorted", measure, ahead)
            ahead = max(ahead, measure, key=Measure.earliest)
        # A point that is surely nearer than another is truly nearer than that one's low.
        low = farthest.low
        return low if low > least[-1] and not spans(low, least[-1]) else None

    def _check_sorted(self, distances: Distances) -> None:
        """Rounding cannot explain an order that the row's distances and the truth both deny."""
        values, true = distances.computed, [self._true[index] for index in self._indices]
        for rank in range(1, len(values)):
            if values[rank] < values[rank - 1] and true[rank] < true[rank - 1]:
                first, second = distances.scores[rank - 1 : rank + 1]
                message = f"unsorted row: the distance {second!r} follows {first!r}"
                raise Wrong("unsorted", message, rank=rank)

    def _check_ties(self) -> None:
        in_order = self._defined + self._left_out
        ranks = true_ranks(self._scope.batch, self._number, in_order)
        latest: dict[int, int] = {}  # the last index at each true distance
        for index in in_order:  # those left out are sorted, so `ahead` is in the row
            if (ahead := latest.get(ranks[index], -1)) > index:
                first, second = map(self._judge.name, (index, ahead))
                message = f"points {first} and {second} are exactly as far"
                message = f"tie order: {message}, so the lower index comes first"
                raise Wrong("tie order", message, rank=self._indices.index(ahead))
            latest[ranks[index]] = index

    def _check_material_order(self) -> None:
        judge, number, true = self._judge, self._number, self._true
        for index, ideal in zip(self._defined, self._best):
            if index != ideal.index and judge.is_much_farther(number, index, true[index], ideal):
                near, far = judge.measure(number, *ideal), judge.measure(number, index, true[index])
                raise self._nearer("coarse", near, far)

    def _check_undefined(self, computed: list[float], is_narrow: bool) -> None:
        """Rule 0/0: such a point ranks at a convention's value or, with NaN, after every other."""
        judge, number = self._judge, self._number
        floor = -math.inf  # the least value that keeps the row in order so far
        ahead = None  # the last such point, and the least value that it may rank at
        for rank, index in enumerate(self._indices + self._left_out):
            if allowed := conventions(self._scope.batch, number, index, self._true[index]):
                options = computed[rank : rank + 1] or [*allowed, math.inf]
                spans = [judge.tolerance.around(value) for value in sorted(options)]
                low, high = next((span for span in spans if span[1] >= floor), spans[-1])
            else:
                measure = judge.measure(number, index, self._true[index])
                _, _, low, high, _ = judge.narrowed(number, measure) if is_narrow else measure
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
            return Wrong(kind, f"{message}, by less than a float shows", rank=rank)
        allowed = leeway(nearer, reported(near.high)) + leeway(farther, reported(far.low))
        return Wrong(kind, message, rank=rank, gap=abs(farther - nearer), allowed=allowed)


def _out_of_order(row: list[int], left_out: Iterable[int], true: Mapping[int, float]) -> list[int]:
    """The returned points that follow a farther one or precede a nearer one.

    A span holds its own distance, so under a float claim no other can be at fault.
    """
    distances = [true[index] for index in row]
    rest = min(map(true.__getitem__, left_out), default=math.inf)
    most_so_far = accumulate(distances, max)
    least_from_here = reversed(list(accumulate(reversed(distances), min, initial=rest)))
    return [i for i, most, least in zip(row, most_so_far, least_from_here) if least < most]
