"""ExNRule's votes on many queries, without the work that cannot change them.

The chain and a member's vote are those of `exnrule.py`, which passes them in. What is left out:

- A chain depends only on its first link, so each member remembers its vote by that link.
- Once more than half of a chain's k links agree, the rest cannot outvote them.
- Once a class leads by more than the number of members left, it has won.

Members with the same features are asked in a row, since their searches share some preparation.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from refknn.learn.member_search import Draw, NearestUnvisited, Search, query_origin
from refknn.learn.voting import Totals, lead

Vote = Callable[[tuple[int, ...]], int]


class Poll(NamedTuple):
    """An ensemble, and the search of its members' samples for some queries."""

    links_of: Callable[[NearestUnvisited, int, int, str, Sequence[int]], list[int]]
    vote: Vote
    k: int
    rule: str
    members: list[Draw]
    class_of: list[int]  # each training row's
    search: Search
    query_count: int

    def tallies(self) -> list[Totals]:
        """The vote of all the members on each query."""
        return self._tallies(lambda *_: range(self.query_count))

    def deciding_tallies(self) -> list[Totals]:
        """Enough of each vote to show its winner."""
        return self._tallies(lambda _, ballots: ballots.undecided())

    def out_of_bag_tallies(self) -> list[Totals]:
        """The vote on each training row, as a query, of the members that did not draw it."""
        every_row = set(range(self.query_count))
        return self._tallies(lambda member, _: list(every_row.difference(member.rows)))

    def _tallies(self, asked_of: Callable[[Draw, "_Ballots"], Sequence[int]]) -> list[Totals]:
        ballots, vote = _Ballots(self.query_count, len(self.members)), lru_cache(4096)(self.vote)
        for number, member in sorted(enumerate(self.members), key=lambda pair: pair[1].features):
            asked = asked_of(member, ballots)
            ballots.cast(number, asked, self._votes(member, asked, vote))
        return ballots.tallies()

    def _votes(self, member: Draw, asked: Iterable[int], vote: Vote) -> Iterator[int]:
        """One member's vote on each query."""
        nearest, links_of, k, rule = self.search(*member), self.links_of, self.k, self.rule
        class_at = list(map(self.class_of.__getitem__, member.rows)).__getitem__
        by_first_link: dict[int, int] = {}
        for query in map(query_origin, asked):
            first = nearest(query, ())
            if first not in by_first_link or rule != "chain":
                links = links_of(nearest, query, k // 2 + 1, rule, [first])
                if len(set(classes := tuple(map(class_at, links)))) > 1:
                    classes = tuple(map(class_at, links_of(nearest, query, k, rule, links)))
                by_first_link[first] = vote(classes)
            yield by_first_link[first]


class _Ballots:
    """The members' votes on some queries: cast in any order, and counted in member order."""

    def __init__(self, queries: int, members: int) -> None:
        self._votes: list[list[int | None]] = [[None] * members for _ in range(queries)]
        self._counts: list[Totals] = [defaultdict(int) for _ in range(queries)]
        self._members = self._left = members
        self._undecided = list(range(queries))

    def cast(self, member: int, queries: Iterable[int], votes: Iterable[int]) -> None:
        """Take one member's votes."""
        for query, vote in zip(queries, votes):
            self._votes[query][member] = vote
            self._counts[query][vote] += 1
        self._left -= 1

    def undecided(self) -> list[int]:
        """Queries that include all whose winner may yet change."""
        if 2 * self._left < self._members and self._left % 8 == 0:  # looking takes time too
            self._undecided = [q for q in self._undecided if lead(self._counts[q]) <= self._left]
        return self._undecided

    def tallies(self) -> list[Totals]:
        """Each query's totals, with the classes in the order of their earliest members."""
        return [
            {vote: counts[vote] for vote in sorted(counts, key=votes.index)}
            for votes, counts in zip(self._votes, self._counts)
        ]
