"""Reading a file of vectors, in the format that its suffix names. Any other suffix means text."""

from pathlib import Path
from typing import Unpack

from refknn.files.binary import (
    BIN_TYPES,
    VECS_TYPES,
    BinaryFile,
    Layout,
    Row,
    VectorFile,
    bin_layout,
    distances_layout,
    vecs_layout,
)
from refknn.files.cells import Number, is_integer, is_non_finite
from refknn.files.features import decimal_mark, numbers, refuse_identifiers
from refknn.files.grid import AnyPath, Columns, Dialect, Grid, check_choice, read_grid
from refknn.files.npy import npy_layout

LAYOUT_READERS = {
    ".npy": npy_layout,
    **dict.fromkeys(VECS_TYPES, vecs_layout),
    **dict.fromkeys(BIN_TYPES, bin_layout),
}


class TextOptions(Dialect, total=False):
    """The options for vectors in text: those of `read_table`, and whether a search wrote it."""

    ignore: Columns
    keep: Columns
    results: bool | None


class TextFile(VectorFile):
    def __init__(self, path: Path, rows: list[Row]) -> None:
        super().__init__(path, Layout(len(rows), len(rows[0]), "text"))
        self._rows = rows

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return self._rows[start:stop]


def is_binary(path: AnyPath) -> bool:
    """Whether the suffix names a binary format."""
    return Path(path).suffix.lower() in LAYOUT_READERS


def read_vectors(
    path: AnyPath, *, distances: bool = False, **options: Unpack[TextOptions]
) -> list[list[Number]]:
    """Every row of a vector file, with nan and inf as they stand. See `open_vectors`."""
    return list(map(list, open_vectors(path, distances=distances, **options).rows()))


def open_vectors(
    path: AnyPath, *, distances: bool = False, **options: Unpack[TextOptions]
) -> VectorFile:
    """A vector file, to be read in blocks. Text is read at once and kept in memory.

    `distances=True` selects the distances that follow the ids in a ground-truth .ibin file.
    """
    path = Path(path)
    read_layout = LAYOUT_READERS.get(path.suffix.lower())
    if read_layout is None and not distances:
        return TextFile(path, text_rows(*text_columns(path, options)))
    if read_layout is not None:
        for name, value in options.items():
            if name != "results" and value not in (None, (), []):
                raise ValueError(f"{path} is binary, and has no option {name!r}")
        if path.is_fifo():
            raise ValueError(f"{path} is a pipe; a binary file is read in place, so save it first")
        with path.open("rb") as file:
            layout = read_layout(path, file, path.stat().st_size)
        if not distances:
            return BinaryFile(path, layout)
        if layout.has_distances:
            return BinaryFile(path, distances_layout(layout))
    raise ValueError(f"{path} is not an .ibin file with distances after its ids")


def text_columns(path: AnyPath, options: TextOptions) -> tuple[Grid, list[int], str]:
    """A text file's cells, the columns that are coordinates, and their decimal mark."""
    dialect = options.copy()
    ignore, keep = dialect.pop("ignore", ()), dialect.pop("keep", ())
    results = dialect.pop("results", None)
    check_choice("results", results, (None, True, False))
    grid = read_grid(path, dialect, results=results)
    ignored, kept = set(grid.positions(ignore, "ignore")), set(grid.positions(keep, "keep"))
    columns = [j for j in range(len(grid.columns)) if j not in ignored]
    if not columns:
        raise ValueError(f"ignore leaves no column of {path}")
    refuse_identifiers(grid, (j for j in _suspects(grid, columns, results) if j not in kept))
    return grid, columns, decimal_mark(grid, columns)


def text_rows(grid: Grid, columns: list[int], mark: str) -> list[Row]:
    """The numbers in those columns, row by row."""
    rows = range(len(grid.lines))
    return list(zip(*(numbers(grid, j, rows, mark, vectors=True) for j in columns)))


def _suspects(grid: Grid, columns: list[int], results: bool | None) -> list[int]:
    """The columns that might be IDs. Among bare indices 0, 1, 2, ... is each point itself."""
    if grid.header:
        return columns
    if results or columns[0] != 0 or len(columns) == 1:
        return []
    cells = (cell for j in columns for cell in grid.columns[j])
    may_be_indices = results is None and all(is_integer(c) or is_non_finite(c) for c in cells)
    return [] if may_be_indices else [0]
