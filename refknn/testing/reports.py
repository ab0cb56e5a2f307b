"""What a check found, as data and as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from refknn.inputs.errors import shown

Verdict = Literal["pass", "fail", "inconclusive"]

_SHOWN_FINDINGS = 3
_SHOWN_VALUES = 8


@dataclass(frozen=True)
class Finding:
    """The first fault in one query's answer, or a fault of the answer as a whole.

    `kind` is a word such as "shape", "index", "distance", "missed" or "recall". Two kinds make a
    verdict inconclusive, and all others make it fail. "coarse" is an error of over 1% that rounding
    could explain, and "undecided" means that the check could not tell.
    """

    kind: str
    message: str
    query: int | None = None  # its number; None if the answer as a whole is at fault
    gap: float | None = None
    allowed: float | None = None  # how much of the gap rounding could explain
    rank: int = 0  # the place in the row, from 0
    point: Sequence[Any] = ()  # the query's coordinates
    returned: dict[str, Sequence[Any]] = field(default_factory=dict)
    expected: dict[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def is_failure(self) -> bool:
        """Whether it shows that the answer is wrong under the stated options."""
        return self.kind not in ("coarse", "undecided")

    def __str__(self) -> str:
        if self.query is None:
            return self.message
        lines = [f"query {self.query} = {_excerpt(self.point, 0)}: {self.message}"]
        for name, row in ("returned", self.returned), ("right", self.expected):
            parts = [f"{part} {_excerpt(values, self.rank)}" for part, values in row.items()]
            if parts:
                lines.append(f"  {name:9} {', '.join(parts)}")
        if self.gap is not None:
            lines.append(f"  gap       {self.gap:.3g}; rounding could explain {self.allowed:.3g}")
        return "\n".join(lines)


class Wrong(AssertionError):
    """Carries a finding out of the code that met it: a wrong row, or no usable answer at all."""

    def __init__(self, kind: str, message: str, **details: Any) -> None:
        super().__init__(kind, message)
        self.finding = Finding(kind, message, **details)


@dataclass(frozen=True, repr=False)
class Recall:
    """How much of an exact answer came back.

    A query with no point to find has a recall of 1. One whose distances are all 0/0 has NaN.
    """

    hits: int  # the true neighbours that were returned, over all the queries
    places: int  # the true neighbours that there are: k for each query, or all that are available
    per_query: list[float]
    queries: list[int]  # their numbers: all of them, unless a sample was asked for
    kinds: tuple[tuple[str, float, int], ...] = ()  # each kind of search, its recall and its count
    relies_on_saved_truth: bool = field(default=False, compare=False)

    @property
    def mean(self) -> float:
        """The recall pooled over the queries."""
        if self.places:
            return self.hits / self.places
        return math.nan if any(map(math.isnan, self.per_query)) else 1.0

    @property
    def by_kind(self) -> dict[str, float]:
        """The mean recall of each kind of search, such as those with a selective filter."""
        return {kind: recall for kind, recall, _ in self.kinds}

    @property
    def worst(self) -> list[tuple[int, float]]:
        """(query, recall) for up to ten queries that missed the most."""
        imperfect = sorted(pair for pair in zip(self.per_query, self.queries) if pair[0] < 1)
        return [(number, value) for value, number in imperfect[:10]]

    def kind_lines(self) -> list[str]:
        """A line for each kind of search, if there are several."""
        lines = [f"  {x:.4f} in {counted(n, 'search', 'searches')} {k}" for k, x, n in self.kinds]
        return lines if len(lines) > 1 else []

    def __repr__(self) -> str:
        worst = ", ".join(f"query {number} ({value:.3g})" for number, value in self.worst)
        summary = f"recall {self.mean:.6g} over {counted(len(self.queries), 'query', 'queries')}"
        if self.relies_on_saved_truth:
            summary += ", relying on saved truth"
        return f"{summary}; worst: {worst}" if worst else summary


@dataclass(frozen=True, repr=False)
class Report:
    """A verdict on an answer. Only "pass" is truthy."""

    findings: list[Finding]  # failures first
    checked: int
    terms: str
    diagnosis: str | None = None  # a Message, if it names options
    changes: dict[str, Any] = field(default_factory=dict)  # the options with which it would pass
    recall: Recall | None = None  # if the claim has a min_recall
    unit: tuple[str, str] = ("query", "queries")  # what was checked

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        if any(finding.is_failure for finding in self.findings):
            return "fail"
        return "inconclusive" if self.findings or not self.checked else "pass"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        lines = [f"{self.verdict}: {self._summary()} ({self.terms})"]
        lines += map(str, self.findings[:_SHOWN_FINDINGS])
        if len(self.findings) > _SHOWN_FINDINGS:
            lines.append(f"... and {len(self.findings) - _SHOWN_FINDINGS} more")
        if self.recall:
            lines += [str(self.recall), *self.recall.kind_lines()]
        if self.diagnosis:
            lines.append(f"diagnosis: {self.diagnosis}")
        return "\n".join(lines)

    def _summary(self) -> str:
        checked = counted(self.checked, *self.unit)
        of_queries = [finding for finding in self.findings if finding.query is not None]
        if wrong := sum(finding.is_failure for finding in of_queries):
            return f"{wrong} of {checked} wrong"
        if self.findings and self.findings[0].kind == "shape":
            return "no usable answer"
        if self.verdict == "fail" or not of_queries:
            return f"{checked} checked"
        if coarse := sum(finding.kind == "coarse" for finding in of_queries):
            return f"the data needs more precision than was stated, on {coarse} of {checked}"
        return f"{len(of_queries)} of {checked} could not be decided"


def counted(count: int, one: str, many: str = "") -> str:
    """The count with its noun.

    >>> counted(1, "point"), counted(2, "point")
    ('1 point', '2 points')
    """
    return f"{count} {one if count == 1 else many or one + 's'}"


def quoted(value: Any) -> str:
    """A short form of a value. A NumPy scalar is shown bare, since its type would cut it short."""
    return shown(value.tolist() if getattr(value, "ndim", None) == 0 else value)


def _excerpt(values: Sequence[Any], around: int) -> str:
    """A few values around this place, and a count of those left out on each side."""
    start = max(0, min(around - _SHOWN_VALUES // 2, len(values) - _SHOWN_VALUES))
    stop = start + _SHOWN_VALUES
    parts = list(map(quoted, values[start:stop]))
    if start:
        parts.insert(0, f"... {start} more")
    if stop < len(values):
        parts.append(f"... {len(values) - stop} more")
    return f"[{', '.join(parts)}]"
