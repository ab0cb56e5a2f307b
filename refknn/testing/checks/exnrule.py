"""Judging ExNRule: a member's vote passes if it wins or ties on some legal chain.

Most votes win on refknn's own chain. For the others, the legal chains are searched. Duplicates in a
sample would multiply those chains without changing where they lead, so the search visits *places*,
the distinct points, and decides only at the end which of a place's duplicates were taken.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import multimode
from typing import Any

from refknn.inputs.labels import as_labels
from refknn.inputs.options import as_count
from refknn.inputs.points import Point, Points, as_points
from refknn.learn.draws import Draw, as_members
from refknn.learn.member_search import Chains, samples
from refknn.metrics import as_metric
from refknn.testing.checks.chains import (
    WRONG_ORIGINS,
    Origin,
    always_the_query,
    may_be_next,
    previous_link,
)
from refknn.testing.checks.check import Change, SearchCheck
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.labels import is_among
from refknn.testing.checks.rows import as_lists
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, counted, quoted

Pool = tuple[Counter[Any], int]  # the labels of some points, and how many of those points vote

_STEPS = 20_000  # of the search for one vote. Whether a legal chain exists is NP-hard in general.
_REASONS = {
    "vote": "wins on no chain that ties and rounding allow",
    "coarse": "needs an error of over 1%, which rounding could explain",
    "undecided": "wins on none of the tied chains that were tried, and there are too many to try",
}


def check_exnrule(
    points: Any,
    labels: Any,
    queries: Any,
    k: int,
    draws: Any,
    votes: Any,
    *,
    p: Any = 2,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
) -> Report:
    """Whether some legal choice among ties and rounding gives each `votes[query][member]`.

    `draws` holds each member's (rows, features), counted from 0.

    >>> points, labels, draws = [[1], [-2], [3], [5]], list("aabb"), [([0, 1, 2, 3], [0])]
    >>> check_exnrule(points, labels, [[0]], 3, draws, [["b"]]).verdict
    'pass'
    >>> check_exnrule(points, labels, [[0]], 3, draws, [["a"]]).diagnosis
    'passes if every link is measured from the query'
    """
    claim, points = Claim.among(locals()), as_points(points)
    queries = as_points(queries, "queries", len(points[0]), points.names)
    truth = Truth.of(points, queries, k, as_metric(p, metric))
    labels = as_labels(labels, "labels", len(points))
    members = as_members(draws, len(points), len(points[0]))
    k = as_count(k, min(len(rows) for rows, _ in members))
    ensemble: Any = {"points": points, "labels": labels, "k": k, "members": members}
    return diagnosed(VotesCheck.of(truth, claim, votes, **ensemble))


@dataclass(frozen=True)
class VotesCheck(SearchCheck):
    """The answer has each query's votes, which this ensemble is to have cast."""

    points: Points
    labels: Sequence[Any]
    k: int
    members: Sequence[Draw]
    origin: Origin = previous_link

    @staticmethod
    def read(count: int, /, *answer: Any) -> list[Any]:
        return as_lists(count, answer[0], "votes", "labels, one for each member")

    def findings(self, numbers: Sequence[int]) -> Iterator[Finding]:
        """Each query's first wrong vote, or else its first that proves nothing."""
        if not numbers:
            return
        if any(len(votes) != len(self.members) for votes in self.answer):
            each = counted(len(self.members), "vote")
            yield Finding("shape", f"votes[query][member] must have {each} in each row")
            return
        batch = self.truth.batch
        queries = as_points([batch.queries[number] for number in numbers])
        rule = "nearest" if self.origin is always_the_query else "chain"
        is_engines_rule = self.origin in (previous_link, always_the_query)
        searches = samples(Chains(self.points, queries, batch.metric, self.k), list(self.members))
        classes = dict.fromkeys(self.labels, 0)
        unfailed, unproved = dict(enumerate(numbers)), dict[int, Finding]()
        for member, (draw, search) in enumerate(zip(self.members, searches)):
            chains = None
            for query, number in list(unfailed.items()):
                rows = [draw.rows[link] for link in islice(search.links(query, rule), self.k)]
                voters, vote = [self.labels[row] for row in rows], self.answer[number][member]
                if not is_among(vote, classes):
                    kind: str | None = "vote"
                elif is_engines_rule and vote in multimode(voters):
                    continue
                else:
                    chains = chains or _Chains(self, queries, draw)
                    kind = chains.fault(query, vote)
                if kind:
                    finding = Finding(
                        kind,
                        f"member {member} votes {quoted(vote)}, which {_REASONS[kind]}",
                        number,
                        point=queries[query],
                        returned={"vote": [vote]},
                        expected={
                            "vote": multimode(voters),
                            "chain": rows,
                            "its labels": voters,
                            "features": draw.features,
                        },
                    )
                    unproved.setdefault(query, finding)
                    if finding.is_failure:
                        del unfailed[query], unproved[query]
                        yield finding
        yield from unproved.values()

    def alternatives(self, suspect: int) -> Iterator[Change]:
        yield from WRONG_ORIGINS
        for words, fields in _MISTAKES.items():
            yield Change(words, undo=partial(_mistaken, fields))
        yield from self.other_metrics(suspect)


