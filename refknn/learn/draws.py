"""Random choices from a seed, or from the caller. Only `Random.random` is the same everywhere."""

from collections.abc import Iterable, Sequence
from math import floor
from random import Random
from typing import Any, NamedTuple, TypeVar

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_indices, as_integer
from refknn.inputs.points import as_sequence, items_in, non_empty

T = TypeVar("T")


class Draws:
    """Samples and shuffles that a seed fixes for good. The seed None gives fresh ones."""

    def __init__(self, seed: int | None, name: str = "random_state") -> None:
        self.fraction = Random(None if seed is None else as_integer(seed, name, 0)).random

    def below(self, n: int) -> int:
        """An integer from 0 to n - 1."""
        return floor(self.fraction() * n)

    def with_replacement(self, items: Sequence[T], count: int) -> list[T]:
        """This many independent choices."""
        fraction, n = self.fraction, float(len(items))
        return [items[floor(fraction() * n)] for _ in range(count)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """The items, sorted by a fresh fraction each."""
        return sorted(items, key=lambda _: self.fraction())


class Draw(NamedTuple):
    """The sample that one ExNRule member uses: its training rows, in order, and its features."""

    rows: list[int]
    features: list[int]


def as_members(draws: Any, rows: int, dimension: int) -> list[Draw]:
    """A caller's own (rows, features) pairs, for a table of this shape."""
    members, parts = [], {".rows": rows, ".features": dimension}
    for i, draw in enumerate(items_in(draws, "draws", "(rows, features) pairs")):
        sample, features = as_index_pair(draw, f"draws[{i}]", "(rows, features)", parts)
        if len(set(features)) < len(features):
            raise InvalidValue.of(f"draws[{i}].features", features, "none may be repeated")
        members.append(Draw(sample, features))
    return non_empty(members, "draws", "member")


def as_index_pair(pair: Any, place: str, form: str, parts: dict[str, int]) -> list[list[int]]:
    """A caller's own member or split: two lists of indices. `parts` names and bounds them."""
    given = as_sequence(pair, place, f"parts, {form}", 2)
    if len(given) != 2:
        raise InvalidValue(Option(place), f" has {len(given)} parts; it must be {form}", value=pair)
    return [
        non_empty(as_indices(values, place + part, count), place + part, "index")
        for values, (part, count) in zip(given, parts.items())
    ]
