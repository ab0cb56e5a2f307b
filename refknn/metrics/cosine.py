"""The cosine distance, which is half the squared Euclidean distance between unit vectors.

Estimates. With u = 2**-53, the law of cosines gives an angle from two norms and a distance, each
right to an ulp. If the two vectors are about as long, the cosine is off by under 100u, which is
under 2**-26 of any distance above 2**-20. Below that, the chord between the unit vectors is used.
Rounding a point, its norm and the quotients moves a unit vector by under 8u, so a chord is off by
under 40u, whatever the dimension. We allow 256u.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import repeat
from operator import mul, sub
from typing import Any

from refknn.exact.inner_products import Pairs, inner_products
from refknn.exact.roots import nearest_root_plus
from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point
from refknn.metrics.metric import (
    Approximations,
    Estimator,
    HalfSpace,
    Lifting,
    Mapped,
    ProductMetric,
    Vector,
    with_floats,
)
from refknn.spec import distances

_CHORD_ERROR = 2.0**-45


class Cosine(ProductMetric):
    """One minus the cosine of the angle between two vectors."""

    name = "cosine"

    @property
    def spec(self) -> distances.Distance:
        return distances.cosine

    def keys_of_products(self, qq: Any, pairs: Pairs) -> list[Any]:
        """−cos·|cos| for each point, which is rational."""
        return [Fraction(-xq * abs(xq), xx * qq) if xq else 0 for xq, xx in pairs]

    def sort_keys(self, query: Point, points: Iterable[Point]) -> list[Any]:
        qq, pairs, _ = inner_products(query, list(points))
        if type(qq) is not int:
            return self.keys_of_products(qq, pairs)
        # Unequal ratios differ by at least 1 / (the largest x·x)², so rounding keeps them apart.
        shift = 2 * max([xx for _, xx in pairs], default=0).bit_length()
        return [(-xq * abs(xq) << shift) // xx if xq else 0 for xq, xx in pairs]

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        return [nearest_root_plus(key.numerator, key.denominator, 1) for key in keys]

    def approximate(self, points: AnyPoints) -> Approximations:
        if len(points[0]) == 1:
            return Approximations([(x > 0) - (x < 0) for (x,) in points], _on_signs)
        floats = with_floats(points, unit_vector)
        # Any multiple of a vector will do for the half-space, but short ones would be blurred.
        norms = [math.hypot(*x) for x in floats[:: len(floats) // 32 + 1]]
        are_alike = 2.0**-60 < max(norms) < min(2.0**60, 3 * min(norms))
        return Approximations(
            floats, _estimator, floats if are_alike else Mapped(unit_vector, floats)
        )

    def lifting(self, centre: Vector, typical: float, limit: float) -> Lifting:
        # For a unit query q, the distance is at most r if x·q − (1 − r)‖x‖ ≥ 0. To keep the terms
        # small, take the mean direction m = centre / norm out of q, and let a = ‖m‖²:
        # x·(q − m) + (x·m − a‖x‖) + (r − 1 + a)‖x‖ ≥ 0.
        length = math.hypot(*centre)
        norm = math.hypot(length, typical)
        mean, a = [x / norm for x in centre], (length / norm) ** 2
        error = (length + limit) ** 2 / norm * (len(centre) + 64) * 2.0**-50

        def lifts(vector: Vector, offset: float) -> Vector:
            size = math.hypot(*vector)
            return (size * size + length * length - offset * offset) / 2 / norm - a * size, size

        def half_space(query: Vector) -> HalfSpace:
            normal = list(map(sub, query, mean))
            bound = -sum(map(mul, centre, normal)) - error
            everything = (1.0, (a - 1) / 4), -math.inf
            return HalfSpace(normal, lambda r: ((1, r - 1 + a), bound) if r < 2 else everything)

        return Lifting(lifts, half_space)


def unit_vector(point: Any) -> Vector:
    """The point's unit vector, or all zeros if the point is."""
    with suppress(OverflowError):  # a Fraction past the float range
        if 2.0**-900 < (norm := math.hypot(*point)) < 2.0**900:
            return tuple(map(mul, point, repeat(1 / norm)))
    largest = Fraction(max(map(abs, point)))
    return unit_vector([float(Fraction(x) / largest) for x in point]) if largest else tuple(point)


def _estimator(query: Point) -> Estimator:
    unit = unit_vector(query)
    if not any(unit):  # Every point is at exactly 1.
        return Estimator(unit, lambda points: [1.0 for _ in points], float, is_exact=True)

    stretched: dict[int, tuple[float, Vector]] = {}  # the query, by the exponent of a length

    def estimate(point: Vector) -> float:
        if 2.0**-400 < (a := math.hypot(*point)) < 2.0**400:
            if (exponent := math.frexp(a)[1]) not in stretched:
                stretched[exponent] = 2.0**exponent, tuple(map(mul, unit, repeat(2.0**exponent)))
            b, alike = stretched[exponent]
            c = math.dist(point, alike)
            if (distance := 1 - (a * a + b * b - c * c) / (2 * a * b)) > 2.0**-20:
                return distance
        return math.dist(unit, unit_vector(point)) ** 2 / 2 if a else 1.0

    return Estimator(unit, partial(map, estimate), _cutoff)


def _on_signs(query: Point) -> Estimator:
    """In one dimension a cosine is a product of signs."""
    sign = (query[0] > 0) - (query[0] < 0)
    return Estimator(sign, lambda signs: [1 - sign * x for x in signs], float, is_exact=True)


def _cutoff(estimate: float) -> float:
    return (math.sqrt(2 * estimate) + 2 * _CHORD_ERROR) ** 2 / 2 * (1 + 2.0**-23)
