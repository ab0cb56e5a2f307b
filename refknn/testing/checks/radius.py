"""Judging a radius search: every point certainly inside the ball, and none certainly outside."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from refknn.inputs.options import is_infinity
from refknn.inputs.points import as_fraction
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.testing.checks.check import Change, SearchCheck
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.distances import Distances
from refknn.testing.checks.judge import leeway
from refknn.testing.checks.rows import Row, as_rows, legal_indices, scores_in
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong
from refknn.testing.rounding.tolerance import MATERIAL, Interval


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
    claim = Claim.among(locals())
    truth = Truth.of(points, queries, 1, as_metric(p, metric), executor, progress)
    truth.batch.metric.as_radius(radius)
    return diagnosed(RadiusCheck.of(truth, claim, indices, distances, given_radius=radius))


@dataclass(frozen=True)
class RadiusCheck(SearchCheck):
    """The answer has a `Row` for each query."""

    given_radius: Any

    @staticmethod
    def read(count: int, /, *answer: Any) -> list[Row]:
        return as_rows(count, *answer)

    @cached_property
    def radius(self) -> float:
        """The radius, rounded as distances are."""
        return self.truth.batch.metric.as_radius(self.given_radius)

    @cached_property
    def boundary(self) -> Interval:
        """The values that the implementation may compare distances with."""
        if math.isinf(self.radius):
            return self.radius, self.radius
        exact = as_fraction(self.given_radius, "radius")
        return self.judge.tolerance.radius_interval(self.radius, exact)

    def balls(self, numbers: Sequence[int]) -> dict[int, dict[int, float]]:
        """The points in each query's ball, which is open if the claim says so."""
        closed = self.truth.within(dict.fromkeys(numbers, self.radius))
        if self.claim.closed is not False:
            return closed
        return {n: {i: d for i, d in ball.items() if d < self.radius} for n, ball in closed.items()}

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        for number, right in self.balls(numbers).items():
            try:
                self._check_row(number, right)
            except Wrong as wrong:
                yield self.judge.finding(wrong, number, self.answer[number].parts(), right)

    def _check_row(self, number: int, right: dict[int, float]) -> None:
        indices = legal_indices(self.judge, number, self.answer[number])
        distances = Distances(self.judge, number, self.answer[number], indices)
        faults = list(filter(None, self._faults(number, indices, distances.computed, right)))
        if faults:
            raise max(faults, key=lambda fault: fault.finding.is_failure)
        distances.check_evidence()

    def _faults(
        self, number: int, indices: list[int], computed: list[float], right: dict[int, float]
    ) -> Iterator[Wrong | None]:
        """The points that were missed, nearest first, and then those that are too far."""
        returned = set(indices)
        for rank, index in enumerate(right):
            if index not in returned and not self.truth.conventions(number, index):
                yield self._fault(number, index, rank, is_missed=True)
        for rank, index in enumerate(indices):
            if allowed := self.truth.conventions(number, index):
                value = computed[rank] if computed else min(allowed)
                if self.judge.tolerance.around(value)[0] > self.boundary[1]:
                    yield Wrong("extra", f"too far: {self._place(index, value)}", rank=rank)
            elif index not in right:
                yield self._fault(number, index, rank, is_missed=False)

    def _place(self, index: int, distance: float) -> str:
        return f"point {self.judge.name(index)} is at {distance!r}; the radius is {self.radius!r}"

    def _fault(self, number: int, index: int, rank: int, is_missed: bool) -> Wrong | None:
        """What is wrong with leaving out a point of the ball, or with returning one outside it."""
        _, distance, low, high, _ = self.judge.measure(number, index)
        kind, headline = ("missed", "missed a neighbour") if is_missed else ("extra", "too far")
        place, gap = self._place(index, distance), abs(distance - self.radius)
        if distance == self.radius:
            if self._is_held_to_boundary(number, index, is_missed, is_certain=low == high):
                return Wrong(kind, f"{headline}: {place}", rank=rank, gap=0.0, allowed=0.0)
            return None
        least, most = self.boundary
        if is_missed:
            is_certain = high < least or self.radius == math.inf
            allowed = leeway(distance, high) + leeway(self.radius, least)
        else:
            is_certain = low > most
            allowed = leeway(distance, low) + leeway(self.radius, most)
        if not is_certain:
            immaterial = self.judge.material(number, index, min(distance, self.radius))
            if gap <= min(immaterial, self.truth.gap(number) * MATERIAL or math.inf):
                return None
            kind, headline = "coarse", f"{headline} by over 1%, which rounding could explain"
        return Wrong(kind, f"{headline}: {place}", rank=rank, gap=gap, allowed=allowed)

    def _is_held_to_boundary(
        self, number: int, index: int, is_missed: bool, is_certain: bool
    ) -> bool:
        """Whether no rounding is allowed here, and the true distance agrees with the reported."""
        if is_infinity(self.given_radius):
            return is_missed  # every true distance is less than infinity
        if self.claim.closed is None and not self.claim.is_exact:
            return False
        batch, radius = self.truth.batch, as_fraction(self.given_radius, "radius")
        query, point = batch.queries[number], batch.point(index)
        if not (is_certain or self.judge.tolerance.never_rounds(query, point, radius)):
            return False
        distance = batch.metric.spec(query, point)
        return bool(distance <= radius if is_missed else distance >= radius)

    def screen(self) -> Self | None:
        return replace(self, truth=self.truth.screen) if self.truth.screen else None

    def alternatives(self, suspect: int) -> Iterator[Change]:
        if self.claim.closed is False:
            yield Change("as a closed ball", {"closed": True})
        else:
            yield Change("as an open ball", {"closed": False})
        yield from self.conventions()
        scores = scores_in(self.answer)
        yield from self.forms(self.truth.batch.metric, scores is not None)
        # Only dot has a negative radius, and some metric's ball holds every point, or none.
        is_partial = any(0 < len(row.indices) < self.truth.count for row in self.answer)
        if self.radius >= 0 and (scores or is_partial):
            yield from self.other_metrics(suspect, scores)
