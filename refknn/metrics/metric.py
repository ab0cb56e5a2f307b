"""What a metric gives the engine: exact values quickly, and float estimates with their bounds."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.points import Point, as_radius
from refknn.inputs.tables import Table
from refknn.metrics.forms import Form
from refknn.spec.distances import Distance

Vector = tuple[float, ...]

HUGE = 2.0**1000  # past this, floats may overflow, and estimates prove nothing


class Estimator(NamedTuple):
    """Estimates of the distances from one query.

    Take a point whose estimate or reported distance is at most e. Every point that is no farther
    has an estimate, and a true distance, of at most `cutoff(e)`. That is all that filters assume.
    """

    query: Any  # its approximation
    estimates: Callable[[Iterable[Any]], Iterable[float]]  # of some points' approximations
    cutoff: Callable[[float], float]
    is_exact: bool = False  # whether estimates order and tie points just as true distances do


class Approximations(NamedTuple):
    """The points of a table, in the form from which their distances are estimated."""

    points: Sequence[Any]
    estimator: Callable[[Point], Estimator]
    vectors: Sequence[Vector] = ()  # for `half_space`, if the metric has one


class HalfSpace(NamedTuple):
    """A ball of any radius around a query, written as a condition on an inner product.

    Every vector x within the radius has (x − centre)·normal + weight·lift(x) ≥ bound.
    """

    normal: Sequence[float]
    weight_and_bound: Callable[[float], tuple[float, float]]  # for a radius


class Metric(ABC):
    """A distance, and what the engine may assume about it."""

    name: str
    # Whether a gap on one axis bounds the distance from below, and moving or stretching all the
    # points together keeps their order.
    is_lp = False
    can_be_negative = False  # if so, a point need not be its own nearest either
    undefined: float | None = None  # our distance where the formula gives 0/0

    @property
    def argument(self) -> Any:
        """What stands for this metric where p does."""
        return self.name

    @property
    @abstractmethod
    def spec(self) -> Distance:
        """The spec's function, which `keys` and `reported` must agree with."""

    def keys(self, query: Point, points: Iterable[Point]) -> tuple[list[Any], int]:
        """For each point, a value that compares as its true distance does; and their scale."""
        distance = self.spec
        return [distance(query, point) for point in points], 1

    def reported(self, keys: Sequence[Any], scale: int) -> list[float]:
        """The float nearest to the distance of each key."""
        return list(map(float, keys))

    def distances(self, query: Point, points: Iterable[Point]) -> list[float]:
        """The reported distance from the query to each point."""
        return self.reported(*self.keys(query, points))

    @abstractmethod
    def approximate(self, points: Table) -> Approximations:
        """The means to estimate distances to these points."""

    def half_space(self, query: Vector, centre: Vector) -> HalfSpace:
        """The balls around a query's approximation, for a metric that gives `vectors`."""
        raise NotImplementedError

    def lift(self, vector: Vector, from_centre: float) -> float:
        """The extra coordinate that makes a ball a half-space, given the vector's L2 offset."""
        return 0.0

    def as_radius(self, radius: Any) -> float:
        """A legal radius, rounded as distances are."""
        return as_radius(radius, signed=self.can_be_negative)

    def conventions(self, x: Point, y: Point) -> tuple[float, ...]:
        """If the formula gives 0/0 for these points, the distances that libraries report."""
        return ()

    def forms(self, dimension: int) -> dict[str, Form]:
        """The scores that libraries report for this metric, by name."""
        return {"distance": Form(is_root=self.is_lp)}

    @property
    @abstractmethod
    def tolerance(self) -> type[Any]:
        """The subclass of `Tolerance` that bounds what other code may compute."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<{self}>"


class Lazy(Sequence[Any]):
    """A function of each point, computed when it is first needed."""

    def __init__(self, function: Callable[[Point], Any], points: Sequence[Point]) -> None:
        self._function, self._points = function, points
        self._values: list[Any] = [None] * len(points)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self.__getitem__, range(len(self))[index]))
        if self._values[index] is None:
            self._values[index] = self._function(self._points[index])
        return self._values[index]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


def nearest_floats(point: Iterable[Any]) -> Vector:
    """The nearest point whose coordinates are finite floats."""
    return tuple([x if isinstance(x, (float, int)) else _clamped(x) for x in point])


def _clamped(x: Any) -> float:
    near = rounded(x)
    return near if math.isfinite(near) else math.copysign(sys.float_info.max, near)
