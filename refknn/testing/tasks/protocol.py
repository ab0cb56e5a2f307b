"""The lines that a program in any language reads and writes. docs/protocol.md describes them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from refknn.inputs.errors import shown
from refknn.testing.reports import Wrong, counted
from refknn.testing.rounding.floats import FloatType
from refknn.testing.tasks.case import Case

_INTEGER = r"[-+]?\d{1,30}(?:\.0*)?"
_FLOAT = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
_ENTRY = re.compile(f"({_INTEGER})(?::({_FLOAT}))?", re.ASCII | re.IGNORECASE)
_NUMBER = re.compile(_FLOAT, re.ASCII | re.IGNORECASE)


def request(case: Case, sizes: Iterable[Any], rows: Iterable[Sequence[Any]]) -> str:
    """The line `refknn VERSION TASK sizes P`, and then a line for each row.

    The version is the first that could ask this question, so older programs decline only new ones.
    """
    header = ["refknn", case.version, case.task, *sizes, case.p]
    # Of the ways to spell it, this is the one that C, Rust, Go, Java, JavaScript and R all read.
    header = ["Infinity" if value == math.inf else value for value in header]
    return "".join(" ".join(map(str, row)) + "\n" for row in [header, *rows])


def is_unsupported(reply: str) -> bool:
    """Whether the program declines the case, perhaps after it has answered a part of it."""
    return bool(re.search(r"^[ \t]*unsupported(?!\S)", reply, re.MULTILINE))


def entries(
    reply: str, queries: int, floats: FloatType
) -> tuple[list[list[int]], list[list[float]] | None]:
    """The integers on each query's line, and the distances after their colons if there are any.

    >>> from refknn.testing.rounding.floats import FLOAT_TYPES
    >>> entries("1:0.5 0:2\\n\\n", 2, FLOAT_TYPES["float64"])
    ([[1, 0], []], [[0.5, 2.0], []])
    """
    rows = _words(reply, queries, _ENTRY, "an integer, or index:distance,")
    integers = [[int(word[1].partition(".")[0]) for word in row] for row in rows]
    distances = [[_held(float(word[2]), floats) for word in row if word[2]] for row in rows]
    return integers, distances if any(distances) else None


def numbers(reply: str, queries: int, floats: FloatType) -> list[list[float]]:
    """The numbers on each query's line."""
    rows = _words(reply, queries, _NUMBER, "a number")
    return [[_held(float(word[0]), floats) for word in row] for row in rows]


def _words(reply: str, queries: int, form: re.Pattern[str], needed: str) -> list[list[Any]]:
    """The match of each word on each query's line."""
    lines = reply.removesuffix("\n").split("\n") if reply else []
    while len(lines) > queries and not lines[-1].strip():
        lines.pop()
    rows = [list(map(form.fullmatch, line.split())) for line in lines]
    for number, (line, row) in enumerate(zip(lines, rows), 1):
        if None in row:
            word = shown(line.split()[row.index(None)])
            raise Wrong("garbage", f"line {number} of the reply has {word}; {needed} is needed")
    if len(rows) != queries:
        asked = counted(queries, "query", "queries")
        printed = f"{counted(len(rows), 'line')} for {asked}: {shown(reply)}"
        raise Wrong("shape", f"the program printed {printed}")
    return rows


def _held(value: float, floats: FloatType) -> float:
    """The value that was printed: nine digits stand for a float32, and are not quite it."""
    return floats.rounded(value) if abs(value) < 2 * floats.largest else value
