"""Someone else's answer, which may be anything at all. What is malformed becomes a finding."""

import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.options import is_infinity
from refknn.inputs.points import as_fraction, as_sequence, rows_in
from refknn.testing.checks.judge import Judge
from refknn.testing.reports import Wrong, counted, quoted
from refknn.testing.rounding.floats import FLOAT_TYPES

# The types in which libraries return distances, whatever they compute in. A file may drop digits.
_LARGEST = 2**31 - 1, 2**32 - 1, 2**63 - 1, FLOAT_TYPES["float32"].largest, sys.float_info.max
_MINUS_ONE = 2**32 - 1, 2**64 - 1  # in unsigned types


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

    def scores(self) -> list[float]:
        """The distances as floats, with NaN for what is no number. Empty if none are given."""
        if self.distances is None:
            return []
        if len(self.distances) != len(self.indices):
            indices = counted(len(self.indices), "index", "indices")
            raise Wrong("shape", f"{counted(len(self.distances), 'distance')} came with {indices}")
        are_floats = set(map(type, self.distances)) == {float}
        return list(self.distances if are_floats else map(as_float, self.distances))

    def error(self, rank: int) -> float:
        """How far storing may have moved this distance."""
        if self.errors is None:
            return 0.0
        error = as_float(self.errors[rank]) if rank < len(self.errors) else math.nan
        if not error >= 0:
            message = f"distance_errors has no number of at least 0 for rank {rank}"
            raise Wrong("shape", message, rank=rank)
        return error


def as_rows(count: int, indices: Any, distances: Any = None, errors: Any = None) -> list[Row]:
    """A row for each of `count` queries."""
    tables = [as_lists(count, indices, "indices")]
    if distances is not None:
        tables.append(as_lists(count, distances, "distances"))
        if errors is not None:
            tables.append(as_lists(count, errors, "distance_errors"))
    return list(map(Row, *tables))


def as_lists(count: int, table: Any, name: str, of: str = "numbers, even for k=1") -> list[Any]:
    """A sequence of values for each of `count` queries."""
    try:
        rows = [
            row if type(row) is list else as_sequence(row, f"{name}[{i}]", of)
            for i, row in enumerate(rows_in(table, name))
        ]
    except (TypeError, ValueError) as error:
        raise Wrong("shape", str(error).replace("of points", "of rows")) from None
    if len(rows) != count:
        queries = counted(count, "query", "queries")
        raise Wrong("shape", f"{name} has {counted(len(rows), 'row')} for {queries}")
    return rows


def as_predictions(count: int, predictions: Any, of: str) -> Sequence[Any]:
    """One value for each of `count` queries."""
    try:
        values = as_sequence(predictions, "predictions", of)
    except (TypeError, ValueError) as error:
        raise Wrong("shape", str(error)) from None
    if len(values) != count:
        queries = counted(count, "query", "queries")
        raise Wrong("shape", f"{counted(len(values), 'prediction')} came for {queries}")
    return values


def whole_number(value: Any) -> int | None:
    """The integer that a value stands for, if any. R and MATLAB give indices as floats."""
    if type(value) is int:
        return value
    with suppress(TypeError, ValueError):
        exact = as_fraction(value, "index")
        if exact.denominator == 1 and not type(value).__name__.startswith("bool"):
            return exact.numerator
    return None


def as_float(value: Any) -> float:
    """The nearest float, or NaN for what is no number."""
    if isinstance(value, float):
        return float(value)
    with suppress(TypeError, ValueError):
        return math.inf if is_infinity(value) else rounded(as_fraction(value, "distance"))
    return math.nan


def scores_in(rows: Iterable[Row]) -> list[float] | None:
    """All the distances of these rows, or None if they have none."""
    return [as_float(score) for row in rows for score in row.distances or ()] or None


def named_indices(judge: Judge, values: Sequence[Any]) -> list[int | None]:
    """The index, counted from 0, of the point that each value names; None if it names none."""
    numbers = values if set(map(type, values)) == {int} else list(map(whole_number, values))
    if (index_of := judge.truth.index_of) is not None:
        return [None if number is None else index_of.get(number) for number in numbers]
    base, end = judge.claim.index_base, judge.claim.index_base + judge.truth.count
    return [n - base if n is not None and base <= n < end else None for n in numbers]


def usable_indices(judge: Judge, number: int, row: Row) -> set[int]:
    """The allowed points among the row's first k, whatever else it holds."""
    found = named_indices(judge, row.indices[: judge.truth.ks[number]])
    return {index for index in found if index is not None and judge.truth.allows(number, index)}


def legal_indices(judge: Judge, number: int, row: Row) -> list[int]:
    """The row's indices, counted from 0, if each is allowed and none is repeated."""
    truth, base = judge.truth, judge.claim.index_base
    noun, excluded = "index" if truth.ids is None else "id", truth.excluded(number)
    among, legal = truth.filter(number), dict[int, None]()
    for rank, index in enumerate(named_indices(judge, row.indices)):
        if index is None or index == excluded or index in legal:
            value = row.indices[rank]
            if index is not None:
                kind, fault = (
                    ("repeated", "repeated") if index in legal else ("self", "the query itself")
                )
                raise Wrong(kind, f"{noun} {whole_number(value)} is {fault}", rank=rank)
            if whole_number(value) in truth.removed:
                raise Wrong("index", f"id {whole_number(value)} has been removed", rank=rank)
            needed = f"the {noun} of any point"
            if truth.ids is None and truth.count:
                needed = f"an index from {base} to {truth.count - 1 + base}"
            raise Wrong("index", f"{quoted(value)} is not {needed}", rank=rank)
        if among is not None and index not in among:
            raise Wrong("filter", f"point {judge.name(index)} does not pass the filter", rank=rank)
        legal[index] = None
    return list(legal)


def unpadded(judge: Judge, number: int, row: Row) -> Row:
    """The row without the padding at its end."""
    end = len(row.indices)
    if len(row.distances or ()) > end:
        return row
    while end and _is_padding(judge, number, row, end - 1):
        end -= 1
    return Row(row.indices[:end], row.distances and row.distances[:end], row.errors)


def _is_padding(judge: Judge, number: int, row: Row, rank: int) -> bool:
    name, claim = whole_number(row.indices[rank]), judge.claim
    if named_indices(judge, [name]) != [None] or name in judge.truth.removed:
        return False
    if row.distances and rank < len(row.distances):  # it must be None, NaN, inf or a type's largest
        size, tops = abs(as_float(row.distances[rank])), (claim.floats.largest, *_LARGEST)
        return not math.isfinite(size) or any(math.isclose(size, top, rel_tol=1e-5) for top in tops)
    # An approximate row may stop anywhere, so nothing else would show a junk id to be wrong.
    if claim.min_recall is not None and rank < judge.truth.places(number):
        return name is None or name < claim.index_base or name in _MINUS_ONE
    return True
