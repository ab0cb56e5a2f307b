"""Judging k nearest neighbours.

A row is legal if each point can be given a value in its span so that the row is in order and no
point left out is lower. That is so unless some point is *surely nearer* than one ahead of it: its
whole span lies below the other's.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

from refknn.search.batches import Batch
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change
from refknn.testing.checks.judge import (
    Judge,
    Measure,
    Truth,
    chosen_queries,
    leeway,
    tier_of,
    true_nearest,
)
from refknn.testing.checks.rows import Row, Wrong, as_rows, legal_indices, whole_number
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, counted

_HEADLINES = {
    "missed": "missed a neighbour",
    "unsorted": "unsorted row",
    "coarse": "over 1% too far, which rounding could explain",
}


def check_neighbors(
    points: Any,
    queries: Any,
    k: int,
    indices: Any,
    distances: Any = None,
    *,
    p: Any = 2,
    dtype: str = "float64",
    formula: str = "direct",
    squared: bool = False,
    canonical: bool = False,
    index_base: int = 0,
    distance_errors: Any = None,
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Whether these are k nearest neighbours of each query, given the stated arithmetic.

    With `queries=None` every point is a query, and must be left out of its own row.

    >>> check_neighbors([[0], [2], [5]], [[1]], 1, [[1]], [[1.0]]).verdict
    'pass'
    >>> check_neighbors([[0], [2], [5]], [[4]], 2, [[2, 1]], [[1.0, 4.0]]).diagnosis
    'passes with squared distances (squared=True)'
    """
    claim = Claim(dtype, formula, squared, index_base, canonical)
    batch = Batch(points, queries, p, executor, progress)
    k = batch.legal_k(k)
    numbers = chosen_queries(batch, sample, seed)
    try:
        rows = as_rows(len(batch.queries), indices, distances, distance_errors)
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")
    truth = true_nearest(batch, k, numbers)
    check = partial(_findings, batch, truth, rows)
    conventions = partial(_conventions, batch, k, truth, rows, claim)
    hint = partial(_overflow, batch, truth, claim)
    return diagnoses.report(check, claim, batch.metric, numbers, conventions, hint)


def assert_neighbors(*arguments: Any, **options: Any) -> None:
    """Raise AssertionError, with the report, unless `check_neighbors` gives "pass"."""
    __tracebackhide__ = True  # tells pytest to leave this frame out
    if not (report := check_neighbors(*arguments, **options)):
        raise AssertionError(str(report))


def _findings(
    batch: Batch, truth: Truth, rows: Sequence[Row], claim: Claim, numbers: Sequence[int]
) -> Iterator[Finding]:
    judge = Judge(batch, claim)
    doubts: dict[int, float] = {}
    for number in numbers:
        try:
            if (reach := _judge_row(judge, number, rows[number], truth[number])) is not None:
                doubts[number] = reach
        except Wrong as wrong:
            yield judge.finding(wrong, number, rows[number].parts(), truth[number])
    for number, rivals in batch.within(doubts).items():
        try:
            _judge_row(judge, number, rows[number], truth[number], rivals)
        except Wrong as wrong:
            yield judge.finding(wrong, number, rows[number].parts(), truth[number])


def _judge_row(
    judge: Judge, number: int, row: Row, right: list[Neighbor], rivals: list[Neighbor] | None = None
) -> float | None:
    """Raise what is wrong with a row, or give the radius of the rivals needed to be sure."""
    batch, claim = judge.batch, judge.claim
    if len(row.indices) != len(right):
        found = counted(len(row.indices), "index", "indices")
        raise Wrong("shape", f"the row has {found}, and k is {len(right)}")
    indices = legal_indices(row, batch.count, claim.index_base, batch.excluded(number))
    best, least = map(list, zip(*right))
    may_differ = claim.is_exact and not claim.canonical
    if indices == best or (may_differ and judge.are_tied(number, indices, best)):
        judge.check_distances(number, row, indices, dict(zip(indices, least)))
        return None

    true = judge.distances(number, indices, rivals or right)
    values = judge.check_distances(number, row, indices, true)
    taken = set(indices)
    left_out = [index for index in true if index not in taken]
    got = [true[index] for index in indices]
    # Usually each point may be computed at the right distance for its rank, and that settles it.
    spans = partial(judge.surely_spans, number)
    is_settled = (
        not claim.is_exact
        and all(map(spans, least, got))
        and all(true[index] > least[-1] or spans(least[-1], true[index]) for index in left_out)
    )
    low = 0.0 if is_settled else _check_order(judge, number, indices, left_out, true)
    _check_sorted(values, got)
    if claim.canonical:
        _check_ties(judge, number, indices, left_out)
    if rivals is None:
        if claim.canonical:  # any point left out may tie with one that came back
            return max(got)
        # A point that is surely nearer than another is truly nearer than that one's low.
        if low > least[-1] and not spans(low, least[-1]):
            return low
    for rank, (index, ideal) in enumerate(zip(indices, right)):
        if index != ideal.index and judge.is_much_farther(number, index, true[index], ideal):
            near, far = judge.measure(number, *ideal), judge.measure(number, index, true[index])
            raise _nearer(judge, "coarse", near, far, rank)
    return None


