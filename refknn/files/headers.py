"""Where a table starts: which records are comments or titles, which is the header, and the data.

A header has words above the columns that hold numbers. A record that could be data is never passed
over, and a first row that could be either is refused.
"""

import re
from collections import Counter
from itertools import dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

from refknn.files.cells import counts_from, is_integer, is_text, is_value, shown
from refknn.files.records import Record, Text, starts_comment
from refknn.inputs.errors import InvalidValue, Message, Option

_COMMON_NAMES = frozenset(["class", "label", "target", "category", "species", "name", "id"])
_DAMAGED_NUMBER = re.compile(r"^\W*\d|[\dO][.,]\d")
_HEADER, _NO_HEADER = Option("header", True), Option("header", False)


class Parts(NamedTuple):
    """A table's records, and the names of its columns."""

    data: list[Record]
    names: list[str] | None = None
    may_be_prose: bool = False  # the names are the words of a comment, and happen to be as many


def table_width(text: Text) -> int:
    """The usual number of cells, or the most in results. Trailing delimiters do not count."""
    rows = list(dropwhile(lambda cells: starts_comment(cells[0]), (c for _, c in text.records)))
    rows = rows or [cells for _, cells in text.records]
    lengths = Counter(map(len, reversed(rows)))  # the later length wins a tie
    by_frequency = [length for length, _ in lengths.most_common()]
    for length in sorted(lengths, reverse=True) if text.purpose == "results" else by_frequency:
        usual = [row for row in rows if len(row) == length]
        if any(any(map(is_value, row)) for row in usual):
            return next(n for n in range(length, 0, -1) if any(row[n - 1] for row in usual))
    return 0


def fits(cells: list[str], width: int) -> bool:
    """Whether the row has `width` cells, and perhaps empty ones after them."""
    return len(cells) >= width and not any(cells[width:])


