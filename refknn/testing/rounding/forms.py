"""The forms in which libraries report a distance: squared, as a similarity, and so on."""

import math
from typing import NamedTuple

from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType


class Form(NamedTuple):
    """The score (offset + distance / divisor) ** power. A power keeps its base's sign.

    >>> similarity = Form(1, -1)
    >>> similarity.of(0.25), similarity.distance(0.75)
    (0.75, 0.25)
    """

    offset: float = 0
    divisor: float = 1
    power: float = 1
    is_root: bool = False  # so that code may spare itself the root, and report the square

    def of(self, distance: float) -> float:
        """The score of a distance."""
        base = self.offset + distance / self.divisor
        if self.power != 2:
            return base if self.power == 1 else _root(base)
        short = float(f"{_square(base):.15g}")  # so that the root of 2 gives back 2.0
        return short if _root(short) == base else _square(base)

    def distance(self, score: float) -> float:
        """The distance that a score stands for."""
        if self.power != 1:
            score = _root(score) if self.power == 2 else _square(score)
        return (score - self.offset) * self.divisor

    @property
    def rounds(self) -> bool:
        """Whether distances that differ may get one score, before any squaring."""
        return self.offset != 0 or abs(self.divisor) != 1

    def meant_by(self, score: float, error: float, floats: FloatType) -> tuple[float, float]:
        """The least and the greatest distance that may be reported as this score, within `error`.

        An infinite score stands for any that is past the range of the type.
        """
        if math.isinf(score):
            ends = score, math.copysign(floats.largest, score)
        else:
            error += self._last_error(score, floats)
            ends = score - error, score + error
        least, most = sorted(map(self.distance, ends))
        return least, most

    def reported_span(self, low: float, high: float, floats: FloatType) -> tuple[float, float]:
        """The least and the greatest score that may be reported for a span of distances."""
        least, most = sorted([self.of(low), self.of(high)])
        below, above = (2 * self._last_error(end, floats) for end in (least, most))
        return least - below, most + above

    def _last_error(self, score: float, floats: FloatType) -> float:
        """The error that a span does not hold: that of squaring, and of our own conversion."""
        if math.isinf(score):
            return 0.0
        if self.power == 2:
            return 2 * floats.unit * abs(score) + floats.tiniest
        own = FLOAT_TYPES["float64"]
        return self.rounds * 4 * own.unit * (abs(score) + self.offset)


def _square(x: float) -> float:
    return x * abs(x)


def _root(square: float) -> float:
    """The square root, with the sign kept: the expansion can give a negative square."""
    return math.copysign(math.sqrt(abs(square)), square)
