"""A text file as records: the cells of each row that is not blank, with its line number."""

import csv
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypedDict

from refknn.files.cells import VECTOR, excerpt, is_numeral, is_text, is_value
from refknn.files.formats import text_lines
from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option
from refknn.inputs.options import as_choice, as_integer

AnyPath = str | os.PathLike[str]
Record = tuple[int, list[str]]
Column = int | str

STANDARD_STREAM = "-"
starts_comment = re.compile(r"\s*#+(\s|$)").match
_has_value = re.compile(r"(?i)[0-9]|true|false").search
_has_word = re.compile(r"(?i)(?!e)[^\W\d]|#").search
_BARE_VECTOR = re.compile(rf'("[^"]*")|(?<![^\s,;|])({VECTOR})(?![^\s,;|])')
_ARFF_PART = re.compile(r"""(?<![^\s,])(['"])((?:(?!\1)[^\\]|\\.)*)\1|%.*""")
_SAMPLE = 50  # lines from which the delimiter is told


class Reading(TypedDict, total=False):
    """The options that settle how a text file is read. None means "tell from the file"."""

    ignore: Column | Iterable[Column]
    keep: Column | Iterable[Column]
    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    skip_lines: int | Iterable[int]


def check_switch(name: str, value: object) -> None:
    """Only None, True and False will do, since header=0 means True in pandas."""
    if value is not None and not isinstance(value, bool):
        raise InvalidValue.of(name, value, "it must be one of [None, True, False]")


