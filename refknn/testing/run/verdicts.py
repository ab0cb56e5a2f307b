"""The result of a run, as data and as text."""

import textwrap
from dataclasses import dataclass

from refknn.inputs.errors import Message
from refknn.testing.reports import Recall, Report, Verdict, counted
from refknn.testing.run.evidence import listed
from refknn.testing.tasks.case import Case

_IN_FULL = 3  # failures; one bug often fails in several ways
_SHOWN_NAMES = 8  # of cases that need more precision
_SHOWN_CODE = 4000  # characters
_STATE = (
    "It passed when it was run again, so state or chance plays a part, and this input alone may "
    "not show it.\nLook for a cache or a buffer that outlives a call."
)


@dataclass(frozen=True, repr=False)
class Failure:
    """One kind of failure: its smallest case, and the report on that."""

    case: Case
    report: Report
    original: Case  # the case that was shrunk
    failed: list[str]  # the names of all the cases that failed in this way
    code: str  # a test to paste
    repeats: bool  # whether it failed when run again, in a fresh process if the run used workers
    pattern: str = ""  # what the cases that failed have in common

    @property
    def kind(self) -> str:
        return self.report.findings[0].kind

    def headline(self) -> str:
        """The kind of failure, where it was seen, and how small it became."""
        text = f"{self.kind}: in {self.original.name}"
        if len(self.failed) > 1:
            text += f" and {len(self.failed) - 1} more"
        return text if self.case == self.original else f"{text}, shrunk to {self.case.extent()}"

    def __repr__(self) -> str:
        header = "\n".join(
            filter(None, [self.headline(), self.pattern, "" if self.repeats else _STATE])
        )
        code = textwrap.indent(self.code, "    ")
        if len(self.code) > _SHOWN_CODE:
            code = (
                f"The test to paste has {len(self.code):,} characters. It is this failure's .code."
            )
        return "\n\n".join([header, code, str(self.report)])


@dataclass(frozen=True, repr=False)
class Conformance:
    """The verdict on an implementation. Only "pass" is truthy."""

    failures: list[Failure]  # fewest points first, and then the most often seen
    passed: list[str]  # the names of cases
    too_fine: list[str]  # those that need more precision than the stated arithmetic has
    skipped: list[str]  # by NotImplementedError
    not_run: list[str]  # since others had failed
    left_out: list[str]  # the metrics and operations that the implementation always skipped
    advice: Message | None  # why the run is inconclusive, and what to state instead
    recalls: Recall | None  # of all the run's searches, if there is a min_recall

    @property
    def verdict(self) -> Verdict:
        """One of "pass", "fail" and "inconclusive"."""
        return "fail" if self.failures else "inconclusive" if self.advice else "pass"

    @property
    def recall(self) -> float | None:
        """The recall pooled over the run, if there is a min_recall."""
        return self.recalls.mean if self.recalls else None

    @property
    def recall_by_kind(self) -> dict[str, float]:
        """The mean recall of each kind of search, such as those with a selective filter."""
        return self.recalls.by_kind if self.recalls else {}

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return str(self.text(f"In .failures[{_IN_FULL}:]:"))

    def text(self, heading: str) -> Message:
        """The report. Three failures are shown in full, and the rest are listed under `heading`."""
        parts = [self._summary()]
        if self.advice:
            parts.append(self.advice)
        if self.too_fine:
            names = f"need more precision: {', '.join(self.too_fine[:_SHOWN_NAMES])}"
            if len(self.too_fine) > _SHOWN_NAMES:
                names += f" and {len(self.too_fine) - _SHOWN_NAMES} more"
            parts.append(textwrap.fill(names, 100, subsequent_indent="  ", break_on_hyphens=False))
        parts += map(str, self.failures[:_IN_FULL])
        if rest := [f"  {failure.headline()}" for failure in self.failures[_IN_FULL:]]:
            parts.append("\n".join([heading, *rest]))
        return listed(parts, "\n\n")

    def _summary(self) -> str:
        counts = {
            "failed": sum(len(failure.failed) for failure in self.failures),
            "passed": len(self.passed),
            "skipped": len(self.skipped),
            "need more precision than was stated": len(self.too_fine),
            "not run": len(self.not_run),
        }
        tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        lines = [f"{self.verdict}: {counted(sum(counts.values()), 'case')}: {tally}"]
        if self.recalls:
            lines = [f"{lines[0]}; recall {self.recall:.6g}", *self.recalls.kind_lines()]
        if len(self.skipped) == sum(counts.values()):
            lines[0] += "; nothing was judged"
        elif self.left_out:
            lines.append(f"not implemented, and so left out: {', '.join(self.left_out)}")
        return "\n".join(lines)
