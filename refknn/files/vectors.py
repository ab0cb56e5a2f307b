"""Reading a file of vectors, in the format that its suffix names. Any other suffix means text."""

from pathlib import Path
from typing import Unpack

from refknn.files import binary, roles
from refknn.files.binary import BinaryFile, Layout, Row, VectorFile, is_binary
from refknn.files.cells import Number, is_non_finite
from refknn.files.formats import refuse_other_formats
from refknn.files.grid import Grid
from refknn.files.npy import npy_layout
from refknn.files.numbers import Axis, axes, decimal_mark, numbers
from refknn.files.precision import errors_by_row
from refknn.files.records import AnyPath, Reading, check_choice
from refknn.inputs.errors import InvalidValue, Option

_LAYOUT_READERS = {
    ".npy": npy_layout,
    **dict.fromkeys(binary.VECS_TYPES, binary.vecs_layout),
    **dict.fromkeys(binary.BIN_TYPES, binary.bin_layout),
}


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
            return BinaryFile(Path(path), layout._replace(dtype="float32", offset=layout.end))
    elif not distances:
        return TextFile(Path(path), _read_text(path, options)[0])
    raise InvalidValue(f"{path} is not an .ibin file with distances after its ids")


def printing_errors(path: AnyPath, **options: Unpack[TextOptions]) -> list[list[float]]:
    """For each value of `read_vectors(path)`, a bound on its distance from the number printed."""
    if is_binary(path):
        raise InvalidValue(f"{path} is binary; only text drops digits")
    _, found, mark = _read_text(path, options)
    return errors_by_row([axis.cells for axis in found], mark)


def _binary_layout(path: Path, options: TextOptions) -> Layout:
    for name, value in options.items():
        if name != "results" and value not in (None, (), []):
            raise InvalidValue(f"{path} is binary, and ", Option(name), " is only for text")
    if path.is_fifo():
        raise InvalidValue(f"{path} is a pipe; a binary file is read in place, so save it first")
    with path.open("rb") as file:
        try:
            return _LAYOUT_READERS[binary.format_suffix(path)](path, file, path.stat().st_size)
        except ValueError:
            file.seek(0)
            refuse_other_formats(str(path), file.read(64))
            raise


def _read_text(path: AnyPath, options: TextOptions) -> tuple[list[Row], list[Axis], str]:
    """The rows of a text file, the cells that they came from, and its decimal mark."""
    results = options.pop("results", None)
    check_choice("results", results, (None, True, False))
    grid = Grid(path, options)
    grid.refuse_empty_rows()
    columns = grid.offered
    found, mark = axes(grid, columns, range(len(grid.lines))), decimal_mark(grid, columns)
    rows = list(zip(*(numbers(grid, axis, mark, is_non_finite) for axis in found)))
    # Among indices, a first row or column of 0, 1, 2, ... is nothing odd.
    may_be_indices = results is None and all(type(x) is int or x - x != 0 for r in rows for x in r)
    if not results:
        grid.refuse_doubtful_first_row(may_be_indices and all(map(_are_distinct, rows)))
    if len(columns) > 1:  # a lone column is the data, whatever its name
        may_count = results or (may_be_indices and not grid.header)
        suspects = columns if grid.header or len(found) > len(columns) else columns[:1]
        roles.refuse_ids(grid, suspects, may_count)
    return rows, found, mark


def _are_distinct(indices: Row) -> bool:
    found = [index for index in indices if index != -1]  # the usual padding
    return len(set(found)) == len(found)
