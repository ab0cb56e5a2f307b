"""How much printing may have dropped from each number in a text file.

One program wrote the whole file, so the cells together show its format: a fixed number of
decimals (%f), of digits (%e), or at most so many digits with zeros stripped (%g and repr).
"""

import math
import struct
from collections.abc import Callable
from typing import NamedTuple, Unpack

from refknn.files.cells import is_non_finite, plain
from refknn.files.grid import AnyPath, Grid
from refknn.files.vectors import TextOptions, is_binary, text_columns, text_rows

_DEFAULT_DIGITS = 6  # of %g and of C++ streams
_FLOAT32_DIGITS = 9  # the most that the shortest form of a float32 has


class _Numeral(NamedTuple):
    value: float
    digits: str  # from the first that is not zero to the last that was written
    place: int  # the power of ten of the last digit
    scientific: bool

    @property
    def magnitude(self) -> int:
        """The power of ten just above the first digit."""
        return self.place + len(self.digits)

    @property
    def significant(self) -> int:
        return len(self.digits.rstrip("0"))

    @property
    def looks_rounded(self) -> bool:
        """Whether no float is exactly this number, as one is 2.5 or 0.125."""
        places = -self.place
        if places <= 0 or not self.digits:
            return False
        return places > 60 or int(self.digits[-places:]) % 5**places != 0


def printing_errors(path: AnyPath, **options: Unpack[TextOptions]) -> list[list[float]]:
    """For each value of `read_vectors(path)`, a bound on its distance from the number printed."""
    if is_binary(path):
        raise ValueError(f"{path} is binary; only text drops digits")
    grid, columns, mark = text_columns(path, options)
    text_rows(grid, columns, mark)  # refuses whatever is not a number
    return errors_in(grid, columns, mark)


def errors_in(grid: Grid, columns: list[int], mark: str) -> list[list[float]]:
    """Those bounds, for columns of numerals that are already read."""
    cells = [[plain(cell, mark) for cell in grid.columns[j]] for j in columns]
    bounds = error_bounds({cell for column in cells for cell in column})
    return [[bounds[cell] for cell in row] for row in zip(*cells)]


def error_bounds(cells: set[str]) -> dict[str, float]:
    """The bound for each of the numerals that one program printed. That of nan and inf is 0.

    >>> round(error_bounds({"1.41421", "5"})["5"], 12)
    5e-06
    """
    numerals = {cell: _numeral(cell) for cell in cells if not is_non_finite(cell)}
    bounds = dict.fromkeys(cells, 0.0)
    if numerals:
        bound = _bound_function(list(numerals.values()))
        for cell, numeral in numerals.items():
            if error := bound(numeral):
                # Reading the decimal back into a float rounds once more.
                bounds[cell] = math.nextafter(error + math.ulp(numeral.value) / 2, math.inf)
    return bounds


def _numeral(cell: str) -> _Numeral:
    mantissa, e, exponent = cell.lower().partition("e")
    whole, _, fraction = mantissa.lstrip("+-").partition(".")
    power = int(max(-9999, min(9999, float(exponent or 0))))  # beyond these, all is 0 or inf
    return _Numeral(float(cell), (whole + fraction).lstrip("0"), power - len(fraction), bool(e))


def _half_unit(place: int) -> float:
    return float(f"5e{place - 1}")


def _bound_function(numerals: list[_Numeral]) -> Callable[[_Numeral], float]:
    nonzero = [n for n in numerals if n.digits]
    if _has_fixed_decimals(numerals):
        return lambda n: _half_unit(n.place)
    if all(n.scientific for n in numerals) and len({len(n.digits) for n in nonzero}) == 1:
        return lambda n: _half_unit(n.place) if n.digits else 0.0
    digits, floor = _kept_digits(nonzero), _rounded_place_error(nonzero)
    return lambda n: max(floor, _significant_digits_error(n, digits))


def _has_fixed_decimals(numerals: list[_Numeral]) -> bool:
    """Whether this is %f. Cells such as 1.0 and 2.5 have one width too, but may be exact."""
    place = numerals[0].place
    if any(n.scientific or n.place != place for n in numerals):
        return False
    padded = place < -1 and any(n.digits[-1:] in ("", "0") for n in numerals)
    return padded or any(n.looks_rounded for n in numerals)


def _kept_digits(numerals: list[_Numeral]) -> int:
    """The most significant digits shown; at least six, unless several were cut off at fewer."""
    most = max((n.significant for n in numerals), default=0)
    cut_off = sum(n.significant == most and (n.looks_rounded or n.scientific) for n in numerals)
    return most if most >= 3 and cut_off >= 3 else max(most, _DEFAULT_DIGITS)


def _rounded_place_error(numerals: list[_Numeral]) -> float:
    """The error of round(x, n), if numbers of different sizes stop at one place; otherwise 0."""
    place = min((n.place for n in numerals), default=0)
    sizes = {n.magnitude for n in numerals if n.place == place and n.looks_rounded}
    return _half_unit(place) if len(sizes) > 1 else 0.0


def _significant_digits_error(numeral: _Numeral, digits: int) -> float:
    if not numeral.digits:
        return 0.0  # in significant digits, only zero is printed as zero
    error = _half_unit(numeral.magnitude - digits)
    if digits > _FLOAT32_DIGITS:
        return error
    # The shortest form of a float32 stops early: 0.1 stands for 0.10000000149.
    gap = abs(_nearest_float32(numeral.value) - numeral.value)
    return max(error, gap) if gap <= 2 * _half_unit(numeral.place) else error


def _nearest_float32(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf
