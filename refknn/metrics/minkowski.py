"""Lp distances.

Estimates. A point's approximation is the point rounded to floats. Let D be a true distance, e the
estimate between two approximations, d the dimension and u = 2**-53. The claim is

    |e - D| <= error * D + slack,        error = 256 * (d + 8) * u.

Arithmetic. Each gap is rounded once, and a relative change of u in every gap changes any Lp
distance by at most u. math.dist adds about an ulp, a sum of d terms at most d*u, and max nothing.
For other p the gaps are divided by the largest, so no power overflows and those that underflow
do not matter. Powers that are right to 8 ulps, their sum, and the rounding of p and 1/p then
cost at most (d + 16 + 2 ln d) * u / p + 20 * u, and 1/p is at most 10. A subnormal estimate is
off by a few times 2**-1074, far below the least slack. For p > 1 the division is spared if the
plain sum is within 2**±900. Rounding p and 1/p then costs under (625 + ln d) * u more for each.

Rounded points. On an axis where x or q is rounded, a gap g moves by at most u * (|x| + |q|), which
is at most u * g + 2 * u * |q|. The triangle inequality adds up the second terms: that is the slack.
For p < 1 it holds for the p-th powers instead. Such an axis is first moved, exactly, to near 0.

Overflow. Approximations are clamped to the float range, which only shrinks gaps. That matters, as
does an infinite estimate, only if the query or the estimate is huge, and then nothing is ruled out.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, cycle, repeat
from operator import sub
from typing import Any

from refknn.exact.denominators import Rational, as_numerators
from refknn.exact.power_sums import PowerSum
from refknn.exact.reals import sum_of_powers
from refknn.exact.roots import nearest_float, nearest_root
from refknn.inputs.errors import InvalidValue
from refknn.inputs.options import is_infinity
from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point, as_fraction, rows_of
from refknn.metrics.euclidean import proved_distances
from refknn.metrics.metric import (
    HUGE,
    Approximations,
    Cutoff,
    Estimator,
    HalfSpace,
    Lifting,
    Metric,
    Vector,
    nearest_floats,
    with_floats,
)
from refknn.spec import distances

NAMED_P = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}


class Lp(Metric):
    """The Lp distance, for p from 0.1 to 1000 or infinity."""

    name, is_lp = "minkowski", True

    def __init__(self, p: Any) -> None:
        self._given = p
        self.p: Rational | None = None if is_infinity(p) else _as_exponent(p)  # None: infinity
        quick: dict[Any, Any] = {1: _manhattan, 2: math.dist, None: chebyshev}
        self.estimate: Callable[[Vector, Vector], float]
        self.estimate = quick.get(self.p) or partial(_minkowski, float(self))

    @property
    def argument(self) -> Any:
        return self._given

    @property
    def spec(self) -> distances.Distance:
        return distances.lp(self.p or math.inf)

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        """Each distance before its root is taken, with all coordinates scaled to integers."""
        d, p = len(query), self.p
        numbers, scale = as_numerators([*query, *chain.from_iterable(points)])
        gaps = map(sub, numbers[d:], cycle(numbers[:d]))
        if p == 2:
            return list(map(sum, rows_of(d, [gap * gap for gap in gaps]))), scale
        rows = rows_of(d, map(abs, gaps))
        if p is None or p == 1:
            return list(map(sum if p else max, rows)), scale
        return [sum_of_powers(row, p) for row in rows], scale

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        if keys and isinstance(keys[0], PowerSum):
            return [key.nearest_root(scale) for key in keys]
        if (degree := int(self.p or 1)) == 1:
            return [nearest_float(key.numerator, key.denominator * scale) for key in keys]
        unit = scale**degree
        return [nearest_root(key.numerator, key.denominator * unit, degree) for key in keys]

    def quick_distances(self, query: Point, points: list[Point]) -> list[float | None]:
        return proved_distances(query, points) if self.p == 2 else [None] * len(points)

    def approximate(self, points: AnyPoints) -> Approximations:
        origin = _origin(points)
        moved = partial(_moved, origin=origin)
        rounded = list(map(moved, points)) if any(origin.values()) else with_floats(points, moved)
        estimator = partial(self._estimator, origin, self.cutoff(len(points[0])))
        return Approximations(rounded, estimator, rounded if self.p == 2 else ())

    def _estimator(self, origin: dict[int, Rational], cutoff: Cutoff, query: Point) -> Estimator:
        if origin or Fraction in map(type, query):
            axes = [axis for axis, x in enumerate(query) if axis in origin or type(x) is Fraction]
            query = _moved(query, origin)
            cutoff = self.cutoff(len(query), [abs(float(query[axis])) for axis in axes])
        if self.p == 2 or (p := float(self)) < 1:
            return Estimator(query, partial(map, self.estimate, repeat(query)), cutoff)
        return Estimator(query, partial(_estimates, p, query), cutoff)

    def cutoff(self, dimension: int, sizes: Sequence[float] = ()) -> Cutoff:
        """An estimator's `cutoff`, given the sizes of the query's coordinates on rounded axes.

        This is the claim above applied twice, once in each direction. It also bounds the estimate
        to any place that is nearer, on every axis, than the approximation of such a point.
        """
        growth, slack = 1 + 3 * 256 * (dimension + 8) * 2.0**-53, 1 / HUGE
        if sizes:
            if max(sizes) > 2.0**700:
                return lambda _: math.inf
            if (p := float(self)) < 1:
                moved = sum((size * 2.0**-50 + slack) ** p for size in sizes) * 2
                return lambda e: (e**p + moved) ** (1 / p) * growth if e <= HUGE else math.inf
            slack += sum(sizes) * 2.0**-50
        return lambda e: (e + slack) * growth if e <= HUGE else math.inf

    def lifting(self, centre: Vector, typical: float, limit: float) -> Lifting:
        # With y = x − centre and n = query − centre, ‖y − n‖ ≤ r if y·n − ‖y‖²/2 ≥ (‖n‖² − r²)/2.
        def half_space(query: Vector) -> HalfSpace:
            normal = list(map(sub, query, centre))
            length = math.hypot(*normal)
            error = (length + limit) * (length + limit) * 2.0**-46
            return HalfSpace(normal, lambda r: ((-0.5,), (length - r) * (length + r) / 2 - error))

        return Lifting(lambda _, offset: (offset * offset,), half_space)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lp) and other.p == self.p

    def __hash__(self) -> int:
        return hash(self.p)

    def __float__(self) -> float:
        return math.inf if self.p is None else float(self.p)

    def __str__(self) -> str:
        return f"p={float(self):.15g}"


def _as_exponent(p: Any) -> Rational:
    if type(p) is int and 1 <= p <= 1000:
        return p
    exact = as_fraction(p, "p")
    if not Fraction(1, 10) <= exact <= 1000:
        raise InvalidValue.of("p", p, "it must be from 0.1 to 1000, or infinity")
    return exact.numerator if exact.denominator == 1 else exact


def _manhattan(x: Vector, y: Vector) -> float:
    total: float = sum(map(abs, map(sub, x, y)))
    return total


def chebyshev(x: Vector, y: Vector) -> float:
    """The largest gap."""
    largest: float = max(map(abs, map(sub, x, y)))
    return largest


def _minkowski(p: float, x: Vector, y: Vector) -> float:
    gaps: list[float] = list(map(abs, map(sub, x, y)))
    largest = max(gaps)
    if not 0 < largest < math.inf:
        return largest
    return largest * math.pow(sum([(gap / largest) ** p for gap in gaps]), 1 / p)


def _estimates(p: float, query: Any, points: Iterable[Vector]) -> Iterable[float]:
    """The estimates for a p of at least 1, with no call of a Python function for each point."""
    points, d = list(points), len(query)
    gaps: Iterable[float] = map(abs, map(sub, chain.from_iterable(points), cycle(query)))
    if p in (1, math.inf):
        return map(sum, rows_of(d, gaps)) if p == 1 else map(max, rows_of(d, gaps))
    totals, root = map(sum, rows_of(d, map(math.pow, gaps, repeat(p)))), 1 / p
    try:
        return [
            total**root if 2.0**-900 < total < 2.0**900 else _minkowski(p, query, point)
            for total, point in zip(totals, points)
        ]
    except OverflowError:
        return [_minkowski(p, query, point) for point in points]


def _origin(points: AnyPoints) -> dict[int, Rational]:
    """For each axis that floats cannot hold, the value to subtract. Any value is correct.

    Nanosecond timestamps need more digits than floats have, but their differences do not.
    """
    origin: dict[int, Rational] = {}
    for axis, values in enumerate(zip(*map(points.__getitem__, points.rows_with_fractions))):
        if Fraction in map(type, values):
            sample = sorted(Fraction(point[axis]) for point in points[:: len(points) // 16 + 1])
            low, middle, high = (sample[len(sample) * quarter // 4] for quarter in (1, 2, 3))
            origin[axis] = middle if abs(middle) > 16 * (high - low) else 0
    return origin


def _moved(point: Point, origin: dict[int, Rational]) -> Vector:
    """The point's approximation."""
    exact = list(point)
    for axis, start in origin.items():
        if start:
            exact[axis] = Fraction(exact[axis]) - start
    return nearest_floats(exact)
