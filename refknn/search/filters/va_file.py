"""A vector-approximation file: a lower bound on every Lp distance, from one byte a coordinate.

Lay a grid over each axis and store each coordinate's cell number modulo 256. Cells that are c
apart round that circle hold values at least c - 1 cells apart, wherever they lie, so offsets and
outliers need no care. For a radius R, a table turns c into the term ((c - 1) / R)**p, rounded
down. A point within R has terms that add up to at most 1 (for p = inf a term is 0 or over 1).

`translate` looks up a whole column's terms, and one addition of big integers adds them
to every point's total: about a nanosecond a coordinate.
"""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, product, starmap
from operator import sub
from typing import Self

from refknn.exact.denominators import as_numerators
from refknn.metrics.metric import HUGE, Approximations, Metric, Vector
from refknn.metrics.minkowski import Lp, chebyshev
from refknn.search.filters.packed_columns import positions
from refknn.search.filters.shortlist import Shortlist

_MAX_DIMENSION = 8192  # with more, terms that add up in 16 bits are too coarse to help
_FEW_VALUES = 32  # with more, neighbouring values are too few cells apart for `_ceiling` to help
_LEVELS = 32  # a point at level n has terms that add up to at least n / _LEVELS
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in a float's lowest bits
# Queries are at most this many cells from 0. Points up to twice as far out are placed to within
# 2**-11 of a cell. Points beyond are farther from the query than any bound given here.
_MAX_CELL = 2.0**40
# For cells 0 to 128 apart. The extra 0.01 outweighs every float error in the terms and levels.
_LEAST_GAPS = [max(0.0, apart - 1.01) for apart in range(129)]
_NONZERO = bytes([0] + [255] * 255)


