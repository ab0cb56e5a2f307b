"""What a run is told about an implementation, and the inputs that suit it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

from refknn.inputs.errors import InvalidValue, Option
from refknn.learn.draws import Draws
from refknn.metrics import Lp, Metric, as_metric
from refknn.testing.claims import Claim
from refknn.testing.generators import crossing
from refknn.testing.generators.distributions import Sampler, Shape
from refknn.testing.generators.ranges import (
    FloatRows,
    Rows,
    degree,
    floats_of,
    frozen,
    held,
    in_range,
    is_counting,
    quantised,
    sample_of,
)
from refknn.testing.generators.recipes import QUANTISABLE, RECIPES, Recipe, large_shapes
from refknn.testing.generators.user_data import Data, check_storable, extremes_of

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # code that claims a larger p must not overflow on values from 0 to 255
MAX_DIMENSION = 65_536  # the most that a caller may ask for; the suite then takes a gigabyte
UNLIMITED = 1 << 62  # a limit that the caller has not stated
_CHEAP = 100_000  # a shape that takes more work is usually made for one p only
_LEAST_VALUES = 50_000  # a case that is given more dimensions may always keep this many values
_EASY_HITS = 20  # the most neighbours that an easy case asks for, after its first query
_FEW_LEVELS = (0.0, 1.0), (0.0, 1.0, 2.0), (-2.0, -1.0, 0.0, 1.0, 2.0)
_QUANTISED_DIMENSION = 8  # in fewer, near neighbours share a quantiser's cell
_ROUND = 20  # a later round has this many random combinations, and as many shapes of recipes

_Wanted = tuple[Recipe, Shape, Metric]


@dataclass(frozen=True)
class Draft:
    """All that is known of a case before its values are drawn."""

    name: str
    recipe: Recipe
    shape: Shape
    metric: Metric


class Input(NamedTuple):
    """A recipe, made in one shape for one metric. `draws` continues the recipe's random numbers."""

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
    data: Data | None = None

    def __post_init__(self) -> None:
        """Refuse limits that cannot be met, and narrow them to suit the data or a quantiser."""
        least, most, data = self.min_dimension, self.most, self.data
        if least > MAX_DIMENSION and not data:
            name = "dimension" if least == most.dimension else "min_dimension"
            raise InvalidValue.of(name, least, f"it must be at most {MAX_DIMENSION}")
        if data:
            if not least <= data.dimension <= most.dimension:
                stated = least if least > data.dimension else most.dimension
                problem = f" has {data.dimension} dimensions, but the options ask for {stated}"
                raise InvalidValue(Option("data"), problem, value=data.dimension)
            check_storable(data.extremes, self.claim)
            points = min(data.count, data.default_size if most.points == UNLIMITED else most.points)
            least, most = data.dimension, most._replace(points=points, dimension=data.dimension)
        elif self.claim.quantized:
            least = max(least, min(_QUANTISED_DIMENSION, most.dimension))
        object.__setattr__(self, "min_dimension", least)  # the fields are frozen
        object.__setattr__(self, "most", most)

    def draws(self, name: object) -> Draws:
        """The random numbers for the case of this name."""
        return Draws(crc32(f"{self.seed} {name}".encode()) + (self.round << 32))

    def fitted(self, wanted: Shape) -> Shape:
        """The nearest shape within the limits. If dimensions must be added, it has fewer rows."""
        points, dimension, queries, k = map(min, wanted, self.most)
        if self.data:
            dimension = self.data.dimension
        elif dimension < self.min_dimension:
            values = max(_LEAST_VALUES, (wanted.points + wanted.queries) * (dimension + 10))
            dimension, rows = self.min_dimension, max(2, values // (self.min_dimension + 8))
            points = min(points, rows)
            queries = min(queries, rows, max(4, 3 * rows // points))
        return Shape(points, dimension, queries, min(k, points))

    def recipes(self, p: Any) -> list[Recipe]:
        """The recipes that suit this metric and the claim."""
        if self.data:
            return [self.data.recipe(self.most.points)]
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
        suited = [recipe for recipe in RECIPES if all(holds[need] for need in recipe.needs)]
        return [recipe for recipe in suited if recipe.name in QUANTISABLE or not claim.quantized]

    def has_few_values(self, metric: Metric) -> bool:
        """Whether coordinates take so few values that points in few dimensions nearly all tie."""
        return is_counting(metric) or self.claim.stored_as == "bit"

    def drafts(self, more_queries: int = 1) -> list[Draft]:
        """The suite's drafts. Small ones get `more_queries` times their usual queries."""
        drafts = (
            self.draft(recipe, self._for_recall(self.fitted(shape)), metric)
            for recipe, shape, metric in self._wanted(more_queries)
        )
        return list({draft.name: draft for draft in drafts}.values())  # limits can make two alike

    def _wanted(self, more_queries: int) -> list[_Wanted]:
        written = [each for metric in self.metrics for each in self._written(metric, more_queries)]
        if self.data:
            return written
        enlarged = [each for metric in self.metrics for each in self._enlarged(metric)]
        draws = self.draws("round")
        if self.round:
            written = draws.shuffled(written)[:_ROUND]
            combinations = list(islice(crossing.at_random(self.metrics, draws), _ROUND))
            enlarged = draws.shuffled(enlarged)[: _ROUND // 5]
        else:
            combinations = crossing.covering(self.metrics)
        crossed = [
            (crossing.crossed_recipe(each.distribution, each.order), each.shape(), each.metric)
            for each in combinations
            if each.is_quantisable or not self.claim.quantized
        ]
        return written + crossed + enlarged

    def _gets_costly(self, metric: Metric) -> bool:
        return metric == self.metrics[0] or not metric.is_lp

    def _written(self, metric: Metric, more_queries: int) -> Iterator[_Wanted]:
        for recipe in self.recipes(metric):
            for shape in recipe.written_shapes():
                shape = self._widened(recipe, shape, metric)
                is_small_data = self.data and shape.points <= 20
                if max(shape.work, self.fitted(shape).work) <= _CHEAP or is_small_data:
                    yield recipe, shape._replace(queries=shape.queries * more_queries), metric
                elif self._gets_costly(metric) or recipe.is_for_every_p:
                    yield recipe, shape, metric

    def _enlarged(self, metric: Metric) -> Iterator[_Wanted]:
        """Every distribution among thousands of points, where code often takes another path."""
        if not self._gets_costly(metric):
            return
        is_quantised = is_counting(metric) or bool(self.claim.stored_range)
        for recipe, shape in large_shapes(self.recipes(metric), is_quantised):
            nearly_all_tie = shape.dimension < 6 and self.has_few_values(metric)
            if self.fitted(shape).points >= 1000 and not nearly_all_tie:
                yield recipe, shape, metric

    def _widened(self, recipe: Recipe, shape: Shape, metric: Metric) -> Shape:
        """The shape, with enough dimensions that its points do not nearly all tie."""
        points, dimension = shape[:2]
        if recipe.needs or points <= 8:
            return shape
        if dimension < 8 and self.has_few_values(metric):
            dimension += points.bit_length()
        elif metric.name == "cosine":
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

    def _held(self, rows: FloatRows, recipe: Recipe, metric: Metric, draws: Draws) -> Rows:
        if self.data:
            check_storable(extremes_of(rows), self.claim)
            return held(rows, self.claim)
        if is_counting(metric) and not recipe.needs:
            values = sample_of(rows)
            if len(set(values)) > min(64, len(values) // 2):  # too few would be equal, or zero
                rows = quantised(rows, _FEW_LEVELS[draws.below(3)])
        if self.claim.stored_range or not recipe.is_unscaled:
            return in_range(rows, metric, self.claim)
        return frozen(rows) if "exact" in recipe.needs else held(rows, self.claim)
