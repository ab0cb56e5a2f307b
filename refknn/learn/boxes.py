"""Nearest points in many small samples of one table, without an index for each sample.

A set of rows is a big integer with one bit for each row. For each feature and each of some radii,
a *window* holds the rows whose value may be within that radius of a given value. ANDing the
windows of a sample's features with the sample's own rows gives a box. No Lp distance is less
than the largest gap, so the box for a radius holds every point within that distance.
A *ladder* lists the windows around one value by rising radius, and a *rung* is a position in it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from math import inf
from operator import or_
from typing import Any

from refknn.inputs.points import Points
from refknn.metrics import Metric
from refknn.metrics.metric import HUGE
from refknn.search.neighbors import tied_groups

_MAX_FEATURES = 8  # with more, a box holds most of the points
_MAX_DIMENSION = 72  # each feature's windows take megabytes; the root of 72 still rounds to 8
_MAX_RUNGS = 64
_FEW = 4  # A search starts with a box that has about this many places, or fewer.
Ladder = list[int]  # a window for each radius


class Windows:
    """One feature's windows. Its values are cut into cells, and each cell has one ladder."""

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
            starts = [bisect_left(self._cuts, low - r) for r in self._radii]
            stops = [bisect_right(self._cuts, high + r) for r in self._radii]
            windows = {
                (a, b): self._before[2 * b + 1] ^ self._before[2 * a]
                for a, b in set(zip(starts, stops))
            }
            self._ladders[cell] = list(map(windows.__getitem__, zip(starts, stops)))
        return self._ladders[cell]


class Boxes:
    """Finds the nearest of a set of places, for floats in few features under an Lp distance."""

    @staticmethod
    def suit(points: Points, queries: Points, metric: Metric, features: int) -> bool:
        """Whether boxes are right for this work, and likely to be quicker than an index."""
        is_right = metric.is_lp and points.all_floats and queries.all_floats
        is_small = len(points) <= 100_000 and len(points[0]) <= _MAX_DIMENSION
        return is_right and is_small and features <= _MAX_FEATURES

    def __init__(self, columns: Sequence[Sequence[Any]], rows: int, metric: Any) -> None:
        """Each column has the values of this many training rows, and then those of the queries."""
        self._columns, self._rows = columns, rows
        self._radii = _radii([column[:rows] for column in columns])
        self._ladders: dict[int, list[Ladder]] = {}
        self._metric = metric

    def _ladders_of(self, axis: int) -> list[Ladder]:
        if axis not in self._ladders:
            column = self._columns[axis]
            windows = Windows(column[: self._rows], self._radii)
            self._ladders[axis] = list(map(cache(windows.ladder), column))
        return self._ladders[axis]

    def search(self, features: list[int], places: list[Any]) -> Callable[[int, int], list[int]]:
        """The search of these places, which are the columns seen through these features."""
        by_feature = list(map(self._ladders_of, features))
        radii, metric = self._radii, self._metric
        estimate, cutoff = metric.estimate, metric.cutoff(len(features))
        rungs, last_rung = [0] * len(places), 0  # where a search from each place should start

        def nearest_places(origin: int, among: int) -> list[int]:
            """Those of a set of places that are nearest to the origin."""
            nonlocal last_rung
            point, rung, floor = places[origin], rungs[origin] or last_rung, 0
            while True:  # Look for a box with only a few places.
                box = among
                for ladders in by_feature:
                    box &= ladders[origin][rung]
                if not box:
                    rung = floor = rung + 1
                elif rung > floor and box.bit_count() > _FEW:
                    rung -= 1
                else:
                    break
            best = second = inf
            seen, nearest = 0, 0
            while True:  # Estimate its places, and then those in the box of the best one's cutoff.
                seen, box = box, box ^ seen
                while box:
                    place = box.bit_length() - 1
                    box ^= 1 << place
                    if (found := estimate(point, places[place])) < second:
                        if found < best:
                            best, second, nearest = found, best, place
                        else:
                            second = found
                if (bound := cutoff(best)) <= radii[rung]:
                    break
                box, rung = among, bisect_left(radii, bound)
                for ladders in by_feature:
                    box &= ladders[origin][rung]
            rungs[origin] = rungs[nearest] = last_rung = rung
            if second > bound:
                return [nearest]
            near = [p for p in _members(seen) if estimate(point, places[p]) <= bound]
            return tied_groups(metric, places, point, near)[0]

        return nearest_places


def _members(places: int) -> Iterator[int]:
    while places:
        yield (place := places.bit_length() - 1)
        places ^= 1 << place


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
