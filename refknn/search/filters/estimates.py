"""Float estimates of Lp distances, and how wrong they can be.

A point's *shadow* is the point rounded to floats. Let D be a true distance, e the estimate
between the two shadows, d the dimension and u = 2**-53. The claim is

    |e - D| <= error * D + slack,        error = 256 * (d + 8) * u.

Arithmetic. Each gap is rounded once, and a relative change of u in every gap changes any Lp
distance by at most u. math.dist adds about an ulp, a sum of d terms at most d*u, and max nothing.
For other p the gaps are divided by the largest, so no power overflows and those that underflow
do not matter. Powers that are right to 8 ulps, their sum, and the rounding of p and 1/p then
cost at most (d + 16 + 2 ln d) * u / p + 20 * u, and 1/p is at most 10. A subnormal estimate is
off by a few times 2**-1074, far below the least slack.

Shadows. Rounding x and q moves a gap g by at most u * (|x| + |q|) <= u * g + 2 * u * |q|. For
p >= 1, the triangle inequality adds the second terms up to at most 2 * u * sum(|q|): the slack.
For p < 1 it does not hold, and the filter declines.

Overflow. Shadows are clamped to the float range, which only shrinks gaps. That matters, as does
an infinite estimate, only when the query or the estimate is huge; there too the filter declines.
"""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from operator import sub
from typing import cast

from refknn.exact.roots import nearest_float
from refknn.inputs.points import Point, Points
from refknn.metrics.minkowski import Lp

Shadow = tuple[float, ...]
Estimate = Callable[[Shadow, Shadow], float]

HUGE = 2.0**1000


def estimator(metric: Lp) -> Estimate:
    """The function that estimates this metric."""
    p = float(metric)
    quick: dict[float, Estimate] = {1: _taxicab, 2: math.dist, math.inf: chebyshev}
    return quick.get(p) or partial(_minkowski, p)


def _taxicab(x: Shadow, y: Shadow) -> float:
    total: float = sum(map(abs, map(sub, x, y)))
    return total


def chebyshev(x: Shadow, y: Shadow) -> float:
    """The largest gap."""
    largest: float = max(map(abs, map(sub, x, y)))
    return largest


def _minkowski(p: float, x: Shadow, y: Shadow) -> float:
    gaps: list[float] = list(map(abs, map(sub, x, y)))
    largest = max(gaps)
    if not 0 < largest < math.inf:
        return largest
    return largest * math.pow(sum([(gap / largest) ** p for gap in gaps]), 1 / p)


def shadow(point: Point) -> Shadow:
    """The nearest point whose coordinates are finite floats."""
    return tuple([x if isinstance(x, (float, int)) else _clamped(x) for x in point])


def _clamped(x: Fraction) -> float:
    limit = sys.float_info.max
    return max(-limit, min(nearest_float(x.numerator, x.denominator), limit))


def shadows(points: Points) -> Sequence[Shadow]:
    """The shadow of each point."""
    rounded = points if points.all_floats else list(points)
    for row in points.rows_with_fractions:
        rounded[row] = shadow(points[row])
    return cast(Sequence[Shadow], rounded)


def margins(metric: Lp, query: Shadow, all_floats: bool) -> tuple[float, float]:
    """(growth, slack) such that, for e <= HUGE, reach = (e + slack) * growth has this property:

    take a point whose estimate or true distance is at most e. Every point that is no farther
    has an estimate of at most reach, and so has any place that is nearer on every axis than
    that point's shadow. This is the claim above applied twice, once in each direction.
    """
    growth = 1 + 3 * 256 * (len(query) + 8) * 2.0**-53
    if all_floats:
        return growth, 1 / HUGE
    extent = sum(map(abs, query))
    if float(metric) < 1 or extent > HUGE:
        return growth, math.inf
    return growth, 1 / HUGE + extent * 2.0**-50
