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
from refknn.testing.rounding import rounding_of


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
    answer = _Answer(rows, scope)
    conventions, hint = partial(answer.conventions, claim), partial(answer.hint, claim)
    report = diagnoses.report(answer.findings, claim, batch.metric, numbers, conventions, hint)
    return report if claim.min_recall is None else replace(report, recall=answer.recall(claim))


def assert_neighbors(*arguments: Any, **options: Any) -> None:
    """Raise AssertionError, with the report, unless `check_neighbors` gives "pass"."""
    __tracebackhide__ = True  # tells pytest to leave this frame out
    if not (report := check_neighbors(*arguments, **options)):
        raise AssertionError(str(report))


class _Answer:
    """The rows that are judged, by query number, in one scope."""

    def __init__(self, rows: dict[int, Row], scope: Scope) -> None:
        self._rows, self._scope = rows, scope
        self.recall = cache(partial(pooled_recall, scope, rows))

    def findings(self, claim: Claim, numbers: Sequence[int]) -> Iterator[Finding]:
        """What is wrong with these rows and, if they are all that there are, with the recall."""
        if claim.min_recall and len(numbers) == len(self._rows):
            found = self.recall(claim)
            if found.mean < claim.min_recall:
                count = f"{found.hits} of {found.places} neighbours came back"
                yield Finding("recall", f"recall is below {claim.min_recall}: {count}")
        yield from row_findings(self._scope, {n: self._rows[n] for n in numbers}, claim)

    def conventions(self, claim: Claim) -> Iterator[Convention]:
        """What else the answer might mean."""
        scope, batch, scores = self._scope, self._scope.batch, scores_in(self._rows.values())
        if scope.ids is None:
            yield diagnoses.other_base(claim)
        yield from diagnoses.forms(claim, batch.metric, batch.dimension, scores is not None)
        if claim.canonical:
            yield Change("canonical", False, "with ties in any order")
        yield from self._self_conventions(claim)
        if scores is not None:  # knn and scikit-learn return them the other way round
            swapped = {n: Row(row.distances or (), row.indices) for n, row in self._rows.items()}
            check = _Answer(swapped, scope).findings
            yield Change("check", check, "with the two tables swapped", "indices come first")
        yield from diagnoses.other_metrics(
            claim, batch, scores, lambda metric: self._check_in(scope.under(metric))
        )

    def _self_conventions(self, claim: Claim) -> Iterator[Change]:
        """The other ways to treat a query that is one of the points."""
        scope, batch, rows = self._scope, self._scope.batch, self._rows

        def leaving_out(itself: Callable[[int, int], int | None]) -> Check:
            under = cache(
                lambda base: self._check_in(replace(scope, exclusion=partial(itself, base)))
            )
            return lambda claim, numbers: under(claim.index_base)(claim, numbers)

        def matches(number: int) -> list[int]:
            return [i for i in self._nearest(number) if batch.point(i) == batch.queries[number]]

        def absent_match(base: int, number: int) -> int | None:
            taken = scope.usable_indices(number, rows[number], base)
            return next((index for index in matches(number) if index not in taken), None)

        def may_skip_itself(number: int) -> bool:
            """Whether the query is a point, and no 0/0 is a likelier cause of a miss."""
            returned = scope.usable_indices(number, rows[number], claim.index_base)
            undefined = partial(rounding_of(batch.metric).conventions, batch.queries[number])
            return bool(matches(number)) and not any(map(undefined, map(batch.point, returned)))

        if batch.is_self:
            words = "if each point counts as its own neighbour"
            option = Message(Option("queries"), "=", Option("points"))
            yield Change("check", leaving_out(lambda *_: None), words, option)
        elif scope.k < scope.count and all(map(may_skip_itself, rows)):
            words = "if the query itself is left out"
            is_own_point = (batch.point(number) == batch.queries[number] for number in rows)
            if len(batch.queries) == batch.count and all(is_own_point):
                yield Change("check", leaving_out(lambda _, n: n), words, Option("queries", None))
            yield Change("check", leaving_out(absent_match), words, "one point at distance 0")

    def _nearest(self, number: int) -> list[int]:
        """The true neighbours, which have been found by the time that anything is diagnosed."""
        return [index for index, _ in self._scope.nearest({number: Row(())}, 0)[number]]

    def _check_in(self, scope: Scope) -> Check:
        def known(number: int) -> list[int]:
            return self._nearest(number) + [number] * scope.batch.is_self

        rows = self._rows
        return diagnoses.screened(lambda s: _Answer(rows, s).findings, list(rows), known, scope)

    def hint(self, claim: Claim, first: Finding) -> str | None:
        """A likely cause, where no other terms make the answer pass."""
        return self._better_base(claim) or self._overflow(claim, first)

    def _better_base(self, claim: Claim) -> Message | None:
        """Whether an approximate answer holds more neighbours if its indices count differently."""
        if claim.min_recall is None or self._scope.ids is not None:
            return None
        change = diagnoses.other_base(claim)
        other = replace(claim, index_base=change.value)
        some = _Answer(dict(islice(self._rows.items(), 20)), self._scope)
        if some.recall(other).hits <= some.recall(claim).hits:
            return None
        recall = self.recall(other).mean
        return Message(f"recall is {recall:.6g} {change.words} (", change.as_option(), ")")

    def _overflow(self, claim: Claim, first: Finding) -> str | None:
        """Whether the plain formula overflows on this query, with a fault that this would cause."""
        is_symptom = first.kind in ("index", "nan", "missed", "unsorted") or first.gap == math.inf
        if claim.is_exact or first.query is None or not is_symptom:
            return None
        distances = self._scope.distances(first.query, self._nearest(first.query)).values()
        return self._scope.judge(claim).tolerance.overflow(max(distances, default=0), claim.dtype)
