"""What an implementation says about itself: its arithmetic and its conventions."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from refknn.inputs.points import as_choice, as_integer
from refknn.learn.voting import Weights


class FloatType(NamedTuple):
    """A binary floating-point type that rounds to nearest and underflows gradually."""

    bits: int
    tiniest: float
    largest: float

    @property
    def unit(self) -> float:
        """The most by which one rounding changes a normal number, as a share of it."""
        return 2.0**-self.bits

    @property
    def least_normal(self) -> float:
        """Below this, a rounding is off by up to half the tiniest number, whatever the size."""
        return self.tiniest * 2.0 ** (self.bits - 1)

    def rounded(self, x: float) -> float:
        """The nearest value of this type, as if its range had no top.

        >>> FLOAT_TYPES["float16"].rounded(0.1)
        0.0999755859375
        """
        return x - self.errors([x])[0]

    def errors(self, values: Sequence[float]) -> tuple[float, ...]:
        """x - rounded(x) for each value."""
        if self.bits == 53:
            return (0.0,) * len(values)
        scale, tiniest = 2.0 ** (53 - self.bits), self.tiniest
        least = tiniest / scale
        steps = [ulp * scale if ulp > least else tiniest for ulp in map(math.ulp, values)]
        return tuple(map(math.remainder, values, steps))


FLOAT_TYPES = {
    "float64": FloatType(53, 2.0**-1074, sys.float_info.max),
    "float32": FloatType(24, 2.0**-149, 2.0**128 - 2.0**104),
    "float16": FloatType(11, 2.0**-24, 65504.0),
    "bfloat16": FloatType(8, 2.0**-133, 2.0**128 - 2.0**120),
}
DTYPES = ("exact", *FLOAT_TYPES)
FORMULAS = ("direct", "expansion")


@dataclass(frozen=True)
class Claim:
    """The terms on which an answer is judged."""

    dtype: str = "float64"
    formula: str = "direct"
    squared: bool = False
    index_base: int = 0
    canonical: bool = False
    closed: bool | None = None
    weights: Weights = "uniform"

    def __post_init__(self) -> None:
        name = getattr(self.dtype, "__name__", str(self.dtype))  # NumPy's types have these names
        # The fields are frozen, and are replaced here by Python's own values.
        keep = partial(object.__setattr__, self)
        keep("dtype", as_choice(name, "dtype", *DTYPES))
        keep("index_base", as_integer(self.index_base, "index_base", 0, 1))
        if self.closed is not None:
            keep("closed", bool(as_choice(self.closed, "closed", None, False, True)))
        as_choice(self.formula, "formula", *FORMULAS)
        as_choice(self.squared, "squared", False, True)
        as_choice(self.canonical, "canonical", False, True)
        if not callable(self.weights):
            as_choice(self.weights, "weights, unless it is a function,", "uniform", "distance")

    @property
    def is_exact(self) -> bool:
        """Whether the only rounding is of each reported distance, once."""
        return self.dtype == "exact"

    @property
    def floats(self) -> FloatType:
        """The type of the reported distances."""
        return FLOAT_TYPES["float64" if self.is_exact else self.dtype]

    def __str__(self) -> str:
        rounding = f"{self.dtype}, {self.formula} formula"
        arithmetic = "exact arithmetic" if self.is_exact else rounding
        conventions = {
            "squared distances": self.squared,
            "indices from 1": self.index_base,
            "ties by index": self.canonical,
            "closed ball": self.closed,
            "open ball": self.closed is False,
            "weighted votes": self.weights != "uniform",
        }
        return ", ".join([arithmetic, *(name for name, holds in conventions.items() if holds)])
