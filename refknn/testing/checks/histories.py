"""Judging a store. Each search is a filtered search of the points that are live at the time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from refknn.metrics import Metric, as_metric
from refknn.testing.checks.check import Change, Check
from refknn.testing.checks.diagnoses import changed
from refknn.testing.checks.recall import SearchRecall
from refknn.testing.reports import Finding


@dataclass(frozen=True)
class HistoryCheck(Check):
    """The searches of one history, each of which has a check of one query."""

    unit = "search", "searches"

    metric: Metric
    searches: Sequence[Check]

    @property
    def terms(self) -> str:
        return f"{self.metric}, {self.claim}"

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        """The findings as far as the first failure, after which the store may hold anything."""
        for number in numbers:
            for finding in self.searches[number].findings([0]):
                yield replace(finding, query=number)
                if finding.is_failure:
                    return

    def recalls(self) -> list[SearchRecall]:
        return [recall for search in self.searches for recall in search.recalls()]

    def is_undefined(self, number: int) -> bool:
        return self.searches[number].is_undefined(0)

    def alternatives(self, suspect: int) -> Iterable[Change]:
        for change in self.searches[suspect].alternatives(0):
            yield change._replace(undo=change.undo and partial(_undone, change))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        claims = {name: value for name, value in options.items() if name != "metric"}
        searches = [search.with_options(options) for search in self.searches]
        metric = as_metric(options.get("metric", self.metric))
        return replace(self, claim=replace(self.claim, **claims), metric=metric, searches=searches)


def _undone(change: Change, history: HistoryCheck) -> HistoryCheck:
    return replace(history, searches=[changed(search, (change,)) for search in history.searches])
