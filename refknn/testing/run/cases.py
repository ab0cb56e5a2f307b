"""The cases that suit one implementation's task, claims and limits."""

import math
from collections.abc import Iterable
from dataclasses import fields
from itertools import product
from typing import Any, TypedDict, Unpack

from refknn.inputs.errors import InvalidType, InvalidValue, Option
from refknn.inputs.points import as_choice, as_integer, as_sequence
from refknn.metrics import Lp, as_metric
from refknn.spec.knn import Weights
from refknn.testing.claims import Claim
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import DEFAULT_P, Plan
from refknn.testing.tasks.case import Case
from refknn.testing.tasks.registry import task_named

CLAIMS = [field.name for field in fields(Claim)]


class Options(TypedDict, total=False):
    """What `cases` and `conformance` can be told. See docs/testing.md."""

    task: str
    p: Any
    metric: Any
    seed: int
    round: int
    extreme: bool
    dtype: str
    storage: str | None
    formula: str
    score: str
    squared: bool
    index_base: int
    canonical: bool
    closed: bool | None
    weights: Weights
    min_recall: float | None
    dimension: int | None
    min_dimension: int | None
    max_dimension: int | None
    max_points: int | None
    max_queries: int | None
    max_k: int | None


def cases(**options: Unpack[Options]) -> list[Any]:
    """Named, seeded, hostile cases, with values that the claimed type holds. Smallest first.

    Each is of its task's subclass of `Case`, whose attributes are the task's arguments.

    >>> case = cases(p=2, max_points=3)[0]
    >>> case, len(case.points), case.k
    (few-points-n1-d1-q1-k1-p2, 1, 1)
    """
    task, plan = planned(options)
    return sorted(task.suite(plan), key=size_of)


def planned(options: Options) -> tuple[type[Case], Plan]:
    """The task that these options name, and the plan for its cases."""
    if unknown := options.keys() - Options.__annotations__:
        known = ", ".join(Options.__annotations__)
        raise InvalidType(f"{min(unknown)!r} is not an option; the options are {known}")
    rest: dict[str, Any] = dict(options)
    task = task_named(rest.pop("task", "neighbors"))
    claims = {name: rest.pop(name) for name in CLAIMS if name in rest}
    if idle := claims.keys() - task.claims:
        raise InvalidValue(Option(min(idle)), f" does not apply to the task {task.task!r}")
    return task, _plan(Claim(**{**task.assumed, **claims}), **rest)


def with_ps(options: Options, ps: list[Any]) -> Options:
    """The options, for these values of p and names of metrics in place of their own."""
    changed: Options = options.copy()
    changed.pop("p", None)
    changed.pop("metric", None)
    changed.update({"metric": ps} if all(isinstance(p, str) for p in ps) else {"p": ps})
    return changed


def size_of(case: Case) -> tuple[int, ...]:
    """An order of cases in which the easier to read come first."""
    points, dimension, queries, k = case.shape
    return max(points, dimension // 8, queries // 8), dimension, queries, k, case.p != 2


def _plan(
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
) -> Plan:
    metrics = tuple(map(as_metric, _as_ps(p, metric)))
    for each in metrics:
        claim.form(each, 1)  # refuses a score that the metric does not have
    fixed = _limit(dimension, "dimension", unstated=0)
    least = fixed or _limit(min_dimension, "min_dimension", unstated=1)
    most = Shape(
        _limit(max_points, "max_points"),
        fixed or _limit(max_dimension, "max_dimension", least),
        _limit(max_queries, "max_queries"),
        _limit(max_k, "max_k"),
    )
    seed, round = as_integer(seed, "seed", 0), as_integer(round, "round", 0)
    return Plan(
        claim, metrics, seed, round, as_choice(extreme, "extreme", False, True), least, most
    )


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
