"""What a run is told about an implementation, and the inputs that suit it."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple
from zlib import crc32

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_choice, as_integer, as_sequence
from refknn.learn.draws import Draws
from refknn.metrics.minkowski import Lp
from refknn.testing.claims import Claim
from refknn.testing.suite.distributions import Sampler, Shape
from refknn.testing.suite.ranges import Rows, frozen, held, in_range
from refknn.testing.suite.recipes import RECIPES, Recipe

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # whoever claims more must not overflow on values from 0 to 255
_MOST_VALUES = 140_000  # in the points or the queries, however high a stated dimension is


class Input(NamedTuple):
    """A recipe, made in one shape for one p. `draws` goes on from where the recipe left it."""

    name: str
    catches: str
    p: Any
    points: Rows
    queries: Rows
    k: int
    draws: Draws


class Plan:
    """The claim, the values of p, the seed and the limits that cases are made for."""

    def __init__(
        self,
        claim: Claim,
        *,
        p: Any = DEFAULT_P,
        seed: int = 0,
        extreme: bool = False,
        dimension: int | None = None,
        max_dimension: int | None = None,
        max_points: int | None = None,
        max_queries: int | None = None,
        max_k: int | None = None,
    ) -> None:
        self.claim, self.ps = claim, as_ps(p)
        self._seed = as_integer(seed, "seed", 0)
        self._extreme = as_choice(extreme, "extreme", False, True)
        self.min_dimension = _limit(dimension, "dimension", 1)
        self.most = Shape(
            _limit(max_points, "max_points"),
            _limit(dimension or max_dimension, "max_dimension"),
            _limit(max_queries, "max_queries"),
            _limit(max_k, "max_k"),
        )

    def draws(self, name: object) -> Draws:
        """The random numbers for the case of this name."""
        return Draws(crc32(f"{self._seed} {name}".encode()))

    def fitted(self, wanted: Shape) -> Shape:
        """The nearest shape within the limits."""
        points, dimension, queries, k = map(min, wanted, self.most)
        if dimension < self.min_dimension or self.min_dimension == self.most.dimension:
            dimension = self.min_dimension
            rows = max(2, _MOST_VALUES // dimension)
            points = min(points, rows)
            queries = min(queries, rows, 30 * rows // points)
        return Shape(points, dimension, queries, min(k, points))

    def inputs(self, more_queries: int = 1) -> Iterator[Input]:
        """Every recipe that applies. Small ones get `more_queries` times their usual queries."""
        for recipe, p in product(RECIPES, self.ps):
            claimed = {
                "exact": self.claim.is_exact,
                "extreme": self._extreme,
                "large p": LARGE_P < p < math.inf,
            }
            if recipe.needs is None or claimed[recipe.needs]:
                written = [w for w in recipe.shapes.split() if "*" not in w or p == self.ps[0]]
                for shape in dict.fromkeys(self._shape(w, more_queries) for w in written):
                    yield self.input(recipe, shape, p)

    def _shape(self, written: str, more_queries: int) -> Shape:
        points, dimension, queries, k = map(int, written.rstrip("*").split(","))
        queries *= 1 if "*" in written else more_queries
        return self.fitted(Shape(points, dimension, queries, k))

    def input(self, recipe: Recipe, shape: Shape, p: Any) -> Input:
        """The recipe in this shape, with values that the claimed type holds."""
        name = "{}-n{}-d{}-q{}-k{}-p{:g}".format(recipe.name, *shape, float(p))
        # The smallest cases keep their data for every p, to catch a cache that forgets p.
        draws = self.draws((recipe.name, *shape) if recipe is RECIPES[0] else name)
        points, queries = recipe.make(Sampler(draws, shape, self.claim.floats, float(p)))
        if recipe.needs == "exact":
            rows = frozen(points + queries)
        elif recipe.needs:
            rows = held(points + queries, self.claim)
        else:
            rows = in_range(points + queries, p, self.claim)
        count = len(points)
        return Input(name, recipe.catches, p, rows[:count], rows[count:], shape.k, draws)


def as_ps(p: Any) -> list[Any]:
    """One legal p or several, the nearest to 2 first."""
    ps = as_sequence(p, "p", "numbers") if isinstance(p, Iterable) else [p]
    if not ps:
        raise InvalidValue(Option("p"), " is empty; at least one value is needed")
    return sorted(dict.fromkeys(ps), key=lambda p: abs(float(Lp(p)) - 2))


def _limit(value: Any, name: str, unstated: int = 1 << 62) -> int:
    return unstated if value is None else as_integer(value, name, 1)
