"""What every check is: one answer and the terms on which it is judged, from which findings come."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.metrics import METRICS, Metric, as_metric
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.recall import SearchRecall, pooled, shortfalls
from refknn.testing.checks.truth import Truth, spread_out
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, quoted
from refknn.testing.rounding import rounding_of

_STORAGE_SAMPLE = 1 << 16  # coordinates
_TIE_SAMPLE = 16  # points


class Change(NamedTuple):
    """Other terms on which an answer might pass: other options, or a mistake that is undone."""

    words: str
    options: Mapping[str, Any] = {}
    undo: "Callable[[Any], Check | None] | None" = None  # gives None where it cannot apply
    advice: str | Option = ""  # for a mistake: what to do instead
    opening: str = ""  # of the diagnosis, in place of "passes"


@dataclass(frozen=True)
class Check(ABC):
    """An answer that has been read, and not yet judged."""

    unit: ClassVar[tuple[str, str]] = "query", "queries"

    claim: Claim
    numbers: Sequence[int]  # of the queries that are judged

    @property
    @abstractmethod
    def terms(self) -> str:
        """The metric and the claim, in words."""

    @abstractmethod
    def findings(self, numbers: Sequence[int]) -> Iterable[Finding]:
        """The first fault in the answer to each of these queries that has one, lazily."""

    def recalls(self) -> list[SearchRecall]:
        """The recall of each query, if the answer is approximate."""
        return []

    def is_undefined(self, number: int) -> bool:
        """Whether all of this query's distances are 0/0, so that any answer to it is legal."""
        return False

    def all_findings(self) -> Iterator[Finding]:
        """The faults of each query, and then those of the answer as a whole."""
        yield from self.findings(self.numbers)
        if self.claim.min_recall:
            yield from shortfalls(self.recalls(), self.claim.min_recall)
        if self.numbers and all(map(self.is_undefined, self.numbers)):
            yield Finding("undecided", "every distance is 0/0, so nothing could be checked")

    def report(self) -> Report:
        """The verdict, without a diagnosis."""
        findings = sorted(self.all_findings(), key=_seriousness)
        recall = pooled(self.recalls(), self.numbers) if self.recalls() else None
        return Report(findings, len(self.numbers), self.terms, recall=recall, unit=self.unit)

    # For a diagnosis

    def alternatives(self, suspect: int) -> Iterable[Change]:
        """What else the answer might mean, apart from its arithmetic, given a wrong query."""
        return ()

    def with_options(self, options: Mapping[str, Any]) -> "Check":
        """The check with these claims, or this metric. It raises if they make no sense together."""
        return replace(self, claim=replace(self.claim, **options))

    def screen(self) -> "Check | None":
        """A cheaper check, every failure of which is a failure of this one."""
        return None

    def hint(self, first: Finding) -> str | None:
        """A likely cause of the first failure, where no other terms make the answer pass."""
        return None


def _seriousness(finding: Finding) -> tuple[bool, bool, int]:
    return not finding.is_failure, finding.query is None, finding.query or 0


@dataclass(frozen=True)
class NoAnswer(Check):
    """The check of an answer that cannot be read, or that never came."""

    metric: Metric
    finding: Finding

    @property
    def terms(self) -> str:
        return f"{self.metric}, {self.claim}"

    def findings(self, numbers: Sequence[int]) -> Iterable[Finding]:
        return [self.finding]

    def with_options(self, options: Mapping[str, Any]) -> Check:
        return self


