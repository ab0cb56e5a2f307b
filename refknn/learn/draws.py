"""Randomness as data. Only `Random.random()` is used: it alone is the same on every Python."""

from collections.abc import Iterable, Sequence
from math import floor
from random import Random
from typing import Any, NamedTuple, TypeVar

from refknn.inputs.points import as_integer, as_sequence
from refknn.spec.cross_validation import shuffled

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
        return shuffled(items, self.fraction)


class Draw(NamedTuple):
    """An ExNRule member: these training rows, in this order, seen through these features."""

    rows: list[int]
    features: list[int]


def as_members(draws: Any, rows: int, dimension: int) -> list[Draw]:
    """A caller's own (rows, features) pairs, for a table of this shape."""
    members = []
    for i, draw in enumerate(as_sequence(draws, "draws", "(rows, features) pairs")):
        pair = as_sequence(draw, f"draws[{i}]", "rows and features")
        if len(pair) != 2:
            raise ValueError(f"draws[{i}] has {len(pair)} parts; it must be (rows, features)")
        sample = as_indices(pair[0], f"draws[{i}].rows", rows)
        features = as_indices(pair[1], f"draws[{i}].features", dimension)
        if len(set(features)) < len(features):
            raise ValueError(f"draws[{i}].features is {features}; none may be repeated")
        members.append(Draw(sample, features))
    if not members:
        raise ValueError("draws is empty; at least one member is needed")
    return members


def as_indices(values: Any, name: str, count: int) -> list[int]:
    """A caller's own draw: one or more indices below count."""
    indices = as_sequence(values, name, "indices")
    if not indices:
        raise ValueError(f"{name} is empty; at least one index is needed")
    if set(map(type, indices)) == {int} and min(indices) >= 0 and max(indices) < count:
        return list(indices)
    return [as_integer(index, f"{name}[{i}]", 0, count - 1) for i, index in enumerate(indices)]
