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
    format_suffix,
    is_binary,
    vecs_layout,
)
from refknn.files.cells import Number, is_integer, is_non_finite
from refknn.files.features import decimal_mark, identifier_sign, numbers, refuse_identifier
from refknn.files.formats import refuse_other_formats
from refknn.files.grid import Grid, Reading, check_choice
from refknn.files.npy import npy_layout
from refknn.files.records import AnyPath, Purpose
from refknn.inputs.errors import InvalidValue, Option

_LAYOUT_READERS = {
    ".npy": npy_layout,
    **dict.fromkeys(VECS_TYPES, vecs_layout),
    **dict.fromkeys(BIN_TYPES, bin_layout),
}
_PURPOSES: dict[bool | None, Purpose] = {None: "vectors", True: "results", False: "points"}


class TextOptions(Reading, total=False):
    """The options for vectors in text: those of `read_table`, and whether a search wrote it."""

    results: bool | None


class TextFile(VectorFile):
    def __init__(self, path: Path, rows: list[Row]) -> None:
        super().__init__(path, Layout(len(rows), len(rows[0]), "text"))
        self._rows = rows

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return self._rows[start:stop]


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
    if is_binary(path):
        layout = _binary_layout(Path(path), options)
        if not distances:
            return BinaryFile(Path(path), layout)
        if layout.has_distances:
            return BinaryFile(Path(path), distances_layout(layout))
    elif not distances:
        grid = vector_grid(path, options)
        return TextFile(Path(path), text_rows(grid, coordinates(grid)))
    raise InvalidValue(f"{path} is not an .ibin file with distances after its ids")


def _binary_layout(path: Path, options: TextOptions) -> Layout:
    for name, value in options.items():
        if name != "results" and value not in (None, (), []):
            raise InvalidValue(f"{path} is binary, and ", Option(name), " is only for text")
    if path.is_fifo():
        raise InvalidValue(f"{path} is a pipe; a binary file is read in place, so save it first")
    with path.open("rb") as file:
        try:
            return _LAYOUT_READERS[format_suffix(path)](path, file, path.stat().st_size)
        except ValueError:
            file.seek(0)
            refuse_other_formats(str(path), file.read(64))
            raise


def vector_grid(path: AnyPath, options: TextOptions) -> Grid:
    """The cells of a text file of vectors."""
    reading = options.copy()
    results = reading.pop("results", None)
    check_choice("results", results, (None, True, False))
    return Grid(path, _PURPOSES[results], reading)


def coordinates(grid: Grid) -> list[int]:
    """The columns that are not ignored, provided that there are some and that none is an ID."""
    columns = sorted(set(range(len(grid.columns))) - set(grid.ignored))
    if not columns:
        raise InvalidValue(Option("ignore"), f" leaves no column of {grid.path}")
    suspects = columns if grid.header else {0}.intersection(columns)
    for j in suspects if len(columns) > 1 else ():  # a lone column is the data, whatever its name
        sign = identifier_sign(grid, j)
        if sign and (grid.header or not _may_be_indices(grid, columns)):
            refuse_identifier(grid, j, sign)
    return columns


def _may_be_indices(grid: Grid, columns: list[int]) -> bool:
    """Among bare indices, a first column of 0, 1, 2, ... is each point itself."""
    cells = (cell for j in columns for cell in grid.columns[j])
    return grid.text.purpose == "vectors" and all(is_integer(c) or is_non_finite(c) for c in cells)


def text_rows(grid: Grid, columns: list[int]) -> list[Row]:
    """The numbers in those columns, row by row, with nan and inf as they stand."""
    rows, mark = range(len(grid.lines)), decimal_mark(grid, columns)
    return list(zip(*(numbers(grid, j, rows, mark, finite=False) for j in columns)))
