"""The cases that suit one implementation's task, claims and limits."""

from dataclasses import fields
from typing import Any, TypedDict, Unpack

from refknn.inputs.errors import InvalidType, InvalidValue, Option
from refknn.spec.knn import Weights
from refknn.testing.case import Case
from refknn.testing.claims import Claim
from refknn.testing.suite.plan import Plan
from refknn.testing.tasks import task_named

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
    return task, Plan(Claim(**{**task.assumed, **claims}), **rest)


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
