"""Recall, for approximate indexes: the fraction of an exact answer that came back.

A pooled figure can hide a kind of search that always goes wrong, so each kind is held to the
minimum by itself. The checks, the stores and the suite all do that here.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from refknn.testing.checks.judge import Judge, Measure
from refknn.testing.checks.rows import Row, usable_indices
from refknn.testing.checks.truth import Truth
from refknn.testing.reports import Finding, Recall, counted

_SELECTIVE = 10  # a filter is selective if it allows at most one point in this many
_SHORT_FILTER = 50  # ids; many stores scan a short filter, and err only on longer ones
_LARGE = 1000  # points; a fixed limit on candidates shows only in a store larger than the limit
_CHANCE = 0.001  # that a kind of search fails although its true recall is the minimum
_ONE_ID = "with a filter of one id"


class SearchRecall(NamedTuple):
    """The recall of one search, and what decides its kind."""

    hits: int
    places: int
    excused: int = 0  # misses that rounding could explain, although they are material
    traits: tuple[str, ...] = ()  # none if all its distances are 0/0
    points: int = 0
    k: int = 0

    @property
    def kinds(self) -> list[str]:
        """The kinds that it counts towards."""
        if self.points <= 4 * self.k:  # then any index has high recall
            one_id = [trait for trait in self.traits if trait == _ONE_ID]
            return ["with k at least a quarter of the points", *one_id]
        if self.points <= _LARGE:
            return list(self.traits)
        return [*self.traits, *(f"{trait}, among over {_LARGE:,} points" for trait in self.traits)]


def search_recall(judge: Judge, number: int, row: Row) -> SearchRecall:
    """The recall of one row, where an error that is not material counts as a tie."""
    truth = judge.truth
    if truth.is_undefined(number):
        return SearchRecall(0, 0)
    nearest, k = truth.nearest([number])[number], truth.ks[number]
    returned = usable_indices(judge, number, row)
    wanted = returned.union(truth.defined(number, nearest))  # any other may be left out
    best = [index for index in nearest if index in wanted][:k]
    missed, others = set(best) - returned, returned.difference(best)
    tied = excused = 0
    if missed and others:
        measures = judge.measures(number, missed | others)
        if excused := _stand_ins(measures, missed):
            tied = _stand_ins(judge.narrowed(number, measures), missed)
    hits, traits = len(best) - len(missed) + tied, _traits(truth, number, best)
    return SearchRecall(hits, len(best), max(0, excused - tied), traits, truth.count, k)


def _stand_ins(measures: list[Measure], missed: set[int]) -> int:
    """How many of the missed points can each be paired with another point that ties with it."""
    starts = sorted(m.earliest() for m in measures if m.index not in missed)
    paired = 0
    for end in sorted(m.latest() for m in measures if m.index in missed):
        if paired < len(starts) and starts[paired] <= end:
            paired += 1
    return paired


def _traits(truth: Truth, number: int, best: list[int]) -> tuple[str, ...]:
    among = truth.filter(number)
    if among is None:
        traits = ["with no filter"]
    elif len(among) == 1:
        traits = [_ONE_ID]
    elif _SELECTIVE * len(among) <= truth.count:
        traits = ["with a selective filter"]
        if len(among) > _SHORT_FILTER:
            traits.append(f"with a selective filter of over {_SHORT_FILTER} ids")
    else:
        traits = ["with a loose filter"]
    if truth.batch.queries[number] in map(truth.batch.point, best):
        traits.append("for a stored point")
    if truth.discarded > truth.count:
        traits.append("after most points were removed or replaced")
    return tuple(traits)


def _by_kind(searches: Sequence[SearchRecall]) -> dict[str, list[SearchRecall]]:
    """The searches of each kind that had something to find. No two kinds have the same ones."""
    groups = defaultdict(list)
    for search in searches:
        for kind in search.kinds if search.places else ():
            groups[kind].append(search)
    return {
        kind: group
        for kind, group in sorted(groups.items())
        if not any(kind.startswith(f"{other},") and group == groups[other] for other in groups)
    }


def pooled(searches: Sequence[SearchRecall], numbers: Sequence[int]) -> Recall:
    """The recall of these searches, which have these numbers."""
    per_query = [s.hits / s.places if s.places else 1.0 if s.traits else math.nan for s in searches]
    kinds = tuple((kind, _mean(group), len(group)) for kind, group in _by_kind(searches).items())
    hits, places = sum(s.hits for s in searches), sum(s.places for s in searches)
    return Recall(hits, places, per_query, list(numbers), kinds)


def shortfalls(searches: Sequence[SearchRecall], least: float) -> Iterator[Finding]:
    """A finding if the pooled recall is too low, and one for each kind whose recall is."""
    hits, places = sum(s.hits for s in searches), sum(s.places for s in searches)
    excused = sum(search.excused for search in searches)
    if not places and len({bool(search.traits) for search in searches}) == 2:
        yield Finding("undecided", "each query has no point to find, or only distances of 0/0")
    if places and hits / places < least:
        message = f"recall is below {least}: {hits} of {places} neighbours came back"
        yield _finding(message, is_certain=(hits + excused) / places < least)
    for kind, group in low_kinds(searches, least).items():
        if len(group) < len(searches) or hits / places >= least:
            searched = f"{counted(len(group), 'search', 'searches')} {kind}"
            lenient = [search._replace(hits=search.hits + search.excused) for search in group]
            message = f"recall is below {least} in the {searched}: it is {_mean(group):.3g}"
            yield _finding(message, is_certain=_is_too_low(lenient, least))


def low_kinds(searches: Sequence[SearchRecall], least: float) -> dict[str, list[SearchRecall]]:
    """The searches of each kind whose recall is too low, the worst kind first."""
    low = [pair for pair in _by_kind(searches).items() if _is_too_low(pair[1], least)]
    return dict(sorted(low, key=lambda pair: _mean(pair[1])))


def _is_too_low(searches: Sequence[SearchRecall], least: float) -> bool:
    """Whether the mean recall is below the minimum by more than chance explains.

    Misses come together, so each search is one trial of a binomial test, with its own recall.
    """
    trials = len(searches)
    if _mean(searches) >= least or least == 1:
        return _mean(searches) < least
    successes = math.ceil(trials * _mean(searches) - 1e-9)

    def probability(count: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        return math.exp(ways + count * math.log(least) + (trials - count) * math.log1p(-least))

    return sum(map(probability, range(successes + 1))) < _CHANCE


def _mean(searches: Sequence[SearchRecall]) -> float:
    return fmean(search.hits / search.places for search in searches)


def _finding(message: str, is_certain: bool) -> Finding:
    if is_certain:
        return Finding("recall", message)
    return Finding("coarse", f"{message}; rounding could explain the misses")
