"""From findings to a report. A diagnosis is offered only if checking again bears it out."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

from refknn.inputs.errors import Message, Option
from refknn.metrics import METRICS, Metric
from refknn.search.batches import Batch
from refknn.testing.checks.judge import spread_out
from refknn.testing.checks.scope import Scope
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Verdict
from refknn.testing.rounding import rounding_of

Check = Callable[[Claim, Sequence[int]], Iterable[Finding]]  # judges these queries, lazily

_SAMPLE = 16  # points


class Change(NamedTuple):
    """Other terms for an answer: a new value for a field of the claim, or a new `check`."""

    field: str
    value: Any
    words: str
    option: str | Option = ""  # how the caller would ask for it, if it is no field of the claim

    def as_option(self) -> str | Option:
        """What the caller would write. A mistake, unlike a convention, has no option."""
        return self.option if self.option or self.field == "check" else Option(*self[:2])


Convention = Change | list[Change]  # a list of changes is tried only as a whole
_Choice = dict[str, Change]  # by field


def report(
    check: Check,
    claim: Claim,
    metric: Metric,
    numbers: Sequence[int],
    conventions: Callable[[], Iterable[Convention]],
    hint: Callable[[Finding], str | None] = lambda _: None,
) -> Report:
    """The verdict on the claim and, if that is "fail", the fewest changes that make it pass."""
    findings = sorted(check(claim, numbers), key=_seriousness)
    found = Report(findings, len(numbers), f"{metric}, {claim}")
    if found.verdict != "fail":
        return found
    failed = {finding.query for finding in findings if finding.is_failure}
    suspects = sorted(numbers, key=lambda number: number not in failed)
    coarser = list(_coarser(claim))

    def verdict(choice: _Choice) -> Verdict:
        fields = {name: change.value for name, change in choice.items()}
        other = partial(fields.pop("check", check), replace(claim, **fields))
        # Most changes explain nothing, and a few queries show that without work on all the others.
        few = (suspects[:count] for count in (1, 6) if count < len(suspects))
        is_refuted = any(_verdict(other(asked)) == "fail" for asked in few)
        return "fail" if is_refuted else _verdict(other(suspects))

    # What fails in the coarsest arithmetic fails in every other.
    coarsest = {change.field: change for change in coarser}
    plausible = [c for c in _choices(conventions()) if verdict(c | coarsest) != "fail"]
    choices = [choice | arithmetic for arithmetic, choice in product(_choices(coarser), plausible)]
    excuse = None
    for choice in sorted(choices, key=lambda choice: len(_effective(choice, claim))):
        changes = _effective(choice, claim)
        outcome = verdict(choice) if changes else "fail"
        if outcome == "pass":
            options = (change.as_option() for change in changes)
            proposed = dict(option for option in options if isinstance(option, Option))
            proposed = proposed if len(proposed) == len(changes) else {}  # a part would not pass
            return replace(found, diagnosis=Message("passes ", _worded(changes)), changes=proposed)
        if outcome == "inconclusive" and not excuse:
            excuse = Message("is excused ", _worded(changes), ", which is too coarse for this data")
    return replace(found, diagnosis=hint(findings[0]) or excuse)


def _seriousness(finding: Finding) -> tuple[bool, bool, int]:
    return not finding.is_failure, finding.query is None, finding.query or 0


def _choices(conventions: Iterable[Convention]) -> list[_Choice]:
    """Each set of conventions that gives no field two values, the empty one included."""
    choices: list[_Choice] = [{}]
    for convention in conventions:
        changes = convention if isinstance(convention, list) else [convention]
        more = {change.field: change for change in changes}
        choices += [choice | more for choice in choices if choice.keys().isdisjoint(more)]
    return choices


def _effective(choice: _Choice, claim: Claim) -> list[Change]:
    """The changes that give a field a new value."""
    return [c for c in choice.values() if c.field == "check" or c.value != getattr(claim, c.field)]


def _worded(changes: list[Change]) -> Message:
    words = " and ".join(change.words for change in changes)
    options = [part for c in changes if c.as_option() for part in (", ", c.as_option())]
    return Message(words, " (", *options[1:], ")") if options else Message(words)


def _verdict(findings: Iterable[Finding]) -> Verdict:
    """The verdict, without looking past the first failure."""
    verdict: Verdict = "pass"
    for finding in findings:
        if finding.is_failure:
            return "fail"
        verdict = "inconclusive"
    return verdict


def _coarser(claim: Claim) -> Iterator[Change]:
    """Arithmetic that excuses more, with the coarsest of each field last."""
    if claim.is_exact:
        yield Change("dtype", "float64", "as float64")
    if claim.formula == "direct":
        yield Change("formula", "expansion", "as the expansion formula")
    if claim.floats.bits > 24:
        yield Change("dtype", "float32", "as float32")


def other_base(claim: Claim) -> Change:
    """The other way to count indices."""
    base = 1 - claim.index_base
    return Change("index_base", base, f"with indices from {base}")


def forms(claim: Claim, metric: Metric, dimension: int, is_scored: bool) -> Iterator[list[Change]]:
    """Each form of score that the metric has. With no scores to judge, any one of them will do."""
    legal = [
        (score, squared)
        for score, form in rounding_of(metric).forms(dimension).items()
        for squared in (False, True)[: 1 + form.is_root]
    ]
    if not is_scored:
        legal = [own] if (own := (claim.score, claim.squared)) in legal else legal[:1]
    for score, squared in legal:
        yield [
            Change("score", score, f"with {score} scores"),
            Change("squared", squared, f"with {'squared' if squared else 'plain'} distances"),
        ]


def other_metrics(
    claim: Claim, batch: Batch, scores: Iterable[float] | None, under: Callable[[Metric], Check]
) -> Iterator[list[Change]]:
    """The other metrics, in each form, given all the scores that came back.

    Any indices pass under a metric by which nearly all points tie, as Hamming does on real numbers.
    Such a metric is offered only if the scores can bear it out.
    """
    is_telling = any(math.isfinite(score) and score not in (0, 1) for score in scores or ())
    for name, metric in sorted(METRICS.items(), key=lambda item: item[1].is_lp):
        if metric != batch.metric:
            check = under(metric) if is_telling else _unless_tied(batch, metric, under(metric))
            change = Change("check", check, f"under the {name} metric", Option("metric", name))
            for form in forms(claim, metric, batch.dimension, scores is not None):
                yield [change, *form]


def _unless_tied(batch: Batch, metric: Metric, check: Check) -> Check:
    """The check, which also fails if the metric hardly tells points apart for the first query."""

    @cache
    def tells_apart(number: int) -> bool:
        query, sample = batch.queries[number], spread_out(range(batch.count), _SAMPLE)
        points = [
            x for x in map(batch.point, sample) if not rounding_of(metric).conventions(query, x)
        ]
        return len(set(metric.distances(query, points))) >= (2 if len(sample) <= 2 else 3)

    tied = [Finding("tie order", "nearly all points tie")]
    return lambda claim, numbers: check(claim, numbers) if tells_apart(numbers[0]) else tied


def screened(
    check_in: Callable[[Scope], Check],
    everyone: Sequence[int],
    known: Callable[[int], Iterable[int]],
    scope: Scope,
) -> Check:
    """A check in a new scope, which searches only if the points already known show no failure."""
    few = replace(scope, candidates=lambda number: [*known(number), *scope.sample(number, _SAMPLE)])
    quick, whole = check_in(few), check_in(replace(scope, candidates=None))

    def check(claim: Claim, numbers: Sequence[int]) -> Iterator[Finding]:
        for asked in numbers[:1], everyone[:3], everyone:
            yield from (finding for finding in quick(claim, asked) if finding.is_failure)
        yield from whole(claim, numbers)

    return check
