"""A column of cells as labels: all numbers or all text, with no two classes merged or split."""

import re
from collections.abc import Sequence

from refknn.files.cells import Number, is_numeral, number_parser, shown
from refknn.files.features import numbers
from refknn.files.grid import Grid
from refknn.inputs.errors import Message, Option

_ZERO_PADDED = re.compile("0[0-9]+")
# Where more than this fraction of the labels are numbers, the others are likely mistakes.
_MOSTLY = 0.8


def labels(
    grid: Grid, j: int, rows: Sequence[int], mark: str, kind: str | None
) -> list[Number] | list[str]:
    """The labels in some rows of a column, as the `kind` "number" or "text", or as they look."""
    if (kind or _kind(grid, j, rows, mark)) == "number":
        return list(numbers(grid, j, rows, mark))
    return [grid.columns[j][i] for i in rows]


def _kind(grid: Grid, j: int, rows: Sequence[int], mark: str) -> str:
    cells = grid.columns[j]
    parse = number_parser(mark, grouped=grid.decimal is not None)
    values = {i: parse(cells[i]) for i in rows}
    odd = next((i for i in rows if values[i] is None), None)
    if odd is not None:
        if sum(bool(is_numeral(cells[i])) for i in rows) <= _MOSTLY * len(rows):
            return "text"
        fault = "the label {} is not a finite number with the decimal mark {}, though most are; "
        message = Message.of(fault, shown(cells[odd]), repr(mark))
        raise grid.error(odd, j, message, "correct it, or pass ", Option("labels", "text"))
    first_rows: dict[Number | None, int] = {}
    for i, value in values.items():
        first = first_rows.setdefault(value, i)
        if cells[first] != cells[i]:
            fault = f"the label {shown(cells[i])} may or may not be the {shown(cells[first])}"
            advice = "pass {} to merge them or {} to keep them apart"
            message = Message.of(advice, Option("labels", "number"), Option("labels", "text"))
            raise grid.error(i, j, f"{fault} of line {grid.lines[first]}; ", message)
    return "text" if any(_ZERO_PADDED.fullmatch(cells[i]) for i in rows) else "number"
