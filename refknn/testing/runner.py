"""Running the cases on a function, and reporting each distinct failure on its smallest input."""

import textwrap
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from refknn.points import shown
from refknn.testing.case import Case, literal, name_of
from refknn.testing.reports import Finding, Report, Verdict, counted
from refknn.testing.shrinker import shrunk
from refknn.testing.suite import Options, cases, size_of
from refknn.work import Executor, Progress, results

Function = Callable[..., Any]

_PATIENCE = 12  # seconds in failing cases, after which the rest are not run
_MAX_CODE = 4000  # characters


class Breakdown(Exception):
    """Raised by a function under test to name the way in which it gave no answer."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.finding = Finding(kind, message)


@dataclass(frozen=True, repr=False)
class Failure:
    """One way of failing: its smallest case, and the report on that."""

    case: Case
    report: Report
    original: Case
    failed: list[str]  # the names of all the cases that failed in this way
    code: str  # a test to paste
    repeats: bool  # whether it failed again when it was run alone

    @property
    def kind(self) -> str:
        return self.report.findings[0].kind

    def __repr__(self) -> str:
        others = f" and {len(self.failed) - 1} more" * (len(self.failed) > 1)
        size, was = (counted(len(case.point_rows), "point") for case in (self.case, self.original))
        lines = [
            f"failed {self.original.name}{others}",
            f"which catches {self.original.catches}",
            "It passed when run again, so state or chance plays a part."
            if not self.repeats
            else f"shrunk from {was} to {size}:"
            if size != was
            else f"on {size}:",
        ]
        return "\n\n".join(["\n".join(lines), textwrap.indent(self.code, "    "), str(self.report)])


@dataclass(frozen=True, repr=False)
class Conformance:
    """The verdict on an implementation. Only "pass" is truthy."""

    failures: list[Failure]  # smallest first
    passed: list[str]  # the names of cases
    too_fine: list[str]  # for the stated arithmetic
    skipped: list[str]  # by NotImplementedError
    not_run: list[str]  # since failing cases had taken too long

    @property
    def verdict(self) -> Verdict:
        """ "fail", "pass", or "inconclusive" if no case could be judged."""
        return "fail" if self.failures else "pass" if self.passed else "inconclusive"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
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
            listed = f"too fine: {', '.join(self.too_fine)}"
            parts.append(textwrap.fill(listed, 100, subsequent_indent="  ", break_on_hyphens=False))
        return "\n\n".join([*parts, *map(str, self.failures)])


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
    return run_cases(function, cases(**options), options, executor, progress)


def run_cases(
    function: Function,
    suite: Sequence[Case],
    options: Options,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Conformance:
    """The verdict on these cases, which `options` made."""
    names: dict[str, list[str]] = {"pass": [], "inconclusive": [], "skip": []}
    failing: dict[str, list[tuple[Case, Report]]] = {}
    patience, clock, done = float(_PATIENCE), time.monotonic(), 0
    for report, case in zip(results(partial(outcome, function), suite, executor, progress), suite):
        done, started, clock = done + 1, clock, time.monotonic()
        if report is None or report.verdict != "fail":
            names["skip" if report is None else report.verdict].append(case.name)
            continue
        failing.setdefault(report.findings[0].kind, []).append((case, report))
        if (patience := patience - (clock - started)) < 0:
            break
    failures = [_failure(function, found, options) for found in failing.values()]
    failures.sort(key=lambda failure: size_of(failure.case))
    not_run = [case.name for case in suite[done:]]
    return Conformance(failures, names["pass"], names["inconclusive"], names["skip"], not_run)


def outcome(function: Function, case: Case) -> Report | None:
    """The report on the function's answer, or None if it skips the case."""
    given = case.arguments()
    try:
        answer = _as_answer(function(*given.values(), case.p), case.task)
        if changed := [name for name, value in case.arguments().items() if given[name] != value]:
            raise Breakdown("changed input", f"the function changed its {' and '.join(changed)}")
    except NotImplementedError:
        return None
    except (Exception, SystemExit) as error:
        finding = error.finding if isinstance(error, Breakdown) else _raised(error)
        return Report([finding], len(case.query_rows), f"p={float(case.p):g}, {case.claim}")
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"while running the case {case.name}")
        raise
    return case.judge(*answer)


def _as_answer(returned: Any, task: str) -> list[Any]:
    """The arguments for `Case.judge`. Lazy parts are read now, since they too may raise."""

    def read(value: Any, depth: int) -> Any:
        if depth and (type(value) in (list, tuple) or hasattr(value, "__next__")):
            return [read(item, depth - 1) for item in value]
        return value

    if task == "labels":
        return [read(returned, 1)]
    pair = read(returned, 3)
    if not (isinstance(pair, Sequence) and len(pair) == 2):
        raise Breakdown("shape", f"it returned {shown(pair)}; (distances, indices) is needed")
    return [pair[1], pair[0]]


def _raised(error: BaseException) -> Finding:
    _, *frames = traceback.extract_tb(error.__traceback__)
    place = "".join(traceback.format_list(frames[-1:])).rstrip()
    text = "".join(traceback.format_exception_only(error)).strip()
    return Finding(type(error).__name__, f"raised {text[:500]}\n{place}".rstrip())


def _failure(function: Function, found: list[tuple[Case, Report]], options: Options) -> Failure:
    original, first = found[0]
    reports: dict[Case, Report] = {}

    def fails(case: Case) -> bool:
        report = outcome(function, case)
        if (
            report is None
            or not report.findings
            or report.findings[0].kind != first.findings[0].kind
        ):
            return False
        reports[case] = report
        return True

    case = shrunk(original, fails, options)
    repeats = case in reports or fails(case)
    name = name_of(function, "function")
    if len(code := case.as_code(name)) > _MAX_CODE:
        code = _code_by_name(original, name, options)
    names = [case.name for case, _ in found]
    return Failure(case, reports.get(case, first), original, names, code, repeats)


def _code_by_name(case: Case, function: str, options: Options) -> str:
    stated = ", ".join(f"{name}={literal(_listed(value))}" for name, value in options.items())
    call = f"{function}(*case.arguments().values(), case.p)"
    return (
        "# The smallest input found is too long to print, so this is the case it came from.\n"
        f"(case,) = [c for c in testing.cases({stated}) if c.name == {case.name!r}]\n"
        f"case.check({call if case.task == 'labels' else f'*reversed({call})'})"
    )


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value
