"""Files with a row for each query, read in the light of how many queries there are."""

import math
from typing import Any, NamedTuple, cast

from refknn.files import open_vectors
from refknn.files.binary import is_binary
from refknn.files.cells import counts_from, is_missing
from refknn.files.grid import Grid, Reading
from refknn.files.precision import errors_in
from refknn.files.vectors import coordinates, text_rows
from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType


class Results(NamedTuple):
    """A table of indices or distances. Its rows may differ in length."""

    rows: list[list[Any]]
    errors: list[list[float]] | None = None  # how far the file may have moved each distance
    cause: str = ""  # of those errors

    def counts_rows(self) -> bool:
        """Whether the first column counts from 0 or 1, as saved row numbers would."""
        first = [str(value) for row in self.rows for value in row[:1]]
        return len(self.rows) == len(first) > 2 and (counts_from(0, first) or counts_from(1, first))


def read_results(
    path: str, queries: int, k: int | None = None, floats: FloatType | None = None, **options: Any
) -> Results:
    """The first k of each row: indices or, given the type that they were computed in, distances."""
    rows, errors, cause = (
        _binary(path, floats, options)
        if is_binary(path)
        else _text(path, queries, k, floats, options)
    )
    # NumPy saves a single query's flat array as a column. With k=1 those would be surplus rows.
    is_flat = queries == 1 and set(map(len, rows)) == {1} and k != 1

    def shaped(table: list[list[Any]]) -> list[list[Any]]:
        return [row[:k] for row in ([[x for (x,) in table]] if is_flat else table)]

    return Results(shaped(rows), errors and shaped(errors), cause)


def _text(
    path: str, queries: int, k: int | None, floats: FloatType | None, options: dict[str, Any]
) -> Results:
    grid = Grid(path, "results", cast(Reading, options))
    if "header" not in options and not grid.header:
        _drop_heading(grid, queries, k)
    names = grid.columns[0]
    if grid.header and not grid.header[0] and (counts_from(0, names) or counts_from(1, names)):
        grid.ignored += [0] * (0 not in grid.kept)  # pandas' index, or R's row names
    columns = coordinates(grid)
    cells = zip(*(grid.columns[j] for j in columns))  # empty cells at its end are not in a row
    lengths = [next((n for n in range(len(row), 0, -1) if row[n - 1]), 0) for row in cells]
    grid.columns = [["nan" if is_missing(c) else c for c in cells] for cells in grid.columns]

    def placed(table: list[Any]) -> list[list[Any]]:
        by_line = {line: list(row[:n]) for line, row, n in zip(grid.lines, table, lengths)}
        return [by_line.get(line, []) for line in _lines_of_rows(grid, queries)]

    rows = placed(text_rows(grid, columns))
    return Results(rows, placed(errors_in(grid, columns)) if floats else None, "printing")


def _drop_heading(grid: Grid, queries: int, k: int | None) -> None:
    """Drop a surplus first row that is pandas' header 0,1,2 or the line "n k"."""
    first = [cells[0] for cells in grid.columns]
    is_heading = counts_from(0, first) or [*filter(None, first)] == [str(queries), str(len(first))]
    # pandas writes an empty row as bare delimiters, which make no record.
    written = sum(map(bool, map(str.strip, grid.text.lines[grid.lines[0] - 1 :])))
    may_be_flat = queries == len(first) == 1 and k != 1
    if is_heading and queries + 1 in (len(grid.lines), written) and not may_be_flat:
        grid.take_header()
        grid.header = grid.names = None


def _lines_of_rows(grid: Grid, wanted: int) -> list[int]:
    """The lines with cells and, if those are too few, the blank ones too: they are empty rows."""
    text, filled = grid.text, grid.lines
    if len(filled) >= wanted:
        return filled
    above = max((line for line, _ in text.records if line < filled[0]), default=0)
    every = sorted(set(range(above + 1, len(text.lines) + 1)) - set(text.skipped))
    return every[:wanted] if len(every) >= wanted and every[wanted - 1] >= filled[-1] else filled


def _binary(path: str, floats: FloatType | None, options: dict[str, Any]) -> Results:
    file = open_vectors(path, **options)
    if floats and file.has_distances:
        file = open_vectors(path, distances=True)
    rows, stored = list(map(list, file.rows())), FLOAT_TYPES.get(file.dtype)
    if not (floats and stored and (stored.bits < floats.bits or stored.tiniest > floats.tiniest)):
        return Results(rows)
    errors = [
        [abs(x) * stored.unit + stored.tiniest if math.isfinite(x) else 0.0 for x in row]
        for row in rows
    ]
    return Results(rows, errors, f"storing as {file.dtype}")
