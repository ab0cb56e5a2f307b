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
    started = shown_at = last_step = time.monotonic()
    shown = ""

    def show(text: str) -> None:
        nonlocal shown
        if text or shown:
            padded, shown = text.ljust(len(shown)), text  # first, since Ctrl-C may come at once
            print(f"\r{padded}\r", end="", file=sys.stderr, flush=True)

    def progress(done: int, total: int) -> None:
        nonlocal started, shown_at, last_step
        if done == 1:  # a check may search more than once
            started = last_step
        last_step = now = time.monotonic()
        if done == total:
            show("")
        elif now - shown_at >= 0.25:
            shown_at = now
            minutes, seconds = divmod(round((now - started) * (total - done) / done), 60)
            show(f"{100 * done // total}% done, {minutes}:{seconds:02} left")

    try:
        yield progress
    finally:
        show("")
