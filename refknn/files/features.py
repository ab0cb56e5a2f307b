"""Columns of cells as coordinates, and the reasons for which a column cannot be one."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from refknn.files.cells import (
    BOOLEANS,
    Number,
    decimal_marks,
    is_integer,
    is_missing,
    is_non_finite,
    is_numeral,
    is_text,
    is_value,
    number_parser,
    plain_column,
    shown,
)
from refknn.files.grid import Grid
from refknn.inputs.errors import Message, Option

# "index" counts only as the whole name: a refractive index is a measurement.
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)( (no|nr|num|number|code))?|unnamed \d+|index|idx"
    r"|(row|record|serial|sample|case|patient|customer) ?(id|no|nr|num|number|index|names?)"
    r"|row|userid|sample code number"
)
# Fewer consecutive integers than these, in order and shuffled, arise by chance.
_LEAST_COUNTER, _LEAST_SHUFFLED_COUNTER = 5, 20
# Text with a measurement in it: 1.5 kg, 5%, $5, [3, or a number after another delimiter.
_has_a_number = re.compile(
    r"(?<![\d.])\d*\.\d+(?![\d.])|\d ?[%€]|[$€£−] ?\d|[\[({\t,;|][-+]?\d+$|^[-+]?\d+[\])};]"
).search


def decimal_mark(grid: Grid, columns: Iterable[int]) -> str:
    """The decimal mark: as named, or as shown by the first cell that allows only one."""
    if grid.decimal:
        return grid.decimal
    doubtful = None
    for j in columns:
        cells = grid.columns[j]
        for i, cell in enumerate(cells) if _has_mark("".join(cells)) else ():
            marks = decimal_marks(cell) if _has_mark(cell) else []
            if len(marks) == 1:
                return marks[0]
            # Points group thousands where commas are decimal, and files there use semicolons.
            if marks and ("," in cell or grid.text.delimiter == ";"):
                doubtful = doubtful or (i, j)
    if doubtful:
        i, j = doubtful
        fault = "{} may have a decimal mark or a thousands separator; name the mark with {} or {}"
        options = (Option("decimal", mark) for mark in ".,")
        raise grid.error(i, j, Message.of(fault, shown(grid.columns[j][i]), *options))
    return "."


def _has_mark(text: str) -> bool:
    return "." in text or "," in text


def numbers(
    grid: Grid, j: int, rows: Sequence[int], mark: str, *, finite: bool = True
) -> Sequence[Number]:
    """The values in some rows of a column."""
    cells = grid.columns[j] if len(rows) == len(grid.lines) else [grid.columns[j][i] for i in rows]
    if mark == "." and (whole := plain_column(cells)):
        return whole
    parse = number_parser(mark, grouped=grid.decimal is not None)
    are_booleans = all(cell.lower() in BOOLEANS or is_missing(cell) for cell in cells)
    values: list[Number] = []
    for i, cell in zip(rows, cells):
        value = BOOLEANS.get(cell.lower()) if are_booleans else parse(cell)
        if value is None:
            if finite or not is_non_finite(cell):
                raise grid.error(i, j, _fault(grid, i, j, mark))
            value = float(cell.partition("(")[0])
        values.append(value)
    return values


def is_text_column(cells: Sequence[str]) -> bool:
    """Whether words outnumber values. A few words among numbers may be mistakes instead."""
    return sum(map(is_text, cells)) > sum(map(is_value, cells))


def _fault(grid: Grid, i: int, j: int, mark: str) -> Message:
    """Why a cell is not a coordinate, and what to do about it."""
    cell, remedy = grid.columns[j][i], grid.text.remedy(grid.lines[i])
    quoted, may_drop_column = shown(cell), not grid.needs_every_column
    if is_missing(cell):
        if may_drop_column and all(map(is_missing, grid.columns[j])):
            remedy = Message("so are all in this column, so leave it out with ", grid.ignoring(j))
        elif grid.text.purpose == "table":
            otherwise = (
                Message(" or ", Option("missing", "drop_columns")) if may_drop_column else ""
            )
            remedy = Message("pass ", Option("missing", "drop_rows"), otherwise)
        return Message(f"the value is missing ({quoted}); ", remedy)
    if is_non_finite(cell):
        return Message(f"{quoted} is not finite; ", remedy)
    if not is_numeral(cell):
        return _text_fault(grid, i, j)
    if mark not in decimal_marks(cell):
        return Message(f"{quoted} does not have this file's decimal mark, {mark!r}; ", remedy)
    if number_parser(mark, grouped=True)(cell) is None:
        return Message(f"{quoted} is too large; ", remedy)
    return Message(
        f"{quoted} seems to have a thousands separator; if so, pass ", Option("decimal", mark)
    )


def _text_fault(grid: Grid, i: int, j: int) -> Message:
    """The fault is the column's if other rows of data have words there too, and else the row's."""
    column, quoted = grid.columns[j], shown(grid.columns[j][i])
    words = [n for n, cell in enumerate(column) if is_text(cell)]
    in_data = [n for n in words if any(is_value(cells[n]) for cells in grid.columns)]
    if grid.needs_every_column or not (is_text_column(column) or (i in in_data and in_data[1:])):
        return Message(f"{quoted} is not a number; ", grid.text.remedy(grid.lines[i]))
    if _has_a_number(column[i]):
        fault = f"{quoted} is not a plain number; remove the other signs from the file or, "
        return Message(fault, "if the column holds no coordinate, name it in ", Option("ignore"))
    leave_out = Message("leave the column out with ", grid.ignoring(j))
    if not is_text_column(column):
        count = f"{len(words)} of the column's {len(column)} cells are text"
        return Message(f"{quoted} is not a number, and {count}; ", leave_out, ", or correct them")
    if grid.text.purpose == "table":
        leave_out = Message(leave_out, " or ", Option("drop_text", True))
        if 2 * len(set(column)) <= len(column):  # its words recur, as classes do
            label = Message("if it is the label, pass ", grid.option("label", [j]))
            # The default label is the last column, which is no class if it holds fractions.
            is_likely = _has_mark("".join(grid.columns[-1]))
            leave_out = (
                Message.of("{}; if not, {}", label, leave_out)
                if is_likely
                else Message.of("{}; or, {}", leave_out, label)
            )
    return Message(f"{quoted} is text, not a number; ", leave_out)


def name_sign(grid: Grid, j: int) -> str | None:
    """Why a column's name suggests that it tells rows apart instead of describing them."""
    if grid.header and j == 0 and not grid.header[j]:
        return "has no name, like R's row names or pandas' index"
    return "is named like an ID" if grid.header and _is_id_name(grid.header[j]) else None


