"""Someone else's answer, which may be anything at all. What is malformed becomes a finding."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.points import as_fraction, as_sequence, is_infinity, rows_in
from refknn.testing.reports import Finding, counted, quoted


class Wrong(Exception):
    """Ends the judging of one query."""

    def __init__(self, kind: str, message: str, **details: Any) -> None:
        self.finding = Finding(kind, message, **details)


class Row(NamedTuple):
    """One query's answer as it came."""

    indices: Sequence[Any]
    distances: Sequence[Any] | None = None
    errors: Sequence[Any] | None = None

    def parts(self) -> dict[str, Sequence[Any]]:
        """A copy of the row, for a finding."""
        if self.distances is None:
            return {"indices": list(self.indices)}
        return {"indices": list(self.indices), "distances": list(self.distances)}

    def error(self, rank: int) -> float:
        """How far storing may have moved this distance."""
        if self.errors is None:
            return 0.0
        error = _as_float(self.errors[rank]) if rank < len(self.errors) else math.nan
        if not error >= 0:
            message = f"distance_errors has no number of at least 0 for rank {rank}"
            raise Wrong("shape", message, rank=rank)
        return error


def as_rows(count: int, indices: Any, distances: Any = None, errors: Any = None) -> list[Row]:
    """A row for each of `count` queries."""
    tables = [_table(indices, "indices", count)]
    if distances is not None:
        tables.append(_table(distances, "distances", count))
        if errors is not None:
            tables.append(_table(errors, "distance_errors", count))
    return list(map(Row, *tables))


def _table(table: Any, name: str, count: int) -> list[Sequence[Any]]:
    try:
        rows: list[Sequence[Any]] = [
            row if type(row) is list else as_sequence(row, f"{name}[{i}]", "numbers, even for k=1")
            for i, row in enumerate(rows_in(table, name))
        ]
    except (TypeError, ValueError) as error:
        raise Wrong("shape", str(error).replace("of points", "of rows")) from None
    if len(rows) != count:
        queries = counted(count, "query", "queries")
        raise Wrong("shape", f"{name} has {counted(len(rows), 'row')} for {queries}")
    return rows


def whole_number(value: Any) -> int | None:
    """The integer that a value stands for, if any. R and MATLAB give indices as floats."""
    if type(value) is int:
        return value
    with suppress(TypeError, ValueError):
        exact = as_fraction(value, "index")
        if exact.denominator == 1 and not type(value).__name__.startswith("bool"):
            return exact.numerator
    return None


def legal_indices(row: Row, points: int, base: int, excluded: int | None) -> list[int]:
    """The row's indices, counted from 0: each that of a point, and none repeated."""
    if set(map(type, row.indices)) == {int}:  # the usual case, checked a row at a time
        indices = [number - base for number in row.indices]
        distinct = set(indices) - {excluded}
        if len(distinct) == len(indices) and min(indices) >= 0 and max(indices) < points:
            return indices
    found: dict[int, None] = {}
    for rank, value in enumerate(row.indices):
        number = whole_number(value)
        if number is None or not 0 <= (index := number - base) < points:
            legal = f"an index from {base} to {points - 1 + base}"
            raise Wrong("index", f"{quoted(value)} is not {legal}", rank=rank)
        if index in found:
            raise Wrong("repeated", f"index {number} is repeated", rank=rank)
        if index == excluded:
            raise Wrong("self", f"index {number} is the query itself", rank=rank)
        found[index] = None
    return list(found)


def legal_distances(row: Row) -> list[float]:
    """The row's distances as floats: one for each index, and none NaN. Empty if none are given."""
    if row.distances is None:
        return []
    if len(row.distances) != len(row.indices):
        indices = counted(len(row.indices), "index", "indices")
        raise Wrong("shape", f"{counted(len(row.distances), 'distance')} came with {indices}")
    values = list(map(_as_float, row.distances))
    for rank, value in enumerate(values):
        if value != value:
            message = f"the distance {quoted(row.distances[rank])} is not a number"
            raise Wrong("nan", message, rank=rank)
    return values


def _as_float(value: Any) -> float:
    """The nearest float, or NaN for what is no number."""
    if isinstance(value, float):
        return float(value)
    with suppress(TypeError, ValueError):
        return math.inf if is_infinity(value) else rounded(as_fraction(value, "distance"))
    return math.nan
