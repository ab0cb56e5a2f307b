"""A text file as a rectangle of cells, and the errors that point to a column or a cell."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, compress, dropwhile, pairwise, takewhile
from typing import Self

from refknn.files.cells import excerpt, is_missing, is_numeral, is_text, is_value, is_vector
from refknn.files.headers import HeaderFinder, fits, refuse_count_line, refuse_numbered_header
from refknn.files.records import AnyPath, Column, Reading, Text, several, starts_comment
from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option
from refknn.inputs.options import as_integer


class Grid:
    """The cells of a file, by column.

    `names` are the columns' names, and so is `header`, unless they may be only a comment's prose.
    `needed` names the columns that must be there. With `short_rows`, a row may stop early.
    """

    def __init__(
        self, path: AnyPath, options: Reading, needed: Sequence[str] = (), short_rows: bool = False
    ) -> None:
        self.text = text = Text(path, options)
        self.path, self.needed, self.short_rows = text.path, needed, short_rows
        self.width = width = len(text.attributes) or self._usual_width()
        header = options.get("header")
        if header is None and needed and text.records[1:] and {*needed} <= {*text.records[0][1]}:
            header = True  # although its names may look like data
        data, self.names, may_be_prose = HeaderFinder(text, width).parts(header)
        if not data:
            raise InvalidValue(f"{self.path} has a header but no rows of numbers")
        self.header = header_row = None if may_be_prose else self.names
        self.may_have_header = header is None and not self.names and not text.is_word2vec
        self.ignored = self.positions(options.get("ignore", ()), "ignore")
        self.kept = self.positions(options.get("keep", ()), "keep")
        first = 1 if text.is_word2vec else 0  # the words are not coordinates
        self.offered = sorted(set(range(first, width)) - set(self.ignored))
        self.lines = [line for line, _ in data]
        rows = [c if len(c) == width and c != header_row else self._row(n, c) for n, c in data]
        cells = list(chain.from_iterable(rows))
        self.columns = [cells[j::width] for j in range(width)]

    def _usual_width(self) -> int:
        """The commonest number of cells (the most, if rows may be short), less empty last ones."""
        every = [cells for _, cells in self.text.records]
        rows = list(dropwhile(lambda cells: starts_comment(cells[0]), every)) or every
        lengths = Counter(map(len, reversed(rows)))  # the later length wins a tie
        by_frequency = [length for length, _ in lengths.most_common()]
        for length in sorted(lengths, reverse=True) if self.short_rows else by_frequency:
            usual = [row for row in rows if len(row) == length]
            if any(any(map(is_value, row)) for row in usual):
                return next(n for n in range(length, 0, -1) if any(row[n - 1] for row in usual))
        ending = f"; its last cell is {excerpt(every[-1][-1])}" if every else ""
        raise InvalidValue(f"{self.path} has no rows of numbers{ending}")

    def _row(self, line: int, cells: list[str]) -> list[str]:
        """Fit a record of another length to the width, or refuse it, as also a repeated header."""
        text, width = self.text, self.width
        if self.short_rows and not any(map(is_text, cells)):
            cells = cells + [""] * width
        if cells[:width] == self.header:
            fault = f"{self.path}, line {line}: the header is repeated; leave it out with "
            raise InvalidValue(fault, text.skipping(line))
        if fits(cells, width):
            return cells[:width]
        advice = self.row_advice(line)
        may_be_header = self.may_have_header and line == self.lines[0]
        below_top = (text.lines[n].strip() for n in self.lines[1:])
        may_be_one_column = width == 1 or (width == 2 and len(cells) == 1 and is_text(cells[0]))
        if text.delimiter == "," and may_be_one_column and all(map(is_numeral, below_top)):
            advice = Message("if commas are decimal marks, pass ", Option("decimal", ","))
        elif may_be_header and len(cells) == width - 1 and all(map(is_text, cells)):
            from_r = "; if it is R's header, above row names, pass ", Option("header", True)
            advice = Message(advice, *from_r)
        raise text.error(line, f"has {len(cells)} cell(s) where other rows have {width}; ", advice)

    def without(self, rows: set[int]) -> Self:
        """A copy that lacks these rows."""
        grid, stays = copy.copy(self), [i not in rows for i in range(len(self.lines))]
        grid.lines = list(compress(self.lines, stays))
        grid.columns = [list(compress(cells, stays)) for cells in self.columns]
        return grid

    def refuse_doubtful_first_row(self, may_count_up: bool = False) -> None:
        """Refuse a first row of numbers that may not be data."""
        if self.may_have_header:
            refuse_count_line(self.text, self.lines[0], self.columns)
            if not may_count_up:
                refuse_numbered_header(self.text, self.lines[0], self.columns)

    def empty_lines(self) -> list[int]:
        """The lines without cells that lie below the header, or anywhere if there is none."""
        above = takewhile(lambda record: record[0] < self.lines[0], self.text.records)
        top = max((line for line, _ in above), default=0)
        return [line for line in self.text.empty_lines if line > top]

    def refuse_empty_rows(self) -> None:
        """Refuse a row of empty cells that has rows after it, which it would renumber."""
        lines, mark = self.lines, self.text.delimiter
        is_double_spaced = len(lines) > 2 and all(b - a == 2 for a, b in pairwise(lines))
        for line in self.empty_lines():
            written = self.text.lines[line]
            if self.width == 1 and not written:  # in a single column, an empty cell is a blank line
                is_row = not is_double_spaced and (line > lines[0] or bool(self.header))
            else:
                is_row = written == mark * (self.width - 1) or (mark != " " and mark in written)
            if is_row and line < lines[-1]:
                raise InvalidValue(
                    f"{self.path}, line {line}: every value is missing, and leaving the row out "
                    "would renumber the rows after it; fill it in, or delete it if it is not data"
                )

    def holds_vectors(self, j: int) -> bool:
        """Whether the column has a whole vector in each cell."""
        return bool(is_vector(next((c for c in self.columns[j] if not is_missing(c)), "")))

    def name(self, j: int) -> str:
        """The name of a column, made up if the file gives none."""
        return self.names[j] if self.names and self.names[j] else f"column {j}"

    def error(self, i: int, j: int, *parts: str | Option) -> InvalidValue:
        """The error for a cell, which starts with its file, line and column."""
        name = f" ({excerpt(self.names[j])})" if self.names and self.names[j] else ""
        return InvalidValue(f"{self.path}, line {self.lines[i]}, column {j}{name}: ", *parts)

    def row_advice(self, line: int) -> Message:
        """What to do about a faulty row. Leaving out a point would renumber those after it."""
        cells = dict(self.text.records)[line]
        texts = (cell for j, cell in enumerate(cells) if j not in self.ignored and is_text(cell))
        has_words = any(not any(map(str.isdigit, cell)) for cell in texts)
        is_like_data = not has_words or sum(map(is_value, cells)) >= min(2, len(cells) / 2)
        may_be_title = line == self.text.records[0][0] and len(cells) != self.width
        if is_like_data and not may_be_title and line != self.lines[-1]:
            return Message("correct it")
        skip = self.text.skipping(line)
        return Message("correct it or, if it is not data, leave it out with ", skip)

    def missing_advice(self, line: int) -> Message:
        """What to do about a missing value."""
        return self.row_advice(line)

    def text_advice(self, j: int) -> Message:
        """What to do about a column of text."""
        return Message("leave the column out with ", self.ignoring(j))

    def ignoring(self, *columns: int) -> Option:
        """The option that leaves out these columns as well."""
        return self.option("ignore", [*columns, *self.ignored])

    def keeping(self, j: int) -> Option:
        """The option that keeps this column as well."""
        return self.option("keep", [j, *self.kept])

    def option(self, name: str, columns: list[int]) -> Option:
        """An option that lists columns: by name if that is a single unique word, else by number."""
        counts = Counter(self.names or ())
        words = {name for name in counts if name.isidentifier() and counts[name] == 1}
        found = [self.name(j) if self.name(j) in words else j for j in dict.fromkeys(columns)]
        return Option(name, found if len(found) > 1 else found[0])

    def positions(self, columns: Column | Iterable[Column], argument: str) -> list[int]:
        """The positions from 0 of one column or several, given by name or by position."""
        by_name: dict[str, list[int]] = {}
        for j in range(self.width):
            by_name.setdefault(name_key(self.name(j)), []).append(j)
        found, why = [], f", since {self.path} has columns 0 to {self.width - 1}"
        for column in several(columns):
            if isinstance(column, str):
                found.append(self._named(column, by_name.get(name_key(column), []), argument))
            elif isinstance(column, bool) or not hasattr(column, "__index__"):
                raise InvalidType.of(argument, column, "a column is a name or a position")
            else:
                position = as_integer(column, argument, -self.width, self.width - 1, why)
                found.append(position % self.width)
        return found

    def _named(self, name: str, alike: list[int], argument: str) -> int:
        found = [j for j in alike if self.name(j) == name] or alike  # an exact name comes first
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"has that name in columns {found[0]} and {found[1]}; give a position"
        elif self.names:
            problem = f"has only {listed(self.names, 30)}"
        else:
            problem = "has no header; give a position"
        asker = "the first table has" if argument == "like" else Message(Option(argument), " names")
        raise InvalidValue(asker, f" the column {name!r}, but {self.path} {problem}")


def name_key(name: str) -> str:
    """What must match in the name of a column: neither case, padding nor a comment's #."""
    return name.lstrip("# ").strip().casefold() or name


def listed(names: list[str], most: int) -> str:
    """The first names, for a message."""
    return ", ".join(map(excerpt, names[:most])) + (", ..." if len(names) > most else "")
