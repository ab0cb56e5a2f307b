"""The header of NumPy's .npy format, versions 1 to 3.

A magic string, two bytes of version, the header's length, and the header: a Python dictionary
of `descr`, `fortran_order` and `shape`. It is matched here as text, and never evaluated.
"""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from refknn.files.binary import CODES, Layout, checked, header_bytes, item_size
from refknn.files.cells import quoted
from refknn.inputs.errors import InvalidValue

_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000  # NumPy's own limit
_ALIGNMENT = 64
_DESCRIPTIONS = {dtype: f"{dtype[0]}{item_size(dtype)}" for dtype in CODES}  # "f4", "u1", "b1"
_DTYPES = {description: dtype for dtype, description in _DESCRIPTIONS.items()}


def npy_layout(path: Path, file: BinaryIO, size: int) -> Layout:
    """The layout of an .npy file. A one-dimensional array is one column."""
    header = "".join(_header(path, file).split()).replace('"', "'")
    description = _field(path, header, "descr", r"'[^']*'|\[.*\]").strip("'")
    by_column = _field(path, header, "fortran_order", "True|False") == "True"
    # Python 2 wrote an L after long integers.
    shape = _field(path, header, "shape", r"\((?:[0-9]{1,20}L?,)*(?:[0-9]{1,20}L?)?\)")
    lengths = [int(digits) for digits in re.findall("[0-9]+", shape)]
    if len(lengths) not in (1, 2):
        raise InvalidValue(f"{path} has the shape {quoted(shape)}; vectors need 1 or 2 dimensions")
    order, dtype = description[:1], _DTYPES.get(description[1:])
    if dtype is None or order not in ("<>|=" if item_size(dtype) == 1 else "<>"):
        raise InvalidValue(
            f"{path} holds the type {quoted(description)}; only bool, integers and float16 to "
            "float64 in a stated byte order are read, and never pickled objects"
        )
    length, dimension = [*lengths, 1][:2]
    byte_order = ">" if order == ">" else "<"
    layout = Layout(length, dimension, dtype, file.tell(), b"", byte_order, by_column)
    return checked(path, layout, size)


def npy_header(length: int, dimension: int, dtype: str) -> bytes:
    """The bytes that precede a little-endian array in C order."""
    description = ("|" if item_size(dtype) == 1 else "<") + _DESCRIPTIONS[dtype]
    text = f"{{'descr': '{description}', 'fortran_order': False, 'shape': {length, dimension}, }}"
    start = _MAGIC + b"\x01\x00"
    text += " " * (-(len(start) + 2 + len(text) + 1) % _ALIGNMENT) + "\n"
    return start + struct.pack("<H", len(text)) + text.encode("ascii")


def _header(path: Path, file: BinaryIO) -> str:
    if header_bytes(path, file, len(_MAGIC)) != _MAGIC:
        raise InvalidValue(f"{path} does not start as an .npy file does, with {_MAGIC!r}")
    major, minor = header_bytes(path, file, 2)
    if major not in (1, 2, 3) or minor:
        raise InvalidValue(f"{path} has .npy version {major}.{minor}; 1.0, 2.0 and 3.0 are read")
    length = int.from_bytes(header_bytes(path, file, 2 if major == 1 else 4), "little")
    if length > _LONGEST_HEADER:
        raise InvalidValue(f"{path} claims a header of {length} bytes, over {_LONGEST_HEADER}")
    # Version 3 is UTF-8, but only for the names in structured types, which are refused anyway.
    return header_bytes(path, file, length).decode("latin-1")


def _field(path: Path, header: str, key: str, pattern: str) -> str:
    values: list[str] = re.findall(f"[{{,]'{key}':({pattern})(?=[,}}])", header)
    if len(values) != 1:
        raise InvalidValue(f"{path} needs one valid {key!r} in its header, {quoted(header)}")
    return values[0]
