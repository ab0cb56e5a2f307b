"""How much printing may have dropped from each number in a text file.

One program wrote the whole file, and it rounded to some number of decimals or of significant
digits. It kept at least as many of each as any cell shows, so a cell is within the larger of the
two errors, whichever the format was.
"""

import math
import re
import struct
from contextlib import suppress

from refknn.files.cells import plain
from refknn.files.columns import decimal_mark, features_in
from refknn.files.grid import Grid

_DEFAULT_DIGITS = 6  # of %g and of C++ streams
_FLOAT32_DIGITS = 9  # the most that the shortest form of a float32 has
_is_whole_or_half = re.compile(r"[+-]?\d+(\.[05]?)?|[+-]?\.5").fullmatch


def errors_in(grid: Grid, columns: list[int]) -> list[list[float]]:
    """The bound for each value in some columns of numbers. That of nan, inf or True is 0."""
    mark, cells = (
        decimal_mark(grid, columns),
        [feature.cells for feature in features_in(grid, columns)],
    )
    numerals = {c: plain(c, mark) for c in set().union(*cells) if re.search(r"\d\.?$", c)}
    bounds = error_bounds(set(numerals.values()))
    return [[bounds[numerals[c]] if c in numerals else 0.0 for c in row] for row in zip(*cells)]


def error_bounds(cells: set[str]) -> dict[str, float]:
    """The bound for each of the finite numerals that one program printed.

    >>> round(error_bounds({"1.41421", "5"})["5"], 12)
    5e-06
    """
    shapes = {cell: _digits_and_place(cell) for cell in cells}
    most = max((digits for digits, _ in shapes.values()), default=0)
    decimals_error = _half_unit(min((place for _, place in shapes.values()), default=0))
    if all(map(_is_whole_or_half, cells)):  # nothing shows rounding, and 2 must not pass for 2.4
        most, decimals_error = max(most, _DEFAULT_DIGITS), 0.0
    bounds = {}
    for cell, (digits, place) in shapes.items():
        value = float(cell)
        error = max(decimals_error, _half_unit(place + digits - most) if digits else 0.0)
        if _DEFAULT_DIGITS <= most <= _FLOAT32_DIGITS:
            error = max(error, _float32_error(value, place))
        # Reading the decimal back into a float rounds once more.
        bounds[cell] = error and math.nextafter(error + math.ulp(value) / 2, math.inf)
    return bounds


def _digits_and_place(cell: str) -> tuple[int, int]:
    """How many significant digits are written, and the power of ten of the last."""
    mantissa, _, exponent = cell.lower().partition("e")
    whole, _, fraction = mantissa.lstrip("+-").partition(".")
    power = int(max(-9999, min(9999, float(exponent or 0))))  # beyond these, all is 0 or inf
    return len((whole + fraction).lstrip("0")), power - len(fraction)


def _half_unit(place: int) -> float:
    return float(f"5e{place - 1}")


def _float32_error(value: float, place: int) -> float:
    """The shortest form of a float32 stops early: 0.1 stands for 0.10000000149."""
    with suppress(OverflowError):
        gap: float = abs(struct.unpack("<f", struct.pack("<f", value))[0] - value)
        return gap if gap <= 2 * _half_unit(place) else 0.0
    return 0.0