def identifier_sign(grid: Grid, j: int) -> str | None:
    """Why its name or its cells suggest that, if either does."""
    # In results, a column that counts the rows may be each point's nearest neighbour: itself.
    is_counter = grid.text.purpose != "results" and _is_counter(grid.columns[j])
    return name_sign(grid, j) or ("counts the rows" if is_counter else None)


def refuse_identifier(grid: Grid, j: int, sign: str | None) -> None:
    """Refuse a column that has a sign of being an ID, unless the caller keeps it."""
    if sign and j not in grid.kept:
        fault = "this column {}; leave it out with {} or, if it is data, pass {}"
        raise grid.error(0, j, Message.of(fault, sign, grid.ignoring(j), grid.keeping(j)))


def _is_id_name(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=I[dD])", " ", name))
    return bool(_ID_NAME.fullmatch(" ".join(words).lower()))


def _is_counter(cells: Sequence[str]) -> bool:
    start = cells[:100]  # most columns are ruled out by their first cells
    if len(cells) < _LEAST_COUNTER or len(set(start)) < len(start) or not is_integer(cells[0]):
        return False
    values = plain_column(cells)
    if not values or set(map(type, values)) != {int}:
        return False
    ordered = sorted(values) if len(values) >= _LEAST_SHUFFLED_COUNTER else values
    return all(b - a == 1 for a, b in pairwise(ordered))
