"""Someone else's answer, which may be anything at all. What is malformed becomes a finding."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.points import as_fraction, as_sequence, is_infinity, rows_in
from refknn.testing.reports import Finding, counted, quoted
from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType

# The types in which libraries return distances, whatever they compute in. A file may drop digits.
_LARGEST = 2**31 - 1, 2**32 - 1, 2**63 - 1, FLOAT_TYPES["float32"].largest, sys.float_info.max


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


def as_rows(
    count: int, indices: Any, distances: Any = None, errors: Any = None, name: str = "indices"
) -> list[Row]:
    """A row for each of `count` queries."""
    tables = [_table(indices, name, count)]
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


def legal_indices(
    row: Row, points: int, base: int, excluded: int | None, ids: Mapping[int, int] | None = None
) -> list[int]:
    """The row's indices, counted from 0: each that of a point, and none repeated.

    If the row is in ids, `ids` gives the index of each.
    """
    found = as_indices(row.indices, points, base, ids)
    indices = [index for index in found if index is not None and index != excluded]
    if len(set(indices)) == len(found):
        return indices
    first = {index: rank for rank, index in reversed(list(enumerate(found)))}
    rank = next(rank for rank, i in enumerate(found) if i in (None, excluded) or first[i] < rank)
    index, value, noun = found[rank], row.indices[rank], "index" if ids is None else "id"
    if index is None:
        legal = f"an index from {base} to {points - 1 + base}"
        legal = legal if ids is None and points else f"the {noun} of any point"
        raise Wrong("index", f"{quoted(value)} is not {legal}", rank=rank)
    if index == excluded:
        raise Wrong("self", f"{noun} {whole_number(value)} is the query itself", rank=rank)
    raise Wrong("repeated", f"{noun} {whole_number(value)} is repeated", rank=rank)


def as_indices(
    values: Sequence[Any], points: int, base: int, ids: Mapping[int, int] | None
) -> list[int | None]:
    """The index, counted from 0, of the point that each value names; None if it names none."""
    numbers = values if set(map(type, values)) == {int} else map(whole_number, values)
    if ids is not None:
        return [None if number is None else ids.get(number) for number in numbers]
    return [n - base if n is not None and base <= n < points + base else None for n in numbers]


def is_sentinel(distance: Any, floats: FloatType) -> bool:
    """Whether this stands for no distance: None, NaN, infinity or the largest value of a type."""
    size = abs(_as_float(distance))
    tops = floats.largest, *_LARGEST
    return not math.isfinite(size) or any(math.isclose(size, top, rel_tol=1e-5) for top in tops)


def as_scores(row: Row) -> list[float]:
    """The row's distances as floats, with NaN for what is no number. Empty if none are given."""
    if row.distances is None:
        return []
    if len(row.distances) != len(row.indices):
        indices = counted(len(row.indices), "index", "indices")
        raise Wrong("shape", f"{counted(len(row.distances), 'distance')} came with {indices}")
    return list(map(_as_float, row.distances))


def scores_in(rows: Iterable[Row]) -> list[float] | None:
    """All the distances of these rows, or None if they have none."""
    return [_as_float(score) for row in rows for score in row.distances or ()] or None


def _as_float(value: Any) -> float:
    """The nearest float, or NaN for what is no number."""
    if isinstance(value, float):
        return float(value)
    with suppress(TypeError, ValueError):
        return math.inf if is_infinity(value) else rounded(as_fraction(value, "distance"))
    return math.nan
