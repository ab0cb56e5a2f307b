"""Judging a classifier: a prediction passes if some legal choice of neighbours lets it win.

k points are a legal choice if some threshold has them all at or below it and the rest at or above.
A threshold *forces* the points whose error intervals lie below it, and leaves *free* those whose
intervals hold it. Raising it only frees more points until it passes an interval's top, so the k
lowest tops are the only thresholds to try. For each, the best choice for a label is greedy: its own
free points, heaviest first, and then the lightest of each other label while that one stays behind.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

from refknn.exact.denominators import Rational
from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue
from refknn.inputs.labels import as_labels, checked_weights
from refknn.inputs.points import Point, as_count, as_fraction
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Weights, seats, tally
from refknn.testing.checks.check import Change, SearchCheck
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.rows import as_predictions
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, quoted
from refknn.testing.rounding.tolerance import MATERIAL, grown

_SHOWN_VOTES = 5
_QUERIES_TO_TELL_METRICS_APART = 10  # fewer labels often pass under any metric, by chance
_MAX_COORDINATES_TO_SEARCH_AGAIN = 1 << 24  # under each other metric, for a diagnosis
_COORDINATES_READ_FOR_A_DOUBT = 1 << 18  # at most, to list duplicates: about the cost of a search
_MATERIAL = Fraction(MATERIAL)
_UNBOUNDED = Fraction(1 << 4096)  # a weight past that of any number of floats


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
    truth = Truth.of(points, queries, k, as_metric(p, metric), executor, progress)
    as_count(k, truth.count - truth.batch.is_self)
    labels = as_labels(labels, "labels", truth.count)
    return diagnosed(LabelsCheck.of(truth, claim, predictions, labels=labels))


@dataclass(frozen=True)
class LabelsCheck(SearchCheck):
    """The answer has a label for each query."""

    labels: Sequence[Any]

    def __post_init__(self) -> None:
        metric, weights = self.truth.batch.metric, self.claim.weights
        if weights == "distance" and metric.can_be_negative:
            raise InvalidValue.of("weights", weights, f"under {metric} distances may be negative")

    @staticmethod
    def read(count: int, /, *answer: Any) -> Sequence[Any]:
        return as_predictions(count, answer[0], "labels")

    def alternatives(self, suspect: int) -> Iterator[Change]:
        for other in "uniform", "distance":
            if other != self.claim.weights:
                yield Change(f"with {other} weights", {"weights": other})
        is_small = self.truth.count * self.truth.batch.dimension <= _MAX_COORDINATES_TO_SEARCH_AGAIN
        if is_small and len(self.numbers) >= _QUERIES_TO_TELL_METRICS_APART:
            yield from self.other_metrics(suspect)

    @cached_property
    def _classes(self) -> dict[Any, int]:
        return {label: number for number, label in enumerate(dict.fromkeys(self.labels))}

    @cached_property
    def _class_of(self) -> list[int]:
        return list(map(self._classes.__getitem__, self.labels))

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        judge, truth = self.judge, self.truth
        truth.nearest(numbers)  # in one batch
        votes: dict[int, _Vote] = {}  # those that are in doubt
        for number in numbers:
            if not is_among(self.answer[number], self._classes):
                yield self._finding(number, "vote", "is not among the labels")
            elif not _wins(predicted := self._classes[self.answer[number]], self._totals(number)):
                votes[number] = _Vote(judge, self._class_of, predicted, truth.ks[number])
        if truth.count * truth.batch.dimension <= _COORDINATES_READ_FOR_A_DOUBT * len(votes):
            for number, duplicates in self._duplicates(list(votes)).items():
                if votes[number].can_win(duplicates, Fraction(1)):
                    del votes[number]  # which spares a search that would list every duplicate
        for number, contenders in judge.contenders(list(votes), thorough=False).items():
            vote, ranks = votes[number], truth.ranks(number, (m.index for m in contenders))
            narrow, benefit = judge.narrowed(number, contenders), min(vote.benefit, 1 + _MATERIAL)
            if vote.can_win(narrow, benefit) or vote.wins_shared_seats(contenders, ranks):
                del votes[number]
        for number, contenders in judge.contenders(list(votes)).items():
            if votes[number].can_win(contenders, votes[number].benefit):
                reason = "needs a material error, which rounding could explain"
                yield self._finding(number, "coarse", reason)
            else:
                yield self._finding(number, "vote", "cannot win")

    def _totals(self, number: int) -> dict[int, Rational]:
        """Each class's votes among the query's k nearest points, with ties in order of index."""
        nearest = self.truth.nearest([number])[number][: self.truth.ks[number]]
        weights: Sequence[Rational] = [1] * len(nearest)
        if self.claim.weights != "uniform":
            weights = checked_weights([*self.truth.neighbors(number).values()], self.claim.weights)
        return tally(zip(map(self._class_of.__getitem__, nearest), weights))

    def _finding(self, number: int, kind: str, reason: str) -> Finding:
        names, totals, nearest = (
            list(self._classes),
            self._totals(number),
            self.truth.neighbors(number),
        )
        votes = _votes_in_words(totals, names)
        wrong = Wrong(kind, f"{quoted(self.answer[number])} {reason}; the votes are {votes}")
        found = self.judge.finding(wrong, number, {"label": [self.answer[number]]}, nearest)
        winners = [names[voted] for voted in totals if _wins(voted, totals)]
        voters = {"neighbours' labels": [self.labels[index] for index in nearest]}
        return replace(found, expected={"label": winners, **voters, **found.expected})

    def _duplicates(self, numbers: Sequence[int]) -> dict[int, list[Measure]]:
        """Each query's nearest points, unrounded, with up to k + 1 duplicates from each class."""
        truth, batch = self.truth, self.truth.batch
        places = {n: {batch.point(i): d for i, d in truth.neighbors(n).items()} for n in numbers}
        duplicates: dict[Point, dict[int, list[int]]] = {
            point: defaultdict(list) for row in places.values() for point in row
        }
        for index, voted in enumerate(self._class_of):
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


