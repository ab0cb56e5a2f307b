"""Cosine search as Euclidean search: the chord between two unit vectors is √(2 · their distance).

A long coordinate, such as a timestamp, puts every unit vector next to one end of an axis, the
*pole*. Their chords may then be far below an ulp of 1. So a point is approximated by w, its unit
vector less the pole, whose every coordinate keeps its relative precision.

With u = 2**-53, a unit vector's coordinates are right to 8u of their own size, or underflow by
2**-174. On the pole's axis, 1 − |x| is computed as (the other squares) / (1 + |x|), which does not
cancel and is right to 32u. If w is the query's, the other is no longer than ‖w‖ + c, so their chord
c is off by at most 32u·(2‖w‖ + c). `Lp.cutoff` allows that much for a rounded axis on which the
query has a size of 32‖w‖. We give it 256‖w‖, and more for underflow.

A zero vector is at a distance of 1 from everything. It gets an axis of its own, at right angles to
all others. A zero query is put at the origin: all its chords are then 1, and none is ruled out.
"""

import math
from functools import partial
from itertools import repeat
from typing import Any

from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point, Points
from refknn.metrics.cosine import unit_vector
from refknn.metrics.metric import Approximations, Estimator, Vector
from refknn.metrics.minkowski import Lp

EUCLIDEAN = Lp(2)
# Chords below which Euclidean search drops more points: with a filter built for it, and without.
_NARROW, _VERY_NARROW = 1 / 4, 1 / 256


def is_narrow(points: AnyPoints, is_filtered: bool = True) -> bool:
    """Whether many of the points lie in a narrow cone. Either answer is safe."""
    if len(points[0]) == 1:  # There, the signs alone give exact distances.
        return False
    units = _sample(points)
    chords = sorted(filter(None, map(math.dist, units, units[1:])))
    return not chords or chords[len(chords) // 4] < (_NARROW if is_filtered else _VERY_NARROW)


def by_chords(points: AnyPoints) -> Approximations:
    """Approximations whose Euclidean distances are in the order of the cosine distances."""
    centre = [sum(column) for column in zip(*_sample(points))]
    axis = centre.index(largest := max(centre, key=abs))
    moved = partial(_from_pole, axis, math.copysign(1.0, largest))
    vectors: Any = Points(map(moved, points))

    def estimator(query: Point) -> Estimator:
        vector = (*moved(query)[:-1], 0.0)
        cutoff = EUCLIDEAN.cutoff(len(vector), [256 * math.hypot(*vector) + 2.0**-100])
        return Estimator(vector, partial(map, math.dist, repeat(vector)), cutoff, False, _chord)

    return Approximations(vectors, estimator, vectors)


def _sample(points: AnyPoints) -> list[Vector]:
    return list(map(unit_vector, points[:: len(points) // 16 + 1]))


def _from_pole(axis: int, sign: float, point: Point) -> Vector:
    vector = [*unit_vector(point), 0.0 if any(point) else 1.0]
    along, vector[axis] = sign * vector[axis], 0.0
    vector[axis] = -sign * (math.hypot(*vector) ** 2 / (1 + along) if along > 0 else 1 - along)
    return tuple(vector)


def _chord(distance: float) -> float:
    return math.sqrt(2 * distance)
