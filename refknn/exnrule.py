"""ExNRule: an ensemble whose members each let a chain of k neighbours vote.

Ali, Hamraz, Gul, Khan, Khan and Aldahmani, arXiv 2205.15111.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, NamedTuple, Self

from refknn import scores
from refknn.distances import Lp
from refknn.draws import Draws, as_indices
from refknn.filters.boxes import Boxes
from refknn.models import Classifier
from refknn.points import Points, as_choice, as_count, as_integer, as_point, as_points, as_sequence
from refknn.samples import NearestUnvisited, Samples
from refknn.voting import Totals, lead, tally, winner


def links_from(first: int, nearest: NearestUnvisited, k: int, query: int | None) -> list[int]:
    """k links, each the nearest unvisited point to the previous link (or to a query, if given)."""
    return _extended([first], nearest, k, query)


def _extended(links: list[int], nearest: NearestUnvisited, k: int, query: int | None) -> list[int]:
    while len(links) < k:
        links.append(nearest(links[-1] if query is None else query, links))
    return links


def chain(points: Any, query: Any, k: int = 3, p: Any = 2) -> list[int]:
    """The indices of the k links that start from the point nearest to the query.

    >>> chain([[1], [-2], [3], [5]], [0], k=3)
    [0, 2, 3]
    """
    points = as_points(points)
    k, queries = as_count(k, len(points)), [as_point(query, "query", len(points[0]))]
    samples = Samples(points, as_points(queries), p, k)
    nearest = samples.search(range(len(points)), range(len(points[0])))
    return links_from(nearest(~0, ()), nearest, k, None)


class Draw(NamedTuple):
    """A member's sample: these training rows, in this order, seen through these features."""

    rows: list[int]
    features: list[int]


class Explanation(NamedTuple):
    """One member's part in a prediction."""

    features: list[int]
    chain: list[int]  # training rows
    vote: Any


def draw_members(count: int, rows: int, dimension: int, features: int, seed: Any) -> list[Draw]:
    """For each member, as many rows as there are, with replacement, and some features without."""
    draws, every_row = Draws(seed), list(range(rows))
    return [
        Draw(
            draws.with_replacement(every_row, rows),
            sorted(draws.shuffled(range(dimension))[:features]),
        )
        for _ in range(count)
    ]


class _Poll:
    """The members' votes on some queries: cast in any order, and counted in member order."""

    def __init__(self, queries: int, members: int) -> None:
        self._ballots: list[list[int | None]] = [[None] * members for _ in range(queries)]
        self._counts: list[Totals] = [defaultdict(int) for _ in range(queries)]
        self._members = self._left = members
        self.undecided = list(range(queries))  # includes all whose winner may yet change

    def cast(self, member: int, queries: Iterable[int], votes: Iterable[int]) -> None:
        """Take one member's votes."""
        for query, vote in zip(queries, votes):
            self._ballots[query][member] = vote
            self._counts[query][vote] += 1
        self._left -= 1
        if 2 * self._left < self._members and self._left % 8 == 0:  # looking takes time too
            self.undecided = [q for q in self.undecided if lead(self._counts[q]) <= self._left]

    def tallies(self) -> list[Totals]:
        """Each query's totals, with the classes in the order of their earliest members."""
        return [
            {vote: counts[vote] for vote in sorted(counts, key=ballots.index)}
            for ballots, counts in zip(self._ballots, self._counts)
        ]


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
        found = {}
        for number, draw, nearest in self._searches(self.queries([as_point(x, "x")], "[x]")):
            origin = None if self.rule == "chain" else ~0
            rows = [
                draw.rows[link] for link in links_from(nearest(~0, ()), nearest, self._k, origin)
            ]
            vote = self._vote(*(self._class_of[row] for row in rows))
            found[number] = Explanation(list(draw.features), rows, self._classes[vote])
        return [found[number] for number in sorted(found)]

    @cached_property
    def oob_score_(self) -> float:
        """The accuracy on the training rows, each judged by the members that did not draw it."""
        self._check_fitted()
        every_row = set(range(len(self._points)))
        tallies = self._polled(self._points, lambda _, draw: list(every_row.difference(draw.rows)))
        judged = [row for row, totals in enumerate(tallies) if totals]
        if not judged:
            raise ValueError("every member drew every row, so no row is out of the bag")
        winners = [winner(tallies[row], self.vote_tie) for row in judged]
        return scores.accuracy([self._class_of[row] for row in judged], winners)

    def _tallies(self, queries: Points) -> list[Totals]:
        return self._polled(queries, lambda *_: range(len(queries)))

    def _deciding_tallies(self, queries: Points) -> list[Totals]:
        return self._polled(queries, lambda poll, _: poll.undecided)

    def _polled(
        self, queries: Points, asked_of: Callable[[_Poll, Draw], Sequence[int]]
    ) -> list[Totals]:
        """The vote on each query, among the members that are asked about it."""
        poll, vote = _Poll(len(queries), len(self.draws_)), lru_cache(4096)(self._vote)
        for number, draw, nearest in self._searches(queries):
            asked = asked_of(poll, draw)
            poll.cast(number, asked, self._member_votes(draw.rows, nearest, asked, vote))
        return poll.tallies()

    def _searches(self, queries: Points) -> Iterator[tuple[int, Draw, NearestUnvisited]]:
        """Each member's number, draw and search. Those with the same features come together."""
        samples: Boxes | Samples = Samples(self._points, queries, self.p, self._k)
        if Boxes.suit(self._points, queries, max(len(draw.features) for draw in self.draws_)):
            samples = Boxes(self._points, queries, self.p)
        for number, draw in sorted(enumerate(self.draws_), key=lambda pair: pair[1].features):
            yield number, draw, samples.search(*draw)

    def _vote(self, *classes: int) -> int:
        return winner(tally(classes, repeat(1)), self.vote_tie)

    def _member_votes(
        self,
        rows: list[int],
        nearest: NearestUnvisited,
        asked: Iterable[int],
        vote: Callable[..., int],
    ) -> Iterator[int]:
        class_at = list(map(self._class_of.__getitem__, rows)).__getitem__
        known: dict[int, int] = {}  # a chain depends only on its first link
        is_chain, k = self.rule == "chain", self._k
        for query in asked:
            first = nearest(~query, ())
            if not (is_chain and first in known):
                origin = None if is_chain else ~query
                links = _extended([first], nearest, k // 2 + 1, origin)
                if len(classes := set(map(class_at, links))) == 1:  # a majority already
                    known[first] = classes.pop()
                else:
                    known[first] = vote(*map(class_at, _extended(links, nearest, k, origin)))
            yield known[first]

    def _drawn(self) -> list[Draw]:
        dimension = len(self._points[0])
        if isinstance(self.max_features, str):
            as_choice(self.max_features, "max_features, unless it is a count,", "sqrt")
            features = round(math.sqrt(dimension))
        else:
            features = as_integer(self.max_features, "max_features", 1, dimension)
        count = as_integer(self.n_estimators, "n_estimators", 1)
        return draw_members(count, len(self._points), dimension, features, self.random_state)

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
