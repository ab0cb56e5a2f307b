"""What the checks of labels, means and probabilities share: the legal choices of neighbours.

k points are a legal choice if some threshold has them all at or below it and the rest at or above.
A threshold *forces* the points whose error intervals lie below it, and leaves *free* those whose
intervals hold it. Raising it only frees more points until it passes an interval's top, so the k
lowest tops are the only thresholds to try.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from refknn.exact.denominators import Rational
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.labels import checked_weights
from refknn.inputs.options import as_count
from refknn.inputs.points import as_fraction
from refknn.metrics import Metric
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Votes, seats, tally
from refknn.testing.checks.check import Change, SearchCheck
from refknn.testing.checks.judge import Measure
from refknn.testing.checks.truth import Truth
from refknn.testing.reports import Finding, Wrong

T = TypeVar("T")

UNBOUNDED = Fraction(1 << 4096)  # a weight past that of any number of floats
ENOUGH_QUERIES = 10  # fewer predictions often pass on other terms, by chance
_MAX_COORDINATES_TO_SEARCH_AGAIN = 1 << 24  # under each other metric, for a diagnosis


def voters_of(
    points: Any,
    queries: Any,
    k: Any,
    metric: Metric,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[Truth, int]:
    """The true neighbours, and k. Unlike a search, a prediction needs at least k points."""
    truth = Truth.of(points, queries, k, metric, executor, progress)
    return truth, as_count(k, truth.count - truth.batch.is_self)


class Choice(NamedTuple):
    """Legal sets of neighbours: all the forced points, and any `vacant` of the free ones."""

    forced: list[int]
    free: list[int]
    vacant: int


def legal_choices(contenders: list[Measure], k: int) -> Iterator[Choice]:
    """Choices that cover every legal set of k contenders, and no other set."""
    kth_low = sorted(map(Measure.earliest, contenders))[k - 1]
    for threshold in dict.fromkeys(sorted(map(Measure.latest, contenders))[:k]):
        if threshold >= kth_low:
            forced = [m.index for m in contenders if m.latest() < threshold]
            free = [m.index for m in contenders if m.earliest() <= threshold <= m.latest()]
            yield Choice(forced, free, k - len(forced))


@dataclass(frozen=True)
class PredictionCheck(SearchCheck):
    """A prediction passes if a legal choice of neighbours gives it, or refknn's shared seats do."""

    values: Sequence[Any]  # each point's label or target
    k: int | None = None  # if the caller chose it, so that a diagnosis may name another

    def __post_init__(self) -> None:
        metric, weights = self.truth.batch.metric, self.claim.weights
        if weights == "distance" and metric.can_be_negative:
            raise InvalidValue.of("weights", weights, f"under {metric} distances may be negative")

    @abstractmethod
    def fault(self, number: int) -> str | None:
        """Why the query's prediction is wrong whatever its neighbours are, if it is."""

    @abstractmethod
    def follows_from(self, number: int, votes: Votes) -> bool:
        """Whether voters with these exact weights give the query's prediction."""

    @abstractmethod
    def is_possible(self, number: int, contenders: list[Measure], strict: bool) -> bool | None:
        """Whether a legal choice gives it, or None if there are too many to search.

        If `strict`, the rounding of weights and sums may not add up to a material error.
        """

    @abstractmethod
    def finding(self, number: int, kind: str, reason: str = "") -> Finding:
        """The finding, with the right prediction. Without a reason, the prediction is wrong."""

    def doubted(self, numbers: Sequence[int]) -> list[int]:
        """The queries that a quick test, with no further search, does not prove to be right."""
        return [n for n in numbers if not self.follows_from(n, self.votes(n))]

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        judge, sound, unproved = self.judge, [], []
        self.truth.nearest(numbers)  # in one batch
        for number in numbers:
            if reason := self.fault(number):
                yield self.finding(number, "vote", reason)
            else:
                sound.append(number)
        for number, contenders in judge.contenders(self.doubted(sound), thorough=False).items():
            if self.follows_from(number, self._shared_seats(number, contenders)):
                continue
            possible = self.is_possible(number, judge.narrowed(number, contenders), strict=True)
            if possible is None:
                yield self._undecided(number)
            elif not possible:
                unproved.append(number)
        for number, contenders in judge.contenders(unproved).items():
            possible = self.is_possible(number, contenders, strict=False)
            if possible is None:
                yield self._undecided(number)
            elif possible:
                reason = "needs an error of over 1%, which rounding could explain"
                yield self.finding(number, "coarse", reason)
            else:
                yield self.finding(number, "vote")

    def _undecided(self, number: int) -> Finding:
        reason = "may be right, but too many neighbours tie to try every choice of them"
        return self.finding(number, "undecided", reason)

    def described(self, number: int, wrong: Wrong, returned: Any, right: Any) -> Finding:
        """The finding, with the right prediction and then the right neighbours."""
        found = self.judge.finding(wrong, number, returned, self.truth.neighbors(number))
        return replace(found, expected=right | found.expected)

    def by_label(self, indices: list[int], weights: Mapping[int, T]) -> dict[Any, list[T]]:
        """The weights of these points, for each label."""
        found = defaultdict(list)
        for index in indices:
            found[self.values[index]].append(weights[index])
        return found

    def totals(self, votes: Votes) -> dict[Any, Rational]:
        """The total weight of each label."""
        return tally((self.values[index], weight) for index, weight in votes.items())

    def votes(self, number: int) -> Votes:
        """The weights of the query's k nearest points, with ties in order of index."""
        if self.claim.weights == "uniform":  # which needs no distances
            return dict.fromkeys(self.truth.nearest([number])[number][: self.truth.ks[number]], 1)
        nearest = self.truth.neighbors(number)
        return dict(zip(nearest, checked_weights([*nearest.values()], self.claim.weights)))

    def _shared_seats(self, number: int, contenders: list[Measure]) -> Votes:
        """The weights by refknn's own rule, which may differ from those of any choice."""
        groups: dict[int, list[int]] = defaultdict(list)
        for index, rank in self.truth.ranks(number, (m.index for m in contenders)).items():
            groups[rank].append(index)
        shares = seats(groups.values(), self.truth.ks[number])
        distances = [m.distance for m in contenders[: len(shares)]]
        weights = checked_weights(distances, self.claim.weights)
        return {index: shares[index] * weight for index, weight in zip(shares, weights)}

    def alternatives(self, suspect: int) -> Iterator[Change]:
        for other in "uniform", "distance":
            if other != self.claim.weights:
                yield Change(f"with {other} weights", {"weights": other})
        yield from self.mistakes()
        is_small = self.truth.count * self.truth.batch.dimension <= _MAX_COORDINATES_TO_SEARCH_AGAIN
        if is_small and len(self.numbers) >= ENOUGH_QUERIES:
            yield from self.other_metrics(suspect)

    def mistakes(self) -> Iterator[Change]:
        """The usual slips in computing such a prediction."""
        for step, words in (1, "with one neighbour more"), (-1, "with one neighbour fewer"):
            advice = Option("k", self.k + step) if self.k else ""
            yield Change(words, {}, partial(PredictionCheck._with_more, step=step), advice)

    def _with_more(self, step: int) -> Self | None:
        k, batch = self.truth.ks[0] + step, self.truth.batch
        if not 1 <= k <= batch.count - batch.is_self:
            return None
        return replace(self, truth=self.truth.variant(ks=(k,) * len(self.answer)))


def callers_weight(rule: Callable[[float], Any], end: float, distance: float) -> Rational:
    """The weight at one end of an interval, where the caller's function may break down."""
    try:
        return max(as_fraction(rule(end), "weight"), Fraction(0))
    except (ArithmeticError, TypeError, ValueError):  # as 1 / d**2 does at 0
        return UNBOUNDED if end < distance else 0
