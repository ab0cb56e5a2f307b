"""The k nearest: `function(points, queries, k, p) -> (distances, indices)`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from refknn.testing.checks.check import Check
from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.neighbors import NeighborsCheck
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC

RIGHT_ORDER = "it must return the distances first"


@dataclass(frozen=True, repr=False)
class Neighbors(Call):
    """A program's line for a query holds k entries, nearest first."""

    task = "neighbors"
    since = 1
    claims = *ARITHMETIC, "score", "squared", "index_base", "canonical", "min_recall", "quantized"
    checker = "assert_neighbors"

    def examined(self, indices: Any, distances: Any = None) -> Check:
        return NeighborsCheck.of(
            self.truth(), self.claim, indices, distances, right_order=RIGHT_ORDER
        )

    def answer_key(self) -> dict[str, Any]:
        return nearest_key(Judge(self.truth(), self.claim), range(self.shape.queries))


def nearest_key(judge: Judge, numbers: Sequence[int]) -> dict[str, Any]:
    """Each query's k nearest points, and every point that may be returned in their place."""
    allowed = judge.allowed(numbers)
    return rows_key(judge, list(map(judge.truth.neighbors, numbers)), allowed.values())


def rows_key(
    judge: Judge, right: list[dict[int, float]], allowed: Iterable[list[Measure]]
) -> dict[str, Any]:
    """The right rows and the allowed points, in the claim's conventions."""
    name, interval = judge.name, judge.tolerance.form.reported_interval
    return {
        "indices": [list(map(name, row)) for row in right],
        "distances": [list(map(judge.as_reported, row.values())) for row in right],
        "allowed": [
            [[name(m.index), *interval(m.low, m.high, judge.claim.floats)] for m in measures]
            for measures in allowed
        ],
    }
