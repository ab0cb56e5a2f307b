"""What the commands show: their results and their progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from refknn.search.executors import Progress


class Outcome(NamedTuple):
    """What a command did: its exit status, and what it prints without and with --json."""

    status: int
    text: str
    data: dict[str, Any]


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
