"""Judging chains. A link is legal unless an unvisited point is surely nearer to the link before.

Each link is judged from the answer's own previous link, so another choice at one tie does not make
the rest of the chain wrong.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from refknn.inputs.points import Points
from refknn.metrics import as_metric
from refknn.search.batches import Batch
from refknn.testing.checks import diagnoses
from refknn.testing.checks.diagnoses import Change, Convention
from refknn.testing.checks.judge import (
    Judge,
    Measure,
    check_claim,
    true_distances,
    true_nearest,
    true_ranks,
)
from refknn.testing.checks.rows import Row, Wrong, as_rows, legal_indices
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, counted

# Given the links so far, the one from which the next is measured, or None for the query.
Origin = Callable[[Sequence[int]], int | None]


def previous_link(links: Sequence[int]) -> int | None:
    """The right origin."""
    return links[-1] if links else None


def always_the_query(links: Sequence[int]) -> None:
    """The origin that makes a chain the k nearest points."""


WRONG_ORIGINS: dict[str, Origin] = {
    "if every link is measured from the query": always_the_query,
    "if later links are measured from the first link": lambda links: previous_link(links[:1]),
}


def may_be_next(unvisited: Sequence[Measure]) -> list[int]:
    """The points than which no other is surely nearer."""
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
    claim = Claim(dtype, formula, index_base=index_base, canonical=canonical, storage=storage)
    batch = Batch(points, queries, as_metric(p, metric))
    check_claim(batch, claim)
    k, numbers = batch.legal_k(k), range(len(batch.queries))
    try:
        rows = as_rows(len(numbers), chains, name="chains")
    except Wrong as wrong:
        return Report([wrong.finding], len(numbers), f"{batch.metric}, {claim}")
    check = partial(_findings, batch, k, rows)

    def conventions() -> Iterator[Convention]:
        yield diagnoses.other_base(claim)
        if canonical:
            yield Change("canonical", False, "with ties in any order")
        for words, origin in WRONG_ORIGINS.items():
            yield Change("check", partial(check, origin=origin), words)
        yield from diagnoses.other_metrics(
            claim, batch, None, lambda other: partial(_findings, batch.with_metric(other), k, rows)
        )

    return diagnoses.report(check, claim, batch.metric, numbers, conventions)


def _findings(
    batch: Batch,
    k: int,
    rows: list[Row],
    claim: Claim,
    numbers: Sequence[int],
    origin: Origin = previous_link,
) -> Iterator[Finding]:
    def finding(wrong: Wrong, number: int) -> Finding:
        returned: dict[str, Sequence[Any]] = {"links": list(rows[number].indices)}
        return replace(wrong.finding, query=number, point=batch.queries[number], returned=returned)

    chains: dict[int, list[int]] = {}
    for number in numbers:
        try:
            if (length := len(rows[number].indices)) != k:
                raise Wrong("shape", f"the chain has {counted(length, 'link')}, and k is {k}")
            excluded = batch.excluded(number)
            chains[number] = legal_indices(rows[number], batch.count, claim.index_base, excluded)
        except Wrong as wrong:
            yield finding(wrong, number)

    # Every origin becomes a query. Fewer than `depth` points are visited, so one of its nearest
    # is not. Only a link that is not that one needs a closer look.
    origins, number_of = copy(batch), dict[Any, int]()
    origin_of = {}
    for number, links in chains.items():
        for rank in range(k):
            link = origin(links[:rank])
            point = batch.queries[number] if link is None else batch.point(link)
            origin_of[number, rank] = number_of.setdefault(point, len(number_of))
    origins.queries, origins.is_self = Points(number_of), False
    depth = k + batch.is_self
    truth = true_nearest(origins, depth, range(len(number_of)))
    doubts = {}
    for (number, rank), start in origin_of.items():
        visited = {batch.excluded(number), *chains[number][:rank]}
        if chains[number][rank] != next(i for i, _ in truth[start] if i not in visited):
            doubts[number, rank] = visited

    judge = Judge(origins, claim)
    contenders = judge.contenders({origin_of[doubt]: truth[origin_of[doubt]] for doubt in doubts})
    found: dict[int, Finding] = {}
    for (number, rank), visited in doubts.items():
        if number not in found or not found[number].is_failure:
            start, links = origin_of[number, rank], chains[number]
            unvisited = [measure for measure in contenders[start] if measure.index not in visited]
            try:
                _check_link(judge, start, links[: rank + 1], unvisited)
                if claim.canonical:
                    _check_tie(judge, start, links[rank], rank, unvisited)
            except Wrong as wrong:
                found[number] = finding(wrong, number)
    yield from found.values()


def _check_link(judge: Judge, start: int, links: list[int], unvisited: list[Measure]) -> None:
    """Raise if the last of these links may not follow the others."""
    rank, link, best = len(links) - 1, links[-1], min(unvisited, key=Measure.latest)
    if link not in may_be_next(unvisited):
        kind, headline = "missed", "wrong link"
    elif link not in may_be_next([judge.narrowed(start, measure) for measure in unvisited]):
        kind, headline = "coarse", "over 1% too far, which rounding could explain"
    else:
        return
    distance = true_distances(judge.batch, start, [link])[link]
    source = f"point {judge.name(links[-2])}" if rank else "the query"
    raise Wrong(
        kind,
        f"{headline}: from {source}, point {judge.name(best.index)} is at {best.distance!r}, "
        f"which is nearer than point {judge.name(link)}, at {distance!r}",
        rank=rank,
        expected={"links": list(map(judge.name, [*links[:-1], best.index]))},
    )


def _check_tie(judge: Judge, start: int, link: int, rank: int, unvisited: list[Measure]) -> None:
    """Raise if a lower index is exactly as far. An endless span means 0/0, which has no order."""
    ranks = true_ranks(judge.batch, start, (m.index for m in unvisited if m.high < math.inf))
    lowest = min((index for index in ranks if ranks[index] == ranks.get(link)), default=link)
    if lowest != link:
        tied = f"points {judge.name(lowest)} and {judge.name(link)} are exactly as far"
        raise Wrong("tie order", f"tie order: {tied}, so the lower index comes first", rank=rank)
