"""Keeping a case's values where the claimed type holds them exactly and nothing overflows."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from refknn.testing.claims import Claim
from refknn.testing.suite.distributions import degree

Table = Sequence[Sequence[float]]
Rows = tuple[tuple[float, ...], ...]


def frozen(rows: Iterable[Iterable[float]]) -> Rows:
    """Rows that cannot be changed."""
    return tuple(map(tuple, rows))


def headroom(rows: Iterable[Iterable[float]], p: Any, claim: Claim) -> float:
    """How many times the values can be doubled with their squares and powers well in range."""
    columns = list(zip(*rows))
    room, axes = 0.9 * math.log2(claim.floats.largest) - 2, math.log2(len(columns))
    size = max(map(abs, chain.from_iterable(columns)))
    width = max(max(column) - min(column) for column in columns)
    limits = [(size, room), (width, room / degree(float(p)) - axes / float(p))]
    if claim.formula == "expansion":
        limits.append((size, (room - axes) / 2 - 1))
    return min((limit - math.log2(value) for value, limit in limits if value), default=0)


def in_range(rows: Table, p: Any, claim: Claim) -> Rows:
    """The rows, halved until nothing overflows, and rounded to the claimed type."""
    return held(rows, claim, min(0, math.floor(headroom(rows, p, claim))))


def held(rows: Table, claim: Claim, shift: int = 0) -> Rows:
    """The nearest values that the claimed type holds, after scaling by 2**shift."""
    nearest = claim.floats.rounded
    return frozen([[nearest(math.ldexp(x, shift)) if x else float(x) for x in row] for row in rows])
