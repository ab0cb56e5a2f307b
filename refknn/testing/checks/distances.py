"""Judging the distances that came with a row: first whether they are possible, then material."""

import math
from collections.abc import Mapping

from refknn.testing.checks.judge import NEVER_MATERIAL, Judge, conventions, leeway
from refknn.testing.checks.rows import Row, Wrong, as_scores
from refknn.testing.reports import quoted
from refknn.testing.rounding.tolerance import Span

_MATCH = 1e-5  # a point this much nearer than the farthest of its row counts as an exact match


class Distances:
    """One row's distances. Making one raises if any of them cannot have been computed."""

    def __init__(
        self, judge: Judge, number: int, row: Row, indices: list[int], true: Mapping[int, float]
    ) -> None:
        self._judge, self._number, self._row, self._indices = judge, number, row, indices
        self._form, self._floats = judge.tolerance.form, judge.claim.floats
        self._true = [true[index] for index in indices]
        self.scores = as_scores(row)
        # What each score stands for. Under 0/0 that is a convention's value, or infinity for NaN.
        self.computed = [self._computed(rank) for rank in range(len(self.scores))]

    def check_evidence(self) -> None:
        """Raise if a distance is materially wrong, though the arithmetic excuses it."""
        judge, farthest = self._judge, max(self._true, default=0.0)
        for rank, (value, distance) in enumerate(zip(self.computed, self._true)):
            if value == distance or abs(value - distance) < NEVER_MATERIAL * abs(distance):
                continue
            if judge.claim.is_exact or self._conventions(rank):
                continue
            # Any error is large beside the distance of an exact match, so that has another scale.
            scale = farthest if 0 <= distance <= _MATCH * farthest else distance
            scale = scale if distance else max(scale, judge.extent)
            if self._error(rank) > judge.material(self._number, self._indices[rank], scale):
                raise self._wrong("coarse", rank, self._span(rank))

    def _computed(self, rank: int) -> float:
        judge, score, distance = self._judge, self.scores[rank], self._true[rank]
        if allowed := self._conventions(rank):
            if math.isnan(score):
                return math.inf
            for value in allowed:
                if self._fits(rank, judge.tolerance.around(value)):
                    return value
            raise self._wrong("distance", rank, judge.tolerance.around(distance))
        if math.isnan(score):
            given = self._row.parts()["distances"][rank]
            raise Wrong("nan", f"the distance {quoted(given)} is not a number", rank=rank)
        value = self._form.distance(score)
        if judge.surely_spans(self._number, value, distance) or self._fits(rank, self._span(rank)):
            return value
        raise self._wrong("distance", rank, self._span(rank))

    def _conventions(self, rank: int) -> tuple[float, ...]:
        return conventions(self._judge.batch, self._number, self._indices[rank], self._true[rank])

    def _span(self, rank: int) -> Span:
        measure = self._judge.measure(self._number, self._indices[rank], self._true[rank])
        return measure.low, measure.high

    def _fits(self, rank: int, span: Span) -> bool:
        score = self.scores[rank]
        least, most = self._form.meant_by(score, self._row.error(rank), self._floats)
        if math.isinf(score) and self._judge.claim.is_exact and self._form.power != 2:
            least = most = self._form.distance(score)  # even the largest float is reported as is
        return least <= span[1] and span[0] <= most

    def _error(self, rank: int) -> float:
        """How far a score is from the true distance, beyond the digits that a file dropped."""
        score, dropped = self.scores[rank], self._row.error(rank)
        if math.isinf(score):
            least, most = self._form.meant_by(score, dropped, self._floats)
        else:
            least, most = sorted(map(self._form.distance, (score - dropped, score + dropped)))
        return max(least - self._true[rank], self._true[rank] - most)

    def _wrong(self, kind: str, rank: int, span: Span) -> Wrong:
        score, distance = self.scores[rank], self._true[rank]
        right, edge = map(self._form.of, (distance, span[self._form.distance(score) > distance]))
        excuse = " by over 1%, which rounding could explain" * (kind == "coarse")
        name = self._judge.name(self._indices[rank])
        message = f"wrong distance{excuse}: point {name} is at {right!r}, not {score!r}"
        allowed = leeway(right, edge) + self._row.error(rank)
        return Wrong(kind, message, rank=rank, gap=abs(score - right), allowed=allowed)
