"""Inner products of one vector with several, as integers over the square of a scale."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, compress
from math import dist, frexp, fsum, hypot, ulp
from operator import mul
from typing import Any

from refknn.exact.denominators import as_numerators

Vector = Sequence[Any]
Pairs = list[tuple[Any, Any]]  # (x·q, x·x) for each point x


def inner_products(query: Vector, points: Sequence[Vector]) -> tuple[Any, Pairs, int]:
    """q·q, each point's pair, and the scale. Where x·q is 0, x·x may be given as 0 too."""
    # Sparse points are often at right angles to the query, and are then not worth converting.
    overlaps = [any(compress(point, query)) for point in points]
    numbers, scale = as_numerators([*query, *chain.from_iterable(compress(points, overlaps))])
    rows = zip(*[iter(numbers)] * len(query))
    q = next(rows)
    pairs = ((sum(map(mul, x, q)), sum(map(mul, x, x))) for x in rows)
    return sum(map(mul, q, q)), [next(pairs) if each else (0, 0) for each in overlaps], scale


def close_products(
    query: Vector, points: Sequence[Vector], with_norms: bool
) -> tuple[int, Pairs, Pairs, int] | None:
    """For float32 vectors: q·q, the pairs with x·q too low and too high, and the scale.

    The margin on x·q also outweighs the errors in x·x and q·q, whether they are added to it, as in
    a squared distance, or divide it, as in a cosine. Unless `with_norms`, q·q stands in for x·x.
    """
    if not all(map(_is_float32, [query, *points])):
        return None
    square = hypot(*query) ** 2
    scale = 1 << max(0, 50 - frexp(square)[1] // 2)
    close = partial(_close_product, float(scale * scale))
    (qq, qq_error), lows, highs = close(query, query, square), [], []
    for x in points:
        guess = hypot(*x) ** 2
        xx, xx_error = close(x, x, guess) if with_norms else (qq, qq_error)
        xq, error = close(x, query, (guess + square - dist(x, query) ** 2) / 2)
        for norm, norm_error in (xx, xx_error), (qq, qq_error):
            if norm < 4 * norm_error:  # The vector is zero, or nearly.
                return None
            error += norm_error * (2 + (abs(xq) + error) // norm)
        lows.append((xq - error, xx))
        highs.append((xq + error, xx))
    return qq, lows, highs, scale


def _is_float32(vector: Vector) -> bool:
    layout = f"<{len(vector)}f"
    with suppress(OverflowError, struct.error):
        return struct.unpack(layout, struct.pack(layout, *vector)) == vector
    return False


def _close_product(factor: float, x: Vector, y: Vector, guess: float) -> tuple[int, int]:
    """x·y times a power of two, and a bound on its error. The guess affects only that bound.

    Each term is exactly a float64, and fsum rounds only once, so it gives the guess's own error.
    """
    rest = fsum(chain([-guess], map(mul, x, y)))
    return int(guess * factor) + int(rest * factor), int(ulp(rest) * factor) + 3
