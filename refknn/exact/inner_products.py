"""Inner products of one vector with several, as integers over the square of a scale."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, compress
from math import dist, fsum, hypot, ulp
from operator import mul
from typing import Any

from refknn.exact.denominators import scaled

Vector = Sequence[Any]
Pairs = list[tuple[Any, Any]]  # (x·q, x·x) for each point x

FLOAT32_SCALE = 2**149  # every float32 is a whole multiple of its reciprocal


def inner_products(query: Vector, points: Sequence[Vector]) -> tuple[Any, Pairs, int]:
    """q·q, each point's pair, and the scale. Where x·q is 0, x·x may be given as 0 too."""
    # Sparse points are often at right angles to the query, and are then not worth converting.
    overlaps = [any(compress(point, query)) for point in points]
    numbers, scale = scaled([*query, *chain.from_iterable(compress(points, overlaps))])
    rows = zip(*[iter(numbers)] * len(query))
    q = next(rows)
    pairs = ((sum(map(mul, x, q)), sum(map(mul, x, x))) for x in rows)
    return sum(map(mul, q, q)), [next(pairs) if each else (0, 0) for each in overlaps], scale


def close_products(query: Vector, points: Sequence[Vector]) -> tuple[int, Pairs, Pairs] | None:
    """For float32 vectors: q·q and the pairs to about 100 bits, with x·q too low and too high.

    The margin on x·q also outweighs the errors in x·x and q·q, whether they are added to it, as
    in a squared distance, or divide it, as in a cosine. The scale is FLOAT32_SCALE.
    """
    if not all(map(_is_float32, [query, *points])):
        return None
    square = hypot(*query) ** 2
    (qq, qq_error), lows, highs = _close_product(query, query, square), [], []
    for x in points:
        guess = hypot(*x) ** 2
        xx, xx_error = _close_product(x, x, guess)
        xq, error = _close_product(x, query, (guess + square - dist(x, query) ** 2) / 2)
        for norm, norm_error in (xx, xx_error), (qq, qq_error):
            if norm < 4 * norm_error:  # The vector is zero, or nearly.
                return None
            error += norm_error * (2 + (abs(xq) + error) // norm)
        lows.append((xq - error, xx))
        highs.append((xq + error, xx))
    return qq, lows, highs


def _is_float32(vector: Vector) -> bool:
    layout = f"<{len(vector)}f"
    with suppress(OverflowError, struct.error):
        return struct.unpack(layout, struct.pack(layout, *vector)) == vector
    return False


def _close_product(x: Vector, y: Vector, guess: float) -> tuple[int, int]:
    """x·y, scaled, and a bound on its error. The guess affects only the size of that bound.

    Each term is exactly a float64, and fsum rounds only once, so it gives the guess's own error.
    """
    rest = fsum(chain([-guess], map(mul, x, y)))
    return int(guess * 2.0**298) + int(rest * 2.0**298), int(ulp(rest) * 2.0**298) + 3
