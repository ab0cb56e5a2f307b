"""From findings to a report. A diagnosis is offered only if checking again bears it out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from refknn.distances import Lp
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Verdict

Check = Callable[[Claim], Iterable[Finding]]  # judges one answer, lazily, on any terms
Change = tuple[str, Any, str]  # a field of the claim, its new value, and that in words


def report(
    check: Check,
    claim: Claim,
    metric: Lp,
    checked: int,
    conventions: Iterable[Change] = (),
    last_resort: Callable[[], str | None] = lambda: None,
) -> Report:
    """The verdict on the claim and, if that is "fail", the fewest changes that would mend it."""
    findings = sorted(check(claim), key=lambda f: (not f.is_failure, f.query))
    found = Report(findings, checked, f"{metric}, {claim}")
    if found.verdict != "fail":
        return found
    changes = [*conventions, *_coarser(claim, metric)]
    excuse = None
    for chosen in (c for n in range(len(changes)) for c in combinations(changes, n + 1)):
        fields = {name: value for name, value, _ in chosen}
        if len(fields) < len(chosen):
            continue
        verdict = verdict_of(check(replace(claim, **fields)))
        words = " and ".join(words for *_, words in chosen)
        options = ", ".join(f"{name}={value!r}" for name, value in fields.items())
        if verdict == "pass":
            return replace(found, diagnosis=f"passes {words} ({options})")
        if verdict == "inconclusive" and not excuse:
            excuse = f"is excused {words} ({options}), which is too coarse for this data"
    return replace(found, diagnosis=last_resort() or excuse)


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    """The verdict, without looking past the first failure."""
    verdict: Verdict = "pass"
    for finding in findings:
        if finding.is_failure:
            return "fail"
        verdict = "inconclusive"
    return verdict


def row_conventions(claim: Claim, has_distances: bool) -> Iterator[Change]:
    """The other ways to write indices and distances."""
    yield "index_base", 1 - claim.index_base, f"with indices from {1 - claim.index_base}"
    if has_distances:
        yield (
            "squared",
            not claim.squared,
            f"with {'plain' if claim.squared else 'squared'} distances",
        )


def _coarser(claim: Claim, metric: Lp) -> Iterator[Change]:
    if claim.is_exact:
        yield "dtype", "float64", "as float64"
    if claim.formula == "direct" and metric.p == 2:
        yield "formula", "expansion", "as the expansion formula"
    if claim.floats.bits > 24:
        yield "dtype", "float32", "as float32"
