"""kNN: the k nearest training rows vote on a label, or their targets are averaged."""

from abc import abstractmethod
from typing import Any, Self

from refknn import scores
from refknn.exact.denominators import as_numerators
from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.inputs.labels import as_targets
from refknn.inputs.options import as_choice, as_count
from refknn.inputs.points import Points
from refknn.learn.base import Classifier, Model, Prediction, as_output
from refknn.learn.neighborhoods import Ballot, Decide, Vote, Voters
from refknn.metrics import Metric
from refknn.search.batches import Batch, best_index
from refknn.search.index import Index
from refknn.spec.knn import Weights


class KNeighbors(Model[Voters]):
    """What the classifier and the regressor have in common: who votes, and with what weight."""

    weights: Weights
    kth_tie: str

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the training rows."""
        return self._train(X, y)

    @property
    def index_(self) -> Index:
        """The search over the scaled training rows."""
        return self.fitted.predictor.search

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """(distances, indices) of the neighbours of each row of X, or else of each training row."""
        fit = self.fitted
        available = len(fit.points) - 1 if X is None else len(fit.points)
        wanted = self.n_neighbors if n_neighbors is None else n_neighbors
        k = as_count(wanted, available, "n_neighbors")
        if X is None:
            rows = Batch(fit.points, None, fit.predictor.metric).nearest(k)
        else:
            rows = [self.index_.nearest(query, k) for query in self.queries(X)]
        is_array = fit.is_array if X is None else self._gives_array(X)
        indices = as_output([[n.index for n in row] for row in rows], is_array, k)
        distances = as_output([[n.distance for n in row] for row in rows], is_array, k)
        return (distances, indices) if return_distance else indices

    @abstractmethod
    def decider(self, probabilities: bool = False) -> Decide:
        """The function from a vote to its prediction or, with `probabilities`, to its verdict."""

    def _answers(self, X: Any, probabilities: bool = False) -> list[Any]:
        ks, decide = [int(self.n_neighbors)], self.decider(probabilities)
        return [answer for (answer,) in self.fitted.predictor.answers(self.queries(X), ks, decide)]

    def _voters(self, points: Points, metric: Metric, ballots: list[Ballot], unit: int) -> Voters:
        as_choice(self.kth_tie, "kth_tie", "share", "index")
        if not (callable(self.weights) or self.weights in ("uniform", "distance")):
            legal = "it must be 'uniform', 'distance' or a function"
            raise InvalidValue.of("weights", self.weights, legal)
        if self.weights == "distance" and metric.can_be_negative:
            problem = "{} has no meaning with {}, whose distances may be negative"
            options = Option("weights", "distance"), Option("metric", metric.name)
            raise InvalidValue(Message.of(problem, *options))
        as_count(self.n_neighbors, len(points), "n_neighbors")
        index = best_index(points, metric, queries=len(points))
        return Voters(points, metric, index, ballots, unit, self.weights, self.kth_tie)


class KNeighborsClassifier(Classifier[Voters], KNeighbors):
    """Predicts the label with the greatest total weight among the k nearest rows.

    This equals `spec.knn.classify`. `n_neighbors` may be at most the number of training rows.
    `weights` is "uniform", "distance" (except under the metric "dot"), or a function from one
    distance to a finite weight. No weight may be negative, and each query needs a positive one.
    A tied vote goes to the label whose neighbour comes first, even if that one has weight zero.

    >>> KNeighborsClassifier(3).fit([[0], [1], [2], [9]], ["a", "b", "b", "a"]).predict([[0]])
    ['b']
    """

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
        return self._as_predictions(X, self._answers(X))

    def predict_proba(self, X: Any) -> Any:
        """For each row, `spec.knn.probabilities` in the order of `classes_`."""
        return self._as_probabilities(X, self._answers(X, probabilities=True))

    def decider(self, probabilities: bool = False) -> Decide:
        classes, vote_tie = self.fitted.classes, self.vote_tie

        def prediction(vote: Vote) -> Any:
            return classes[vote.winner(vote_tie)]

        def verdict(vote: Vote) -> Prediction:
            said = {classes[number]: vote.mean(total) for number, total in vote.totals.items()}
            return prediction(vote), said

        return verdict if probabilities else prediction

    def _predictor(self, points: Points, metric: Metric, targets: list[int]) -> Voters:
        return self._voters(points, metric, [(number, 1) for number in targets], unit=1)


class KNeighborsRegressor(KNeighbors):
    """Predicts the mean of the k nearest rows' targets. This equals `spec.knn.regress`.

    The options mean what they do for `KNeighborsClassifier`.

    >>> KNeighborsRegressor(2).fit([[0], [1], [9]], [10, 20, 90]).predict([[0]])
    [15.0]
    """

    _estimator_type = "regressor"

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
        return as_output(self._answers(X), self._gives_array(X))

    def score(self, X: Any, y: Any) -> float:
        """R squared."""
        predictions = self.predict(X)
        return scores.r_squared(as_targets(y, "y", len(predictions)), predictions)

    def decider(self, probabilities: bool = False) -> Decide:
        unit = self.fitted.predictor.unit
        return lambda vote: vote.mean(vote.totals.get(1, 0), vote.totals.get(-1, 0), unit)

    def _predictor(self, points: Points, metric: Metric, targets: list[Any]) -> Voters:
        numbers, unit = as_numerators(as_targets(targets, "y"))
        ballots = [(1, number) if number >= 0 else (-1, -number) for number in numbers]
        return self._voters(points, metric, ballots, unit)
