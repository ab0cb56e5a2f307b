"""Judging k nearest neighbours, exact or approximate. order.py has the rules for each row."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.inputs.options import as_integer
from refknn.learn.draws import Draws
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.testing.checks.check import Change, Check, SearchCheck
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.order import row_findings
from refknn.testing.checks.recall import SearchRecall, pooled, search_recall
from refknn.testing.checks.rows import (
    Row,
    as_float,
    as_rows,
    named_indices,
    scores_in,
    usable_indices,
)
from refknn.testing.checks.saved_truth import saved_truth
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Recall, Report

_FEW_ROWS = 20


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
    quantized: bool = False,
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
    claim = Claim.among(locals())
    searches = Truth.of(points, queries, k, as_metric(p, metric), executor, progress)
    searches = searches.named(ids, removed).filtered(among)
    numbers = _chosen_queries(searches, sample, seed)
    check = NeighborsCheck.of(searches, claim, indices, distances, distance_errors, numbers=numbers)
    return diagnosed(_with_saved(check, truth))


def assert_neighbors(*arguments: Any, **options: Any) -> None:
    """Raise AssertionError, with the report, unless `check_neighbors` gives "pass"."""
    __tracebackhide__ = True  # tells pytest to leave this frame out
    if not (report := check_neighbors(*arguments, **options)):
        raise AssertionError(str(report))


def recall(
    points: Any,
    queries: Any,
    k: int,
    indices: Any,
    *,
    p: Any = 2,
    metric: Any = "minkowski",
    index_base: int = 0,
    among: Any = None,
    ids: Any = None,
    truth: Any = None,
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Recall:
    """How many of each row's first k indices belong to one exact answer, out of how many could.

    Order does not matter. Padding, repeats and the ends of short rows are misses, unless no more
    points are available.

    >>> recall([[0], [1], [-1], [7]], [[0], [7]], 2, [[0, 2], [3, -1]])
    recall 0.75 over 2 queries; worst: query 1 (0.5)
    """
    claim = Claim("exact", index_base=index_base, min_recall=0)
    searches = Truth.of(points, queries, k, as_metric(p, metric), executor, progress)
    searches = searches.named(ids).filtered(among)
    if not (numbers := _chosen_queries(searches, sample, seed)):
        raise InvalidValue(Option("queries"), " is empty; recall needs at least one")
    check = _with_saved(NeighborsCheck.of(searches, claim, indices, numbers=numbers), truth)
    if not isinstance(check, NeighborsCheck):
        raise InvalidValue(check.report().findings[0].message)
    return replace(pooled(check.recalls(), numbers), relies_on_saved_truth=truth is not None)


def _chosen_queries(truth: Truth, sample: int | None, seed: int) -> Sequence[int]:
    """The numbers of all the queries, or of a seeded sample of them."""
    numbers = range(len(truth.ks))
    if sample is None:
        return numbers
    count = as_integer(sample, "sample", 1)
    return sorted(Draws(seed, "seed").shuffled(numbers)[:count])


def _with_saved(check: Check, saved: Any) -> Check:
    if saved is None or not isinstance(check, NeighborsCheck):
        return check
    return replace(check, truth=saved_truth(check.judge, saved, check.answer, check.numbers))


@dataclass(frozen=True)
class NeighborsCheck(SearchCheck):
    """The answer has a `Row` for each query."""

    right_order: str = "indices come first"  # of the two tables, in the caller's interface
    self_advice: str = Message(Option("queries"), "=", Option("points"))  # if a point finds itself

    @staticmethod
    def read(count: int, /, *answer: Any) -> list[Row]:
        return as_rows(count, *answer)

    @property
    def terms(self) -> str:
        saved = "; relying on saved truth, with no full search" if self.truth.candidates else ""
        return super().terms + saved

    def findings(self, numbers: Sequence[int]) -> Iterable[Finding]:
        return row_findings(self.judge, self.answer, numbers)

    def recalls(self) -> list[SearchRecall]:
        return self._recalls

    @cached_property
    def _recalls(self) -> list[SearchRecall]:
        if self.claim.min_recall is None:
            return []
        self.truth.nearest(self.numbers)  # in one batch
        return [search_recall(self.judge, n, self.answer[n]) for n in self.numbers]

    # For a diagnosis

    def screen(self) -> Self | None:
        return replace(self, truth=self.truth.screen) if self.truth.screen else None

    def alternatives(self, suspect: int) -> Iterator[Change]:
        scores = scores_in(self.answer[number] for number in self.numbers)
        yield from self.conventions()
        if self.claim.quantized:  # any falling score would explain a row that is reversed
            yield self._closest_form()[0]
        else:
            yield from self.forms(self.truth.batch.metric, scores is not None)
        if self.truth.batch.is_self:
            advice = self.self_advice
            yield Change("if each point counts as its own neighbour", {}, _keeping_itself, advice)
        elif all(map(self._may_skip_itself, self.numbers)):
            words = "if the query itself is left out"
            yield Change(words, {}, _without_own_index, Option("queries", None))
            yield Change(words, {}, _without_one_match, "one point at distance 0")
        if scores is not None:
            yield Change("with indices and distances swapped", {}, _swapped, self.right_order)
        if self.claim.min_recall is not None and (quantized := self._as_quantized()):
            yield quantized
        yield from self.other_metrics(suspect, None if self.claim.quantized else scores)

    def matches(self, number: int) -> list[int]:
        """The true neighbours that equal the query."""
        batch, nearest = self.truth.batch, self.truth.nearest([number])[number]
        return [index for index in nearest if batch.point(index) == batch.queries[number]]

    def _may_skip_itself(self, number: int) -> bool:
        """Whether the query is a point, and no 0/0 is a likelier cause of a miss."""
        if self.truth.ks[number] >= self.truth.count or not self.matches(number):
            return False
        returned = list(usable_indices(self.judge, number, self.answer[number]))
        return self.truth.defined(number, returned) == returned

    def _closest_form(self) -> tuple[Change, list[float], float]:
        """The form that fits the first rows' scores best, its errors, and their mean distance."""
        scored = [
            (as_float(score), self.judge.measure(number, index).distance)
            for number in self.numbers[:_FEW_ROWS]
            for row in [self.answer[number]]
            for index, score in zip(named_indices(self.judge, row.indices), row.distances or ())
            if index is not None
        ]

        def errors_in(form: Change) -> list[float]:
            distance_of = self.with_options(form.options).judge.tolerance.form.distance
            return [distance_of(score) - true for score, true in scored]

        forms = self.forms(self.truth.batch.metric, is_scored=True)
        best = min(forms, key=lambda form: sum(map(abs, errors_in(form))))
        return best, errors_in(best), fmean([abs(true) for _, true in scored] or [0])

    def _as_quantized(self) -> Change | None:
        """The change to quantised scores, if the errors look like a quantiser's.

        Those are on both sides of the truth, mostly over float32's rounding, and under a quarter.
        """
        best, errors, size = self._closest_form()
        if self.claim.quantized or not min(errors, default=0) < 0 < max(errors, default=0):
            return None
        if not 1e-5 * size < median(map(abs, errors)) < size / 4:
            return None
        words = " and ".join(filter(None, [best.words, "if it is a quantised index"]))
        return Change(words, {**best.options, "quantized": True})

    def hint(self, first: Finding) -> str | None:
        if first.kind == "distance" and self.claim.min_recall is None and self._as_quantized():
            options = Option("quantized", True), Option("min_recall")
            return Message.of(
                "the scores are a little off; a quantised index needs {} and {}", *options
            )
        return self._better_base() or self._overflow(first) or self._duplicate(first)

    def _duplicate(self, first: Finding) -> str | None:
        """Whether a point that must be left out of its own row was confused with its duplicate."""
        if not self.truth.batch.is_self or first.query is None:
            return None
        row, matches = self.answer[first.query], self.matches(first.query)
        missed = set(matches) - usable_indices(self.judge, first.query, row)
        if not missed or first.kind not in ("self", "missed", "shape"):
            return None
        return (
            "this point has a duplicate, which is a neighbour; if you drop the first hit or every "
            "hit at distance 0, leave the point out by its index instead"
        )

    def _better_base(self) -> Message | None:
        """Whether an approximate answer holds more neighbours if its indices count differently."""
        if self.claim.min_recall is None or self.truth.ids is not None:
            return None
        option = Option("index_base", 1 - self.claim.index_base)
        own, other = (
            pooled(check.recalls(), self.numbers)
            for check in (self, self.with_options(dict([option])))
        )
        if other.hits <= own.hits:
            return None
        return Message(
            f"recall is {other.mean:.6g} with indices from {option.value} (", option, ")"
        )

    def _overflow(self, first: Finding) -> str | None:
        """Whether the plain formula overflows on this query, with a fault that this would cause."""
        is_symptom = first.kind in ("index", "nan", "missed", "unsorted") or first.gap == math.inf
        if self.claim.is_exact or first.query is None or not is_symptom:
            return None
        farthest = max(self.truth.neighbors(first.query).values(), default=0)
        return self.judge.tolerance.overflow(farthest, self.claim.dtype)


# Usual mistakes. Each gives the check that an answer with that mistake would pass.


def _swapped(check: NeighborsCheck) -> NeighborsCheck:
    return replace(check, answer=[Row(row.distances or (), row.indices) for row in check.answer])


def _excluding(check: NeighborsCheck, indices: Iterable[int | None]) -> NeighborsCheck:
    return replace(check, truth=check.truth.variant(exclusions=tuple(indices)))


def _keeping_itself(check: NeighborsCheck) -> NeighborsCheck:
    return _excluding(check, [None] * len(check.answer))


def _without_own_index(check: NeighborsCheck) -> NeighborsCheck | None:
    batch = check.truth.batch
    if len(batch.queries) != batch.count or any(
        batch.point(n) != batch.queries[n] for n in check.numbers
    ):
        return None
    return _excluding(check, range(batch.count))


def _without_one_match(check: NeighborsCheck) -> NeighborsCheck:
    absent: list[int | None] = [None] * len(check.answer)
    for number in check.numbers:
        returned = usable_indices(check.judge, number, check.answer[number])
        absent[number] = next((i for i in check.matches(number) if i not in returned), None)
    return _excluding(check, absent)
