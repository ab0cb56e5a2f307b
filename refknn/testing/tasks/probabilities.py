"""Class probabilities: `function(points, labels, queries, k, p) -> a row for each query`."""

from dataclasses import dataclass, replace
from typing import Any, Self

from refknn.learn.knn import KNeighborsClassifier
from refknn.testing.checks.check import Check
from refknn.testing.checks.probabilities import ProbabilitiesCheck
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.tasks import protocol
from refknn.testing.tasks.case import Answer
from refknn.testing.tasks.labels import Labels


@dataclass(frozen=True, repr=False)
class Probabilities(Labels):
    """A row has a column for each label that occurs, in sorted order. So has a program's line."""

    task = "probabilities"
    since = 3
    checker = "check_probabilities"
    returns = ("probabilities",)
    more_queries = 1

    @property
    def classes(self) -> list[int]:
        return sorted(set(self.label_row))

    def completed(self, given: Input, plan: Plan) -> Self:
        """Labels may have gaps, and two digits, so that a label is not always its own column."""
        count, step = (2, 3, 4, 12, 12, 40)[given.draws.below(6)], 1 + given.draws.below(2)
        labels = given.draws.with_replacement(range(0, count * step, step), len(self.point_rows))
        return replace(self, label_row=tuple(labels))

    def examined(self, probabilities: Any) -> Check:
        fields: Any = {"values": self.label_row, "classes": self.classes}
        return ProbabilitiesCheck.of(self.truth(), self.claim, probabilities, **fields)

    def read_reply(self, reply: str) -> Answer:
        return [protocol.numbers(reply, len(self.query_rows), self.claim.floats)]

    def answer_key(self) -> dict[str, Any]:
        model = KNeighborsClassifier(self.k, p=self.p, weights=self.claim.weights)
        rows = model.fit(self.point_rows, self.label_row).predict_proba(self.query_rows)
        return {"probabilities": rows, "tied": self.tied()}
