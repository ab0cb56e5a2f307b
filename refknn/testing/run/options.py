"""The options of a run, which are resolved once into a task and a plan."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from refknn.inputs.errors import InvalidType, InvalidValue, Option
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import as_sequence
from refknn.metrics import Lp, Metric, as_metric
from refknn.spec.knn import Weights
from refknn.testing.claims import CLAIMS, Claim
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import DEFAULT_P, UNLIMITED, Draft, Plan
from refknn.testing.generators.user_data import as_data
from refknn.testing.tasks.case import Case
from refknn.testing.tasks.registry import task_named

_MAX_METRICS = 1000


def cases(
    *,
    task: str = "neighbors",
    p: Any = None,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    score: str = "distance",
    squared: bool = False,
    index_base: int = 0,
    canonical: bool = False,
    closed: bool | None = True,
    weights: Weights = "uniform",
    min_recall: float | None = None,
    quantized: bool = False,
    data: Any = None,
    dimension: int | None = None,
    min_dimension: int | None = None,
    max_dimension: int | None = None,
    max_points: int | None = None,
    max_queries: int | None = None,
    max_k: int | None = None,
    extreme: bool = False,
    seed: int = 0,
    round: int = 0,
) -> list[Any]:
    """The suite's named, seeded cases, smallest first. `conformance` explains the options.

    A case has its task's arguments as attributes. `case.check(*answer)` raises if an answer is
    wrong, and `case.run(function)` also makes the call.

    >>> case = cases(p=2, max_points=3)[0]
    >>> case, len(case.points), case.k
    (few-points-n1-d1-q1-k1-p2, 1, 1)
    """
    kind, plan = planned(locals())
    return sorted((kind.made(draft, plan) for draft in kind.drafts(plan)), key=size_of)


DEFAULTS: Mapping[str, Any] = cases.__kwdefaults__ or {}


def size_of(case: Case | Draft) -> tuple[int, ...]:
    """The order in which cases are run: those that are easier to read come first."""
    points, dimension, queries, k = case.shape
    return (
        max(points, dimension // 8, queries // 8),
        dimension,
        queries,
        k,
        case.metric.argument != 2,
    )


def planned(stated: Mapping[str, Any]) -> tuple[type[Case], Plan]:
    """The task that these options of `cases` name, and the plan for its cases."""
    if unknown := stated.keys() - DEFAULTS:
        raise InvalidType(Option(min(unknown)), f" is not one of the options {', '.join(DEFAULTS)}")
    options = {**DEFAULTS, **stated}
    task = task_named(options["task"])
    for name in CLAIMS:
        if name not in task.claims and options[name] != DEFAULTS[name]:
            raise InvalidValue(Option(name), f" does not apply to the task {task.task!r}")
    claim = Claim(**{name: options[name] for name in task.claims})
    metrics = _metrics(options["p"], options["metric"])
    for metric in metrics:
        claim.form(metric, 1)  # refuses a score that the metric does not have

    def limit(name: str, least: int = 1, unstated: int = UNLIMITED) -> int:
        return unstated if options[name] is None else as_integer(options[name], name, least)

    fixed = limit("dimension", unstated=0)
    least = fixed or limit("min_dimension", unstated=1)
    widest = fixed or limit("max_dimension", least)
    most = Shape(limit("max_points"), widest, limit("max_queries"), limit("max_k"))
    seed, number = (as_integer(options[name], name, 0) for name in ("seed", "round"))
    extreme = as_choice(options["extreme"], "extreme", False, True)
    return task, Plan(claim, metrics, seed, number, extreme, least, most, as_data(options["data"]))


def _metrics(p: Any, metric: Any) -> tuple[Metric, ...]:
    """The metrics that these options name: the p nearest to 2 first, and other metrics last."""
    names, ps = _several(metric, "metric"), DEFAULT_P if p is None else _several(p, "p")
    if "minkowski" in names:
        found = [*map(as_metric, ps), *(as_metric(metric=x) for x in names if x != "minkowski")]
    elif p is None:
        found = [as_metric(metric=name) for name in names]
    else:  # a p that is stated must go with the names
        found = [as_metric(*pair) for pair in product(ps, names)]
    return tuple(sorted(dict.fromkeys(found), key=_distance_from_two))


def _distance_from_two(metric: Metric) -> float:
    return abs(float(metric) - 2) if isinstance(metric, Lp) else math.inf


def _several(value: Any, name: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (value,)
    if not (values := as_sequence(value, name, "values", _MAX_METRICS)):
        raise InvalidValue(Option(name), " is empty; at least one value is needed")
    return values
