"""The points in a ball: `function(points, queries, radius, p) -> (distances, indices)`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from refknn.testing.checks.check import Check
from refknn.testing.checks.radius import RadiusCheck
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.generators.simplifications import shorter
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC
from refknn.testing.tasks.neighbors import rows_key

_FEW_VALUES = 500  # in a case that is worth measuring again


@dataclass(frozen=True, repr=False)
class Radius(Call):
    """A program gets the radius in place of k. Its line holds any entries, in any order."""

    task = "radius"
    since = 1
    claims = *ARITHMETIC, "score", "squared", "index_base", "closed"
    checker = "check_radius"
    parameters = "points", "queries", "radius", "p"

    radius: float = 0.0

    def completed(self, given: Input, plan: Plan) -> Self:
        """The k-th neighbour of the first query is on the boundary."""
        truth = replace(self, query_rows=self.query_rows[:1]).truth()
        (kth,) = truth.distances(0, [truth.nearest([0])[0][self.k - 1]]).values()
        return replace(self, k=1, radius=self.claim.floats.rounded(kth))

    def examined(self, indices: Any, distances: Any = None) -> Check:
        return RadiusCheck.of(
            self.truth(), self.claim, indices, distances, given_radius=self.radius
        )

    def with_rows(self, rows: Rows) -> Iterator[Self]:
        """The radius stays, or it follows the point that was nearest to the boundary."""
        for case in super().with_rows(rows):
            yield case
            if len(rows) * len(rows[0]) <= _FEW_VALUES:
                pairs = zip(self._distances(), case._distances())
                was, now = min(pairs, key=lambda pair: abs(pair[0] - self.radius))
                for radius in now, self.radius * (now / was) if was else now:
                    if abs(radius) <= self.claim.floats.largest:
                        yield replace(case, radius=self.claim.floats.rounded(radius))

    def _distances(self) -> list[float]:
        return self.metric.distances(self.query_rows[0], self.point_rows)

    def small_edits(self) -> Iterator[Self]:
        rounded = map(self.claim.floats.rounded, shorter(self.radius))
        return (replace(self, radius=radius) for radius in rounded)

    def request(self) -> str:
        return protocol.request(self, [*self.shape[:3], self.radius], self.request_rows())

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        case = super().read(stored, **terms)
        return replace(case, radius=case.metric.as_radius(stored["radius"]))

    def answer_key(self) -> dict[str, Any]:
        numbers = range(len(self.query_rows))
        check = RadiusCheck(self.claim, numbers, self.truth(), (), self.radius)
        judge, balls, (low, high) = check.judge, check.balls(numbers), check.boundary
        near = judge.computed_within(dict.fromkeys(numbers, high))
        right = [set(map(judge.name, ball)) for ball in balls.values()]
        doubts = [(n, judge.name(m.index)) for n in numbers for m in near[n] if m.high >= low]
        optional = self.passing(doubts, [list(right[n] ^ {index}) for n, index in doubts])
        allowed = [
            [
                m
                for m in near[n]
                if judge.name(m.index) in right[n] or judge.name(m.index) in optional[n]
            ]
            for n in numbers
        ]
        required = [sorted(right[n] - optional[n]) for n in numbers]
        return {**rows_key(judge, list(balls.values()), allowed), "required": required}
