"""The one question that a chain asks of a sample: which unvisited point is nearest?

Rows that coincide in a member's features are one *place*, and so is each query. Members with the
same features see the same places, so they use one search, and each passes it the set of places
that it drew. A set of places is a big integer with one bit for each.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count, groupby
from math import inf
from operator import eq
from typing import TypeVar

from refknn.inputs.packed import bit_mask
from refknn.inputs.points import Coordinate, Point, Points, as_points
from refknn.learn.boxes import Boxes
from refknn.learn.draws import Draw
from refknn.metrics import Metric
from refknn.search.choice import best_index
from refknn.search.filters.shortlist import Question

T = TypeVar("T")
Outcome = Callable[[tuple[int, ...]], T | None]  # of the links so far; None if more are needed
# Given a place and a set of places, it lists those in the set that tie as the nearest.
NearestPlaces = Callable[[int, int], list[int]]

_MAX_COUNTED = 30_000  # rows in a CountedSample, whose memory grows with the square of this
_MANY_MEMBERS = 12  # with the same features; remembering each place's neighbours then beats boxes


class Chains:
    """Training rows, the queries to put to samples of them, and the length of a chain."""

    def __init__(self, points: Points, queries: Points, metric: Metric, k: int) -> None:
        self.points, self.queries, self.metric, self.k = points, queries, metric, k

    @cached_property
    def columns(self) -> list[Point]:
        """Each feature's values: the rows', and then the queries'."""
        columns = zip(*self.points, *self.queries)
        if self.metric.name == "jaccard":  # It sees only zeros, so many more rows coincide.
            return [tuple(map(bool, column)) for column in columns]
        return list(columns)

    @cached_property
    def boxes(self) -> Boxes:
        """The windows on those columns."""
        return Boxes(self.columns, len(self.points), self.metric)


class View:
    """The rows and queries as some members see them, through the features that they share."""

    def __init__(self, chains: Chains, members: list[Draw]) -> None:
        features, rows, self.is_lp = members[0].features, len(chains.points), chains.metric.is_lp
        places: list[Point] = list(zip(*(chains.columns[axis] for axis in features)))
        first_row: dict[Point, int] = {}
        self.place_of = place_of = list(map(first_row.setdefault, places, count()))
        self.query_places, self.k = place_of[rows:], chains.k
        suit_boxes = Boxes.suit(chains.points, chains.queries, chains.metric, len(features))
        if suit_boxes and len(members) < _MANY_MEMBERS:
            self.nearest_places = chains.boxes.search(features, places)
        else:
            drawn = {place_of[row] for row in set().union(*(member.rows for member in members))}
            self.nearest_places = _search_by_index(chains, places, sorted(drawn))
        everywhere = bit_mask(map(eq, reversed(place_of[:rows]), reversed(range(rows))))
        # A place that is nearest in the whole table is so in every sample that has it.
        likely = dict.fromkeys(self.query_places, -1)  # No sample has the place -1.
        for origin in likely:
            if origin < rows and self.is_lp:
                likely[origin] = origin
            elif len(members) > 1 and len(found := self.nearest_places(origin, everywhere)) == 1:
                likely[origin] = found[0]
        self.likely_places = [likely[origin] for origin in self.query_places]


def _search_by_index(chains: Chains, places: list[Point], drawn: list[int]) -> NearestPlaces:
    """A search under any metric, which remembers each origin's neighbours among some places."""
    points = as_points([places[place] for place in drawn])
    index = best_index(points, chains.metric, len(chains.queries) * chains.k)
    known: dict[int, list[list[int]]] = {}

    def nearest_places(origin: int, among: int) -> list[int]:
        groups = known.get(origin, [])
        while True:
            for group in groups:
                if found := [place for place in group if among >> place & 1]:
                    return found
            k = min(len(drawn), 4 + 2 * sum(map(len, groups)))
            tied = index.groups(Question(places[origin], None, k, True, inf, None))
            groups = known[origin] = [[drawn[i] for i in group] for group in tied]

    return nearest_places


