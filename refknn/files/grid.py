"""A text file as a rectangle of cells, with the means to name a column and to blame a cell."""

import operator
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any, TypedDict

from refknn.files.cells import is_numeral, is_text, shown
from refknn.files.headers import HeaderFinder, fits, table_width
from refknn.files.records import AnyPath, Purpose, Text
from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option
from refknn.inputs.points import as_integer

Column = int | str
Columns = Column | Iterable[Column]


class Reading(TypedDict, total=False):
    """The options that settle how a text file is read. None means "tell from the file"."""

    ignore: Columns
    keep: Columns
    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    skip_lines: int | Iterable[int]


class Grid:
    """The cells of a file, by column. `names` may come from a comment, and `header` is sure."""

    needs_every_column = False  # if so, no advice may leave out a feature

    def __init__(self, path: AnyPath, purpose: Purpose, options: Reading) -> None:
        _check_options(options)
        self.decimal = options.get("decimal")
        encoding, delimiter = options.get("encoding") or "utf-8", options.get("delimiter")
        skipped = [as_integer(n, "skip_lines", 1) for n in _several(options.get("skip_lines", ()))]
        self.text = text = Text(path, purpose, encoding, delimiter, self.decimal, skipped)
        self.path, width = text.path, table_width(text)
        if not text.records:
            raise InvalidValue(f"{self.path} has no rows of numbers")
        if not width:
            raise text.error(text.records[-1][0], "is the last line, and none is a row of numbers")
        data, self.names, may_be_prose = HeaderFinder(text, width).parts(options.get("header"))
        self.header = None if may_be_prose else self.names
        if not data:
            raise InvalidValue(f"{self.path} has a header but no rows of numbers")
        self.lines = [line for line, _ in data]
        header = self.header
        rows = [c if len(c) == width and c != header else self._row(n, c, width) for n, c in data]
        cells = list(chain.from_iterable(rows))
        self.columns = [cells[j::width] for j in range(width)]
        self.ignored = self.positions(options.get("ignore", ()), "ignore")
        self.kept = self.positions(options.get("keep", ()), "keep")

    def _row(self, line: int, cells: list[str], width: int) -> list[str]:
        """The cells of a record that has another length or repeats the header, if it is a row."""
        if len(cells) != width:
            if self.text.purpose == "results" and not any(map(is_text, cells)):
                cells = cells + [""] * width  # a short row
            if not fits(cells, width):
                raise self._ragged(line, cells, width)
            cells = cells[:width]
        if cells == self.header:
            skip = self.text.skipping(line)
            fault = f"{self.path}, line {line}: the header is repeated; leave it out with "
            raise InvalidValue(fault, skip)
        return cells

    def _ragged(self, line: int, cells: list[str], width: int) -> InvalidValue:
        text, advice = self.text, self.text.remedy(line)
        if line == self.lines[0] and len(cells) == width - 1 and all(map(is_text, cells)):
            if text.delimiter == "," and all(is_numeral(text.lines[n - 1]) for n in self.lines[1:]):
                advice = Message("if commas are decimal marks, pass ", Option("decimal", ","))
            else:
                advice = Message(
                    advice, "; if it is R's header, above row names, pass ", Option("header", True)
                )
        return text.error(line, f"has {len(cells)} cell(s) where other rows have {width}; ", advice)

    def take_header(self) -> None:
        """Make the first row the header."""
        self.header = self.names = [cells[0] for cells in self.columns]
        self.columns, self.lines = [cells[1:] for cells in self.columns], self.lines[1:]

    def name(self, j: int) -> str:
        """The name of a column, made up if the file gives none."""
        return self.names[j] if self.names and self.names[j] else f"column {j}"

    def error(self, i: int, j: int, *parts: str | Option) -> InvalidValue:
        """The error for a cell, which starts with its file, line and column."""
        name = f" ({shown(self.names[j])})" if self.names and self.names[j] else ""
        return InvalidValue(f"{self.path}, line {self.lines[i]}, column {j}{name}: ", *parts)

    def ignoring(self, *columns: int) -> Option:
        """The option that leaves out these columns as well."""
        return self.option("ignore", [*columns, *self.ignored])

    def keeping(self, j: int) -> Option:
        """The option that keeps this column as well."""
        return self.option("keep", [j, *self.kept])

    def option(self, name: str, columns: list[int]) -> Option:
        """An option for some columns, each by its name if that is one word and is its alone."""
        names = [self.name(j) for j in range(len(self.columns))]
        is_word = re.compile(r"[^\W\d]\w*").fullmatch
        found = [
            names[j] if is_word(names[j]) and names.count(names[j]) == 1 else j for j in columns
        ]
        return Option(name, found if len(found) > 1 else found[0])

    def positions(self, columns: Columns, argument: str) -> list[int]:
        """The positions from 0 of one column or several, given by name or by position."""
        by_name: dict[str, list[int]] = {}
        for j in range(len(self.columns)):
            by_name.setdefault(name_key(self.name(j)), []).append(j)
        return [
            self._named(column, by_name.get(name_key(column), []), argument)
            if isinstance(column, str)
            else self._numbered(column, argument)
            for column in _several(columns)
        ]

    def _numbered(self, column: int, argument: str) -> int:
        width = len(self.columns)
        if isinstance(column, bool) or not hasattr(column, "__index__"):
            raise InvalidType.of(argument, column, "a column is a name or a position")
        if not -width <= operator.index(column) < width:
            raise InvalidValue.of(argument, column, f"{self.path} has columns 0 to {width - 1}")
        return operator.index(column) % width

    def _named(self, name: str, alike: list[int], argument: str) -> int:
        found = [j for j in alike if self.name(j) == name] or alike  # an exact name comes first
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"has that name in columns {found[0]} and {found[1]}; give a position"
        elif names := self.names:
            problem = "has only " + ", ".join(map(shown, names[:30])) + ", ..." * (len(names) > 30)
        else:
            problem = "has no header; give a position"
        asker = "the first table has" if argument == "like" else Message(Option(argument), " names")
        raise InvalidValue(asker, f" the column {name!r}, but {self.path} {problem}")


def name_key(name: str) -> str:
    """What must match in the name of a column: neither case, padding nor a comment's #."""
    return name.lstrip("# ").strip().casefold() or name


def check_choice(argument: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse an option that is not one of its choices, in type as well as in value."""
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise InvalidValue.of(argument, value, f"it must be one of {choices}")


def _check_options(options: Reading) -> None:
    for name in options.keys() - Reading.__annotations__:
        raise InvalidType(f"there is no option {name!r}")
    check_choice("header", options.get("header"), (None, True, False))
    check_choice("decimal", options.get("decimal"), (None, ".", ","))
    mark = options.get("delimiter")
    if mark is not None and (not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n'):
        raise InvalidValue.of("delimiter", mark, "it must be one character, such as ';' or ' '")


def _several(items: object) -> Iterable[Any]:
    if isinstance(items, Iterable) and not isinstance(items, str | bytes):
        return items
    return [items]