class VAFile:
    """Offers a shortlist the points of lowest bound first, and stops when the rest are beyond."""

    @classmethod
    def of(cls, metric: Metric, approximations: Approximations) -> Self | None:
        """The filter, if it serves this metric and dimension."""
        if isinstance(metric, Lp) and len(approximations.points[0]) <= _MAX_DIMENSION:
            return cls(metric, approximations)
        return None

    def __init__(self, metric: Lp, approximations: Approximations) -> None:
        self._p, self._vectors = float(metric), (vectors := list(approximations.points))
        count, dimension = len(vectors), len(vectors[0])
        self._cells_per_unit = _cells_per_unit(vectors)
        cells = b"".join(self._cells(vectors[i : i + 512]) for i in range(0, count, 512))
        # A bytearray translates nearly twice as fast as bytes do.
        self._columns = [bytearray(cells[axis::dimension]) for axis in range(dimension)]
        self._even_bytes = int.from_bytes(b"\xff\0" * (count // 2 + 1), "little")
        # Terms are counted in units of 2**-bits; rounding down loses about half a unit an axis.
        self._bits = max(7, min(13, round(math.log2(1 + 16 * dimension / self._p))))
        self._cap = min(255, 0xFFFF // dimension)
        are_exact = getattr(approximations.points, "all_floats", False)
        self._values = _few_values(vectors) if self._p == math.inf and are_exact else set()

    def offer(self, shortlist: Shortlist) -> bool:
        """Offer every point that may be in the answer. This filter takes any query."""
        vectors, count = self._vectors, len(self._vectors)
        head = min(count, 3 * shortlist.k + 16) if shortlist.cutoff == math.inf else 0
        shortlist.offer(range(head), vectors[:head])
        ceiling = self._ceiling(shortlist) if head else math.inf
        seen = set(range(head))
        while self._is_usable(shortlist, radius := min(ceiling, shortlist.cutoff)):
            if self._offer_by_level(shortlist, radius, seen):
                return True
            if shortlist.cutoff > 0.95 * radius:  # another pass would drop few more
                self._offer_by_level(shortlist, radius, seen, patience=count)
                return True
        rest = [index for index in range(count) if index not in seen]
        shortlist.offer(rest, map(vectors.__getitem__, rest))
        return True

    def _ceiling(self, shortlist: Shortlist) -> float:
        """A radius for the points after the first few, which lose all ties with those by index.

        A Chebyshev distance is a gap between a value of the query and one of the data. The k-th so
        far is at most the largest such gap within the cutoff, so a strictly nearer point is at
        most the next largest. Without this, data with few values ties nearly every point.
        """
        query, _, _, ties, _, _ = shortlist.question
        if not self._values or ties or query != shortlist.query or shortlist.cutoff > HUGE:
            return math.inf
        (cutoff, *numbers), scale = as_numerators(
            [shortlist.cutoff, *self._values, *set(shortlist.query)]
        )
        pairs = product(numbers[: len(self._values)], numbers[len(self._values) :])
        gaps = sorted({gap for gap in map(abs, starmap(sub, pairs)) if gap <= cutoff})
        return float(gaps[-2] / scale) if len(gaps) > 1 else 0.0

    def _is_usable(self, shortlist: Shortlist, radius: float) -> bool:
        return max(radius, *map(abs, shortlist.query)) * self._cells_per_unit < _MAX_CELL

    def _offer_by_level(
        self, shortlist: Shortlist, radius: float, seen: set[int], patience: int = 0
    ) -> bool:
        """Offer unseen points level by level. False if that was cut short as too much work."""
        patience = patience or 2 * shortlist.k + len(self._vectors) // 16
        cells = math.ceil(radius * self._cells_per_unit) + 1
        levels = self._levels(shortlist.query, cells)
        for level in range(_LEVELS + 1):
            if level not in levels:
                continue
            fraction = min(1.0, shortlist.cutoff * self._cells_per_unit / cells)
            if level > _LEVELS * fraction**self._p:
                break
            block = [index for index in positions(levels, level) if index not in seen]
            stride = len(block) // (patience + 1) + 1
            block = block[::stride]
            shortlist.offer(block, map(self._vectors.__getitem__, block))
            seen.update(block)
            if stride > 1:
                return False
        return True

    def _levels(self, query: Vector, cells: int) -> bytes:
        """Each point's level, for a radius of this many cells."""
        table = _terms(self._p, cells, 1 << self._bits, self._cap)
        even_bytes, everything, evens = self._even_bytes, 0, 0
        for column, cell in zip(self._columns, self._cells([query])):
            terms = int.from_bytes(column.translate(table[256 - cell : 512 - cell]), "little")
            everything += terms
            evens += terms & even_bytes
        # Taken apart like this, the even and the odd points each have 16 bits for their total.
        odds = (everything - evens) >> 8
        shift = self._bits - _LEVELS.bit_length() + 1
        size = len(self._vectors) + 2

        def byte_at(bit: int, mask: int) -> int:
            return (evens >> bit) & mask | ((odds >> bit) & mask) << 8

        high = byte_at(shift + 8, even_bytes >> shift & even_bytes).to_bytes(size, "little")
        levels = byte_at(shift, even_bytes) | int.from_bytes(high.translate(_NONZERO), "little")
        return levels.to_bytes(size, "little")[:-2]

    def _cells(self, vectors: Sequence[Vector]) -> bytes:
        """The cell of each coordinate, modulo 256."""
        factor, rounder = self._cells_per_unit, _ROUNDER
        rounded = [x * factor + rounder for x in chain.from_iterable(vectors)]
        return struct.pack(f"<{len(rounded)}d", *rounded)[::8]


@lru_cache(maxsize=1024)
def _terms(p: float, cells: int, unit: int, cap: int) -> bytes:
    """The term for each difference of cell numbers, twice round the circle."""
    capped = cells * (cap / unit) ** (1 / p)  # the gap whose term reaches the cap
    rising = [int(unit * (gap / cells) ** p) for gap in _LEAST_GAPS if gap < capped]
    half = bytes(rising).ljust(len(_LEAST_GAPS), bytes([cap]))
    return (half + half[-2:0:-1]) * 2


def _cells_per_unit(vectors: Sequence[Vector]) -> float:
    """A grid on which a typical pair's largest gap is half the circle. Any grid is correct."""
    sample = vectors[:: len(vectors) // 32 + 1]
    gaps = sorted(filter(None, map(chebyshev, sample, reversed(sample))))
    return 120 / min(HUGE, max(1 / HUGE, gaps[len(gaps) // 2])) if gaps else 120


def _few_values(vectors: Sequence[Vector]) -> set[float]:
    """Every coordinate's value, or nothing if there are many."""
    values: set[float] = set()
    for vector in vectors:
        values.update(vector)
        if len(values) > _FEW_VALUES:
            return set()
    return values
