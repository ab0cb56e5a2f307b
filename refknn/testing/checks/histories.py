"""Judging a store. Each search is a filtered search of the points that are live at the time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any, Self

from refknn.metrics import Metric, as_metric
from refknn.testing.checks.check import Change, Check
from refknn.testing.checks.diagnoses import changed
from refknn.testing.checks.neighbors import NeighborsCheck
from refknn.testing.checks.recall import SearchRecall
from refknn.testing.reports import Finding


class StoreSearches(NeighborsCheck):
    """Searches of a store whose contents do not change between them."""

    def _may_skip_itself(self, number: int) -> bool:
        return False  # histories ask for the points most likely to be lost, so this would mislead


@dataclass(frozen=True)
class HistoryCheck(Check):
    """The searches of one history. Those between two changes are the queries of one check."""

    unit = "search", "searches"

    metric: Metric
    checks: Sequence[Check]
    traits: Sequence[tuple[str, ...]]  # for each check: kinds of search that only a history has

    @property
    def terms(self) -> str:
        return f"{self.metric}, {self.claim}"

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        """For each search, which check it is in, and its number there."""
        return [(place, n) for place, check in enumerate(self.checks) for n in check.numbers]

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        """The findings as far as the first failure, after which the store may hold anything."""
        for place, group in groupby(numbers, lambda number: self._places[number][0]):
            number_of = {self._places[number][1]: number for number in group}
            found = self.checks[place].findings(list(number_of))
            for finding in sorted(found, key=lambda finding: finding.query or 0):
                yield replace(finding, query=number_of[finding.query or 0])
                if finding.is_failure:
                    return

    def recalls(self) -> list[SearchRecall]:
        return [
            recall._replace(traits=recall.traits + traits) if recall.traits else recall
            for check, traits in zip(self.checks, self.traits)
            for recall in check.recalls()
        ]

    def is_undefined(self, number: int) -> bool:
        place, query = self._places[number]
        return self.checks[place].is_undefined(query)

    def alternatives(self, suspect: int) -> Iterable[Change]:
        place, query = self._places[suspect]
        for change in self.checks[place].alternatives(query):
            yield change._replace(undo=change.undo and partial(_undone, change))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        claims = {name: value for name, value in options.items() if name != "metric"}
        checks = [check.with_options(options) for check in self.checks]
        metric = as_metric(options.get("metric", self.metric))
        return replace(self, claim=replace(self.claim, **claims), metric=metric, checks=checks)


def _undone(change: Change, history: HistoryCheck) -> HistoryCheck:
    return replace(history, checks=[changed(check, (change,)) for check in history.checks])
