"""kNN: the k nearest training rows vote on a label, or their targets are averaged."""

import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from itertools import chain
from typing import Any, Self

from refknn import scores
from refknn.exact.denominators import Rational, scaled
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.labels import as_targets, checked_weights
from refknn.inputs.points import Point, Points, as_choice, as_count
from refknn.learn.arrays import as_output, is_array_like, object_array
from refknn.learn.base import Classifier, Model
from refknn.learn.neighborhoods import Ballot, Neighborhood, Vote
from refknn.search.batches import Batch, best_index
from refknn.spec import knn as spec
from refknn.spec.knn import Votes, Weights

# Makes an answer from a quick vote or, if that leaves doubt, from the exact one that it is given.
Decide = Callable[[Vote, Callable[[], Votes]], Any]


class KNeighbors(Model):
    """What the classifier and the regressor have in common: who votes, and with what weight."""

    weights: Weights
    kth_tie: str
    _ballots: list[Ballot]

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the training rows."""
        return self._fit(X, y)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """(distances, indices) of each row's neighbours. X=None asks for each training row's."""
        self._check_fitted()
        k = self._k if n_neighbors is None else n_neighbors
        k = as_count(k, len(self._points) - (X is None), "n_neighbors")
        if X is None:
            rows = Batch(self._points, None, self._metric).nearest(k)
        else:
            rows = [self.index_.nearest(query, k) for query in self.queries(X)]
        array = is_array_like(X) or (X is None and self._was_given_array)
        indices = as_output([[n.index for n in row] for row in rows], array, k)
        distances = as_output([[n.distance for n in row] for row in rows], array, k)
        return (distances, indices) if return_distance else indices

    def answers(
        self, query: Point, ks: Sequence[int], absences: Sequence[Set[int]], decide: Decide
    ) -> list[list[Any]]:
        """A scaled query's answers: without each of some sets of rows, for each of some rising k.

        The neighbours without some rows are the neighbours in the whole table, less those rows.
        """
        k, rows, most = ks[-1], len(self._points), max(map(len, absences))
        wanted = min(k + most, 4 + k * (rows + most // 2) // (rows - most))  # usually enough
        groups = self.index_.tied_groups(query, min(wanted, rows))
        is_uniform = self.weights == "uniform"
        if is_uniform and not most and ks[0] == k == sum(map(len, groups)):  # a whole seat each
            totals = spec.tally(map(self._ballots.__getitem__, chain.from_iterable(groups)))
            return [[decide(Vote(totals, k, True), partial(spec.seats, groups, k))]] * len(absences)
        distances = partial(self._distances, query, {})
        weigh = None if is_uniform else lambda some: self._ratios(distances(some))
        near, answers = Neighborhood(groups, self._ballots, weigh), []
        for absent in absences:
            while absent and near.size(absent) < k:
                groups = self.index_.tied_groups(query, min(2 * near.size(set()), rows))
                near = Neighborhood(groups, self._ballots, weigh)
            answers.append(self._by_k(near, distances, ks, absent, decide))
        return answers

    @abstractmethod
    def prediction(self, vote: Vote, exact: Callable[[], Votes]) -> Any:
        """The prediction that a vote makes."""

    def answers_by_k(self, queries: Points, ks: Sequence[int], decide: Decide) -> list[list[Any]]:
        """Each scaled query's answers from all the rows. Equal queries are answered once."""
        found = {q: self.answers(q, ks, [set()], decide)[0] for q in dict.fromkeys(queries)}
        return list(map(found.__getitem__, queries))

    def _answers(self, queries: Points, decide: Decide) -> list[Any]:
        return [answer for (answer,) in self.answers_by_k(queries, [self._k], decide)]

    def _by_k(
        self,
        near: Neighborhood,
        distances: Callable[[list[int]], list[float]],
        ks: Sequence[int],
        absent: Set[int],
        decide: Decide,
    ) -> list[Any]:
        answers: list[Any] = []

        def unanswered() -> Iterator[int]:
            while len(answers) < len(ks):
                yield ks[len(answers)]

        def exact_votes() -> Votes:
            seats = spec.seats(near.groups(absent), ks[len(answers)], self.kth_tie)
            weights = checked_weights(distances(list(seats)), self.weights)
            return {row: seats[row] * weight for row, weight in zip(seats, weights)}

        # One more seat adds one uniform vote in all and takes none away, so a winner that leads by
        # some seats still wins until that many have been added.
        is_winner = decide == self.prediction and isinstance(self, Classifier)
        lasts = is_winner and self.weights == "uniform" and len(ks) > 1
        for vote in near.votes(unanswered(), ks[-1], absent, self.kth_tie):
            if not vote.whole:
                exact_votes()  # refuses a caller's function that gives no voter any weight
            done = len(answers)
            safe_below = ks[done] * (vote.whole + vote.lead()) // vote.whole if lasts else 0
            answers += [decide(vote, exact_votes)] * (bisect_left(ks, safe_below, done + 1) - done)
        return answers

    def _distances(self, query: Point, known: dict[int, float], rows: list[int]) -> list[float]:
        """The reported distances to these rows, which are kept in `known`."""
        if new := [row for row in rows if row not in known]:
            known.update(zip(new, self._metric.distances(query, [self._points[r] for r in new])))
        return list(map(known.__getitem__, rows))

    def _ratios(self, distances: list[float]) -> list[tuple[int, int]]:
        """The weights of some rising distances, each as a numerator and a denominator."""
        if self.weights == "distance" and 0 < distances[0] <= distances[-1] < math.inf:
            return [distance.as_integer_ratio()[::-1] for distance in distances]
        return [weight.as_integer_ratio() for weight in checked_weights(distances, self.weights)]

    def _learn_neighbors(self) -> None:
        as_choice(self.kth_tie, "kth_tie", "share", "index")
        if not callable(self.weights):
            as_choice(self.weights, "weights, unless it is a function,", "uniform", "distance")
        if self.weights == "distance" and self._metric.can_be_negative:
            raise InvalidValue(
                Option("weights", "distance"),
                " has no meaning with ",
                Option("metric", self._metric.name),
                ", whose distances may be negative",
            )
        self._k = as_count(self.n_neighbors, len(self._points), "n_neighbors")
        self.index_ = best_index(self._points, self._metric, queries=len(self._points))


