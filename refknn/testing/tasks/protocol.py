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
    lines = reply.removesuffix("\n").split("\n") if reply else []
    while len(lines) > queries and not lines[-1].strip():
        lines.pop()
    rows = [[_entry(word, n) for word in line.split()] for n, line in enumerate(lines, 1)]
    if len(rows) != queries:
        asked = counted(queries, "query", "queries")
        printed = f"{counted(len(rows), 'line')} for {asked}: {shown(reply)}"
        raise Wrong("shape", f"the program printed {printed}")
    numbers = [[int(number.partition(".")[0]) for number, _ in row] for row in rows]
    distances = [[_held(float(text), floats) for _, text in row if text] for row in rows]
    return numbers, distances if any(distances) else None


def _entry(word: str, line: int) -> tuple[str, str | None]:
    if not (match := _ENTRY.fullmatch(word)):
        needed = "an integer, or index:distance, is needed"
        raise Wrong("garbage", f"line {line} of the reply has {shown(word)}; {needed}")
    return match[1], match[2]


def _held(value: float, floats: FloatType) -> float:
    """The value that was printed: nine digits stand for a float32, and are not quite it."""
    return floats.rounded(value) if abs(value) < 2 * floats.largest else value
