"""The k nearest: `function(points, queries, k, p) -> (distances, indices)`."""

from dataclasses import dataclass
from typing import Any

from refknn.testing.checks.neighbors import check_neighbors
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC
from refknn.testing.tasks.exported_answers import judge_of, nearest_and_allowed, rows_key


@dataclass(frozen=True, repr=False)
class Neighbors(Call):
    """A program's line for a query holds k entries, nearest first."""

    task = "neighbors"
    since = 1
    claims = *ARITHMETIC, "score", "squared", "index_base", "canonical", "min_recall"
    checker = staticmethod(check_neighbors)

    def assertion(self, arguments: str) -> str:
        return f"testing.assert_neighbors({arguments})"

    def answer_key(self) -> dict[str, Any]:
        judge = judge_of(self)
        return rows_key(judge, *nearest_and_allowed(judge, self.k))
