"""Files with a row for each query, read in the light of how many queries there are."""

from typing import Any, NamedTuple, TypeVar, Unpack

from refknn.files import roles
from refknn.files.binary import is_binary
from refknn.files.cells import counts_up, is_missing, is_non_finite
from refknn.files.grid import Grid
from refknn.files.numbers import axes, decimal_mark, numbers
from refknn.files.precision import errors_by_row
from refknn.files.records import Reading
from refknn.files.vectors import open_vectors

T = TypeVar("T")


class Results(NamedTuple):
    """A table of indices or distances. Its rows may differ in length."""

    rows: list[list[Any]]
    dtype: str  # in which the file stores them
    errors: list[list[float]] | None = None  # how far printing may have moved each distance


def read_results(
    path: str,
    queries: int,
    k: int | None = None,
    distances: bool = False,
    **options: Unpack[Reading],
) -> Results:
    """The first k indices of each row, or its first k distances."""
    if is_binary(path):
        file = open_vectors(path, **options)
        if distances and file.has_distances:
            file = open_vectors(path, distances=True)
        found, names = Results(list(map(list, file.rows())), file.dtype), list[str]()
    else:
        found, names = _read_text(Grid(path, options, short_rows=True), queries, k, distances)
    if not distances:
        roles.check_indices(path, names, found.rows, queries)
    # NumPy saves a single query's flat array as a column. With k=1 those would be surplus rows.
    is_flat = queries == 1 and set(map(len, found.rows)) == {1} and k != 1

    def shaped(table: list[list[T]]) -> list[list[T]]:
        return [row[:k] for row in ([[x for (x,) in table]] if is_flat else table)]

    return Results(shaped(found.rows), found.dtype, found.errors and shaped(found.errors))


def _read_text(
    grid: Grid, queries: int, k: int | None, distances: bool
) -> tuple[Results, list[str]]:
    """The rows, and the names of the columns that they came from."""
    first = 1 if _has_surplus_heading(grid, queries, k) else 0
    lines, columns = grid.lines[first:], grid.offered
    if grid.header and not grid.header[0] and 0 not in grid.kept:  # pandas' index or R's row names
        columns = [j for j in columns if j != 0]
    found, mark = axes(grid, columns, range(first, len(grid.lines))), decimal_mark(grid, columns)
    cells = [axis.cells for axis in found]
    # Empty cells at its end are not part of a row.
    lengths = [next((n for n in range(len(row), 0, -1) if row[n - 1]), 0) for row in zip(*cells)]
    # If there are too few rows, the blank lines are empty rows.
    every = sorted([*lines, *(n for n in grid.empty_lines() if not first or n > grid.lines[0])])
    are_rows = len(lines) < queries <= len(every) and lines[-1:] <= [every[queries - 1]]

    def placed(table: list[list[T]]) -> list[list[T]]:
        by_line = {line: row[:length] for line, row, length in zip(lines, table, lengths)}
        return [by_line.get(line, []) for line in (every[:queries] if are_rows else lines)]

    values = (numbers(grid, axis, mark, _is_padding) for axis in found)
    rows = placed(list(map(list, zip(*values))))
    errors = placed(errors_by_row(cells, mark)) if distances else None
    return Results(rows, "text", errors), [grid.name(j) for j in columns if j not in grid.kept]


def _has_surplus_heading(grid: Grid, queries: int, k: int | None) -> bool:
    """Whether there is one row too many, and the first is pandas' 0,1,2 or the line "n k"."""
    first = [cells[0] for cells in grid.columns]
    is_heading = counts_up(first, [0]) or [*filter(None, first)] == [str(queries), str(grid.width)]
    # pandas writes an empty row as bare delimiters.
    empty_rows = sum(1 for n in grid.empty_lines() if grid.text.lines[n].strip())
    is_surplus = queries + 1 in (len(grid.lines), len(grid.lines) + empty_rows)
    may_be_flat = queries == grid.width == 1 and k != 1
    return grid.may_have_header and is_heading and is_surplus and not may_be_flat


def _is_padding(cell: str) -> bool:
    return is_missing(cell) or bool(is_non_finite(cell))
