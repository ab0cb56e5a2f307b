"""Exact inner products of one vector with several, as integers over the square of a scale."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, compress
from math import fsum
from operator import mul
from typing import Any

from refknn.exact.denominators import scaled

Vector = Sequence[Any]
Products = tuple[Any, list[tuple[Any, Any]], int]  # q·q, each (x·q, x·x), the scale

_FLOAT32_SCALE = 2**149  # every float32 is a whole multiple of its reciprocal


def inner_products(query: Vector, points: Sequence[Vector], norms: bool = True) -> Products:
    """The products. x·x may be given as 0 if x·q is, or if `norms` is false."""
    if quick := float32_products(query, points, norms):
        return quick
    # Sparse points are often at right angles to the query, and are then not worth converting.
    overlap = [any(compress(point, query)) for point in points]
    numbers, scale = scaled([*query, *chain.from_iterable(compress(points, overlap))])
    rows = zip(*[iter(numbers)] * len(query))
    q = next(rows)
    pairs = ((sum(map(mul, x, q)), sum(map(mul, x, x)) if norms else 0) for x in rows)
    return sum(map(mul, q, q)), [next(pairs) if any_ else (0, 0) for any_ in overlap], scale


def float32_products(
    query: Vector, points: Sequence[Vector], norms: bool = True
) -> Products | None:
    """The products of long vectors that float32 holds, or None. Each term is then a float64."""
    if len(query) < 24 or not all(map(_is_float32, [query, *points])):
        return None
    pairs = [(_product(x, query), _product(x, x) if norms else 0) for x in points]
    return _product(query, query), pairs, _FLOAT32_SCALE


def _is_float32(vector: Vector) -> bool:
    layout = f"<{len(vector)}f"
    with suppress(OverflowError, struct.error):
        return struct.unpack(layout, struct.pack(layout, *vector)) == vector
    return False


def _product(x: Vector, y: Vector) -> int:
    """x·y times the square of the scale: fsum rounds once, and what it drops is summed again."""
    terms, total = list(map(mul, x, y)), 0
    while part := fsum(terms):
        terms.append(-part)
        total += int(part * 2.0**298)
    return total
