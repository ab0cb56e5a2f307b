"""Judging the distances that came with a row: first whether they are possible, then material."""

import math

from refknn.testing.checks.judge import Judge, leeway
from refknn.testing.checks.rows import Row
from refknn.testing.reports import Wrong, quoted
from refknn.testing.rounding.tolerance import IMMATERIAL, Interval

_MATCH = 1e-5  # a point this much nearer than the farthest of its row counts as an exact match


def are_surely_right(judge: Judge, number: int, row: Row, indices: list[int]) -> bool:
    """A quick test that `Distances` would find nothing. For 0/0 it takes only the spec's value."""
    if row.distances is None:
        return True
    values, form = row.scores(), judge.tolerance.form
    if not form.is_plain:
        values = list(map(form.distance, values))
    are_known = judge.batch.metric.has_exact_floats and row.errors is None  # from the search
    if are_known and values == list(judge.truth.distances(number, indices).values()):
        return True
    points = list(map(judge.batch.point, indices))
    if not (doubted := judge.tolerance.doubted(values, judge.batch.queries[number], points)):
        return True
    true = judge.truth.distances(number, [indices[rank] for rank in doubted]).values()
    return all(
        (values[rank] == distance and row.errors is None)
        or (
            _is_close(values[rank], distance)
            and judge.surely_allows(number, values[rank], distance)
            and not judge.truth.conventions(number, indices[rank])
        )
        for rank, distance in zip(doubted, true)
    )


def _is_close(value: float, distance: float) -> bool:
    """Whether the error cannot be material, since a distance is at most twice its scale."""
    return value == distance or abs(value - distance) < IMMATERIAL * abs(distance)


class Distances:
    """One row's distances. Making one raises if any of them cannot have been computed."""

    def __init__(self, judge: Judge, number: int, row: Row, indices: list[int]) -> None:
        self._judge, self._number, self._row, self._indices = judge, number, row, indices
        self._form, self._floats = judge.tolerance.form, judge.claim.floats
        self._true = list(judge.truth.distances(number, indices).values())
        self.scores = row.scores()
        # What each score stands for. Under 0/0 that is a convention's value, or infinity for NaN.
        self.computed = [self._computed(rank) for rank in range(len(self.scores))]

    def check_evidence(self) -> None:
        """Raise if a distance is materially wrong, though rounding could explain it."""
        judge, farthest = self._judge, max(self._true, default=0.0)
        for rank, (value, distance) in enumerate(zip(self.computed, self._true)):
            if _is_close(value, distance) or judge.claim.is_exact or self._conventions(rank):
                continue
            # Any error is large beside the distance of an exact match, so that has another scale.
            scale = farthest if 0 <= distance <= _MATCH * farthest else distance
            scale = scale if distance else max(scale, judge.extent)
            if self._error(rank) > judge.material(self._number, self._indices[rank], scale):
                raise self._wrong("coarse", rank, self._interval(rank))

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
            raise not_a_number(self._row, rank)
        value = self._form.distance(score)
        is_allowed = judge.surely_allows(self._number, value, distance)
        if is_allowed or self._fits(rank, self._interval(rank)):
            return value
        raise self._wrong("distance", rank, self._interval(rank))

    def _conventions(self, rank: int) -> tuple[float, ...]:
        return self._judge.truth.conventions(self._number, self._indices[rank])

    def _interval(self, rank: int) -> Interval:
        measure = self._judge.measure(self._number, self._indices[rank])
        return measure.low, measure.high

    def _fits(self, rank: int, interval: Interval) -> bool:
        score = self.scores[rank]
        least, most = self._form.meant_by(score, self._row.error(rank), self._floats)
        if math.isinf(score) and self._judge.claim.is_exact and self._form.power != 2:
            least = most = self._form.distance(score)  # even the largest float is reported as is
        return least <= interval[1] and interval[0] <= most

    def _error(self, rank: int) -> float:
        """How far a score is from the true distance, beyond the digits that a file dropped."""
        score, dropped = self.scores[rank], self._row.error(rank)
        if math.isinf(score):
            least, most = self._form.meant_by(score, dropped, self._floats)
        else:
            least, most = sorted(map(self._form.distance, (score - dropped, score + dropped)))
        return max(least - self._true[rank], self._true[rank] - most)

    def _wrong(self, kind: str, rank: int, interval: Interval) -> Wrong:
        score, distance, (low, high) = self.scores[rank], self._true[rank], interval
        right = self._form.of(distance)
        edge = self._form.of(high if self._form.distance(score) > distance else low)
        excuse = " by over 1%, which rounding could explain" if kind == "coarse" else ""
        name = self._judge.name(self._indices[rank])
        message = f"wrong distance{excuse}: point {name} is at {right!r}, not {score!r}"
        allowed = leeway(right, edge) + self._row.error(rank)
        return Wrong(kind, message, rank=rank, gap=abs(score - right), allowed=allowed)


def check_quantized(judge: Judge, number: int, row: Row, indices: list[int]) -> None:
    """Raise unless the row is sorted by its own scores. They are not held to the true distances."""
    scores, last = row.scores(), -math.inf
    for rank, score in enumerate(scores):
        if not (math.isfinite(score) or judge.truth.conventions(number, indices[rank])):
            raise not_a_number(row, rank)
        value = math.inf if math.isnan(score) else judge.tolerance.form.distance(score)
        if value < last:
            raise unsorted(scores, rank)
        last = value


def not_a_number(row: Row, rank: int) -> Wrong:
    """The fault of a distance that is no number."""
    given = quoted(row.parts()["distances"][rank])
    return Wrong("nan", f"the distance {given} is not a number", rank=rank)


def unsorted(scores: list[float], rank: int) -> Wrong:
    """The fault of a score that should not follow the one before it."""
    message = f"unsorted row: the distance {scores[rank]!r} follows {scores[rank - 1]!r}"
    return Wrong("unsorted", message, rank=rank)
