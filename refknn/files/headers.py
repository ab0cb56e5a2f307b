"""Where a table starts: which records are titles, which is the header, and which are data.

A header has words above the columns that hold numbers. Only what stands above a header is a
title, so a damaged first row is never passed over as one.
"""

import re
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path

from refknn.files.cells import is_integer, is_missing, is_numeral, is_text, shown
from refknn.files.records import Record

_COMMON_NAMES = frozenset(["class", "label", "target", "category", "species", "name", "id"])
_DAMAGED_NUMBER = re.compile(r"^\W*\d|[\dO][.,]\d")


def table_width(records: list[Record]) -> int:
    """The usual number of cells, not counting those that trailing delimiters leave empty."""
    lengths = Counter(len(cells) for _, cells in records)
    with_numbers = {len(cells) for _, cells in records if any(map(is_numeral, cells))}
    usual = max((n for n in lengths if n in with_numbers), key=lengths.__getitem__, default=0)
    rows = [cells for _, cells in records if len(cells) == usual]
    return next((n for n in range(usual, 0, -1) if any(row[n - 1] for row in rows)), 0)


def fits(cells: list[str], width: int) -> bool:
    """Whether the row has `width` cells, and perhaps empty ones after them."""
    return len(cells) >= width and not any(cells[width:])


def header_and_data(
    path: Path, records: list[Record], width: int, header: bool | None, *, results: bool | None
) -> tuple[Record | None, list[Record]]:
    """The header, if any, and the records below."""
    numeric = _numeric_columns(records, width)
    start = None if header is False else _worded_header(records, width, numeric)
    if start is None:
        start = _first_row(records, width, header)
    first, below = records[start], records[start + 1 :]
    if header is None:
        rows = [cells for _, cells in below if fits(cells, width)]
        try:
            header = fits(first.cells, width) and _is_header(
                first.cells[:width], rows, numeric, results
            )
        except ValueError as doubt:
            raise ValueError(
                f"{path}, line {first.line}: cannot tell a header from data, since {doubt}; "
                f"pass header=True or header=False, or skip_lines={first.line} for a title"
            ) from None
    return (first, below) if header else (None, records[start:])


def _numeric_columns(records: list[Record], width: int) -> list[int]:
    """The columns that hold more numbers than words near the end of the file."""
    rows = [cells for _, cells in records if fits(cells, width) and any(map(is_numeral, cells))]
    columns = zip(*rows[len(rows) // 2 :][-200:])
    return [
        j
        for j, cells in enumerate(columns)
        if _numeral_count(list(cells)) >= max(1, sum(map(is_text, cells)))
    ]


def _numeral_count(cells: list[str]) -> int:
    return sum(map(bool, map(is_numeral, cells)))


def _is_full(cells: list[str], width: int) -> bool:
    """Whether there are enough cells for a header, in which an index column has no name."""
    filled = sum(map(bool, cells))
    return fits(cells, width) and (2 * filled > width or (width == 2 and cells[1] != ""))


def _worded_header(records: list[Record], width: int, numeric: list[int]) -> int | None:
    """The position of the first of the fullest rows of words that come before any data."""
    top = takewhile(lambda record: 2 * _numeral_count(record.cells) <= len(numeric), records)
    filled = {
        i: sum(map(bool, cells))
        for i, (_, cells) in enumerate(top)
        if _is_full(cells, width)
        and any(is_text(cells[j]) for j in numeric)
        and not any(is_numeral(cells[j]) for j in numeric)
    }
    return max(filled, key=filled.__getitem__, default=None)


def _first_row(records: list[Record], width: int, header: bool | None) -> int:
    """The position of the first record that is not a comment, or the title of a promised header."""
    for i, (_, cells) in enumerate(records):
        if header and not _is_full(cells, width) and not is_numeral(cells[0]):
            continue
        is_comment = cells[0].startswith("#") and not is_missing(cells[0])
        if not is_comment or (fits(cells, width) and (header or any(map(is_numeral, cells)))):
            return i
    return 0


def _is_header(
    first: list[str], rows: list[list[str]], numeric: list[int], results: bool | None
) -> bool:
    """Whether `first` names the columns of `rows`. Raises the reason for doubt, if there is one."""
    words = [j for j in numeric if is_text(first[j])]
    numbers = [first[j] for j in numeric if is_numeral(first[j])]
    others = [j for j in sorted(set(range(len(first))) - set(numeric)) if is_text(first[j])]
    # A word that recurs below is a class, unless it is the whole header that recurs.
    distinct = [row for row in rows if not words or row != first]
    recurs = any(row[j] == first[j] for row in distinct for j in others)
    if words:
        damaged = all(_DAMAGED_NUMBER.search(first[j]) for j in words)
        if numbers or damaged or (recurs and len(words) == 1) or not _is_full(first, len(first)):
            j = words[0]
            raise ValueError(f"column {j} has {shown(first[j])}, a name or a mistyped number")
        return True
    if recurs or not rows or not numbers:
        return False
    if first[0] == "" and _counts_from_zero(numbers) and all(row[0] for row in rows):
        return True  # pandas, with its index
    if results:
        return False  # neighbours can be 0,1,2, and so can their distances
    rising = _rises(numbers)
    for j in others:
        if _is_odd_one_out(first[j], [row[j] for row in rows], rising):
            raise ValueError(f"column {j} has {shown(first[j])}, which no other row has")
    if _are_numbered_names(numbers, [[row[j] for j in numeric] for row in rows], results):
        raise ValueError(f"{shown(' '.join(numbers))} may be the numbers of the columns")
    return False


def _counts_from_zero(cells: list[str]) -> bool:
    return cells == [str(j) for j in range(len(cells))]


def _rises(numerals: list[str]) -> bool:
    """Whether there are several unsigned numbers, rising as years and wavelengths do."""
    if len(numerals) < 2 or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in numerals):
        return False
    return all(float(a) < float(b) for a, b in pairwise(numerals))


def _is_odd_one_out(word: str, column: list[str], rising: bool) -> bool:
    """Whether a word seen only in the first row is more like a column's name than a class."""
    others_recur = len(column) >= 10 and min(Counter(column).values()) > 1
    return word.lower() in _COMMON_NAMES or (others_recur and rising)


def _are_numbered_names(numbers: list[str], rows: list[list[str]], results: bool | None) -> bool:
    """Whether a first row of numbers is like pandas' 0,1,2, or like years above measurements."""
    counts = _counts_from_zero(numbers)
    if counts and len(numbers) > 1:
        return results is False or not all(map(_may_be_neighbours, rows))
    if not (counts or (_rises(numbers) and all(map(is_integer, numbers)))):
        return False
    return len(rows) >= 3 and not any(is_integer(cell) for row in rows for cell in row)


def _may_be_neighbours(row: list[str]) -> bool:
    found = [cell for cell in row if cell != "-1"]  # the usual padding
    return not any("." in cell for cell in found) and len(set(found)) == len(found)