class Sample(ABC):
    """One member's points, known by their positions in its draw."""

    k: int
    place_at: list[int]  # the place of each position
    query_places: Sequence[int]

    @abstractmethod
    def nearest_unvisited(self, origin: int, visited: Sequence[int]) -> int:
        """The position nearest to a place, apart from those visited. A tie goes to the lowest."""

    def first_links(self, queries: list[int]) -> list[int]:
        """The position nearest to each of the queries with these numbers."""
        return [self.nearest_unvisited(self.query_places[query], ()) for query in queries]

    def links(self, query: int, rule: str) -> list[int]:
        """The chain of the query with this number or, by the rule "nearest", its neighbours."""
        positions, k = range(len(self.place_at)), self.k
        (links,) = self.follow([query], rule, positions, lambda at: at if len(at) == k else None)
        return list(links)

    def follow(
        self, queries: list[int], rule: str, value_at: Sequence[int], outcome: Outcome[T]
    ) -> list[T]:
        """Follow each query's links until the values at them have an outcome."""
        nearest, place_at, is_chain = self.nearest_unvisited, self.place_at, rule == "chain"
        by_first_link: list[T | None] = [None] * len(place_at)  # A chain depends on nothing else.
        outcomes = []
        for query, link in zip(queries, self.first_links(queries)):
            if (found := by_first_link[link]) is None:
                links = [link]
                values: tuple[int, ...] = (value_at[link],)
                while (found := outcome(values)) is None:
                    origin = place_at[link] if is_chain else self.query_places[query]
                    links.append(link := nearest(origin, links))
                    values += (value_at[link],)
                by_first_link[links[0]] = found if is_chain else None
            outcomes.append(found)
        return outcomes


class SearchedSample(Sample):
    """A sample that uses the search of a view."""

    def __init__(self, view: View, rows: list[int]) -> None:
        self._view, self.query_places, self.k = view, view.query_places, view.k
        place_of = view.place_of
        self.place_at = place_at = [place_of[row] for row in rows]
        # The positions of a place's copies, as a linked list that ends in -1.
        first_copy, next_copy = [-1] * len(place_of), [-1] * len(rows)
        digits, one = bytearray(b"0") * len(place_of), ord("1")
        for position, place in zip(reversed(range(len(rows))), reversed(place_at)):
            next_copy[position] = first_copy[place]
            first_copy[place] = position
            digits[place] = one
        self._first_copy, self._next_copy, self._drawn = first_copy, next_copy, int(digits[::-1], 2)

    def first_links(self, queries: list[int]) -> list[int]:
        """The position nearest to each query. Most come from one search for all the members."""
        first_copy, likely = self._first_copy, self._view.likely_places
        nearest, origins = self.nearest_unvisited, self.query_places
        return [
            link if (link := first_copy[likely[query]]) >= 0 else nearest(origins[query], ())
            for query in queries
        ]

    def nearest_unvisited(self, origin: int, visited: Sequence[int]) -> int:
        position, next_copy, unvisited = self._first_copy[origin], self._next_copy, self._drawn
        while position in visited:
            position = next_copy[position]
        if position >= 0 and self._view.is_lp:  # Only a copy is at distance 0.
            return position
        for position in visited:  # Copies are visited in order, so the last one ends its place.
            if next_copy[position] < 0:
                unvisited ^= 1 << self.place_at[position]
        lowest = len(next_copy)
        for place in self._view.nearest_places(origin, unvisited):
            position = self._first_copy[place]
            while position in visited:
                position = next_copy[position]
            if position < lowest:
                lowest = position
        return lowest


class CountedSample(Sample):
    """A sample under the Hamming distance, where many points tie. Here a place is just a row.

    It counts the equal coordinates of all its positions at once. The counts are in binary, with
    each digit held as the set of positions that have a 1 there.
    """

    def __init__(self, chains: Chains, member: Draw) -> None:
        self.k, self.place_at = chains.k, member.rows
        self.query_places = range(len(chains.points), len(chains.points) + len(chains.queries))
        self._everywhere = (1 << len(member.rows)) - 1
        self._features: list[tuple[Point, dict[Coordinate, int]]] = []
        for column in map(chains.columns.__getitem__, member.features):
            positions_with: dict[Coordinate, int] = {}
            for position, value in enumerate(map(column.__getitem__, member.rows)):
                positions_with[value] = positions_with.get(value, 0) | 1 << position
            self._features.append((column, positions_with))

    def nearest_unvisited(self, origin: int, visited: Sequence[int]) -> int:
        digits = [0] * len(self._features).bit_length()
        for column, positions_with in self._features:
            carry, i = positions_with.get(column[origin], 0), 0
            while carry:
                digits[i], carry, i = digits[i] ^ carry, digits[i] & carry, i + 1
        best = self._everywhere
        for position in visited:
            best ^= 1 << position
        for digit in reversed(digits):  # Keep the positions with the greatest count.
            best = best & digit or best
        return (best & -best).bit_length() - 1


def samples(chains: Chains, members: Sequence[Draw]) -> Iterator[Sample]:
    """Each member's sample. Consecutive members with the same features share one view."""
    for _, run in groupby(members, key=lambda member: member.features):
        alike = list(run)
        if chains.metric.name == "hamming" and all(len(m.rows) <= _MAX_COUNTED for m in alike):
            yield from (CountedSample(chains, member) for member in alike)
        else:
            view = View(chains, alike)
            yield from (SearchedSample(view, member.rows) for member in alike)
