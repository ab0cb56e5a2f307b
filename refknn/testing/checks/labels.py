"""Judging a classifier: a prediction passes if some legal choice of neighbours lets it win.

k points are a legal choice if some threshold has them all at or below it and the rest at or above.
A threshold *forces* the points whose spans lie below it and leaves *free* those whose spans hold
it. Raising it only frees more points until it passes a span's top, so the k lowest tops are the
only thresholds to try. For each, the best choice for a label is greedy: its own free points,
heaviest first, and then the lightest of each other label for as long as that label stays behind.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate
from typing import Any

from refknn.exact.denominators import Rational
from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue
from refknn.inputs.labels import as_labels, checked_weights
from refknn.inputs.points import Point, as_fraction, as_sequence
from refknn.metrics import Metric, as_metric
from refknn.search.batches import Batch
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Weights, seats, tally
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change, Convention
from refknn.testing.checks.judge import Judge, Measure, Truth, check_claim, true_nearest, true_ranks
from refknn.testing.checks.rows import Wrong
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, counted, quoted
from refknn.testing.rounding.tolerance import MATERIAL, grown

_SHOWN_VOTES = 5
_QUERIES_TO_TELL_METRICS_APART = 10  # fewer labels often pass under any metric, by chance
_MAX_COORDINATES_TO_SEARCH_AGAIN = 1 << 24  # under each other metric, for a diagnosis
_COORDINATES_READ_FOR_A_DOUBT = 1 << 18  # at most, to list duplicates: about the cost of a search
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
    claim = Claim(dtype, formula, weights=weights, storage=storage)
    batch = Batch(points, queries, as_metric(p, metric), executor, progress)
    check_claim(batch, claim)
    if not _can_weigh(batch.metric, weights):
        raise InvalidValue.of("weights", weights, f"under {batch.metric} distances may be negative")
    labels = as_labels(labels, "labels", batch.count)
    k = batch.legal_k(k)
    count = len(batch.queries)
    try:
        predictions = as_sequence(predictions, "predictions", "labels")
        if len(predictions) != count:
            asked = counted(count, "query", "queries")
            raise ValueError(f"{counted(len(predictions), 'prediction')} came for {asked}")
    except (TypeError, ValueError) as error:
        return Report([Finding("shape", str(error))], count, f"{batch.metric}, {claim}")

    findings = partial(_findings, labels, predictions)
    truth = true_nearest(batch, k, range(count))

    def check(terms: Claim, numbers: Sequence[int]) -> Iterator[Finding]:
        return findings(batch, {n: truth[n] for n in numbers}, terms, is_verdict=terms is claim)

    def under(metric: Metric) -> diagnoses.Check:
        other = batch.with_metric(metric)
        search = cache(lambda *numbers: true_nearest(other, k, numbers))

        def check(terms: Claim, numbers: Sequence[int]) -> Iterable[Finding]:
            if not _can_weigh(metric, terms.weights):
                return [Finding("vote", "the weights have no meaning")]
            return findings(other, search(*numbers), terms, is_verdict=False)

        return check

    def conventions() -> Iterator[Convention]:
        for other in "uniform", "distance":
            if _can_weigh(batch.metric, other):
                yield Change("weights", other, f"with {other} weights")
        is_small = batch.count * batch.dimension <= _MAX_COORDINATES_TO_SEARCH_AGAIN
        if is_small and count >= _QUERIES_TO_TELL_METRICS_APART:
            yield from diagnoses.other_metrics(claim, batch, None, under)

    return diagnoses.report(check, claim, batch.metric, range(count), conventions)


def _can_weigh(metric: Metric, weights: Weights) -> bool:
    return weights != "distance" or not metric.can_be_negative


def _findings(
    labels: list[Any],
    predictions: Sequence[Any],
    batch: Batch,
    truth: Truth,
    claim: Claim,
    is_verdict: bool,
) -> Iterator[Finding]:
    """The faults. Only a verdict, unlike a diagnosis, needs a thorough search for excuses."""
    judge = Judge(batch, claim)
    names = list(dict.fromkeys(labels))
    classes = {label: number for number, label in enumerate(names)}
    class_of = list(map(classes.__getitem__, labels))

    def totals(number: int) -> dict[int, Rational]:
        indices, distances = zip(*truth[number])
        weights = checked_weights(distances, claim.weights)
        return tally(zip(map(class_of.__getitem__, indices), weights))

    def finding(number: int, kind: str, reason: str) -> Finding:
        votes = _votes_in_words(totals(number), names)
        wrong = Wrong(kind, f"{quoted(predictions[number])} {reason}; the votes are {votes}")
        found = judge.finding(wrong, number, {"label": [predictions[number]]}, truth[number])
        voters = [labels[index] for index, _ in truth[number]]
        return replace(found, expected={"labels": voters, **found.expected})

    doubts: Truth = {}
    for number in truth:
        if not is_among(predictions[number], classes):
            yield finding(number, "vote", "is not among the labels")
        elif not _wins(classes[predictions[number]], totals(number)):
            doubts[number] = truth[number]
    votes = {n: _Vote(judge, class_of, classes[predictions[n]], len(truth[n])) for n in doubts}
    if batch.count * batch.dimension <= _COORDINATES_READ_FOR_A_DOUBT * len(doubts):
        for number, duplicates in _duplicates(batch, class_of, doubts).items():
            if votes[number].can_win(duplicates, Fraction(1)):
                del doubts[number]  # which spares a search that would list every duplicate
    near = judge.contenders(doubts, thorough=False)
    for number, contenders in near.items():
        vote, narrow = votes[number], [judge.narrowed(number, measure) for measure in contenders]
        is_close = vote.can_win(narrow, min(vote.benefit, 1 + MATERIAL))
        indices = (measure.index for measure in contenders)
        if is_close or vote.wins_shared_seats(contenders, true_ranks(batch, number, indices)):
            del doubts[number]
    near = judge.contenders(doubts) if is_verdict else near
    for number in doubts:
        if votes[number].can_win(near[number], votes[number].benefit):
            yield finding(number, "coarse", "needs an error over 1%, which rounding could explain")
        else:
            yield finding(number, "vote", "cannot win")


def _duplicates(batch: Batch, class_of: list[int], truth: Truth) -> dict[int, list[Measure]]:
    """Each query's nearest points, unrounded, each with up to k + 1 duplicates from each class."""
    places = {n: {batch.point(i): distance for i, distance in row} for n, row in truth.items()}
    duplicates: dict[Point, dict[int, list[int]]] = {
        point: defaultdict(list) for row in places.values() for point in row
    }
    for index, voted in enumerate(class_of):
        if (point := batch.point(index)) in duplicates:
            duplicates[point][voted].append(index)
    return {
        number: [
            Measure(index, distance, distance, distance, rank)
            for rank, (point, distance) in enumerate(row.items())
            for indices in duplicates[point].values()
            for index in indices[: len(truth[number]) + 1]
            if index != batch.excluded(number)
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
    """The weight at one end of a span, which may lie where the caller's function breaks down."""
    try:
        return max(as_fraction(rule(end), "weight"), Fraction(0))
    except (ArithmeticError, TypeError, ValueError):  # as 1 / d**2 does at 0
        return _UNBOUNDED if end < distance else 0


def _wins(predicted: int, totals: dict[int, Rational]) -> bool:
    return totals.get(predicted, 0) == max(totals.values())
