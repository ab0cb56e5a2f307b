"""Values as Python source, for the tests that a failure gives to paste."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any


def imports(ps: Sequence[Any]) -> list[str]:
    """The lines that pasted code needs for the checks, and for these values of p."""
    kinds = [kind for kind in (Decimal, Fraction) if any(isinstance(p, kind) for p in ps)]
    lines = [f"from {kind.__module__} import {kind.__name__}" for kind in kinds]
    return [*lines, "from refknn import testing"]


def literal(value: Any) -> str:
    """Python for a value. Long runs in a list are counted.

    >>> literal([[0.0]] * 100 + [[1.5], [2.0]]), literal(math.inf)
    ('[[0.0]] * 100 + [[1.5], [2.0]]', 'float("inf")')
    """
    if callable(value):
        return name_of(value, "weights")
    if hasattr(value, "tolist"):  # NumPy
        value = value.tolist()
    if isinstance(value, str):
        return f'"{value}"'
    if not isinstance(value, list):
        return 'float("inf")' if value == math.inf else repr(value)
    runs = [(text, len(list(run))) for text, run in groupby(map(literal, value))]
    parts = []
    for is_long, group in groupby(runs, key=lambda run: run[1] > 6):
        if is_long:
            parts += [f"[{text}] * {count}" for text, count in group]
        else:
            parts.append(f"[{', '.join(text for text, count in group for _ in range(count))}]")
    return " + ".join(parts) or "[]"


def name_of(function: Any, otherwise: str) -> str:
    """The function's name, if it has one that code can use."""
    name = str(getattr(function, "__name__", ""))
    return name if name.isidentifier() else otherwise
