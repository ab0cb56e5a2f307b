"""What a check found, as data and as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from refknn.inputs.errors import shown

Verdict = Literal["pass", "fail", "inconclusive"]

_SHOWN_FINDINGS = 3
_SHOWN_VALUES = 8


@dataclass(frozen=True)
class Finding:
    """One query's first fault.

    The kinds of failure are "shape", "index", "repeated", "self", "filter", "nan", "distance",
    "missed", "extra", "unsorted", "tie order", "vote" and "recall". Two more make a verdict
    inconclusive: "coarse", a material error that the arithmetic excuses, and "undecided", for a
    check that gave up.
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
        """Whether it shows that the answer is wrong on the stated terms."""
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


@dataclass(frozen=True, repr=False)
class Recall:
    """How much of an exact answer came back. With nothing to find, recall is 1."""

    hits: int  # the true neighbours that were returned, over all the queries
    places: int  # the true neighbours that there are: k for each query, or all that are available
    per_query: list[float]
    queries: list[int]  # their numbers: all of them, unless a sample was asked for

    @property
    def mean(self) -> float:
        """The recall pooled over the queries."""
        return self.hits / self.places if self.places else 1.0

    @property
    def worst(self) -> list[tuple[int, float]]:
        """(query, recall) for up to ten queries that missed the most."""
        imperfect = sorted(pair for pair in zip(self.per_query, self.queries) if pair[0] < 1)
        return [(number, value) for value, number in imperfect[:10]]

    def __repr__(self) -> str:
        worst = ", ".join(f"query {number} ({value:.3g})" for number, value in self.worst)
        queries = counted(len(self.queries), "query", "queries")
        summary = f"recall {self.mean:.6g} over {queries}"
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
            lines.append(str(self.recall))
        if self.diagnosis:
            lines.append(f"diagnosis: {self.diagnosis}")
        return "\n".join(lines)

    def _summary(self) -> str:
        checked = counted(self.checked, *self.unit)
        failures = [finding for finding in self.findings if finding.is_failure]
        if wrong := sum(finding.query is not None for finding in failures):
            return f"{wrong} of {checked} wrong"
        if failures and failures[0].kind == "shape":
            return "no usable answer"
        if failures or not self.findings:
            return f"{checked} checked"
        if coarse := sum(finding.kind == "coarse" for finding in self.findings):
            return f"the arithmetic is too coarse for this data on {coarse} of {checked}"
        return f"{len(self.findings)} of {checked} could not be decided"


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
