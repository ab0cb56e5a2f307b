"""Running the cases on an implementation, and giving the verdict on it."""

import textwrap
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, product
from typing import Unpack

from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option
from refknn.inputs.points import as_radius
from refknn.metrics import METRICS
from refknn.search.executors import Executor, Progress, results
from refknn.testing.reports import Report, Verdict, counted
from refknn.testing.run.cases import Options, cases, planned, size_of, with_ps
from refknn.testing.run.evidence import declined, doubt, listed
from refknn.testing.run.failures import ENOUGH, Failure, Found, failure_of
from refknn.testing.run.fresh_start import fresh_start
from refknn.testing.run.trials import outcome
from refknn.testing.tasks.case import Case, Function

_PATIENCE = 12  # seconds in failing cases, after which the rest are not run
_NAMES = 8  # of cases that are too fine
_IN_FULL = 3  # failures; one bug often fails in several ways


@dataclass(frozen=True, repr=False)
class Conformance:
    """The verdict on an implementation. Only "pass" is truthy."""

    failures: list[Failure]  # fewest points first, and then the most often seen
    passed: list[str]  # the names of cases
    too_fine: list[str]  # for the stated arithmetic
    skipped: list[str]  # by NotImplementedError
    not_run: list[str]  # since enough had failed
    left_out: list[str]  # the metrics and operations that it declined altogether
    advice: Message | None  # why the run is inconclusive, and what to state instead
    recall: float | None  # pooled over the run, if there is a min_recall

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return "fail" if self.failures else "inconclusive" if self.advice else "pass"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return str(self.text(f"In .failures[{_IN_FULL}:]:"))

    def text(self, heading: str) -> Message:
        """The report. The heading introduces the failures that get only a line."""
        counts = {
            "failed": sum(len(failure.failed) for failure in self.failures),
            "passed": len(self.passed),
            "skipped": len(self.skipped),
            "too fine for the stated arithmetic": len(self.too_fine),
            "not run": len(self.not_run),
        }
        tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        parts = [f"{self.verdict}: {counted(sum(counts.values()), 'case')}: {tally}"]
        if self.recall is not None:
            parts[0] += f"; recall {self.recall:.6g}"
        if len(self.skipped) == sum(counts.values()):
            parts[0] += "; nothing was judged"
        elif self.left_out:
            parts[0] += f"\ndeclined altogether, and so left out: {', '.join(self.left_out)}"
        if self.advice:
            parts.append(self.advice)
        if self.too_fine:
            more = f" and {len(self.too_fine) - _NAMES} more" * (len(self.too_fine) > _NAMES)
            names = f"too fine: {', '.join(self.too_fine[:_NAMES])}{more}"
            parts.append(textwrap.fill(names, 100, subsequent_indent="  ", break_on_hyphens=False))
        parts += map(str, self.failures[:_IN_FULL])
        if rest := [f"  {failure.headline()}" for failure in self.failures[_IN_FULL:]]:
            parts.append("\n".join([heading, *rest]))
        return listed(parts, "\n\n")


