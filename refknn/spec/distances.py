"""A distance is any function of two points whose values can be compared. Less means nearer.

The ones here are exact. A coordinate means its exact value, so the float 0.1 is slightly more than
one tenth, and nothing is rounded on the way. `float(distance(x, y))` is the *reported* distance:
the float nearest to the true one (half to even), or infinity past the range of floats.
Only a radius and weights by distance use it, so elsewhere a distance need not be a number.

>>> [float(distance([0, 0], [3, 4])) for distance in (lp(1), lp(2), lp(math.inf))]
[7.0, 5.0, 4.0]
>>> cosine([1, 1], [2, 7]) == cosine([3, 3], [2, 7])
True
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from refknn.exact.reals import Ratio, Root, SquareRoot, sum_of_powers

Point = Sequence[Any]
Distance = Callable[[Any, Any], Any]


def lp(p: float | Fraction) -> Distance:
    """The Minkowski distance: Manhattan for p = 1, Euclidean for 2, and Chebyshev for infinity."""

    def distance(x: Point, y: Point) -> Ratio | Root:
        gaps = [abs(Fraction(a) - Fraction(b)) for a, b in zip(x, y)]
        if p == math.inf:
            return Ratio(max(gaps))
        return Root(sum_of_powers(gaps, p), p)

    return distance


def cosine(x: Point, y: Point) -> int | SquareRoot:
    """One minus the cosine of the angle between two vectors, or 1 if either is zero."""
    squared_norms = _inner_product(x, x) * _inner_product(y, y)
    if squared_norms == 0:
        return 1
    return 1 - _inner_product(x, y) / SquareRoot(squared_norms)


def dot(x: Point, y: Point) -> Ratio:
    """Minus the inner product. It may be negative, and a point need not be its own nearest."""
    return Ratio(-_inner_product(x, y))


def hamming(x: Point, y: Point) -> int:
    """The number of coordinates that differ."""
    return sum(a != b for a, b in zip(x, y))


def jaccard(x: Point, y: Point) -> Fraction:
    """One minus (coordinates nonzero in both) / (nonzero in either), or 0 if there are none."""
    both = sum(a != 0 and b != 0 for a, b in zip(x, y))
    either = sum(a != 0 or b != 0 for a, b in zip(x, y))
    return 1 - Fraction(both, either) if either else Fraction(0)


def _inner_product(x: Point, y: Point) -> Fraction:
    return Fraction(sum(Fraction(a) * Fraction(b) for a, b in zip(x, y)))
