"""What the claimed arithmetic may make of the true distances."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from refknn.testing.checks.truth import Truth, spread_out
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Wrong
from refknn.testing.rounding.tolerance import MATERIAL


class Measure(NamedTuple):
    """A point's reported distance, and the interval of values that the claim allows for it.

    Under exact arithmetic the interval is that one float, and `rank` orders the points at it.
    """

    index: int  # type: ignore[assignment]
    distance: float
    low: float
    high: float
    rank: int = 0

    def earliest(self) -> tuple[float, int]:
        """The least key by which it may be sorted."""
        return self.low, self.rank

    def latest(self) -> tuple[float, int]:
        """The greatest key by which it may be sorted."""
        return self.high, self.rank


class Judge:
    """Measures points for one claim."""

    def __init__(self, truth: Truth, claim: Claim) -> None:
        self.truth, self.claim, self.batch = truth, claim, truth.batch
        self.tolerance = claim.tolerance(truth.batch.metric, truth.batch.dimension)

    def measure(self, number: int, index: int) -> Measure:
        """One point's measure. To compare several under exact arithmetic, use `measures`."""
        distance = self.truth.distances(number, [index])[index]
        query, point = self.batch.queries[number], self.batch.point(index)
        return Measure(index, distance, *self.tolerance.interval(distance, query, point))

    def measures(self, number: int, indices: Iterable[int]) -> list[Measure]:
        """Measures that can be compared with each other."""
        query, point, interval = (
            self.batch.queries[number],
            self.batch.point,
            self.tolerance.interval,
        )
        found = [
            Measure(index, distance, *interval(distance, query, point(index)))
            for index, distance in self.truth.distances(number, indices).items()
        ]
        return self._ranked(number, found) if self.claim.is_exact else found

    def _ranked(self, number: int, measures: list[Measure]) -> list[Measure]:
        ranks = self.truth.ranks(number, (measure.index for measure in measures))
        return [measure._replace(rank=ranks[measure.index]) for measure in measures]

    def surely_allows(self, number: int, value: float, distance: float) -> bool:
        """A quick test that any point at this distance may be computed at this value."""
        query = self.batch.queries[number]
        return value == distance or self.tolerance.surely_allows(value, distance, query)

    def contenders(self, numbers: Sequence[int], thorough: bool = True) -> dict[int, list[Measure]]:
        """For each query, every point that may be computed to be among its k nearest, in order.

        Under some metrics it takes a look at every point to be thorough. Otherwise a far point is
        left out if its interval is much wider than those of the nearest, as a long vector's is.
        """
        nearest = self.truth.nearest(numbers)
        rows = {number: nearest[number][: self.truth.ks[number]] for number in numbers}
        highs = {n: max(m.high for m in self.measures(n, row)) for n, row in rows.items()}
        risks = None if thorough else {n: self._risk(row) for n, row in rows.items()}
        return self.computed_within(highs, risks)

    def allowed(self, numbers: Sequence[int]) -> dict[int, list[Measure]]:
        """For each query, the points that are among its k nearest in some legal answer."""
        found = self.contenders(numbers)
        for number, measures in found.items():
            threshold = sorted(map(Measure.latest, measures))[self.truth.places(number) - 1]
            found[number] = [m for m in measures if m.earliest() <= threshold]
        return found

    def computed_within(
        self, highs: dict[int, float], risks: dict[int, float] | None = None
    ) -> dict[int, list[Measure]]:
        """For each query, every point whose distance may be computed as at most a given value."""
        radii = {
            number: self.tolerance.search_radius(
                high, self.batch.queries[number], risks[number] if risks else self._overall_risk
            )
            for number, high in highs.items()
        }
        return {
            number: [m for m in self.measures(number, ball) if m.low <= highs[number]]
            for number, ball in self.truth.within(radii).items()
        }

    def _risk(self, indices: Iterable[int]) -> float:
        return self.tolerance.greatest_risk(map(self.batch.point, indices))

    @cached_property
    def _overall_risk(self) -> float:
        return 0.0 if self.claim.is_exact else self._risk(range(self.batch.count))

    # Material errors

    def material(self, number: int, index: int, distance: float) -> float:
        """The largest error in this point's distance that is not material."""
        query, point = self.batch.queries[number], self.batch.point(index)
        return self.tolerance.material(distance, query, point)

    def _material_in_ranking(self, number: int, index: int, distance: float) -> float:
        """The same where points are ranked. It is 0 if floats cannot show such an error."""
        error = min(self.material(number, index, distance), self.truth.gap(number) * MATERIAL)
        return error if error > math.ulp(distance) else 0.0

    def is_materially_farther(self, number: int, far: int, near: int) -> bool:
        """Whether it is a material error to return one point in place of the other."""
        true = self.truth.distances(number, [far, near])
        if (excess := true[far] - true[near]) < 0:  # rounding never reverses an order
            return False
        allowed = max(self._material_in_ranking(number, index, true[near]) for index in true)
        if allowed:
            return excess > allowed
        ranks = self.truth.ranks(number, [far, near])
        return ranks[far] > ranks[near]

    def narrowed(self, number: int, measures: list[Measure]) -> list[Measure]:
        """The measures, with intervals too narrow to overtake a point that is materially nearer."""
        if self.claim.is_exact:
            return measures
        found = []
        for index, distance, low, high, _ in measures:
            if not self.truth.conventions(number, index):
                half = self._material_in_ranking(number, index, distance) / 2
                low, high = max(low, distance - half), min(high, distance + half)
            found.append(Measure(index, distance, low, high))
        return self._ranked(number, found) if any(m.low == m.high for m in found) else found

    @cached_property
    def extent(self) -> float:
        """About how far apart the points are or, if they coincide, how far from the origin."""
        first, *others = map(self.batch.point, spread_out(range(self.batch.count), 16))
        *apart, norm = self.batch.metric.distances(first, [*others, (0.0,) * len(first)])
        return max(apart, default=0.0) or norm

    # In the implementation's own terms

    def name(self, index: int) -> int:
        """The point's id, or its index as the implementation counts."""
        return index + self.claim.index_base if self.truth.ids is None else self.truth.ids[index]

    def as_reported(self, distance: float) -> float:
        """The distance as the implementation reports it."""
        return self.tolerance.form.of(distance)

    def finding(self, wrong: Wrong, number: int, returned: Any, right: dict[int, float]) -> Finding:
        """The finding, with the query, what came back and the right neighbours."""
        expected: dict[str, Sequence[Any]] = {
            "indices": list(map(self.name, right)),
            "distances": list(map(self.as_reported, right.values())),
        }
        point = self.batch.queries[number]
        return replace(
            wrong.finding, query=number, point=point, returned=returned, expected=expected
        )


def leeway(value: float, edge: float) -> float:
    """How far it is from a value to an edge of its interval. Infinity is not moved by rounding."""
    return abs(edge - value) if math.isfinite(value) else 0.0
