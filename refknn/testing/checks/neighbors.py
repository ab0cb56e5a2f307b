"""Judging k nearest neighbours, exact or approximate. order.py has the rules for each row."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from refknn.inputs.errors import Message, Option
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change, Check, Convention
from refknn.testing.checks.judge import check_claim, chosen_queries
from refknn.testing.checks.order import row_findings
from refknn.testing.checks.recall import pooled_recall
from refknn.testing.checks.rows import Row, Wrong, as_rows, scores_in
from refknn.testing.checks.saved_truth import with_truth
from refknn.testing.checks.scope import Scope, as_scope
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report


def check_neighbors(
    points: Any,
    queries: Any,
    k: int,
    indices: Any,
    distances: Any = None,
    *,
    p: Any = 2,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    score: str = "distance",
    squared: bool = False,
    canonical: bool = False,
    index_base: int = 0,
    min_recall: float | None = None,
    among: Any = None,
    ids: Any = None,
    removed: Any = None,
    truth: Any = None,
    distance_errors: Any = None,
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Whether these are k nearest neighbours of each query, given the stated arithmetic.

    With `queries=None` every point is a query, and must be left out of its own row.
    docs/checks.md explains the options.

    >>> check_neighbors([[0], [2], [5]], [[1]], 1, [[1]], [[1.0]]).verdict
    'pass'
    >>> check_neighbors([[0], [2], [5]], [[4]], 2, [[2, 1]], [[1.0, 4.0]]).diagnosis
    'passes with squared distances (squared=True)'
    """
    claim = Claim(dtype, formula, squared, index_base, canonical)
    claim = replace(claim, storage=storage, score=score, min_recall=min_recall)
    scope = as_scope(points, queries, k, as_metric(p, metric), executor, progress)
    scope = scope.named(ids, removed, claim).filtered(among)
    batch = scope.batch
    check_claim(batch, claim)
    numbers = chosen_queries(batch, sample, seed)
    try:
        table = as_rows(len(batch.queries), indices, distances, distance_errors)
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")
    rows = {number: table[number] for number in numbers}
    if truth is not None:
        scope = with_truth(scope, truth, rows, claim.index_base)
    check = partial(_findings, rows, scope)
    conventions, hint = (
        partial(_conventions, rows, scope, claim),
        partial(_hint, rows, scope, claim),
    )
    report = diagnoses.report(check, claim, batch.metric, numbers, conventions, hint)
    if claim.min_recall is None:
        return report
    return replace(report, recall=pooled_recall(scope, rows, claim))


def assert_neighbors(*arguments: Any, **options: Any) -> None:
    """Raise AssertionError, with the report, unless `check_neighbors` gives "pass"."""
    __tracebackhide__ = True  # tells pytest to leave this frame out
    if not (report := check_neighbors(*arguments, **options)):
        raise AssertionError(str(report))


def _findings(
    rows: dict[int, Row], scope: Scope, claim: Claim, numbers: Sequence[int]
) -> Iterator[Finding]:
    yield from row_findings(scope, {number: rows[number] for number in numbers}, claim)
    if claim.min_recall and len(numbers) == len(rows):
        found = pooled_recall(scope, rows, claim)
        if found.mean < claim.min_recall:
            count = f"{found.hits} of {found.places} neighbours came back"
            yield Finding("recall", f"recall is below {claim.min_recall}: {count}")


def _conventions(rows: dict[int, Row], scope: Scope, claim: Claim) -> Iterator[Convention]:
    """What else the answer might mean."""
    batch, truth = scope.batch, scope.nearest(rows, claim.index_base)
    scores = scores_in(rows.values())
    if scope.ids is None:
        yield diagnoses.other_base(claim)
    yield from diagnoses.forms(claim, batch.metric, batch.dimension, scores is not None)
    if claim.canonical:
        yield Change("canonical", False, "with ties in any order")

    def known(number: int) -> list[int]:
        return [*(index for index, _ in truth[number]), *[number] * batch.is_self]

    screened = partial(diagnoses.screened, partial(_findings, rows), list(rows), known)

    def leaving_out(itself: Callable[[int, int], int | None]) -> Check:
        checks = cache(lambda base: screened(replace(scope, exclusion=partial(itself, base))))
        return lambda claim, numbers: checks(claim.index_base)(claim, numbers)

    def absent_duplicate(base: int, number: int) -> int | None:
        taken = scope.usable_indices(number, rows[number], base)
        return next((index for index in matches(number) if index not in taken), None)

    def matches(number: int) -> Iterator[int]:
        return (i for i, _ in truth[number] if batch.point(i) == batch.queries[number])

    def may_skip_itself(number: int) -> bool:
        """Whether the query is a point, and no 0/0 is a likelier cause of a miss."""
        returned = map(batch.point, scope.usable_indices(number, rows[number], claim.index_base))
        undefined = (batch.metric.conventions(batch.queries[number], x) for x in returned)
        return any(True for _ in matches(number)) and not any(undefined)

    if batch.is_self:
        words = "if each point counts as its own neighbour"
        option = Message(Option("queries"), "=", Option("points"))
        yield Change("check", leaving_out(lambda *_: None), words, option)
    elif scope.k < scope.count and all(map(may_skip_itself, rows)):
        words = "if the query itself is left out"
        if len(batch.queries) == batch.count and all(
            batch.point(n) == batch.queries[n] for n in rows
        ):
            yield Change("check", leaving_out(lambda _, n: n), words, Option("queries", None))
        yield Change("check", leaving_out(absent_duplicate), words, "one point at distance 0")
    if scores is not None:  # knn and scikit-learn return them the other way round
        swapped = {n: Row(row.distances or (), row.indices) for n, row in rows.items()}
        check = partial(_findings, swapped, scope)
        yield Change("check", check, "with the two tables swapped", "indices come first")
    yield from diagnoses.other_metrics(
        claim, batch, scores, lambda metric: screened(scope.under(metric))
    )


def _hint(rows: dict[int, Row], scope: Scope, claim: Claim, first: Finding) -> str | None:
    """A likely cause, where no other terms make the answer pass."""
    return _better_base(rows, scope, claim) or _overflow(rows, scope, claim, first)


def _better_base(rows: dict[int, Row], scope: Scope, claim: Claim) -> Message | None:
    """Whether an approximate answer holds more neighbours if its indices count differently."""
    if claim.min_recall is None or scope.ids is not None:
        return None
    change, some = diagnoses.other_base(claim), dict(islice(rows.items(), 20))
    other = replace(claim, index_base=change.value)
    if pooled_recall(scope, some, other).hits <= pooled_recall(scope, some, claim).hits:
        return None
    recall = pooled_recall(scope, rows, other).mean
    return Message(f"recall is {recall:.6g} {change.words} (", change.as_option(), ")")


def _overflow(rows: dict[int, Row], scope: Scope, claim: Claim, first: Finding) -> str | None:
    """Whether plain powers overflow on this query, with a fault that overflow would cause."""
    if first.kind not in ("index", "nan", "missed", "unsorted") and first.gap != math.inf:
        return None
    near = scope.nearest(rows, claim.index_base)[first.query or 0]
    if claim.is_exact or not near:
        return None
    return scope.judge(claim).tolerance.overflow(near[-1].distance, claim.dtype)