class KNeighborsClassifier(Classifier, KNeighbors):
    """Predicts the label with the greatest total weight among the k nearest rows.

    By default this equals `spec.knn.classify`. `weights` is "uniform", "distance", or a function
    from one distance to a weight.

    >>> KNeighborsClassifier(3).fit([[0], [1], [2], [9]], ["a", "b", "b", "a"]).predict([[0]])
    ['b']
    """

    _REBUILT = Classifier._REBUILT | {"_ballots", "index_"}

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        p: Any = 2,
        metric: str = "minkowski",
        weights: Weights = "uniform",
        kth_tie: str = "share",
        vote_tie: str = "first",
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.p, self.metric, self.weights = n_neighbors, p, metric, weights
        self.kth_tie, self.vote_tie, self.scale = kth_tie, vote_tie, scale

    def predict(self, X: Any) -> Any:
        """The winning label for each row."""
        return self._as_predictions(X, self._answers(self.queries(X), self.prediction))

    def predict_proba(self, X: Any) -> Any:
        """For each row, `spec.knn.probabilities` in the order of `classes_`."""
        return self._as_probabilities(X, self.verdicts(self.queries(X)))

    def verdicts(self, queries: Points) -> list[tuple[Any, dict[Any, float]]]:
        return self._answers(queries, self.verdict)

    def prediction(self, vote: Vote, exact: Callable[[], Votes]) -> Any:
        won = vote.winner(self.vote_tie)
        return self._classes[
            spec.winner(self._tally(exact()), self.vote_tie) if won is None else won
        ]

    def verdict(self, vote: Vote, exact: Callable[[], Votes]) -> tuple[Any, dict[Any, Any]]:
        """The prediction that a vote makes, and its probabilities."""
        said: dict[int, Any] = {number: vote.mean(total) for number, total in vote.totals.items()}
        if None in said.values():
            said = spec.probabilities(self._tally(exact()))
        return self.prediction(vote, exact), {
            self._classes[number]: said[number] for number in said
        }

    def _tally(self, votes: Votes) -> dict[int, Rational]:
        return spec.tally((self._class_of[row], weight) for row, weight in votes.items())

    def _learn(self, y: Any) -> None:
        self._learn_classes(y)
        self._ballots = [(number, 1) for number in self._class_of]
        self._learn_neighbors()


class KNeighborsRegressor(KNeighbors):
    """Predicts the mean of the k nearest rows' targets: `spec.knn.weighted_mean` of their votes.

    >>> KNeighborsRegressor(2).fit([[0], [1], [9]], [10, 20, 90]).predict([[0]])
    [15.0]
    """

    _estimator_type = "regressor"
    _REBUILT = Model._REBUILT | {"_ballots", "_targets", "_unit", "index_"}

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        p: Any = 2,
        metric: str = "minkowski",
        weights: Weights = "uniform",
        kth_tie: str = "share",
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.p, self.metric, self.weights = n_neighbors, p, metric, weights
        self.kth_tie, self.scale = kth_tie, scale

    def predict(self, X: Any) -> Any:
        """The prediction for each row."""
        return as_output(self._answers(self.queries(X), self.prediction), is_array_like(X))

    def score(self, X: Any, y: Any) -> float:
        """R squared."""
        predictions = self.predict(X)
        return scores.r_squared(as_targets(y, "y", len(predictions)), predictions)

    def prediction(self, vote: Vote, exact: Callable[[], Votes]) -> float:
        mean = vote.mean(vote.totals.get(1, 0), vote.totals.get(-1, 0), self._unit)
        return spec.weighted_mean(self._targets, exact()) if mean is None else mean

    def _learn(self, y: Any) -> None:
        self._targets = as_targets(y, "y", len(self._points))
        numbers, self._unit = scaled(self._targets)
        self._ballots = [(1, number) if number >= 0 else (-1, -number) for number in numbers]
        self._learn_neighbors()

    def _saved(self) -> dict[str, Any]:
        y = object_array(self._targets) if self._was_given_array else self._targets
        return super()._saved() | {"y": y}
