"""The files that a command reads, the options that settle how, and how they number the points."""

import re
import shlex
from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os.path import realpath
from typing import Any, TypeVar, cast

from refknn.cli.options import add_file, count, file_name
from refknn.cli.terminal import flag, worded
from refknn.files import BinaryFile, Table, open_vectors
from refknn.files.binary import PackedBits, is_binary, may_be_packed, unpacked_bits
from refknn.files.records import STANDARD_STREAM
from refknn.files.tables import read_points
from refknn.files.vectors import read_results
from refknn.inputs.errors import InputError, InvalidValue, Option

T = TypeVar("T")
Vectors = BinaryFile | Sequence[Sequence[float]]

SELF = "self"
PADDING = -1


def _key(name: str) -> str:
    """What all the names of one file have in common."""
    return name if name == STANDARD_STREAM else realpath(name)


class ForFile(Action):
    """Stores an option for the file that the last --for named."""

    def __call__(self, _: object, options: Namespace, value: Any, name: str | None = None) -> None:
        settings = options.reading.setdefault(options.for_file and _key(options.for_file), [])
        settings.append((self.dest, self.const if self.nargs == 0 else value))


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
    """Add the options for text files, and return a function that adds another."""
    about = f"These apply to {first}, or to the FILE that --for names before them."
    group = parser.add_argument_group("reading text", about)
    group.add_argument("--for", dest="for_file", type=file_name, metavar="FILE")
    parser.set_defaults(reading={})

    add = partial(group.add_argument, action=ForFile)
    add("--ignore", type=columns, metavar="COLUMNS", help="leave out: names, or positions from 0")
    add("--keep", type=columns, metavar="COLUMNS", help="use these although they look like IDs")
    add("--header", nargs=0, const=True, help="the first row names the columns")
    add("--no-header", nargs=0, const=False, dest="header", help="the first row is data")
    add("--delimiter", type=delimiter, metavar="CHARACTER", help="or the word tab")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="(default: utf-8)")
    add("--skip-lines", type=lines, metavar="LINES", help="skip these, counted from 1")
    return add


class Inputs:
    """A command's input files, the main one first."""

    def __init__(self, options: Namespace, *paths: str | None) -> None:
        self.options, self.paths = options, [path for path in paths if path]
        if STANDARD_STREAM in paths[2:] and paths.count(STANDARD_STREAM) > 1:
            raise InvalidValue("stdin holds one file, but - is given for two")
        self._main, self._settings = _key(self.paths[0]), options.reading
        for path in self._settings.keys() - {None, *map(_key, self.paths)}:
            raise InvalidValue(f"--for names {path}, which is not a file that is read")

    def read(self, reader: Callable[..., T], name: str, **options: Any) -> T:
        """The file, read with its own options."""
        given = self._settings.get(None, []) if _key(name) == self._main else []
        settings: dict[str, Any] = {}
        for option, value in [*given, *self._settings.get(_key(name), [])]:
            settings[option] = settings.get(option, []) + value if type(value) is list else value
        with self.about(name):
            return reader(name, **settings, **options)

    @contextmanager
    def about(self, name: str) -> Iterator[None]:
        """A block whose errors give their advice as flags for this file."""
        try:
            yield
        except InputError as error:
            raise InvalidValue(worded(error, partial(self.flag, name))) from None

    def flag(self, name: str, option: Option) -> str:
        """What to add to the command to give this file an option."""
        if _key(name) == self._main and not any(self._settings):
            return flag(option)
        return f"--for {shlex.quote(name)} {flag(option)}"

    def points_and_queries(self) -> tuple[Vectors, Vectors | None]:
        """The queries are None for "self". Text queries take the columns of text points."""
        points, table = self._vectors(self.options.points, None)
        if (name := self.options.queries) == SELF:
            return points, None
        return points, points if _key(name) == self._main else self._vectors(name, table)[0]

    def _vectors(self, name: str, like: Table | None) -> tuple[Vectors, Table | None]:
        options = self.options
        if not is_binary(name):
            table = self.read(read_points, name, like=like)
            return _bits_in(name, table) if options.packed_bits else table.points, table
        file = cast(BinaryFile, self.read(open_vectors, name))
        is_for_bits = options.metric in ("hamming", "jaccard")
        if options.packed_bits is None and is_for_bits and may_be_packed(file):
            raise InvalidValue(
                f"{name} holds bytes other than 0 and 1, which may be packed bits; add "
                "--packed-bits if each byte is eight bits, or --no-packed-bits if it is one value"
            )
        return PackedBits(file) if options.packed_bits else file, None


