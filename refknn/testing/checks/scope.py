"""Which points may answer each query, what the answer calls them, and which are truly nearest."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Self

from refknn.inputs.errors import InvalidType, InvalidValue, Option
from refknn.inputs.points import as_among, as_integer, as_sequence
from refknn.metrics import Metric
from refknn.search.batches import Batch, Question
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks.judge import (
    Judge,
    Truth,
    conventions,
    spread_out,
    true_distances,
    true_ranks,
)
from refknn.testing.checks.rows import (
    Row,
    Wrong,
    as_indices,
    is_sentinel,
    legal_indices,
    whole_number,
)
from refknn.testing.claims import Claim
from refknn.testing.reports import counted
from refknn.testing.rounding import rounding_of

_POINTS_TO_REPAY_A_BOUND = 1000  # for each neighbour whose exact distance the bound needs
_MINUS_ONE = 2**32 - 1, 2**64 - 1  # in unsigned types


@dataclass
class Scope:
    """The searches of one check. They are kept, since a diagnosis judges the answer again."""

    batch: Batch
    count: int  # of the points, which may be none
    k: int = 1
    ids: Sequence[int] | None = None
    index_of: Mapping[int, int] | None = None  # by id
    removed: frozenset[int] = frozenset()
    among: Sequence[frozenset[int] | None] | None = None
    exclusion: Callable[[int], int | None] | None = None  # in place of the batch's
    candidates: Callable[[int], Iterable[int]] | None = None  # a query's, in place of any search
    _nearest: Truth = field(default_factory=dict, init=False)
    _balls: dict[tuple[int, float], list[Neighbor]] = field(default_factory=dict, init=False)
    _distances: dict[int, dict[int, float]] = field(default_factory=dict, init=False)

    def named(self, ids: Any, removed: Any, claim: Claim) -> Self:
        """The scope in which the points go by the caller's ids, if there are any."""
        gone = frozenset(() if removed is None else _integers(removed, "removed"))
        if ids is None:
            if gone:
                raise InvalidValue(Option("removed"), " needs ", Option("ids"))
            return self
        if claim.index_base:
            raise InvalidValue(Option("index_base", 1), " has no meaning with ", Option("ids"))
        names = _integers(as_sequence(ids, "ids", "integers"), "ids")
        index_of = {name: index for index, name in enumerate(names)}
        if not len(names) == len(index_of) == self.count:
            raise InvalidValue.of("ids", ids, f"it must hold {self.count} distinct integers")
        return replace(self, ids=names, index_of=index_of, removed=gone.difference(names))

    def filtered(self, among: Any) -> Self:
        """The scope in which each query is limited to some indices or ids, or by None to all."""
        if among is None:
            return self
        filters = as_sequence(_listed(among), "among", "filters")
        if len(filters) != len(self.batch.queries):
            found = counted(len(filters), "filter")
            asked = counted(len(self.batch.queries), "query", "queries")
            raise InvalidValue(Option("among"), f" has {found} for {asked}")
        read: dict[int, frozenset[int] | None] = {id(None): None}  # queries often have one filter
        for number, given in enumerate(filters):
            if id(given) not in read:
                read[id(given)] = self._as_filter(given, f"among[{number}]")
        return replace(self, among=[read[id(given)] for given in filters])

    def _as_filter(self, given: Any, place: str) -> frozenset[int] | None:
        if (index_of := self.index_of) is None:
            return as_among(given, self.count, place)
        return frozenset(index_of[name] for name in _integers(given, place) if name in index_of)

    def under(self, metric: Metric) -> Self:
        """The same scope under another metric."""
        return replace(self, batch=self.batch.with_metric(metric))

    def judge(self, claim: Claim) -> Judge:
        """A judge that calls the points what the answer does."""
        return Judge(self.batch, claim, self.ids)

    def excluded(self, number: int) -> int | None:
        """The index that this query leaves out."""
        return (self.exclusion or self.batch.excluded)(number)

    def filter(self, number: int) -> frozenset[int] | None:
        """The indices that this query is limited to, if it is."""
        return self.among[number] if self.among else None

    def allows(self, number: int, index: int | None) -> bool:
        """Whether this point may be in this query's row."""
        among = self.filter(number)
        return index not in (None, self.excluded(number)) and (among is None or index in among)

    def places(self, number: int) -> int:
        """The length of the right row: k, or the number of points available if that is less."""
        among, excluded = self.filter(number), self.excluded(number)
        if among is None:
            return min(self.k, self.count - (excluded is not None))
        return min(self.k, len(among) - (excluded in among))

    def sample(self, number: int, count: int) -> Sequence[int]:
        """Some points that pass this query's filter. Each query gets others."""
        among = self.filter(number)
        return spread_out(range(self.count) if among is None else sorted(among), count, number)

    def legal_indices(self, number: int, row: Row, base: int) -> list[int]:
        """The row's indices, counted from 0, if each is allowed and none is repeated."""
        for rank, value in enumerate(row.indices if self.removed else ()):
            if (name := whole_number(value)) in self.removed:
                raise Wrong("index", f"id {name} has been removed", rank=rank)
        indices = legal_indices(row, self.count, base, self.excluded(number), self.index_of)
        if (among := self.filter(number)) is not None and not among.issuperset(indices):
            rank = next(rank for rank, index in enumerate(indices) if index not in among)
            message = f"point {whole_number(row.indices[rank])} does not pass the filter"
            raise Wrong("filter", message, rank=rank)
        return indices

    def usable_indices(self, number: int, row: Row, base: int) -> set[int]:
        """The allowed points among the row's first k, whatever else it holds."""
        found = as_indices(row.indices[: self.k], self.count, base, self.index_of)
        return {index for index in found if index is not None and self.allows(number, index)}

    def unpadded(self, number: int, row: Row, claim: Claim) -> Row:
        """The row without the padding at its end."""
        if len(row.distances or ()) > len(row.indices):
            return row
        end = len(row.indices)
        while end and self._is_padding(number, row, end - 1, claim):
            end -= 1
        return Row(row.indices[:end], row.distances and row.distances[:end], row.errors)

    def _is_padding(self, number: int, row: Row, rank: int, claim: Claim) -> bool:
        (index,) = as_indices([row.indices[rank]], self.count, claim.index_base, self.index_of)
        name = whole_number(row.indices[rank])
        if index is not None or name in self.removed:
            return False
        if row.distances and rank < len(row.distances):
            return is_sentinel(row.distances[rank], claim.floats)
        # An approximate row may stop anywhere, so nothing else would show a junk id to be wrong.
        if claim.min_recall is not None and rank < self.places(number):
            return name is None or name < claim.index_base or name in _MINUS_ONE
        return True

    def distances(self, number: int, indices: Iterable[int]) -> dict[int, float]:
        """The reported distance of each of these points."""
        known, indices = self._distances.setdefault(number, {}), list(indices)
        if others := [index for index in indices if index not in known]:
            known |= true_distances(self.batch, number, others)
        return {index: known[index] for index in indices}

    def is_defined(self, number: int, neighbor: Neighbor) -> bool:
        """Whether the metric's formula gives this point a distance, and not 0/0."""
        return not conventions(self.batch, number, *neighbor)

    def nearest(self, rows: Mapping[int, Row], base: int) -> Truth:
        """The nearest points to each row's query, up to the k-th that has a defined distance."""
        asked = {
            number: self._question(number, self.k, self._bound(number, row, base))
            for number, row in rows.items()
            if number not in self._nearest
        }
        while asked:
            self._nearest |= self._answers(asked)
            asked = {
                number: self._question(number, 4 * question.k)
                for number, question in asked.items()
                if question.k == len(self._nearest[number]) and self._needs_more(number)
            }
        return {number: self._nearest[number] for number in rows}

    def _bound(self, number: int, row: Row, base: int) -> float:
        """A bound on the k-th distance, from which a search can start: any k points give one."""
        if self.candidates or self.count < _POINTS_TO_REPAY_A_BOUND * self.k:
            return math.inf
        indices = self.usable_indices(number, row, base)
        return max(self.distances(number, indices).values()) if len(indices) == self.k else math.inf

    def _needs_more(self, number: int) -> bool:
        if sum(self.is_defined(number, neighbor) for neighbor in self._nearest[number]) >= self.k:
            return False
        query = self.batch.queries[number]  # if it has 0/0 even with ones, it has with every point
        return not rounding_of(self.batch.metric).conventions(query, (1.0,) * len(query))

    def within(self, radii: Mapping[int, float]) -> Truth:
        """The points within a radius of some of the queries."""
        new = [ball for ball in radii.items() if ball not in self._balls]
        found = self._answers({n: self._question(n, None, radius) for n, radius in new})
        self._balls |= zip(new, found.values())
        return {number: self._balls[number, radius] for number, radius in radii.items()}

    def _question(self, number: int, k: int | None, radius: float = math.inf) -> Question:
        query, among = self.batch.queries[number], self.filter(number)
        return Question(query, self.excluded(number), k, radius=radius, among=among)

    def _answers(self, asked: dict[int, Question]) -> Truth:
        if self.candidates:
            return {
                n: self._ranked(n, self.candidates(n), question) for n, question in asked.items()
            }
        found: Truth = {number: [] for number in asked}
        possible = [number for number in asked if self.places(number)]
        found |= zip(possible, self.batch.answers([asked[number] for number in possible]))
        for number, row in found.items():
            self._distances.setdefault(number, {}).update(row)
        return found

    def _ranked(self, number: int, indices: Iterable[int], question: Question) -> list[Neighbor]:
        true = self.distances(number, {index for index in indices if self.allows(number, index)})
        limit = min([question.radius, *sorted(true.values())[: question.k or len(true)][-1:]])
        near = [index for index in true if true[index] <= limit]
        # Rounding never reverses an order, so only equal floats need their exact distances.
        has_ties = len({true[index] for index in near}) < len(near)
        ranks = true_ranks(self.batch, number, near) if has_ties else true
        near.sort(key=lambda index: (ranks[index], index))
        return [Neighbor(index, true[index]) for index in near[: question.k]]


def as_scope(
    points: Any,
    queries: Any,
    k: Any,
    metric: Metric,
    executor: Executor | None,
    progress: Progress | None,
) -> Scope:
    """The scope of all the points, by their indices. There may be none, or fewer than k."""
    is_empty = isinstance(points, Sized) and not hasattr(points, "toarray") and not len(points)
    if is_empty and queries is not None:
        points = queries  # a batch needs points, but these are never searched
    batch = Batch(points, queries, metric, executor, progress)
    return Scope(batch, 0 if is_empty else batch.count, as_integer(k, "k", 1))


def _listed(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else values


def _integers(values: Any, place: str) -> list[int]:
    values = _listed(values)
    if not isinstance(values, Iterable):
        raise InvalidType.of(place, values, "it must be a collection of integers")
    return [n if type(n) is int else as_integer(n, f"an item of {place}", -(2**63)) for n in values]
