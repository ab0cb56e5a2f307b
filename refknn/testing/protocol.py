"""The lines that a program in any language reads and writes. docs/command.md describes them."""

import math
import re
from collections.abc import Sequence
from typing import Any

from refknn.inputs.errors import shown
from refknn.metrics.floats import FloatType
from refknn.testing.reports import counted
from refknn.testing.suite.trials import Breakdown

VERSION = 1

_INTEGER = r"[-+]?\d{1,30}(?:\.0*)?"
_FLOAT = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
_ENTRY = re.compile(f"({_INTEGER})(?::({_FLOAT}))?", re.ASCII | re.IGNORECASE)


def request(task: str, points: Sequence[Any], *rest: Any) -> str:
    """The request for the arguments of a function that does this task.

    >>> print(request("neighbors", [[0.1, 2.0], [3.0, 4.0]], [[0.0, 0.0]], 1, math.inf), end="")
    refknn 1 neighbors 2 2 1 1 Infinity
    0.1 2.0
    3.0 4.0
    0.0 0.0
    """
    *labels, queries, size, p = rest
    header = ["refknn", VERSION, task, len(points), len(points[0]), len(queries), size, p]
    # Of the ways to spell it, this is the one that C, Rust, Go, Java, JavaScript and R all read.
    header = ["Infinity" if value == math.inf else value for value in header]
    return "".join(" ".join(map(str, row)) + "\n" for row in [header, *points, *labels, *queries])


def is_unsupported(reply: str) -> bool:
    """Whether the program declines the case."""
    return reply.split(None, 1)[:1] == ["unsupported"]


def answer(reply: str, task: str, queries: int, floats: FloatType) -> Any:
    """What a Python function would have returned. Raises Breakdown if the reply is garbage."""
    lines = reply.removesuffix("\n").split("\n") if reply else []
    while len(lines) > queries and not lines[-1].strip():
        lines.pop()
    rows = [[_entry(word, n) for word in line.split()] for n, line in enumerate(lines, 1)]
    if len(rows) != queries:
        asked = counted(queries, "query", "queries")
        printed = f"{counted(len(rows), 'line')} for {asked}: {shown(reply)}"
        raise Breakdown("shape", f"the program printed {printed}")
    numbers = [[int(number.partition(".")[0]) for number, _ in row] for row in rows]
    distances = [[_held(float(text), floats) for _, text in row if text] for row in rows]
    if task != "labels":
        return distances if any(distances) else None, numbers
    if any(distances) or any(len(row) != 1 for row in numbers):
        raise Breakdown("shape", "each line of the reply must be one label")
    return [label for (label,) in numbers]


def _entry(word: str, line: int) -> tuple[str, str | None]:
    if not (match := _ENTRY.fullmatch(word)):
        needed = "an integer, or index:distance, is needed"
        raise Breakdown("garbage", f"line {line} of the reply has {shown(word)}; {needed}")
    return match[1], match[2]


def _held(value: float, floats: FloatType) -> float:
    """The value that was printed: nine digits stand for a float32, and are not quite it."""
    return floats.rounded(value) if abs(value) < 2 * floats.largest else value
