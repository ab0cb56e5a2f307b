"""What the commands show: results, progress, and messages with options spelled as flags."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from refknn.inputs.errors import InputError, Message, Option, one_line
from refknn.search.executors import Progress

# Any other name is its own flag, with hyphens for underscores.
_NAMES = {
    "k": "-k",
    "ks": "-k",
    "n_neighbors": "-k",
    "p": "-p",
    "n_estimators": "--members",
    "random_state": "--seed",
    "points": "POINTS",
    "queries": "QUERIES",
    "indices": "INDICES",
    "X": "the table of features",
    "y": "the label column",
}
_SETTINGS = {
    "queries=None": "self as QUERIES",
    "label=None": "refknn search",
    "closed=None": "--either-boundary",
}


class Outcome(NamedTuple):
    """What a command did: its exit status, and what it prints without and with --json."""

    status: int
    text: str
    data: dict[str, Any]


def flag(option: Option) -> str:
    """What to type for an option. A place in the data, such as points[3], stays as it is.

    >>> flag(Option("header", False)), flag(Option("ignore", [0, "body mass"]))
    ('--no-header', "--ignore '0,body mass'")
    """
    if str(option) in _SETTINGS or not option.name.isidentifier():
        return _SETTINGS.get(str(option), str(option))
    name, value = _NAMES.get(option.name, "--" + option.name.replace("_", "-")), option.value
    if value is ... or value is True:
        return name
    if value is False:
        return "--no" + name[1:]
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return name + ("=" if text.startswith("-") else " ") + shlex.quote(text)


def worded(message: str | Exception, spell: Callable[[Option], str] = flag) -> str:
    """A message or an error as the command prints it. Only its Options change.

    >>> worded(Message("random_state.csv needs ", Option("random_state", 7)))
    'random_state.csv needs --seed 7'
    """
    text = message.message if isinstance(message, InputError) else message
    return text.worded(spell) if isinstance(text, Message) else str(text)


def printable(text: str) -> str:
    """The lines, with escapes for whatever a terminal might obey."""
    return "\n".join(map(one_line, text.split("\n")))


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
