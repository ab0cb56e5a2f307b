"""What a run is told about an implementation, and the inputs that suit it."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any, NamedTuple
from zlib import crc32

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_choice, as_integer, as_sequence
from refknn.learn.draws import Draws
from refknn.metrics import Lp, as_metric
from refknn.testing.claims import Claim
from refknn.testing.suite import crossing
from refknn.testing.suite.distributions import Sampler, Shape
from refknn.testing.suite.ranges import (
    COUNTING,
    Rows,
    degree,
    floats_of,
    frozen,
    held,
    in_range,
    quantised,
    sample_of,
)
from refknn.testing.suite.recipes import RECIPES, Recipe

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # whoever claims more must not overflow on values from 0 to 255
_CHEAP = 100_000  # work; a costlier shape of a recipe is usually made for one p only
_LEAST_VALUES = 50_000  # that a case may hold, when it must have more dimensions than it asks for
_FREE_HITS = 20  # for the queries after the first, in a case that is too easy to measure recall
_ROUND = 20  # random combinations in a round, and as many shapes of recipes

Draft = tuple[Recipe, Shape, Any]  # with a p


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
    """The claim, the metrics, the seed and the limits that cases are made for."""

    def __init__(
        self,
        claim: Claim,
        *,
        p: Any = None,
        metric: Any = "minkowski",
        seed: int = 0,
        round: int = 0,
        extreme: bool = False,
        dimension: int | None = None,
        min_dimension: int | None = None,
        max_dimension: int | None = None,
        max_points: int | None = None,
        max_queries: int | None = None,
        max_k: int | None = None,
    ) -> None:
        self.claim, self.ps = claim, _as_ps(p, metric)
        for each in self.ps:
            claim.form(as_metric(each), 1)  # refuses a score that the metric does not have
        self._seed, self.round = as_integer(seed, "seed", 0), as_integer(round, "round", 0)
        self._extreme = as_choice(extreme, "extreme", False, True)
        fixed = _limit(dimension, "dimension", unstated=0)
        self.min_dimension = fixed or _limit(min_dimension, "min_dimension", unstated=1)
        self.most = Shape(
            _limit(max_points, "max_points"),
            fixed or _limit(max_dimension, "max_dimension", self.min_dimension),
            _limit(max_queries, "max_queries"),
            _limit(max_k, "max_k"),
        )

    def draws(self, name: object) -> Draws:
        """The random numbers for the case of this name."""
        return Draws(crc32(f"{self._seed} {name}".encode()) + (self.round << 32))

    def fitted(self, wanted: Shape) -> Shape:
        """The nearest shape within the limits. More dimensions are paid for with fewer rows."""
        points, dimension, queries, k = map(min, wanted, self.most)
        if dimension < self.min_dimension:
            values = max(_LEAST_VALUES, (wanted.points + wanted.queries) * (dimension + 10))
            dimension, rows = self.min_dimension, max(2, values // (self.min_dimension + 8))
            points = min(points, rows)
            queries = min(queries, rows, max(4, 3 * rows // points))
        return Shape(points, dimension, queries, min(k, points))

    def recipes(self, p: Any) -> list[Recipe]:
        """The recipes that apply to this p and the claim."""
        claim, is_named = self.claim, isinstance(p, str)
        stored, computed = claim.stored_floats, claim.floats
        holds = {
            "exact": claim.is_exact,
            "extreme": self._extreme,
            "approximate": claim.min_recall is not None,
            "large p": not is_named and LARGE_P < p < math.inf,
            "angles": is_named and p not in COUNTING,
            "counts": p in COUNTING or claim.stored_as == "bit",
            "totals": p in COUNTING or claim.stored_range,
            "narrow": stored.tiniest ** degree(p) > computed.least_normal,
        }
        return [recipe for recipe in RECIPES if all(holds[need] for need in recipe.needs)]

    def inputs(self, more_queries: int = 1) -> Iterator[Input]:
        """The suite's inputs. Cheap ones get `more_queries` times their usual queries."""
        return (self.input(*draft) for draft in self.drafts(more_queries))

    def drafts(self, more_queries: int = 1) -> list[Draft]:
        """What those inputs are made from."""
        drafts = [draft for p in self.ps for draft in self._recipe_drafts(p, more_queries)]
        if self.round:
            draws = self.draws("round")
            drafts = draws.shuffled(drafts)[:_ROUND]
            combinations = list(islice(crossing.at_random(self.ps, draws), _ROUND))
        else:
            combinations = crossing.covering(self.ps)
        for combination in combinations:
            recipe = combination.recipe()
            drafts.append((recipe, self.fitted(*recipe.written_shapes()), combination.p))
        if self.claim.min_recall is not None:
            drafts = [(recipe, _with_few_free_hits(shape), p) for recipe, shape, p in drafts]
        # The limits can make two shapes the same.
        return list({(draft[0].name, *draft[1:]): draft for draft in drafts}.values())

    def _recipe_drafts(self, p: Any, more_queries: int) -> Iterator[Draft]:
        for recipe in self.recipes(p):
            for wanted in recipe.written_shapes():
                wanted = wanted if recipe.needs else self._widened(wanted, p)
                if max(wanted.work, self.fitted(wanted).work) <= _CHEAP:
                    wanted = wanted._replace(queries=wanted.queries * more_queries)
                elif not (p == self.ps[0] or isinstance(p, str) or recipe.is_for_every_p):
                    continue
                yield recipe, self.fitted(wanted), p

    def _widened(self, shape: Shape, p: Any) -> Shape:
        """The shape, with enough dimensions that its points do not nearly all tie."""
        points, dimension = shape[:2]
        if points > 8 and dimension < 8 and (p in COUNTING or self.claim.stored_as == "bit"):
            dimension += points.bit_length()
        elif points > 8 and p == "cosine":
            dimension = max(2, dimension)
        return shape._replace(dimension=dimension)

    def input(self, recipe: Recipe, shape: Shape, p: Any) -> Input:
        """The recipe in this shape, with values that the claimed types hold."""
        name = "{}-n{}-d{}-q{}-k{}-".format(recipe.name, *shape)
        name += p if isinstance(p, str) else f"p{float(p):g}"
        name += f"-r{self.round}" if self.round else ""
        draws = self.draws((recipe.name, *shape[:2]) if recipe.shares_points else name)
        points, queries = recipe.make(Sampler(draws, shape, floats_of(self.claim), p))
        rows, count = self._held(points + queries, recipe, p, draws), len(points)
        return Input(name, recipe.catches, p, rows[:count], rows[count:], shape.k, draws)

    def _held(self, rows: Any, recipe: Recipe, p: Any, draws: Draws) -> Rows:
        if p in COUNTING and not recipe.needs:
            values = sample_of(rows)
            if len(set(values)) > min(64, len(values) // 2):  # too few would be equal, or zero
                rows = quantised(rows, (range(2), range(3), range(-2, 3))[draws.below(3)])
        if self.claim.stored_range or not recipe.is_unscaled:
            return in_range(rows, p, self.claim)
        return frozen(rows) if "exact" in recipe.needs else held(rows, self.claim)


def _with_few_free_hits(shape: Shape) -> Shape:
    """Where k is much of the points any index finds most, which must not swamp pooled recall."""
    if shape.points > 4 * shape.k:
        return shape
    return shape._replace(queries=min(shape.queries, 1 + _FREE_HITS // shape.k))


def _as_ps(p: Any, metric: Any) -> list[Any]:
    """What stands where p does, for each metric and p: the nearest to 2 first, and names last."""
    names, ps = _several(metric, "metric"), DEFAULT_P if p is None else _several(p, "p")
    if "minkowski" in names:
        given = [as_metric(each).argument if isinstance(each, str) else each for each in ps]
        given += [as_metric(metric=name).argument for name in names if name != "minkowski"]
    else:  # a p that is stated must go with the names
        given = [as_metric(*pair).argument for pair in product([2] if p is None else ps, names)]
    return sorted(dict.fromkeys(given), key=_oddness)


def _oddness(p: Any) -> float:
    return abs(float(metric) - 2) if isinstance(metric := as_metric(p), Lp) else math.inf


def _several(value: Any, name: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (value,)
    if not (values := as_sequence(value, name, "values")):
        raise InvalidValue(Option(name), " is empty; at least one value is needed")
    return values


def _limit(value: Any, name: str, least: int = 1, unstated: int = 1 << 62) -> int:
    return unstated if value is None else as_integer(value, name, least)
