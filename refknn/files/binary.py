"""Vectors packed as bytes, in the formats of TEXMEX, big-ann-benchmarks and NumPy.

.fvecs, .ivecs, .bvecs: each row is an int32 d, then d values, all little-endian.
.fbin, .ibin, .u8bin, .i8bin: uint32 n, uint32 d, then n × d values, all little-endian.
.npy: a magic string, two bytes of version, the header's length, the header, and the values. The
header is a Python dictionary, which is matched here as text and never evaluated.
"""

import re
import struct
from abc import ABC, abstractmethod
from pathlib import Path
from typing import BinaryIO, NamedTuple

from refknn.files.cells import Number, excerpt
from refknn.files.records import AnyPath
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.packed import as_bits

Row = tuple[Number, ...]

# NumPy's name for each type, and struct's. A bool is read as the byte 0 or 1.
CODES = {
    "bool": "B",
    **{f"int{bits}": code for bits, code in zip((8, 16, 32, 64), "bhiq")},
    **{f"uint{bits}": code for bits, code in zip((8, 16, 32, 64), "BHIQ")},
    **{f"float{bits}": code for bits, code in zip((16, 32, 64), "efd")},
}
VECS_TYPES = {".fvecs": "float32", ".ivecs": "int32", ".bvecs": "uint8"}
BIN_TYPES = {".fbin": "float32", ".ibin": "int32", ".u8bin": "uint8", ".i8bin": "int8"}
_UNPACKED = {"uint8": b"\0\1", "int8": b"\0\1\xff"}  # the bytes that may stand for single bits
_NPY_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000  # NumPy's own limit
_ALIGNMENT = 64
_DESCRIPTIONS = {dtype: f"{dtype[0]}{struct.calcsize(code)}" for dtype, code in CODES.items()}
_DTYPES = {description: dtype for dtype, description in _DESCRIPTIONS.items()}


def format_suffix(path: AnyPath) -> str:
    """The suffix that names a file's format. big-ann-benchmarks adds another when it crops one.

    >>> format_suffix("base.1B.u8bin.crop_nb_1000")
    '.u8bin'
    """
    return Path(re.sub(r"\.crop_nb_\d+$", "", Path(path).name)).suffix.lower()


def is_binary(path: AnyPath) -> bool:
    """Whether the suffix names a binary format."""
    return format_suffix(path) in (".npy", *VECS_TYPES, *BIN_TYPES)


def item_size(dtype: str) -> int:
    """The bytes that one value takes."""
    return struct.calcsize("<" + CODES[dtype])


class Layout(NamedTuple):
    """Where a file's values lie."""

    length: int
    dimension: int
    dtype: str
    offset: int = 0
    prefix: bytes = b""  # before each row
    byte_order: str = "<"
    by_column: bool = False
    has_distances: bool = False

    @property
    def row_size(self) -> int:
        return len(self.prefix) + self.dimension * item_size(self.dtype)

    @property
    def end(self) -> int:
        return self.offset + self.length * self.row_size


