"""Columns of cells as coordinates, and the reasons for which a column cannot be one."""

import re
from collections.abc import Iterable, Sequence

from refknn.files.cells import (
    Number,
    decimal_marks,
    is_integer,
    is_missing,
    is_non_finite,
    is_numeral,
    is_text,
    number_parser,
    plain_column,
    shown,
)
from refknn.files.grid import Grid

# "index" counts only as the whole name: a refractive index is a measurement.
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)( (no|nr|num|number|code))?|unnamed \d+|index|idx"
    r"|(row|record|serial|sample|case|patient|customer) ?(id|no|nr|num|number|index|names?)"
    r"|row|userid|sample code number"
)
# Fewer consecutive integers than these, in order and shuffled, arise by chance.
_LEAST_COUNTER, _LEAST_SHUFFLED_COUNTER = 5, 20


def decimal_mark(grid: Grid, columns: Iterable[int]) -> str:
    """The decimal mark: as named, or as shown by the first cell that allows only one."""
    if grid.decimal:
        return grid.decimal
    doubtful = None
    for j in columns:
        for i, cell in enumerate(grid.columns[j]):
            marks = decimal_marks(cell) if "." in cell or "," in cell else []
            if len(marks) == 1:
                return marks[0]
            # Points group thousands where commas are decimal, and files there use semicolons.
            if marks and not doubtful and ("," in cell or grid.delimiter == ";"):
                doubtful = f"{grid.place(i, j)}: {shown(cell)}"
    if doubtful:
        raise ValueError(
            f"{doubtful} may have a decimal mark or a thousands separator; "
            "pass decimal='.' or decimal=','"
        )
    return "."


def numbers(
    grid: Grid, j: int, rows: Sequence[int], mark: str, *, vectors: bool = False
) -> Sequence[Number]:
    """The values in some rows of a column. In `vectors`, nan and inf are values too."""
    cells = grid.columns[j]
    if mark == "." and len(rows) == len(cells) and (whole := plain_column(cells)):
        return whole
    parse = number_parser(mark, grouped=grid.decimal is not None)
    values = []
    for i in rows:
        value = parse(cells[i])
        if value is None:
            if not (vectors and is_non_finite(cells[i])):
                raise ValueError(f"{grid.place(i, j)}: {_fault(grid, i, j, mark, vectors)}")
            value = float(cells[i].partition("(")[0])
        values.append(value)
    return values


def is_text_column(cells: Sequence[str]) -> bool:
    """Whether words outnumber numbers. A few words among numbers are mistakes instead."""
    return sum(map(is_text, cells)) > sum(map(bool, map(is_numeral, cells)))


def _fault(grid: Grid, i: int, j: int, mark: str, vectors: bool) -> str:
    """Why a cell is not a coordinate, and what to do about it."""
    cell = grid.columns[j][i]
    mend = f"mend it, or leave the row out with skip_lines={grid.lines[i]}"
    if is_missing(cell):
        drop = mend if vectors else "pass missing='drop_rows' or missing='drop_columns'"
        return f"the value is missing ({shown(cell)}); {drop}"
    if is_text_column(grid.columns[j]):
        drop = "" if vectors else " or drop_text=True, or make it the label"
        return f"{shown(cell)} is text, not a number; leave the column out with ignore={j}{drop}"
    if not is_numeral(cell):
        return f"{shown(cell)} is not a number; {mend}"
    if is_non_finite(cell):
        return f"{shown(cell)} is not finite; {mend}"
    if mark not in decimal_marks(cell):
        return f"{shown(cell)} does not have this file's decimal mark, {mark!r}; {mend}"
    if number_parser(mark, grouped=True)(cell) is not None:
        return f"{shown(cell)} seems to have a thousands separator; if so, pass decimal={mark!r}"
    return f"{shown(cell)} is too large; {mend}"


def refuse_identifiers(grid: Grid, columns: Iterable[int]) -> None:
    """Refuse a column that tells rows apart instead of describing them."""
    for j in columns:
        if grid.header and j == 0 and not grid.header[j]:
            cause = "has no name, like a saved row index"
        elif grid.header and _is_id_name(grid.header[j]):
            cause = "is named like an ID"
        elif _is_counter(grid.columns[j]):
            cause = "counts the rows"
        else:
            continue
        raise ValueError(
            f"{grid.place(0, j)}: this column {cause}; "
            f"leave it out with ignore={j}, or use it with keep={j}"
        )


def _is_id_name(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=I[dD])", " ", name))
    return bool(_ID_NAME.fullmatch(" ".join(words).lower()))


def _is_counter(cells: Sequence[str]) -> bool:
    if len(cells) < _LEAST_COUNTER or not all(len(c) < 20 and is_integer(c) for c in cells):
        return False
    values = list(map(int, cells))
    if len(values) >= _LEAST_SHUFFLED_COUNTER:
        values.sort()
    return values == list(range(values[0], values[0] + len(values)))
