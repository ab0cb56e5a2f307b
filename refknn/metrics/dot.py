"""Minus the inner product.

Estimates. With u = 2**-53, a float sum of d rounded products is off by at most (d + 1)u times the
sum of their sizes, which is at most √d times their Euclidean norm; and by d * 2**-1074 if they
underflow. Rounding both points to floats costs 2u more. A sum that cancels to under 2**-10 of that
norm is computed exactly instead. So the *relative* error is always below (d + 3)**1.5 * 2**-43.

From afar. Let every point x be within M of a point c, where ‖c‖ < 2**52·M, and let z lie at
R = 2**25·M from c in the direction w. Since √(1 + t) ≤ 1 + t/2, the distance from x to z exceeds
R − (x − c)·w by between 0 and M²/2R = 2**-26·M. So `math.dist` ranks inner products with w, which
is the query's direction. Rounding z barely changes R, and turns w by under 2**-25 + 10u, which
costs that much of M. Rounding the distance costs 2**-26·M. In all, the error is under 2**-23·M.
"""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import repeat
from operator import mul
from typing import Any

from refknn.exact.inner_products import Pairs
from refknn.exact.roots import nearest_float
from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point
from refknn.metrics.metric import (
    HUGE,
    Approximations,
    Estimator,
    HalfSpace,
    Lifting,
    ProductMetric,
    Vector,
    with_floats,
)
from refknn.spec import distances


class Dot(ProductMetric):
    """Minus the inner product, so that nearest still means least."""

    name, can_be_negative, needs_norms = "dot", True, False

    @property
    def spec(self) -> distances.Distance:
        return distances.dot

    def keys_of_products(self, qq: Any, pairs: Pairs) -> list[Any]:
        return [-xq for xq, _ in pairs]

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        return [nearest_float(key.numerator, key.denominator * scale * scale) for key in keys]

    def approximate(self, points: AnyPoints) -> Approximations:
        floats = with_floats(points, _floats)
        return Approximations(floats, self._estimator, floats)

    def from_afar(self, points: AnyPoints) -> Approximations:
        """The same with far quicker estimates, which no filter can use, unless points stray."""
        usual = self.approximate(points)
        if not points.all_floats:
            return usual
        floats, centre = usual.points, usual.points[len(points) // 2]
        offsets, size = list(map(math.dist, floats, repeat(centre))), math.hypot(*centre)
        reach, sample = max(offsets), sorted(offsets[:: len(offsets) // 16 + 1])
        typical = sample[len(sample) // 2]
        if not max(2.0**-400, 2.0**-52 * size) < reach < min(2.0**400, 4096 * typical):
            return usual
        far, slack = 2.0**25 * reach, 2.0**-22 * reach

        def estimator(query: Any) -> Estimator:
            if Fraction in map(type, query) or not 2.0**-400 < math.hypot(*query) < 2.0**400:
                return self._estimator(query)
            length = math.hypot(*query)
            place = tuple([c + x / length * far for c, x in zip(centre, query)])

            def in_units(distance: float) -> float:
                # A distance that matters is at most (size + reach) * length, like the sum's terms.
                error = (size + reach) * (len(query) + 8) * 2.0**-51 + slack
                along = (distance + sum(map(mul, centre, query))) / length
                return math.dist(centre, place) + along + error

            estimates = partial(map, math.dist, repeat(place))
            return Estimator(place, estimates, lambda e: e + slack, in_units=in_units)

        return Approximations(floats, estimator)

    def _estimator(self, query: Point) -> Estimator:
        floats = _floats(query) if Fraction in map(type, query) else query
        estimates = partial(map, partial(self._estimate, floats))
        cutoff = partial(_cutoff, 4 * (len(query) + 3) ** 1.5 * 2.0**-43)
        return Estimator(floats, estimates, cutoff, is_exact=not any(query))

    def _estimate(self, query: Any, point: Any) -> float:
        products = list(map(mul, query, point))
        total = sum(products, 0.0)
        if math.hypot(*products) * 2.0**-10 <= abs(total) < HUGE:
            return -total
        exact = [getattr(each, "exact", each) for each in (query, point)]
        return max(self.distances(exact[0], exact[1:])[0], -HUGE)

    def lifting(self, centre: Vector, typical: float, limit: float) -> Lifting:
        def half_space(query: Vector) -> HalfSpace:
            at_centre = sum(map(mul, centre, query))
            error = math.hypot(*centre) * math.hypot(*query) * (len(query) + 2) * 2.0**-52
            return HalfSpace(query, lambda r: ((), -r - at_centre - error))

        return Lifting(lambda *_: (), half_space)


class _Rounded(tuple[float, ...]):
    """A point that floats cannot hold, rounded, with its exact value at hand."""

    exact: Point


def _floats(point: Any) -> _Rounded:
    """The point's approximation. A NaN, for a value out of range, forces an exact estimate."""
    low, high = sys.float_info.min, HUGE
    floats = _Rounded(float(x) if not x or low < abs(x) < high else math.nan for x in point)
    floats.exact = point
    return floats


def _cutoff(growth: float, estimate: float) -> float:
    estimate = max(estimate, -HUGE)
    return estimate + abs(estimate) * growth + 1 / HUGE if estimate <= HUGE else math.inf
