"""ExNRule: an ensemble whose members each let a chain of k neighbours vote.

`spec/exnrule.py` is the definition. This gives the same chains and votes, and checks its input.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Self

from refknn import scores
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_choice, as_count, as_integer
from refknn.inputs.points import Points, as_point, as_points
from refknn.learn.base import Classifier, Fit, Prediction
from refknn.learn.draws import Draw, Draws, as_members
from refknn.learn.member_search import Chains, samples
from refknn.metrics import Metric, as_metric
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.spec import exnrule as spec
from refknn.spec.knn import probabilities, winner

MAX_MEMBERS = 10**6
MAX_DRAWS = 10**9  # of rows and features by all the members together, at about 8 bytes each

Cast = list[Sequence[int | None]]  # by member and query: a class, or None if it was not asked


def chain(
    points: Any, query: Any, k: int = 3, p: Any = 2, *, metric: str = "minkowski"
) -> list[int]:
    """The indices of the k links that start from the query. It equals `spec.exnrule.chain`.

    >>> chain([[1], [-2], [3], [5]], [0], k=3)
    [0, 2, 3]
    """
    points = as_points(points)
    k = as_count(k, len(points))
    queries = as_points([as_point(query, "query", len(points[0]), points.names)])
    everything = Draw(list(range(len(points))), list(range(len(points[0]))))
    (sample,) = samples(Chains(points, queries, as_metric(p, metric), k), [everything])
    return sample.links(0, "chain")


class Explanation(NamedTuple):
    """One member's part in a prediction."""

    features: list[int]
    chain: list[int]  # training rows
    vote: Any


class Ensemble(NamedTuple):
    """The training rows, the members that sample them, and the rules by which they vote."""

    points: Points
    metric: Metric
    class_of: list[int]  # each training row's
    members: list[Draw]
    were_given: bool  # by the caller, instead of being drawn
    k: int
    rule: str
    vote_tie: str

    def chains(self, queries: Points | None) -> Chains:
        """The search for the chains of these queries, or of the training rows themselves."""
        return Chains(self.points, self.points if queries is None else queries, self.metric, self.k)

    def tallies(
        self, queries: Points | None, executor: Executor | None, progress: Progress | None
    ) -> list[Counter[int]]:
        """Each query's totals, with the classes in the order of their earliest members.

        With no queries, each training row is put to the members that did not draw it.
        """
        # Members with the same features vote one after another, so that they share a search.
        order = sorted(range(len(self.members)), key=lambda number: self.members[number].features)
        members = [self.members[number] for number in order]
        rules = self._replace(members=[])  # A task carries only its own members to a worker.
        task = partial(rules._votes, Once(partial(rules.chains, queries)), queries is None)
        if executor:
            parts = results(task, shares(members), executor, progress)
            cast = [votes for part in parts for votes in part]
        else:
            cast = task(members, progress)
        by_member = [votes for _, votes in sorted(zip(order, cast))]
        tallies = list(map(Counter, zip(*by_member)))
        for totals in tallies:
            del totals[None]
        return tallies

    def _votes(
        self,
        shared: Once[Chains],
        is_out_of_bag: bool,
        members: Sequence[Draw],
        progress: Progress | None = None,
    ) -> Cast:
        chains, cast = shared(), Cast()
        class_of, every_query = self.class_of, list(range(len(chains.queries)))

        @lru_cache(4096)
        def vote(classes: tuple[int, ...]) -> int | None:
            """Once more than half of a chain's k links agree, the rest cannot outvote them."""
            is_settled = len(classes) == self.k or 2 * classes.count(classes[-1]) > self.k
            return spec.majority(classes, self.vote_tie) if is_settled else None

        for member, sample in zip(members, samples(chains, members)):
            class_at = [class_of[row] for row in member.rows]
            if is_out_of_bag:
                queries = list(set(every_query) - set(member.rows))
                votes = dict(zip(queries, sample.follow(queries, self.rule, class_at, vote)))
                cast.append(list(map(votes.get, every_query)))
            else:
                cast.append(sample.follow(every_query, self.rule, class_at, vote))
            if progress:
                progress(len(cast), len(members))
        return cast


