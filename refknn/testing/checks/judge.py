"""What the checks share: the truth about some queries, and what a claim may make of it."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from refknn.inputs.points import Point, as_integer
from refknn.learn.draws import Draws
from refknn.search import neighbors
from refknn.search.batches import Batch, Question
from refknn.search.neighbors import Neighbor
from refknn.testing.checks.rows import Row, Wrong, legal_distances
from refknn.testing.checks.tolerances import Profile, Tolerance
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding

Truth = dict[int, list[Neighbor]]  # by query number

TOO_COARSE = Fraction(101, 100)  # an excused error past this ratio is inconclusive
_SURELY_CLOSE = 1.009  # normal floats within this ratio are within that one before rounding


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
    count = as_integer(sample, "sample", 1)
    return sorted(Draws(seed, "seed").shuffled(numbers)[:count])


def true_nearest(batch: Batch, k: int, numbers: Sequence[int]) -> Truth:
    """The k nearest points to these queries."""
    asked = [Question(batch.queries[number], batch.excluded(number), k) for number in numbers]
    return dict(zip(numbers, batch.answers(asked)))


def tier_of(batch: Batch, number: int, indices: Iterable[int]) -> dict[int, int]:
    """For each point, a number that rises with its true distance from the query."""
    points = {index: batch.point(index) for index in indices}
    places = list(set(points.values()))  # copies are measured once
    tiers = neighbors.tied_groups(batch.metric, places, batch.queries[number], range(len(places)))
    rank_of = {places[place]: rank for rank, tier in enumerate(tiers) for place in tier}
    return {index: rank_of[point] for index, point in points.items()}


class Judge:
    """Measures points for one claim. A query goes by its number, and a point by its index."""

    def __init__(self, batch: Batch, claim: Claim) -> None:
        self.batch, self.claim = batch, claim
        self.tolerance = Tolerance(claim, batch.metric, batch.dimension)
        self._profiles: dict[Point, Profile] = {}

    def _profile(self, point: Point) -> Profile:
        if (profile := self._profiles.get(point)) is None:
            profile = self._profiles[point] = self.tolerance.profile(point)
        return profile

    def distances(self, number: int, indices: list[int], known: list[Neighbor]) -> dict[int, float]:
        """The reported distance of each known neighbour, and of each of these points."""
        found = dict(known)
        if others := {index: self.batch.point(index) for index in indices if index not in found}:
            places = list(set(others.values()))  # copies are measured once
            of = dict(zip(places, self.batch.metric.distances(self.batch.queries[number], places)))
            found.update((index, of[point]) for index, point in others.items())
        return found

    def are_tied(self, number: int, first: list[int], second: list[int]) -> bool:
        """Whether the two rows are exactly as far as each other at every rank."""
        point = self.batch.point
        pairs = {(point(i), point(j)) for i, j in zip(first, second) if i != j}
        places = list({place for a, b in pairs if a != b for place in (a, b)})
        sizes, _ = self.batch.metric.keys(self.batch.queries[number], places)
        size_of = dict(zip(places, sizes))
        return all(a == b or size_of[a] == size_of[b] for a, b in pairs)

    def measure(self, number: int, index: int, distance: float) -> Measure:
        """One point's measure."""
        query, point = self.batch.queries[number], self.batch.point(index)
        low, high = self.tolerance.span(distance, self._profile(query), self._profile(point))
        return Measure(index, distance, low, high)

    def measures(self, number: int, distances: dict[int, float]) -> dict[int, Measure]:
        """Measures that can be compared with each other."""
        if self.claim.is_exact:
            tiers = tier_of(self.batch, number, distances)
            return {i: Measure(i, d, d, d, tiers[i]) for i, d in distances.items()}
        return {i: self.measure(number, i, d) for i, d in distances.items()}

    def surely_spans(self, number: int, value: float, distance: float) -> bool:
        """A quick test that any point at this distance may be computed at this value."""
        share = self.tolerance.least_share
        if value == distance or abs(value - distance) <= share * distance < math.inf:
            return True
        query = self._profile(self.batch.queries[number])
        return self.tolerance.surely_spans(value, distance, query)

    def contenders(self, truth: Truth) -> dict[int, list[Measure]]:
        """For each query, every point that may be computed to be among its nearest, in order."""
        highs = {n: max(self.measure(n, *pair).high for pair in row) for n, row in truth.items()}
        radii = {n: self.tolerance.reach(highs[n], self.batch.queries[n]) for n in truth}
        return {
            n: [m for m in self.measures(n, dict(row)).values() if m.low <= highs[n]]
            for n, row in self.batch.within(radii).items()
        }

    def check_distances(
        self, number: int, row: Row, indices: list[int], true: dict[int, float]
    ) -> list[float]:
        """The row's distances, if each may have been computed for its point."""
        values = legal_distances(row)
        plain = map(_root, values) if self.claim.squared else values
        for rank, (index, value) in enumerate(zip(indices, plain)):
            if not self.surely_spans(number, value, true[index]):
                measure = self.measure(number, index, true[index])
                self._check_distance(measure, values[rank], row.error(rank), rank)
        return values

    def _check_distance(self, measure: Measure, value: float, error: float, rank: int) -> None:
        low = measure.low if self.claim.squared else max(measure.low, 0.0)
        least, most = self._meant_by(value, error)
        if least <= measure.high and low <= most:
            return
        right = self.as_reported(measure.distance)
        edge = self.as_reported(measure.high if value > right else low)
        raise Wrong(
            "distance",
            f"wrong distance: point {self.name(measure.index)} is at {right!r}, not {value!r}",
            rank=rank,
            gap=abs(value - right),
            allowed=leeway(right, edge) + error,
        )

    def _meant_by(self, value: float, error: float) -> tuple[float, float]:
        """The least and the greatest distance that may be reported as this value.

        For -inf the greatest is -inf or NaN, and neither reaches a span.
        """
        floats, squared = self.claim.floats, self.claim.squared
        if value == math.inf:
            if squared:
                return _root(floats.largest), value
            return value if self.claim.is_exact else floats.largest, value
        if not squared:
            return value - error, value + error
        error += 2 * floats.unit * abs(value) + floats.tiniest  # squaring rounds, and so does this
        return _root(value - error), _root(value + error)

    def compare(self, number: int, a: Point, b: Point, ratio: Fraction = Fraction(1)) -> int:
        """The sign of a's true distance from the query less `ratio` times b's."""
        query = self.batch.queries[number]
        centre = [Fraction(x) for x in query]
        stretched = tuple(q + ratio * (Fraction(x) - q) for q, x in zip(centre, b))
        (first, second), _ = self.batch.metric.keys(query, [a, stretched])
        return int(second < first) - int(first < second)

    def is_much_farther(self, number: int, index: int, distance: float, best: Neighbor) -> bool:
        """Whether this point is truly more than 1% farther from the query than the best."""
        if sys.float_info.min < distance < _SURELY_CLOSE * best.distance:
            return False
        first, second = self.batch.point(index), self.batch.point(best.index)
        return first != second and self.compare(number, first, second, TOO_COARSE) > 0

    def name(self, index: int) -> int:
        """The index as the implementation counts."""
        return index + self.claim.index_base

    def as_reported(self, distance: float) -> float:
        """The distance as the implementation reports it."""
        if not self.claim.squared:
            return distance
        square = distance * abs(distance)
        short = float(f"{square:.15g}")  # so that the root of 2 gives back 2.0
        return short if _root(short) == distance else square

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


def leeway(value: float, edge: float) -> float:
    """How far it is from a value to an edge of its span. Infinity is not moved by rounding."""
    return abs(edge - value) if value < math.inf else 0.0


def _root(square: float) -> float:
    """The square root, with the sign kept: the expansion can give a negative square."""
    return math.copysign(math.sqrt(abs(square)), square)
