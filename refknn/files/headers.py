"""Where a table starts: which records are comments or titles, which is the header, and the data.

A header has words above the columns that hold numbers. A record that could be data is never passed
over, and a first row that could be either is refused.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, takewhile

from refknn.files.cells import counts_up, excerpt, is_integer, is_text, is_value
from refknn.files.records import Record, Text, starts_comment
from refknn.inputs.errors import InvalidValue, Message, Option

_COMMON_NAMES = frozenset(["class", "label", "target", "category", "species", "name", "id"])
_DAMAGED_NUMBER = re.compile(r"^\W*\d|[\dO][.,]\d")
_HEADER, _NO_HEADER = Option("header", True), Option("header", False)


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

    def parts(self, header: bool | None) -> tuple[list[Record], list[str] | None, bool]:
        """The data, its names, and whether those may be the prose of a comment instead."""
        records = self._text.records
        if self._text.attributes or self._text.is_word2vec:
            return records, self._text.attributes or None, False
        comments = list(takewhile(self._is_comment, records))
        rows = records[len(comments) :]
        if header is False or not rows:
            return rows, None, False
        start = self._row_of_names(rows)
        (line, first), below = rows[start], rows[start + 1 :]
        if self._is_header_from_r(rows[start], below, header):
            return below, ["", *first], False
        if not self._words(first) and comments and (names := self._names_in(comments[-1][1])):
            return rows, names, self._text.delimiter == " " or self._width == 1
        # Below a comment, a promised header may be either that comment or a row of numbers.
        if header and not (self._is_full(first) and (self._words(first) or not comments)):
            lines = [number for number, _ in comments]
            raise self._no_header(lines if self._is_full(first) else [*lines, line])
        if header or (fits(first, self._width) and self._is_header(line, first, below)):
            return below, [_without_hash(first[0]), *first[1 : self._width]], False
        return rows, None, False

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
        """The position of the fullest row of words above the data. Of equals, the first wins."""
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
        if text.lines[line].startswith('"') and text.lines[below[0][0]].startswith('"'):
            return True
        names = [row[0] for _, row in below]
        if not all(map(is_text, cells)) or len(set(names)) < len(names):
            return False
        if 0 not in self._numeric:
            return True
        if text.delimiter == "," and self._width == 2:  # the commas may be decimal marks
            return False
        return counts_up(names, [1]) or (header is True and all(map(is_integer, names)))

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
            doubt = f"column {words[0]} has {excerpt(first[words[0]])}, a name or a mistyped number"
        elif recurs or not rows or not numbers:
            return False
        elif odd := [j for j in others if _is_like_a_name(first[j], [r[j] for r in rows], numbers)]:
            doubt = f"column {odd[0]} has {excerpt(first[odd[0]])}, which no other row has"
        else:  # pandas numbers the columns from 0, after the unnamed column of its index
            return first[0] == "" and counts_up(numbers, [0]) and all(row[0] for row in rows)
        if self._is_full(first):
            raise _header_or_data(self._text, line, doubt)
        advice = "; correct it or, if it is a title, leave it out with ", self._text.skipping(line)
        raise self._text.error(line, f"is not a header, but {doubt}", *advice)


def refuse_count_line(text: Text, line: int, columns: list[list[str]]) -> None:
    """Refuse a first row that may be the line "n d" with which many programs start a matrix."""
    first = [cells[0] for cells in columns]
    rows = len(columns[0]) - 1
    n, d = str(rows), str(sum(any(map(is_value, cells[1:])) for cells in columns))
    if first not in ([n], [n, d], [d, n]) or not rows:
        return
    are_integers = [bool(is_integer(cell)) for cells in columns for cell in cells[1:]]
    if first[0] == n and rows > 1:
        is_doubtful = not all(are_integers) or (rows >= 3 and len(first) > 1)
    else:  # such small integers are common among other integers
        is_doubtful = not any(are_integers)
    if is_doubtful:
        fault = "may give the numbers of rows and columns; if so, pass {}, and if not, {}"
        raise text.error(line, Message.of(fault, text.skipping(line), _NO_HEADER))


def refuse_numbered_header(text: Text, line: int, columns: list[list[str]]) -> None:
    """Refuse a first row of numbers that is like pandas' 0,1,2, or years above measurements."""
    numeric = [cells for cells in columns if is_value(cells[0])]
    first, rows = [cells[0] for cells in numeric], len(columns[0]) - 1
    has_class = any(is_text(cells[0]) and cells.count(cells[0]) > 1 for cells in columns)
    if has_class or not first or not rows:
        return
    counts = counts_up(first, [0])
    may_be_names = counts or (_rises(first) and all(map(is_integer, first)))
    integers_below = (cell for cells in numeric for cell in cells[1:] if is_integer(cell))
    if (counts and len(first) > 1) or (may_be_names and rows >= 3 and not any(integers_below)):
        raise _header_or_data(text, line, "these may be the numbers of the columns")


def _header_or_data(text: Text, line: int, doubt: str) -> InvalidValue:
    fault = "may be a header or data, since {}; pass {} if it is a header, or {} if not"
    return text.error(line, Message.of(fault, doubt, _HEADER, _NO_HEADER))


def _without_hash(name: str) -> str:
    return name.lstrip("# ") or name


def _rises(numerals: Sequence[str]) -> bool:
    """Whether there are several unsigned numbers, rising as years and wavelengths do."""
    if len(numerals) < 2 or not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in numerals):
        return False
    return all(float(a) < float(b) for a, b in pairwise(numerals))


def _is_like_a_name(word: str, column: list[str], numbers: list[str]) -> bool:
    """Whether a word seen only in the first row is more like a column's name than a class."""
    others_recur = len(column) >= 10 and min(Counter(column).values()) > 1
    return word.lower() in _COMMON_NAMES or (others_recur and _rises(numbers))
