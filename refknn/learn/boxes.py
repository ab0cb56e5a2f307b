"""Nearest points in many small samples of one table, without an index for each sample.

A set of rows is a big integer with one bit a row. For each feature and each radius on a ladder,
a *window* holds the rows whose value may be within that radius of a given value. ANDing the
windows of a sample's features with the sample's own rows gives a box. No Lp distance is less
than the largest gap, so the box for a radius holds every point within that distance.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, count, pairwise
from math import inf
from operator import or_
from typing import Any

from refknn.inputs.points import Points
from refknn.metrics.metric import HUGE
from refknn.metrics.metric import Vector as Shadow
from refknn.metrics.minkowski import Lp
from refknn.search import neighbors

_MAX_FEATURES = 8  # with more, a box holds most of the points
_MAX_DIMENSION = 72  # each feature's windows take megabytes; the root of 72 still rounds to 8
_MAX_RUNGS = 64
_FEW = 4  # places in a first box
Ladder = list[int]  # a window for each radius


class Windows:
    """One feature's windows. Its values are cut into cells, and values in a cell share a ladder."""

    def __init__(self, values: Sequence[float], radii: list[float]) -> None:
        most = max(32, min(512, 2**21 // len(values)))  # keeps the ladders to a few megabytes
        ordered = sorted(set(values)) if len(set(values)) <= most else sorted(values)
        self._cuts = sorted(set(ordered[:: -(-len(ordered) // most)]))
        members = [0] * (2 * len(self._cuts) + 1)
        for row, value in enumerate(values):
            members[self._cell(value)] |= 1 << row
        self._before = list(accumulate(members, or_, initial=0))
        self._radii = radii
        self._ladders: dict[int, Ladder] = {}

    def _cell(self, value: float) -> int:
        """A number that rises with the value: odd on a cut, even between two."""
        return bisect_left(self._cuts, value) + bisect_right(self._cuts, value)

    def ladder(self, value: float) -> Ladder:
        """The windows around a value."""
        cell = self._cell(value)
        if cell not in self._ladders:
            # Rounding is monotonic, so a float that is at most high + r is at most its rounding.
            low = self._cuts[(cell - 1) // 2] if cell else -inf
            high = self._cuts[cell // 2] if cell < 2 * len(self._cuts) else inf
            spans = [(self._cell(low - r), self._cell(high + r) + 1) for r in self._radii]
            windows = {(a, b): self._before[b] ^ self._before[a] for a, b in set(spans)}
            self._ladders[cell] = [windows[span] for span in spans]
        return self._ladders[cell]


class Boxes:
    """Searches samples as `Samples` does, for floats in few features."""

    @staticmethod
    def suit(points: Points, queries: Points, features: int) -> bool:
        """Whether boxes are right for this work, and likely to be quicker."""
        is_small = len(points) <= 100_000 and len(points[0]) <= _MAX_DIMENSION
        return is_small and features <= _MAX_FEATURES and points.all_floats and queries.all_floats

    def __init__(self, points: Points, queries: Points, p: Any) -> None:
        self._metric, self._count = Lp(p), len(points)
        # Rows come first and queries last in reverse, so that place ~i is query i.
        self._columns: list[Any] = list(zip(*points, *reversed(queries)))
        self._radii = _radii([column[: self._count] for column in self._columns])
        self._ladders: dict[int, list[Ladder]] = {}
        self._features: Sequence[int] = ()
        self._estimate, self._last_rung = self._metric.estimate, 0
        self._cutoff = self._metric.cutoff(len(points[0]))

    def _ladders_of(self, axis: int) -> list[Ladder]:
        if axis not in self._ladders:
            column = self._columns[axis]
            windows = Windows(column[: self._count], self._radii)
            self._ladders[axis] = list(map(windows.ladder, column))
        return self._ladders[axis]

    def _look_through(self, features: Sequence[int]) -> None:
        """Prepare for samples with these features. Rows that coincide there count as one place."""
        self._features = features
        self._places: list[Shadow] = list(zip(*(self._columns[axis] for axis in features)))
        self._around = list(zip(*map(self._ladders_of, features)))
        first_row: dict[Shadow, int] = {}
        self._place_of = list(map(first_row.setdefault, self._places, count()))
        self._rungs = [0] * len(self._places)  # where each place's last search ended

    def search(
        self, rows: Sequence[int], features: Sequence[int]
    ) -> Callable[[int, Sequence[int]], int]:
        """The search of these rows, seen through these features."""
        if features != self._features:
            self._look_through(features)
        place_of, nearest_places = self._place_of, self._nearest_places
        place_at = list(map(place_of.__getitem__, rows))
        drawn, first_copy, next_copy = _copies(place_at, len(place_of))

        def unvisited_copy(place: int, visited: Sequence[int]) -> int:
            position = first_copy[place]
            while position in visited:
                position = next_copy[position]
            return position

        def nearest(origin: int, visited: Sequence[int]) -> int:
            place = place_at[origin] if origin >= 0 else place_of[origin]
            if first_copy[place] >= 0 and (position := unvisited_copy(place, visited)) >= 0:
                return position
            unvisited = drawn
            for position in visited:  # copies are visited in order, so the last one ends its place
                if next_copy[position] < 0:
                    unvisited ^= 1 << place_at[position]
            found = nearest_places(place, unvisited)
            if len(found) == 1:
                return unvisited_copy(found[0], visited) if visited else first_copy[found[0]]
            rivals = {unvisited_copy(other, visited): self._places[other] for other in found}
            groups = neighbors.tied_groups(self._metric, rivals, self._places[place], list(rivals))
            return groups[0][0]

        return nearest

    def _nearest_places(self, origin: int, among: int) -> list[int]:
        """Those of a set of places that estimates cannot show to be farther than another."""
        places, radii, estimate = self._places, self._radii, self._estimate
        point, ladders = places[origin], self._around[origin]
        rung = self._rungs[origin] or self._last_rung
        best, reach, floor = inf, inf, 0
        kept: list[int] = []
        while True:
            box = among
            for ladder in ladders:
                box &= ladder[rung]
            if not kept:  # still looking for a box with only a few places
                if not box:
                    rung = floor = rung + 1
                    continue
                if rung > floor and box.bit_count() > _FEW:
                    rung -= 1
                    continue
            among ^= box
            while box:
                place = box.bit_length() - 1
                box ^= 1 << place
                if (found := estimate(point, places[place])) <= reach:
                    if found < best:
                        reach = self._cutoff(found)
                        if best > reach:
                            kept = []
                        best = found
                    kept.append(place)
            if reach <= radii[rung]:
                self._rungs[origin] = self._last_rung = rung
                return kept
            rung = bisect_left(radii, reach)


def _copies(place_at: list[int], places: int) -> tuple[int, list[int], list[int]]:
    """The set of places drawn; each place's first position and each position's next, or -1."""
    first_copy, next_copy = [-1] * places, [-1] * len(place_at)
    digits, one = bytearray(b"0") * places, ord("1")
    for position in reversed(range(len(place_at))):
        place = place_at[position]
        next_copy[position], first_copy[place] = first_copy[place], position
        digits[place] = one
    return int(digits[::-1], 2), first_copy, next_copy


def _radii(columns: list[Sequence[float]]) -> list[float]:
    """A rising ladder from the data's small gaps to its wide ranges, then infinity. Any will do."""
    gaps, ranges = [], []
    for column in columns:
        values = sorted(set(column))
        if len(values) > 1:
            gaps.append(sorted(b - a for a, b in pairwise(values))[len(values) // 2 - 1])
            ranges.append(values[-1 - len(values) // 50] - values[len(values) // 50])
    radii = [min(gaps, default=1.0) * 1.001]
    while len(radii) < _MAX_RUNGS and radii[-1] < max(ranges, default=0):
        radii.append(radii[-1] * 2**0.5)
    return [min(radius, HUGE) for radius in radii] + [inf]
