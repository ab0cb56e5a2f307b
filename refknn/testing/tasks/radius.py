"""The points in a ball: `function(points, queries, radius, p) -> (distances, indices)`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from refknn.metrics import as_metric
from refknn.search.batches import Batch
from refknn.search.neighbors import Neighbor
from refknn.testing.checks.judge import true_nearest
from refknn.testing.checks.radius import check_radius, in_ball, radius_span
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.generators.simplifications import shorter
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC
from refknn.testing.tasks.exported_answers import excused, judge_of, rows_key

_FEW_VALUES = 500  # in a case that is worth measuring again


@dataclass(frozen=True, repr=False)
class Radius(Call):
    """A program gets the radius in place of k. Its line holds any entries, in any order."""

    task = "radius"
    since = 1
    claims = *ARITHMETIC, "score", "squared", "index_base", "closed"
    assumed: ClassVar[Mapping[str, Any]] = {"closed": True}
    checker = staticmethod(check_radius)
    parameters = "points", "queries", "radius", "p"

    radius: float = 0.0

    @classmethod
    def made(cls, given: Input, plan: Plan) -> Self:
        """The k-th neighbour of the first query is on the boundary."""
        name, catches, p, points, queries, k, _ = given
        kth = true_nearest(Batch(points, queries[:1], p), k, [0])[0][-1]
        radius = plan.claim.floats.rounded(kth.distance)
        return cls(name, catches, plan.claim, p, points, queries, radius=radius)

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
        return as_metric(self.p).distances(self.query_rows[0], self.point_rows)

    def plainer(self) -> Iterator[Self]:
        rounded = map(self.claim.floats.rounded, shorter(self.radius))
        return (replace(self, radius=radius) for radius in rounded)

    def request(self) -> str:
        return protocol.request(self, [*self.shape[:3], self.radius], self.request_rows())

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        return replace(
            super().read(stored, **terms), radius=as_metric(terms["p"]).as_radius(stored["radius"])
        )

    def answer_key(self) -> dict[str, Any]:
        judge, numbers = judge_of(self), range(len(self.query_rows))
        low, high = radius_span(judge, self.radius)
        closed = judge.batch.within(dict.fromkeys(numbers, self.radius))
        truth = {n: in_ball(row, self.radius, self.claim) for n, row in closed.items()}
        # These are the contenders if a k-th neighbour were on the boundary.
        near = judge.contenders({n: [Neighbor(0, high)] for n in numbers})
        right = [{judge.name(index) for index, _ in row} for row in truth.values()]
        doubts = [(n, judge.name(m.index)) for n in numbers for m in near[n] if m.high >= low]
        optional = excused(self, doubts, [list(right[n] ^ {index}) for n, index in doubts])
        either = [right[n] | optional[n] for n in numbers]
        allowed = [[m for m in near[n] if judge.name(m.index) in either[n]] for n in numbers]
        required = [sorted(right[n] - optional[n]) for n in numbers]
        return {**rows_key(judge, truth, allowed), "required": required}
