"""What one cell of text says: a number, a vector, a missing value, or text.

The spellings are listed here because `float` takes too many, such as `1_000`.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

Number = int | float

# A label has fewer signs for no value than a feature, since "none" or "-" may name a class.
MISSING_LABELS = frozenset(["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"])
_MISSING = MISSING_LABELS | {"none", "-", "--", "."}
BOOLEANS = {"true": 1, "false": 0}

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_PLAIN = {
    ".": rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}",
    ",": rf"[+-]?(?:[0-9]+(?:,[0-9]+)?|,[0-9]+){_EXPONENT}",
}
_SEPARATORS = {".": ", \xa0\u202f'", ",": ". \xa0\u202f'"}  # of thousands, by decimal mark
_GROUPED = {
    mark: rf"[+-]?[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+(?:[{mark}][0-9]+)?"
    for mark, separators in _SEPARATORS.items()
}
_NON_FINITE = r"(?ai:[+-]?(?:inf|infinity|nan(?:\((?:ind|snan)\))?))"  # MSVC prints -nan(ind)
_FIRST_ITEM = r"\s*[-+]?(?:\.?[0-9]|np\.|(?i:nan|inf)\b)"
# A list, a PostgreSQL array or a tuple. Without a comma, (5) may be an accountant's -5.
_LIST, _ARRAY = rf"\[(?:{_FIRST_ITEM}[^][]*+)?\]", rf"\{{{_FIRST_ITEM}[^{{}}:]*+\}}"
VECTOR = rf"(?:{_LIST}|{_ARRAY}|\({_FIRST_ITEM}[^(),]*+,[^()]*+\))"

is_vector = re.compile(VECTOR).fullmatch
is_integer = re.compile(r"[+-]?[0-9]+").fullmatch
is_non_finite = re.compile(_NON_FINITE).fullmatch
is_numeral = re.compile("|".join([*_PLAIN.values(), *_GROUPED.values(), _NON_FINITE])).fullmatch


def is_missing(cell: str) -> bool:
    """Whether the cell is empty or holds one of the usual signs for no value."""
    return cell.lower() in _MISSING


def is_value(cell: str) -> bool:
    """Whether the cell is a number in any notation, a vector, or true or false."""
    return bool(is_numeral(cell) or is_vector(cell)) or cell.lower() in BOOLEANS


def is_text(cell: str) -> bool:
    """Whether the cell is neither a value nor missing."""
    return not is_value(cell) and not is_missing(cell)


def is_text_column(cells: Sequence[str]) -> bool:
    """Whether words outnumber values. A few words among numbers may be mistakes instead."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return len(filled) > 2 * sum(map(is_value, filled))


def has_mark(text: str) -> bool:
    """Whether the text has a point or a comma."""
    return "." in text or "," in text


def vector_items(cell: str) -> list[str]:
    """The numerals between a vector's brackets, or none if the cell is not a vector.

    >>> vector_items("[1, 2.5]"), vector_items("[1.  2.5]"), vector_items("[np.float32(2.5)]")
    (['1', '2.5'], ['1.', '2.5'], ['2.5'])
    """
    items = re.sub(r"np\.\w+\((.*?)\)", r"\1", cell[1:-1]) if is_vector(cell) else ""
    if "," not in items:
        return items.split()
    return list(map(str.strip, items.split(","))) if " " in items else items.split(",")


def counts_up(cells: Sequence[str], starts: Sequence[int] = (0, 1)) -> bool:
    """Whether the cells are consecutive integers, from one of these starts."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in starts)


def decimal_marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number.

    >>> decimal_marks("1,5"), decimal_marks("1,234")
    ([','], ['.', ','])
    """
    return [mark for mark in ".," if re.fullmatch(f"{_PLAIN[mark]}|{_GROUPED[mark]}", cell)]


def plain(cell: str, mark: str) -> str:
    """A numeral with the given decimal mark, as Python spells it."""
    for separator in _SEPARATORS[mark]:
        cell = cell.replace(separator, "")
    return cell.replace(mark, ".")


def number_parser(mark: str, *, grouped: bool) -> Callable[[str], Number | None]:
    """A function from a cell to its finite value, or None. `grouped` admits 1,234,567."""
    is_number = re.compile(_PLAIN[mark] + (f"|{_GROUPED[mark]}" if grouped else "")).fullmatch

    def value(cell: str) -> Number | None:
        if not is_number(cell):
            return None
        if grouped or mark == ",":
            cell = plain(cell, mark)
        if "." in cell or not is_integer(cell):
            number = float(cell)
            return None if math.isinf(number) else number
        try:
            return int(cell)
        except ValueError:  # more digits than Python converts
            return None

    return value


def plain_column(cells: Sequence[str]) -> Sequence[Number] | None:
    """The values, if all are spelled as Python would: much quicker than cell by cell.

    >>> plain_column(["1", "-2"]), plain_column(["1", "2.5e1"]), plain_column(["1", "1_000"])
    ([1, -2], [1, 25.0], None)
    """
    marks = "".join(cells).encode().translate(None, b"0123456789+-")
    # Of these characters, int and float take just the plain spellings.
    with suppress(ValueError, OverflowError):
        if not marks:
            return list(map(int, cells))
        if not marks.translate(None, b".eE"):
            if marks.count(b".") == len(cells):
                values = list(map(float, cells))
            else:
                values = [int(c) if c.lstrip("+-").isdigit() else float(c) for c in cells]
            return values if math.isfinite(sum(values)) else None
    return None


def excerpt(cell: str) -> str:
    """A cell for a message: short, in quotes, and with control characters escaped."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")