def _bits_in(name: str, table: Table) -> list[list[int]]:
    if not all(type(x) is int and -128 <= x < 256 for row in table.points for x in row):
        raise InvalidValue(f"--packed-bits is for bytes, but {name} holds other numbers")
    return [list(unpacked_bits(bytes(int(x) % 256 for x in row))) for row in table.points]


def add_points_and_queries(parser: ArgumentParser) -> None:
    """The two files of a search, and those that name its points and limit it."""
    kinds = ".npy, .fvecs, .ivecs, .bvecs, .fbin, .ibin, .u8bin, .i8bin or text"
    parser.add_argument("points", type=file_name, metavar="POINTS", help=kinds)
    about = f"the same, or the word {SELF}: every point, left out of its own answer"
    parser.add_argument("queries", type=file_name, metavar="QUERIES", help=about)
    about = "whether each byte of those files is eight coordinates of one bit"
    parser.add_argument("--packed-bits", action=BooleanOptionalAction, help=about)
    about = "an integer for each point, used as its index"
    add_file(parser, "--ids", help=about)
    about = "the only points to consider: a row of indices for each query, or one row for all"
    add_file(parser, "--among", help=about)


class Numbering:
    """What the files call each point, in `numbers`: its index from 0 or 1, or its id in --ids."""

    def __init__(self, inputs: Inputs, points: int, queries: int) -> None:
        options = inputs.options
        self._options, self._inputs, self._queries = options, inputs, queries
        self._base = getattr(options, "index_base", 0)
        self.numbers: Sequence[int] = range(self._base, self._base + points)
        if options.ids:
            if self._base:
                raise InvalidValue("--ids and --index-base both number the points; give only one")
            self.numbers = self._ids(options.ids, points)

    def among(self, *, as_indices: bool = False) -> list[list[int]] | None:
        """For each query, the points that --among allows, as `rows` gives them or by index."""
        if not self._options.among:
            return None
        rows = self.rows(self._options.among, may_be_one=True)
        if as_indices and self._options.ids:
            index_of = {number: index for index, number in enumerate(self.numbers)}
            rows = [[index_of[n] for n in row if n in index_of] for row in rows]
        return rows * self._queries if len(rows) == 1 else rows

    def rows(self, name: str, *, may_be_one: bool = False) -> list[list[int]]:
        """The file's row for each query, without padding: ids, or else indices from 0."""
        rows = self._integers(name, self._queries)
        if len(rows) != self._queries and not (may_be_one and len(rows) == 1):
            needed = "one for each, or one for all" if may_be_one else "one for each"
            raise InvalidValue(
                f"{name} has {len(rows)} rows for {self._queries} queries; give {needed}"
            )
        for i, row in enumerate(rows):
            if len(set(row)) < len(row):
                raise InvalidValue(
                    f"{name}: row {i} repeats a number; it must list points, not be a mask"
                )
            if not self._options.ids and (odd := [n for n in row if n not in self.numbers]):
                legal = f"from {self.numbers[0]} to {self.numbers[-1]}"
                raise InvalidValue(f"{name}: row {i} has {odd[0]}, which is not an index {legal}")
        return [[n - self._base for n in row] for row in rows]

    def _ids(self, name: str, points: int) -> list[int]:
        rows = self._integers(name, points)
        ids = [n for row in rows for n in row]
        if len(rows) not in (1, points) or not len(ids) == len(set(ids)) == points:
            raise InvalidValue(
                f"{name} must be a column of {points} different ids, one for each point, and "
                f"none {PADDING}; it has {len(ids)}, of which {len(set(ids))} differ"
            )
        return ids

    def _integers(self, name: str, count: int) -> list[list[int]]:
        rows = self._inputs.read(read_results, name, queries=count).rows
        rows = [[n for n in row if n == n and n != PADDING] for row in rows]
        if odd := [n for row in rows for n in row if type(n) is float and not n.is_integer()]:
            raise InvalidValue(f"{name} has {odd[0]}, which is not an integer")
        return [list(map(int, row)) for row in rows]
