"""Files with a row for each query, read in the light of how many queries there are."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from refknn.files import roles
from refknn.files.binary import is_binary
from refknn.files.cells import counts_up, is_missing, is_non_finite
from refknn.files.columns import features_in, table_of
from refknn.files.grid import Grid
from refknn.files.precision import errors_in
from refknn.files.records import Reading
from refknn.files.vectors import open_vectors


class Results(NamedTuple):
    """A table of indices or distances. Its rows may differ in length."""

    rows: list[list[Any]]
    dtype: str  # in which the file stores them
    errors: list[list[float]] | None = None  # how far printing may have moved each distance
    names: Sequence[str] = ()  # of the columns


def read_results(
    path: str, queries: int, k: int | None = None, distances: bool = False, **options: Any
) -> Results:
    """The first k indices of each row, or its first k distances."""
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
