"""Every point's inner product with a query at once, for about one integer addition a column.

A metric writes its balls as half-spaces, (x − c)·n + weights·lifts(x) ≥ bound, where c is the
centre of the data. So this one filter serves L2, cosine and dot.

Packing. Each coordinate is rounded down to a whole number of *steps*. A column becomes one big
integer with a *lane* of two or three bytes for each point, and so do the rounded lifts. Adding two
such integers adds all their lanes. The sum is linear, so lanes may overflow on the way.

The margin. Let m be the middle of c's grid cell, and count x − m in steps as Y + e with Y whole.
Each |eᵢ| is at most 0.51, since a conversion to float32 costs under 0.01. Scale n to Q + f with Q
whole. Then (Y + e)·(Q + f) = Y·Q + e·Q + (Y + e)·f, which by Hölder and Cauchy–Schwarz is within

    0.51·‖Q‖₁ + ‖x − m‖·‖f‖

of Y·Q. Weights and lifts are rounded in the same way. The bound and the lifts may cancel, so
2**-40 of their sizes is allowed for float errors. A few more units cover those in the other terms.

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
from typing import Any, NamedTuple, Self

from refknn.inputs.packed import PackedPoints
from refknn.metrics.metric import Approximations, Lifting, Metric, Vector
from refknn.search.filters.shortlist import Shortlist

FEW_AXES = 32  # with fewer, neighbours are close beside the data's width, and need more digits
_ZERO = 1 << 15  # a rounded coordinate is stored as an unsigned number, with this for 0


class _Lift(NamedTuple):
    """A lift of every point, as least + step * lane, with lanes from 0 to 255."""

    lanes: int
    least: float
    step: float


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
        # Heavy tails and far offsets leave few digits. Under Lp, the VA-file does not mind them.
        is_blurred = far > 8 * typical or max(map(abs, centre)) > 32 * typical
        if typical < 2.0**-100 or (is_blurred and metric.is_lp):
            return None
        lifting = metric.lifting(centre, typical, 2 * far)
        return cls(approximations, lifting, centre, 2 * far)

    def __init__(
        self, points: Approximations, lifting: Lifting, centre: Vector, limit: float
    ) -> None:
        """Vectors farther than `limit` from the centre are left out, and are always offered."""
        self._points, self._half_space, vectors = points.points, lifting.half_space, points.vectors
        # Two bytes blur a cosine by about √d / 300, and random cosines differ by about 1 / √d.
        self._count, self._width = len(vectors), 2 if FEW_AXES <= len(centre) <= 200 else 3
        self._ones = self._lanes(b"\1" * self._count)

        measures = [(r := math.dist(x, centre), *lifting.lifts(x, r)) for x in vectors]
        self._outliers = [i for i, each in enumerate(measures) if not each[0] <= limit]
        usual = next(i for i, each in enumerate(measures) if each[0] <= limit)
        for outlier in self._outliers:
            measures[outlier] = measures[usual]
        offsets, *lifts = zip(*measures)
        self._lifts = list(map(self._packed_lift, lifts))

        # The finest step at which lanes have room for the query, and coordinates fit in 16 bits.
        radius = max(offsets)
        finest = max(radius / 2 ** (4 * self._width + 1), (max(map(abs, centre)) + radius) / 32_000)
        exponent = math.frexp(finest)[1]
        self._step = step = 2.0**exponent
        planes = _float32_planes(vectors, self._outliers, usual)
        self._columns = self._rounded(planes, len(centre), exponent)
        cells = [math.floor(x / step) for x in centre]
        self._cells = [cell + _ZERO for cell in cells]
        self._shift = [cell + 0.5 - x / step for cell, x in zip(cells, centre)]  # m − c
        self._radius = radius / step + math.hypot(*self._shift)

    def _packed_lift(self, values: Sequence[float]) -> _Lift:
        least = min(values)
        step = (max(values) - least) / 255
        levels = [round((value - least) / step) for value in values] if step else [0] * len(values)
        return _Lift(self._lanes(bytes(levels)), least, step)

    def _lanes(self, *planes: bytes) -> int:
        """The integer whose lanes have these bytes, the least significant first."""
        data = bytearray(self._count * self._width)
        for place, plane in enumerate(planes):
            data[place :: self._width] = plane
        return int.from_bytes(data, "little")

    def _rounded(self, planes: list[bytes], d: int, exponent: int) -> list[int]:
        """The columns of float32 values, rounded down to steps of 2**exponent, plus _ZERO.

        Each float's significand is shifted by its own exponent, one bit of the shift at a time.
        """
        ones, (first, second, third) = self._ones, planes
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
        normal, weights_and_bound = self._half_space(shortlist.query)
        length = math.hypot(*normal)
        if not 2.0**-300 < length < 2.0**300:
            return False
        unit = self._unit(len(normal), length, weights_and_bound(math.inf)[0])
        scaled = list(map(mul, normal, repeat(self._step / unit)))
        whole = list(map(float.__round__, scaled))
        products, at_centre = self._products(whole), sum(map(mul, self._cells, whole))
        errors = 0.51 * sum(map(abs, whole)) + 4
        margin = errors + self._radius * math.dist(scaled, whole)
        margin += sum(map(mul, self._shift, scaled))
        greatest = self._radius * math.hypot(*whole) + errors

        seen, batch = set(self._outliers), shortlist.k + 2
        shortlist.offer(self._outliers, map(self._points.__getitem__, self._outliers))
        while True:  # The half-space shrinks as the shortlist's cutoff falls.
            weights, bound = weights_and_bound(shortlist.cutoff)
            least = _lowered(bound / unit) - margin
            lanes, most, span = products, greatest, 2 * greatest
            for weight, lift in zip(weights, self._lifts):
                factor = round(exact_factor := weight * lift.step / unit)
                lanes += factor * lift.lanes
                least += _lowered(-weight * lift.least / unit) - 0.51 * abs(exact_factor)
                least -= 255 * max(0, exact_factor - factor)
                most, span = most + 255 * max(0, factor), span + 255 * abs(factor)
            borrow = span / 256**self._width + 2
            found = self._at_least(lanes, at_centre, least - borrow, math.ceil(most))
            chosen = list(islice((index for index in found if index not in seen), batch))
            shortlist.offer(chosen, map(self._points.__getitem__, chosen))
            if len(chosen) < batch:
                return True
            batch += 3 * len(seen)
            seen.update(chosen)

    def _unit(self, d: int, length: float, weights: Vector) -> float:
        """The value of 1 in a lane, chosen so that few lanes wrap round."""
        spread = self._radius * self._step * length * (1 + min(1, 5 / math.sqrt(d)))
        spread += sum(abs(weight) * 255 * lift.step for weight, lift in zip(weights, self._lifts))
        # Each distinct value in the rounded normal costs an addition, so it has only some.
        coarse = self._step * length / math.sqrt(d) / (6 + d / 32)
        return max(spread / 256**self._width, coarse if d >= FEW_AXES else 0)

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


def _lowered(term: float) -> float:
    return term * (1 + 2.0**-40 if term < 0 else 1 - 2.0**-40)


def _float32_planes(vectors: Any, outliers: list[int], usual: int) -> list[bytes]:
    """The top three bytes of each value as a float32, with a usual vector for each outlier."""
    code = vectors.code[1] if isinstance(vectors, PackedPoints) and not outliers else ""
    if code in ("b", "B"):
        table = struct.pack(">256f", *struct.unpack(f"256{code}", bytes(range(256))))
        return [vectors.data.translate(table[place::4]) for place in range(3)]
    if code != "f":
        pack, replaced = struct.Struct(f"<{len(vectors[usual])}f").pack, set(outliers)
        rows = [pack(*(vectors[usual] if i in replaced else x)) for i, x in enumerate(vectors)]
        vectors = PackedPoints(b"".join(rows), "<f", len(vectors[usual]))
    return list(map(vectors.plane, range(3)))


def positions(levels: bytes, level: int) -> Iterator[int]:
    """The positions at which this byte occurs."""
    position = -1
    while (position := levels.find(level, position + 1)) >= 0:
        yield position
