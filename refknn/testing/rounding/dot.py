"""The rounding that is allowed in an inner product."""

import math
import sys
from collections.abc import Iterable
from fractions import Fraction
from operator import mul

from refknn.inputs.points import Coordinate, Point
from refknn.metrics.metric import nearest_floats
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import (
    IMMATERIAL,
    NO_ESTIMATE,
    UNIT,
    Interval,
    Tolerance,
    euclidean_norm,
    grown,
)


class DotTolerance(Tolerance):
    """Products may cancel, so the error grows with the sum of their absolute values."""

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "similarity": Form(0, -1),
            "1-dot": Form(1, 1),
            "scaled-similarity": Form(1 / 2, -2),
        }

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """The greatest norm, since a long vector has a wide interval at any distance."""
        return max(map(euclidean_norm, points))

    def radius_interval(self, radius: float, exact: Coordinate) -> Interval:
        low, high = super().radius_interval(radius, exact)
        underflow = 0 if self.arithmetic.is_exact else self._floats.tiniest
        return low - underflow, high + underflow

    def never_rounds(self, x: Point, y: Point, radius: Fraction) -> bool:
        values = [*x, *y, self.form.offset]
        return self._are_held(x, y) and self._are_small_multiples(values, degree=2)

    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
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

    def _estimate(self, x: Point, y: Point) -> tuple[float, float]:
        products = list(map(mul, x, y))
        if not 2.0**-900 < (size := sum(map(abs, products))) < 2.0**900:
            return NO_ESTIMATE
        # The products, their sum and the reported distance are each off by up to UNIT * size.
        allowed = min((self.dimension + 3) * self._step, IMMATERIAL)
        return -math.fsum(products), (allowed - 3.1 * UNIT) * size

    def _least_error(self, distance: float) -> float:
        return self.dimension * self._step * abs(distance)

    def _scale(self, distance: float, x: Point, y: Point) -> float:
        return min(euclidean_norm(x) * euclidean_norm(y), sys.float_info.max)

    def _widened(self, distance: float, products: float, shift: float) -> Interval:
        """The interval, given the sum of the absolute products and the effect of rounded input."""
        growth, largest = grown((self.dimension + 3) * self._step), sys.float_info.max
        underflow = 3 * self.dimension * self._floats.tiniest
        error = growth * products + (1 + growth) * (shift + underflow)
        return min(distance, largest) - error, max(distance, -largest) + error


def _products(a: Iterable[float], b: Iterable[float]) -> float:
    """The inner product of non-negative numbers, capped since inf would allow any error."""
    try:
        return min(math.fsum(map(mul, a, b)), sys.float_info.max)
    except OverflowError:
        return sys.float_info.max
