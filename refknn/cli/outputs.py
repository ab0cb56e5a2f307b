"""The files that a command writes. They are tried before the work, so that none of it is lost."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from refknn.files import whole_file


class _Tried(Exception):
    """Discards a draft."""


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that cannot be written, or that would replace another of the files."""
    taken = list(inputs)
    for path in map(Path, filter(None, outputs)):
        if any(_is_one_file(path, other) for other in taken):
            raise ValueError(f"{path} is already an input or an output; name another file")
        taken.append(path)
        with suppress(_Tried), whole_file(path):
            raise _Tried


def _is_one_file(a: Path, b: Path) -> bool:
    if a.exists() and b.exists():
        return a.is_file() and a.samefile(b)
    return a.resolve() == b.resolve()


def write_lines(path: str, lines: Iterable[str]) -> None:
    """Write ASCII lines, whole or not at all."""
    with whole_file(path) as file:
        file.writelines(f"{line}\n".encode("ascii") for line in lines)
