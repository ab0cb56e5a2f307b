"""The cosine distance, which is half the squared Euclidean distance between unit vectors.

Estimates. A point's approximation is its unit vector in floats. With u = 2**-53, rounding the
point, its norm and the quotients moves that by under 8u. math.dist is off by about an ulp, so the
chord between two unit vectors is off by under 20u, whatever the dimension. We allow 256u.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import repeat
from operator import mul
from typing import Any

from refknn.exact.inner_products import inner_products
from refknn.exact.roots import nearest_root_plus
from refknn.inputs.points import Point
from refknn.inputs.tables import Table
from refknn.metrics.metric import Approximations, Estimator, HalfSpace, Lazy, Metric, Vector
from refknn.spec import distances

_CHORD_ERROR = 2.0**-45


class Cosine(Metric):
    """One minus the cosine of the angle between two vectors."""

    name = "cosine"

    @property
    def spec(self) -> distances.Distance:
        return distances.cosine

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        """−cos·|cos| for each point, which is rational."""
        qq, pairs, _ = inner_products(query, list(points))
        return [Fraction(-xq * abs(xq), xx * qq) if xq else 0 for xq, xx in pairs], 1

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        return [nearest_root_plus(key.numerator, key.denominator, 1) for key in keys]

    def approximate(self, points: Table) -> Approximations:
        units = Lazy(_unit, points)
        # Any multiple of a vector will do for the half-space, but short ones would be blurred.
        norms = [math.hypot(*x) for x in points[:: len(points) // 32 + 1] if points.all_floats]
        are_alike = norms and 2.0**-60 < max(norms) < min(2.0**60, 3 * min(norms))
        vectors: Any = points if are_alike else units
        return Approximations(units, _estimator, vectors)

    def half_space(self, query: Vector, centre: Vector) -> HalfSpace:
        # For a unit query q, the distance is at most r if x·q − (1 − r)‖x‖ ≥ 0.
        bound = -sum(map(mul, centre, query))
        return HalfSpace(query, lambda r: (r - 1, bound) if r < 2 else (-0.5, -math.inf))

    def lift(self, vector: Vector, from_centre: float) -> float:
        return math.hypot(*vector)


def _unit(point: Any) -> Vector:
    """The point's approximation, which is all zeros if the point is."""
    with suppress(OverflowError):  # a Fraction past the float range
        if 2.0**-900 < (norm := math.hypot(*point)) < 2.0**900:
            return tuple(map(mul, point, repeat(1 / norm)))
    largest = Fraction(max(map(abs, point)))
    return _unit([float(Fraction(x) / largest) for x in point]) if largest else tuple(point)


def _estimator(query: Point) -> Estimator:
    unit = _unit(query)
    if not any(unit):  # Every point is at exactly 1.
        return Estimator(unit, lambda points: [1.0 for _ in points], float, is_exact=True)

    def estimates(points: Iterable[Vector]) -> list[float]:
        return [math.dist(unit, x) ** 2 / 2 if any(x) else 1.0 for x in points]

    return Estimator(unit, estimates, lambda e: (math.sqrt(2 * e) + 2 * _CHORD_ERROR) ** 2 / 2)
