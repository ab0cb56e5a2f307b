"""What the commands show: their results and their progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from refknn.cli.wording import worded
from refknn.search.executors import Progress
from refknn.testing import Report

STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


class Outcome(NamedTuple):
    """What a command did: its exit status, and what it prints without and with --json."""

    status: int
    text: str
    data: dict[str, Any]


def with_flags(report: Report) -> Report:
    """The report, with its diagnosis in the command's words."""
    return replace(report, diagnosis=report.diagnosis and worded(report.diagnosis))


def printable(text: str) -> str:
    """The lines, with escapes for whatever a terminal might obey."""
    return "\n".join(map(one_line, text.split("\n")))


def one_line(value: object) -> str:
    r"""A user's label or name, as text that stays on its line.

    >>> print(one_line("\x1b[2Jred\nwine"))
    \x1b[2Jred\nwine
    """
    text = str(value)
    return text if text.isprintable() else "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    return character if character.isprintable() else repr(character)[1:-1]


def report_data(report: Report) -> dict[str, Any]:
    """A report, for --json."""
    return {
        "verdict": report.verdict,
        "checked": report.checked,
        "terms": report.terms,
        "diagnosis": with_flags(report).diagnosis,
        "findings": [vars(finding) for finding in report.findings],
    }


@contextmanager
def progress_line() -> Iterator[Progress | None]:
    """A callback that shows the time left on a terminal. In a pipe there is none."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    line = _ProgressLine()
    try:
        yield line
    finally:
        line.show("")


class _ProgressLine:
    def __init__(self) -> None:
        self._started = self._shown_at = self._last_step = time.monotonic()
        self._width = 0

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 1:  # a check may search more than once
            self._started = self._last_step
        self._last_step = now
        if done == total:
            self.show("")
        elif now - self._shown_at >= 0.25:
            self._shown_at = now
            minutes, seconds = divmod(round((now - self._started) * (total - done) / done), 60)
            self.show(f"{100 * done // total}% done, {minutes}:{seconds:02} left")

    def show(self, text: str) -> None:
        if text or self._width:
            padded, self._width = text.ljust(self._width), len(text)
            print(f"\r{padded}\r", end="", file=sys.stderr, flush=True)
