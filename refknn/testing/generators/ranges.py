"""Keeping a case's values where the claimed types hold them exactly and nothing overflows."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from refknn.testing.claims import Claim
from refknn.testing.rounding.floats import FloatType

Table = Sequence[Sequence[float]]
Rows = tuple[tuple[float, ...], ...]

COUNTING = "hamming", "jaccard"  # these metrics compare coordinates, and do no arithmetic on them


def frozen(rows: Iterable[Iterable[float]]) -> Rows:
    """Rows that cannot be changed."""
    return tuple(map(tuple, rows))


def floats_of(claim: Claim) -> FloatType:
    """The floats that both the storage and the arithmetic hold."""
    a, b = claim.floats, claim.stored_floats
    return FloatType(min(a.bits, b.bits), max(a.tiniest, b.tiniest), min(a.largest, b.largest))


def degree(p: Any) -> float:
    """The highest power of a length that correct code may well form."""
    if isinstance(p, str):
        return 4 if p == "cosine" else 2  # it may multiply the two squared norms
    return 2 if p == math.inf else max(2, float(p))


def headroom(rows: Table, p: Any, claim: Claim) -> float:
    """How many times the values can be doubled with their squares and powers well in range."""
    columns = list(zip(*rows))
    lows, highs = list(map(min, columns)), list(map(max, columns))
    room, axes = 0.9 * math.log2(claim.floats.largest) - 2, math.log2(len(columns))
    size = max(-min(lows), max(highs))
    limits = [(size, room), (size, math.log2(claim.stored_floats.largest))]
    if not isinstance(p, str):
        width = max(high - low for low, high in zip(lows, highs))
        limits.append((width, room / degree(p) - axes / float(p)))
        if claim.formula == "expansion":
            limits.append((size, (room - axes) / 2 - 1))
    elif p not in COUNTING:
        limits.append((size, room / degree(p) - axes / 2))
    return min((limit - math.log2(value) for value, limit in limits if value), default=0)


def in_range(rows: Table, p: Any, claim: Claim) -> Rows:
    """The rows, quantised if the storage needs that, and halved until nothing overflows."""
    if claim.stored_range:
        rows = quantised(rows, claim.stored_range)
    shift = min(0, math.floor(headroom(rows, p, claim)))
    if shift and claim.stored_as != "bit":
        rows = [[math.ldexp(x, shift) for x in row] for row in rows]
    return held(rows, claim)


def held(rows: Table, claim: Claim) -> Rows:
    """The nearest values that the claimed types hold: ints for whole-number storage."""
    if whole := claim.stored_range:
        return frozen(_clipped(map(round, row), whole) for row in rows)
    floats = floats_of(claim)
    if floats.bits == 53:
        return frozen(map(float, row) for row in rows)
    return frozen(
        [x - error if error else float(x) for x, error in zip(row, floats.errors(row))]
        for row in rows
    )


def quantised(rows: Table, levels: range) -> Table:
    """The rows on these levels. Small integers are kept, and anything else is stretched to fit.

    >>> quantised([[-1, 2]], range(256)), quantised([[-0.5, 0.0, 0.5]], range(-128, 128))
    ([[0, 3]], [[-128, 0, 127]])
    """
    low, high = min(map(min, rows)), max(map(max, rows))
    if high - low < len(levels) and not any(x % 1 for x in chain.from_iterable(rows)):
        shift = max(levels[0] - low, min(0, levels[-1] - high))
        return [[int(x + shift) for x in row] for row in rows]
    # As in a real quantiser, a few outliers are clipped, or they would flatten all the rest.
    values = sorted(sample_of(rows))
    if values[cut := len(values) // 50] < values[~cut]:
        low, high = values[cut], values[~cut]
    if low < 0 < high:  # zero stays in the middle
        low, high = -max(-low, high), max(-low, high)
    width, steps, first = high - low or 1, len(levels) - 1, levels[0]
    scaled = ([round((x - low) / width * steps) + first for x in row] for row in rows)
    return [_clipped(row, levels) for row in scaled]


def sample_of(rows: Table) -> list[float]:
    """The values in some dozens of evenly spaced rows."""
    return list(chain.from_iterable(rows[:: len(rows) // 64 + 1]))


def _clipped(values: Iterable[int], levels: range) -> list[int]:
    low, high = levels[0], levels[-1]
    return [low if x < low else high if x > high else x for x in values]
