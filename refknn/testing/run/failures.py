"""One way of failing, shown on its smallest input."""

import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from refknn.inputs.errors import Option
from refknn.metrics import as_metric
from refknn.testing.reports import Report
from refknn.testing.run.cases import CLAIMS, Options, cases, planned, size_of, with_ps
from refknn.testing.run.shrinker import is_undefined, shrunk
from refknn.testing.run.trials import outcome
from refknn.testing.tasks.case import Case, Function
from refknn.testing.tasks.pasted import imports, literal, name_of

Found = list[tuple[Case, Report]]  # cases that failed in one way, the smallest first

ENOUGH = 10  # failing cases, to generalise from
_SMALL = 70  # points
_MAX_CODE = 4000  # characters
_LOOSENING = {"dtype", "formula", "storage"}  # claims that excuse more, and so may hide a bug
_STATE = (
    "It passes from a fresh start, so state or chance plays a part, and this input alone may not "
    "show it.\nLook for a cache or a buffer that outlives a call."
)
_POOLED = "Recall over the whole run is too low. This is one input on which neighbours are missed."


@dataclass(frozen=True, repr=False)
class Failure:
    """One way of failing: its smallest case, and the report on that."""

    case: Case
    report: Report
    original: Case
    failed: list[str]  # the names of all the cases that failed in this way
    code: str  # a test to paste
    repeats: bool  # whether it fails again, also from a fresh start
    pattern: str = ""  # what the cases that failed have in common, if that may point to the cause

    @property
    def kind(self) -> str:
        return self.report.findings[0].kind

    def __repr__(self) -> str:
        lines = [self.headline(), self.pattern, _STATE * (not self.repeats)]
        header = "\n".join(filter(None, lines))
        return "\n\n".join([header, textwrap.indent(self.code, "    "), str(self.report)])

    def headline(self) -> str:
        """The kind of failure, where it was seen, and how small it became."""
        others = f" and {len(self.failed) - 1} more" * (len(self.failed) > 1)
        size = f", shrunk to {self.case.extent()}"
        return f"{self.kind}: in {self.original.name}{others}{size * (self.case != self.original)}"


def failure_of(
    function: Function,
    found: Found,
    passed: list[Case],
    options: Options,
    passes_afresh: Callable[[Case], bool],
) -> Failure:
    """The failure that these cases share, shrunk from the first that is typical of them."""
    gist = _common_gist(function, found, options)
    typical = [pair for pair in found if gist in (None, _gist(pair[1]))]
    original, first = min(typical[:ENOUGH], key=lambda pair: is_undefined(pair[0]))
    kind, reports = first.findings[0].kind, {}

    def fails(case: Case) -> bool:
        report = outcome(function, case)
        if report is not None and report.findings and report.findings[0].kind == kind:
            reports[case] = report
        return case in reports and gist in (None, _gist(reports[case]))

    def cut_short(case: Case) -> Case:
        shorter = next(filter(fails, case.shortcuts(reports.get(case, first).findings[0])), None)
        return cut_short(shorter) if shorter else case

    case = cut_short(shrunk(cut_short(original), fails, planned(options)[1]))
    repeats = (case in reports or fails(case)) and not passes_afresh(case)
    report = reports.get(case, first)
    if kind == "index" and all(
        outcome(lambda *given: function(*given)[::-1], other) for other, _ in found[:ENOUGH]
    ):
        swapped = "passes if the two are swapped; the order is (distances, indices)"
        report = replace(report, diagnosis=swapped, changes={})
    elif gist is None:  # on a few points a diagnosis can hold by chance
        report = replace(report, diagnosis=None, changes={})
    name, message = name_of(function, "function"), report.findings[0].message
    guarded = [part for part in case.arguments() if kind == "changed input" and part in message]
    if len(code := case.as_code(name, guarded)) > _MAX_CODE:
        code = _code_by_name(original, name, options)
    failed = [case for case, _ in found]
    pattern = _POOLED if kind == "recall" else _pattern(failed, passed)
    return Failure(case, report, original, [case.name for case in failed], code, repeats, pattern)


Gist = tuple[str, tuple[Option, ...]]


def _gist(report: Report) -> Gist | None:
    """What a diagnosis says, apart from the numbers that it quotes."""
    if not report.diagnosis:
        return None
    options = (part for part in getattr(report.diagnosis, "parts", ()) if isinstance(part, Option))
    return "".join(filter(str.isalpha, report.diagnosis)), tuple(options)


def _common_gist(function: Function, found: Found, options: Options) -> Gist | None:
    """The diagnosis of at least half of the unshrunk cases for one p, if it can be trusted.

    A few cases may agree by chance, and coarser arithmetic would excuse many a real bug on most
    cases. So then the function must also pass the small cases for the options that are proposed.
    """
    p = found[0][0].p
    gists = [_gist(report) for case, report in found if case.p == p]
    for gist, times in Counter(filter(None, gists)).most_common(1):
        changes = {name: value for name, value in gist[1] if name in Options.__annotations__}
        if "dtype" in changes and not any(report.changes for _, report in found):
            return None  # A type that is too coarse to pass would excuse almost anything.
        is_doubtful = changes and (times < ENOUGH or changes.keys() <= _LOOSENING)
        if 2 * times >= len(gists) and not (is_doubtful and _fails(function, options, p, changes)):
            return gist
    return None


def _fails(function: Function, options: Options, p: Any, changes: dict[str, Any]) -> bool:
    """Whether a small case fails once these options are changed."""
    changed: Any = {**with_ps(options, [changes.pop("metric", p)]), **changes, "round": 0}
    changed["max_points"] = min(changed.get("max_points") or _SMALL, _SMALL)
    reports = (outcome(function, case) for case in cases(**changed) if size_of(case)[0] <= _SMALL)
    return any(report is not None and report.verdict == "fail" for report in reports)


def _pattern(failed: list[Case], passed: list[Case]) -> str:
    """What the failing cases share. A plain bug fails all sorts, and then an aim would mislead."""
    lines, aims = [], dict.fromkeys(case.catches for case in failed)
    if len(aims) <= 2:
        lines += [f"{'Another' if i else 'The case'} is aimed at {a}." for i, a in enumerate(aims)]
    ps = dict.fromkeys(case.p for case in failed)
    if len(failed) >= ENOUGH and any(case.p not in ps for case in passed):
        metrics = ", ".join(sorted(str(as_metric(p)) for p in ps))
        lines.append(f"It was seen only with {metrics}.")
    return "\n".join(lines)


def _code_by_name(case: Case, function: str, options: Options) -> str:
    plain = {**options, **{name: getattr(case.claim, name) for name in CLAIMS if name in options}}
    stated = ", ".join(f"{name}={literal(value)}" for name, value in plain.items())
    lines = [
        "# The smallest input found is too long to print, so this is the case it came from.",
        *imports(planned(options)[1].ps),
        f"(case,) = [c for c in testing.cases({stated}) if c.name == {literal(case.name)}]",
        f"case.check(*case.ask({function}))",
    ]
    return "\n".join(lines)
