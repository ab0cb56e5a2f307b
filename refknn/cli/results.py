"""Someone's result files, read in the light of how many queries they answer."""

import math
from pathlib import Path
from typing import Any, NamedTuple, cast

from refknn.files import open_vectors
from refknn.files.precision import errors_in
from refknn.files.vectors import TextOptions, is_binary, text_columns, text_rows
from refknn.metrics.floats import FLOAT_TYPES, FloatType


class Results(NamedTuple):
    """A table of indices or distances."""

    rows: list[list[Any]]
    errors: list[list[float]] | None = None  # how far the file may have moved each distance
    cause: str = ""  # of those errors

    def counts_rows(self) -> bool:
        """Whether the first column is 0, 1, 2, ..., as a saved row index would be."""
        return len(self.rows) > 2 and all(row[0] == i for i, row in enumerate(self.rows))


def read_results(
    path: Path, queries: int, k: int | None, floats: FloatType | None = None, **options: Any
) -> Results:
    """The first k of each row: indices or, given the type that they were computed in, distances."""
    rows, errors, cause = (
        _binary(path, floats, options) if is_binary(path) else _text(path, queries, floats, options)
    )
    # NumPy saves a lone query's flat array as a column. With k=1 it would be rows to spare.
    is_flat = queries == 1 and len(rows[0]) == 1 and k != 1

    def shaped(table: list[list[Any]]) -> list[list[Any]]:
        return [row[:k] for row in ([[x for (x,) in table]] if is_flat else table)]

    return Results(shaped(rows), errors and shaped(errors), cause)


def _text(path: Path, queries: int, floats: FloatType | None, options: dict[str, Any]) -> Results:
    grid, columns, mark = text_columns(path, cast(TextOptions, options | {"results": True}))
    is_numbered = all(cells[0] == str(j) for j, cells in enumerate(grid.columns))
    if is_numbered and len(grid.lines) == queries + 1 and "header" not in options:  # by pandas
        grid = grid._replace(columns=[cells[1:] for cells in grid.columns], lines=grid.lines[1:])
    rows = list(map(list, text_rows(grid, columns, mark)))
    return Results(rows, errors_in(grid, columns, mark) if floats else None, "printing")


def _binary(path: Path, floats: FloatType | None, options: dict[str, Any]) -> Results:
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