def several(items: object) -> Iterable[Any]:
    """The values of an option that takes one value or several."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes):
        return items
    return [items]


def read_bytes(path: AnyPath) -> bytes:
    """The contents of a file, or of stdin for the string "-"."""
    if path != STANDARD_STREAM:
        return Path(path).read_bytes()
    return _drained(sys.stdin.buffer) if sys.stdin else b""


@lru_cache(maxsize=1)
def _drained(stream: BinaryIO) -> bytes:
    """All that a stream holds, kept so that it can be read again as a file can."""
    return stream.read()


class Text:
    """A file's lines by number, and its records. The delimiter " " is any run of spaces and tabs.

    `lines` lacks those that cannot start a row: skipped lines, and the rest of a cell that wraps.
    """

    def __init__(self, path: AnyPath, options: Reading) -> None:
        _check_options(options)
        self.path, self.decimal = os.fspath(path), options.get("decimal")
        skipped = several(options.get("skip_lines", ()))
        self.skipped = [as_integer(number, "skip_lines", 1) for number in skipped]
        self.lines = _numbered(text_lines(self.path, read_bytes(path), options.get("encoding")))
        for number in self.skipped:
            self.lines.pop(number, None)
        delimiter = options.get("delimiter")
        if hint := re.fullmatch(r'"?sep=([^"\w])"?[,;\s]*', self.lines.get(1, "")):  # for Excel
            del self.lines[1]
            delimiter = delimiter or hint[1]
        self.attributes = self._take_arff_header()
        self.is_word2vec = self._take_word2vec_header()
        fixed = "," if self.attributes else " " if self.is_word2vec else None
        self.delimiter = fixed or delimiter or self._likeliest_delimiter()
        self.empty_lines: list[int] = []
        self.records = list(self._records())

    def error(self, line: int, *parts: str | Option) -> InvalidValue:
        """The error for a line, which it quotes before these parts."""
        said = excerpt(self.lines[line].strip())
        return InvalidValue(f"{self.path}, line {line}: {said} ", *parts)

    def skipping(self, *lines: int) -> Option:
        """The option that passes over these lines as well."""
        every = [*lines, *self.skipped]
        return Option("skip_lines", every if len(every) > 1 else every[0])

    def _take_arff_header(self) -> list[str]:
        """The attributes, if this is Weka's format. Only its data is then left in the lines."""
        filled = (line for line in map(str.strip, self.lines.values()) if line and line[0] != "%")
        if not next(filled, "").lower().startswith("@relation"):
            return []
        names, is_data = [], False
        for number in list(self.lines):
            line = _ARFF_PART.sub(_as_csv, self.lines.pop(number)).strip()
            if not is_data:
                names += re.findall(r'(?i)^@attribute\s+("(?:[^"]|"")*"|[^\s{]+)', line)
                is_data = line.lower().startswith("@data")
            elif line.startswith("{"):
                raise InvalidValue(f"{self.path} is sparse ARFF; save it as dense ARFF or as CSV")
            elif line:  # Commas, tabs and spaces all separate, unless that gives too many values.
                values = re.findall(r'"(?:[^"]|"")*"|[^\s,]+', line)
                self.lines[number] = ",".join(values) if len(values) == len(names) else line
        return [name.strip('"') for name in names]

    def _take_word2vec_header(self) -> bool:
        """Whether the first line is "n d", above n rows of a word and d numbers. It is removed."""
        filled = (number for number, line in self.lines.items() if line.strip(" \t,;"))
        first, second = next(filled, 0), next(filled, 0)
        counts = second and re.fullmatch(r"\s*([1-9]\d{0,17})\s+(\d{1,9})\s*", self.lines[first])
        if not counts:
            return False
        word, *values = _words(self.lines[second])
        if len(values) != int(counts[2]) or not all(map(is_numeral, values[-1:])):
            return False
        if len(values) < 2 and not is_text(word):  # these may be points in the plane
            return False
        rows = 1 + sum(1 for _ in filled)
        if rows != int(counts[1]):
            fault = f"promises {counts[1]} words, as word2vec's format does, but {rows} follow; "
            advice = "if that is intended, pass ", self.skipping(first), " and "
            raise self.error(first, fault, *advice, Option("ignore", 0))
        del self.lines[first]
        return True

    def _sample(self) -> list[str]:
        """Some lines that are sure to be data, and not titles or the prose in a quoted cell."""
        last = (line for line in reversed(self.lines.values()) if _has_value(line))
        lines = list(islice((line for line in last if not starts_comment(line)), 2 * _SAMPLE))
        lines = lines[: (len(lines) + 1) // 2]
        # If most rows are short, only the longest may have a delimiter.
        longest = filter(_has_value, nlargest(_SAMPLE, self.lines.values(), key=len))
        lines += [line for line in longest if not _has_word(line) and line not in lines]
        return [line for line in lines if re.search(f'"{VECTOR}"', line)] or lines

    def _likeliest_delimiter(self) -> str:
        """The delimiter that cuts the most numbers out of a sample of the lines."""
        decimal, chosen = self.decimal, self._sample()
        sample = [_masked(line).strip() for line in chosen]
        # The first wins a tie: "1,5;2,5" holds two numbers either way.
        found = [mark for mark in "\t;|," if mark != decimal and any(mark in s for s in sample)]
        if not found:  # above a single column, a name may have spaces
            return " " if any(len(line.split()) > 1 for line in sample) else "\t"
        best = max(found, key=lambda mark: _value_count(sample, mark))
        values = _value_count(sample, best)
        is_in_words = not values or 2 * sum(best in line for line in sample) <= len(sample)
        if is_in_words and _value_count(sample, None) > values:
            return " "
        if best != "," or decimal or not _may_be_spaced_with_decimal_commas(sample):
            return best
        if any(line.count(",") > 1 for line in sample):
            return " "
        number = next(n for n, line in self.lines.items() if "," in line and line in chosen)
        fault = "has a comma that may separate two cells or be a decimal mark; pass {} or {}"
        options = Option("delimiter", ","), Option("decimal", ",")
        raise self.error(number, Message.of(fault, *options))

    def _records(self) -> Iterator[Record]:
        for number, line in list(self.lines.items()):
            if number not in self.lines:  # it was part of a quoted cell
                continue
            has_quotes = '"' in line or "[" in line or "{" in line or "(" in line
            is_plain = not has_quotes or self.is_word2vec
            cells = self._cells(line) if is_plain else self._quoted_cells(number)
            if any(cells) or line.strip() == '""':  # a lone "" is a missing cell
                yield number, cells
            else:
                self.empty_lines.append(number)

    def _cells(self, line: str) -> list[str]:
        """The cells of a line, with any quotes taken as they stand."""
        if self.delimiter == " ":
            return _words(line)
        cells = line.split(self.delimiter)
        has_padding = " " in line or not line.isascii() or ("\t" in line and self.delimiter != "\t")
        return list(map(str.strip, cells)) if has_padding else cells

    def _quoted_cells(self, first: int) -> list[str]:
        """The cells of the record that starts on this line. Its further lines are removed."""
        numbers = range(first, next(reversed(self.lines)) + 1)
        lines = (self._strict(self.lines.get(number, "")) + "\n" for number in numbers)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            cells = list(map(str.strip, next(reader)))
        except csv.Error as error:
            fault = str(error)
        else:
            further = [number for number in numbers[1 : reader.line_num] if number in self.lines]
            if not any(self._is_like_row(self.lines[n], self.lines[first]) for n in further):
                for number in further:
                    del self.lines[number]
                return cells
            fault = f"a quote would join it to the rows down to line {further[-1]}"
        if self.delimiter in " \t":  # such files often quote nothing, and a quote is then a word
            return self._cells(self.lines[first])
        raise self.error(first, f"cannot be split into cells ({fault}); check its quotes")

    def _is_like_row(self, line: str, row: str) -> bool:
        cells, others = self._cells(line), self._cells(row)
        pairs = zip(map(is_numeral, cells), map(is_numeral, others))
        return len(cells) == len(others) and any(map(all, pairs))

    def _strict(self, line: str) -> str:
        """The line as strict CSV, which alone notices an open quote: no padding, no bare vector."""
        line = _BARE_VECTOR.sub(lambda match: match[1] or f'"{match[2]}"', line)
        if self.delimiter == " ":
            return line.replace("\t", " ").strip()
        return re.sub(f'" +(?={re.escape(self.delimiter)}|$)', '"', line)


def _check_options(options: Reading) -> None:
    for name in options.keys() - Reading.__annotations__:
        raise InvalidType(f"there is no option {name!r}")
    check_switch("header", options.get("header"))
    as_choice(options.get("decimal"), "decimal", None, ".", ",")
    mark = options.get("delimiter")
    if mark is not None and (not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n'):
        raise InvalidValue.of("delimiter", mark, "it must be one character, such as ';' or ' '")


def _numbered(lines: list[str]) -> dict[int, str]:
    """The lines by number. NumPy wraps a long vector onto indented lines, which are joined."""
    numbered: dict[int, str] = {}
    last = 0
    for number, line in enumerate(lines, 1):
        if line[:1] == " " and last and numbered[last].rfind('"[') > numbered[last].rfind("]"):
            numbered[last] += line
        else:
            numbered[number], last = line, number
    return numbered


def _words(line: str) -> list[str]:
    """Only spaces and tabs separate, since a vocabulary may hold other white space."""
    return line.split() if line.isascii() else list(filter(None, re.split("[ \t]", line)))


def _as_csv(part: re.Match[str]) -> str:
    """A quoted value of ARFF with CSV's quotes, or nothing for a comment."""
    if not part[1]:
        return ""
    return '"' + re.sub(r"""\\(['"%\\])""", r"\1", part[2]).replace('"', '""') + '"'


def _masked(line: str) -> str:
    """The line with a stand-in for each vector and quoted cell, whose commas delimit nothing."""
    line = re.sub(f'"?{VECTOR}"?', "0", line)
    return re.sub(r'"([^"]*)"', lambda match: "0" if is_value(match[1].strip()) else "x", line)


def _value_count(lines: list[str], delimiter: str | None) -> int:
    return sum(is_value(cell.strip()) for line in lines for cell in line.split(delimiter))


def _may_be_spaced_with_decimal_commas(lines: list[str]) -> bool:
    rows = [line.split() for line in lines]
    with_comma = [word for row in rows for word in row if "," in word]
    return all(len(row) > 1 for row in rows) and all(map(is_numeral, with_comma))