class VectorFile(ABC):
    """Vectors to be read in blocks. It can be pickled, and keeps no file open."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path.absolute()
        self.dimension = layout.dimension
        self.dtype = layout.dtype
        self.has_distances = layout.has_distances
        self._layout = layout

    def __len__(self) -> int:
        return self._layout.length

    def __repr__(self) -> str:
        return f"<VectorFile {str(self.path)!r}: {len(self)} × {self.dimension} {self.dtype}>"

    @abstractmethod
    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        """The rows from `start` up to `stop`, which mean what they do in a slice."""


class BinaryFile(VectorFile):
    """Vectors that stay in their file until they are asked for."""

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        data, value = self.block(start, stop)
        return list(struct.iter_unpack(f"{value[0]}{self.dimension}{value[1]}", data))

    def block(self, start: int = 0, stop: int | None = None) -> tuple[bytes, str]:
        """The values of those rows, packed in row order, and struct's format for one value."""
        span = range(len(self))[start:stop]
        read = self._by_column if self._layout.by_column else self._by_row
        with self.path.open("rb") as file:
            data = read(file, span.start, len(span))
        code = self._layout.byte_order + CODES[self.dtype]
        return as_bits(data) if self.dtype == "bool" else data, code

    def _by_row(self, file: BinaryIO, start: int, count: int) -> bytes:
        step = self._layout.row_size
        data = self._bytes(file, start * step, count * step)
        if not self._layout.prefix:
            return data
        rows = list(struct.iter_unpack(f"<i{step - 4}s", data))
        for row, (length, _) in enumerate(rows, start):
            if length != self.dimension:
                fault = f"row {row} claims {length} values, but row 0 has {self.dimension}"
                raise InvalidValue(f"{self.path}: {fault}")
        return b"".join([values for _, values in rows])

    def _by_column(self, file: BinaryIO, start: int, count: int) -> bytes:
        size, step = item_size(self.dtype), self._layout.row_size
        rows = bytearray(count * step)
        for j in range(self.dimension):
            column = self._bytes(file, (j * len(self) + start) * size, count * size)
            for byte in range(size):
                rows[j * size + byte :: step] = column[byte::size]
        return bytes(rows)

    def _bytes(self, file: BinaryIO, offset: int, size: int) -> bytes:
        file.seek(self._layout.offset + offset)
        data = file.read(size)
        if len(data) < size:
            raise InvalidValue(f"{self.path} has become shorter since it was opened")
        return data


class PackedBits(BinaryFile):
    """A file of bytes, read as eight coordinates to a byte."""

    def __init__(self, file: BinaryFile) -> None:
        if file.dtype not in _UNPACKED:
            raise InvalidValue(Option("packed_bits"), f" is for bytes, not {file.dtype}")
        super().__init__(file.path, file._layout)
        self.dimension, self.dtype, self._file = 8 * file.dimension, "bool", file

    def block(self, start: int = 0, stop: int | None = None) -> tuple[bytes, str]:
        return unpacked_bits(self._file.block(start, stop)[0]), "<B"


def may_be_packed(file: BinaryFile) -> bool:
    """Whether the file holds bytes, and some are not 0, 1 or -1."""
    blocks = (file.block(start, start + 4096)[0] for start in range(0, len(file), 4096))
    return file.dtype in _UNPACKED and any(b.translate(None, _UNPACKED[file.dtype]) for b in blocks)


def unpacked_bits(data: bytes) -> bytes:
    """A byte of 0 or 1 for each bit, the most significant first, as in `numpy.unpackbits`."""
    digits = bin(int.from_bytes(b"\1" + data))[3:]  # the leading 1 keeps the zeros after it
    return digits.encode().translate(bytes.maketrans(b"01", b"\0\1"))


def _header_bytes(path: Path, file: BinaryIO, size: int) -> bytes:
    """The next bytes of a header, all of them."""
    data = file.read(size)
    if len(data) < size:
        raise InvalidValue(f"{path} ends after {file.tell()} bytes, within its header")
    return data


def _checked(path: Path, layout: Layout, size: int) -> Layout:
    """The layout, provided that it describes some vectors and exactly fills `size` bytes."""
    claim = f"{path} claims {layout.length} × {layout.dimension} {layout.dtype} values"
    if layout.length < 1 or layout.dimension < 1:
        raise InvalidValue(f"{claim}; there must be at least one row and one column")
    if layout.end != size:
        cause = "it is cut short" if size < layout.end else "it has bytes left over"
        raise InvalidValue(
            f"{claim}, which take {layout.end} bytes, but has {size}; {cause}, or in another format"
        )
    return layout


