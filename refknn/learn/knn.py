"""kNN: the k nearest training rows vote on a label, or their targets are averaged."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any, Self

from refknn import scores
from refknn.exact.denominators import Rational
from refknn.inputs.labels import as_targets
from refknn.inputs.points import Point, Points, as_choice, as_count
from refknn.learn.base import Classifier, Model, as_output, is_array_like
from refknn.learn.voting import (
    Totals,
    Weights,
    lead,
    seats,
    tally,
    weighted_mean,
    weights_of,
    winner,
)
from refknn.metrics.minkowski import Lp
from refknn.search.batches import Batch, best_index

Tiers = list[list[int]]


class KNeighbors(Model, ABC):
    """What the classifier and the regressor share: who votes, and with what weight."""

    weights: Weights
    kth_tie: str

    def _ballot(self, query: Point, tiers: Tiers, k: int) -> tuple[list[int], Sequence[Rational]]:
        """The training rows that vote, and each one's share of a seat times its weight."""
        voters, shares = seats(tiers, k, self.kth_tie)
        if self.weights == "uniform":
            return voters, shares
        distances = self._metric.distances(query, [self._points[row] for row in voters])
        return voters, list(map(mul, shares, weights_of(distances, self.weights)))

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the training rows."""
        self._metric = Lp(self.p)
        as_choice(self.kth_tie, "kth_tie", "share", "index")
        if not callable(self.weights):
            as_choice(self.weights, "weights, unless it is a function,", "uniform", "distance")
        self._learn_points(X)
        self._learn_labels(y)
        self._k = as_count(self.n_neighbors, len(self._points), "n_neighbors")
        self.index_ = best_index(self._points, self.p, queries=len(self._points))
        self.n_features_in_ = self.index_.dimension
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """(distances, indices) of each row's neighbours. X=None asks for each training row's."""
        self._check_fitted()
        k = self._k if n_neighbors is None else n_neighbors
        k = as_count(k, len(self._points) - (X is None), "n_neighbors")
        if X is None:
            rows = Batch(self._points, None, self.p).nearest(k)
        else:
            rows = [self.index_.nearest(query, k) for query in self.queries(X)]
        array = self._was_given_array if X is None else is_array_like(X)
        indices = as_output([[n.index for n in row] for row in rows], array, k)
        distances = as_output([[n.distance for n in row] for row in rows], array, k)
        return (distances, indices) if return_distance else indices

    def _ballots(self, queries: Points) -> Iterator[tuple[list[int], Sequence[Rational]]]:
        index, k = self.index_, self._k
        return (self._ballot(query, index.tied_groups(query, k), k) for query in queries)

    @abstractmethod
    def _learn_labels(self, y: Any) -> None: ...

    @abstractmethod
    def predictions_by_k(self, query: Point, tiers: Tiers, ks: Sequence[int]) -> Iterator[Any]:
        """The prediction for each of some rising k, from one scaled query's tiers."""


class KNeighborsClassifier(Classifier, KNeighbors):
    """Predicts the label with the greatest total weight among the k nearest rows.

    `weights` is "uniform", "distance", or a function from one distance to a weight.

    >>> KNeighborsClassifier(3).fit([[0], [1], [2], [9]], ["a", "b", "b", "a"]).predict([[0]])
    ['b']
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        p: Any = 2,
        weights: Weights = "uniform",
        kth_tie: str = "share",
        vote_tie: str = "first",
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.p, self.weights = n_neighbors, p, weights
        self.kth_tie, self.vote_tie, self.scale = kth_tie, vote_tie, scale

    def _tally(self, voters: list[int], weights: Sequence[Rational]) -> Totals:
        return tally(map(self._class_of.__getitem__, voters), weights)

    def _tallies(self, queries: Points) -> list[Totals]:
        return [self._tally(*ballot) for ballot in self._ballots(queries)]

    def predictions_by_k(self, query: Point, tiers: Tiers, ks: Sequence[int]) -> Iterator[Any]:
        # One more seat adds one uniform vote in all and takes none away, so a winner that leads
        # by some seats still wins until that many have been added.
        safe_below: float = 0
        for k in ks:
            if k >= safe_below:
                totals = self._tally(*self._ballot(query, tiers, k))
                label = self._classes[winner(totals, self.vote_tie)]
                if self.weights == "uniform":
                    safe_below = k + math.ceil(k * lead(totals) / sum(totals.values()))
            yield label


class KNeighborsRegressor(KNeighbors):
    """Predicts the float nearest to the weighted mean of the k nearest rows' targets.

    >>> KNeighborsRegressor(2).fit([[0], [1], [9]], [10, 20, 90]).predict([[0]])
    [15.0]
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        p: Any = 2,
        weights: Weights = "uniform",
        kth_tie: str = "share",
        scale: str | None = None,
    ) -> None:
        self.n_neighbors, self.p, self.weights = n_neighbors, p, weights
        self.kth_tie, self.scale = kth_tie, scale

    def predict(self, X: Any) -> Any:
        """The prediction for each row."""
        means = [self._mean(*ballot) for ballot in self._ballots(self.queries(X))]
        return as_output(means, is_array_like(X))

    def score(self, X: Any, y: Any) -> float:
        """R squared."""
        predictions = self.predict(X)
        return scores.r_squared(as_targets(y, "y", len(predictions)), predictions)

    def _learn_labels(self, y: Any) -> None:
        self._targets = as_targets(y, "y", len(self._points))

    def _mean(self, voters: list[int], weights: Sequence[Rational]) -> float:
        return weighted_mean(map(self._targets.__getitem__, voters), weights)

    def predictions_by_k(self, query: Point, tiers: Tiers, ks: Sequence[int]) -> Iterator[Any]:
        return (self._mean(*self._ballot(query, tiers, k)) for k in ks)