@dataclass(frozen=True)
class SearchCheck(Check):
    """The check of an answer that rests on searches of some points."""

    truth: Truth
    answer: Sequence[Any]  # an item for each query

    @classmethod
    def of(
        cls,
        truth: Truth,
        claim: Claim,
        *answer: Any,
        numbers: Sequence[int] | None = None,
        **fields: Any,
    ) -> Check:
        """The check of an answer as it came, on these queries or on all."""
        _refuse_misfit(truth, claim)
        numbers = range(len(truth.ks)) if numbers is None else numbers
        try:
            items = cls.read(len(truth.ks), *answer)
        except Wrong as wrong:
            return NoAnswer(claim, numbers, truth.batch.metric, wrong.finding)
        return cls(claim, numbers, truth, items, **fields)

    @staticmethod
    @abstractmethod
    def read(count: int, /, *answer: Any) -> Sequence[Any]:
        """The answer's item for each of `count` queries. It raises Wrong if there are none."""

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.truth, self.claim)

    @property
    def terms(self) -> str:
        return f"{self.truth.batch.metric}, {self.claim}"

    def is_undefined(self, number: int) -> bool:
        return self.truth.is_undefined(number)

    def with_options(self, options: Mapping[str, Any]) -> Self:
        claims, truth = dict(options), self.truth
        if "metric" in claims:
            truth = truth.variant(as_metric(claims.pop("metric")))
        claim = replace(self.claim, **claims)
        claim.form(truth.batch.metric, truth.batch.dimension)
        return replace(self, claim=claim, truth=truth)

    def conventions(self) -> Iterator[Change]:
        """The other way to count indices, and ties in any order."""
        if self.truth.ids is None:
            base = 1 - self.claim.index_base
            yield Change(f"with indices from {base}", {"index_base": base})
        if self.claim.canonical:
            yield Change("with ties in any order", {"canonical": False})

    def forms(self, metric: Metric, is_scored: bool) -> list[Change]:
        """Each form of score that the metric has. With no scores to judge, any one will do."""
        found = []
        for score, form in rounding_of(metric).forms(self.truth.batch.dimension).items():
            for squared in (False, True) if form.is_root else (False,):
                words: list[str] = []
                options: dict[str, Any] = {}
                if score != self.claim.score:
                    words.append(f"with {score} scores")
                    options["score"] = score
                if squared != self.claim.squared:
                    words.append(f"with {'squared' if squared else 'plain'} distances")
                    options["squared"] = squared
                found.append(Change(" and ".join(words), options))
        return found if is_scored else [min(found, key=lambda change: len(change.options))]

    def other_metrics(self, suspect: int, scores: list[float] | None = None) -> Iterator[Change]:
        """The other metrics, in each form, given all the scores that came back.

        Any indices pass under a metric by which nearly all points tie, as Hamming does on real
        numbers. Such a metric is offered only if the scores can bear it out.
        """
        are_telling = any(math.isfinite(score) and score not in (0, 1) for score in scores or ())
        own = self.truth.batch.metric
        # Whoever names a metric means it, so matching another is the bug, and no cure.
        opening = "" if own.is_lp else f"the answer is wrong for {own}, but would be right "
        for name, metric in sorted(METRICS.items(), key=lambda item: item[1].is_lp):
            if metric != own and (are_telling or self._ranks(metric, suspect)):
                for form in self.forms(metric, scores is not None):
                    words = " and ".join(filter(None, [f"under the {name} metric", form.words]))
                    yield Change(words, {"metric": name, **form.options}, opening=opening)

    def _ranks(self, metric: Metric, number: int) -> bool:
        """Whether the metric tells a sample of the points apart for this query."""
        truth = self.truth.variant(metric)
        sample = list(spread_out(range(truth.batch.count), _TIE_SAMPLE))
        distances = truth.distances(number, truth.defined(number, sample))
        return len(set(distances.values())) >= (2 if len(sample) <= 2 else 3)


def _refuse_misfit(truth: Truth, claim: Claim) -> None:
    """Raise if the claim makes no sense for this metric or these points."""
    batch = truth.batch
    claim.form(batch.metric, batch.dimension)
    if claim.index_base and truth.ids is not None:
        raise InvalidValue(Option("index_base", 1), " has no meaning with ", Option("ids"))
    if (held := claim.stored_range) is None:
        return
    # No verdict rests on this, so a sample is enough to show a caller's mistake.
    sample = map(batch.point, spread_out(range(batch.count), _STORAGE_SAMPLE // batch.dimension))
    if others := set().union(*sample, *batch.queries).difference(held):
        raise InvalidValue(
            Option("storage", claim.storage),
            f" holds the whole numbers from {held[0]} to {held[-1]}, and a coordinate is "
            f"{quoted(max(others))}; pass the points and queries as they are stored",
        )
