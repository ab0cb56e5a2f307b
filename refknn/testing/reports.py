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

    The kinds are "shape", "index", "repeated", "self", "nan", "distance", "missed", "extra",
    "unsorted", "tie order", "vote", and "coarse": an error over 1% that the arithmetic excuses.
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
        """Whether the stated arithmetic cannot excuse it."""
        return self.kind != "coarse"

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
class Report:
    """A verdict on an answer. Only "pass" is truthy."""

    findings: list[Finding]  # failures first
    checked: int  # queries
    terms: str
    diagnosis: str | None = None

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
        if self.diagnosis:
            lines.append(f"diagnosis: {self.diagnosis}")
        return "\n".join(lines)

    def _summary(self) -> str:
        queries = counted(self.checked, "query", "queries")
        if not self.findings:
            return f"{queries} checked"
        if self.findings[0].query is None:
            return "no usable answer"
        if self.verdict == "fail":
            return f"{sum(finding.is_failure for finding in self.findings)} of {queries} wrong"
        return f"the arithmetic is too coarse for this data on {len(self.findings)} of {queries}"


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