def layout_of(path: Path, file: BinaryIO, size: int) -> Layout:
    """The layout of a binary file. If distances follow its ids, this describes the ids."""
    if format_suffix(path) == ".npy":
        return _npy_layout(path, file, size)
    if dtype := VECS_TYPES.get(format_suffix(path)):
        prefix = _header_bytes(path, file, 4)
        layout = Layout(1, int.from_bytes(prefix, "little", signed=True), dtype, prefix=prefix)
        return _checked(path, layout._replace(length=-(-size // max(1, layout.row_size))), size)
    length, dimension = struct.unpack("<II", _header_bytes(path, file, 8))
    layout = Layout(length, dimension, BIN_TYPES[format_suffix(path)], offset=8)
    rows = (size - 8) // max(1, layout.row_size)
    if rows < length and path.name.endswith(f".crop_nb_{rows}"):
        layout = layout._replace(length=rows)  # the header may be that of the whole file
    distances_size = 4 * length * dimension
    if layout.dtype != "int32" or size != layout.end + distances_size:
        return _checked(path, layout, size)
    # 64-bit ids would fill the same space. Read as distances, they alternate tiny values and 0.
    if length * dimension >= 8:
        file.seek(size - 32)
        ids = struct.unpack("<4q", _header_bytes(path, file, 32))
        if all(-1 <= n < 2**29 for n in ids) and sum(map(bool, ids)) > 2:
            raise InvalidValue(f"{path} seems to hold 64-bit integers; an .ibin file holds int32")
    return _checked(path, layout._replace(has_distances=True), size - distances_size)


def _npy_layout(path: Path, file: BinaryIO, size: int) -> Layout:
    """The layout of an .npy file. A one-dimensional array is one column."""
    header = "".join(_npy_text(path, file).split()).replace('"', "'")
    description = _field(path, header, "descr", r"'[^']*'|\[.*\]").strip("'")
    by_column = _field(path, header, "fortran_order", "True|False") == "True"
    # Python 2 wrote an L after long integers.
    shape = _field(path, header, "shape", r"\((?:[0-9]{1,20}L?,)*(?:[0-9]{1,20}L?)?\)")
    lengths = [int(digits) for digits in re.findall("[0-9]+", shape)]
    if len(lengths) not in (1, 2):
        raise InvalidValue(f"{path} has the shape {excerpt(shape)}; vectors need 1 or 2 dimensions")
    order, dtype = description[:1], _DTYPES.get(description[1:])
    if dtype is None or order not in ("<>|=" if item_size(dtype) == 1 else "<>"):
        raise InvalidValue(
            f"{path} holds the type {excerpt(description)}; only bool, integers and float16 to "
            "float64 in a stated byte order are read, and never pickled objects"
        )
    length, dimension = [*lengths, 1][:2]
    byte_order = ">" if order == ">" else "<"
    layout = Layout(length, dimension, dtype, file.tell(), b"", byte_order, by_column)
    return _checked(path, layout, size)


def npy_header(length: int, dimension: int, dtype: str) -> bytes:
    """The bytes that precede a little-endian array in C order."""
    description = ("|" if item_size(dtype) == 1 else "<") + _DESCRIPTIONS[dtype]
    text = f"{{'descr': '{description}', 'fortran_order': False, 'shape': {length, dimension}, }}"
    start = _NPY_MAGIC + b"\x01\x00"
    text += " " * (-(len(start) + 2 + len(text) + 1) % _ALIGNMENT) + "\n"
    return start + struct.pack("<H", len(text)) + text.encode("ascii")


def _npy_text(path: Path, file: BinaryIO) -> str:
    if _header_bytes(path, file, len(_NPY_MAGIC)) != _NPY_MAGIC:
        raise InvalidValue(f"{path} does not start as an .npy file does, with {_NPY_MAGIC!r}")
    major, minor = _header_bytes(path, file, 2)
    if major not in (1, 2, 3) or minor:
        raise InvalidValue(f"{path} has .npy version {major}.{minor}; 1.0, 2.0 and 3.0 are read")
    length = int.from_bytes(_header_bytes(path, file, 2 if major == 1 else 4), "little")
    if length > _LONGEST_HEADER:
        raise InvalidValue(f"{path} claims a header of {length} bytes, over {_LONGEST_HEADER}")
    # Version 3 is UTF-8, but only for the names in structured types, which are refused anyway.
    return _header_bytes(path, file, length).decode("latin-1")


def _field(path: Path, header: str, key: str, pattern: str) -> str:
    values: list[str] = re.findall(f"[{{,]'{key}':({pattern})(?=[,}}])", header)
    if len(values) != 1:
        raise InvalidValue(f"{path} needs one valid {key!r} in its header, {excerpt(header)}")
    return values[0]