class HeaderFinder:
    """Records of one width, among which to find the header."""

    def __init__(self, text: Text, width: int) -> None:
        self._text, self._width = text, width
        rows = (c for _, c in reversed(text.records) if fits(c, width) and any(map(is_value, c)))
        last = list(islice(rows, max(20, 4000 // width)))
        last = last[: (len(last) + 1) // 2]  # the last rows are not titles
        # The columns that hold no more words than numbers.
        self._numeric = [
            j
            for j, cells in enumerate(zip(*last))
            if sum(map(is_value, cells)) >= max(1, sum(map(is_text, cells)))
        ]

    def parts(self, header: bool | None) -> Parts:
        """The data and its names. `header` is the caller's word on whether there is one."""
        records = self._text.records
        if self._text.is_arff:
            return Parts(records[1:], records[0][1])
        comments = list(takewhile(self._is_comment, records))
        rows = records[len(comments) :]
        if header is False or not rows:
            return Parts(rows)
        start = self._row_of_names(rows)
        (line, first), below = rows[start], rows[start + 1 :]
        if self._is_header_from_r(rows[start], below, header):
            return Parts(below, ["", *first])
        if not self._words(first) and comments and (names := self._names_in(comments[-1][1])):
            return Parts(rows, names, self._text.delimiter == " " or self._width == 1)
        # Below a comment, a promised header may be either that comment or a row of numbers.
        if header and not (self._is_full(first) and (self._words(first) or not comments)):
            raise self._no_header([n for n, _ in comments] + [line] * (not self._is_full(first)))
        if header or (fits(first, self._width) and self._is_header(line, first, below)):
            return Parts(below, [_without_hash(first[0]), *first[1 : self._width]])
        return Parts(rows)

    def _words(self, cells: list[str]) -> list[int]:
        """The columns of numbers in which this row has words."""
        return [j for j in self._numeric if j < len(cells) and is_text(cells[j])]

    def _numbers(self, cells: list[str]) -> list[str]:
        return [cells[j] for j in self._numeric if j < len(cells) and is_value(cells[j])]

    def _is_full(self, cells: list[str]) -> bool:
        """Whether there are enough cells for a header, in which an index column has no name."""
        width, filled = self._width, sum(map(bool, cells))
        return fits(cells, width) and (2 * filled > width or (width == 2 and cells[1] != ""))

    def _is_comment(self, record: Record) -> bool:
        """A row of data may start with # too: #N/A, #ff0000, or the word # in a vocabulary."""
        _, cells = record
        if not fits(cells, self._width):
            return cells[0].startswith("#")
        words = [j for j in self._words(cells) if cells[j].strip("#")]
        return bool(starts_comment(cells[0]) and (words or not self._numbers(cells)))

    def _names_in(self, comment: list[str]) -> list[str] | None:
        """The header that NumPy writes as a comment, if this is one."""
        is_bare = self._text.delimiter == " " and not comment[0].strip("#")
        names = comment[1:] if is_bare else [_without_hash(comment[0]), *comment[1:]]
        return names[: self._width] if self._is_full(names) and not is_value(names[-1]) else None

    def _row_of_names(self, rows: list[Record]) -> int:
        """The position of the first of the fullest rows of words above any data, or else 0."""
        best = most = 0
        for i, (_, cells) in enumerate(rows):
            is_full, words = self._is_full(cells), self._words(cells)
            if 2 * sum(map(is_value, cells)) > len(self._numeric) or (is_full and not words):
                break
            if is_full and not self._numbers(cells) and sum(map(bool, cells)) > most:
                best, most = i, sum(map(bool, cells))
        return best

    def _is_header_from_r(self, record: Record, below: list[Record], header: bool | None) -> bool:
        """Whether this is the header of R's write.table, which has no cell for the row names."""
        (line, cells), text = record, self._text
        if len(cells) != self._width - 1 or not below:
            return False
        if text.lines[line - 1].startswith('"') and text.lines[below[0][0] - 1].startswith('"'):
            return True
        names = [row[0] for _, row in below]
        if not all(map(is_text, cells)) or len(set(names)) < len(names):
            return False
        if 0 not in self._numeric:
            return True
        may_be_decimals = text.delimiter == "," and self._width == 2
        return not may_be_decimals and (
            counts_from(1, names) or (header is True and all(map(is_integer, names)))
        )

    def _no_header(self, lines: list[int]) -> InvalidValue:
        skip = self._text.skipping(*lines)
        advice = "if the data starts below it, pass {} and {}, and if the header does, only {}"
        fault = f"does not name {self._width} columns; "
        return self._text.error(lines[-1], fault, Message.of(advice, _NO_HEADER, skip, skip))

    def _is_header(self, line: int, first: list[str], below: list[Record]) -> bool:
        """Whether the first row names the columns of the others. A doubt is refused."""
        rows = [cells for _, cells in below if len(cells) >= self._width]
        words, numbers = self._words(first), self._numbers(first)
        others = [j for j in set(range(self._width)) - set(self._numeric) if is_text(first[j])]
        # A word that recurs below is a class, unless it is the whole header that recurs.
        recurs = any(r[j] == first[j] for j in others for r in rows if not words or r != first)
        if words:
            damaged = all(_DAMAGED_NUMBER.search(first[j]) for j in words)
            if self._is_full(first) and not (numbers or damaged or (recurs and len(words) == 1)):
                return True
            doubt = f"column {words[0]} has {shown(first[words[0]])}, a name or a mistyped number"
        elif recurs or not rows or not numbers:
            return False
        elif first[0] == "" and counts_from(0, numbers) and all(row[0] for row in rows):
            return True  # pandas, with its index
        elif self._text.purpose == "results":
            return False  # neighbours can be 0,1,2, and so can their distances
        elif self._may_be_counts(first, rows):
            fault = "may give the numbers of rows and columns; if so, pass {}, and if not, {}"
            raise self._text.error(line, Message.of(fault, self._text.skipping(line), _NO_HEADER))
        elif odd := [j for j in others if _is_like_a_name(first[j], [r[j] for r in rows], numbers)]:
            doubt = f"column {odd[0]} has {shown(first[odd[0]])}, which no other row has"
        elif self._may_be_numbered_names(numbers, rows):
            doubt = "these may be the numbers of the columns"
        else:
            return False
        if not self._is_full(first):
            raise self._text.error(line, f"is no header, but {doubt}; ", self._text.remedy(line))
        fault = "may be a header or data, since {}; pass {} if it is a header, or {} if not"
        raise self._text.error(line, Message.of(fault, doubt, _HEADER, _NO_HEADER))

    def _may_be_counts(self, first: list[str], rows: list[list[str]]) -> bool:
        """Whether the first row is the line "n d" with which many programs start a matrix."""
        n, d = str(len(rows)), str(len(self._numeric))
        if first not in ([n], [n, d], [d, n]):
            return False
        if first[0] != n or len(rows) < 2:  # such small integers are common among other integers
            return not self._has_integers(rows)
        has_decimals = not all(is_integer(row[j]) for row in rows for j in self._numeric)
        may_be_indices = self._text.purpose == "vectors" and self._text.delimiter == ","
        return has_decimals or (len(rows) >= 3 and len(first) > 1 and not may_be_indices)

    def _may_be_numbered_names(self, numbers: list[str], rows: list[list[str]]) -> bool:
        """Whether a first row of numbers is like pandas' 0,1,2, or years above measurements."""
        counts = counts_from(0, numbers)
        if counts and len(numbers) > 1:
            are_indices = all(_may_be_neighbours(self._numbers(row)) for row in rows)
            return self._text.purpose != "vectors" or not are_indices
        rises = _rises(numbers) and all(map(is_integer, numbers))
        return (counts or rises) and len(rows) >= 3 and not self._has_integers(rows)

    def _has_integers(self, rows: list[list[str]]) -> bool:
        return any(is_integer(row[j]) for row in rows for j in self._numeric)


def _without_hash(name: str) -> str:
    return name.lstrip("# ") or name


def _rises(numerals: list[str]) -> bool:
    """Whether there are several unsigned numbers, rising as years and wavelengths do."""
    if len(numerals) < 2 or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in numerals):
        return False
    return all(float(a) < float(b) for a, b in pairwise(numerals))


def _is_like_a_name(word: str, column: list[str], numbers: list[str]) -> bool:
    """Whether a word seen only in the first row is more like a column's name than a class."""
    others_recur = len(column) >= 10 and min(Counter(column).values()) > 1
    return word.lower() in _COMMON_NAMES or (others_recur and _rises(numbers))


def _may_be_neighbours(row: list[str]) -> bool:
    found = [cell for cell in row if cell != "-1"]  # the usual padding
    return not any("." in cell for cell in found) and len(set(found)) == len(found)
