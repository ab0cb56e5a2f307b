"""Reading a file of vectors, in the format that its suffix names. Any other suffix means text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack, cast

from refknn.files import roles
from refknn.files.binary import BinaryFile, Layout, Row, VectorFile, is_binary, layout_of
from refknn.files.cells import Number, counts_up, is_missing, is_non_finite
from refknn.files.columns import features_in, table_of
from refknn.files.formats import refuse_other_formats
from refknn.files.grid import Grid
from refknn.files.precision import errors_in
from refknn.files.records import AnyPath, Reading, check_switch
from refknn.inputs.errors import InvalidValue, Option


class TextOptions(Reading, total=False):
    """The options for vectors in text: those of `read_table`, and whether a search wrote it."""

    results: bool | None


class TextFile(VectorFile):
    """Vectors that were read from text, and are held in memory."""

    def __init__(self, path: Path, rows: list[Row]) -> None:
        super().__init__(path, Layout(len(rows), len(rows[0]), "text"))
        self._rows = rows

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return self._rows[start:stop]


def read_vectors(
    path: AnyPath, *, distances: bool = False, **options: Unpack[TextOptions]
) -> list[list[Number]]:
    """Every row of a vector file, including any nan and inf. See `open_vectors`."""
    return list(map(list, open_vectors(path, distances=distances, **options).rows()))


def open_vectors(
    path: AnyPath, *, distances: bool = False, **options: Unpack[TextOptions]
) -> VectorFile:
    """A vector file, to be read in blocks. Text is read at once and kept in memory.

    `distances=True` selects the distances that follow the ids in a ground-truth .ibin file.

    Text takes `read_table`'s options ignore, keep, header, delimiter, decimal, encoding and
    skip_lines. A first row or column of 0, 1, 2, ... may be neighbours, or pandas' header or index:
    `results=True` reads it as data, and `results=False` refuses it. By default such a row is data
    if every row holds distinct integers, and such a column if the file has only integers and no
    header.
    """
    if is_binary(path):
        layout = _binary_layout(Path(path), options)
        if not distances:
            return BinaryFile(Path(path), layout)
        if layout.has_distances:
            return BinaryFile(Path(path), layout._replace(dtype="float32", offset=layout.end))
    elif not distances:
        return TextFile(Path(path), list(map(tuple, _read_text(path, options)[1])))
    raise InvalidValue(f"{path} is not an .ibin file with distances after its ids")


def printing_errors(path: AnyPath, **options: Unpack[TextOptions]) -> list[list[float]]:
    """For each value of `read_vectors(path)`, a bound on the error that printing it caused."""
    if is_binary(path):
        raise InvalidValue(f"{path} is binary; only text drops digits")
    grid, _ = _read_text(path, options)
    return errors_in(grid, grid.offered)


def _binary_layout(path: Path, options: TextOptions) -> Layout:
    for name, value in options.items():
        if name != "results" and value not in (None, (), []):
            raise InvalidValue(f"{path} is binary, and ", Option(name), " is only for text")
    if path.is_fifo():
        raise InvalidValue(f"{path} is a pipe; a binary file is read in place, so save it first")
    with path.open("rb") as file:
        try:
            return layout_of(path, file, path.stat().st_size)
        except ValueError:
            file.seek(0)
            refuse_other_formats(str(path), file.read(64))
            raise


def _read_text(path: AnyPath, options: TextOptions) -> tuple[Grid, list[list[Number]]]:
    results = options.pop("results", None)
    check_switch("results", results)
    grid = Grid(path, options)
    grid.refuse_empty_rows()
    rows, columns = table_of(grid, grid.offered, admits=is_non_finite).points, grid.offered
    # Among indices, a first row or column of 0, 1, 2, ... is nothing odd.
    are_integers = all(type(x) is int or not math.isfinite(x) for row in rows for x in row)
    may_be_indices = results is None and are_integers
    if not results:
        grid.refuse_doubtful_first_row(may_be_indices and all(map(_are_distinct, rows)))
    if len(columns) > 1:  # a lone column is the data, whatever its name
        suspects = columns if grid.header or len(rows[0]) > len(columns) else columns[:1]
        roles.refuse_ids(grid, suspects, results or (may_be_indices and not grid.header))
    return grid, rows


def _are_distinct(indices: list[Number]) -> bool:
    found = [index for index in indices if index != -1]  # the usual padding
    return len(set(found)) == len(found)


class Results(NamedTuple):
    """A table of indices or distances. Its rows may differ in length."""

    rows: list[list[Any]]
    dtype: str  # in which the file stores them
    errors: list[list[float]] | None = None  # how far printing may have moved each distance
    names: Sequence[str] = ()  # of the columns


def read_results(
    path: str, queries: int, k: int | None = None, distances: bool = False, **options: Any
) -> Results:
    """The first k indices or distances of each row, in a file with a row for each query."""
    if is_binary(path):
        file = open_vectors(path, **options)
        if distances and file.has_distances:
            file = open_vectors(path, distances=True)
        found = Results(list(map(list, file.rows())), file.dtype)
    else:
        grid = Grid(path, cast(Reading, options), short_rows=True)
        found = _text_results(grid, queries, k, distances)
    if not distances:
        roles.check_indices(path, found.names, found.rows, queries)
    # NumPy saves a single query's flat array as a column. With k=1 those would be surplus rows.
    is_flat = queries == 1 and set(map(len, found.rows)) == {1} and k != 1

    def shaped(table: list[list[Any]]) -> list[list[Any]]:
        return [row[:k] for row in ([[x for (x,) in table]] if is_flat else table)]

    return found._replace(rows=shaped(found.rows), errors=found.errors and shaped(found.errors))


def _text_results(grid: Grid, queries: int, k: int | None, distances: bool) -> Results:
    empty, columns = grid.empty_lines(), grid.offered
    if _has_surplus_heading(grid, queries, k):
        empty, grid = [line for line in empty if line > grid.lines[0]], grid.without({0})
    if grid.header and not grid.header[0] and 0 not in grid.kept:  # pandas' index or R's row names
        columns = [j for j in columns if j != 0]
    # Empty cells at its end are not part of a row.
    cells = zip(*(feature.cells for feature in features_in(grid, columns)))
    lengths = [next((n for n in range(len(row), 0, -1) if row[n - 1]), 0) for row in cells]
    # If there are too few rows, the blank lines are empty rows.
    lines = sorted(grid.lines + empty)[:queries]
    if len(lines) < queries or not set(grid.lines) <= set(lines):
        lines = grid.lines

    def placed(table: list[list[Any]]) -> list[list[Any]]:
        by_line = {line: row[:length] for line, row, length in zip(grid.lines, table, lengths)}
        return [by_line.get(line, []) for line in lines]

    rows = placed(table_of(grid, columns, admits=_is_padding).points)
    names = [grid.name(j) for j in columns if j not in grid.kept]
    return Results(rows, "text", placed(errors_in(grid, columns)) if distances else None, names)


def _has_surplus_heading(grid: Grid, queries: int, k: int | None) -> bool:
    """Whether there is one row too many, and the first is pandas' 0,1,2 or the line "n k"."""
    first = [cells[0] for cells in grid.columns]
    counts = [f"{queries} {grid.width}", f"{queries} 1"]  # "n 1" is wider than the rows below it
    is_heading = counts_up(first, [0]) or " ".join(first).strip() in counts
    # pandas writes an empty row as bare delimiters.
    empty_rows = sum(1 for n in grid.empty_lines() if grid.text.lines[n].strip())
    is_surplus = queries + 1 in (len(grid.lines), len(grid.lines) + empty_rows)
    may_be_flat = queries == grid.width == 1 and k != 1
    return grid.may_have_header and is_heading and is_surplus and not may_be_flat


def _is_padding(cell: str) -> bool:
    return is_missing(cell) or bool(is_non_finite(cell))
