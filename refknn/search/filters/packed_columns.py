"""Every point's inner product with a query at once, for about one integer addition a column.

A metric writes its balls as half-spaces, (x − c)·n + weight·lift(x) ≥ bound, where c is the centre
of the data. So this one filter serves L2, cosine and dot.

Packing. Each coordinate is rounded down to a whole number of *steps*. A column becomes one big
integer with a *lane* of two or three bytes for each point, and so do the rounded lifts. Adding two
such integers adds all their lanes. The sum is linear, so lanes may overflow on the way.

The margin. Let m be the middle of c's grid cell, and count x − m in steps as Y + e with Y whole.
Each |eᵢ| is at most 0.51, since a conversion to float32 costs under 0.01. Scale n to Q + f with Q
whole. Then (Y + e)·(Q + f) = Y·Q + e·Q + (Y + e)·f, which by Hölder and Cauchy–Schwarz is within

    0.51·‖Q‖₁ + ‖x − m‖·‖f‖

of Y·Q. The weight and the lift are rounded in the same way. The floats that compute all this are
below 2**40 wherever a point is near the bound, so a few more units cover their errors.

Reading the lanes. A constant is added so that the greatest possible value just fits in a lane. A
very low value may then wrap round, which only keeps its point, and borrow from the next lane,
which the margin allows for.
"""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, repeat
from operator import mul
from typing import Any, Self

from refknn.inputs.tables import PackedPoints
from refknn.metrics.metric import Approximations, Metric, Vector
from refknn.search.filters.shortlist import Shortlist

_ZERO = 1 << 15  # a rounded coordinate is stored as an unsigned number, with this for 0


