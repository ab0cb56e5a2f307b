"""ExNRule's votes on many queries, here or on an executor."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from refknn.inputs.points import Points
from refknn.learn.draws import Draw
from refknn.learn.member_search import Chains, samples
from refknn.metrics import Metric
from refknn.search.executors import Executor, Once, Progress, results, shares
from refknn.spec.exnrule import majority

Cast = list[Sequence[int | None]]  # by member and query: a class, or None if it was not asked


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
        parts = shares(members) if executor or progress else [members]
        cast = chain.from_iterable(results(task, parts, executor, progress))
        by_member = [votes for _, votes in sorted(zip(order, cast))]
        tallies = list(map(Counter, zip(*by_member)))
        for totals in tallies:
            del totals[None]
        return tallies

    def _votes(self, shared: Once[Chains], is_out_of_bag: bool, members: Sequence[Draw]) -> Cast:
        chains, cast = shared(), Cast()
        class_of, every_query = self.class_of, list(range(len(chains.queries)))

        @lru_cache(4096)
        def vote(classes: tuple[int, ...]) -> int | None:
            """Once more than half of a chain's k links agree, the rest cannot outvote them."""
            is_settled = len(classes) == self.k or 2 * classes.count(classes[-1]) > self.k
            return majority(classes, self.vote_tie) if is_settled else None

        for member, sample in zip(members, samples(chains, members)):
            class_at = [class_of[row] for row in member.rows]
            if is_out_of_bag:
                queries = list(set(every_query) - set(member.rows))
                votes = dict(zip(queries, sample.follow(queries, self.rule, class_at, vote)))
                cast.append(list(map(votes.get, every_query)))
            else:
                cast.append(sample.follow(every_query, self.rule, class_at, vote))
        return cast
