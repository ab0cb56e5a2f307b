"""Hypothesis strategies rich in ties. Install them with the extra `refknn[strategies]`."""

from dataclasses import replace
from typing import Any

from hypothesis import strategies as st

from refknn.metrics import Metric
from refknn.testing.claims import Claim
from refknn.testing.generators import crossing
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Plan
from refknn.testing.generators.recipes import Recipe
from refknn.testing.run.options import planned
from refknn.testing.tasks.neighbors import Neighbors
from refknn.testing.tasks.pasted import literal

# These keep an example well within Hypothesis's deadline, even for a scan in pure Python.
_MOST = Shape(points=1100, dimension=400, queries=4, k=130)
_WORK = 120_000
_SHOWN_VALUES = 1000  # a case that has no more is named by its values
_FEW = 40  # points, which are drawn value by value


def coordinate_kinds(dtype: str = "float64") -> list[st.SearchStrategy[float]]:
    """Kinds of coordinate, such as a grid or nearly equal floats, that the dtype holds exactly."""
    floats = Claim(dtype).floats
    small = st.integers(-3, 3)
    kinds = [
        small.map(float),
        st.sampled_from([0.0, 1.0]),
        st.integers(0, 10).map(lambda n: n / 10),
        small.map(lambda n: n / 64),
        small.map(lambda n: 2.0 ** (floats.bits - 4) + n),
        st.tuples(small, small).map(lambda pair: pair[0] + pair[1] * 16 * floats.unit),
        st.integers(-(2**30), 2**30).map(lambda n: n / 2**24),
    ]
    return [kind.map(floats.rounded) for kind in kinds]


@st.composite
def cases(draw: st.DrawFn, /, **options: Any) -> Neighbors:
    """A case of the task "neighbors", for the metrics, claims and limits of `testing.cases`.

    Half have few points and are drawn value by value, so that they shrink well. The rest are
    the suite's recipes and distributions, in drawn sizes and with a drawn seed.
    """
    stated: Any = dict(task="neighbors", **options)
    _, plan = planned(stated)
    metric = draw(st.sampled_from(plan.metrics))
    is_restricted = plan.data or plan.claim.quantized  # then only the plan's recipes are allowed
    if not is_restricted:
        recipe, shape = draw(_value_by_value(plan))  # always drawn, so that shrinking prefers it
    if is_restricted or (plan.most.points > _FEW and draw(st.booleans())):
        plan = replace(plan, seed=draw(st.integers(0, 2**16)))
        is_written = is_restricted or draw(st.booleans())
        recipe, shape = draw((_written if is_written else _crossed)(plan, metric))
    given, p = plan.input(plan.draft(recipe, shape, metric)), metric.argument
    case = Neighbors(given.name, given.catches, plan.claim, p, given.points, given.queries, given.k)
    if len(case.rows()) * case.dimension > _SHOWN_VALUES:
        return case
    values = (f"{name}={literal(value)}" for name, value in {**case.arguments(), "p": p}.items())
    return replace(case, name=f"<{', '.join(values)}>")


@st.composite
def _value_by_value(draw: st.DrawFn, plan: Plan) -> tuple[Recipe, Shape]:
    most = plan.fitted(Shape(_FEW, draw(_up_to(_FEW)), _MOST.queries, _FEW))
    dimension, kind = most.dimension, draw(st.sampled_from(coordinate_kinds(plan.claim.dtype)))
    # Hypothesis draws only so many values, so in many dimensions a few are repeated along a row.
    axes = st.tuples(*[kind] * min(dimension, 7))
    point = axes.map(lambda values: [*values * dimension][:dimension])
    count = draw(st.integers(1, most.points))
    places = draw(st.lists(point, min_size=1 + count // 2, max_size=count))
    copies = draw(st.lists(st.sampled_from(places), max_size=count - len(places)))
    points = draw(st.permutations(places + copies))
    queries = draw(st.lists(point | st.sampled_from(points), min_size=1, max_size=most.queries))
    k = draw(st.integers(1, min(most.k, len(points))))
    recipe = Recipe("drawn", "mistakes with ties", lambda _: (points, queries), "")
    return recipe, Shape(len(points), dimension, len(queries), k)


@st.composite
def _written(draw: st.DrawFn, plan: Plan, metric: Metric) -> tuple[Recipe, Shape]:
    recipe = draw(st.sampled_from(plan.recipes(metric)))
    shape = draw(st.sampled_from(recipe.written_shapes()))
    return recipe, _quick(plan.fitted(shape._replace(queries=min(shape.queries, _MOST.queries))))


@st.composite
def _crossed(draw: st.DrawFn, plan: Plan, metric: Metric) -> tuple[Recipe, Shape]:
    shape = plan.fitted(Shape(*(draw(_up_to(most)) for most in _MOST)))
    distribution = draw(st.sampled_from([*crossing.DISTRIBUTIONS]))
    order = draw(st.sampled_from([*crossing.ORDERS]))
    return crossing.crossed_recipe(distribution, order), _quick(shape)


def _quick(shape: Shape) -> Shape:
    while shape.work > _WORK and shape.points > 1:
        points, dimension, queries, k = shape
        shape = Shape(points // 2, dimension, (queries + 1) // 2, max(1, k // 2))
    return shape


def _up_to(most: int) -> st.SearchStrategy[int]:
    """A positive integer of any order of magnitude, up to about this."""
    lows = st.sampled_from([most >> shift for shift in range(most.bit_length() - 1, 0, -1)])
    return lows.flatmap(lambda low: st.integers(low, 2 * low))
