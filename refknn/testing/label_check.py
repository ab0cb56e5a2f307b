"""Judging a classifier: a prediction passes if some legal choice of neighbours lets it win.

k points are a legal choice if some threshold has them all at or below it and the rest at or above.
A threshold *forces* the points whose spans lie below it and leaves *free* those whose spans hold
it. Raising it only frees more points until it passes a span's top, so the k lowest tops are the
only thresholds to try. For each, the best choice for a label is greedy: its own free points,
heaviest first, and then the lightest of each other label for as long as that label stays behind.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any

from refknn.batches import Batch
from refknn.exact.denominators import Rational
from refknn.labels import as_labels
from refknn.points import as_sequence, shown
from refknn.testing import diagnoses
from refknn.testing.answers import Wrong
from refknn.testing.claims import Claim
from refknn.testing.judges import TOO_COARSE, Judge, Measure, Truth, tier_of, true_nearest
from refknn.testing.reports import Finding, Report, counted
from refknn.voting import Totals, Weights, seats, tally, weights_of
from refknn.work import Executor, Progress


def check_labels(
    points: Any,
    labels: Any,
    queries: Any,
    k: int,
    predictions: Any,
    *,
    weights: Weights = "uniform",
    p: Any = 2,
    dtype: str = "float64",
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
    claim, batch = (
        Claim(dtype, formula, weights=weights),
        Batch(points, queries, p, executor, progress),
    )
    labels, k, count = (
        as_labels(labels, "labels", batch.count),
        batch.legal_k(k),
        len(batch.queries),
    )
    try:
        predictions = as_sequence(predictions, "predictions", "labels")
        if len(predictions) != count:
            asked = counted(count, "query", "queries")
            raise ValueError(f"{counted(len(predictions), 'prediction')} came for {asked}")
    except (TypeError, ValueError) as error:
        return Report([Finding("shape", str(error))], count, f"{batch.metric}, {claim}")
    other = "distance" if weights == "uniform" else "uniform"
    check = partial(_findings, batch, labels, true_nearest(batch, k, range(count)), predictions)
    return diagnoses.report(
        check, claim, batch.metric, count, [("weights", other, f"with {other} weights")]
    )


def _findings(
    batch: Batch, labels: list[Any], truth: Truth, predictions: Sequence[Any], claim: Claim
) -> Iterator[Finding]:
    judge, names = Judge(batch, claim), list(dict.fromkeys(labels))
    numbers = {label: number for number, label in enumerate(names)}
    class_of = [numbers[label] for label in labels]

    def class_named(prediction: Any) -> int:
        try:
            return numbers[prediction]
        except (KeyError, TypeError):
            return -1

    def totals(number: int) -> Totals:
        indices, distances = zip(*truth[number])
        return tally(map(class_of.__getitem__, indices), _weights(distances, claim))

    predicted = list(map(class_named, predictions))
    doubts = {n: row for n, row in truth.items() if not _wins(predicted[n], totals(n))}
    for number, contenders in judge.contenders(doubts).items():
        vote = _Vote(claim, class_of, predicted[number], len(truth[number]))
        if vote.can_win(list(map(_clipped, contenders))):
            continue
        if vote.wins_shared_seats(
            contenders, tier_of(batch, number, (m.index for m in contenders))
        ):
            continue
        votes = {names[voted]: float(total) for voted, total in totals(number).items()}
        excused = vote.can_win(contenders)
        reason = "needs an error over 1%, which rounding could explain" if excused else "cannot win"
        wrong = Wrong(
            "coarse" if excused else "vote",
            f"{shown(predictions[number])} {reason}; the votes are {shown(votes)}",
        )
        found = judge.finding(wrong, number, {"label": [predictions[number]]}, truth[number])
        voters = [labels[index] for index, _ in truth[number]]
        yield replace(found, expected={"labels": voters, **found.expected})


class _Vote:
    """One query's vote, for the class that was predicted."""

    def __init__(self, claim: Claim, class_of: list[int], predicted: int, k: int) -> None:
        self._claim, self._class_of, self._predicted, self._k = claim, class_of, predicted, k
        # Taking a reciprocal, adding k weights and dividing by the whole round k + 1 times on
        # each side. Two more cover the error of exp.
        is_exact = claim.is_exact or claim.weights == "uniform"
        unit = 0 if is_exact else claim.floats.unit
        self._benefit = Fraction(math.exp(min(700, 2 * (k + 3) * unit / (1 - unit))))

    def can_win(self, contenders: list[Measure]) -> bool:
        """Whether some legal choice of k contenders lets the class win or tie."""
        class_of, predicted = self._class_of, self._predicted
        kindest = sorted(
            (max(m.low, 0.0) if class_of[m.index] == predicted else m.high, m) for m in contenders
        )
        weighed = list(zip(kindest, _weights([value for value, _ in kindest], self._claim)))
        lows = sorted(map(Measure.earliest, contenders))
        for threshold in set(sorted(map(Measure.latest, contenders))[: self._k]):
            if threshold < lows[self._k - 1]:
                continue
            forced: dict[int, list[Rational]] = defaultdict(list)
            free: dict[int, list[Rational]] = defaultdict(list)
            for (_, measure), weight in weighed:
                if measure.earliest() <= threshold:
                    side = forced if measure.latest() < threshold else free
                    side[class_of[measure.index]].append(weight)
            if self._best_choice_wins(forced, free):
                return True
        return False

    def _best_choice_wins(
        self, forced: dict[int, list[Rational]], free: dict[int, list[Rational]]
    ) -> bool:
        vacant = self._k - sum(map(len, forced.values()))
        taken = sorted(free.pop(self._predicted, []), reverse=True)[:vacant]
        total = sum(forced.pop(self._predicted, []) + taken) * self._benefit
        if not total or any(sum(weights) > total for weights in forced.values()):
            return False
        room = sum(
            bisect_right(list(accumulate(sorted(weights)[:vacant])), total - sum(forced[rival]))
            for rival, weights in free.items()
        )
        return len(taken) + room >= vacant

    def wins_shared_seats(self, contenders: list[Measure], tier: dict[int, int]) -> bool:
        """Whether it wins by refknn's own rule, which with weights may differ from any choice."""
        tiers: dict[int, list[int]] = defaultdict(list)
        for measure in contenders:
            tiers[tier[measure.index]].append(measure.index)
        voters, shares = seats(list(tiers.values()), self._k, "share")
        weights = _weights([m.distance for m in contenders[: len(voters)]], self._claim)
        votes = (share * weight for share, weight in zip(shares, weights))
        return _wins(self._predicted, tally(map(self._class_of.__getitem__, voters), votes))


def _weights(distances: Sequence[float], claim: Claim) -> Sequence[Rational]:
    is_uniform = claim.weights == "uniform"
    return [1] * len(distances) if is_uniform else weights_of(distances, claim.weights)


def _wins(predicted: int, totals: Totals) -> bool:
    return totals.get(predicted, 0) == max(totals.values())


def _clipped(measure: Measure) -> Measure:
    """The measure, with a span so narrow that it can overtake only a point within 1%."""
    ratio = math.sqrt(TOO_COARSE)
    low, high = measure.distance / ratio, measure.distance * ratio
    return measure._replace(low=max(measure.low, low), high=min(measure.high, high))