def conformance(
    function: Function,
    *,
    seconds: float = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Conformance:
    """Run `cases(**options)` on `function(points, queries, k, p) -> (distances, indices)`.

    NotImplementedError skips a case. Any other exception is a failure, and so is changing the
    input. Each file in `tasks/` gives the call for another `task`. If the suite passes, fresh
    cases are drawn for `seconds` more, or until one fails.

    >>> from refknn import knn
    >>> conformance(knn, dtype="exact", p=2, max_points=2, max_dimension=1, max_queries=1).verdict
    'pass'
    """
    if not callable(function):
        raise InvalidType.of("function", function, "it must be callable")
    seconds, plan = as_radius(seconds, "seconds"), planned(options)[1]
    if options.keys() & {"p", "metric"}:  # they are read again, and may be iterators
        options = with_ps(options, plan.ps)
    with fresh_start(function) as passes_afresh:
        run = _Run(function, executor, progress, passes_afresh)
        run.add(suite := cases(**options), options)
        # Only the first p gets all the large cases. If that p is declined, another must get them.
        taken = [p for p in plan.ps if any(case.p == p for case in run.stock["pass"])]
        if not run.failing and 0 < len(taken) < len(plan.ps):
            options, names = with_ps(options, taken), {case.name for case in suite}
            run.add([case for case in cases(**options) if case.name not in names], options)
        deadline = time.monotonic() + (0 if not seconds or run.advice() else seconds)
        for number in count(plan.round + 1):
            if run.failing or time.monotonic() >= deadline:
                break
            options = options | {"round": number}
            run.add(cases(**options), options, deadline)
        return run.report()


def run_cases(
    function: Function,
    suite: Sequence[Case],
    options: Options,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Conformance:
    """The verdict on these cases, which `options` made."""
    with fresh_start(function) as passes_afresh:
        run = _Run(function, executor, progress, passes_afresh)
        run.add(suite, options)
        return run.report()


@dataclass
class _Run:
    """The results so far, by verdict.

    Evidence is weighed on the stock suite. Of later rounds, only names and failures are kept.
    """

    function: Function
    executor: Executor | None
    progress: Progress | None
    passes_afresh: Callable[[Case], bool]
    names: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    stock: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))
    failing: dict[str, Found] = field(default_factory=dict)  # by kind
    options: dict[str, Options] = field(default_factory=dict)  # that made the first of each kind
    low_recall: Found = field(default_factory=list)  # failures only if the run's recall is low
    hits: int = 0
    places: int = 0

    def add(self, suite: Sequence[Case], options: Options, deadline: float | None = None) -> None:
        """Run these cases until enough have failed, or until the deadline."""
        patience, clock, done = float(_PATIENCE), time.monotonic(), 0
        reports = results(partial(outcome, self.function), suite, self.executor, self.progress)
        for done, (report, case) in enumerate(zip(reports, suite), 1):
            verdict, started, clock = self._sort(case, report, options), clock, time.monotonic()
            if verdict == "fail":
                patience -= clock - started
            else:
                self.names[verdict].append(case.name)
                if not deadline:
                    self.stock[verdict].append(case)
            failed = sum(map(len, self.failing.values()))
            is_late = patience < 0 or (deadline and clock > deadline)
            if is_late or _would_add_little(failed, suite[done:]):
                break
        if self.failing:
            self.names["not run"] += [case.name for case in suite[done:]]

    def _sort(self, case: Case, report: Report | None, options: Options) -> str:
        """Note a failure and the recall. Give the verdict, in which recall does not yet count."""
        if report is None:
            return "skip"
        if report.recall:
            self.hits += report.recall.hits
            self.places += report.recall.places
        if report.verdict != "fail":
            return report.verdict
        self.options.setdefault(kind := report.findings[0].kind, options)
        if kind == "recall":
            if len(self.low_recall) < 10 * ENOUGH:
                self.low_recall.append((case, report))
            return "inconclusive" if report.findings[1:] else "pass"
        self.failing.setdefault(kind, []).append((case, report))
        return "fail"

    def advice(self) -> Message | None:
        """Why the run is inconclusive, if it is."""
        passed, skipped, too_fine = (self.stock[each] for each in ("pass", "skip", "inconclusive"))
        if passed or too_fine:
            return doubt(passed, skipped, too_fine)
        for case, (name, metric) in product(skipped[:1], METRICS.items()):
            with suppress(InvalidValue):  # the claim has no meaning for this metric
                if outcome(self.function, replace(case, p=metric.argument)) is not None:
                    return Message("It does answer with ", Option("metric", name), ".")
        usual = map(Option, ["task", "p", "storage", "dimension", "min_dimension"])
        return Message("To say which cases it takes, state some of ", listed(usual, ", "), ".")

    def report(self) -> Conformance:
        """The verdict, with each kind of failure shrunk."""
        names, stock, failing = self.names, self.stock, dict(self.failing)
        recall = self.hits / self.places if self.places else None
        if self.low_recall and (recall or 0) < (self.low_recall[0][0].claim.min_recall or 0):
            failing["recall"], low = self.low_recall, {case.name for case, _ in self.low_recall}
            for verdict in "pass", "inconclusive":
                names[verdict] = [name for name in names[verdict] if name not in low]
        failures = [
            failure_of(self.function, found, stock["pass"], self.options[kind], self.passes_afresh)
            for kind, found in failing.items()
        ]
        failures.sort(key=lambda failure: (failure.case.shape.points, -len(failure.failed)))
        failed = [case for found in failing.values() for case, _ in found]
        left_out = declined(stock["skip"], stock["pass"] + stock["inconclusive"] + failed)
        advice = None if failures else self.advice()
        judged, unjudged = (names["pass"], names["inconclusive"]), (names["skip"], names["not run"])
        return Conformance(failures, *judged, *unjudged, left_out, advice, recall)


def _would_add_little(failed: int, rest: Sequence[Case]) -> bool:
    """Whether so many cases have failed that these, which are all large, are not worth the wait."""
    large = 10 if failed >= 10 * ENOUGH else 1000  # points
    return failed >= ENOUGH and all(size_of(case)[0] > large for case in rest)
