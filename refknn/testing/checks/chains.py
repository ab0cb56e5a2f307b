"""Judging chains. A link is legal unless an unvisited point is certainly nearer to the one before.

Each link is judged from the answer's own previous link, so another choice at one tie does not make
the rest of the chain wrong.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from refknn.inputs.options import as_count
from refknn.inputs.points import Points
from refknn.metrics import as_metric
from refknn.testing.checks.check import Change, SearchCheck
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.order import tie_order
from refknn.testing.checks.rows import Row, as_lists, legal_indices
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, counted

# Given the links so far, the one from which the next is measured, or None for the query.
Origin = Callable[[Sequence[int]], int | None]


def previous_link(links: Sequence[int]) -> int | None:
    """The right origin."""
    return links[-1] if links else None


def always_the_query(links: Sequence[int]) -> None:
    """The origin that makes a chain the k nearest points."""


def first_link(links: Sequence[int]) -> int | None:
    """The origin of a chain that moves only once."""
    return previous_link(links[:1])


WRONG_ORIGINS = [
    Change(
        "if every link is measured from the query", undo=partial(replace, origin=always_the_query)
    ),
    Change(
        "if later links are measured from the first link", undo=partial(replace, origin=first_link)
    ),
]


def may_be_next(unvisited: Sequence[Measure]) -> list[int]:
    """The points than which no other is certainly nearer."""
    limit = min(map(Measure.latest, unvisited))
    return [measure.index for measure in unvisited if measure.earliest() <= limit]


def check_chains(
    points: Any,
    queries: Any,
    k: int,
    chains: Any,
    *,
    p: Any = 2,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    canonical: bool = False,
    index_base: int = 0,
) -> Report:
    """Whether each query's k links are a chain, for some legal choice among ties and rounding.

    With `queries=None` every point is a query, and must be left out of its own chain.

    >>> points = [[1], [-2], [3], [5]]
    >>> check_chains(points, [[0]], 3, [[0, 2, 3]]).verdict
    'pass'
    >>> check_chains(points, [[0]], 3, [[0, 1, 2]]).diagnosis
    'passes if every link is measured from the query'
    """
    claim = Claim.among(locals())
    truth = Truth.of(points, queries, k, as_metric(p, metric))
    as_count(k, truth.count - truth.batch.is_self)
    return diagnosed(ChainsCheck.of(truth, claim, chains))


@dataclass(frozen=True)
class ChainsCheck(SearchCheck):
    """The answer has each query's links."""

    origin: Origin = previous_link

    @staticmethod
    def read(count: int, /, *answer: Any) -> list[Any]:
        return as_lists(count, answer[0], "chains")

    def alternatives(self, suspect: int) -> list[Change]:
        return [*self.conventions(), *WRONG_ORIGINS, *self.other_metrics(suspect)]

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        chains: dict[int, list[int]] = {}
        for number in numbers:
            try:
                if (length := len(self.answer[number])) != (k := self.truth.ks[number]):
                    raise Wrong("shape", f"the chain has {counted(length, 'link')}, and k is {k}")
                chains[number] = legal_indices(self.judge, number, Row(self.answer[number]))
            except Wrong as wrong:
                yield self._finding(wrong, number)
        if chains:
            yield from self._wrong_links(chains)

    def _wrong_links(self, chains: dict[int, list[int]]) -> Iterator[Finding]:
        """Every origin becomes a query. Only a link that is not its nearest needs a closer look."""
        batch, k = self.truth.batch, self.truth.ks[0]
        number_of: dict[Any, int] = {}
        origin_of = {}
        for number, links in chains.items():
            for rank in range(k):
                link = self.origin(links[:rank])
                point = batch.queries[number] if link is None else batch.point(link)
                origin_of[number, rank] = number_of.setdefault(point, len(number_of))
        origins = copy(batch)
        origins.queries, origins.is_self = Points(number_of), False
        # Fewer points than this are visited, so one of an origin's nearest is not.
        truth = Truth(origins, batch.count, [k + batch.is_self] * len(number_of))
        nearest, doubts = truth.nearest(range(len(number_of))), {}
        for (number, rank), start in origin_of.items():
            visited = {batch.excluded(number), *chains[number][:rank]}
            if chains[number][rank] != next(i for i in nearest[start] if i not in visited):
                doubts[number, rank] = visited

        judge = Judge(truth, self.claim)
        contenders = judge.contenders(list({origin_of[doubt]: None for doubt in doubts}))
        found: dict[int, Finding] = {}
        for (number, rank), visited in doubts.items():
            if number not in found or not found[number].is_failure:
                start, links = origin_of[number, rank], chains[number]
                unvisited = [m for m in contenders[start] if m.index not in visited]
                try:
                    _check_link(judge, start, links[: rank + 1], unvisited)
                except Wrong as wrong:
                    found[number] = self._finding(wrong, number)
        yield from found.values()

    def _finding(self, wrong: Wrong, number: int) -> Finding:
        returned: dict[str, Sequence[Any]] = {"links": list(self.answer[number])}
        query = self.truth.batch.queries[number]
        return replace(wrong.finding, query=number, point=query, returned=returned)


def _check_link(judge: Judge, start: int, links: list[int], unvisited: list[Measure]) -> None:
    """Raise if the last of these links may not follow the others."""
    rank, link, best = len(links) - 1, links[-1], min(unvisited, key=Measure.latest)
    if link not in may_be_next(unvisited):
        kind, headline = "missed", "wrong link"
    elif link not in may_be_next(judge.narrowed(start, unvisited)):
        kind, headline = "coarse", "too far by over 1%, which rounding could explain"
    else:
        if judge.claim.canonical:  # an endless interval means 0/0, which has no order
            ranks = judge.truth.ranks(start, (m.index for m in unvisited if m.high < math.inf))
            lowest = min((i for i in ranks if ranks[i] == ranks.get(link)), default=link)
            if lowest != link:
                raise tie_order(judge, lowest, link, rank)
        return
    source = f"point {judge.name(links[-2])}" if rank else "the query"
    raise Wrong(
        kind,
        f"{headline}: from {source}, point {judge.name(best.index)} is at {best.distance!r}, which "
        f"is nearer than point {judge.name(link)}, at {judge.measure(start, link).distance!r}",
        rank=rank,
        expected={"links": list(map(judge.name, [*links[:-1], best.index]))},
    )
