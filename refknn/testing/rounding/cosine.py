"""The rounding that is allowed in the cosine distance."""

import math
import sys
from collections.abc import Iterable
from operator import mul

from refknn.inputs.points import Point
from refknn.metrics import Metric
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import (
    IMMATERIAL,
    NO_ESTIMATE,
    UNIT,
    Arithmetic,
    Interval,
    Tolerance,
    euclidean_norm,
    grown,
)


class CosineTolerance(Tolerance):
    """One bound for code that divides by the norms, that normalises first, or that halves the
    squared distance between unit vectors. The bound stays above 0 as the distance goes to 0.
    """

    can_be_undefined = True

    @staticmethod
    def conventions(x: Point, y: Point) -> tuple[float, ...]:
        if any(x) and any(y):
            return ()
        return (1.0,) if any(x) or any(y) else (0.0, 1.0)

    @staticmethod
    def forms(dimension: int) -> dict[str, Form]:
        return {
            "distance": Form(),
            "similarity": Form(1, -1),
            "scaled-similarity": Form(1, -2),
            "chord": Form(0, 1 / 2, 1 / 2, is_root=True),
        }

    def __init__(self, metric: Metric, dimension: int, arithmetic: Arithmetic, form: Form) -> None:
        super().__init__(metric, dimension, arithmetic, form)
        self._exponent = (dimension + 8) * self._step + 2 * dimension * self._floats.tiniest
        storage = arithmetic.storage
        if storage.unit > self._floats.unit or storage.tiniest > self._floats.tiniest:
            self._exponent += storage.unit + math.sqrt(dimension) * storage.tiniest  # unit vectors
        self._allowed = min(2 * self._exponent, IMMATERIAL)  # holds at any distance

    def greatest_risk(self, points: Iterable[Point]) -> float:
        """The reciprocal of the smallest nonzero norm, since short vectors underflow."""
        least = min(map(euclidean_norm, filter(any, points)), default=1.0)
        return 1 / least if least else math.inf

    def _interval(self, distance: float, x: Point, y: Point) -> Interval:
        return self._interval_between(distance, self._profile(x), self._profile(y))

    def _lowest(self, distance: float, query: Point, risk: float) -> float:
        relative, absolute = self.arithmetic.input_error_bound()
        norm = 1 / risk if risk else sys.float_info.max
        shift = relative * norm + absolute * math.sqrt(self.dimension)
        return self._interval_between(distance, self._profile(query), (norm, shift))[0]

    def _estimate(self, x: Point, y: Point) -> tuple[float, float]:
        a, b = math.hypot(*x), math.hypot(*y)
        if not (2.0**-200 < a < 2.0**200 and 2.0**-200 < b < 2.0**200):
            return NO_ESTIMATE
        # The products, their sum, a * b and the quotient cost one rounding each. Each norm, the
        # subtraction and the reported distance, from which an interval starts, cost two.
        return 1 - math.fsum(map(mul, x, y)) / (a * b), self._allowed - 13 * UNIT

    def _least_error(self, distance: float) -> float:
        return (1 + distance) * self._exponent

    def _least_scale(self, distance: float) -> float:
        return 1.0

    def _profile(self, point: Point) -> tuple[float, float]:
        """The point's norm, and how far rounding its coordinates moves it."""
        return euclidean_norm(point), math.hypot(*self._input_errors(point))

    def _interval_between(self, distance: float, *profiles: tuple[float, float]) -> Interval:
        a, b = (norm - shift for norm, shift in profiles)  # the least norms once they are rounded
        underflow = math.inf
        if min(a, b) > 0:
            least_root = math.sqrt(self._floats.tiniest)
            parts = least_root / a, least_root / b, least_root / a / b
            underflow = self.dimension * math.fsum([min(x, 1) ** 2 for x in parts])
        if underflow > 1 / 4:
            return -math.inf, math.inf
        low = high = distance
        if angle := math.fsum(math.asin(shift / norm) for norm, shift in profiles):
            chord = math.sqrt(2 * distance)  # the straight distance between the unit vectors
            low, high = max(chord - angle, 0.0) ** 2 / 2, (chord + angle) ** 2 / 2
        growth = grown(min(self._exponent + 2 * underflow, 100))
        error = (2 + high) * growth * (1 + growth) ** 2
        return low - error, high + error
