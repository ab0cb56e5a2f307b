"""The files that a command reads, and the options that settle how."""

import re
import shlex
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from os.path import realpath
from typing import Any, TypeVar

from refknn.cli.options import count, source
from refknn.cli.wording import flag, worded
from refknn.files import Table, open_vectors
from refknn.files.binary import is_binary
from refknn.files.records import STANDARD_STREAM
from refknn.files.tables import read_points
from refknn.inputs.errors import InputError, InvalidValue, Option

T = TypeVar("T")

SELF = "self"


def _key(name: str) -> str:
    """What all the names of one file have in common."""
    return name if name == STANDARD_STREAM else realpath(name)


class ForFile(Action):
    """Stores an option for the file that the last --for named."""

    def __call__(self, _: Any, options: Namespace, value: Any, name: str | None = None) -> None:
        settings = options.reading.setdefault(options.for_file and _key(options.for_file), {})
        if isinstance(value, list) and self.nargs != 0:
            value = settings.get(self.dest, []) + value
        settings[self.dest] = self.const if self.nargs == 0 else value


def column(text: str) -> int | str:
    """A position or a name."""
    return int(text) if re.fullmatch(r"-?[0-9]+", text) else text


def columns(text: str) -> list[int | str]:
    """Several, separated by commas."""
    return list(map(column, text.split(",")))


def lines(text: str) -> list[int]:
    """Line numbers, separated by commas."""
    return list(map(count, text.split(",")))


def delimiter(text: str) -> str:
    """One character. A tab is hard to type."""
    return "\t" if text in ("tab", r"\t") else text


def add_reading(parser: ArgumentParser, first: str) -> Callable[..., object]:
    """Add the options for text files, and give the means to add more."""
    about = f"These apply to {first}, or to the FILE that --for names before them."
    group = parser.add_argument_group("reading text", about)
    group.add_argument("--for", dest="for_file", type=source, metavar="FILE")
    parser.set_defaults(reading={})

    add = partial(group.add_argument, action=ForFile)
    add("--ignore", type=columns, metavar="COLUMNS", help="leave out: names, or positions from 0")
    add("--keep", type=columns, metavar="COLUMNS", help="use, although they look like IDs")
    add("--header", nargs=0, const=True, help="the first row names the columns")
    add("--no-header", nargs=0, const=False, dest="header", help="the first row is data")
    add("--delimiter", type=delimiter, metavar="CHARACTER", help="or tab")
    add("--decimal", metavar="MARK", help=". or ,")
    add("--encoding", metavar="NAME", help="(default: utf-8)")
    add("--skip-lines", type=lines, metavar="LINES", help="pass over these, counted from 1")
    return add


class Inputs:
    """A command's input files, the main one first."""

    def __init__(self, options: Namespace, *paths: str | None) -> None:
        self.paths = [path for path in paths if path]
        if STANDARD_STREAM in paths[2:] and paths.count(STANDARD_STREAM) > 1:
            raise InvalidValue("stdin holds one file, but - is given for two")
        self._settings: dict[str | None, dict[str, Any]] = dict(options.reading)
        self._main, unnamed = _key(self.paths[0]), self._settings.pop(None, {})
        self._has_for = bool(self._settings)
        named = self._settings.setdefault(self._main, {})
        for name, value in unnamed.items():
            named[name] = (
                value + named.get(name, []) if type(value) is list else named.get(name, value)
            )
        for path in self._settings.keys() - map(_key, self.paths):
            raise InvalidValue(f"--for names {path}, which is not a file that is read")

    def settings(self, name: str) -> dict[str, Any]:
        """The reading options that were given for a file."""
        return self._settings.get(_key(name), {})

    def read(self, reader: Callable[..., T], name: str, **options: Any) -> T:
        """The file, read with its own options."""
        try:
            return reader(name, **self.settings(name), **options)
        except InputError as error:
            raise InvalidValue(worded(error, partial(self.flag, name))) from None

    def flag(self, name: str, option: Option) -> str:
        """What to add to the command to give this file an option."""
        if option.value is ... or (_key(name) == self._main and not self._has_for):
            return flag(option)
        return f"--for {shlex.quote(name)} {flag(option)}"

    def points_and_queries(self, points: str, queries: str) -> tuple[Any, Any]:
        """Each as a VectorFile or as rows. Text queries take the columns of text points."""
        first = self._vectors(points, None)
        if queries == SELF:
            return _rows(first), None
        like = first if isinstance(first, Table) else None
        second = first if _key(queries) == _key(points) else self._vectors(queries, like)
        return _rows(first), _rows(second)

    def _vectors(self, name: str, like: Table | None) -> Any:
        if is_binary(name):
            return self.read(open_vectors, name)
        return self.read(read_points, name, like=like)


def _rows(file: Any) -> Any:
    return file.points if isinstance(file, Table) else file


def add_points_and_queries(parser: ArgumentParser) -> None:
    """The two files of a search."""
    kinds = ".npy, .fvecs, .ivecs, .bvecs, .fbin, .ibin, .u8bin, .i8bin or text"
    parser.add_argument("points", type=source, metavar="POINTS", help=kinds)
    about = f"the same, or the word {SELF}: every point, left out of its own answer"
    parser.add_argument("queries", type=source, metavar="QUERIES", help=about)
