"""The forms in which libraries report a distance: squared, as a similarity, and so on."""

import math
import sys
from typing import NamedTuple

from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType


class Form(NamedTuple):
    """The score (offset + distance / divisor) ** power, or with `is_reciprocal`, 1 / (1 + that).

    A power keeps the sign of its base.

    >>> similarity = Form(1, -1)
    >>> similarity.of(0.25), similarity.distance(0.75)
    (0.75, 0.25)
    """

    offset: float = 0
    divisor: float = 1
    power: float = 1
    is_root: bool = False  # whether the formula ends in a root, which squared=True leaves out
    is_reciprocal: bool = False

    def of(self, distance: float) -> float:
        """The score of a distance."""
        score = base = self.offset + distance / self.divisor
        if self.power == 2:
            short = float(f"{_square(base):.15g}")  # so that the root of 2 gives back 2.0
            score = short if _root(short) == base else _square(base)
        elif self.power != 1:
            score = _root(base)
        if self.is_reciprocal:
            return 1 / (1 + score) if score > -1 else math.inf
        return score

    def distance(self, score: float) -> float:
        """The distance that a score stands for."""
        if self.is_reciprocal:
            score = math.inf if score <= 0 else 1 / score - 1
        if self.power != 1:
            score = _root(score) if self.power == 2 else _square(score)
        return (score - self.offset) * self.divisor

    @property
    def is_plain(self) -> bool:
        """Whether the score is the distance itself."""
        return self[:3] == (0, 1, 1) and not self.is_reciprocal

    @property
    def rounds(self) -> bool:
        """Whether turning a distance into this score can round, apart from any squaring."""
        return self.offset != 0 or abs(self.divisor) != 1 or self.is_reciprocal

    def widened(self, low: float, high: float, step: float) -> tuple[float, float]:
        """The interval, with room for the three roundings that turn a distance into this score."""
        if not self.rounds:
            return low, high
        size = min(max(abs(low), abs(high)), sys.float_info.max)
        error = 3 * step * (size + abs(self.offset * self.divisor))
        if self.is_reciprocal:
            # Adding 1 loses up to 3 * step of the distance, or of its square. A square that is off
            # by e has a root that is off by at most √e, and by at most e over that root.
            error += 3 * step / (max(low, math.sqrt(3 * step)) if self.power == 2 else 1)
        return low - error, high + error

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

    def reported_interval(self, low: float, high: float, floats: FloatType) -> tuple[float, float]:
        """The least and the greatest score that may be reported for an interval of distances."""
        least, most = sorted([self.of(low), self.of(high)])
        below, above = (2 * self._last_error(end, floats) for end in (least, most))
        return least - below, most + above

    def _last_error(self, score: float, floats: FloatType) -> float:
        """The error that intervals leave out: that of squaring, and of converting a score here."""
        if math.isinf(score):
            return 0.0
        if self.is_reciprocal:
            return 4 * FLOAT_TYPES["float64"].unit * abs(score) + floats.tiniest
        if self.power == 2:
            return 2 * floats.unit * abs(score) + floats.tiniest
        return 4 * FLOAT_TYPES["float64"].unit * (abs(score) + self.offset) if self.rounds else 0.0


def _square(x: float) -> float:
    return x * abs(x)


def _root(square: float) -> float:
    """The square root, with the sign kept: the expansion can give a negative square."""
    return math.copysign(math.sqrt(abs(square)), square)
