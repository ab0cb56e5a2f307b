"""Reading a file of vectors, in the format that its suffix names. Any other suffix means text."""

import math
from pathlib import Path
from typing import Unpack

from refknn.files import binary, roles
from refknn.files.binary import BinaryFile, Layout, Row, VectorFile, is_binary
from refknn.files.cells import Number, is_non_finite
from refknn.files.columns import table_of
from refknn.files.formats import refuse_other_formats
from refknn.files.grid import Grid
from refknn.files.npy import npy_layout
from refknn.files.precision import errors_in
from refknn.files.records import AnyPath, Reading, check_choice
from refknn.inputs.errors import InvalidValue, Option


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
    """For each value of `read_vectors(path)`, a bound on its distance from the number printed."""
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
    read_layout = npy_layout if binary.format_suffix(path) == ".npy" else binary.layout_of
    with path.open("rb") as file:
        try:
            return read_layout(path, file, path.stat().st_size)
        except ValueError:
            file.seek(0)
            refuse_other_formats(str(path), file.read(64))
            raise


def _read_text(path: AnyPath, options: TextOptions) -> tuple[Grid, list[list[Number]]]:
    results = options.pop("results", None)
    check_choice("results", results, (None, True, False))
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
