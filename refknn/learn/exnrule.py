"""ExNRule: an ensemble whose members each let a chain of k neighbours vote.

Ali, Hamraz, Gul, Khan, Khan and Aldahmani, arXiv 2205.15111.

The first three functions are the definition, and `explain` applies them plainly. Predictions
apply them through `polls.py`, which only leaves out work that cannot change the answer.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import Any, NamedTuple, Self

from refknn import scores
from refknn.inputs.points import (
    Points,
    as_choice,
    as_count,
    as_integer,
    as_point,
    as_points,
    as_sequence,
)
from refknn.learn.base import Classifier
from refknn.learn.draws import Draws, as_indices
from refknn.learn.member_search import (
    Draw,
    NearestUnvisited,
    Samples,
    Search,
    best_search,
    query_origin,
)
from refknn.learn.member_votes import Poll
from refknn.learn.voting import Totals, tally, winner
from refknn.metrics.minkowski import Lp


def links_of(
    nearest: NearestUnvisited, query: int, k: int, rule: str, known: Sequence[int] = ()
) -> list[int]:
    """The chain: the point nearest to the query, then each time the nearest to the previous link.

    By the rule "nearest", every link is measured from the query. Some links may be known already.
    """
    links = [*known]
    while len(links) < k:
        origin = links[-1] if links and rule == "chain" else query
        links.append(nearest(origin, links))
    return links


def draw_member(draws: Draws, rows: list[int], dimension: int, features: int) -> Draw:
    """A member: as many rows as there are, with replacement, and some features without."""
    sample = draws.with_replacement(rows, len(rows))
    return Draw(sample, sorted(draws.shuffled(range(dimension))[:features]))


def member_vote(classes: Iterable[int], vote_tie: str) -> int:
    """The commonest class on a chain. The members' votes are counted in the same way."""
    return winner(tally(classes, repeat(1)), vote_tie)


def chain(points: Any, query: Any, k: int = 3, p: Any = 2) -> list[int]:
    """The indices of the k links that start from the point nearest to the query.

    >>> chain([[1], [-2], [3], [5]], [0], k=3)
    [0, 2, 3]
    """
    points = as_points(points)
    k, queries = as_count(k, len(points)), [as_point(query, "query", len(points[0]))]
    samples = Samples(points, as_points(queries), p, k)
    nearest = samples.search(range(len(points)), range(len(points[0])))
    return links_of(nearest, query_origin(0), k, "chain")


class Explanation(NamedTuple):
    """One member's part in a prediction."""

    features: list[int]
    chain: list[int]  # training rows
    vote: Any


class ExNRuleClassifier(Classifier):
    """Each member votes for the commonest label on its chain, and the members' majority wins.

    `rule="nearest"` measures every link from the query instead, which is bagged kNN.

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
        vote_tie: str = "first",
        scale: str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_neighbors, self.n_estimators = n_neighbors, n_estimators
        self.max_features, self.rule, self.p = max_features, rule, p
        self.vote_tie, self.scale, self.random_state = vote_tie, scale, random_state

    def fit(self, X: Any, y: Any, *, draws: Any = None) -> Self:
        """Draw the members, or take the caller's: a list of (rows, features)."""
        Lp(self.p)
        as_choice(self.rule, "rule", "chain", "nearest")
        self._learn_points(X)
        self._learn_labels(y)
        self.draws_ = self._drawn() if draws is None else self._given(draws)
        self._k = as_count(self.n_neighbors, min(len(d.rows) for d in self.draws_), "n_neighbors")
        self.n_features_in_ = len(self._points[0])
        return self

    def explain(self, x: Any) -> list[Explanation]:
        """Each member's chain and vote for one query."""
        self._check_fitted()
        search = self._search(self.queries([as_point(x, "x", self.n_features_in_)]))
        records = []
        for rows, features in self.draws_:
            links = links_of(search(rows, features), query_origin(0), self._k, self.rule)
            linked = [rows[link] for link in links]
            vote = member_vote([self._class_of[row] for row in linked], self.vote_tie)
            records.append(Explanation(list(features), linked, self._classes[vote]))
        return records

    @cached_property
    def oob_score_(self) -> float:
        """The accuracy on the training rows, each judged by the members that did not draw it."""
        self._check_fitted()
        tallies = self._poll(self._points).out_of_bag_tallies()
        judged = [row for row, totals in enumerate(tallies) if totals]
        if not judged:
            raise ValueError("every member drew every row, so no row is out of the bag")
        winners = [winner(tallies[row], self.vote_tie) for row in judged]
        return scores.accuracy([self._class_of[row] for row in judged], winners)

    def _tallies(self, queries: Points) -> list[Totals]:
        return self._poll(queries).tallies()

    def _deciding_tallies(self, queries: Points) -> list[Totals]:
        return self._poll(queries).deciding_tallies()

    def _poll(self, queries: Points) -> Poll:
        vote, search = partial(member_vote, vote_tie=self.vote_tie), self._search(queries)
        return Poll(
            links_of, vote, self._k, self.rule, self.draws_, self._class_of, search, len(queries)
        )

    def _search(self, queries: Points) -> Search:
        return best_search(self._points, queries, self.p, self._k, self.draws_)

    def _drawn(self) -> list[Draw]:
        dimension = len(self._points[0])
        if isinstance(self.max_features, str):
            as_choice(self.max_features, "max_features, unless it is a count,", "sqrt")
            features = round(math.sqrt(dimension))
        else:
            features = as_integer(self.max_features, "max_features", 1, dimension)
        count = as_integer(self.n_estimators, "n_estimators", 1)
        draws, rows = Draws(self.random_state), list(range(len(self._points)))
        return [draw_member(draws, rows, dimension, features) for _ in range(count)]

    def _given(self, draws: Any) -> list[Draw]:
        members = []
        for i, draw in enumerate(as_sequence(draws, "draws", "(rows, features) pairs")):
            pair = as_sequence(draw, f"draws[{i}]", "rows and features")
            if len(pair) != 2:
                raise ValueError(f"draws[{i}] has {len(pair)} parts; it must be (rows, features)")
            rows = as_indices(pair[0], f"draws[{i}].rows", len(self._points))
            features = as_indices(pair[1], f"draws[{i}].features", len(self._points[0]))
            if len(set(features)) < len(features):
                raise ValueError(f"draws[{i}].features is {features}; none may be repeated")
            members.append(Draw(rows, features))
        if not members:
            raise ValueError("draws is empty; at least one member is needed")
        return members
