"""The one question that a chain asks of a sample: which unvisited point is nearest?

Rows that coincide in a member's features are one *place*, and so is each query. Members with the
same features see the same places, so they use one search, and each passes it the set of places
that it drew. A set of places is a big integer with one bit for each.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count, groupby

from refknn.inputs.points import Point, Points, as_points
from refknn.learn.boxes import Boxes
from refknn.learn.draws import Draw
from refknn.metrics import Metric
from refknn.search.batches import best_index
from refknn.spec import exnrule

# Of a place and a set of places: those of the set that tie as the nearest to the place.
NearestPlaces = Callable[[int, int], list[int]]

_MANY_MEMBERS = 12  # with the same features; remembering each place's neighbours then beats boxes


class Table:
    """Training rows, the queries to put to samples of them, and the length of a chain."""

    def __init__(self, points: Points, queries: Points, metric: Metric, k: int) -> None:
        self.points, self.queries, self.metric, self.k = points, queries, metric, k

    @cached_property
    def columns(self) -> list[Point]:
        """Each feature's values: the rows', and then the queries'."""
        return list(zip(*self.points, *self.queries))

    @cached_property
    def boxes(self) -> Boxes:
        """The windows on those columns."""
        return Boxes(self.columns, len(self.points), self.metric)


class View:
    """A table as some members see it, through the features that they have in common."""

    def __init__(self, table: Table, members: list[Draw]) -> None:
        features = members[0].features
        self.places: list[Point] = list(zip(*(table.columns[axis] for axis in features)))
        first_row: dict[Point, int] = {}
        self.place_of = list(map(first_row.setdefault, self.places, count()))
        self.query_places = self.place_of[len(table.points) :]
        self.nearest_places: NearestPlaces
        searches = len(table.queries) * table.k
        if len(members) < _MANY_MEMBERS and Boxes.suit(
            table.points, table.queries, table.metric, len(features)
        ):
            self.nearest_places = table.boxes.search(features, self.places)
        else:
            rows = set().union(*(member.rows for member in members))
            self._drawn = sorted(set(map(self.place_of.__getitem__, rows)))
            drawn = as_points([self.places[place] for place in self._drawn])
            self._index = best_index(drawn, table.metric, searches)
            self._groups: dict[int, list[list[int]]] = {}
            self.nearest_places = self._nearest_by_index

    def _nearest_by_index(self, origin: int, among: int) -> list[int]:
        groups = self._groups.get(origin, [])
        while True:
            for group in groups:
                if found := [place for place in group if among >> place & 1]:
                    return found
            more = min(len(self._drawn), 4 + 2 * sum(map(len, groups)))
            tied = self._index.tied_groups(self.places[origin], more)
            groups = self._groups[origin] = [[self._drawn[i] for i in group] for group in tied]


class Sample:
    """One member's points, known by their positions in its draw."""

    def __init__(self, view: View, rows: list[int]) -> None:
        self._view = view
        self._place_at = place_at = list(map(view.place_of.__getitem__, rows))
        # The positions of a place's copies, as a linked list that ends in -1.
        first_copy, next_copy = [-1] * len(view.places), [-1] * len(rows)
        digits, one = bytearray(b"0") * len(view.places), ord("1")
        for position in reversed(range(len(rows))):
            place = place_at[position]
            next_copy[position], first_copy[place] = first_copy[place], position
            digits[place] = one
        self._first_copy, self._next_copy, self._drawn = first_copy, next_copy, int(digits[::-1], 2)

    def links(self, query: int, rule: str) -> Iterator[int]:
        """The chain of the query with this number or, by the rule "nearest", its neighbours."""
        start, nearest = self._view.query_places[query], self._nearest_unvisited
        if rule == "chain":
            return exnrule.links(self._place_at, start, nearest)
        return exnrule.links(self._place_at, start, lambda _, visited: nearest(start, visited))

    def _nearest_unvisited(self, origin: int, visited: list[int]) -> int:
        view, unvisited = self._view, self._drawn
        for position in visited:  # Copies are visited in order, so the last one ends its place.
            if self._next_copy[position] < 0:
                unvisited ^= 1 << self._place_at[position]
        found = view.nearest_places(origin, unvisited)
        if len(found) == 1:
            return self._unvisited_copy(found[0], visited)
        return min(self._unvisited_copy(place, visited) for place in found)

    def _unvisited_copy(self, place: int, visited: list[int]) -> int:
        position = self._first_copy[place]
        while position in visited:
            position = self._next_copy[position]
        return position


def samples(table: Table, members: Sequence[Draw]) -> Iterator[Sample]:
    """Each member's sample. Members in a row that have the same features use one view."""
    for _, run in groupby(members, key=lambda member: member.features):
        view = View(table, alike := list(run))
        yield from (Sample(view, member.rows) for member in alike)
