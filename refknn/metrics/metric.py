"""What a metric gives the engine: exact values quickly, and float estimates with their bounds."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from refknn.exact.inner_products import Pairs, close_products, inner_products
from refknn.exact.roots import rounded
from refknn.inputs.options import as_radius
from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import Point
from refknn.spec.distances import Distance

Vector = tuple[float, ...]
Cutoff = Callable[[float], float]

HUGE = 2.0**1000  # past this, floats may overflow, and estimates prove nothing


class Estimator(NamedTuple):
    """Estimates of the distances from one query.

    Take a point whose estimate or reported distance is at most e. Every point that is no farther
    has an estimate and a true distance of at most `cutoff(e)`, and the exact distance between its
    approximation and the query's is no more either. That is all that filters assume. Where
    the estimates have other units, read each distance here as `in_units(distance)`.
    """

    query: Any  # its approximation
    estimates: Callable[[Iterable[Any]], Iterable[float]]  # of some points' approximations
    cutoff: Cutoff
    is_exact: bool = False  # whether estimates order and tie points just as true distances do
    in_units: Cutoff = float


class Approximations(NamedTuple):
    """The points of a table, in the form from which their distances are estimated."""

    points: Sequence[Any]
    estimator: Callable[[Point], Estimator]
    vectors: Sequence[Vector] = ()  # for `lifting`, if the metric has one


class HalfSpace(NamedTuple):
    """A ball of any radius around a query, written as a condition on inner products.

    Every vector x within the radius has (x − centre)·normal + weights·lifts(x) ≥ bound. That holds
    for the floats as they are: the bound is lowered to cover their errors.
    """

    normal: Sequence[float]
    weights_and_bound: Callable[[float], tuple[Vector, float]]  # for a radius


class Lifting(NamedTuple):
    """The extra coordinates that turn a metric's balls into half-spaces, about some centre."""

    lifts: Callable[[Vector, float], Vector]  # of a vector and its L2 distance from the centre
    half_space: Callable[[Vector], HalfSpace]  # of a query's approximation


class Metric(ABC):
    """A distance, and what the engine may assume about it."""

    name: str
    # Whether a gap on one axis bounds the distance from below, and moving or stretching all the
    # points together keeps their order.
    is_lp = False
    has_exact_floats = False  # whether points at one reported distance are exactly as far
    can_be_negative = False  # if so, a point need not be its own nearest either

    @property
    def argument(self) -> Any:
        """What stands for this metric where p does."""
        return self.name

    @property
    @abstractmethod
    def spec(self) -> Distance:
        """The spec's function, which `keys` and `reported` must agree with."""

    @abstractmethod
    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        """For each point, a value that compares as its true distance does; and their scale."""

    def sort_keys(self, query: Point, points: Iterable[Point]) -> list[Any]:
        """Values that compare among themselves as `keys` do, and perhaps more quickly."""
        return self.keys(query, points)[0]

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        """The float nearest to the distance of each key."""
        return list(map(float, keys))

    def distances(self, query: Point, points: Iterable[Point]) -> list[float]:
        """The reported distance from the query to each point."""
        points = list(points)
        if not points or type(points[0][0]) is not float:  # Integers are as quick to do exactly.
            return self.reported(*self.keys(query, points))
        found: list[Any] = self.quick_distances(query, points)
        if None in found:
            doubtful = [point for point, quick in zip(points, found) if quick is None]
            exact = iter(self.reported(*self.keys(query, doubtful)))
            return [next(exact) if quick is None else quick for quick in found]
        return found

    def quick_distances(self, query: Point, points: list[Point]) -> list[float | None]:
        """The reported distances that a float bound proves, with None for the others."""
        return [None] * len(points)

    @abstractmethod
    def approximate(self, points: AnyPoints) -> Approximations:
        """The means to estimate distances to these points."""

    def lifting(self, centre: Vector, typical: float, limit: float) -> Lifting:
        """For a metric's `vectors`, given their typical and greatest distance from the centre."""
        raise NotImplementedError

    def as_radius(self, radius: Any) -> float:
        """A legal radius, rounded as distances are."""
        return as_radius(radius, signed=self.can_be_negative)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<{self}>"


class ProductMetric(Metric):
    """A metric whose keys depend only on q·q, and on each point's x·q and x·x."""

    needs_norms = True  # whether they depend on x·x

    @abstractmethod
    def keys_of_products(self, qq: Any, pairs: Pairs) -> list[Any]:
        """The keys, from q·q and each point's (x·q, x·x)."""

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        qq, pairs, scale = inner_products(query, list(points))
        return self.keys_of_products(qq, pairs), scale

    def quick_distances(self, query: Point, points: list[Point]) -> list[float | None]:
        """Long float32 vectors have close bounds on their products."""
        if len(query) < 32 or not (products := close_products(query, points, self.needs_norms)):
            return [None] * len(points)
        qq, *bounds, scale = products
        lows, highs = (self.reported(self.keys_of_products(qq, pairs), scale) for pairs in bounds)
        return [low if low == high else None for low, high in zip(lows, highs)]


class Mapped(Sequence[Vector]):
    """A function of each point, computed each time that it is read, so that none is stored."""

    def __init__(self, function: Callable[[Vector], Vector], points: Sequence[Vector]) -> None:
        self._function, self._points = function, points

    def __len__(self) -> int:
        return len(self._points)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self._function, self._points[index]))
        return self._function(self._points[index])

    def __iter__(self) -> Iterator[Vector]:
        return map(self._function, self._points)


def with_floats(points: AnyPoints, approximate: Callable[[Point], Vector]) -> Sequence[Vector]:
    """The points, with an approximation in place of each that floats cannot hold."""
    floats: Any = points if points.all_floats else list(points)
    for row in points.rows_with_fractions:
        floats[row] = approximate(points[row])
    return cast(Sequence[Vector], floats)


def nearest_floats(point: Iterable[Any]) -> Vector:
    """The nearest point whose coordinates are finite floats."""
    return tuple([x if isinstance(x, (float, int)) else _clamped(x) for x in point])


def _clamped(x: Any) -> float:
    near = rounded(x)
    return near if math.isfinite(near) else math.copysign(sys.float_info.max, near)
