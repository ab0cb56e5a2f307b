"""Writing vectors, in the format that the file's suffix names."""

import math
import operator
import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, cast

from refknn.exact.roots import rounded
from refknn.files.binary import BIN_TYPES, CODES, VECS_TYPES, format_suffix, npy_header
from refknn.files.cells import Number
from refknn.files.output import whole_file
from refknn.files.records import AnyPath
from refknn.inputs.errors import InvalidType, InvalidValue
from refknn.inputs.options import as_choice
from refknn.inputs.points import as_sequence, rows_in

AnyRows = Iterable[Iterable[Any]]

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": " ", "": " "}  # stdout has no suffix
TEXT_SUFFIXES = tuple(_DELIMITERS)
_SUFFIXES = (".npy", *VECS_TYPES, *BIN_TYPES, *TEXT_SUFFIXES)


def write_vectors(path: AnyPath, rows: AnyRows, *, dtype: str | None = None) -> None:
    """Write rows of numbers, whole or not at all.

    Float types round to nearest; a value that would overflow, or that an integer type cannot
    hold, is refused. `dtype` is for .npy, which is otherwise int64 if all values are integers
    and float64 if not.
    """
    with whole_file(path) as file:
        file.writelines(vector_bytes(path, rows, dtype))


def ground_truth_bytes(ids: AnyRows, distances: AnyRows) -> Iterator[bytes]:
    """An .ibin file as big-ann-benchmarks reads it: the ids, then their distances as float32."""
    yield from vector_bytes("ids.ibin", ids)
    yield from islice(vector_bytes("distances.fbin", distances), 1, None)  # without its header


def _matrix(rows: AnyRows) -> list[list[Number]]:
    matrix = []
    for i, row in enumerate(rows_in(rows, "rows")):
        values = as_sequence(row, f"rows[{i}]", "numbers")
        matrix.append([_number(value, i, j) for j, value in enumerate(values)])
        if (length := len(values)) != len(matrix[0]):
            raise InvalidValue(f"rows[{i}] has {length} values, but rows[0] has {len(matrix[0])}")
    if not matrix or not matrix[0]:
        raise InvalidValue("rows is empty; there must be at least one row and one column")
    return matrix


def _number(value: Any, i: int, j: int) -> Number:
    if type(value) in (float, int):
        return cast(Number, value)
    if getattr(value, "ndim", None) == 0:
        value = value.tolist()  # a NumPy scalar
    if hasattr(value, "__index__"):
        return int(operator.index(value))
    if not hasattr(value, "as_integer_ratio"):
        raise InvalidType.of(f"rows[{i}][{j}]", value, "values must be real numbers")
    number = rounded(value)
    if math.isinf(number) and number != value:
        raise InvalidValue.of(f"rows[{i}][{j}]", value, "that is too large for a float")
    return number


def vector_bytes(path: AnyPath, rows: AnyRows, dtype: str | None = None) -> Iterator[bytes]:
    """What `write_vectors` would write, piece by piece."""
    suffix = as_choice(format_suffix(path), f"the suffix of {path}", *_SUFFIXES)
    if dtype is not None and suffix != ".npy":
        raise InvalidValue.of("dtype", dtype, "only an .npy file has a choice of type")
    as_choice(dtype, "dtype", None, *CODES)
    matrix = _matrix(rows)
    if suffix in _DELIMITERS:
        for row in matrix:
            yield (_DELIMITERS[suffix].join(map(repr, row)) + "\n").encode("ascii")
        return
    length, dimension = len(matrix), len(matrix[0])
    prefix = b""
    if suffix in VECS_TYPES:
        dtype, prefix = VECS_TYPES[suffix], struct.pack("<i", dimension)
    elif suffix in BIN_TYPES:
        dtype = BIN_TYPES[suffix]
        yield struct.pack("<II", length, dimension)
    else:
        integers = all(isinstance(value, int) for row in matrix for value in row)
        dtype = dtype or ("int64" if integers else "float64")
        yield npy_header(length, dimension, dtype)
    for i, row in enumerate(matrix):
        data = _packed(row, dtype)
        if data is None:
            j = next(j for j, value in enumerate(row) if _packed([value], dtype) is None)
            raise InvalidValue(f"rows[{i}][{j}] is {row[j]!r}, which {dtype} cannot hold")
        yield prefix + data


def _packed(row: list[Number], dtype: str) -> bytes | None:
    """The row's bytes, or None if the type cannot hold it."""
    if not dtype.startswith("float"):
        row = [int(x) if isinstance(x, float) and x.is_integer() else x for x in row]
    if dtype == "bool" and not set(row) <= {0, 1}:
        return None
    try:
        return struct.pack(f"<{len(row)}{CODES[dtype]}", *row)
    except (struct.error, OverflowError):
        return None
