"""Output that appears whole or not at all, and CSV that a spreadsheet will not execute."""

import csv
import errno
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from refknn.files.grid import AnyPath


@contextmanager
def whole_file(path: AnyPath) -> Iterator[BinaryIO]:
    """A binary file whose bytes reach `path` only if the block ends without an exception.

    A symbolic link is followed, and a replaced file keeps its permissions. A device or a pipe
    cannot be replaced, so its bytes wait in memory instead.
    """
    path = Path(path)
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and stat.S_ISDIR(old.st_mode):
        raise _error(errno.EISDIR, path)
    stream = _standard_stream(old) if old else None
    if stream is None and (old is None or stat.S_ISREG(old.st_mode)):
        with _replacement(path, old) as file:
            yield file
        return
    buffer = io.BytesIO()
    yield buffer
    print(end="", flush=True)  # what was printed earlier comes first
    with path.open("wb") if stream is None else os.fdopen(os.dup(stream), "wb") as device:
        device.write(buffer.getvalue())


def _standard_stream(status: os.stat_result) -> int | None:
    """The descriptor of stdout or stderr, if that is this file. The shell may be appending."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _replacement(path: Path, old: os.stat_result | None) -> Iterator[BinaryIO]:
    if old and not os.access(path, os.W_OK):
        raise _error(errno.EACCES, path)
    target = path.resolve()
    draft = target.with_name(f".refknn-{os.urandom(8).hex()}.tmp")
    try:
        file = draft.open("xb")
    except OSError as error:  # the caller knows nothing of the draft's name
        raise _error(error.errno or errno.EIO, path) from None
    try:
        with file:
            if old:
                draft.chmod(stat.S_IMODE(old.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))


def write_spreadsheet(path: AnyPath, rows: Iterable[Iterable[object]]) -> None:
    """Write CSV in which numbers are bare, all else is quoted, and no cell is a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in rows)
    text = buffer.getvalue()
    with whole_file(path) as file:
        # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
        file.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _inert(cell: object) -> object:
    if not isinstance(cell, str) and hasattr(cell, "__float__"):
        return cell
    text = str(cell)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if is_formula else text
