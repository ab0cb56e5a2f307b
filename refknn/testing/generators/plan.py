"""What a run is told about an implementation, and the inputs that suit it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

from refknn.learn.draws import Draws
from refknn.metrics import Lp, Metric, as_metric
from refknn.testing.claims import Claim
from refknn.testing.generators import crossing
from refknn.testing.generators.distributions import Sampler, Shape
from refknn.testing.generators.ranges import (
    Rows,
    Table,
    degree,
    floats_of,
    frozen,
    held,
    in_range,
    is_counting,
    quantised,
    sample_of,
)
from refknn.testing.generators.recipes import RECIPES, Recipe

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # whoever claims more must not overflow on values from 0 to 255
_CHEAP = 100_000  # work; a costlier shape of a recipe is usually made for one p only
_LEAST_VALUES = 50_000  # that a case may hold, when it must have more dimensions than it asks for
_EASY_HITS = 20  # for the queries after the first, in a case that is too easy to measure recall
_FEW_LEVELS = (0.0, 1.0), (0.0, 1.0, 2.0), (-2.0, -1.0, 0.0, 1.0, 2.0)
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
        """The recipes that suit this metric and the claim."""
        claim, metric = self.claim, as_metric(p)
        holds = {
            "exact": claim.is_exact,
            "extreme": self.extreme,
            "approximate": claim.min_recall is not None,
            "large p": isinstance(metric, Lp) and LARGE_P < float(metric) < math.inf,
            "angles": not metric.is_lp and not is_counting(metric),
            "counts": self.has_few_values(metric),
            "totals": is_counting(metric) or claim.stored_range,
            "narrow": claim.stored_floats.tiniest ** degree(metric) > claim.floats.least_normal,
        }
        return [recipe for recipe in RECIPES if all(holds[need] for need in recipe.needs)]

    def has_few_values(self, metric: Metric) -> bool:
        """Whether coordinates take so few values that points in few dimensions nearly all tie."""
        return is_counting(metric) or self.claim.stored_as == "bit"

    def drafts(self, more_queries: int = 1) -> list[Draft]:
        """The suite's drafts. Small ones get `more_queries` times their usual queries."""
        wanted = [each for metric in self.metrics for each in self._written(metric, more_queries)]
        if self.round:
            draws = self.draws("round")
            wanted = draws.shuffled(wanted)[:_ROUND]
            combinations = list(islice(crossing.at_random(self.metrics, draws), _ROUND))
        else:
            combinations = crossing.covering(self.metrics)
        for combination in combinations:
            recipe = combination.recipe()
            wanted.append((recipe, self.fitted(*recipe.written_shapes()), combination.metric))
        drafts = (self.draft(recipe, self._for_recall(shape), m) for recipe, shape, m in wanted)
        return list({draft.name: draft for draft in drafts}.values())  # limits can make two alike

    def _written(self, metric: Metric, more_queries: int) -> Iterator[tuple[Recipe, Shape, Metric]]:
        gets_costly = metric == self.metrics[0] or not metric.is_lp
        for recipe in self.recipes(metric):
            for wanted in recipe.written_shapes():
                wanted = wanted if recipe.needs else self._widened(wanted, metric)
                if max(wanted.work, self.fitted(wanted).work) <= _CHEAP:
                    wanted = wanted._replace(queries=wanted.queries * more_queries)
                elif not (gets_costly or recipe.is_for_every_p):
                    continue
                yield recipe, self.fitted(wanted), metric

    def _widened(self, shape: Shape, metric: Metric) -> Shape:
        """The shape, with enough dimensions that its points do not nearly all tie."""
        points, dimension = shape[:2]
        if points > 8 and dimension < 8 and self.has_few_values(metric):
            dimension += points.bit_length()
        elif points > 8 and metric.name == "cosine":
            dimension = max(2, dimension)
        return shape._replace(dimension=dimension)

    def _for_recall(self, shape: Shape) -> Shape:
        """When k is a quarter of the points or more, any index has high recall.

        Such a case gets few queries, so that it does not hide the misses in harder cases.
        """
        if self.claim.min_recall is None or shape.points > 4 * shape.k:
            return shape
        return shape._replace(queries=min(shape.queries, 1 + _EASY_HITS // shape.k))

    def draft(self, recipe: Recipe, shape: Shape, metric: Metric) -> Draft:
        """The draft of a recipe in this shape, under its permanent name."""
        name = "{}-n{}-d{}-q{}-k{}-".format(recipe.name, *shape)
        name += f"p{float(metric):g}" if isinstance(metric, Lp) else metric.name
        name += f"-r{self.round}" if self.round else ""
        return Draft(name, recipe, shape, metric)

    def input(self, draft: Draft) -> Input:
        """The draft's points and queries, with values that the claimed types hold."""
        name, recipe, shape, metric = draft.name, draft.recipe, draft.shape, draft.metric
        draws = self.draws((recipe.name, *shape[:2]) if recipe.shares_points else name)
        points, queries = recipe.make(Sampler(draws, shape, floats_of(self.claim), metric))
        rows, count = self._held([*points, *queries], recipe, metric, draws), len(points)
        p = metric.argument
        return Input(name, recipe.catches, p, rows[:count], rows[count:], shape.k, draws)

    def _held(self, rows: Table, recipe: Recipe, metric: Metric, draws: Draws) -> Rows:
        if is_counting(metric) and not recipe.needs:
            values = sample_of(rows)
            if len(set(values)) > min(64, len(values) // 2):  # too few would be equal, or zero
                rows = quantised(rows, _FEW_LEVELS[draws.below(3)])
        if self.claim.stored_range or not recipe.is_unscaled:
            return in_range(rows, metric, self.claim)
        return frozen(rows) if "exact" in recipe.needs else held(rows, self.claim)
