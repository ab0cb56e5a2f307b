"""Columns of cells as coordinates or as labels, and the reasons for which a cell cannot be one."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from refknn.files.cells import (
    BOOLEANS,
    Number,
    decimal_marks,
    is_missing,
    is_non_finite,
    is_numeral,
    is_text,
    is_value,
    is_vector,
    number_parser,
    plain_column,
    shown,
    vector_items,
)
from refknn.files.grid import Grid
from refknn.inputs.errors import InvalidValue, Message, Option

# Text with a measurement in it: 1.5 kg, 5%, $5, [3, or a number after another delimiter.
_has_a_number = re.compile(
    r"(?<![\d.])\d*\.\d+(?![\d.])|\d ?[%€]|[$€£−] ?\d|[\[({\t,;|][-+]?\d+$|^[-+]?\d+[\])};]"
).search
_MOSTLY = 0.8  # Where more of the labels than this are numbers, the others are likely mistakes.


class Axis(NamedTuple):
    """One coordinate of some rows: the cells of a column, or one item of each of its vectors."""

    column: int
    name: str
    rows: Sequence[int]
    cells: Sequence[str]


def _column(grid: Grid, j: int, rows: Sequence[int]) -> Axis:
    cells = grid.columns[j]
    return Axis(
        j, grid.name(j), rows, [cells[i] for i in rows] if len(rows) < len(cells) else cells
    )


def axes(grid: Grid, columns: Sequence[int], rows: Sequence[int]) -> list[Axis]:
    """The coordinates that these columns hold."""
    if not columns:
        raise InvalidValue(Option("ignore"), f" leaves no column of {grid.path}")
    found = []
    for j in columns:
        axis = _column(grid, j, rows)
        found += _split_vectors(grid, axis) if grid.holds_vectors(j) else [axis]
    return found


def _split_vectors(grid: Grid, axis: Axis) -> list[Axis]:
    vectors: list[list[str]] = []
    for i, cell in zip(axis.rows, axis.cells):
        vectors.append(vector_items(cell) if is_vector(cell) else [])
        length, first = len(vectors[-1]), len(vectors[0])
        if "..." in cell:
            fault = "NumPy has printed ... in place of most values, so the file does not hold them"
            raise grid.error(i, axis.column, fault, "; save the vectors as lists, or as .npy")
        if (length and length == first) or (grid.short_rows and not is_text(cell)):
            continue
        line = grid.lines[i]
        if is_missing(cell):
            raise grid.error(i, axis.column, "the vector is missing; ", grid.missing_advice(line))
        fault = f"has {length} values, but the first vector has {first}"
        fault = f"{shown(cell)} {fault if length else 'is not a vector of numbers'}; "
        raise grid.error(i, axis.column, fault, grid.row_advice(line))
    items = enumerate(zip_longest(*vectors, fillvalue=""))
    return [axis._replace(name=f"{axis.name}[{n}]", cells=cells) for n, cells in items]


def decimal_mark(grid: Grid, columns: Iterable[int]) -> str:
    """The decimal mark: as named, or as shown by the first cell that allows only one."""
    if grid.text.decimal:
        return grid.text.decimal
    doubtful = None
    for j in columns:
        cells = grid.columns[j]
        for i, cell in enumerate(cells) if has_mark("".join(cells)) else ():
            marks = decimal_marks(cell) if has_mark(cell) else []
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


def has_mark(text: str) -> bool:
    """Whether the text has a point or a comma."""
    return "." in text or "," in text


def numbers(
    grid: Grid, axis: Axis, mark: str, also: Callable[[str], object] | None = None
) -> Sequence[Number]:
    """The values on an axis. They are finite, except that the cells which `also` admits are not."""
    if mark == "." and (whole := plain_column(axis.cells)):
        return whole
    parse = number_parser(mark, grouped=grid.text.decimal is not None)
    are_booleans = all(cell.lower() in BOOLEANS or is_missing(cell) for cell in axis.cells)
    values: list[Number] = []
    for i, cell in zip(axis.rows, axis.cells):
        value = BOOLEANS.get(cell.lower()) if are_booleans else parse(cell)
        if value is None:
            if not (also and also(cell)):
                raise grid.error(i, axis.column, _fault(grid, i, axis.column, cell, mark))
            value = float(cell.partition("(")[0]) if is_non_finite(cell) else math.nan
        values.append(value)
    return values


def is_text_column(cells: Sequence[str]) -> bool:
    """Whether words outnumber values. A few words among numbers may be mistakes instead."""
    return sum(map(is_text, cells)) > sum(map(is_value, cells))


def _fault(grid: Grid, i: int, j: int, cell: str, mark: str) -> Message:
    """Why a cell is not a coordinate, and what to do about it."""
    quoted, advice = shown(cell), grid.row_advice(grid.lines[i])
    if is_missing(cell):
        if not grid.needed and all(map(is_missing, grid.columns[j])):
            advice = Message("so are all in this column, so leave it out with ", grid.ignoring(j))
        elif cell == grid.columns[j][i]:
            advice = grid.missing_advice(grid.lines[i])
        return Message(f"the value is missing ({quoted}); ", advice)
    if is_non_finite(cell):
        return Message(f"{quoted} is not finite; ", advice)
    if not is_numeral(cell):
        if grid.needed or not _is_fault_of_column(grid, i, j):
            return Message(f"{quoted} is not a number; ", advice)
        return _column_fault(grid, j, cell)
    if mark not in decimal_marks(cell):
        return Message(f"{quoted} does not have this file's decimal mark, {mark!r}; ", advice)
    if number_parser(mark, grouped=True)(cell) is None:
        return Message(f"{quoted} is too large; ", advice)
    fault = f"{quoted} seems to have a thousands separator; if so, pass "
    return Message(fault, Option("decimal", mark))


def _is_fault_of_column(grid: Grid, i: int, j: int) -> bool:
    """A word is the column's fault, and not the row's, if other rows of data have one there too."""
    words = [n for n, cell in enumerate(grid.columns[j]) if is_text(cell)]
    in_data = [n for n in words if any(is_value(cells[n]) for cells in grid.columns)]
    return is_text_column(grid.columns[j]) or (i in in_data and len(in_data) > 1)


def _column_fault(grid: Grid, j: int, cell: str) -> Message:
    column, quoted = grid.columns[j], shown(cell)
    if _has_a_number(cell):
        fault = f"{quoted} is not a plain number; remove the other signs from the file or, "
        return Message(fault, "if the column holds no coordinate, name it in ", Option("ignore"))
    if is_text_column(column):
        return Message(f"{quoted} is text, not a number; ", grid.text_advice(j))
    count = f"{sum(map(is_text, column))} of the column's {len(column)} cells are text"
    fault = f"{quoted} is not a number, and {count}; correct them, or leave the column out with "
    return Message(fault, grid.ignoring(j))


def labels(grid: Grid, j: int, rows: Sequence[int], mark: str, kind: str | None) -> list[object]:
    """The labels in a column, as the `kind` "number" or "text", or else as they look."""
    axis = _column(grid, j, rows)
    if (kind or _label_kind(grid, axis, mark)) == "number":
        return list(numbers(grid, axis, mark))
    return list(axis.cells)


def _label_kind(grid: Grid, axis: Axis, mark: str) -> str:
    """Labels are all numbers or all text. No two classes are merged or split unasked."""
    cells, parse = grid.columns[axis.column], number_parser(mark, grouped=bool(grid.text.decimal))
    as_numbers, as_text = Option("labels", "number"), Option("labels", "text")
    values = {i: parse(cells[i]) for i in axis.rows}
    odd = next((i for i in axis.rows if values[i] is None), None)
    if odd is not None:
        if sum(bool(is_numeral(cell)) for cell in axis.cells) <= _MOSTLY * len(axis.cells):
            return "text"
        fault = f"the label {shown(cells[odd])} is not a finite number with the decimal mark "
        advice = f"{mark!r}, though most are; correct it, or pass ", as_text
        raise grid.error(odd, axis.column, fault, *advice)
    first_rows: dict[Number | None, int] = {}
    for i, value in values.items():
        first = first_rows.setdefault(value, i)
        if cells[first] != cells[i]:
            fault = f"the label {shown(cells[i])} may or may not be the {shown(cells[first])}"
            either = Message.of("pass {} to merge them or {} to part them", as_numbers, as_text)
            raise grid.error(i, axis.column, f"{fault} of line {grid.lines[first]}; ", either)
    return "text" if any(re.fullmatch("0[0-9]+", cell) for cell in axis.cells) else "number"
