"""A text file as records: the cells of each row that is not blank, with its line number."""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from refknn.files.cells import is_numeral, shown


class Record(NamedTuple):
    line: int
    cells: list[str]


def read_records(
    path: Path, encoding: str, delimiter: str | None, decimal: str | None, skip: Collection[int]
) -> tuple[list[Record], str]:
    """The file's records, and the delimiter that split them (" " for any run of blanks)."""
    lines = _text(path, encoding).split("\n")
    lines = ["" if n in skip or line.isspace() else line for n, line in enumerate(lines, 1)]
    if stated := re.fullmatch(r'"?sep=([^"\w])"?[,;\s]*', lines[0]):  # a hint for Excel
        lines[0] = ""
        delimiter = delimiter or stated[1]
    delimiter = delimiter or _delimiter(path, lines, decimal)
    return list(_records(path, lines, delimiter)), delimiter


def _text(path: Path, encoding: str) -> str:
    advice = (
        "if this is text, name its encoding, such as encoding='cp1252' or encoding='utf-16' "
        "(binary vectors are known by their suffix, and are not tables)"
    )
    try:
        text = path.read_text(encoding=encoding)
    except LookupError:
        raise ValueError(f"encoding is {encoding!r}; Python has no such text encoding") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        raise ValueError(
            f"{path}, line {line}: byte {byte:#04x} is not {encoding}; {advice}"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{path}, line {line}: there is a zero byte; {advice}")
    return text.removeprefix("\ufeff")


def _delimiter(path: Path, lines: list[str], decimal: str | None) -> str:
    """The delimiter that cuts the most numbers out of the last lines, which are not titles."""
    numbered = [(n, line) for n, line in enumerate(lines, 1) if re.search("[0-9]", line)]
    numbered = numbered[len(numbered) // 2 :][-50:]
    sample = [_unquoted(line).strip() for _, line in numbered]
    # The first wins a tie: "1,5;2,5" holds two numbers either way.
    found = [mark for mark in "\t;|," if mark != decimal and any(mark in line for line in sample)]
    if not found:  # above a single column, a name may have spaces
        return " " if any(len(line.split()) > 1 for line in sample) else "\t"
    best = max(found, key=lambda mark: _numeral_count(sample, mark))
    if _numeral_count(sample, best) == 0 and _numeral_count(sample, None) > 0:
        return " "
    if best != "," or decimal or not _may_be_spaced_with_decimal_commas(sample):
        return best
    if any(line.count(",") > 1 for line in sample):
        return " "
    n, line = next((n, line) for n, line in numbered if "," in line)
    raise ValueError(
        f"{path}, line {n}: the comma in {shown(line)} may part two cells or be a decimal mark; "
        "pass delimiter=',' or decimal=','"
    )


def _unquoted(line: str) -> str:
    """The line with a stand-in for each quoted cell, whose commas delimit nothing."""
    return re.sub(r'"([^"]*)"', lambda match: "0" if is_numeral(match[1].strip()) else "x", line)


def _numeral_count(lines: list[str], delimiter: str | None) -> int:
    return sum(bool(is_numeral(cell.strip())) for line in lines for cell in line.split(delimiter))


def _may_be_spaced_with_decimal_commas(lines: list[str]) -> bool:
    rows = [line.split() for line in lines]
    with_comma = [word for row in rows for word in row if "," in word]
    return all(len(row) > 1 for row in rows) and all(map(is_numeral, with_comma))


def _records(path: Path, lines: list[str], delimiter: str) -> Iterator[Record]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    else:
        # Only strict parsing notices a quote left open, but it allows no padding after one.
        padded_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')
        lines = [padded_quote.sub('"', line) for line in lines]
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) or len(cells) == 1:  # a lone "" is a missing cell, not a blank row
                yield Record(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {start}: cannot split {shown(lines[start - 1])} into cells ({error}); "
            "check its quotes and the delimiter"
        ) from None
