"""One way of failing, shown on its smallest input."""

import textwrap
from dataclasses import dataclass, replace

from refknn.testing.case import Case, Function
from refknn.testing.pasted import imports, literal, name_of
from refknn.testing.reports import Report
from refknn.testing.suite.cases import Options, planned
from refknn.testing.suite.shrinker import shrunk
from refknn.testing.suite.trials import outcome

ENOUGH = 10  # failing cases, to generalise from
_MAX_CODE = 4000  # characters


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
        size = f", shrunk to {self.case.extent()}"
        return f"{self.kind}: in {self.original.name}{others}{size * (self.case != self.original)}"


def failure_of(
    function: Function, found: list[tuple[Case, Report]], passed: list[Case], options: Options
) -> Failure:
    """The failure that these cases share, shrunk from the first."""
    original, first = found[0]
    kind, reports = first.findings[0].kind, {}

    def fails(case: Case) -> bool:
        report = outcome(function, case)
        if report is not None and report.findings and report.findings[0].kind == kind:
            reports[case] = report
        return case in reports

    case = shrunk(original, fails, planned(options)[1])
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
        outcome(lambda *given: function(*given)[::-1], other) for other, _ in found[:ENOUGH]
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
    if len(failed) >= ENOUGH and ps < ps | {case.p for case in passed}:
        listed = ", ".join(f"{float(p):g}" for p in sorted(ps))
        lines.append(f"It was seen only with p = {listed}.")
    return "\n".join(lines)


def _code_by_name(case: Case, function: str, options: Options) -> str:
    ps = planned(options)[1].ps
    plain = {"p": ps, "dtype": case.claim.dtype}
    stated = ", ".join(
        f"{name}={literal(plain.get(name, value))}" for name, value in options.items()
    )
    lines = [
        "# The smallest input found is too long to print, so this is the case it came from.",
        *imports(ps),
        f"(case,) = [c for c in testing.cases({stated}) if c.name == {literal(case.name)}]",
        f"case.check(*case.ask({function}))",
    ]
    return "\n".join(lines)
