"""ExNRule: an ensemble whose members each let a chain of k neighbours vote.

`spec/exnrule.py` is the definition. This gives the same chains and votes, and checks its input.
"""

from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

from refknn import scores
from refknn.inputs.points import Points, as_choice, as_count, as_integer, as_point, as_points
from refknn.learn.base import Classifier
from refknn.learn.draws import Draw, Draws, as_members
from refknn.learn.member_search import Table, samples
from refknn.learn.member_votes import Ensemble
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.spec import exnrule as spec
from refknn.spec.knn import probabilities, winner

MAX_MEMBERS = 10**6
MAX_DRAWS = 10**9  # of rows and features by all the members together, at about 8 bytes each


def chain(
    points: Any, query: Any, k: int = 3, p: Any = 2, *, metric: str = "minkowski"
) -> list[int]:
    """The indices of the k links that start from the query. It equals `spec.exnrule.chain`.

    >>> chain([[1], [-2], [3], [5]], [0], k=3)
    [0, 2, 3]
    """
    points = as_points(points)
    k, queries = as_count(k, len(points)), as_points([as_point(query, "query", len(points[0]))])
    everything = Draw(list(range(len(points))), list(range(len(points[0]))))
    (sample,) = samples(Table(points, queries, as_metric(p, metric), k), [everything])
    return list(islice(sample.links(0, "chain"), k))


class Explanation(NamedTuple):
    """One member's part in a prediction."""

    features: list[int]
    chain: list[int]  # training rows
    vote: Any


class ExNRuleClassifier(Classifier):
    """Each member votes for the commonest label on its chain, and the members' majority wins.

    By default this equals `spec.exnrule.classify` with the members in `draws_`. With
    `rule="nearest"`, each member takes its k nearest to the query instead of a chain.

    >>> ExNRuleClassifier(1).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]).predict([[7]])
    ['b']
    """

    _REBUILT = Classifier._REBUILT | {"draws_", "oob_score_", "has_given_draws_"}

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        n_estimators: int = 500,
        max_features: int | str = "sqrt",
        rule: str = "chain",
        p: Any = 2,
        metric: str = "minkowski",
        vote_tie: str = "first",
        scale: str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_neighbors, self.n_estimators = n_neighbors, n_estimators
        self.max_features, self.rule, self.p, self.metric = max_features, rule, p, metric
        self.vote_tie, self.scale, self.random_state = vote_tie, scale, random_state

    def fit(self, X: Any, y: Any, *, draws: Any = None) -> Self:
        """Draw the members, or take the caller's: a list of (rows, features)."""
        return self._fit(X, y, draws=draws, were_given=draws is not None)

    def predict(
        self, X: Any, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """The winning label for each row."""
        tallies = self._ensemble(self.queries(X)).tallies("undecided", executor, progress)
        labels = [self._classes[winner(totals, self.vote_tie)] for totals in tallies]
        return self._as_predictions(X, labels)

    def predict_proba(
        self, X: Any, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """For each row, the fraction of the members that vote for each of `classes_`."""
        return self._as_probabilities(X, self.verdicts(self.queries(X), executor, progress))

    def verdicts(
        self, queries: Points, executor: Executor | None = None, progress: Progress | None = None
    ) -> list[tuple[Any, dict[Any, float]]]:
        label = self._classes.__getitem__
        return [
            (
                label(winner(totals, self.vote_tie)),
                probabilities({label(c): totals[c] for c in totals}),
            )
            for totals in self._ensemble(queries).tallies("all", executor, progress)
        ]

    def explain(self, x: Any) -> list[Explanation]:
        """Each member's chain and vote for one query."""
        self._check_fitted()
        point = as_point(x, "x", self.n_features_in_)
        table = self._ensemble(self.queries([x if hasattr(x, "iloc") else point])).table
        records = []
        for (rows, features), sample in zip(self.draws_, samples(table, self.draws_)):
            linked = [rows[link] for link in islice(sample.links(0, self.rule), self._k)]
            vote = spec.majority([self._class_of[row] for row in linked], self.vote_tie)
            records.append(Explanation(list(features), linked, self._classes[vote]))
        return records

    def oob_score(
        self, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> float:
        """The accuracy on the training rows, each judged by the members that did not draw it."""
        self._check_fitted()
        tallies = self._ensemble(self._points).tallies("out of bag", executor, progress)
        judged = [row for row, totals in enumerate(tallies) if totals]
        if not judged:
            raise ValueError("every member drew every row, so no row is out of the bag")
        winners = [winner(tallies[row], self.vote_tie) for row in judged]
        return scores.accuracy([self._class_of[row] for row in judged], winners)

    @cached_property
    def oob_score_(self) -> float:
        """`oob_score()`, computed on first use."""
        return self.oob_score()

    def _ensemble(self, queries: Points) -> Ensemble:
        table = Table(self._points, queries, self._metric, self._k)
        return Ensemble(table, self.draws_, self._class_of, self.rule, self.vote_tie)

    def _learn(self, y: Any, draws: Any = None, were_given: bool = False) -> None:
        as_choice(self.rule, "rule", "chain", "nearest")
        self._learn_classes(y)
        shape = len(self._points), len(self._points[0])
        self.draws_ = self._drawn(*shape) if draws is None else as_members(draws, *shape)
        self.has_given_draws_ = were_given
        self._k = as_count(self.n_neighbors, min(len(d.rows) for d in self.draws_), "n_neighbors")

    def _saved(self) -> dict[str, Any]:
        draws = list(map(tuple, self.draws_))
        return super()._saved() | {"draws": draws, "were_given": self.has_given_draws_}

    def _drawn(self, rows: int, dimension: int) -> list[Draw]:
        if isinstance(self.max_features, str):
            as_choice(self.max_features, "max_features, unless it is a count,", "sqrt", "all")
            features = dimension if self.max_features == "all" else None
        else:
            features = as_integer(self.max_features, "max_features", 1, dimension)
        count = as_integer(self.n_estimators, "n_estimators", 1)
        most = min(MAX_MEMBERS, MAX_DRAWS // (rows + dimension))
        as_integer(count, "n_estimators", 1, most, f" for {rows} rows, to fit in memory")
        random, every_row = Draws(self.random_state).fraction, list(range(rows))
        return [
            Draw(*spec.draw_member(every_row, dimension, random, features)) for _ in range(count)
        ]
