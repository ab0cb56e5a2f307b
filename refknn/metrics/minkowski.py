"""Lp distances: the p-th root of the sum of the p-th powers of the gaps, or the largest gap."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, cycle, repeat
from operator import sub
from typing import Any

from refknn.exact.denominators import Rational, scaled
from refknn.exact.power_sums import PowerSum
from refknn.exact.roots import nearest_root
from refknn.inputs.errors import shown
from refknn.inputs.points import Point, as_fraction, as_point, is_infinity, rows_of

# A size is a true distance before its root is taken: an int, a Fraction or a PowerSum.
Size = Any

_MAX_EXPANDED_P = 16  # higher powers have so many digits that a PowerSum compares them sooner


def distance(x: Any, y: Any, p: Any = 2) -> float:
    """The float nearest to the true Lp distance between two points.

    >>> distance([0, 0], [3, 4]), distance([0, 0], [3, 4], p=1), distance([2, 8], [0, 0], p=0.5)
    (5.0, 7.0, 18.0)
    """
    first = as_point(x, "x")
    return Lp(p).distances(first, [as_point(y, "y", len(first))])[0]


class Lp:
    """The Lp distance, for p from 0.1 to 1000 or infinity."""

    def __init__(self, p: Any) -> None:
        self.p: Rational | None = None if is_infinity(p) else _as_exponent(p)  # None: infinity

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Size], int]:
        """The size from the query to each point, all magnified by one scale; and that scale."""
        d = len(query)
        numbers, scale = scaled([*query, *chain.from_iterable(points)])
        gaps = map(abs, map(sub, numbers[d:], cycle(numbers[:d])))
        if self.p is None:
            return [max(row) for row in rows_of(d, gaps)], scale
        if isinstance(self.p, int) and self.p <= _MAX_EXPANDED_P:
            return [sum(row) for row in rows_of(d, map(pow, gaps, repeat(self.p)))], scale
        return [PowerSum(row, self.p) for row in rows_of(d, gaps)], scale

    def reported(self, sizes: Sequence[Size], scale: int) -> list[float]:
        """The float nearest to the distance of each size."""
        if sizes and isinstance(sizes[0], PowerSum):
            return [size.nearest_root(scale) for size in sizes]
        degree = int(self.p or 1)
        unit = scale**degree
        return [nearest_root(size.numerator, size.denominator * unit, degree) for size in sizes]

    def distances(self, query: Point, points: Iterable[Point]) -> list[float]:
        """The reported distance from the query to each point."""
        return self.reported(*self.keys(query, points))

    def __float__(self) -> float:
        return math.inf if self.p is None else float(self.p)

    def __str__(self) -> str:
        return f"p={float(self):.15g}"


def _as_exponent(p: Any) -> Rational:
    exact = as_fraction(p, "p")
    if not Fraction(1, 10) <= exact <= 1000:
        raise ValueError(f"p is {shown(p)}; it must be from 0.1 to 1000, or math.inf")
    return exact.numerator if exact.denominator == 1 else exact
