"""One question to put to an implementation, and the terms on which its answer is judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any

from refknn.testing.checks.labels import check_labels
from refknn.testing.checks.neighbors import check_neighbors
from refknn.testing.checks.radius import check_radius
from refknn.testing.claims import Claim
from refknn.testing.reports import Report

Rows = tuple[tuple[float, ...], ...]

# For each task: its check, the arguments of a function that does it, and the claims that matter.
_ARITHMETIC = "dtype", "formula"
_ROWS = *_ARITHMETIC, "squared", "index_base"
TASKS: dict[str, tuple[Any, tuple[str, ...], tuple[str, ...]]] = {
    "neighbors": (check_neighbors, ("points", "queries", "k"), (*_ROWS, "canonical")),
    "radius": (check_radius, ("points", "queries", "radius"), (*_ROWS, "closed")),
    "labels": (check_labels, ("points", "labels", "queries", "k"), (*_ARITHMETIC, "weights")),
}


@dataclass(frozen=True, repr=False)
class Case:
    """A named input. `points`, `queries` and `labels` are fresh lists each time they are read."""

    name: str
    catches: str  # the mistake that it is aimed at
    task: str
    claim: Claim
    p: Any
    point_rows: Rows
    query_rows: Rows
    k: int = 1
    radius: float = 0.0
    label_row: tuple[int, ...] = ()

    @property
    def points(self) -> list[list[float]]:
        return list(map(list, self.point_rows))

    @property
    def queries(self) -> list[list[float]]:
        return list(map(list, self.query_rows))

    @property
    def labels(self) -> list[int]:
        return list(self.label_row)

    @property
    def dimension(self) -> int:
        return len(self.point_rows[0])

    def arguments(self) -> dict[str, Any]:
        """What the function under test is called with, in order, before p."""
        return {name: getattr(self, name) for name in TASKS[self.task][1]}

    def judge(self, *answer: Any, **named: Any) -> Report:
        """The report on `indices, distances=None` or, for a classifier, on `predictions`."""
        check, _, claimed = TASKS[self.task]
        options = {name: getattr(self.claim, name) for name in claimed}
        report: Report = check(*self.arguments().values(), *answer, p=self.p, **options, **named)
        return report

    def check(self, *answer: Any, **named: Any) -> Report:
        """As `judge`, but raises AssertionError on "fail", so that a test cannot overlook it."""
        __tracebackhide__ = True  # tells pytest to leave this frame out
        report = self.judge(*answer, **named)
        if report.verdict == "fail":
            raise AssertionError(f"{report}\nThe case {self.name} is aimed at {self.catches}.")
        return report

    def answer_names(self) -> tuple[str, str]:
        """The parts of an answer, as a function returns them and as a check takes them."""
        if self.task == "labels":
            return "predictions", "predictions"
        return "distances, indices", "indices, distances"

    def as_code(self, function: str, *, guarded: Sequence[str] = ()) -> str:
        """A test of that function on this case. It holds the `guarded` arguments unchanged."""
        check, names, claimed = TASKS[self.task]
        given, values = ", ".join(names), self.arguments()
        defaults = {field.name: field.default for field in fields(Claim)}
        options = "".join(
            f", {name}={literal(value)}"
            for name in claimed
            if (value := getattr(self.claim, name)) != defaults[name]
        )
        returned, answer = self.answer_names()
        call = f"{check.__name__}({given}, {answer}, p=p{options})"
        lines = [
            *imports([self.p]),
            *(f"{name} = {literal(value)}" for name, value in values.items()),
            f"p = {literal(self.p)}",
            f"{returned} = {function}({given}, p)",
            *(f"assert {name} == {literal(values[name])}" for name in guarded),
        ]
        if self.task == "neighbors":
            return "\n".join([*lines, f"testing.{call.replace('check', 'assert', 1)}"])
        return "\n".join([*lines, f"report = testing.{call}", "assert report, report"])

    @property
    def __name__(self) -> str:  # pytest takes a parameter's id from here
        return self.name

    def __repr__(self) -> str:
        return self.name


def imports(ps: Sequence[Any]) -> list[str]:
    """The lines that pasted code needs for the checks, and for these values of p."""
    kinds = [kind for kind in (Decimal, Fraction) if any(isinstance(p, kind) for p in ps)]
    lines = [f"from {kind.__module__} import {kind.__name__}" for kind in kinds]
    return [*lines, "from refknn import testing"]


def literal(value: Any) -> str:
    """Python for a value. Long runs in a list are counted.

    >>> literal([[0.0]] * 100 + [[1.5], [2.0]]), literal(math.inf)
    ('[[0.0]] * 100 + [[1.5], [2.0]]', 'float("inf")')
    """
    if callable(value):
        return name_of(value, "weights")
    if hasattr(value, "tolist"):  # NumPy
        value = value.tolist()
    if isinstance(value, str):
        return f'"{value}"'
    if not isinstance(value, list):
        return 'float("inf")' if value == math.inf else repr(value)
    runs = [(text, len(list(run))) for text, run in groupby(map(literal, value))]
    parts = []
    for is_long, group in groupby(runs, key=lambda run: run[1] > 6):
        if is_long:
            parts += [f"[{text}] * {count}" for text, count in group]
        else:
            parts.append(f"[{', '.join(text for text, count in group for _ in range(count))}]")
    return " + ".join(parts) or "[]"


def name_of(function: Any, otherwise: str) -> str:
    """The function's name, if it has one that code can use."""
    name = str(getattr(function, "__name__", ""))
    return name if name.isidentifier() else otherwise


def frozen(rows: Sequence[Sequence[float]]) -> Rows:
    """Rows that cannot be changed."""
    return tuple(map(tuple, rows))
