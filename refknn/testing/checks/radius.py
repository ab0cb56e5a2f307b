"""Judging a radius search: every point surely inside the ball, and none that is surely outside."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from refknn.inputs.points import as_fraction, as_radius, is_infinity
from refknn.search.batches import Batch
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change
from refknn.testing.checks.judge import TOO_COARSE, Judge, Truth, leeway
from refknn.testing.checks.rows import Row, Wrong, as_rows, legal_indices
from refknn.testing.checks.tolerances import ORIGIN, Tolerance
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report


def check_radius(
    points: Any,
    queries: Any,
    radius: Any,
    indices: Any,
    distances: Any = None,
    *,
    p: Any = 2,
    dtype: str = "float64",
    formula: str = "direct",
    squared: bool = False,
    closed: bool | None = None,
    index_base: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Whether these are the points within the radius of each query, in any order.

    The radius is never squared. `closed=True` or `False` holds the answer to that ball wherever
    the arithmetic cannot round. Otherwise exact arithmetic is held to the closed ball, and floats
    may take a point on the boundary either way.

    >>> check_radius([[3, 4], [0, 1]], [[0, 0]], 5, [[1]], closed=True).diagnosis
    'passes as an open ball (closed=False)'
    """
    claim = Claim(dtype, formula, squared, index_base, closed=closed)
    batch = Batch(points, queries, p, executor, progress)
    reported = as_radius(radius)
    numbers = range(len(batch.queries))
    try:
        rows = as_rows(len(numbers), indices, distances)
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")
    truth = batch.within(dict.fromkeys(numbers, reported))
    check = partial(_findings, batch, radius, truth, rows)
    conventions = partial(_conventions, claim, distances is not None)
    return diagnoses.report(check, claim, batch.metric, numbers, conventions)


def _conventions(claim: Claim, has_distances: bool) -> Iterator[Change]:
    if claim.closed is False:
        yield Change("closed", True, "as a closed ball")
    else:
        yield Change("closed", False, "as an open ball")
    yield from diagnoses.row_conventions(claim, has_distances)


def _findings(
    batch: Batch,
    radius: Any,
    truth: Truth,
    rows: Sequence[Row],
    claim: Claim,
    numbers: Sequence[int],
) -> Iterator[Finding]:
    ball = _Ball(Judge(batch, claim), radius)
    for number in numbers:
        right = in_ball(truth[number], ball.radius, claim)
        try:
            ball.judge_row(number, rows[number], truth[number], [index for index, _ in right])
        except Wrong as wrong:
            yield ball.judge.finding(wrong, number, rows[number].parts(), right)


def in_ball(within: list[Neighbor], radius: float, claim: Claim) -> list[Neighbor]:
    """Those of the closed ball's points that are in the claimed ball."""
    return [n for n in within if claim.closed is not False or n.distance < radius]


def radius_span(judge: Judge, radius: Any) -> tuple[float, float]:
    """The values that the implementation may compare distances with."""
    # It is rounded, and perhaps raised to the power p, like a distance in one dimension.
    line = Tolerance(Claim(judge.claim.dtype), judge.batch.metric, 1)
    profile = ORIGIN if is_infinity(radius) else line.profile((as_fraction(radius, "radius"),))
    return line.span(as_radius(radius), ORIGIN, profile)


class _Ball:
    """Judges rows for one radius."""

    def __init__(self, judge: Judge, radius: Any) -> None:
        self.judge, self.radius = judge, as_radius(radius)
        self._exact = None if is_infinity(radius) else as_fraction(radius, "radius")
        self._low, self._high = radius_span(judge, radius)

    def judge_row(self, number: int, row: Row, near: list[Neighbor], right: list[int]) -> None:
        """Raise what is wrong with a row."""
        judge, batch = self.judge, self.judge.batch
        indices = legal_indices(row, batch.count, judge.claim.index_base, batch.excluded(number))
        true = judge.distances(number, indices, near)
        judge.check_distances(number, row, indices, true)
        excused = None
        for fault in self._faults(number, indices, right, true):
            if fault.finding.is_failure:
                raise fault
            excused = excused or fault
        if excused:
            raise excused

    def _faults(
        self, number: int, indices: list[int], right: list[int], true: dict[int, float]
    ) -> Iterator[Wrong]:
        """The points that were missed, nearest first, and then those that are too far."""
        for is_missed, these, others in (True, right, set(indices)), (False, indices, set(right)):
            for rank, index in enumerate(these):
                if index not in others and (
                    fault := self._fault(number, index, true[index], is_missed, rank)
                ):
                    yield fault

    def _fault(
        self, number: int, index: int, distance: float, is_missed: bool, rank: int
    ) -> Wrong | None:
        """What is wrong with leaving out a point of the ball, or with returning one outside it."""
        _, _, low, high, _ = self.judge.measure(number, index, distance)
        kind, headline = ("missed", "missed a neighbour") if is_missed else ("extra", "too far")
        place = f"point {self.judge.name(index)} is at {distance!r}; the radius is {self.radius!r}"
        if distance == self.radius:
            if self._is_held_to_boundary(number, index, is_missed, is_certain=low == high):
                return Wrong(kind, f"{headline}: {place}", rank=rank, gap=0.0, allowed=0.0)
            return None
        if is_missed:
            is_sure = high < self._low or self.radius == math.inf
            allowed = leeway(distance, high) + leeway(self.radius, self._low)
        else:
            is_sure = low > self._high
            allowed = leeway(distance, low) + leeway(self.radius, self._high)
        if not is_sure:
            if max(distance, self.radius) <= TOO_COARSE * Fraction(min(distance, self.radius)):
                return None
            kind, headline = "coarse", f"{headline} by over 1%, which rounding could explain"
        gap = abs(distance - self.radius)
        return Wrong(kind, f"{headline}: {place}", rank=rank, gap=gap, allowed=allowed)

    def _is_held_to_boundary(
        self, number: int, index: int, is_missed: bool, is_certain: bool
    ) -> bool:
        """Whether no rounding is allowed here, and the true distance agrees with the reported."""
        judge, claim = self.judge, self.judge.claim
        if self._exact is None:
            return is_missed  # every true distance is less than infinity
        query, point = judge.batch.queries[number], judge.batch.point(index)
        if claim.closed is None and not claim.is_exact:
            return False
        if not (is_certain or judge.tolerance.never_rounds(*query, *point, self._exact)):
            return False
        side = judge.compare(number, point, (Fraction(query[0]) + self._exact, *query[1:]))
        return side <= 0 if is_missed else side >= 0