def _check_order(
    judge: Judge, number: int, indices: list[int], left_out: list[int], true: dict[int, float]
) -> float:
    """Raise if a point is surely nearer than one ahead of it. Give the greatest low at issue."""
    row = indices if judge.claim.is_exact else _out_of_order(indices, left_out, true)
    measures = judge.measures(number, {index: true[index] for index in row + left_out})
    returned = [measures.pop(index) for index in row]
    farthest = max(returned, key=Measure.earliest)
    missed = min(measures.values(), key=Measure.latest, default=None)
    if missed and missed.latest() < farthest.earliest():
        raise _nearer(judge, "missed", missed, farthest, indices.index(farthest.index))
    ahead = returned[0]
    for measure in returned:
        if measure.latest() < ahead.earliest():
            raise _nearer(judge, "unsorted", measure, ahead, indices.index(ahead.index))
        if ahead.earliest() < measure.earliest():
            ahead = measure
    return farthest.low


def _out_of_order(indices: list[int], left_out: list[int], true: dict[int, float]) -> list[int]:
    """The returned points that follow a farther one or precede a nearer one.

    A span holds its own distance, so under a float claim no other can be at fault.
    """
    distances = [true[index] for index in indices]
    rest = min(map(true.__getitem__, left_out), default=math.inf)
    most_so_far = accumulate(distances, max)
    least_from_here = reversed(list(accumulate(reversed(distances), min, initial=rest)))
    return [i for i, most, least in zip(indices, most_so_far, least_from_here) if least < most]


def _check_sorted(values: list[float], true: list[float]) -> None:
    """Rounding does not explain an order that the row's own distances and the truth both deny."""
    for rank in range(1, len(values)):
        if values[rank] < values[rank - 1] and true[rank] < true[rank - 1]:
            message = f"unsorted row: the distance {values[rank]!r} follows {values[rank - 1]!r}"
            raise Wrong("unsorted", message, rank=rank)


def _nearer(judge: Judge, kind: str, near: Measure, far: Measure, rank: int) -> Wrong:
    nearer, farther = judge.as_reported(near.distance), judge.as_reported(far.distance)
    message = (
        f"{_HEADLINES[kind]}: point {judge.name(near.index)}, at {nearer!r}, is nearer than "
        f"point {judge.name(far.index)}, at {farther!r}"
    )
    if nearer == farther:
        return Wrong(kind, f"{message}, by less than a float shows", rank=rank)
    up, down = judge.as_reported(near.high), judge.as_reported(far.low)
    allowed = leeway(nearer, up) + leeway(farther, down)
    return Wrong(kind, message, rank=rank, gap=farther - nearer, allowed=allowed)


def _check_ties(judge: Judge, number: int, indices: list[int], left_out: list[int]) -> None:
    tiers = tier_of(judge.batch, number, indices + left_out)
    latest: dict[int, int] = {}  # the last index from each tier
    for index in indices + left_out:  # those left out are in order, so `ahead` is in the row
        if (ahead := latest.get(tiers[index], -1)) > index:
            message = (
                f"tie order: points {judge.name(index)} and {judge.name(ahead)} are exactly as "
                "far, so the lower index comes first"
            )
            raise Wrong("tie order", message, rank=indices.index(ahead))
        latest[tiers[index]] = index


def _conventions(
    batch: Batch, k: int, truth: Truth, rows: list[Row], claim: Claim
) -> Iterator[Change]:
    """What else the answer might mean."""
    has_distances = rows[0].distances is not None
    yield from diagnoses.row_conventions(claim, has_distances)
    if claim.canonical:
        yield Change("canonical", False, "with ties in any order")

    def leaving_out(itself: Callable[[int, int], int | None]) -> diagnoses.Check:
        @cache
        def searched(base: int, *numbers: int) -> tuple[Batch, Truth]:
            other = _Excluding(batch, {number: itself(number, base) for number in numbers})
            return other, true_nearest(other, k, numbers)

        return lambda c, numbers: _findings(*searched(c.index_base, *numbers), rows, c, numbers)

    def absent_copy(number: int, base: int) -> int | None:
        taken = set(map(whole_number, rows[number].indices))
        return next((i for i, d in truth[number] if d == 0 and i + base not in taken), None)

    if batch.is_self:
        words = "if each point counts as its own neighbour"
        yield Change("check", leaving_out(lambda *_: None), words, "queries=points")
    elif k < batch.count and all(row[0].distance == 0 for row in truth.values()):
        words = "if the query itself is left out"
        if len(rows) == batch.count and all(batch.point(n) == batch.queries[n] for n in truth):
            yield Change("check", leaving_out(lambda number, _: number), words, "queries=None")
        yield Change("check", leaving_out(absent_copy), words, "one point at distance 0")
    if has_distances:  # knn and scikit-learn return them the other way round
        swapped = [Row(row.distances or (), row.indices) for row in rows]
        check = partial(_findings, batch, truth, swapped)
        yield Change("check", check, "with the two tables swapped", "indices come first")


class _Excluding(Batch):
    """A batch whose queries leave out other points than they did."""

    def __init__(self, batch: Batch, excluded: dict[int, int | None]) -> None:
        vars(self).update(vars(batch))
        self._excluded = excluded

    def excluded(self, number: int) -> int | None:
        return self._excluded[number]


def _overflow(batch: Batch, truth: Truth, claim: Claim, first: Finding) -> str | None:
    """Whether plain powers overflow on this query, with a fault that overflow would cause."""
    if first.kind not in ("index", "nan", "missed", "unsorted") and first.gap != math.inf:
        return None
    distance = truth[first.query or 0][-1].distance
    p, largest = float(batch.metric), claim.floats.largest
    if claim.is_exact or p == math.inf or not largest ** (1 / max(p, 1)) < distance <= largest:
        return None
    return f"{distance:.6g}**{p:g} overflows {claim.dtype}; divide the gaps by the largest first"
