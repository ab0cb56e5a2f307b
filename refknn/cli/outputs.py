"""The files that a command writes. They are tried before the work, so that none of it is lost."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from refknn.files import whole_file
from refknn.files.records import STANDARD_STREAM, AnyPath
from refknn.inputs.errors import InvalidValue


class _Tried(Exception):
    """Discards a draft."""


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


def write_lines(path: str, lines: Iterable[str]) -> None:
    """Write ASCII lines, whole or not at all."""
    with whole_file(path) as file:
        file.writelines(f"{line}\n".encode("ascii") for line in lines)
