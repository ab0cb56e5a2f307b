"""Running the cases on a function, and giving the verdict on it."""

import textwrap
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Unpack

from refknn.inputs.errors import shown
from refknn.search.executors import Executor, Progress, results
from refknn.testing.case import Case, Function
from refknn.testing.reports import Report, Verdict, counted
from refknn.testing.suite.cases import Options, cases, size_of
from refknn.testing.suite.failures import ENOUGH, Failure, failure_of
from refknn.testing.suite.plan import DEFAULT_P, as_ps
from refknn.testing.suite.trials import outcome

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

    @property
    def verdict(self) -> Verdict:
        """ "fail", "pass", or "inconclusive" if no case could be judged."""
        return "fail" if self.failures else "pass" if self.passed else "inconclusive"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return self.text(f"In .failures[{_IN_FULL}:]:")

    def text(self, heading: str) -> str:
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
        if self.verdict == "inconclusive":
            parts[0] += "; nothing was judged"
        if self.too_fine:
            more = f" and {len(self.too_fine) - _NAMES} more" * (len(self.too_fine) > _NAMES)
            listed = f"too fine: {', '.join(self.too_fine[:_NAMES])}{more}"
            parts.append(textwrap.fill(listed, 100, subsequent_indent="  ", break_on_hyphens=False))
        parts += map(str, self.failures[:_IN_FULL])
        if rest := [f"  {failure.headline()}" for failure in self.failures[_IN_FULL:]]:
            parts.append("\n".join([heading, *rest]))
        return "\n\n".join(parts)


def conformance(
    function: Function,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Conformance:
    """Run `cases(**options)` on `function(points, queries, k, p) -> (distances, indices)`.

    NotImplementedError skips a case. Any other exception is a failure, and so is changing the
    input. With `task="radius"` the third argument is the radius. With `task="labels"` the call is
    `function(points, labels, queries, k, p) -> predictions`.

    >>> from refknn import knn
    >>> conformance(knn, dtype="exact", canonical=True, p=2, max_points=9).verdict
    'pass'
    """
    if not callable(function):
        raise TypeError(f"function is {shown(function)}; it must be callable")
    if "p" in options:
        options["p"] = as_ps(options["p"])  # it is read again, and may be an iterator
    suite = cases(**options)
    found = run_cases(function, suite, options, executor, progress)
    # Only one p gets the large cases. If the function skips that p, one that it takes must.
    passed, names = set(found.passed), {case.name for case in suite}
    taken = [case.p for case in suite if case.name in passed]
    if not found or (p := as_ps(taken)[0]) == as_ps(options.get("p", DEFAULT_P))[0]:
        return found
    options["p"] = p
    rest = [case for case in cases(**options) if case.name not in names]
    more = run_cases(function, rest, options, executor, progress)
    return Conformance(*map(add, vars(found).values(), vars(more).values()))


def run_cases(
    function: Function,
    suite: Sequence[Case],
    options: Options,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Conformance:
    """The verdict on these cases, which `options` made."""
    sorts: dict[str, list[Case]] = {"pass": [], "inconclusive": [], "skip": []}
    failing: dict[str, list[tuple[Case, Report]]] = {}
    patience, clock, done = float(_PATIENCE), time.monotonic(), 0
    for report, case in zip(results(partial(outcome, function), suite, executor, progress), suite):
        done, started, clock = done + 1, clock, time.monotonic()
        if report is not None and report.verdict == "fail":
            failing.setdefault(report.findings[0].kind, []).append((case, report))
            patience -= clock - started
        else:
            sorts["skip" if report is None else report.verdict].append(case)
        if patience < 0 or _would_add_little(sum(map(len, failing.values())), suite[done:]):
            break
    failures = [failure_of(function, found, sorts["pass"], options) for found in failing.values()]
    failures.sort(key=lambda failure: (failure.case.shape.points, -len(failure.failed)))
    names = ([case.name for case in sort] for sort in (*sorts.values(), suite[done:]))
    return Conformance(failures, *names)


def _would_add_little(failed: int, rest: Sequence[Case]) -> bool:
    """Whether so many cases have failed that these, which are all large, are not worth the wait."""
    large = 100 if failed >= 10 * ENOUGH else 1000  # points
    return failed >= ENOUGH and all(size_of(case)[0] > large for case in rest)