def is_among(prediction: Any, classes: dict[Any, int]) -> bool:
    try:
        return prediction in classes
    except TypeError:  # it cannot be hashed
        return False


def _votes_in_words(totals: dict[int, Rational], names: list[Any]) -> str:
    """The greatest totals, in order."""
    leaders = sorted(totals, key=totals.__getitem__, reverse=True)
    parts = [f"{quoted(names[voted])}: {_in_digits(totals[voted])}" for voted in leaders]
    parts[_SHOWN_VOTES:] = ["..."] if len(parts) > _SHOWN_VOTES else []
    return f"{{{', '.join(parts)}}}"


def _in_digits(total: Rational) -> str:
    return repr(rounded(Fraction(total))).removesuffix(".0")


class _Vote:
    """One query's vote, for the class that was predicted."""

    def __init__(self, judge: Judge, class_of: list[int], predicted: int, k: int) -> None:
        claim, self._is_signed = judge.claim, judge.batch.metric.can_be_negative
        self._claim, self._class_of, self._predicted, self._k = claim, class_of, predicted, k
        # The ratio by which rounding may favour one total over another. Each takes k - 1 sums, a
        # division, and reciprocals that cost 4 roundings if subnormal. One more covers exp.
        is_exact = claim.is_exact or claim.weights == "uniform"
        unit = 0 if is_exact else claim.floats.unit
        self.benefit = 1 + Fraction(grown(2 * (k + 5) * unit))

    def can_win(self, contenders: list[Measure], benefit: Fraction) -> bool:
        """Whether some legal choice of k contenders lets the class win or tie."""
        weighed = list(zip(contenders, self._kindest_weights(contenders)))
        lows = sorted(map(Measure.earliest, contenders))
        for threshold in set(sorted(map(Measure.latest, contenders))[: self._k]):
            if threshold < lows[self._k - 1]:
                continue
            forced: dict[int, list[Rational]] = defaultdict(list)
            free: dict[int, list[Rational]] = defaultdict(list)
            for measure, weight in weighed:
                if measure.earliest() <= threshold:
                    side = forced if measure.latest() < threshold else free
                    side[self._class_of[measure.index]].append(weight)
            if self._best_choice_wins(forced, free, benefit):
                return True
        return False

    def _kindest_weights(self, contenders: list[Measure]) -> Sequence[Rational]:
        """The weights with the class's own points at their nearest, and the others farthest."""
        ends = [
            (m.low if self._is_signed else max(m.low, 0.0))
            if self._class_of[m.index] == self._predicted
            else m.high
            for m in contenders
        ]
        if callable(rule := self._claim.weights):
            return [_callers_weight(rule, end, m.distance) for end, m in zip(ends, contenders)]
        return checked_weights(ends, rule)

    def _best_choice_wins(
        self, forced: dict[int, list[Rational]], free: dict[int, list[Rational]], benefit: Fraction
    ) -> bool:
        vacant = self._k - sum(map(len, forced.values()))
        taken = sorted(free.pop(self._predicted, []), reverse=True)[:vacant]
        total = sum(forced.pop(self._predicted, []) + taken) * benefit
        if not total or any(sum(weights) > total for weights in forced.values()):
            return False
        room = sum(
            bisect_right(list(accumulate(sorted(weights)[:vacant])), total - sum(forced[rival]))
            for rival, weights in free.items()
        )
        return len(taken) + room >= vacant

    def wins_shared_seats(self, contenders: list[Measure], rank: dict[int, int]) -> bool:
        """Whether it wins by refknn's own rule, which with weights may differ from any choice."""
        groups: dict[int, list[int]] = defaultdict(list)
        for measure in contenders:
            groups[rank[measure.index]].append(measure.index)
        voters = seats(groups.values(), self._k)
        weights = checked_weights(
            [m.distance for m in contenders[: len(voters)]], self._claim.weights
        )
        votes = (share * weight for share, weight in zip(voters.values(), weights))
        return _wins(self._predicted, tally(zip(map(self._class_of.__getitem__, voters), votes)))


def _callers_weight(rule: Callable[[float], Any], end: float, distance: float) -> Rational:
    """The weight at one end of an interval, where the caller's function may break down."""
    try:
        return max(as_fraction(rule(end), "weight"), Fraction(0))
    except (ArithmeticError, TypeError, ValueError):  # as 1 / d**2 does at 0
        return _UNBOUNDED if end < distance else 0


def _wins(predicted: int, totals: dict[int, Rational]) -> bool:
    return totals.get(predicted, 0) == max(totals.values())
