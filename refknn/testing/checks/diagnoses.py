"""Why an answer fails. A diagnosis is offered only if the answer then passes its check."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.testing.checks.check import Change, Check, NoAnswer
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Verdict

Diagnosis = tuple[Change, ...]


def diagnosed(check: Check) -> Report:
    """The verdict and, if that is "fail", the fewest changes that make the answer pass."""
    report = check.report()
    if report.verdict != "fail":
        return report
    diagnosis, verdict = closest_fit(check, report)
    if verdict == "pass":
        return with_diagnosis(report, diagnosis)
    hint = check.hint(report.findings[0])
    if verdict == "inconclusive" and not hint:
        no_cure = ", but the data needs more precision than that"
        hint = Message("rounding could explain this ", _worded(diagnosis), no_cure)
    return replace(report, diagnosis=hint)


def closest_fit(check: Check, report: Report) -> tuple[Diagnosis, Verdict]:
    """The fewest changes with which a failing answer passes, or else is inconclusive."""
    failed = {finding.query for finding in report.findings if finding.is_failure}
    if not (suspects := sorted(check.numbers, key=lambda number: number not in failed)):
        return (), "fail"
    # What fails in the least precise arithmetic fails in every other.
    arithmetics = _combinations(_less_precise(check.claim))
    meanings = [
        meaning
        for meaning in _combinations(check.alternatives(suspects[0]))
        if verdict_with(check, meaning + arithmetics[-1], suspects) != "fail"
    ]
    closest: tuple[Diagnosis, Verdict] = (), "fail"
    diagnoses = (meaning + arithmetic for arithmetic, meaning in product(arithmetics, meanings))
    for diagnosis in sorted(filter(None, diagnoses), key=_size):
        verdict = verdict_with(check, diagnosis, suspects)
        if verdict == "pass":
            return diagnosis, verdict
        # Half precision could explain almost any error, so it is named only if it is enough.
        if verdict == "inconclusive" and not (closest[0] or "storage" in options_of(diagnosis)):
            closest = diagnosis, verdict
    return closest


def options_of(diagnosis: Diagnosis) -> dict[str, Any]:
    """The claims and the metric that it changes."""
    return {name: value for change in diagnosis for name, value in change.options.items()}


def changed(check: Check, diagnosis: Diagnosis) -> Check:
    """The check after these changes. A mistake that cannot apply to this answer is passed over."""
    if isinstance(check, NoAnswer):
        return check
    check = check.with_options(options_of(diagnosis))
    for change in diagnosis:
        check = (change.undo and change.undo(check)) or check
    return check


def verdict_with(check: Check, diagnosis: Diagnosis, suspects: Sequence[int] = ()) -> Verdict:
    """The verdict after these changes.

    Most changes explain nothing, and a few suspects show that without work on all the others.
    """
    try:
        check = changed(check, diagnosis)
    except InvalidValue:
        return "fail"
    screen = check.screen()
    for each in filter(None, [screen, check]):
        for count in 1, 6:
            if count < len(suspects) and _verdict(each.findings(suspects[:count])) == "fail":
                return "fail"
        if (verdict := _verdict(each.all_findings())) == "fail":
            break
    return verdict


def with_diagnosis(report: Report, diagnosis: Diagnosis) -> Report:
    """The report, with this diagnosis in words and, if options are all that it takes, as those."""
    options = [part for part in _advice(diagnosis) if isinstance(part, Option)]
    is_cure = all(isinstance(change.advice, Option) for change in diagnosis if change.undo)
    changes: dict[str, Any] = dict(options) if is_cure else {}
    opening = next((change.opening for change in diagnosis if change.opening), "passes ")
    return replace(report, diagnosis=Message(opening, _worded(diagnosis)), changes=changes)


def _less_precise(claim: Claim) -> Iterator[Change]:
    """Arithmetic that allows more error, with the least precise of each option last."""
    if claim.is_exact:
        yield Change("as float64", {"dtype": "float64"})
    if claim.formula == "direct":
        yield Change("as the expansion formula", {"formula": "expansion"})
    if claim.floats.bits > 24:
        yield Change("as float32", {"dtype": "float32"})
    if claim.storage is None and claim.floats.bits > 11:
        yield Change("with float16 storage", {"storage": "float16"})


def _combinations(changes: Iterable[Change]) -> list[Diagnosis]:
    """Each set of changes, the empty one included, of which no two are about the same thing."""
    found: list[Diagnosis] = [()]
    for change in changes:
        if topics := _topics(change):
            found += [(*c, change) for c in found if all(topics.isdisjoint(_topics(x)) for x in c)]
    return found


def _topics(change: Change) -> set[str]:
    """What a change is about. Two mistakes, or one and a new metric, would fit only by chance."""
    topics = set(change.options)
    if change.undo or "metric" in topics:
        topics.add("mistake")
    if topics & {"squared", "metric", "quantized"}:
        topics.add("score")
    return topics


def _size(diagnosis: Diagnosis) -> tuple[bool, bool, int]:
    """Quantised scores and half precision explain so much that any other diagnosis is better."""
    options, count = options_of(diagnosis), sum(len(change.options) or 1 for change in diagnosis)
    return "quantized" in options, "storage" in options, count


def _advice(diagnosis: Diagnosis) -> Iterator[str | Option]:
    for change in diagnosis:
        yield from map(Option._make, change.options.items())
        if change.advice:
            yield change.advice


def _worded(diagnosis: Diagnosis) -> Message:
    words = " and ".join(change.words for change in diagnosis)
    advice = [part for each in _advice(diagnosis) for part in (", ", each)]
    return Message(words, " (", *advice[1:], ")") if advice else Message(words)


def _verdict(findings: Iterable[Finding]) -> Verdict:
    """The verdict, without looking past the first failure."""
    verdict: Verdict = "pass"
    for finding in findings:
        if finding.is_failure:
            return "fail"
        verdict = "inconclusive"
    return verdict
