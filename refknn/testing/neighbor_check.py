"""Judging k nearest neighbours.

A row is legal if each point can be given a value in its span so that the row is in order and no
point left out is lower. That is so unless some point is *surely nearer* than one ahead of it: its
whole span lies below the other's.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from refknn.batches import Batch
from refknn.neighbors import Neighbor
from refknn.testing import diagnoses
from refknn.testing.answers import Row, Wrong, as_rows, legal_indices, whole_number
from refknn.testing.claims import Claim
from refknn.testing.judges import Judge, Measure, Truth, chosen_queries, tier_of, true_nearest
from refknn.testing.reports import Finding, Report, counted
from refknn.work import Executor, Progress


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
    k, numbers = batch.legal_k(k), chosen_queries(batch, sample, seed)
    try:
        rows = as_rows(len(batch.queries), indices, distances, distance_errors)
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")
    truth = true_nearest(batch, k, numbers)
    return diagnoses.report(
        partial(_findings, batch, truth, rows),
        claim,
        batch.metric,
        len(numbers),
        diagnoses.row_conventions(claim, distances is not None),
        lambda: _self_diagnosis(batch, truth, rows, claim) or _overflow(batch, truth, claim),
    )


def assert_neighbors(*arguments: Any, **options: Any) -> None:
    """Raise AssertionError, with the report, unless `check_neighbors` gives "pass"."""
    __tracebackhide__ = True  # tells pytest to leave this frame out
    if not (report := check_neighbors(*arguments, **options)):
        raise AssertionError(str(report))


def _findings(batch: Batch, truth: Truth, rows: Sequence[Row], claim: Claim) -> Iterator[Finding]:
    judge = Judge(batch, claim)
    doubts: dict[int, float] = {}

    def judged(rivals: Truth, are_all: bool) -> Iterator[Finding]:
        for number, others in rivals.items():
            try:
                reach = _judge_row(judge, number, rows[number], truth[number], others, are_all)
            except Wrong as wrong:
                yield judge.finding(wrong, number, rows[number].parts(), truth[number])
            else:
                if reach is not None:
                    doubts[number] = reach

    yield from judged(truth, False)
    yield from judged(batch.within(doubts), True)


def _judge_row(
    judge: Judge,
    number: int,
    row: Row,
    right: list[Neighbor],
    rivals: list[Neighbor],
    are_all: bool,
) -> float | None:
    """Raise what is wrong with a row, or give the radius of the rivals needed to be sure."""
    batch, claim = judge.batch, judge.claim
    if len(row.indices) != len(right):
        found = counted(len(row.indices), "index", "indices")
        raise Wrong("shape", f"the row has {found}, and k is {len(right)}")
    indices = legal_indices(row, batch.count, claim.index_base, batch.excluded(number))
    true = judge.distances(number, indices, rivals)
    values = judge.check_distances(number, row, indices, true)
    if indices == [index for index, _ in right]:
        return None
    # Rounding never reverses an order, so a float claim can explain any that keeps these.
    if claim.is_exact or claim.canonical or [true[i] for i in indices] != [d for _, d in right]:
        measures = judge.measures(number, true)
        returned = [measures.pop(index) for index in indices]
        _check_order(judge, returned, list(measures.values()), values)
        if claim.canonical:
            _check_ties(judge, number, indices, list(measures))
        # A point that is surely nearer than another is truly nearer than that one's low.
        reach = max(m.distance if claim.canonical else m.low for m in returned)
        if not are_all and (claim.canonical or reach > right[-1].distance):
            return reach
    _check_coarseness(judge, number, [Neighbor(i, true[i]) for i in indices], right)
    return None


def _check_order(
    judge: Judge, returned: list[Measure], left_out: list[Measure], values: list[float]
) -> None:
    farthest = max(returned, key=Measure.earliest)
    missed = min(left_out, key=Measure.latest, default=None)
    if missed and missed.latest() < farthest.earliest():
        raise _nearer(judge, "missed", "missed a neighbour", missed, farthest, returned)
    farthest = returned[0]
    for rank, (before, measure) in enumerate(pairwise(returned), 1):
        farthest = max(farthest, before, key=Measure.earliest)
        if measure.latest() < farthest.earliest():
            raise _nearer(judge, "unsorted", "unsorted row", measure, farthest, returned)
        if values and values[rank] < values[rank - 1] and measure.distance < before.distance:
            message = f"unsorted row: the distance {values[rank]!r} follows {values[rank - 1]!r}"
            raise Wrong("unsorted", message, rank=rank)


def _nearer(
    judge: Judge, kind: str, headline: str, near: Measure, far: Measure, returned: list[Measure]
) -> Wrong:
    message = (
        f"{headline}: point {judge.name(near.index)}, at {near.distance!r}, is nearer than "
        f"point {judge.name(far.index)}, at {far.distance!r}"
    )
    if near.distance == far.distance:
        return Wrong(kind, f"{message}, by less than a float shows", rank=returned.index(far))
    gap, allowed = far.distance - near.distance, near.high - near.distance + far.distance - far.low
    return Wrong(kind, message, rank=returned.index(far), gap=gap, allowed=allowed)


def _check_ties(judge: Judge, number: int, indices: list[int], left_out: list[int]) -> None:
    tiers = tier_of(judge.batch, number, indices + left_out)
    latest: dict[int, int] = {}  # the last index returned from each tier
    for rank, index in enumerate(indices + left_out):
        if (ahead := latest.get(tiers[index], -1)) > index:
            message = (
                f"tie order: points {judge.name(index)} and {judge.name(ahead)} are exactly as "
                "far, so the lower index comes first"
            )
            raise Wrong("tie order", message, rank=indices.index(ahead))
        if rank < len(indices):
            latest[tiers[index]] = index


def _check_coarseness(
    judge: Judge, number: int, returned: list[Neighbor], right: list[Neighbor]
) -> None:
    for rank, (got, best) in enumerate(zip(returned, right)):
        if got.index != best.index and judge.is_much_farther(number, got, best):
            near, far = judge.measure(number, *best), judge.measure(number, *got)
            headline = "over 1% too far, which rounding could explain"
            raise _nearer(judge, "coarse", headline, near, far, [near] * rank + [far])


def _self_diagnosis(batch: Batch, truth: Truth, rows: list[Row], claim: Claim) -> str | None:
    """Whether the rows are right but for the queries themselves being in or out."""
    k, base, numbers = len(next(iter(truth.values()))), claim.index_base, list(truth)
    taken = {number: set(map(whole_number, rows[number].indices)) for number in numbers}
    if batch.is_self and any(number + base in taken[number] for number in numbers):
        batch = copy.copy(batch)
        batch.is_self = False
        findings = _findings(batch, true_nearest(batch, k, numbers), rows, claim)
        if diagnoses.verdict_of(findings) == "pass":
            return "passes if each point counts as its own neighbour (queries=points)"
    elif not batch.is_self and k < batch.count and all(r[0].distance == 0 for r in truth.values()):
        truth, rows = true_nearest(batch, k + 1, numbers), list(rows)
        for number, (indices, distances, errors) in ((n, rows[n]) for n in numbers):
            itself = next(
                i + base for i, _ in [*truth[number], (-2, 0)] if i + base not in taken[number]
            )
            distances = None if distances is None else [0.0, *distances]
            rows[number] = Row([itself, *indices], distances, errors and [0.0, *errors])
        if diagnoses.verdict_of(_findings(batch, truth, rows, claim)) == "pass":
            return "passes if the query itself is left out (queries=None)"
    return None


def _overflow(batch: Batch, truth: Truth, claim: Claim) -> str | None:
    """Whether plain powers overflow on the way to a right distance."""
    distance, p = max(row[-1].distance for row in truth.values()), float(batch.metric)
    if 1 < p < math.inf and distance > claim.floats.largest ** (1 / p) and not claim.is_exact:
        return (
            f"{distance:.6g}**{p:g} overflows {claim.dtype}; divide the gaps by the largest first"
        )
    return None
