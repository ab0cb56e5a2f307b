"""A grid's columns as points and labels, and the reasons for which a cell cannot be read."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from refknn.files import cells as spelling
from refknn.files.cells import BOOLEANS, Number, excerpt, is_missing, is_numeral, is_text, is_value
from refknn.files.grid import Grid, listed
from refknn.inputs.errors import InvalidValue, Message, Option

# Text with a measurement in it: 1.5 kg, 5%, $5, [3, or a number after another delimiter.
_has_a_number = re.compile(
    r"(?<![\d.])\d*\.\d+(?![\d.])|\d ?[%€]|[$€£−] ?\d|[\[({\t,;|][-+]?\d+$|^[-+]?\d+[\])};]"
).search
_MOSTLY = 0.8  # Where more of the labels than this are numbers, the others are likely mistakes.


class Table(NamedTuple):
    """Points and labels, and the places in the file that they came from."""

    points: list[list[Number]]
    labels: list[Any]  # empty if there is no label column
    feature_names: list[str]
    label_name: str | None
    dropped_lines: list[int]  # for a missing cell
    dropped_columns: list[str]  # for missing cells or text, or since `like` lacks them
    lines: list[int]  # of each point
    header: list[str] | None
    feature_columns: list[int]  # a column of vectors is listed once for each coordinate
    label_column: int | None
    width: int
    kept_columns: Sequence[int] = ()

    def __repr__(self) -> str:
        label = "no label" if self.label_name is None else f"label {excerpt(self.label_name)}"
        size = f"{len(self.points)} × {len(self.feature_names)}"
        return f"<Table: {size} ({listed(self.feature_names, 8)}), {label}>"


class Feature(NamedTuple):
    """One coordinate of every row: the cells of a column, or one item of each of its vectors."""

    column: int
    name: str
    cells: Sequence[str]


def table_of(
    grid: Grid,
    features: list[int],
    label: int | None = None,
    kind: str | None = None,
    admits: Callable[[str], object] | None = None,
) -> Table:
    """The values in some columns. `admits` says which cells may stand for nan or infinity."""
    found = features_in(grid, features)
    mark = decimal_mark(grid, features if label is None or kind == "text" else [*features, label])
    values = (_numbers(grid, j, cells, mark, admits) for j, _, cells in found)
    return Table(
        points=list(map(list, zip(*values))),
        labels=[] if label is None else _labels(grid, label, mark, kind),
        feature_names=[feature.name for feature in found],
        label_name=None if label is None else grid.name(label),
        dropped_lines=[],
        dropped_columns=[],
        lines=grid.lines,
        header=grid.header,
        feature_columns=[feature.column for feature in found],
        label_column=label,
        width=grid.width,
        kept_columns=grid.kept,
    )


def features_in(grid: Grid, columns: list[int]) -> list[Feature]:
    """The coordinates that these columns hold."""
    if not columns:
        raise InvalidValue(Option("ignore"), f" leaves no column of {grid.path}")
    found = []
    for j in columns:
        if grid.holds_vectors(j):
            items = zip_longest(*_vectors(grid, j), fillvalue="")
            found += [Feature(j, f"{grid.name(j)}[{n}]", cells) for n, cells in enumerate(items)]
        else:
            found.append(Feature(j, grid.name(j), grid.columns[j]))
    return found


def _vectors(grid: Grid, j: int) -> list[list[str]]:
    vectors = list(map(spelling.vector_items, grid.columns[j]))
    dimension = len(vectors[0])
    for i, (cell, items) in enumerate(zip(grid.columns[j], vectors)):
        if "..." in items:
            fault = "NumPy has printed ... in place of most values; save the vectors as lists"
            raise grid.error(i, j, fault)
        if 0 < len(items) == dimension or (grid.short_rows and not is_text(cell)):
            continue
        if is_missing(cell):
            raise grid.error(i, j, "the vector is missing; ", grid.missing_advice(grid.lines[i]))
        fault = f"has {len(items)} values, not {dimension}" if items else "is not a vector"
        raise grid.error(i, j, f"{excerpt(cell)} {fault}; ", grid.row_advice(grid.lines[i]))
    return vectors


def decimal_mark(grid: Grid, columns: Iterable[int]) -> str:
    """The decimal mark: as named, or as shown by the first cell that allows only one."""
    if grid.text.decimal:
        return grid.text.decimal
    doubtful = None
    for j in columns:
        cells = grid.columns[j]
        for i, cell in enumerate(cells) if spelling.has_mark("".join(cells)) else ():
            marks = spelling.decimal_marks(cell) if spelling.has_mark(cell) else []
            if len(marks) == 1:
                return marks[0]
            # Points group thousands where commas are decimal, and files there use semicolons.
            if marks and ("," in cell or grid.text.delimiter == ";"):
                doubtful = doubtful or (i, j, excerpt(cell))
    if doubtful:
        fault = " may have a decimal mark or a thousands separator; name the mark with {} or {}"
        options = Option("decimal", "."), Option("decimal", ",")
        raise grid.error(*doubtful, Message.of(fault, *options))
    return "."


def _numbers(
    grid: Grid, j: int, cells: Sequence[str], mark: str, admits: Callable[[str], object] | None
) -> Sequence[Number]:
    if mark == "." and (whole := spelling.plain_column(cells)):
        return whole
    parse = spelling.number_parser(mark, grouped=bool(grid.text.decimal))
    are_booleans = all(cell.lower() in BOOLEANS or is_missing(cell) for cell in cells)
    values: list[Number] = []
    for i, cell in enumerate(cells):
        value = BOOLEANS.get(cell.lower()) if are_booleans else parse(cell)
        if value is None:
            if not (admits and admits(cell)):
                raise grid.error(i, j, *_fault(grid, i, j, cell, mark))
            value = float(cell) if "inf" in cell.lower() else math.nan
        values.append(value)
    return values


def _fault(grid: Grid, i: int, j: int, cell: str, mark: str) -> tuple[str, str | Option]:
    """Why a cell is not a coordinate, and what to do about it."""
    column, said, advice = grid.columns[j], excerpt(cell), grid.row_advice(grid.lines[i])
    if all(map(is_missing, column)) and not grid.needed:
        return "every value in this column is missing; leave it out with ", grid.ignoring(j)
    if is_missing(column[i]):
        return f"the value is missing ({said}); ", grid.missing_advice(grid.lines[i])
    if spelling.is_non_finite(cell):
        return f"{said} is not finite; ", advice
    if is_numeral(cell):
        if mark not in spelling.decimal_marks(cell):
            return f"{said} does not have this file's decimal mark, {mark!r}; ", advice
        if spelling.number_parser(mark, grouped=True)(cell) is None:
            return f"{said} is too large; ", advice
        return f"{said} may have a thousands separator; if so, pass ", Option("decimal", mark)
    # A word is the column's fault, and not the row's, if other rows of data have one there too.
    words = [n for n, other in enumerate(column) if is_text(other)]
    in_data = [n for n in words if any(is_value(cells[n]) for cells in grid.columns)]
    if grid.needed or not (spelling.is_text_column(column) or (i in in_data and in_data[1:])):
        return f"{said} is not a number; ", advice
    if _has_a_number(cell):
        fault = f"{said} is not a plain number; remove the other signs from the file or, if "
        return fault + "the column holds no coordinate, name it in ", Option("ignore")
    if spelling.is_text_column(column):
        return f"{said} is text, not a number; ", grid.text_advice(j)
    fault = f"{said} is one of {len(words)} cells here that are not numbers; correct them, or "
    return fault + "leave the column out with ", grid.ignoring(j)


def _labels(grid: Grid, j: int, mark: str, kind: str | None) -> list[Any]:
    """Labels are all numbers or all text. No two classes are merged or split unasked."""
    cells = grid.columns[j]
    if kind:
        return cells if kind == "text" else list(_numbers(grid, j, cells, mark, None))
    values = list(map(spelling.number_parser(mark, grouped=bool(grid.text.decimal)), cells))
    as_text = Option("labels", "text")
    if None not in values:
        advice = Message.of("pass {} if so, or {} if not", Option("labels", "number"), as_text)
        _refuse_two_spellings(grid, j, values, advice)
        return cells if any(re.fullmatch("0[0-9]+", cell) for cell in set(cells)) else values
    if sum(bool(is_numeral(cell)) for cell in cells) > _MOSTLY * len(cells):
        i = values.index(None)
        fault = f"most labels are numbers, but not {excerpt(cells[i])}; correct it, or pass "
        raise grid.error(i, j, fault, as_text)
    advice = Message("correct it if so, or pass ", as_text, " if not")
    _refuse_two_spellings(grid, j, map(_normalised, cells), advice)
    return cells


def _normalised(label: str) -> str:
    """A label in one Unicode form, and without case or a full stop unless it is short, as Aa is."""
    label = unicodedata.normalize("NFKC", label)
    return label.casefold().removesuffix(".") if len(label) > 2 else label


def _refuse_two_spellings(grid: Grid, j: int, meanings: Iterable[object], advice: str) -> None:
    cells, first_rows = grid.columns[j], dict[object, int]()
    for i, meaning in enumerate(meanings):
        first = first_rows.setdefault(meaning, i)
        if cells[first] != cells[i]:
            fault = f"the label {excerpt(cells[i])} may be the same as the {excerpt(cells[first])}"
            raise grid.error(i, j, f"{fault} of line {grid.lines[first]}; ", advice)
