"""A classifier: `function(points, labels, queries, k, p) -> predictions`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from refknn.inputs.options import as_integer
from refknn.inputs.points import as_sequence
from refknn.learn.knn import KNeighborsClassifier
from refknn.testing.checks.check import Check
from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.labels import LabelsCheck
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.reports import Wrong
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC, Answer, picked


@dataclass(frozen=True, repr=False)
class Labels(Call):
    """A program gets a line of labels after the points. Its line for a query is one label."""

    task = "labels"
    since = 1
    claims: ClassVar[tuple[str, ...]] = *ARITHMETIC, "weights"
    checker = "check_labels"
    parameters: ClassVar[tuple[str, ...]] = "points", "labels", "queries", "k", "p"
    returns: ClassVar[tuple[str, ...]] = ("predictions",)
    more_queries = 3

    label_row: tuple[Any, ...] = ()  # a label, or a regressor's target, for each point

    @property
    def labels(self) -> list[int]:
        return list(self.label_row)

    def completed(self, given: Input, plan: Plan) -> Self:
        """Many classes show a wrong neighbour best, and few a wrong count of votes."""
        if self.k < 3:
            classes = len(self.point_rows)
        else:
            classes = 2 if self.k > 256 else (2, 2, 3, 3, 4, 12)[given.draws.below(6)]
        return replace(self, label_row=tuple(given.draws.below(classes) for _ in self.point_rows))

    def examined(self, predictions: Any) -> Check:
        return LabelsCheck.of(self.truth(), self.claim, predictions, values=self.label_row)

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        labels = picked(self.label_row, kept) if name == "points" else self.label_row
        return (replace(case, label_row=labels) for case in super().keeping(name, kept))

    def small_edits(self) -> Iterator[Self]:
        labels = self.label_row
        for i, label in enumerate(labels[:40]):
            for plainer in self.plainer_labels(label):
                yield replace(self, label_row=(*labels[:i], plainer, *labels[i + 1 :]))

    def plainer_labels(self, label: Any) -> list[Any]:
        """What to try in place of a label, for a simpler case."""
        return list(range(min(label, 3)))

    def request_rows(self) -> Sequence[Sequence[Any]]:
        return [*self.point_rows, self.label_row, *self.query_rows]

    def read_reply(self, reply: str) -> Answer:
        rows, distances = protocol.entries(reply, len(self.query_rows), self.claim.floats)
        if distances or any(len(row) != 1 for row in rows):
            raise Wrong("shape", "each line of the reply must be one label")
        return [[label for (label,) in rows]]

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        return super().read(stored, **terms).with_stored_labels(stored)

    def with_stored_labels(self, stored: Mapping[str, Any]) -> Self:
        """The case with the labels among these stored fields, once checked."""
        labels, count = as_sequence(stored["labels"], "labels", "integers"), len(self.point_rows)
        as_integer(len(labels), "the number of labels", count, count)
        return replace(self, label_row=tuple(as_integer(label, "a label", 0) for label in labels))

    def answer_key(self) -> dict[str, Any]:
        model = KNeighborsClassifier(self.k, p=self.p, weights=self.claim.weights)
        alike = list(map(self._alike, self._voters()))
        doubts = [(n, label) for n, groups in enumerate(alike) for label in groups]
        passing = self.passing(doubts, [label for _, label in doubts])
        return {
            "predictions": model.fit(self.point_rows, self.label_row).predict(self.query_rows),
            "allowed": [
                sorted(label for first in firsts for label in groups[first])
                for groups, firsts in zip(alike, passing)
            ],
        }

    def tied(self) -> list[bool]:
        """For each query, whether more than one choice of neighbours is legal."""
        return [len(voters) > self.k for voters in self._voters()]

    def _voters(self) -> list[list[Measure]]:
        return list(Judge(self.truth(), self.claim).allowed(range(len(self.query_rows))).values())

    def _alike(self, voters: list[Measure]) -> dict[int, list[int]]:
        """The labels, in groups whose voters lie at the same places, each under its first."""
        places, groups = defaultdict(list), defaultdict(list)
        for voter in voters:
            places[self.label_row[voter.index]].append(self.point_rows[voter.index])
        for label, points in places.items():
            groups[tuple(points)].append(label)
        return {labels[0]: labels for labels in groups.values()}
