"""Judging class probabilities: a row passes if some legal choice of neighbours gives all of it.

This needs no search among the ties. Given the whole weight, a row says what each class must weigh,
and so gives a range for how many of its free points are chosen. Every weight between the lightest
n and the heaviest n can be had, since all the free points' intervals share the threshold. The row
passes if those ranges can fill the vacant seats exactly. As the whole weight rises, that can become
possible only where one more point of some class fits, so those are the only values to try.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, product
from typing import Any, Self

from refknn.exact.denominators import Rational
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.labels import as_labels
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Votes, Weights, classes_of, tally
from refknn.spec.knn import probabilities as shares_of
from refknn.testing.checks.check import Change
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Measure
from refknn.testing.checks.means import MeanCheck, rounding_to
from refknn.testing.checks.predictions import Choice, legal_choices, voters_of
from refknn.testing.checks.rows import as_float, as_lists
from refknn.testing.checks.subset_sums import Bounds
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, counted
from refknn.testing.rounding.tolerance import MATERIAL

_MAX_CLASSES_TO_REORDER = 200  # a diagnosis compares every column with every class


def check_probabilities(
    points: Any,
    labels: Any,
    queries: Any,
    k: int,
    probabilities: Any,
    classes: Any = None,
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
    """Whether each row has the classes' shares of the vote, for some legal choice of neighbours.

    `classes` names the columns. By default they are the labels that occur, in sorted order. The
    options are those of `check_labels`.

    >>> points, labels = [[1], [2], [-2]], ["a", "a", "b"]
    >>> rows = [1, 0], [0.5, 0.5], [0, 1]
    >>> [check_probabilities(points, labels, [[0]], 2, [row], ["a", "b"]).verdict for row in rows]
    ['pass', 'pass', 'fail']
    """
    claim = Claim.among(locals())
    truth, k = voters_of(points, queries, k, as_metric(p, metric), executor, progress)
    labels = as_labels(labels, "labels", truth.count)
    classes = classes_of(labels) if classes is None else as_labels(classes, "classes")
    if len(set(classes)) < len(classes) or not set(classes).issuperset(labels):
        raise InvalidValue.of("classes", classes, "it must have every label, and none twice")
    fields: Any = {"values": labels, "k": k, "classes": classes}
    return diagnosed(ProbabilitiesCheck.of(truth, claim, probabilities, **fields))


@dataclass(frozen=True)
class ProbabilitiesCheck(MeanCheck):
    """The answer has a row for each query, with a probability for each class."""

    classes: Sequence[Any] = field(kw_only=True)

    @staticmethod
    def read(count: int, /, *answer: Any) -> Sequence[Any]:
        rows = as_lists(count, answer[0], "probabilities", "numbers, one for each class")
        return [list(map(as_float, row)) for row in rows]

    def fault(self, number: int) -> str | None:
        if len(row := self.answer[number]) != len(self.classes):
            classes = counted(len(self.classes), "class", "classes")
            return f"has {counted(len(row), 'value')} for {classes}"
        return None if all(map(math.isfinite, row)) else "has a value that is not a finite number"

    def doubted(self, numbers: Sequence[int]) -> list[int]:
        return super().doubted([number for number in numbers if not self._is_close(number)])

    def _is_close(self, number: int) -> bool:
        """A test in floats. It takes k + 4 roundings, which is under half of what is allowed."""
        shares: Any = self.float_shares(number)
        right = tally((self.values[index], share) for index, share in shares.items())
        row = zip(self.classes, self.answer[number])
        worst = max(abs(value - right.get(label, 0)) for label, value in row)
        return bool(worst < self.error(strict=True) / 2)

    def follows_from(self, number: int, votes: Votes) -> bool:
        weights = {index: (weight, weight) for index, weight in votes.items()}
        return self._gives(number, Choice([*votes], [], 0), weights, strict=True)

    def is_possible(self, number: int, contenders: list[Measure], strict: bool) -> bool:
        weights = self.weight_bounds(number, contenders, strict)
        choices = legal_choices(contenders, self.truth.ks[number])
        return any(self._gives(number, choice, weights, strict) for choice in choices)

    def _gives(self, number: int, choice: Choice, weights: dict[int, Bounds], strict: bool) -> bool:
        forced, free = (self.by_label(part, weights) for part in (choice.forced, choice.free))
        # The error is a part of 1, and not of the value, which may be 1 minus the others.
        error, vacant, columns = self.error(strict), choice.vacant, []
        for label, value in zip(self.classes, self.answer[number]):
            if value or label in forced or label in free:
                least, most = rounding_to(value)
                totals = _totals(forced[label], free[label], vacant)
                columns.append((least - error, most + error, *totals))
        if not sum(column[0] for column in columns) <= 1 <= sum(column[1] for column in columns):
            return False
        if any(most <= 0 for _, most, _, _ in columns):
            return False
        lights, heavies = _totals(
            [weights[i] for i in choice.forced], [weights[i] for i in choice.free], vacant
        )
        steps = {light / most for _, most, totals, _ in columns for light in totals}
        for whole in {lights[-1], *(step for step in steps if lights[-1] < step <= heavies[-1])}:
            counts = [
                (bisect_left(heavy, least * whole), bisect_right(light, most * whole) - 1)
                for least, most, light, heavy in columns
            ]
            fewest, most_points = map(sum, zip(*counts))
            if whole and all(a <= b for a, b in counts) and fewest <= vacant <= most_points:
                return True
        return False

    def _right_row(self, number: int) -> list[float]:
        right = shares_of(self.totals(self.votes(number)))
        return [right.get(label, 0.0) for label in self.classes]

    def finding(self, number: int, kind: str, reason: str = "") -> Finding:
        row, right = self.answer[number], self._right_row(number)
        gaps = [abs(value - share) for value, share in zip(row, right)]
        reason = reason or "does not come from any legal choice of neighbours"
        wrong = Wrong(kind, f"the row {reason}", rank=gaps.index(max(gaps)) if gaps else 0)
        voters = [self.values[index] for index in self.votes(number)]
        parts = {"probabilities": right, "classes": self.classes, "neighbours' labels": voters}
        return self.described(number, wrong, {"probabilities": row}, parts)

    def mistakes(self) -> Iterator[Change]:
        yield from super().mistakes()
        if any(abs(sum(row) - 1) > MATERIAL for row in self.answer):  # and not just by rounding
            words, undo = "if each row is divided by its sum", ProbabilitiesCheck._normalised
            yield Change(words, {}, undo, "the weights are not normalised")
        if reordered := self._reordered():
            advice = Option("classes", reordered.classes) if self.k else "sort them by label"
            words = "with the columns in another order"
            yield Change(words, {}, ProbabilitiesCheck._reordered, advice)

    def _normalised(self) -> Self:
        totals = [sum(row) or 1 for row in self.answer]
        rows = [[value / total for value in row] for row, total in zip(self.answer, totals)]
        return replace(self, answer=rows)

    def _reordered(self) -> Self | None:
        """The check with each column given to the class whose right column is most like it."""
        places = range(len(self.classes))
        if len(places) > _MAX_CLASSES_TO_REORDER or any(map(self.fault, self.numbers)):
            return None
        given, right = list(zip(*self.answer)), list(zip(*map(self._right_row, self.numbers)))
        order: dict[int, int] = {}
        pairs = ((math.dist(given[i], right[j]), i != j, i, j) for i, j in product(places, places))
        for *_, column, place in sorted(pairs):
            if column not in order and place not in order.values():
                order[column] = place
        return replace(self, classes=[self.classes[order[column]] for column in places])


def _totals(
    forced: list[Bounds], free: list[Bounds], vacant: int
) -> tuple[list[Rational], list[Rational]]:
    """The least and the greatest total weight, with none of the free points, one, two and so on."""
    lightest = sorted(light for light, _ in free)[:vacant]
    heaviest = sorted((heavy for _, heavy in free), reverse=True)[:vacant]
    return (
        list(accumulate(lightest, initial=sum(light for light, _ in forced))),
        list(accumulate(heaviest, initial=sum(heavy for _, heavy in forced))),
    )
