"""Keeping a case's values where the claimed types hold them exactly and nothing overflows."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, starmap
from struct import Struct
from typing import Any

from refknn.inputs.points import rows_of
from refknn.metrics import Lp, Metric, as_metric
from refknn.testing.claims import Claim
from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType

FloatRows = Sequence[Sequence[float]]
Rows = tuple[tuple[float, ...], ...]

_STRUCT_CODES = {FLOAT_TYPES["float32"]: "f", FLOAT_TYPES["float16"]: "e"}

values_in = chain.from_iterable


def frozen(rows: Iterable[Iterable[float]]) -> Rows:
    """Rows that cannot be changed."""
    return tuple(map(tuple, rows))


def floats_of(claim: Claim) -> FloatType:
    """The floats that both the storage and the arithmetic hold."""
    a, b = claim.floats, claim.stored_floats
    return FloatType(min(a.bits, b.bits), max(a.tiniest, b.tiniest), min(a.largest, b.largest))


def is_counting(metric: Metric) -> bool:
    """Whether the metric only compares coordinates, and does no arithmetic on them."""
    return metric.name in ("hamming", "jaccard")


def degree(metric: Metric) -> float:
    """The highest power of a length that correct code may compute."""
    if isinstance(metric, Lp) and float(metric) < math.inf:
        return max(2, float(metric))
    return 4 if metric.name == "cosine" else 2  # cosine may multiply the two squared norms


def headroom(rows: FloatRows, p: Any, claim: Claim) -> float:
    """How many times the values can be doubled with their squares and powers well in range."""
    columns = list(zip(*rows))
    lows, highs = list(map(min, columns)), list(map(max, columns))
    width = max(high - low for low, high in zip(lows, highs))
    return _doublings(max(-min(lows), max(highs)), width, len(columns), as_metric(p), claim)


def _doublings(size: float, width: float, dimension: int, metric: Metric, claim: Claim) -> float:
    """The headroom of values up to `size`, which differ by up to `width` on any axis."""
    room, axes = 0.9 * math.log2(claim.floats.largest) - 2, math.log2(dimension)
    limits = [(size, room), (size, math.log2(claim.stored_floats.largest))]
    if isinstance(metric, Lp):
        limits.append((width, room / degree(metric) - axes / float(metric)))
        if claim.formula == "expansion":
            limits.append((size, (room - axes) / 2 - 1))
    elif not is_counting(metric):
        limits.append((size, room / degree(metric) - axes / 2))
    return min((limit - math.log2(value) for value, limit in limits if value), default=0)


def halvings(rows: FloatRows, metric: Metric, claim: Claim) -> int:
    """How many times the values must be halved so that nothing overflows."""
    # No value exceeds its row's length. That bound is quick, and nearly always enough.
    size = 2 * max(starmap(math.hypot, rows))
    if _doublings(size, 2 * size, len(rows[0]), metric, claim) >= 0:
        return 0
    return max(0, -math.floor(headroom(rows, metric, claim)))


def in_range(rows: FloatRows, metric: Metric, claim: Claim) -> Rows:
    """Rows of floats, quantised if the storage needs that, and halved until nothing overflows."""
    if claim.stored_range:
        rows = quantised(rows, claim.stored_range)
    if claim.stored_as != "bit" and (count := halvings(rows, metric, claim)):
        return held([[math.ldexp(x, -count) for x in row] for row in rows], claim)
    if claim.stored_range or floats_of(claim).bits == 53:
        return frozen(rows)
    return held(rows, claim)


def held(rows: FloatRows, claim: Claim) -> Rows:
    """The nearest values that the claimed types hold: ints for whole-number storage."""
    if whole := claim.stored_range:
        low, high = whole[0], whole[-1]
        return frozen([low if x < low else high if x > high else round(x) for x in r] for r in rows)
    floats = floats_of(claim)
    if floats.bits == 53:
        return frozen(map(float, row) for row in rows)
    if rows and floats in _STRUCT_CODES:
        layout = Struct(f"<{len(rows[0])}{_STRUCT_CODES[floats]}")
        with suppress(OverflowError):
            # Packing rounds quickly, but turns a tiny negative value into -0.0 instead of 0.0.
            packed = zip(map(layout.unpack, starmap(layout.pack, rows)), map(tuple, rows))
            return tuple([x if all(x) or x == row else _rounded(row, floats) for x, row in packed])
    return tuple([_rounded(row, floats) for row in rows])


def _rounded(row: Sequence[float], floats: FloatType) -> tuple[float, ...]:
    return tuple([x - error if error else float(x) for x, error in zip(row, floats.errors(row))])


def quantised(rows: FloatRows, levels: Sequence[float]) -> Rows:
    """The rows on these consecutive whole numbers. Small integers are kept, and others stretched.

    >>> quantised([[-1, 2]], range(256)), quantised([[-0.5, 0.0, 0.5]], range(-128, 128))
    (((0, 3),), ((-128, 0, 127),))
    """
    levels, dimension = list(levels), len(rows[0])
    first, last = levels[0], levels[-1]
    if not any(x % 1 for x in values_in(rows)):
        distinct = set(values_in(rows))
        low, high = min(distinct), max(distinct)
        if high - low < len(levels):
            shift = max(first - low, min(0, last - high))
            level_of = {x: levels[int(x + shift - first)] for x in distinct}
            return tuple(rows_of(dimension, map(level_of.__getitem__, values_in(rows))))
    # As in a real quantiser, a few outliers are clipped, or they would flatten all the rest.
    sample = sorted(sample_of(rows))
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    if low == high:
        low, high = min(values_in(rows)), max(values_in(rows))
    if low < 0 < high:  # zero stays in the middle
        low, high = -max(-low, high), max(-low, high)
    width, steps, nearest = high - low, len(levels) - 1.0, float.__round__
    values = [
        first if x <= low else last if x >= high else levels[nearest((x - low) / width * steps)]
        for x in values_in(rows)
    ]
    return tuple(rows_of(dimension, values))


def sample_of(rows: FloatRows) -> list[float]:
    """The values in some dozens of evenly spaced rows."""
    return list(values_in(rows[:: len(rows) // 64 + 1]))
