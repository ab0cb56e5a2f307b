"""Judging a classifier: a prediction passes if some legal choice of neighbours lets it win.

The best choice for a label is greedy: its own free points, heaviest first, and then the lightest of
each other label while that one stays behind.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

from refknn.exact.denominators import Rational
from refknn.exact.roots import rounded
from refknn.inputs.errors import Message, Option
from refknn.inputs.labels import as_labels, checked_weights
from refknn.inputs.points import Point
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Votes, Weights
from refknn.testing.checks.check import Change
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Measure
from refknn.testing.checks.predictions import (
    ENOUGH_QUERIES,
    Choice,
    PredictionCheck,
    callers_weight,
    legal_choices,
    voters_of,
)
from refknn.testing.checks.rows import as_float, as_predictions
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, quoted
from refknn.testing.rounding.tolerance import MATERIAL, grown

_SHOWN_VOTES = 5
_COORDINATES_READ_FOR_A_DOUBT = 1 << 18  # at most, to list duplicates: about the cost of a search


def check_labels(
    points: Any,
    labels: Any,
    queries: Any,
    k: int,
    predictions: Any,
    *,
    weights: Weights = "uniform",
    p: Any = 2,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Whether some legal choice among tied neighbours and tied votes gives each prediction.

    `weights` is "uniform", "distance", or a function of one distance that never rises with it.

    >>> points, labels = [[0], [2], [9]], ["a", "b", "c"]
    >>> [check_labels(points, labels, [[1]], 1, [label]).verdict for label in labels]
    ['pass', 'pass', 'fail']
    """
    claim = Claim.among(locals())
    truth, k = voters_of(points, queries, k, as_metric(p, metric), executor, progress)
    labels = as_labels(labels, "labels", truth.count)
    return diagnosed(LabelsCheck.of(truth, claim, predictions, values=labels, k=k))


@dataclass(frozen=True)
class LabelsCheck(PredictionCheck):
    """The answer has a label for each query."""

    @staticmethod
    def read(count: int, /, *answer: Any) -> Sequence[Any]:
        return as_predictions(count, answer[0], "labels")

    @cached_property
    def _classes(self) -> set[Any]:
        return set(self.values)

    def fault(self, number: int) -> str | None:
        return None if is_among(self.answer[number], self._classes) else "is not among the labels"

    def doubted(self, numbers: Sequence[int]) -> list[int]:
        doubted, batch = super().doubted(numbers), self.truth.batch
        if batch.count * batch.dimension > _COORDINATES_READ_FOR_A_DOUBT * len(doubted):
            return doubted
        # A win among a few duplicates spares a search that would list them all.
        few = self._duplicates(doubted)
        return [n for n in doubted if not self.is_possible(n, few[n], strict=True)]

    def follows_from(self, number: int, votes: Votes) -> bool:
        totals = self.totals(votes)
        return totals.get(self.answer[number], 0) == max(totals.values())

    def is_possible(self, number: int, contenders: list[Measure], strict: bool) -> bool:
        label, k, claim = self.answer[number], self.truth.ks[number], self.claim
        # The ratio by which rounding may favour one total over another. Each takes k - 1 sums, a
        # division, and reciprocals that cost 4 roundings if subnormal. One more covers exp.
        unit = 0 if claim.is_exact or claim.weights == "uniform" else claim.floats.unit
        error = grown(2 * (k + 5) * unit)
        benefit = 1 + Fraction(min(error, MATERIAL) if strict else error)
        weights = dict(zip((m.index for m in contenders), self._kindest_weights(label, contenders)))
        choices = legal_choices(contenders, k)
        return any(self._can_win(label, choice, weights, benefit) for choice in choices)

    def _kindest_weights(self, label: Any, contenders: list[Measure]) -> Sequence[Rational]:
        """The weights with the label's own points at their nearest, and the others farthest."""
        least = -math.inf if self.truth.batch.metric.can_be_negative else 0.0
        ends = [
            max(m.low, least) if self.values[m.index] in {label} else m.high for m in contenders
        ]
        if callable(rule := self.claim.weights):
            return [callers_weight(rule, end, m.distance) for end, m in zip(ends, contenders)]
        return checked_weights(ends, rule)

    def _can_win(self, label: Any, choice: Choice, weights: Votes, benefit: Fraction) -> bool:
        forced, free = (self.by_label(part, weights) for part in (choice.forced, choice.free))
        vacant = choice.vacant
        taken = sorted(free.pop(label, []), reverse=True)[:vacant]
        total = sum(forced.pop(label, []) + taken) * benefit
        if not total or any(sum(theirs) > total for theirs in forced.values()):
            return False
        room = sum(
            bisect_right(list(accumulate(sorted(theirs)[:vacant])), total - sum(forced[rival]))
            for rival, theirs in free.items()
        )
        return len(taken) + room >= vacant

    def finding(self, number: int, kind: str, reason: str = "") -> Finding:
        label, votes = self.answer[number], self.votes(number)
        totals = self.totals(votes)
        most = max(totals.values())
        right = {
            "label": [voted for voted, total in totals.items() if total == most],
            "neighbours' labels": [self.values[index] for index in votes],
        }
        message = f"{quoted(label)} {reason or 'cannot win'}; the votes are {_in_words(totals)}"
        return self.described(number, Wrong(kind, message), {"label": [label]}, right)

    def mistakes(self) -> Iterator[Change]:
        return super().mistakes() if len(self.numbers) >= ENOUGH_QUERIES else iter(())

    def hint(self, first: Finding) -> str | None:
        """Whether some predictions are numbers that lie between the labels, as means do."""
        labels = list(map(as_float, self._classes))
        if any(map(math.isnan, labels)):
            return None
        others = (as_float(value) for value in self.answer if not is_among(value, self._classes))
        least, most = min(labels), max(labels)
        if not any(least < value < most for value in others):
            return None
        advice = "these look like means; judge a regressor with check_regression"
        return advice if self.k else Message(advice, ", or ", Option("task", "regression"))

    def _duplicates(self, numbers: Sequence[int]) -> dict[int, list[Measure]]:
        """Each query's nearest points, unrounded, with up to k + 1 duplicates from each class."""
        truth, batch = self.truth, self.truth.batch
        places = {n: {batch.point(i): d for i, d in truth.neighbors(n).items()} for n in numbers}
        duplicates: dict[Point, dict[Any, list[int]]] = {
            point: defaultdict(list) for row in places.values() for point in row
        }
        for index, voted in enumerate(self.values):
            if (point := batch.point(index)) in duplicates:
                duplicates[point][voted].append(index)
        return {
            number: [
                Measure(index, distance, distance, distance, rank)
                for rank, (point, distance) in enumerate(row.items())
                for indices in duplicates[point].values()
                for index in indices[: truth.ks[number] + 1]
                if index != truth.excluded(number)
            ]
            for number, row in places.items()
        }


def is_among(prediction: Any, classes: Container[Any]) -> bool:
    try:
        return prediction in classes
    except TypeError:  # it cannot be hashed
        return False


def _in_words(totals: dict[Any, Rational]) -> str:
    """The greatest totals, in order."""
    leaders = sorted(totals, key=totals.__getitem__, reverse=True)
    parts = [f"{quoted(voted)}: {_in_digits(totals[voted])}" for voted in leaders]
    parts[_SHOWN_VOTES:] = ["..."] if len(parts) > _SHOWN_VOTES else []
    return f"{{{', '.join(parts)}}}"


def _in_digits(total: Rational) -> str:
    return repr(rounded(Fraction(total))).removesuffix(".0")
