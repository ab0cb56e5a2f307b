"""What the checks share: the truth about some queries, and what a claim may make of it."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, NamedTuple

from refknn import neighbors
from refknn.batches import Batch, Question
from refknn.draws import Draws
from refknn.neighbors import Neighbor
from refknn.points import Point, as_integer
from refknn.testing.answers import Row, Wrong, legal_distances
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding
from refknn.testing.tolerances import Profile, Tolerance

Truth = dict[int, list[Neighbor]]  # by query number

TOO_COARSE = Fraction(101, 100)  # an excused error past this ratio is inconclusive


class Measure(NamedTuple):
    """A point's reported distance, and the span of values that the claim allows for it.

    Under exact arithmetic a span is that one float, and `tier` orders the points that share it.
    """

    index: int  # type: ignore[assignment]
    distance: float
    low: float
    high: float
    tier: int = 0

    def earliest(self) -> tuple[float, int]:
        """The least key by which it may be sorted."""
        return self.low, self.tier

    def latest(self) -> tuple[float, int]:
        """The greatest key by which it may be sorted."""
        return self.high, self.tier


def chosen_queries(batch: Batch, sample: int | None, seed: int) -> Sequence[int]:
    """The numbers of all the queries, or of a seeded sample of them."""
    numbers = range(len(batch.queries))
    if sample is None:
        return numbers
    return sorted(Draws(seed, "seed").shuffled(numbers)[: as_integer(sample, "sample", 1)])


def true_nearest(batch: Batch, k: int, numbers: Sequence[int]) -> Truth:
    """The k nearest points to these queries."""
    asked = [Question(batch.queries[number], batch.excluded(number), k) for number in numbers]
    return dict(zip(numbers, batch.answers(asked)))


def tier_of(batch: Batch, number: int, indices: Iterable[int]) -> dict[int, int]:
    """For each point, a number that rises with its true distance from the query."""
    points = {index: batch.point(index) for index in indices}
    tiers = neighbors.tiers(batch.metric, points, batch.queries[number], list(points))
    return {index: rank for rank, tier in enumerate(tiers) for index in tier}


class Judge:
    """Measures points for one claim."""

    def __init__(self, batch: Batch, claim: Claim) -> None:
        self.batch, self.claim = batch, claim
        self.tolerance = tolerance = Tolerance(claim, batch.metric, batch.dimension)
        self._of_point = cache(lambda index: tolerance.profile(batch.point(index)))
        self._of_query = cache(lambda number: tolerance.profile(batch.queries[number]))

    def distances(self, number: int, indices: list[int], known: list[Neighbor]) -> dict[int, float]:
        """The reported distance of each known neighbour, and of each of these points."""
        found = dict(known)
        if others := [index for index in indices if index not in found]:
            points = map(self.batch.point, others)
            found.update(
                zip(others, self.batch.metric.distances(self.batch.queries[number], points))
            )
        return found

    def measure(self, number: int, index: int, distance: float, tier: int = 0) -> Measure:
        """One point's measure."""
        span = self.tolerance.span(distance, self._of_query(number), self._of_point(index))
        return Measure(index, distance, *span, tier)

    def measures(self, number: int, distances: dict[int, float]) -> dict[int, Measure]:
        """Measures that can be compared with each other."""
        tiers = tier_of(self.batch, number, distances) if self.claim.is_exact else {}
        return {i: self.measure(number, i, d, tiers.get(i, 0)) for i, d in distances.items()}

    def contenders(self, truth: Truth) -> dict[int, list[Measure]]:
        """For each query, every point that may be computed to be among its nearest, in order."""
        highs = {n: max(self.measure(n, *pair).high for pair in row) for n, row in truth.items()}
        radii = {n: self.tolerance.reach(highs[n], self._of_query(n), self._worst) for n in truth}
        return {
            n: [m for m in self.measures(n, dict(row)).values() if m.low <= highs[n]]
            for n, row in self.batch.within(radii).items()
        }

    @cached_property
    def _worst(self) -> Profile:
        points = map(self.batch.point, range(self.batch.count))
        return Profile(*map(max, zip(*map(self.tolerance.profile, points))))

    def check_distances(
        self, number: int, row: Row, indices: list[int], true: dict[int, float]
    ) -> list[float]:
        """The row's distances, if each may have been computed for its point."""
        values, share, squared = (
            legal_distances(row),
            self.tolerance.least_share,
            self.claim.squared,
        )
        for rank, (index, value) in enumerate(zip(indices, values)):
            distance = true[index]
            if abs((_root(value) if squared else value) - distance) <= share * distance < math.inf:
                continue
            error = row.errors[rank] if row.errors else 0.0
            least, most = self._meant_by(value, error)
            _, _, low, high, _ = self.measure(number, index, distance)
            if least > high or most < (low if squared else max(low, 0.0)):
                edge = high if least > high else low
                right, edge = self.as_reported(distance), self.as_reported(edge)
                raise Wrong(
                    "distance",
                    f"wrong distance: point {self.name(index)} is at {right!r}, not {value!r}",
                    rank=rank,
                    gap=abs(value - right),
                    allowed=abs(edge - right) + error if edge != right else error,
                )
        return values

    def _meant_by(self, value: float, error: float) -> tuple[float, float]:
        """The least and the greatest distance that may be reported as this value."""
        floats = self.claim.floats
        if value == math.inf:
            if self.claim.is_exact and not self.claim.squared:
                return value, value
            value, error = floats.largest, 0.0
            return _root(value) if self.claim.squared else value, math.inf
        if not self.claim.squared:
            return value - error, value + error
        error += 2 * floats.unit * abs(value) + floats.tiniest  # squaring rounds, and so does _root
        return _root(value - error), _root(value + error)

    def compare(self, number: int, a: Point, b: Point, ratio: Fraction = Fraction(1)) -> int:
        """The sign of a's true distance from the query less `ratio` times b's."""
        query = [Fraction(x) for x in self.batch.queries[number]]
        stretched = tuple(q + ratio * (Fraction(x) - q) for q, x in zip(query, b))
        (first, second), _ = self.batch.metric.sizes(self.batch.queries[number], [a, stretched])
        return int(second < first) - int(first < second)

    def is_much_farther(self, number: int, a: Neighbor, b: Neighbor) -> bool:
        """Whether a is truly more than 1% farther from the query than b."""
        if sys.float_info.min < a.distance < 1.009 * b.distance < math.inf:
            return False
        first, second = self.batch.point(a.index), self.batch.point(b.index)
        return first != second and self.compare(number, first, second, TOO_COARSE) > 0

    def name(self, index: int) -> int:
        """The index as the implementation counts."""
        return index + self.claim.index_base

    def as_reported(self, distance: float) -> float:
        """The distance as the implementation reports it."""
        return distance * abs(distance) if self.claim.squared else distance

    def finding(self, wrong: Wrong, number: int, returned: Any, right: list[Neighbor]) -> Finding:
        """The finding, with the query, what came back and what is right."""
        expected: dict[str, Sequence[Any]] = {
            "indices": [self.name(index) for index, _ in right],
            "distances": [self.as_reported(distance) for _, distance in right],
        }
        point = self.batch.queries[number]
        return replace(
            wrong.finding, query=number, point=point, returned=returned, expected=expected
        )


def _root(square: float) -> float:
    """The square root, with the sign kept: the expansion can give a negative square."""
    return math.copysign(math.sqrt(abs(square)), square)
