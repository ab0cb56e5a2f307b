"""Randomness as data. Only `Random.random()` is used: it alone is the same on every Python."""

from collections.abc import Iterable, Sequence
from math import floor
from random import Random
from typing import Any, TypeVar

from refknn.inputs.points import as_integer, as_sequence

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


def as_indices(values: Any, name: str, count: int) -> list[int]:
    """A caller's own draw: one or more indices below count."""
    indices = as_sequence(values, name, "indices")
    if not indices:
        raise ValueError(f"{name} is empty; at least one index is needed")
    if set(map(type, indices)) == {int} and min(indices) >= 0 and max(indices) < count:
        return list(indices)
    return [as_integer(index, f"{name}[{i}]", 0, count - 1) for i, index in enumerate(indices)]
