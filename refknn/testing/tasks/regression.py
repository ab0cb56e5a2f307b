"""A regressor: `function(points, targets, queries, k, p) -> predictions`."""

from dataclasses import dataclass, replace
from typing import Any, Self

from refknn.inputs.labels import as_targets
from refknn.learn.knn import KNeighborsRegressor
from refknn.testing.checks.check import Check
from refknn.testing.checks.regression import RegressionCheck
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.reports import Wrong
from refknn.testing.tasks import protocol
from refknn.testing.tasks.case import Answer
from refknn.testing.tasks.labels import Labels


@dataclass(frozen=True, repr=False)
class Regression(Labels):
    """A program gets a line of targets after the points. Its line for a query is one number."""

    task = "regression"
    since = 3
    checker = "check_regression"
    parameters = "points", "targets", "queries", "k", "p"
    more_queries = 1

    @property
    def targets(self) -> list[float]:
        return list(self.label_row)

    def completed(self, given: Input, plan: Plan) -> Self:
        """Targets at even steps have few sums, so that even hundreds of ties can be searched."""
        step = (1, 1 / 8, 1 / 4 if self.claim.is_exact else 1 / 10)[given.draws.below(3)]
        levels = [self.claim.floats.rounded(float(level * step)) for level in range(-8, 24)]
        if step == 1:  # to catch code that gives the mean the type of the targets
            levels = list(map(int, levels))
        targets = given.draws.with_replacement(levels, len(self.point_rows))
        return replace(self, label_row=tuple(targets))

    def examined(self, predictions: Any) -> Check:
        return RegressionCheck.of(self.truth(), self.claim, predictions, values=self.label_row)

    def plainer_labels(self, label: Any) -> list[Any]:
        return [type(label)(plainer) for plainer in (0, 1, round(label))]

    def read_reply(self, reply: str) -> Answer:
        rows = protocol.numbers(reply, len(self.query_rows), self.claim.floats)
        if any(len(row) != 1 for row in rows):
            raise Wrong("shape", "each line of the reply must be one number")
        return [[mean for (mean,) in rows]]

    def with_stored_labels(self, stored: Any) -> Self:
        targets = as_targets(stored["targets"], "targets", len(self.point_rows))
        row = tuple(target if isinstance(target, int) else float(target) for target in targets)
        return replace(self, label_row=row)

    def answer_key(self) -> dict[str, Any]:
        model = KNeighborsRegressor(self.k, p=self.p, weights=self.claim.weights)
        predictions = model.fit(self.point_rows, self.label_row).predict(self.query_rows)
        return {"predictions": predictions, "tied": self.tied()}
