"""What the commands that judge an implementation share: its claims, and the report on it."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from dataclasses import replace
from typing import Any

from refknn.cli.terminal import worded
from refknn.testing import Report
from refknn.testing.claims import DTYPES, FORMULAS, SCORES, STORAGES

STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


def add_claims(parser: ArgumentParser, dtype: str) -> Any:
    """The group of options that describe an implementation. Those not given stay unset."""
    group = parser.add_argument_group("the implementation", argument_default=SUPPRESS)
    add = group.add_argument
    add("--dtype", choices=DTYPES, help=f"the type that it computes in (default: {dtype})")
    add("--storage", choices=STORAGES, help="the type that holds its coordinates")
    add("--score", choices=SCORES, help="the number that it reports (default: distance)")
    add("--formula", choices=FORMULAS, help="expansion is |x|^2 + |y|^2 - 2xy (default: direct)")
    add("--squared", action=BooleanOptionalAction, help="it reports squared distances")
    add("--index-base", type=int, choices=(0, 1), help="its first index (default: 0)")
    add("--canonical", action=BooleanOptionalAction, help="it puts ties in order of index")
    return group


def with_flags(report: Report) -> Report:
    """The report, with its diagnosis in the command's words."""
    return replace(report, diagnosis=report.diagnosis and worded(report.diagnosis))


def report_data(report: Report) -> dict[str, Any]:
    """A report, for --json."""
    found = report.recall
    worst = [{"query": query, "recall": recall} for query, recall in found.worst] if found else []
    return {
        **({"recall": found.mean, "worst": worst} if found else {}),
        "verdict": report.verdict,
        "checked": report.checked,
        "terms": report.terms,
        "diagnosis": with_flags(report).diagnosis,
        "findings": [vars(finding) for finding in report.findings],
    }
