"""Minus the inner product.

Estimates. With u = 2**-53, a float sum of d rounded products is off by at most (d + 1)u times the
sum of their sizes, which is at most √d times their Euclidean norm; and by d * 2**-1074 if they
underflow. Rounding both points to floats costs 2u more. A sum that cancels to under 2**-10 of that
norm is computed exactly instead. So the *relative* error is always below (d + 3)**1.5 * 2**-43.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from operator import mul
from typing import Any

from refknn.exact.inner_products import Pairs, inner_products
from refknn.exact.roots import nearest_float
from refknn.inputs.points import Coordinate, Point
from refknn.inputs.tables import Table
from refknn.metrics.forms import Form
from refknn.metrics.metric import (
    HUGE,
    Approximations,
    Estimator,
    HalfSpace,
    Lifting,
    Metric,
    Vector,
    nearest_floats,
    with_floats,
)
from refknn.metrics.tolerance import (
    Span,
    Tolerance,
    euclidean_norm,
    grown,
)
from refknn.spec import distances


class Dot(Metric):
    """Minus the inner product, so that nearest still means least."""

    name, can_be_negative, needs_norms = "dot", True, False

    @property
    def spec(self) -> distances.Distance:
        return distances.dot

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        qq, pairs, scale = inner_products(query, list(points))
        return self.keys_of_products(qq, pairs), scale

    def keys_of_products(self, qq: Any, pairs: Pairs) -> list[Any]:
        return [-xq for xq, _ in pairs]

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        return [nearest_float(key.numerator, key.denominator * scale * scale) for key in keys]

    def approximate(self, points: Table) -> Approximations:
        floats = with_floats(points, _floats)
        return Approximations(floats, self._estimator, floats)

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

    def forms(self, dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "similarity": Form(0, -1),
            "1-dot": Form(1, 1),
            "scaled-similarity": Form(1 / 2, -2),
        }

    @property
    def tolerance(self) -> type[Tolerance]:
        return DotTolerance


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


class DotTolerance(Tolerance):
    """Products may cancel, so the error grows with the sum of their absolute values."""

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """The greatest norm, since a long vector has a wide span at any distance."""
        return max(map(euclidean_norm, points))

    def radius_span(self, radius: float, exact: Coordinate) -> Span:
        low, high = super().radius_span(radius, exact)
        underflow = 0 if self.arithmetic.is_exact else self._floats.tiniest
        return low - underflow, high + underflow

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        values = [*x, *y, self.form.offset]
        return self._are_held(x, y) and self._are_small_multiples(values, degree=2)

    def _span(self, distance: float, x: Point, y: Point) -> Span:
        a, b = ([*map(abs, nearest_floats(point))] for point in (x, y))
        shift = 0.0
        if not self._are_held(x, y):
            da, db = self._input_errors(x), self._input_errors(y)
            shift = _products([*a, *da, *da], [*db, *b, *db])
        return self._widened(distance, _products(a, b), shift)

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        if risk == math.inf:
            return -math.inf
        relative, absolute = self.arithmetic.input_error_bound()
        a, da = euclidean_norm(query), math.hypot(*self._input_errors(query))
        db = relative * risk + absolute * math.sqrt(self.dimension)
        shift = _products([a, da, da], [db, risk, db])
        return self._widened(distance, _products([a], [risk]), shift)[0]

    def _least_error(self, distance: float) -> float:
        return self.dimension * self._step * abs(distance)

    def _scale(self, distance: float, x: Point, y: Point) -> float:
        return min(euclidean_norm(x) * euclidean_norm(y), sys.float_info.max)

    def _widened(self, distance: float, products: float, shift: float) -> Span:
        """The span, given the sum of the products' absolute values and how far that may move."""
        growth, largest = grown((self.dimension + 3) * self._step), sys.float_info.max
        underflow = 3 * self.dimension * self._floats.tiniest
        error = growth * products + (1 + growth) * (shift + underflow)
        return min(distance, largest) - error, max(distance, -largest) + error


def _products(a: Iterable[float], b: Iterable[float]) -> float:
    """The inner product of non-negative numbers. It stays finite, since inf would excuse all."""
    try:
        return min(math.fsum(map(mul, a, b)), sys.float_info.max)
    except OverflowError:
        return sys.float_info.max
