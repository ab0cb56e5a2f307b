"""ExNRule's votes on many queries, without the work that cannot change them.

- A chain depends only on its first link, so each member remembers its vote by that link.
- Once more than half of a chain's k links agree, the rest cannot outvote them.
- Once a class leads by more than the number of members left, it has won.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Literal, NamedTuple

from refknn.learn.draws import Draw
from refknn.learn.member_search import Sample, Table, samples
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.spec.exnrule import majority

Asked = Literal["all", "undecided", "out of bag"]  # the queries that a member votes on
Votes = list[int | None]  # one member's class for each query, or None if it was not asked

_ROUND = 8  # members between looks at the leads, since looking takes time too


class Ensemble(NamedTuple):
    """Some members, and the queries that they vote on."""

    table: Table
    members: list[Draw]
    class_of: list[int]  # each training row's
    rule: str
    vote_tie: str

    def tallies(
        self, asked: Asked, executor: Executor | None, progress: Progress | None
    ) -> list[Counter[int]]:
        """Each query's totals, with the classes in the order of their earliest members."""
        # Members with the same features vote in a row, since they can use the same search.
        order = sorted(range(len(self.members)), key=lambda number: self.members[number].features)
        members = [self.members[number] for number in order]
        if executor:
            task = partial(_listed, Once(partial(Ensemble._make, self._replace(members=[]))), asked)
            cast = list(chain.from_iterable(results(task, shares(members), executor, progress)))
        else:
            votes = self.votes(members, asked)
            cast = list(results(lambda _: next(votes), members, None, progress))
        by_member = [votes for _, votes in sorted(zip(order, cast))]
        tallies = list(map(Counter, zip(*by_member)))
        for totals in tallies:
            del totals[None]
        return tallies

    def votes(self, members: Sequence[Draw], asked: Asked) -> Iterator[Votes]:
        """Each of these members' votes. For "undecided", they must be the whole ensemble."""
        queries = list(range(len(self.table.queries)))
        counts: list[Counter[int | None]] = [Counter() for _ in queries]
        recent, left = [], len(members)
        for member, sample in zip(members, samples(self.table, members)):
            drawn = set(member.rows if asked == "out of bag" else ())
            its_queries = [query for query in queries if query not in drawn]
            recent.append(self._member_votes(member, sample, its_queries))
            yield recent[-1]
            left -= 1
            if asked == "undecided" and 2 * left < len(members) and len(recent) >= _ROUND:
                columns, recent = list(zip(*recent)), []
                for query in queries:
                    counts[query].update(columns[query])
                queries = [query for query in queries if _lead(counts[query]) <= left]

    def _member_votes(self, member: Draw, sample: Sample, queries: list[int]) -> Votes:
        """The majority on each query's `sample.links`, followed in line to save calls."""
        class_at = list(map(self.class_of.__getitem__, member.rows))
        votes: Votes = [None] * len(self.table.queries)
        settled, is_chain = _settler(self.table.k, self.vote_tie), self.rule == "chain"
        nearest, place_at = sample.nearest_unvisited, sample.place_at
        origins = list(map(sample.query_places.__getitem__, queries))
        by_first_link: Votes = [None] * len(class_at)
        for query, origin, link in zip(queries, origins, sample.first_links(origins)):
            if (vote := by_first_link[link]) is None:
                links = [link]
                classes: tuple[int, ...] = (class_at[link],)
                while (vote := settled(classes)) is None:
                    links.append(link := nearest(place_at[link] if is_chain else origin, links))
                    classes += (class_at[link],)
                by_first_link[links[0]] = vote if is_chain else None
            votes[query] = vote
        return votes


@lru_cache(1)
def _settler(k: int, vote_tie: str) -> Callable[[tuple[int, ...]], int | None]:
    @lru_cache(4096)
    def settled(classes: tuple[int, ...]) -> int | None:
        """The vote of every chain that starts with these classes, or None if it may yet change."""
        is_settled = len(classes) == k or 2 * classes.count(classes[-1]) > k
        return majority(classes, vote_tie) if is_settled else None

    return settled


def _lead(counts: Counter[int | None]) -> int:
    *_, second, first = 0, *sorted(counts.values())
    return first - second


def _listed(ensemble: Once[Ensemble], asked: Asked, members: Sequence[Draw]) -> list[Votes]:
    return list(ensemble().votes(members, "all" if asked == "undecided" else asked))
