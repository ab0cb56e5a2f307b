"""From findings to a report. A diagnosis is offered only if checking again bears it out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from refknn.inputs.errors import Message, Option
from refknn.metrics.minkowski import Lp
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Verdict

Check = Callable[[Claim, Sequence[int]], Iterable[Finding]]  # judges these queries, lazily


class Change(NamedTuple):
    """Other terms for an answer: a new value for a field of the claim, or a new `check`."""

    field: str
    value: Any
    words: str
    option: str = ""  # how the caller would ask for it, if it is no field of the claim

    def as_option(self) -> str | Option:
        """What the caller would write."""
        return self.option or Option(self.field, self.value)


def report(
    check: Check,
    claim: Claim,
    metric: Lp,
    numbers: Sequence[int],
    conventions: Callable[[], Iterable[Change]],
    hint: Callable[[Finding], str | None] = lambda _: None,
) -> Report:
    """The verdict on the claim and, if that is "fail", the fewest changes that would mend it."""
    findings = sorted(check(claim, numbers), key=lambda f: (not f.is_failure, f.query))
    found = Report(findings, len(numbers), f"{metric}, {claim}")
    if found.verdict != "fail":
        return found
    failed = {finding.query for finding in findings if finding.is_failure}
    suspects = sorted(numbers, key=lambda number: number not in failed)
    excuse = None
    for chosen in _choices([*conventions(), *_coarser(claim, metric)]):
        fields = {change.field: change.value for change in chosen}
        other_check = fields.pop("check", check)
        verdict = _verdict(other_check, replace(claim, **fields), suspects)
        words = " and ".join(change.words for change in chosen)
        options = [part for change in chosen for part in (", ", change.as_option())][1:]
        if verdict == "pass":
            return replace(found, diagnosis=Message(f"passes {words} (", *options, ")"))
        if verdict == "inconclusive" and not excuse:
            excuse = Message(
                f"is excused {words} (", *options, "), which is too coarse for this data"
            )
    return replace(found, diagnosis=hint(findings[0]) or excuse)


def _choices(changes: list[Change]) -> Iterator[tuple[Change, ...]]:
    """Each set of changes that gives no field two values, the smallest first."""
    for count in range(1, len(changes) + 1):
        for chosen in combinations(changes, count):
            if len({change.field for change in chosen}) == count:
                yield chosen


def _verdict(check: Check, claim: Claim, suspects: list[int]) -> Verdict:
    """The verdict, without looking past the first failure."""
    verdict: Verdict = "pass"
    # Most changes mend nothing, and one query shows that without a search for all the others.
    for numbers in suspects[:1], suspects[1:]:
        for finding in check(claim, numbers):
            if finding.is_failure:
                return "fail"
            verdict = "inconclusive"
    return verdict


def row_conventions(claim: Claim, has_distances: bool) -> Iterator[Change]:
    """The other ways to write indices and distances."""
    base = 1 - claim.index_base
    yield Change("index_base", base, f"with indices from {base}")
    if has_distances:
        kind = "plain" if claim.squared else "squared"
        yield Change("squared", not claim.squared, f"with {kind} distances")


def _coarser(claim: Claim, metric: Lp) -> Iterator[Change]:
    if claim.is_exact:
        yield Change("dtype", "float64", "as float64")
    if claim.formula == "direct" and metric.p == 2:
        yield Change("formula", "expansion", "as the expansion formula")
    if claim.floats.bits > 24:
        yield Change("dtype", "float32", "as float32")