# The usual mistakes, each as the fields of the ensemble that it amounts to.
_MISTAKES: dict[str, Callable[[VotesCheck], dict[str, Any]]] = {
    "if only the first link votes": lambda _: {"k": 1},
    "if a row that was drawn twice counts once": lambda check: {
        "members": [Draw(sorted(set(rows)), features) for rows, features in check.members]
    },
    "if every member uses all the features": lambda check: {
        "members": [Draw(rows, [*range(len(check.points[0]))]) for rows, _ in check.members]
    },
    "if every member uses all the rows": lambda check: {
        "members": [Draw([*range(len(check.points))], features) for _, features in check.members]
    },
    "if the chains have k - 1 links": lambda check: {"k": check.k - 1},
    "if the chains have k + 1 links": lambda check: {"k": check.k + 1},
    "if the votes are [member][query]": lambda check: {"answer": list(zip(*check.answer))},
}


def _mistaken(
    fields: Callable[[VotesCheck], dict[str, Any]], check: VotesCheck
) -> VotesCheck | None:
    other = replace(check, **fields(check))
    is_legal = 0 < other.k <= min(len(rows) for rows, _ in other.members)
    return other if is_legal and len(other.answer) == len(check.answer) else None


class _Chains:
    """The legal chains in one member's sample."""

    def __init__(self, check: VotesCheck, queries: Points, draw: Draw) -> None:
        def seen(point: Point) -> Point:
            return tuple(map(point.__getitem__, draw.features))

        places: dict[Point, Counter[Any]] = defaultdict(Counter)
        for row in draw.rows:
            places[seen(check.points[row])][check.labels[row]] += 1
        self._labels = list(places.values())
        self._sizes = [labels.total() for labels in self._labels]
        self._k, self._origin = check.k, check.origin
        # Each place is a query too, under its own index. The real queries come after.
        origins, metric = [*places, *map(seen, queries)], check.truth.batch.metric
        self._judge = Judge(Truth.of([*places], origins, check.k, metric), check.claim)
        self._near: dict[tuple[int, bool], list[Measure]] = {}

    def fault(self, query: int, vote: Any) -> str | None:
        """The kind of finding on this vote, if there is one."""
        start = len(self._sizes) + query
        if (strictly := self._wins(start, vote, True)) is True:
            return None
        if (loosely := self._wins(start, vote, False)) is False:
            return "vote"
        return "coarse" if loosely and strictly is False else "undecided"

    def _contenders(self, origin: int, is_strict: bool) -> list[Measure]:
        """The places that may follow this one. If strict, no error may be material."""
        if (origin, is_strict) not in self._near:
            near = self._judge.contenders([origin])[origin]
            self._near[origin, is_strict] = (
                self._judge.narrowed(origin, near) if is_strict else near
            )
        return self._near[origin, is_strict]

    def _wins(self, start: int, vote: Any, is_strict: bool) -> bool | None:
        """Whether the vote wins on some chain; None if there are too many to tell."""
        search = partial(self._search, start, vote, is_strict)
        found = search(set(range(len(self._sizes))), 4 * self._k)
        return search(self._reachable(start, is_strict), _STEPS) if found is None else found

    def _search(
        self, start: int, vote: Any, is_strict: bool, reachable: set[int], steps: int
    ) -> bool | None:
        """Depth first, trying places that hold the vote's label before the others."""
        stack: list[tuple[int, ...]] = [()]
        seen, labels = set(), sum(map(self._labels.__getitem__, reachable), Counter[Any]())
        while stack and (steps := steps - 1):
            path = stack.pop()
            visits, left = Counter(path), self._k - len(path)
            pools = [(self._labels[place], count) for place, count in visits.items()]
            if not left:
                if _can_win(vote, pools):
                    return True
                continue
            link = self._origin(path)
            near = self._contenders(start if link is None else link, is_strict)
            options = may_be_next([m for m in near if visits[m.index] < self._sizes[m.index]])
            if len(options) > 1:
                # Give up here if the vote loses even with a free choice of the other links.
                unused = labels.copy()
                for each, count in pools:
                    unused -= each if count == each.total() else Counter()
                if not _can_win(vote, [*pools, (unused, left)]):
                    continue
            for place in sorted(options, key=lambda each: self._labels[each][vote] > visits[each]):
                longer = (*path, place)
                if (state := (self._origin(longer), *sorted(longer))) not in seen:
                    seen.add(state)
                    stack.append(longer)
        return None if stack else False

    def _reachable(self, start: int, is_strict: bool) -> set[int]:
        """Places that include all those on any legal chain."""
        reached: set[int] = set()
        for visited in range(self._k):
            for origin in [start, *reached]:
                # One of the first `visited + 1` points is unvisited, and no link is farther.
                near = self._contenders(origin, is_strict)
                tops = sorted(m.latest() for m in near for _ in range(self._sizes[m.index]))
                reached.update(m.index for m in near if m.earliest() <= tops[visited])
        return reached


def _can_win(vote: Any, pools: Iterable[Pool]) -> bool:
    """Whether the voters can be chosen from their pools so that no label beats this one.

    It takes every seat that it can. The others are matched to rival labels by augmenting paths.
    """
    pools = list(pools)
    total = sum(min(labels[vote], seats) for labels, seats in pools)
    seated: dict[Any, list[int]] = defaultdict(list)  # for each rival, the pools of its voters

    def seat(pool: int, tried: set[Any]) -> bool:
        for rival, count in pools[pool][0].items():
            if rival not in tried and seated[rival].count(pool) < count:
                tried.add(rival)
                if len(seated[rival]) < total:
                    seated[rival].append(pool)
                    return True
                for place, other in enumerate(seated[rival]):
                    if seat(other, tried):
                        seated[rival][place] = pool
                        return True
        return False

    vacant = (i for i, (labels, seats) in enumerate(pools) for _ in range(seats - labels[vote]))
    return all(seat(pool, {vote}) for pool in vacant)
