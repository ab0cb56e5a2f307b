"""A text file as a rectangle of cells, with the means to name a column and to blame a cell."""

import operator
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from refknn.files.cells import shown
from refknn.files.headers import fits, header_and_data, table_width
from refknn.files.records import Record, read_records

AnyPath = str | os.PathLike[str]
Column = int | str
Columns = Column | Iterable[Column]


class Dialect(TypedDict, total=False):
    """The options that settle how a text file is read. None means "tell from the file"."""

    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    skip_lines: int | Iterable[int]


class Grid(NamedTuple):
    path: Path
    header: list[str] | None
    columns: list[tuple[str, ...]]
    lines: list[int]
    delimiter: str
    decimal: str | None  # as the caller named it

    def name(self, j: int) -> str:
        """The name of a column, made up if the file gives none."""
        return self.header[j] if self.header and self.header[j] else f"column {j}"

    def place(self, i: int, j: int) -> str:
        """The file, line and column of a cell, to start a message."""
        name = f" ({shown(self.header[j])})" if self.header and self.header[j] else ""
        return f"{self.path}, line {self.lines[i]}, column {j}{name}"

    def position(self, column: Column, argument: str) -> int:
        """The position from 0 of a column given by name or position."""
        return self.positions([column], argument)[0]

    def positions(self, columns: Columns, argument: str) -> list[int]:
        """The positions of one column or several. An exact name beats one in another case."""
        by_name: dict[str, list[int]] = {}
        for j in range(len(self.columns)):
            by_name.setdefault(self.name(j).casefold(), []).append(j)
        return [
            self._named(column, by_name.get(column.strip().casefold(), []), argument)
            if isinstance(column, str)
            else self._numbered(column, argument)
            for column in _several(columns)
        ]

    def _numbered(self, column: int, argument: str) -> int:
        width = len(self.columns)
        if isinstance(column, bool) or not hasattr(column, "__index__"):
            raise TypeError(f"{argument} is {column!r}; a column is a name or a position")
        if not -width <= operator.index(column) < width:
            raise ValueError(f"{argument} is {column}; {self.path} has columns 0 to {width - 1}")
        return operator.index(column) % width

    def _named(self, name: str, alike: list[int], argument: str) -> int:
        found = [j for j in alike if self.name(j) == name] or alike
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"has that name in columns {found[0]} and {found[1]}; give a position"
        elif names := self.header:
            problem = "has only " + ", ".join(map(shown, names[:30])) + ", ..." * (len(names) > 30)
        else:
            problem = "has no header; give a position"
        raise ValueError(f"{argument} names the column {name!r}, but {self.path} {problem}")


def read_grid(path: AnyPath, dialect: Dialect, *, results: bool | None = False) -> Grid:
    """The cells of a file. `results`: whether a search wrote it, or None if that is unknown."""
    _check_dialect(dialect)
    path, decimal = Path(path), dialect.get("decimal")
    skip = set(map(operator.index, _several(dialect.get("skip_lines", ()))))
    encoding = dialect.get("encoding") or "utf-8"
    records, delimiter = read_records(path, encoding, dialect.get("delimiter"), decimal, skip)
    width = table_width(records)
    if not width:
        found = f"; line {records[-1].line} is {_joined(records[-1], delimiter)}" if records else ""
        raise ValueError(f"{path} has no rows of numbers{found}")
    header, data = header_and_data(path, records, width, dialect.get("header"), results=results)
    if not data:
        raise ValueError(f"{path} has a header but no rows of numbers")
    for record in [header, *data] if header else data:
        if not fits(record.cells, width):
            raise ValueError(
                f"{path}, line {record.line}: {_joined(record, delimiter)} has "
                f"{len(record.cells)} cell(s) where other rows have {width}; mend it, leave it "
                f"out with skip_lines={record.line}, or name another delimiter than {delimiter!r}"
            )
    names = header.cells[:width] if header else None
    for line, cells in data:
        if cells[:width] == names:
            raise ValueError(
                f"{path}, line {line}: the header is repeated; leave it out with skip_lines={line}"
            )
    columns = list(zip(*(cells[:width] for _, cells in data)))
    return Grid(path, names, columns, [line for line, _ in data], delimiter, decimal)


def check_choice(argument: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse an option that is not one of its choices."""
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"{argument} is {value!r}; it must be one of {choices}")


def _check_dialect(dialect: Dialect) -> None:
    for option in dialect:
        if option not in Dialect.__annotations__:
            raise TypeError(f"there is no option {option!r}")
    check_choice("header", dialect.get("header"), (None, True, False))
    check_choice("decimal", dialect.get("decimal"), (None, ".", ","))
    mark = dialect.get("delimiter")
    if mark is not None and (not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n'):
        raise ValueError(f"delimiter is {mark!r}; it must be one character, such as ';' or ' '")


def _several(items: object) -> Iterable[Any]:
    if isinstance(items, Iterable) and not isinstance(items, str | bytes):
        return items
    return [items]


def _joined(record: Record, delimiter: str) -> str:
    return shown(delimiter.join(record.cells))
