"""What the commands that judge an implementation share: their options, and their reports."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from refknn.cli.options import count, file_name, numbers, stated
from refknn.cli.terminal import worded
from refknn.files import open_vectors, write_together
from refknn.metrics import NAMES
from refknn.testing import Report, stored
from refknn.testing.claims import DTYPES, FORMULAS, SCORES, STORAGES
from refknn.testing.run.options import DEFAULTS
from refknn.testing.tasks.registry import TASKS

_LIMITS = "dimension", "min_dimension", "max_dimension", "max_points", "max_queries", "max_k"
STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


def add_claims(parser: ArgumentParser, dtype: str) -> Callable[..., object]:
    """Add the options that describe an implementation, and return a function that adds another."""
    add = parser.add_argument_group("the implementation", argument_default=SUPPRESS).add_argument
    add("--dtype", choices=DTYPES, help=f"the type that it computes in (default: {dtype})")
    add("--storage", choices=STORAGES, help="the type that holds its coordinates")
    add("--score", choices=SCORES, help="the number that it reports (default: distance)")
    add("--formula", choices=FORMULAS, help="expansion is |x|^2 + |y|^2 - 2xy (default: direct)")
    add("--squared", action=BooleanOptionalAction, help="it reports squared distances")
    add("--index-base", type=int, choices=(0, 1), help="its first index (default: 0)")
    add("--canonical", action=BooleanOptionalAction, help="it puts ties in order of index")
    add("--min-recall", type=float, metavar="R", help="it is approximate, with this recall or more")
    add("--quantized", action="store_true", help="its scores are approximate too")
    return add


def add_suite(parser: ArgumentParser) -> None:
    """The options of `testing.cases`."""
    claim = add_claims(parser, "float64")
    claim("--closed", action=BooleanOptionalAction, help="a point at the radius counts (default)")
    either = {"dest": "closed", "action": "store_const", "const": None}
    claim("--either-boundary", **either, help="a point at the radius may count or not")
    claim("--weights", choices=("uniform", "distance"), help="of its votes (default: uniform)")
    add = parser.add_argument_group("the cases", argument_default=SUPPRESS).add_argument
    add("--task", choices=TASKS, help="(default: neighbors)")
    add("-p", "--p", type=numbers, action="extend", help="(default: 1,1.5,2,3,inf)")
    names = f"one or more of {', '.join(NAMES)} (default: minkowski, which takes -p)"
    add("--metric", type=lambda text: text.split(","), action="extend", help=names)
    add("--seed", type=int, help="(default: 0)")
    add("--round", type=int, metavar="N", help="use the cases of round N of a --seconds run")
    add("--extreme", action="store_true", help="add values at the ends of the type's range")
    add(
        "--data",
        type=file_name,
        metavar="FILE",
        help="draw the cases from the vectors in this file",
    )
    for name in _LIMITS:
        add(f"--{name.replace('_', '-')}", type=count, metavar="N")


def suite_options(options: Namespace) -> dict[str, Any]:
    """The options of `testing.cases` that were given, with the file of --data opened."""
    given = stated(options, DEFAULTS)
    if "data" in given:
        given["data"] = open_vectors(given["data"])
    return given


def with_flags(report: Report) -> Report:
    """The report, with its diagnosis in the command's words."""
    return replace(report, diagnosis=report.diagnosis and worded(report.diagnosis))


def report_data(report: Report) -> dict[str, Any]:
    """A report, for --json."""
    data: dict[str, Any] = {
        "verdict": report.verdict,
        "checked": report.checked,
        "terms": report.terms,
        "diagnosis": with_flags(report).diagnosis,
        "findings": [vars(finding) for finding in report.findings],
    }
    if found := report.recall:
        worst = [{"query": query, "recall": recall} for query, recall in found.worst]
        data |= {"recall": found.mean, "recall_by_kind": found.by_kind, "worst": worst}
    return data


def write_records(path: str, records: list[Any]) -> None:
    """Write cases as JSON Lines, whole or not at all."""
    write_together({path: (f"{stored.as_json(record)}\n".encode() for record in records)})
