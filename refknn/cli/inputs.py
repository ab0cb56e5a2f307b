"""The files that a command reads, and the options that settle how."""

import re
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from os.path import realpath
from pathlib import Path
from typing import Any, TypeVar

from refknn.cli.options import source
from refknn.files import Table, open_vectors, read_table
from refknn.files.vectors import is_binary

T = TypeVar("T")

SELF = "self"


class ForFile(Action):
    """Stores an option for the file that the last --for named."""

    def __call__(self, _: Any, options: Namespace, value: Any, flag: str | None = None) -> None:
        settings = options.reading.setdefault(options.for_file and realpath(options.for_file), {})
        if isinstance(value, list) and self.nargs != 0:
            value = settings.get(self.dest, []) + value
        settings[self.dest] = self.const if self.nargs == 0 else value


def column(text: str) -> int | str:
    """A position or a name."""
    return int(text) if re.fullmatch(r"-?[0-9]+", text) else text


def columns(text: str) -> list[int | str]:
    """Several, parted by commas."""
    return list(map(column, text.split(",")))


def lines(text: str) -> list[int]:
    """Line numbers, parted by commas."""
    return list(map(int, text.split(",")))


def delimiter(text: str) -> str:
    """One character. A tab is hard to type."""
    return "\t" if text in ("tab", r"\t") else text


def add_reading(parser: ArgumentParser, first: str) -> Callable[..., object]:
    """Add the options for text files, and give the means to add more."""
    about = f"These apply to {first}, or to the FILE that --for names before them."
    group = parser.add_argument_group("reading text", about)
    group.add_argument("--for", dest="for_file", type=source, metavar="FILE")
    parser.set_defaults(reading={})

    def add(flag: str, **details: Any) -> object:
        return group.add_argument(flag, action=ForFile, **details)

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
        self.paths = [Path(path) for path in paths if path]
        self._main = realpath(self.paths[0])
        self._settings: dict[str | None, dict[str, Any]] = dict(options.reading)
        unnamed = self._settings.pop(None, {})
        self._settings[self._main] = unnamed | self._settings.get(self._main, {})
        for path in self._settings.keys() - map(realpath, self.paths):
            raise ValueError(f"--for names {path}, which is not a file that is read")

    def read(self, reader: Callable[..., T], name: str, **options: Any) -> T:
        """The file, read with its own options."""
        try:
            return reader(Path(name), **self._settings.get(realpath(name), {}), **options)
        except ValueError as error:
            is_advice = realpath(name) != self._main and re.search(r"\w=", str(error))
            raise ValueError(f"{error}{f' (after --for {name})' if is_advice else ''}") from None

    def points_and_queries(self, points: str, queries: str) -> tuple[Any, Any]:
        """Each as a VectorFile or as rows. Text queries take the columns of text points."""
        first = self._vectors(points, None)
        if queries == SELF:
            return _rows(first), None
        like = first if isinstance(first, Table) else None
        second = first if realpath(queries) == realpath(points) else self._vectors(queries, like)
        return _rows(first), _rows(second)

    def _vectors(self, name: str, like: Table | None) -> Any:
        if is_binary(name):
            return self.read(open_vectors, name)
        try:
            return self.read(read_table, name, label=None, like=like)
        except ValueError as error:  # these commands drop nothing: it would renumber the points
            advice = r"; pass missing=.*| or drop_text=True, or make it the label"
            raise ValueError(re.sub(advice, "", str(error))) from None


def _rows(file: Any) -> Any:
    return file.points if isinstance(file, Table) else file


def add_points_and_queries(parser: ArgumentParser) -> None:
    """The two files of a search."""
    kinds = ".npy, .fvecs, .ivecs, .bvecs, .fbin, .ibin, .u8bin or text"
    parser.add_argument("points", type=source, metavar="POINTS", help=kinds)
    about = f"the same, or the word {SELF}: every point, left out of its own answer"
    parser.add_argument("queries", type=source, metavar="QUERIES", help=about)
