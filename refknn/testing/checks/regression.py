"""Judging a regressor: a prediction passes if it is the mean of some legal choice of neighbours.

y is the mean of targets t with weights w just if the terms w * (t - y) sum to 0. Rounding makes
each term an interval, so the question is whether some legal choice has a sum that holds 0.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from typing import Any, Self

from refknn.exact.denominators import Rational
from refknn.exact.roots import rounded
from refknn.inputs.labels import as_targets
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Votes, Weights
from refknn.testing.checks.check import Change
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Measure
from refknn.testing.checks.means import MeanCheck, rounding_to
from refknn.testing.checks.predictions import legal_choices, voters_of
from refknn.testing.checks.rows import as_float, as_predictions
from refknn.testing.checks.subset_sums import Bounds, has_sum
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, quoted
from refknn.testing.rounding.tolerance import MATERIAL


def check_regression(
    points: Any,
    targets: Any,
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
    """Whether each prediction is the mean target of some legal choice among tied neighbours.

    The options are those of `check_labels`.

    >>> points, targets = [[1], [2], [-2]], [10, 20, 40]
    >>> [check_regression(points, targets, [[0]], 2, [y]).verdict for y in (15, 25, 30)]
    ['pass', 'pass', 'fail']
    """
    claim = Claim.among(locals())
    truth, k = voters_of(points, queries, k, as_metric(p, metric), executor, progress)
    targets = as_targets(targets, "targets", truth.count)
    return diagnosed(RegressionCheck.of(truth, claim, predictions, values=targets, k=k))


@dataclass(frozen=True)
class RegressionCheck(MeanCheck):
    """The answer has a number for each query."""

    @staticmethod
    def read(count: int, /, *answer: Any) -> Sequence[Any]:
        return as_predictions(count, answer[0], "numbers")

    def fault(self, number: int) -> str | None:
        return None if math.isfinite(as_float(self.answer[number])) else "is not a finite number"

    def doubted(self, numbers: Sequence[int]) -> list[int]:
        return super().doubted([number for number in numbers if not self._is_close(number)])

    def _is_close(self, number: int) -> bool:
        """A test in floats. It takes 7 roundings, which is under half of what is allowed."""
        terms = [share * self.values[i] for i, share in self.float_shares(number).items()]
        size = sum(map(abs, terms))
        if not 1e-12 < size < 1e300:  # an underflow or an overflow might matter
            return False
        return abs(math.fsum(terms) - as_float(self.answer[number])) < size * self.error(True) / 2

    def follows_from(self, number: int, votes: Votes) -> bool:
        terms = self._terms(number, {i: (w, w) for i, w in votes.items()}, strict=True).values()
        return sum(low for low, _ in terms) <= 0 <= sum(high for _, high in terms)

    def is_possible(self, number: int, contenders: list[Measure], strict: bool) -> bool | None:
        terms = self._terms(number, self.weight_bounds(number, contenders, strict), strict)
        possible: bool | None = False
        for forced, free, vacant in legal_choices(contenders, self.truth.ks[number]):
            wanted = -sum(terms[i][1] for i in forced), -sum(terms[i][0] for i in forced)
            if found := has_sum([terms[i] for i in free], vacant, wanted):
                return True
            possible = None if found is None else possible
        return possible

    def _terms(self, number: int, weights: dict[int, Bounds], strict: bool) -> dict[int, Bounds]:
        """The least and the greatest value of each point's w * (t - y)."""
        least, most = rounding_to(as_float(self.answer[number]))
        error, material = self.error(strict), Fraction(MATERIAL)
        # An underflow loses at most half the tiniest number, and later roundings may enlarge that.
        # If it befalls w * t, it moves that term. If it befalls a target, the result, or one of
        # the k values of w / sum(w) or of that times t, it moves the mean by at most `drift`.
        tiniest = 0 if self.claim.is_exact else Fraction(self.claim.floats.tiniest) * (1 + error)
        largest = Fraction(max(abs(self.values[index]) for index in weights))
        drift = tiniest * self.truth.ks[number] * (2 + largest)

        @cache  # many tied points are alike
        def term(value: Any, light: Rational, heavy: Rational) -> Bounds:
            target = Fraction(value)
            moved, lost = error * abs(target) + drift, tiniest if heavy else 0
            if strict:
                limit = material * abs(target)
                moved, lost = min(moved, limit), min(lost, limit * light)
            low, high = target - moved - most, target + moved - least
            return min(light * low, heavy * low) - lost, max(light * high, heavy * high) + lost

        return {index: term(self.values[index], *bounds) for index, bounds in weights.items()}

    def finding(self, number: int, kind: str, reason: str = "") -> Finding:
        votes, value = self.votes(number), self.answer[number]
        total = sum(Fraction(self.values[index]) * weight for index, weight in votes.items())
        right = {
            "mean": [rounded(Fraction(total, sum(votes.values())))],
            "neighbours' targets": [self.values[index] for index in votes],
        }
        message = f"{quoted(value)} {reason or 'is not the mean of any legal choice of neighbours'}"
        return self.described(number, Wrong(kind, message), {"mean": [value]}, right)

    def mistakes(self) -> Iterator[Change]:
        yield from super().mistakes()
        undo = RegressionCheck._normalised
        words = "if each sum is divided by the total weight"
        yield Change(words, {}, partial(undo, was_divided=False), "the weights are not normalised")
        words += ", and not by k"
        yield Change(words, {}, partial(undo, was_divided=True), "the weights are not normalised")

    def _normalised(self, was_divided: bool) -> Self:
        means = []
        for number, value in enumerate(self.answer):
            total = as_float(value) * (self.truth.ks[number] if was_divided else 1)
            means.append(total * rounded(Fraction(1, sum(self.votes(number).values()))))
        return replace(self, answer=means)