class ExNRuleClassifier(Classifier[Ensemble]):
    """Each member votes for the commonest label on its chain, and the members' majority wins.

    This equals `spec.exnrule.classify` with the members in `draws_`. With
    `rule="nearest"`, each member takes its k nearest to the query instead of a chain.
    `max_features` is "sqrt", "all" or a count. `random_state` is a seed from 0 up, or None for
    fresh draws. The limits are a million members, and 10**9 rows and features drawn in all.

    >>> ExNRuleClassifier(1).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]).predict([[7]])
    ['b']
    """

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
        """Draw each member's sample, or take them from `draws`, a list of (rows, features)."""
        return self._train(X, y, draws=draws, were_given=draws is not None)

    @property
    def draws_(self) -> list[Draw]:
        """Each member's (rows, features)."""
        return self.fitted.predictor.members

    @property
    def has_given_draws_(self) -> bool:
        """Whether the caller gave the members to `fit`."""
        return self.fitted.predictor.were_given

    def predict(
        self, X: Any, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """The winning label for each row."""
        return self._as_predictions(X, [label for label, _ in self.verdicts(X, executor, progress)])

    def predict_proba(
        self, X: Any, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """For each row, the fraction of the members that vote for each of `classes_`."""
        return self._as_probabilities(X, self.verdicts(X, executor, progress))

    def verdicts(
        self, X: Any, executor: Executor | None = None, progress: Progress | None = None
    ) -> list[Prediction]:
        """Each row's winning label, and the probability of each label that has votes."""
        fit, verdicts = self.fitted, list[Prediction]()
        for totals in fit.predictor.tallies(self.queries(X), executor, progress):
            said = {fit.classes[number]: part for number, part in probabilities(totals).items()}
            verdicts.append((fit.classes[winner(totals, self.vote_tie)], said))
        return verdicts

    def explain(self, x: Any) -> list[Explanation]:
        """Each member's chain and vote for one query."""
        fit, ensemble = self.fitted, self.fitted.predictor
        chains = ensemble.chains(self.queries([as_point(x, "x", self.n_features_in_, fit.names)]))
        records = []
        for (rows, features), sample in zip(ensemble.members, samples(chains, ensemble.members)):
            linked = [rows[link] for link in sample.links(0, self.rule)]
            vote = spec.majority([ensemble.class_of[row] for row in linked], self.vote_tie)
            records.append(Explanation(list(features), linked, fit.classes[vote]))
        return records

    def oob_score(
        self, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> float:
        """The accuracy on the training rows, each judged by the members that did not draw it."""
        ensemble = self.fitted.predictor
        tallies = ensemble.tallies(None, executor, progress)
        judged = [row for row, totals in enumerate(tallies) if totals]
        if not judged:
            name = "draws" if ensemble.were_given else "n_estimators"
            problem = " leaves no row out of the bag, since every member drew every row"
            raise InvalidValue(Option(name), problem, value=len(ensemble.members))
        winners = [winner(tallies[row], self.vote_tie) for row in judged]
        return scores.accuracy([ensemble.class_of[row] for row in judged], winners)

    @cached_property
    def oob_score_(self) -> float:
        """`oob_score()`, computed on first use."""
        return self.oob_score()

    def _predictor(
        self,
        points: Points,
        metric: Metric,
        targets: list[int],
        draws: Any = None,
        were_given: bool = False,
    ) -> Ensemble:
        as_choice(self.rule, "rule", "chain", "nearest")
        shape = len(points), len(points[0])
        members = self._drawn(*shape) if draws is None else as_members(draws, *shape)
        k = as_count(self.n_neighbors, min(len(rows) for rows, _ in members), "n_neighbors")
        return Ensemble(points, metric, targets, members, were_given, k, self.rule, self.vote_tie)

    def _saved(self, fit: Fit[Ensemble]) -> dict[str, Any]:
        draws = list(map(tuple, self.draws_))
        return super()._saved(fit) | {"draws": draws, "were_given": self.has_given_draws_}

    def _drawn(self, rows: int, dimension: int) -> list[Draw]:
        features: Any = self.max_features
        if not isinstance(features, str):
            features = as_integer(features, "max_features", 1, dimension)
        elif features in ("sqrt", "all"):
            features = dimension if features == "all" else None
        else:
            raise InvalidValue.of("max_features", features, "it must be 'sqrt', 'all' or a count")
        count = as_integer(self.n_estimators, "n_estimators", 1)
        most = min(MAX_MEMBERS, MAX_DRAWS // (rows + dimension))
        as_integer(count, "n_estimators", 1, most, f" for {rows} rows, to fit in memory")
        random = Draws(self.random_state).fraction
        return list(map(Draw._make, spec.draw_members(rows, dimension, count, random, features)))
