"""ExNRule's votes on many queries, without the work that cannot change them.

- A chain depends only on its first link, so each member remembers its vote by that link.
- Once more than half of a chain's k links agree, the rest cannot outvote them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from refknn.inputs.points import Points
from refknn.learn.draws import Draw
from refknn.learn.member_search import Sample, Table, samples
from refknn.metrics import Metric
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.spec.exnrule import majority

Votes = list[int | None]  # one member's class for each query, or None if it was not asked

_majority = lru_cache(4096)(majority)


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

    def table(self, queries: Points | None) -> Table:
        """The table to search for these queries, or for the training rows themselves."""
        return Table(self.points, self.points if queries is None else queries, self.metric, self.k)

    def tallies(
        self, queries: Points | None, executor: Executor | None, progress: Progress | None
    ) -> list[Counter[int]]:
        """Each query's totals, with the classes in the order of their earliest members.

        With no queries, each training row is put to the members that did not draw it.
        """
        # Members with the same features vote in a row, since they can use the same search.
        order = sorted(range(len(self.members)), key=lambda number: self.members[number].features)
        members = [self.members[number] for number in order]
        rules = self._replace(members=[])  # A task carries only its own members to a worker.
        table, is_out_of_bag = Once(partial(rules.table, queries)), queries is None
        if executor:
            task = partial(rules._listed_votes, table, is_out_of_bag)
            cast = list(chain.from_iterable(results(task, shares(members), executor, progress)))
        else:
            votes = self._votes(table(), is_out_of_bag, members)
            cast = list(results(lambda _: next(votes), members, None, progress))
        by_member = [votes for _, votes in sorted(zip(order, cast))]
        tallies = list(map(Counter, zip(*by_member)))
        for totals in tallies:
            del totals[None]
        return tallies

    def _listed_votes(
        self, table: Once[Table], is_out_of_bag: bool, members: Sequence[Draw]
    ) -> list[Votes]:
        return list(self._votes(table(), is_out_of_bag, members))

    def _votes(self, table: Table, is_out_of_bag: bool, members: Sequence[Draw]) -> Iterator[Votes]:
        every_query = list(range(len(table.queries)))
        for member, sample in zip(members, samples(table, members)):
            queries = list(set(every_query) - set(member.rows)) if is_out_of_bag else every_query
            yield self._member_votes(member, sample, queries)

    def _member_votes(self, member: Draw, sample: Sample, queries: list[int]) -> Votes:
        class_at = list(map(self.class_of.__getitem__, member.rows))
        votes: Votes = [None] * len(sample.query_places)
        by_first_link: Votes = [None] * len(class_at)
        is_chain, vote_tie = self.rule == "chain", self.vote_tie
        for query, first in zip(queries, sample.first_links(queries)):
            if (vote := by_first_link[first]) is None:
                _, classes = sample.follow(query, first, is_chain, class_at)
                vote = _majority(classes, vote_tie)
                by_first_link[first] = vote if is_chain else None
            votes[query] = vote
        return votes
