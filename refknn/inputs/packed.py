"""Arrays and files kept as their bytes, since a search needs few of their points as numbers."""

import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import truth
from typing import Any

from refknn.inputs.points import Point, Points, as_points

_LEAST_PACKED = 4096  # values; fewer are not worth keeping as bytes
_DIGITS = b"0" + b"1" * 255


class PackedPoints(Sequence[Point]):
    """Legal points, as rows of values of one type. A point is unpacked each time that it is read.

    `code` is the struct format of one value, with its byte order.
    """

    all_floats, rows_with_fractions, names = True, (), ()

    def __init__(self, data: bytes, code: str, dimension: int) -> None:
        self.data, self.code, self.dimension = data, code, dimension
        self._layout = f"{code[0]}{dimension}{code[1]}"
        self._starts = range(0, len(data), struct.calcsize(self._layout))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [struct.unpack_from(self._layout, self.data, at) for at in self._starts[index]]
        return struct.unpack_from(self._layout, self.data, self._starts[index])

    def __iter__(self) -> Iterator[Point]:
        return struct.iter_unpack(self._layout, self.data)

    def unpacked(self) -> Points:
        """All the points as tuples."""
        return Points(self)

    def plane(self, place: int) -> bytes:
        """One byte of every value. Place 0 is the most significant."""
        size = struct.calcsize(self.code)
        return self.data[place if self.code[0] == ">" else size - 1 - place :: size]


AnyPoints = Points | PackedPoints


def as_any_points(table: Any) -> AnyPoints:
    """A private copy of some legal points, as bytes if that is quicker to make."""
    if isinstance(table, AnyPoints):
        return table
    found = _array_bytes(table) or _list_bytes(table)
    return points_in_bytes(*found) if found and len(found[0]) >= _LEAST_PACKED else as_points(table)


def points_in_bytes(data: bytes, code: str, dimension: int, first_row: int = 0) -> AnyPoints:
    """The legal points in some bytes. Errors count the rows from `first_row`."""
    packed = PackedPoints(data, code, dimension)
    if code[1] in "efd":  # An exponent of all ones is an infinity or a NaN.
        least = 0x7C if code[1] == "e" else 0x7F
        top = packed.plane(0)
        is_plain = not any(byte in top or byte + 0x80 in top for byte in range(least, 0x80))
    elif code[1] in "qQ":  # Floats hold every integer whose top two bytes only repeat its sign.
        top, signs = packed.plane(0), b"\0\xff" if code[1] == "q" else b"\0"
        is_plain = top == packed.plane(1) and not top.translate(None, signs)
    else:
        is_plain = True
    return packed if is_plain else as_points(list(packed), first_row=first_row)


def _array_bytes(array: Any) -> tuple[bytes, str, int] | None:
    """The bytes, code and dimension of a two-dimensional array of numbers with none masked."""
    if isinstance(array, list | tuple) or hasattr(array, "mask"):
        return None
    with suppress(TypeError, ValueError, BufferError), memoryview(array) as view:
        native = "<" if sys.byteorder == "little" else ">"
        order = view.format[0] if view.format[0] in "<>" else native
        kind = view.format.lstrip("<>=@")
        kind = {"?": "B", "l": "q", "L": "Q"}.get(kind, kind)
        is_known = kind in tuple("bBhHiIqQefd") and struct.calcsize(order + kind) == view.itemsize
        if is_known and view.ndim == 2 and view.shape:
            data = view.tobytes()
            return as_bits(data) if "?" in view.format else data, order + kind, view.shape[1]
    return None


def _list_bytes(rows: Any) -> tuple[bytes, str, int] | None:
    """The same for long lists of integers from 0 to 255, such as bits and pixels."""
    if type(rows) is list and rows and type(rows[0]) in (list, tuple) and len(rows[0]) >= 16:
        with suppress(TypeError, ValueError):
            if set(map(type, rows)) <= {list, tuple} and len(set(map(len, rows))) == 1:
                return b"".join(map(bytes, rows)), "<B", len(rows[0])
    return None


def as_bits(bools: bytes) -> bytes:
    """Bools as the bytes 0 and 1. Any byte but 0 is true, and images often use 255."""
    return bools.translate(b"\0" + b"\1" * 255)


def bit_mask(values: Iterable[Any]) -> int:
    """An integer with a bit for each value, which is set if the value is not zero."""
    return int(bytes(map(truth, values)).translate(_DIGITS), 2)


def nonzero_masks(points: AnyPoints) -> list[int]:
    """The `bit_mask` of each point."""
    if isinstance(points, PackedPoints) and (masks := bit_masks(points)):
        return masks
    return _masks(bytes(map(truth, chain.from_iterable(points))).translate(_DIGITS), len(points[0]))


def bit_masks(points: AnyPoints) -> list[int] | None:
    """The `bit_mask` of each point if every coordinate is 0 or 1, and otherwise None."""
    if isinstance(points, Points):
        are_bits = all(map(frozenset([0, 1]).issuperset, points))
        return nonzero_masks(points) if are_bits else None
    one, d = struct.pack(">" + points.code[1], 1), points.dimension
    digits = points.plane(one.index(max(one))).translate(_DIGITS)
    for place, byte in enumerate(one):
        if points.plane(place) != digits.translate(bytes.maketrans(b"01", bytes([0, byte]))):
            return None
    return _masks(digits, d)


def _masks(digits: bytes, d: int) -> list[int]:
    return [int(digits[start : start + d], 2) for start in range(0, len(digits), d)]
