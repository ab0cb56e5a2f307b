"""What a run is told about an implementation, and the inputs that suit it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

from refknn.learn.draws import Draws
from refknn.metrics import Metric, as_metric
from refknn.testing.claims import Claim
from refknn.testing.generators import crossing
from refknn.testing.generators.distributions import Sampler, Shape
from refknn.testing.generators.ranges import (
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
from refknn.testing.generators.recipes import RECIPES, Recipe

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # whoever claims more must not overflow on values from 0 to 255
_CHEAP = 100_000  # work; a costlier shape of a recipe is usually made for one p only
_LEAST_VALUES = 50_000  # that a case may hold, when it must have more dimensions than it asks for
_FREE_HITS = 20  # for the queries after the first, in a case that is too easy to measure recall
_ROUND = 20  # random combinations in a round, and as many shapes of recipes


@dataclass(frozen=True)
class Draft:
    """All that is known of a case before its values are drawn."""

    name: str
    recipe: Recipe
    shape: Shape
    metric: Metric


class Input(NamedTuple):
    """A recipe, made in one shape for one p. `draws` goes on from where the recipe left it."""

    name: str
    catches: str
    p: Any
    points: Rows
    queries: Rows
    k: int
    draws: Draws


@dataclass(frozen=True)
class Plan:
    """The claim, the metrics, the seed and the limits that cases are made for."""

    claim: Claim
    metrics: tuple[Metric, ...]  # the first gets the most cases
    seed: int
    round: int
    extreme: bool
    min_dimension: int
    most: Shape
    data: Any = None

    @property
    def ps(self) -> list[Any]:
        return [metric.argument for metric in self.metrics]

    def draws(self, name: object) -> Draws:
        """The random numbers for the case of this name."""
        return Draws(crc32(f"{self.seed} {name}".encode()) + (self.round << 32))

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
            "extreme": self.extreme,
            "approximate": claim.min_recall is not None,
            "large p": not is_named and LARGE_P < p < math.inf,
            "angles": is_named and p not in COUNTING,
            "counts": p in COUNTING or claim.stored_as == "bit",
            "totals": p in COUNTING or claim.stored_range,
            "narrow": stored.tiniest ** degree(p) > computed.least_normal,
        }
        return [recipe for recipe in RECIPES if all(holds[need] for need in recipe.needs)]

    def drafts(self, more_queries: int = 1) -> list[Draft]:
        """The suite's drafts. Small ones get `more_queries` times their usual queries."""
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
        named = (self.draft(recipe, shape, as_metric(p)) for recipe, shape, p in drafts)
        return list({draft.name: draft for draft in named}.values())

    def _recipe_drafts(self, p: Any, more_queries: int) -> Iterator[tuple[Recipe, Shape, Any]]:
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

    def draft(self, recipe: Recipe, shape: Shape, metric: Metric) -> Draft:
        """The draft of a recipe in this shape, under its permanent name."""
        p = metric.argument
        name = "{}-n{}-d{}-q{}-k{}-".format(recipe.name, *shape)
        name += p if isinstance(p, str) else f"p{float(p):g}"
        name += f"-r{self.round}" if self.round else ""
        return Draft(name, recipe, shape, metric)

    def input(self, draft: Draft) -> Input:
        """The draft's points and queries, with values that the claimed types hold."""
        name, recipe, shape, p = draft.name, draft.recipe, draft.shape, draft.metric.argument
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
