"""Legal input. A coordinate means its exact value: a float if one holds it, else a Fraction."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import chain, groupby, islice, starmap
from typing import Any, TypeVar

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidType, InvalidValue, Option

T = TypeVar("T")
Coordinate = float | Fraction  # an int that a float holds exactly may stand for that float
Point = tuple[Coordinate, ...]
Names = tuple[Any, ...]  # of a table's columns, or () if they have none

MAX_DIGITS = 5000  # of a numerator or a denominator; every 80-bit long double fits
_TOO_LONG = 10**MAX_DIGITS
_CHUNK = 128  # rows are checked this many at a time, so one odd value slows only these


class Points(list[Point]):
    """Legal points, all of one dimension. They are never changed once made."""

    names: Names = ()
    rows_with_fractions: Sequence[int] = ()

    @property
    def all_floats(self) -> bool:
        return not self.rows_with_fractions


def as_coordinate(value: Any, place: str) -> Coordinate:
    """The exact value of a finite number.

    >>> as_coordinate(3, "x"), as_coordinate(Decimal("0.1"), "x")
    (3.0, Fraction(1, 10))
    """
    if getattr(value, "ndim", None) == 0:
        value = value.tolist()  # a NumPy scalar
    limit = 2**53 if isinstance(value, int) else math.inf
    if isinstance(value, float | int) and abs(value) < limit:
        return float(value)
    exact = as_fraction(value, place)
    nearest = rounded(exact)
    is_float = math.isfinite(nearest) and nearest.as_integer_ratio() == exact.as_integer_ratio()
    return nearest if is_float else exact


def as_fraction(value: Any, place: str) -> Fraction:
    """The exact value of a finite number of at most MAX_DIGITS digits."""
    if getattr(value, "ndim", None) == 0:
        value = value.tolist()  # a NumPy scalar
    if not hasattr(value, "as_integer_ratio"):
        raise InvalidType.of(place, value, "it must be a real number")
    if not _is_runaway(value):
        try:
            numerator, denominator = map(int, value.as_integer_ratio())
        except (ValueError, OverflowError):
            problem = f" is {value}; it must be finite"
            raise InvalidValue(Option(place), problem, value=value) from None
        if max(abs(numerator), denominator) < _TOO_LONG:
            return Fraction(numerator, denominator)
    problem = (
        " is too large, too small or too long for exact arithmetic; "
        f"the limit is {MAX_DIGITS} digits in its numerator and in its denominator"
    )
    raise InvalidValue(Option(place), problem, value=value)


def _is_runaway(value: Any) -> bool:
    """Whether this is a Decimal so far past the limit that we must not even expand it."""
    if not (isinstance(value, Decimal) and value.is_finite() and value):
        return False
    return max(abs(value.adjusted()), len(value.as_tuple().digits)) > 4 * MAX_DIGITS


def as_point(row: Any, place: str, dimension: int | None = None, names: Names = ()) -> Point:
    """One point. It must have this dimension and, if its coordinates have names, these names."""
    if type(row) in (tuple, list):
        values = tuple(row)
    else:
        check_names(row, place, names)
        values = as_sequence(row, place, "numbers", dimension)
    if not values:
        problem = " has no coordinates; a point needs at least one"
        raise InvalidValue(Option(place), problem, value=row)
    if dimension not in (None, len(values)):
        problem = f" has {len(values)} coordinates; {dimension} are needed"
        raise InvalidValue(Option(place), problem, value=row)
    are_floats = set(map(type, values)) == {float}
    if math.isfinite(sum(values)) if are_floats else _are_plain([values]):
        return values
    return tuple(
        x if type(x) is float and math.isfinite(x) else as_coordinate(x, f"{place}[{j}]")
        for j, x in enumerate(values)
    )


def as_points(
    table: Any,
    name: str = "points",
    dimension: int | None = None,
    names: Names = (),
    *,
    first_row: int = 0,
) -> Points:
    """A private copy of a table of points. It may be empty only if its dimension is given.

    Queries are read with the dimension and the names of the points that they will search.
    """
    names = check_names(table, name, names)
    if hasattr(table, "unpacked"):  # PackedPoints
        table = table.unpacked()
    if isinstance(table, Points) and table and dimension in (None, len(table[0])):
        return table
    points, with_fractions = Points(), []
    for i, row in enumerate(rows_in(table, name), first_row):
        if type(row) not in (tuple, list):
            names = check_names(row, place := f"{name}[{i}]", names)
            row = as_sequence(row, place, "numbers", len(points[0]) if points else dimension)
        points.append(tuple(row))
    if dimension is None:
        dimension = len(non_empty(points, name, "point")[0])
    for start in range(0, len(points), _CHUNK):
        chunk = points[start : start + _CHUNK]
        if not (dimension and set(map(len, chunk)) == {dimension} and _are_plain(chunk)):
            for i, row in enumerate(chunk, start):
                points[i] = as_point(row, f"{name}[{first_row + i}]", dimension)
                if Fraction in map(type, points[i]):
                    with_fractions.append(i)
    points.names, points.rows_with_fractions = names, with_fractions
    return points


def check_names(data: Any, place: str, expected: Names) -> Names:
    """The column names of a table or a row, or the expected ones if it has none.

    Coordinates are matched by position, so names that differ are refused. Numbers and dates are
    not names, so they are refused only if they are the same ones in another order.
    """
    found = _names_of(data)
    if not found or not expected or found == expected:
        return found or expected
    if (_are_words(found) and _are_words(expected)) or set(found) == set(expected):
        problem = f" has the columns {list(found)}; they must be {list(expected)}, in that order"
        raise InvalidValue(Option(place), problem, value=list(found))
    return expected


def _names_of(data: Any) -> Names:
    if isinstance(data, Points):
        return data.names
    if hasattr(data, "iloc") and data.ndim == 1:  # a pandas Series
        return tuple(data.index.tolist())
    if fields := getattr(getattr(data, "dtype", None), "names", None):  # NumPy's records
        return tuple(fields)
    return tuple(data.column_names if _is_arrow(data) else getattr(data, "columns", ()))


def _are_words(names: Names) -> bool:
    return any(isinstance(name, str | tuple) for name in names)


def _is_arrow(table: Any) -> bool:
    return hasattr(type(table), "column_names")


def _are_plain(rows: Sequence[tuple[Any, ...]]) -> bool:
    """Whether a quick look shows that every value is a finite float or a small int."""
    types = {kind for kind, _ in islice(groupby(chain.from_iterable(rows), type), 2)}
    if types == {float}:
        return math.isfinite(sum(chain.from_iterable(rows)))
    if len(types) > 1:  # only the first two runs of one type have been seen
        types = set(map(type, chain.from_iterable(rows)))
    with suppress(OverflowError):
        return types <= {float, int, bool} and all(n < 2**52 for n in starmap(math.hypot, rows))
    return False


def rows_of(length: int, values: Iterable[T]) -> Iterator[tuple[T, ...]]:
    """The values in consecutive tuples of this length."""
    return zip(*[iter(values)] * length)


def rows_in(table: Any, name: str) -> Iterable[Any]:
    """The rows of a table. Data frames are read by row, since one array would round integers."""
    rows: Iterable[Any] = table
    if hasattr(table, "itertuples"):  # pandas
        rows = table.itertuples(index=False, name=None)
    elif hasattr(table, "iter_rows"):  # Polars
        rows = table.iter_rows()
    elif hasattr(table, "columns"):  # Iterating over these would give their columns.
        if not _is_arrow(table):
            raise InvalidType.of(name, table, "convert it to an array or a list of rows")
        rows = zip(*map(listed, table.columns))
    elif hasattr(table, "toarray"):
        raise InvalidType(Option(name), f" is a sparse matrix; pass {name}.toarray()", value=table)
    return _ordered(listed(rows), name, "points")


def as_sequence(values: Any, place: str, of: str, most: int | None = None) -> tuple[Any, ...]:
    """The items of a one-dimensional, ordered collection, as Python's own objects.

    A lazy collection, which may be endless, is refused as soon as it passes `most` items.
    """
    if type(values) in (tuple, list):
        return tuple(values)
    items = items_in(values, place, of)
    if most is None or hasattr(values, "tolist"):
        return tuple(items)
    if len(first := tuple(islice(items, most + 1))) > most:
        problem = f" has more than {most} {of}; only that many are needed"
        raise InvalidValue(Option(place), problem, value=values)
    return first


def items_in(values: Any, place: str, of: str) -> Iterable[Any]:
    """The items of `as_sequence`, one at a time."""
    if getattr(values, "ndim", 1) > 1:
        problem = f" has shape {values.shape}; it must be a flat sequence of {of}"
        raise InvalidValue(Option(place), problem, value=values)
    return _ordered(listed(values), place, of)


def listed(values: Any) -> Any:
    """An array's items as Python's own objects. Anything else is left as it is."""
    if hasattr(values, "to_pylist"):  # Arrow
        return values.to_pylist()
    return values.tolist() if hasattr(values, "tolist") else values


def _ordered(values: Any, place: str, of: str) -> Iterable[Any]:
    if not isinstance(values, str | bytes | Set | Mapping):
        with suppress(TypeError):
            items: Iterable[Any] = iter(values)
            return items
    raise InvalidType.of(place, values, f"it must be a sequence of {of}")


def non_empty(items: list[T], place: str, noun: str) -> list[T]:
    """The items, of which there must be one or more."""
    if not items:
        raise InvalidValue(Option(place), f" is empty; at least one {noun} is needed", value=items)
    return items