class PackedColumns:
    """Offers a shortlist the points that may be in its half-space, the most promising first."""

    @classmethod
    def of(cls, metric: Metric, approximations: Approximations) -> Self | None:
        """The filter, if the metric has half-spaces and a sample shows that it would help."""
        vectors = approximations.vectors
        sample = vectors[:: len(vectors) // 64 + 1]
        if not sample or not all(math.hypot(*vector) < 2.0**100 for vector in sample):
            return None
        centre = tuple(sum(column) / len(sample) for column in zip(*sample))
        offsets = sorted(map(math.dist, sample, repeat(centre)))
        typical, far = offsets[len(offsets) // 2], offsets[-2]
        if not 2.0**-100 < far < 8 * typical or max(map(abs, centre)) > 32 * typical:
            return None
        return cls(metric, approximations, centre, 2 * far)

    def __init__(
        self, metric: Metric, approximations: Approximations, centre: Vector, limit: float
    ) -> None:
        self._metric, self._points, vectors = metric, approximations.points, approximations.vectors
        self._count, d = len(vectors), len(centre)
        self._width = 2 if d <= 160 else 3  # bytes in a lane
        self._ones = self._lanes(b"\1" * self._count)

        offsets, lifts = zip(*[(r := math.dist(x, centre), metric.lift(x, r)) for x in vectors])
        self._outliers = [i for i, offset in enumerate(offsets) if not offset <= limit]
        usual = next(i for i, offset in enumerate(offsets) if offset <= limit)
        rows = [i if offset <= limit else usual for i, offset in enumerate(offsets)]
        radius = max(map(offsets.__getitem__, rows))

        # The finest step at which lanes have room for the query, and coordinates fit in 16 bits.
        least_step = max(
            radius / 2 ** (4 * self._width + 1), (max(map(abs, centre)) + radius) / 32e3
        )
        exponent = math.frexp(least_step)[1]
        self._step = step = 2.0**exponent
        self._columns = self._rounded(_as_float32(vectors, self._outliers, usual), d, exponent)
        cells = [math.floor(x / step) for x in centre]
        self._cells = [cell + _ZERO for cell in cells]
        self._centre = centre
        self._shift = [cell + 0.5 - x / step for cell, x in zip(cells, centre)]  # m − c
        self._radius = radius / step + math.hypot(*self._shift)

        lifts = tuple(map(lifts.__getitem__, rows))
        self._least_lift, self._lift_step = min(lifts), (max(lifts) - min(lifts)) / 255 or 1.0
        levels = [round((lift - self._least_lift) / self._lift_step) for lift in lifts]
        self._lifts, self._most_lift = self._lanes(bytes(levels)), max(levels)

    def _lanes(self, *planes: bytes) -> int:
        """The integer whose lanes have these bytes, the least significant first."""
        data = bytearray(self._count * self._width)
        for place, plane in enumerate(planes):
            data[place :: self._width] = plane
        return int.from_bytes(data, "little")

    def _rounded(self, data: bytes, d: int, exponent: int) -> list[int]:
        """The columns of float32 values, rounded down to steps of 2**exponent, plus _ZERO.

        Each float's significand is shifted by its own exponent, one bit of the shift at a time.
        """
        ones, third, second, first = self._ones, data[1::4], data[2::4], data[3::4]
        top_bit, low_byte, greatest = _ZERO * ones, 255 * ones, (exponent + 142) * ones
        kept = [(0xFFFF >> 2**bit) * ones for bit in range(4)]
        overflow = (512 - 16) * ones
        columns = []
        for axis in range(d):
            middle = second[axis::d]
            head = self._lanes(middle, first[axis::d])  # the sign, the exponent and 7 more bits
            value = self._lanes(third[axis::d], middle) | top_bit
            shift = greatest - (head >> 7 & low_byte)
            for bit, mask in enumerate(kept):
                value ^= (value ^ value >> 2**bit & mask) & (shift >> bit & ones) * 0xFFFF
            value ^= value & (shift + overflow >> 9 & ones) * 0xFFFF  # shifted by 16 or more
            columns.append(value ^ top_bit ^ (head >> 15 & ones) * 0xFFFF)
        return columns

    def offer(self, shortlist: Shortlist) -> bool:
        """Offer every point that may be in the answer. False if the query is out of range."""
        normal, weight_and_bound = self._metric.half_space(shortlist.query, self._centre)
        length = math.hypot(*normal)
        if not 2.0**-300 < length < 2.0**300:
            return False
        unit = self._unit(normal, length, weight_and_bound(0.0)[0])
        scaled = list(map(mul, normal, repeat(self._step / unit)))
        whole = list(map(round, scaled))
        products = self._products(whole)
        errors = 0.51 * sum(map(abs, whole))
        margin = errors + self._radius * math.dist(scaled, whole) + 4
        margin += sum(map(mul, self._shift, scaled))
        greatest = self._radius * math.hypot(*whole) + errors + 4
        at_centre = sum(map(mul, self._cells, whole))

        seen, batch = set(self._outliers), shortlist.k + 2
        shortlist.offer(self._outliers, map(self._points.__getitem__, self._outliers))
        while True:  # The half-space shrinks as the shortlist's cutoff falls.
            weight, bound = weight_and_bound(shortlist.cutoff)
            scaled_weight = weight * self._lift_step / unit if self._most_lift else 0.0
            factor = round(scaled_weight)
            least = (bound - weight * self._least_lift) / unit - margin
            least -= 0.51 * (abs(scaled_weight) + self._most_lift)
            most = greatest + max(0, factor) * self._most_lift
            borrow = (most + greatest + abs(factor) * self._most_lift) / 256**self._width + 2
            lanes = products + factor * self._lifts if factor else products
            found = self._at_least(lanes, at_centre, least - borrow, math.ceil(most))
            chosen = list(islice((index for index in found if index not in seen), batch))
            shortlist.offer(chosen, map(self._points.__getitem__, chosen))
            if len(chosen) < batch:
                return True
            seen.update(chosen)
            batch *= 8

    def _unit(self, normal: Sequence[float], length: float, weight: float) -> float:
        """The value of 1 in a lane. Any is correct; this one lets few lanes wrap round."""
        d = len(normal)
        spread = self._radius * self._step * length * (1 + min(1, 5 / math.sqrt(d)))
        spread += abs(weight) * self._lift_step * self._most_lift
        # Each distinct value in the rounded normal costs an addition, so it has only some.
        coarse = self._step * length / math.sqrt(d) / (6 + d / 32)
        return max(spread / 256**self._width, coarse)

    def _products(self, whole: Sequence[int]) -> int:
        """The sum of each column times its number, by running sums in place of multiplications."""
        columns: dict[int, list[int]] = defaultdict(list)
        for value, column in zip(whole, self._columns):
            columns[value].append(column)
        running = total = 0
        for value, lower in pairwise([*sorted(columns, reverse=True), 0]):
            running = sum(columns[value], running)
            total += running if value - lower == 1 else running * (value - lower)
        return total

    def _at_least(self, lanes: int, zero: int, least: float, most: int) -> Iterator[int]:
        """Points that include all whose lane, less `zero`, is at least `least`; highest first."""
        if least > most:
            return
        width, level = self._width, 256 ** (self._width - 1)
        added, lowest = 256 * level - 1 - most, 0
        if least + added > 0:  # Put the bound at the start of a level of the top byte.
            lowest, spare = divmod(math.floor(least) + added, level)
            added -= spare
        size = self._count * width
        total = lanes + (added - zero) * self._ones
        tops = total.to_bytes(size + 8, "little", signed=True)[width - 1 : size : width]
        for top in sorted(set(tops.translate(None, bytes(range(lowest)))), reverse=True):
            yield from positions(tops, top)


def _as_float32(vectors: Any, outliers: list[int], usual: int) -> bytes:
    """The vectors as little-endian float32, with a usual one in place of each outlier."""
    pack = struct.Struct(f"<{len(vectors[usual])}f").pack
    if isinstance(vectors, PackedPoints) and vectors.code == "<f" and not outliers:
        return vectors.data
    replaced, filler = set(outliers), pack(*vectors[usual])
    return b"".join([filler if i in replaced else pack(*x) for i, x in enumerate(vectors)])


def positions(levels: bytes, level: int) -> Iterator[int]:
    """The positions at which this byte occurs."""
    position = -1
    while (position := levels.find(level, position + 1)) >= 0:
        yield position
