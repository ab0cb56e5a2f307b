"""Judging a radius search: every point surely inside the ball, and none that is surely outside."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from refknn.inputs.points import as_fraction, is_infinity
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change, Check, Convention
from refknn.testing.checks.distances import Distances
from refknn.testing.checks.judge import Judge, check_claim, conventions, leeway
from refknn.testing.checks.rows import Row, Wrong, as_rows, scores_in
from refknn.testing.checks.scope import Scope, as_scope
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
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    score: str = "distance",
    squared: bool = False,
    closed: bool | None = None,
    index_base: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Whether these are the points within the radius of each query, in any order.

    The radius is a plain distance, whatever the score. `closed=True` or `False` holds the answer
    to that ball wherever the arithmetic cannot round. Otherwise exact arithmetic is held to the
    closed ball, and floats may take a point on the boundary either way.

    >>> check_radius([[3, 4], [0, 1]], [[0, 0]], 5, [[1]], closed=True).diagnosis
    'passes as an open ball (closed=False)'
    """
    claim = Claim(dtype, formula, squared, index_base, closed=closed, storage=storage, score=score)
    scope = as_scope(points, queries, 1, as_metric(p, metric), executor, progress)
    batch, numbers = scope.batch, range(len(scope.batch.queries))
    check_claim(batch, claim)
    reported = batch.metric.as_radius(radius)
    try:
        rows = as_rows(len(numbers), indices, distances)
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")

    def check_in(scope: Scope) -> Check:
        return partial(_findings, radius, rows, scope)

    def known(number: int) -> list[int]:
        return [index for index, _ in scope.within({number: reported})[number]]

    def others() -> Iterator[Convention]:
        if claim.closed is False:
            yield Change("closed", True, "as a closed ball")
        else:
            yield Change("closed", False, "as an open ball")
        yield diagnoses.other_base(claim)
        scores = scores_in(rows)
        yield from diagnoses.forms(claim, batch.metric, batch.dimension, scores is not None)
        # Only dot has a negative radius, and some metric's ball holds every point, or none.
        if reported >= 0 and (scores or any(0 < len(row.indices) < batch.count for row in rows)):
            screened = partial(diagnoses.screened, check_in, numbers, known)
            yield from diagnoses.other_metrics(
                claim, batch, scores, lambda metric: screened(scope.under(metric))
            )

    return diagnoses.report(check_in(scope), claim, batch.metric, numbers, others)


def _findings(
    radius: Any, rows: Sequence[Row], scope: Scope, claim: Claim, numbers: Sequence[int]
) -> Iterator[Finding]:
    ball = _Ball(scope, claim, radius)
    for number, near in scope.within(dict.fromkeys(numbers, ball.radius)).items():
        right = in_ball(near, ball.radius, claim)
        try:
            ball.judge_row(number, rows[number], dict(right))
        except Wrong as wrong:
            yield ball.judge.finding(wrong, number, rows[number].parts(), right)


def in_ball(within: list[Neighbor], radius: float, claim: Claim) -> list[Neighbor]:
    """Those of the closed ball's points that are in the claimed ball."""
    return [n for n in within if claim.closed is not False or n.distance < radius]


def radius_span(judge: Judge, radius: Any) -> tuple[float, float]:
    """The values that the implementation may compare distances with."""
    reported = judge.batch.metric.as_radius(radius)
    if math.isinf(reported):
        return reported, reported
    return judge.tolerance.radius_span(reported, as_fraction(radius, "radius"))


class _Ball:
    """Judges rows for one radius."""

    def __init__(self, scope: Scope, claim: Claim, radius: Any) -> None:
        self._scope, self.judge = scope, scope.judge(claim)
        self.radius = scope.batch.metric.as_radius(radius)
        self._exact = None if is_infinity(radius) else as_fraction(radius, "radius")
        self._low, self._high = radius_span(self.judge, radius)

    def judge_row(self, number: int, row: Row, right: dict[int, float]) -> None:
        """Raise what is wrong with a row."""
        indices = self._scope.legal_indices(number, row, self.judge.claim.index_base)
        true = self._scope.distances(number, indices)
        distances = Distances(self.judge, number, row, indices, true)
        excused = None
        for fault in self._faults(number, true, distances.computed, right):
            if fault and fault.finding.is_failure:
                raise fault
            excused = excused or fault
        if excused:
            raise excused
        distances.check_evidence()

    def _faults(
        self,
        number: int,
        returned: dict[int, float],
        computed: list[float],
        right: dict[int, float],
    ) -> Iterator[Wrong | None]:
        """The points that were missed, nearest first, and then those that are too far."""
        for rank, (index, distance) in enumerate(right.items()):
            if index not in returned and self._scope.is_defined(number, Neighbor(index, distance)):
                yield self._fault(number, index, distance, True, rank)
        for rank, (index, distance) in enumerate(returned.items()):
            if allowed := conventions(self.judge.batch, number, index, distance):
                value = computed[rank] if computed else min(allowed)
                if self.judge.tolerance.around(value)[0] > self._high:
                    yield Wrong("extra", f"too far: {self._place(index, value)}", rank=rank)
            elif index not in right:
                yield self._fault(number, index, distance, False, rank)

    def _place(self, index: int, distance: float) -> str:
        return f"point {self.judge.name(index)} is at {distance!r}; the radius is {self.radius!r}"

    def _fault(
        self, number: int, index: int, distance: float, is_missed: bool, rank: int
    ) -> Wrong | None:
        """What is wrong with leaving out a point of the ball, or with returning one outside it."""
        _, _, low, high, _ = self.judge.measure(number, index, distance)
        kind, headline = ("missed", "missed a neighbour") if is_missed else ("extra", "too far")
        place, gap = self._place(index, distance), abs(distance - self.radius)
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
            if gap <= self.judge.material(number, index, min(distance, self.radius)):
                return None
            kind, headline = "coarse", f"{headline} by over 1%, which rounding could explain"
        return Wrong(kind, f"{headline}: {place}", rank=rank, gap=gap, allowed=allowed)

    def _is_held_to_boundary(
        self, number: int, index: int, is_missed: bool, is_certain: bool
    ) -> bool:
        """Whether no rounding is allowed here, and the true distance agrees with the reported."""
        judge, claim, radius = self.judge, self.judge.claim, self._exact
        if radius is None:
            return is_missed  # every true distance is less than infinity
        query, point = judge.batch.queries[number], judge.batch.point(index)
        if claim.closed is None and not claim.is_exact:
            return False
        if not (is_certain or judge.tolerance.never_rounds(query, point, radius)):
            return False
        distance = judge.batch.metric.spec(query, point)
        return bool(distance <= radius if is_missed else distance >= radius)
