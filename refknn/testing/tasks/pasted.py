"""Python source for the tests that a failure gives to paste."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from keyword import iskeyword
from typing import Any

from refknn.testing.claims import Claim

_LONG_RUN = 7  # items


class Snippet:
    """Lines of code whose variables never hide the function under test, or a weights function."""

    def __init__(self, function: str, p: Any, claims: Mapping[str, Any]) -> None:
        self._p = p
        self._claims = {name: x for name, x in claims.items() if x != getattr(Claim, name)}
        self._taken = {function, *(literal(x) for x in claims.values() if callable(x))}
        self._lines = []
        if isinstance(p, Decimal | Fraction):
            self._lines.append(f"from {type(p).__module__} import {type(p).__name__}")
        self.module = self.names("testing")
        alias = "" if self.module == "testing" else f" as {self.module}"
        self._lines.append(f"from refknn import testing{alias}")

    def names(self, *wanted: str) -> str:
        """These variables, separated by commas."""
        return ", ".join(f"{name}_" if name in self._taken else name for name in wanted)

    def add(self, line: str) -> None:
        self._lines.append(line)

    def assign(self, **values: Any) -> None:
        """Add a line that gives each variable its value."""
        self._lines += [f"{self.names(name)} = {literal(value)}" for name, value in values.items()]

    def options(self) -> str:
        """The metric and the claims, as keywords. The variable p must have been assigned."""
        metric = f"{'metric' if isinstance(self._p, str) else 'p'}={self.names('p')}"
        return ", ".join([metric, *(f"{name}={literal(x)}" for name, x in self._claims.items())])

    def check(self, checker: str, variables: Sequence[str]) -> None:
        """Add lines that raise unless this public check passes."""
        call = f"{self.module}.{checker}({self.names(*variables)}, {self.options()})"
        report = self.names("report")
        if checker.startswith("assert"):
            self._lines.append(call)
        else:
            self._lines += [f"{report} = {call}", f"assert {report}, {report}"]

    def __str__(self) -> str:
        return "\n".join(self._lines)


def literal(value: Any) -> str:
    """Python for a value. Long runs in a list are counted, or written as ranges.

    >>> literal([[0.0]] * 100 + [[1.5], [2.0]]), literal([9, *range(100)]), literal(math.inf)
    ('[[0.0]] * 100 + [[1.5], [2.0]]', '[9, *range(0, 100)]', 'float("inf")')
    """
    if callable(value):
        return name_of(value, "weights")
    if hasattr(value, "tolist"):  # NumPy
        value = value.tolist()
    if isinstance(value, str):
        return f'"{value}"'
    if not isinstance(value, list):
        return 'float("inf")' if value == math.inf else repr(value)
    types = set(map(type, value))
    items = list(map(repr if types <= {int, float} else literal, value))
    if len(value) < _LONG_RUN:
        return f"[{', '.join(items)}]"
    return min(_counted(items), _ranges(value), key=len) if types == {int} else _counted(items)


def _counted(items: list[str]) -> str:
    runs = [(text, len(list(run))) for text, run in groupby(items)]
    parts = []
    for is_long, group in groupby(runs, key=lambda run: run[1] >= _LONG_RUN):
        if is_long:
            parts += [f"[{text}] * {count}" for text, count in group]
        else:
            parts.append(f"[{', '.join(text for text, count in group for _ in range(count))}]")
    return " + ".join(parts)


def _ranges(numbers: list[int]) -> str:
    parts: list[str] = []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        parts += [f"*range({run[0]}, {run[-1] + 1})"] if len(run) >= _LONG_RUN else map(str, run)
    return f"[{', '.join(parts)}]"


def name_of(function: Any, otherwise: str) -> str:
    """The function's name, if it has one that code can use."""
    name = str(getattr(function, "__name__", ""))
    return name if name.isidentifier() and not iskeyword(name) else otherwise
