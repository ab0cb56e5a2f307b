"""A text file as records: the cells of each row that is not blank, with its line number."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Literal

from refknn.files.cells import is_numeral, is_value, shown
from refknn.files.formats import refuse_other_formats
from refknn.inputs.errors import InvalidValue, Message, Option

AnyPath = str | os.PathLike[str]
Record = tuple[int, list[str]]
# What a file is read as. Only a table may lose a row, since the others are numbered by row.
# Results come from a search, and "vectors" may be either points or results.
Purpose = Literal["table", "points", "results", "vectors"]

STANDARD_STREAM = "-"
starts_comment = re.compile(r"\s*#+(\s|$)").match
_has_value = re.compile(r"(?i)[0-9]|true|false").search
_SAMPLE = 50  # lines from which the delimiter is told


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
    """A file's lines and records. The delimiter " " stands for any run of spaces and tabs."""

    def __init__(
        self,
        path: AnyPath,
        purpose: Purpose,
        encoding: str,
        delimiter: str | None,
        decimal: str | None,
        skipped: list[int],
    ) -> None:
        self.path, self.purpose, self.skipped = os.fspath(path), purpose, skipped
        self.lines = self._decoded(read_bytes(path), encoding).removesuffix("\n").split("\n")
        for line in skipped:
            self.lines[line - 1 : line] = [""] * (line <= len(self.lines))
        self.is_arff = _rewrite_arff(self.lines)
        if stated := re.fullmatch(r'"?sep=([^"\w])"?[,;\s]*', self.lines[0]):  # a hint for Excel
            self.lines[0] = ""
            delimiter = delimiter or stated[1]
        self.delimiter = delimiter or ("," if self.is_arff else self._likeliest_delimiter(decimal))
        self.records = list(self._records())

    def error(self, line: int, *parts: str | Option) -> InvalidValue:
        """The error for a line, which it quotes before these parts."""
        quoted = shown(self.lines[line - 1].strip())
        return InvalidValue(f"{self.path}, line {line}: {quoted} ", *parts)

    def skipping(self, *lines: int) -> Option:
        """The option that passes over these lines as well."""
        every = [*lines, *self.skipped]
        return Option("skip_lines", every if len(every) > 1 else every[0])

    def remedy(self, line: int) -> Message:
        """What to do about a faulty line. Leaving out a point would renumber those after it."""
        if self.purpose == "table":
            return Message("correct it, or leave the row out with ", self.skipping(line))
        inner = dict(self.records[1:-1]).get(line, [])
        if inner and sum(map(is_value, inner)) >= min(2, len(inner) / 2):
            return Message("correct it")
        return Message("correct it or, if it is not data, leave it out with ", self.skipping(line))

    def _decoded(self, data: bytes, encoding: str) -> str:
        refuse_other_formats(self.path, data, as_table=self.purpose == "table")
        try:
            text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
            if "\0" not in text:
                return text.removeprefix("\ufeff")
            offset, fault = data.index(0), "there is a zero byte"
        except LookupError:
            raise InvalidValue.of(
                "encoding", encoding, "Python has no such text encoding"
            ) from None
        except UnicodeDecodeError as error:
            offset, fault = error.start, f"byte {data[error.start]:#04x} is not {encoding}"
        line = data.count(b"\n", 0, offset) + 1
        if not re.search(rb"[\0-\x08]", data):
            advice = Message("name its encoding, such as ", Option("encoding", "cp1252"))
        elif data.startswith((b"\xff\xfe", b"\xfe\xff")):
            advice = Message("it starts as UTF-16 does, so pass ", Option("encoding", "utf-16"))
        else:
            binary = "binary vectors are known by a suffix such as .npy, .fvecs or .ibin, so rename"
            advice = Message(binary, " it or, if it is text, name its ", Option("encoding"))
        raise InvalidValue(f"{self.path}, line {line}: {fault}; ", advice)

    def _likeliest_delimiter(self, decimal: str | None) -> str:
        """The delimiter that cuts the most numbers out of a sample of the lines."""
        lines = (line for line in self.lines[::-1] if _has_value(line) and not starts_comment(line))
        if self.purpose == "results":  # a short row may have no delimiter
            chosen = nlargest(_SAMPLE, lines, key=len)
        else:  # the last lines are not titles
            chosen = list(islice(lines, 2 * _SAMPLE))
            chosen = chosen[: (len(chosen) + 1) // 2]
        sample = [_unquoted(line).strip() for line in chosen]
        # The first wins a tie: "1,5;2,5" holds two numbers either way.
        found = [mark for mark in "\t;|," if mark != decimal and any(mark in s for s in sample)]
        if not found:  # above a single column, a name may have spaces
            return " " if any(len(line.split()) > 1 for line in sample) else "\t"
        best = max(found, key=lambda mark: _value_count(sample, mark))
        count = _value_count(sample, best)
        is_in_words = not count or 2 * sum(best in line for line in sample) <= len(sample)
        if is_in_words and _value_count(sample, None) > count:
            return " "
        if best != "," or decimal or not _may_be_spaced_with_decimal_commas(sample):
            return best
        if any(line.count(",") > 1 for line in sample):
            return " "
        number = self.lines.index(next(line for line in chosen if "," in line)) + 1
        fault = "has a comma that may separate two cells or be a decimal mark; pass {} or {}"
        raise self.error(
            number, Message.of(fault, Option("delimiter", ","), Option("decimal", ","))
        )

    def _records(self) -> Iterator[Record]:
        end = 0  # the last line of a record whose quoted cell spans lines
        for number, line in enumerate(self.lines, 1):
            if number <= end:
                continue
            if '"' in line:
                cells, end = self._quoted_cells(number)
            else:
                cells = self._cells(line)
            if any(cells) or (len(cells) == 1 and '"' in line):  # a lone "" is a missing cell
                yield number, cells

    def _cells(self, line: str) -> list[str]:
        """The cells of a line, with any quotes taken as they stand."""
        if self.delimiter == " ":
            return line.split() if line.isascii() else re.findall(r"[^ \t]+", line.strip())
        cells = line.split(self.delimiter)
        is_bare = (
            line.isascii() and " " not in line and (self.delimiter == "\t" or "\t" not in line)
        )
        return cells if is_bare else list(map(str.strip, cells))

    def _quoted_cells(self, first: int) -> tuple[list[str], int]:
        """The cells of the record that starts on this line, and its last line."""
        lines = (self._unpadded(self.lines[i]) + "\n" for i in range(first - 1, len(self.lines)))
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        plain = self._cells(self.lines[first - 1])
        try:
            cells = list(map(str.strip, next(reader)))
        except csv.Error as error:
            fault = str(error)
        else:
            last = first + reader.line_num - 1
            enclosed = map(self._cells, self.lines[first:last])
            if not any(len(row) == len(plain) and any(map(is_value, row)) for row in enclosed):
                return cells, last
            fault = f"a quote would join it to the rows down to line {last}"
        if self.delimiter in " \t":  # such files often quote nothing, and a quote is then a word
            return plain, first
        raise self.error(first, f"cannot be split into cells ({fault}); check its quotes")

    def _unpadded(self, line: str) -> str:
        """Only strict parsing notices a quote left open, but it allows no padding after one."""
        if self.delimiter == " ":
            return line.replace("\t", " ").strip()
        return re.sub(f'" +(?={re.escape(self.delimiter)}|$)', '"', line)


def _rewrite_arff(lines: list[str]) -> bool:
    """Whether this is Weka's format. If so, the lines become CSV and keep their numbers."""
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    if not first.lower().startswith("@relation"):
        return False
    names: list[str] | None = []
    for i, line in enumerate(map(str.strip, lines)):
        lines[i] = ""
        line = re.sub(r"""(?<![^\s,])'((?:[^'\\]|\\.)*)'""", _double_quoted, line)
        if names is None:
            lines[i] = "" if line.startswith("%") else line
        elif line.lower().startswith("@data"):
            lines[i], names = ",".join(names), None
        else:
            names += re.findall(r'(?i)^@attribute\s+("(?:[^"]|"")*"|[^\s{]+)', line)
    return True


def _double_quoted(match: re.Match[str]) -> str:
    return '"' + match[1].replace("\\'", "'").replace('"', '""') + '"'


def _unquoted(line: str) -> str:
    """The line with a stand-in for each quoted cell, whose commas delimit nothing."""
    return re.sub(r'"([^"]*)"', lambda match: "0" if is_value(match[1].strip()) else "x", line)


def _value_count(lines: list[str], delimiter: str | None) -> int:
    return sum(is_value(cell.strip()) for line in lines for cell in line.split(delimiter))


def _may_be_spaced_with_decimal_commas(lines: list[str]) -> bool:
    rows = [line.split() for line in lines]
    with_comma = [word for row in rows for word in row if "," in word]
    return all(len(row) > 1 for row in rows) and all(map(is_numeral, with_comma))
