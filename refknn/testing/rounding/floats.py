"""The floating-point types in which other implementations compute and store their points."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple


class FloatType(NamedTuple):
    """A binary floating-point type that rounds to nearest and underflows gradually."""

    bits: int
    tiniest: float
    largest: float

    @property
    def unit(self) -> float:
        """The unit roundoff: the largest relative error of rounding a normal number."""
        return 2.0**-self.bits

    @property
    def least_normal(self) -> float:
        """Below this, a rounding is off by up to half the tiniest number."""
        return self.tiniest * 2.0 ** (self.bits - 1)

    def rounded(self, x: float) -> float:
        """The nearest value of this type, as if it could not overflow.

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
