"""Each point's k nearest others: `function(points, k, p) -> (distances, indices)`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from refknn.inputs.options import as_count
from refknn.inputs.points import Points
from refknn.testing.checks.check import Check
from refknn.testing.checks.neighbors import NeighborsCheck
from refknn.testing.checks.truth import Truth
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.tasks.neighbors import RIGHT_ORDER, Neighbors

# Every point is a query, so the work grows as the square of the points. Only a few cases are large.
_WORK, _LARGE_WORK = 300_000, 15_000_000
_LARGE = "many-points", "recall", "data"  # recipes


@dataclass(frozen=True, repr=False)
class Graph(Neighbors):
    """A program gets the points again as its queries, and leaves point i out of line i."""

    task = "graph"
    since = 3
    parameters = "points", "k", "p"

    def __post_init__(self) -> None:
        object.__setattr__(self, "query_rows", self.point_rows)  # the fields are frozen

    def truth(self) -> Truth:
        table: Any = Points if self.all_floats else tuple
        return Truth.of(table(self.point_rows), None, self.k, self.metric)

    def examined(self, indices: Any, distances: Any = None) -> Check:
        advice: Any = {"right_order": RIGHT_ORDER, "self_advice": "it must be left out"}
        return NeighborsCheck.of(self.truth(), self.claim, indices, distances, **advice)

    @classmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        found = {}
        for draft in plan.drafts():
            points, dimension, _, k = draft.shape
            is_large = draft.recipe.name in _LARGE and draft.metric == plan.metrics[0]
            affordable = math.isqrt((_LARGE_WORK if is_large else _WORK) // (dimension + 10))
            points = min(max(2, min(points, affordable)), plan.most.points, plan.most.queries)
            if points > 1:
                shape = Shape(points, dimension, points, min(k, points - 1))
                draft = plan.draft(draft.recipe, shape, draft.metric)
                found[draft.name] = draft
        return list(found.values())

    @classmethod
    def made(cls, draft: Draft, plan: Plan) -> Self:
        """Some of the recipe's queries become points, and half of the cases get duplicates."""
        given = plan.input(draft)
        rows, below = list(given.points), given.draws.below
        for query in given.queries[: len(rows) // 5]:
            rows[below(len(rows))] = query
        for _ in range(1 + len(rows) // 4 if below(2) else 0):
            rows[below(len(rows))] = rows[below(len(rows))]
        terms = given.name, given.catches, plan.claim, given.p
        return cls(*terms, tuple(rows), (), given.k, all_floats=not plan.claim.is_exact)

    def lengths(self) -> dict[str, int]:
        return {"k": self.k, "points": len(self.point_rows)}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        return (case for case in super().keeping(name, kept) if case.k < len(case.point_rows))

    def rows(self) -> Rows:
        return self.point_rows

    def request_rows(self) -> Rows:
        return self.point_rows + self.query_rows

    def checked_names(self) -> list[str]:
        return ["points", "None", "k", "indices", "distances"]

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        case = super().read({**stored, "queries": stored["points"]}, **terms)
        as_count(case.k, len(case.point_rows) - 1)
        return case
