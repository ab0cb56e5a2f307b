"""What the checks share: the truth about some queries, and what a claim may make of it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Point, as_integer
from refknn.learn.draws import Draws
from refknn.search.batches import Batch, Question
from refknn.search.neighbors import Neighbor
from refknn.spec.linear_scan import tied_groups
from refknn.testing.checks.rows import Wrong
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, quoted
from refknn.testing.rounding import rounding_of
from refknn.testing.rounding.tolerance import MATERIAL

Truth = dict[int, list[Neighbor]]  # by query number

NEVER_MATERIAL = float(MATERIAL) / 2  # of a distance, which is never more than twice its scale
_STORAGE_SAMPLE = 1 << 16  # coordinates


class Measure(NamedTuple):
    """A point's reported distance, and the span of values that the claim allows for it.

    Under exact arithmetic a span is that one float, and `rank` orders the points that have it.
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


def check_claim(batch: Batch, claim: Claim) -> None:
    """Raise if the claim makes no sense for this metric or these points."""
    claim.form(batch.metric, batch.dimension)
    if (held := claim.stored_range) is None:
        return
    # No verdict rests on this, so a sample is enough to show a caller's mistake.
    sample = map(batch.point, spread_out(range(batch.count), _STORAGE_SAMPLE // batch.dimension))
    if others := set().union(*sample, *batch.queries).difference(held):
        raise InvalidValue(
            Option("storage", claim.storage),
            f" holds the whole numbers from {held[0]} to {held[-1]}, and a coordinate is "
            f"{quoted(max(others))}; pass the points and queries as they are stored",
        )


def spread_out(items: Sequence[int], count: int, start: int = 0) -> Sequence[int]:
    """At most `count` of the items, evenly spaced; but at least one, if there are any."""
    step = math.ceil(len(items) / max(count, 1)) or 1
    return items[start % step :: step]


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


def true_distances(batch: Batch, number: int, indices: Iterable[int]) -> dict[int, float]:
    """The reported distance of each point from a query."""
    places, place_of = _distinct(batch, indices)
    distances = batch.metric.distances(batch.queries[number], places) if places else []
    return {index: distances[place] for index, place in place_of.items()}


def true_ranks(batch: Batch, number: int, indices: Iterable[int]) -> dict[int, int]:
    """For each point, a number that rises with its true distance from a query."""
    places, place_of = _distinct(batch, indices)
    keys = batch.metric.keys(batch.queries[number], places)[0] if places else []
    groups = tied_groups(dict(enumerate(keys)))
    ranks = {place: rank for rank, group in enumerate(groups) for place in group}
    return {index: ranks[place] for index, place in place_of.items()}


def _distinct(batch: Batch, indices: Iterable[int]) -> tuple[list[Point], dict[int, int]]:
    """The distinct points, so that duplicates are measured once; and each index's position."""
    places: dict[Point, int] = {}
    place_of = {index: places.setdefault(batch.point(index), len(places)) for index in indices}
    return list(places), place_of


def conventions(batch: Batch, number: int, index: int, distance: float) -> tuple[float, ...]:
    """The values at which a point may rank if its formula gives 0/0, and otherwise none."""
    if distance != rounding_of(batch.metric).undefined:  # which spares reading the point
        return ()
    return rounding_of(batch.metric).conventions(batch.queries[number], batch.point(index))


class Judge:
    """Measures points for one claim. A query goes by its number, and a point by its index."""

    def __init__(self, batch: Batch, claim: Claim, ids: Sequence[int] | None = None) -> None:
        self.batch, self.claim, self._ids = batch, claim, ids
        self.tolerance = claim.tolerance(batch.metric, batch.dimension)

    def measure(self, number: int, index: int, distance: float) -> Measure:
        """One point's measure."""
        query, point = self.batch.queries[number], self.batch.point(index)
        return Measure(index, distance, *self.tolerance.span(distance, query, point))

    def measures(self, number: int, distances: Mapping[int, float]) -> dict[int, Measure]:
        """Measures that can be compared with each other."""
        found = {index: self.measure(number, index, d) for index, d in distances.items()}
        if not self.claim.is_exact:
            return found
        ranks = true_ranks(self.batch, number, distances)
        return {index: measure._replace(rank=ranks[index]) for index, measure in found.items()}

    def narrowed(self, number: int, measure: Measure) -> Measure:
        """The measure, with a span too narrow to overtake a point that is materially nearer."""
        index, distance, low, high, rank = measure
        if low == high or conventions(self.batch, number, index, distance):
            return measure
        half = self.material(number, index, distance) / 2
        return Measure(index, distance, max(low, distance - half), min(high, distance + half), rank)

    def surely_spans(self, number: int, value: float, distance: float) -> bool:
        """A quick test that any point at this distance may be computed at this value."""
        query = self.batch.queries[number]
        return value == distance or self.tolerance.surely_spans(value, distance, query)

    def contenders(self, truth: Truth, thorough: bool = True) -> dict[int, list[Measure]]:
        """For each query, every point that may be computed to be among its nearest, in order.

        Under some metrics it takes a look at every point to be thorough. Otherwise a far point is
        left out if its span is much wider than those of the nearest, as a very long vector's is.
        """
        highs, radii = {}, {}
        for number, row in truth.items():
            highs[number] = high = max(self.measure(number, *pair).high for pair in row)
            risk = self._overall_risk if thorough else self._risk(index for index, _ in row)
            radii[number] = self.tolerance.search_radius(high, self.batch.queries[number], risk)
        return {
            number: [m for m in self.measures(number, dict(row)).values() if m.low <= highs[number]]
            for number, row in self.batch.within(radii).items()
        }

    def _risk(self, indices: Iterable[int]) -> float:
        return self.tolerance.greatest_risk(map(self.batch.point, indices))

    @cached_property
    def _overall_risk(self) -> float:
        return 0.0 if self.claim.is_exact else self._risk(range(self.batch.count))

    def is_much_farther(self, number: int, index: int, distance: float, best: Neighbor) -> bool:
        """Whether this point is materially farther from the query than the best."""
        if distance - best.distance < NEVER_MATERIAL * abs(best.distance):
            return False
        far, near = self.batch.point(index), self.batch.point(best.index)
        query, distances = self.batch.queries[number], (distance, best.distance)
        return far != near and self.tolerance.is_much_farther(query, far, near, distances)

    def material(self, number: int, index: int, distance: float) -> float:
        """The largest error in this point's distance that is not material."""
        query, point = self.batch.queries[number], self.batch.point(index)
        return self.tolerance.material(distance, query, point)

    @cached_property
    def extent(self) -> float:
        """About how far apart the points are or, if they coincide, how far from the origin."""
        first, *others = map(self.batch.point, spread_out(range(self.batch.count), 16))
        *apart, norm = self.batch.metric.distances(first, [*others, (0.0,) * len(first)])
        return max(apart, default=0.0) or norm

    def name(self, index: int) -> int:
        """The point's id, or its index as the implementation counts."""
        return index + self.claim.index_base if self._ids is None else self._ids[index]

    def as_reported(self, distance: float) -> float:
        """The distance as the implementation reports it."""
        return self.tolerance.form.of(distance)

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
    return abs(edge - value) if math.isfinite(value) else 0.0
