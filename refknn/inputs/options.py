"""Which options are legal: counts, indices, radii and choices."""

import math
from collections.abc import Set
from contextlib import suppress
from itertools import islice
from operator import index
from typing import Any

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidType, InvalidValue
from refknn.inputs.points import as_fraction, items_in


def as_integer(value: Any, name: str, low: int, high: float = math.inf, why: str = "") -> int:
    """A whole number from low to high."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InvalidType.of(name, value, "it must be an integer")
    if not low <= index(value) <= high:
        allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise InvalidValue.of(name, index(value), f"it must be {allowed}{why}")
    return index(value)


def as_count(k: Any, available: int, name: str = "k") -> int:
    """A number of neighbours: from 1 to the number of points available."""
    return as_integer(k, name, 1, available, ", the number of points available")


def as_among(among: Any, count: int, name: str = "among") -> frozenset[int] | None:
    """The indices that a search is limited to, or None for no limit."""
    if among is None:
        return None
    ordered = list(among) if isinstance(among, Set) else among
    return frozenset(as_indices(ordered, name, count, ", the index of a point"))


def as_indices(values: Any, name: str, count: int, why: str = "") -> list[int]:
    """A sequence of indices below count."""
    items, legal = iter(items_in(values, name, "indices")), list[int]()
    while chunk := list(islice(items, 4096)):  # so that a huge range is refused before its end
        if set(map(type, chunk)) != {int} or min(chunk) < 0 or max(chunk) >= count:
            numbered = enumerate(chunk, len(legal))
            chunk = [as_integer(x, f"{name}[{i}]", 0, count - 1, why) for i, x in numbered]
        legal += chunk
    return legal


def as_index(value: Any, name: str, count: int) -> int:
    """The index of one of this many points."""
    return as_integer(value, name, 0, count - 1, ", the index of a point")


def as_radius(radius: Any, name: str = "radius", *, signed: bool = False) -> float:
    """A radius, rounded as distances are. It may be negative only if distances are `signed`."""
    if is_infinity(radius):
        return math.inf
    if signed and isinstance(radius, float) and radius == -math.inf:
        return -math.inf
    exact = as_fraction(radius, name)
    if exact < 0 and not signed:
        raise InvalidValue.of(name, radius, "it must not be negative")
    return rounded(exact)


def as_choice(value: Any, name: str, *choices: Any) -> Any:
    """The value, which must be one of the choices."""
    if value not in choices:
        raise InvalidValue.of(name, value, f"it must be one of {list(choices)}")
    return value


def is_infinity(value: Any) -> bool:
    """Whether this is a number, of any type, that is positive infinity."""
    with suppress(ArithmeticError):  # a signalling Decimal NaN
        return hasattr(value, "as_integer_ratio") and bool(value == math.inf)
    return False
