"""Output that appears whole or not at all, and CSV that a spreadsheet will not execute."""

import csv
import errno
import io
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from refknn.files.records import STANDARD_STREAM, AnyPath
from refknn.inputs.errors import InvalidValue


@contextmanager
def whole_file(path: AnyPath) -> Iterator[BinaryIO]:
    """A binary file whose bytes reach `path` only if the block ends without an exception.

    A symbolic link is followed, and a replaced file keeps its permissions. A device, a pipe or
    stdout, which is the string "-", cannot be replaced, so its bytes wait in memory instead.
    """
    if not _is_stream(path):
        with _replacement(Path(path)) as file:
            yield file
        return
    buffer = io.BytesIO()
    yield buffer
    print(end="", flush=True)  # what was printed earlier comes first
    stream = 1 if path == STANDARD_STREAM else _standard_stream(Path(path).stat())
    with Path(path).open("wb") if stream is None else os.fdopen(os.dup(stream), "wb") as device:
        device.write(buffer.getvalue())


def write_together(contents: Mapping[str, Iterable[bytes]]) -> None:
    """Write several files, none of which appears unless all could be written."""
    with ExitStack() as drafts:
        # The last to be opened is the first to be finished, and only a stream can still fail then.
        for path in sorted(contents, key=_is_stream):
            file = drafts.enter_context(whole_file(path))
            file.writelines(contents[path])
            file.flush()


class _Tried(Exception):
    """Raised to discard a file that was opened only to see whether it could be."""


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse an output that cannot be written, or that would replace another of the files."""
    taken = {_identity(path) for path in inputs}
    for path in filter(None, outputs):
        identity = path != STANDARD_STREAM and _identity(path)
        if identity and identity in taken:
            raise InvalidValue(f"{path} is already an input or an output; name another file")
        taken.add(identity)
        with suppress(_Tried), whole_file(path):
            raise _Tried


def _identity(path: AnyPath) -> object:
    """What tells a file from all others. A pipe or a device loses nothing, and has none."""
    try:
        status = os.stat(0 if path == STANDARD_STREAM else path)  # noqa: PTH116
    except OSError:
        return os.path.realpath(path)
    return stat.S_ISREG(status.st_mode) and (status.st_dev, status.st_ino)


def _is_stream(path: AnyPath) -> bool:
    if path == STANDARD_STREAM:
        return True
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(status.st_mode):
        raise _error(errno.EISDIR, Path(path))
    return not stat.S_ISREG(status.st_mode) or _standard_stream(status) is not None


def _standard_stream(status: os.stat_result) -> int | None:
    """The descriptor of stdout or stderr, if that is this file. The shell may be appending."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _replacement(path: Path) -> Iterator[BinaryIO]:
    old = path.stat() if path.exists() else None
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
