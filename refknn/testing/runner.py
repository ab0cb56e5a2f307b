"""Running the cases on a function, and reporting each distinct failure on its smallest input."""

import textwrap
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from refknn.points import shown
from refknn.testing.case import Case, imports, literal, name_of
from refknn.testing.reports import Finding, Report, Verdict, counted
from refknn.testing.shrinker import shrunk
from refknn.testing.suite import DEFAULT_P, Options, as_ps, cases, size_of
from refknn.work import Executor, Progress, results

Function = Callable[..., Any]

_PATIENCE = 12  # seconds in failing cases, after which the rest are not run
_ENOUGH = 10  # failing cases, to generalise from
_MAX_CODE = 4000  # characters
_NAMES = 8  # of cases that are too fine
_IN_FULL = 3  # failures; one bug often fails in several ways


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
    pattern: str = ""  # what the cases that failed have in common, if that may point to the cause

    @property
    def kind(self) -> str:
        return self.report.findings[0].kind

    def __repr__(self) -> str:
        lines = [self.headline(), self.pattern]
        if not self.repeats:
            lines.append("It passed when run again, so state or chance plays a part.")
        header = "\n".join(filter(None, lines))
        return "\n\n".join([header, textwrap.indent(self.code, "    "), str(self.report)])

    def headline(self) -> str:
        """The kind of failure, where it was seen, and how small it became."""
        others = f" and {len(self.failed) - 1} more" * (len(self.failed) > 1)
        size = f", shrunk to {counted(len(self.case.point_rows), 'point')}"
        return f"{self.kind}: in {self.original.name}{others}{size * (self.case != self.original)}"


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
            parts.append("\n".join([f"In .failures[{_IN_FULL}:]:", *rest]))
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
    return run_cases(function, cases(**options), options, executor, progress)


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
    failures = [_failure(function, found, sorts["pass"], options) for found in failing.values()]
    failures.sort(key=lambda failure: (len(failure.case.point_rows), -len(failure.failed)))
    names = ([case.name for case in sort] for sort in (*sorts.values(), suite[done:]))
    return Conformance(failures, *names)


def _would_add_little(failed: int, rest: Sequence[Case]) -> bool:
    """Whether so many cases have failed that these, which are all large, are not worth the wait."""
    large = 100 if failed >= 10 * _ENOUGH else 1000  # points
    return failed >= _ENOUGH and all(size_of(case)[0] > large for case in rest)


def outcome(function: Function, case: Case) -> Report | None:
    """The report on the function's answer, or None if it skips the case."""
    given = case.arguments()
    try:
        answer = _as_answer(function(*given.values(), case.p), case.task)
        if changed := [name for name, was in case.arguments().items() if _differ(given[name], was)]:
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


def _differ(now: Any, was: Any) -> bool:
    try:
        return bool(now != was)
    except (TypeError, ValueError):  # a row has become an array
        return True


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
    """The exception, the last line run in the function's own file, and the line that raised."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    last = own[-1:] + [frame for frame in frames[-1:] if frame is not own[-1]]
    place = "".join(traceback.format_list(last))
    text = "".join(traceback.format_exception_only(error)).strip()
    return Finding(type(error).__name__, f"raised {text[:500]}\n{place}".rstrip())


def _failure(
    function: Function, found: list[tuple[Case, Report]], passed: list[Case], options: Options
) -> Failure:
    original, first = found[0]
    kind, reports = first.findings[0].kind, {}

    def fails(case: Case) -> bool:
        report = outcome(function, case)
        if report is not None and report.findings and report.findings[0].kind == kind:
            reports[case] = report
        return case in reports

    case = shrunk(original, fails, options)
    repeats = case in reports or fails(case)
    report = reports.get(case, first)
    report = replace(report, diagnosis=_diagnosis(function, case, report, found))
    name, message = name_of(function, "function"), report.findings[0].message
    guarded = [part for part in case.arguments() if kind == "changed input" and part in message]
    if len(code := case.as_code(name, guarded=guarded)) > _MAX_CODE:
        code = _code_by_name(original, name, options)
    failed = [case for case, _ in found]
    names = [case.name for case in failed]
    return Failure(case, report, original, names, code, repeats, _pattern(failed, passed))


def _diagnosis(
    function: Function, case: Case, report: Report, found: list[tuple[Case, Report]]
) -> str | None:
    """On a few points a diagnosis can hold by chance, so the unshrunk cases must bear it out."""
    if report.findings[0].kind == "index" and all(
        outcome(lambda *given: function(*given)[::-1], other) for other, _ in found[:_ENOUGH]
    ):
        return "passes if the two are swapped; the order is (distances, indices)"
    others = [theirs.diagnosis for other, theirs in found if other.p == case.p]
    return report.diagnosis if 2 * others.count(report.diagnosis) >= len(others) else None


def _pattern(failed: list[Case], passed: list[Case]) -> str:
    """What the failing cases share. A plain bug fails all sorts, and then an aim would mislead."""
    lines, aims = [], dict.fromkeys(case.catches for case in failed)
    if len(aims) <= 2:
        lines += [f"{'Another' if i else 'The case'} is aimed at {a}." for i, a in enumerate(aims)]
    ps = {case.p for case in failed}
    if len(failed) >= _ENOUGH and ps < ps | {case.p for case in passed}:
        listed = ", ".join(f"{float(p):g}" for p in sorted(ps))
        lines.append(f"It was seen only with p = {listed}.")
    return "\n".join(lines)


def _code_by_name(case: Case, function: str, options: Options) -> str:
    ps = as_ps(options.get("p", DEFAULT_P))
    plain = {"p": ps, "dtype": case.claim.dtype}
    stated = ", ".join(
        f"{name}={literal(plain.get(name, value))}" for name, value in options.items()
    )
    returned, answer = case.answer_names()
    lines = [
        "# The smallest input found is too long to print, so this is the case it came from.",
        *imports(ps),
        f"(case,) = [c for c in testing.cases({stated}) if c.name == {literal(case.name)}]",
        "given = case.arguments()",
        f"{returned} = {function}(*given.values(), case.p)",
        "assert given == case.arguments()",
        f"case.check({answer})",
    ]
    return "\n".join(lines)
