"""Axes in exact arithmetic, so that no coordinate is too large, too small or too close to draw."""

import math
from collections.abc import Sequence
from decimal import Context
from fractions import Fraction
from typing import Any, NamedTuple

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Coordinate, Point, Points, as_points, as_sequence

SIDE = 360  # of a panel, in pixels


class Axis(NamedTuple):
    """The values from low to low + span. Ticks are at least `least_step` apart."""

    name: str
    low: Fraction
    span: Fraction
    least_step: int = 0

    def pixel(self, value: Coordinate) -> float:
        """How far along the axis this value is."""
        return round(float((Fraction(value) - self.low) / self.span) * SIDE, 1)

    def ticks(self) -> tuple[str, list[tuple[float, str]]]:
        """The caption, and each tick's pixel and label. Long labels count from the first tick."""
        rough = max(self.span / 7, Fraction(self.least_step))
        power = math.floor(math.log10(rough.numerator) - math.log10(rough.denominator))
        step = next(s for m in (1, 2, 5, 10, 20) if (s := m * Fraction(10) ** power) >= rough)
        values = [n * step for n in range(-(-self.low // step), (self.low + self.span) // step + 1)]
        origin = values[0] if max(len(_numeral(value)) for value in values) > 7 else Fraction(0)
        shift = f" {'−' if origin > 0 else '+'} {_numeral(abs(origin))}" if origin else ""
        return self.name + shift, [(self.pixel(v), _numeral(v - origin)) for v in values]


def _numeral(value: Fraction) -> str:
    context = Context(prec=20)
    number = context.divide(value.numerator, value.denominator).normalize(context)
    return format(number, "f" if -4 < number.adjusted() < 6 else "e").replace("e+", "e")


def axes_around(points: Sequence[Point], names: Any, equal_aspect: bool = True) -> list[Axis]:
    """Two axes that hold the points with a margin."""
    names = as_sequence(names, "axes", "two names")
    if len(names) != 2:
        raise InvalidValue(Option("axes"), f" has {len(names)} names; 2 are needed", value=names)
    ends = [(Fraction(min(column)), Fraction(max(column))) for column in zip(*points)]
    spans = [high - low for low, high in ends]
    spans = [max(spans)] * 2 if equal_aspect else spans
    spans = [(span or abs(low) or 1) * Fraction(6, 5) for span, (low, _) in zip(spans, ends)]
    return [
        Axis(str(name), (low + high - span) / 2, span)
        for name, (low, high), span in zip(names, ends, spans)
    ]


def as_plane(points: Any, name: str) -> Points:
    """Legal points with two coordinates each."""
    legal = as_points(points, name)
    if len(legal[0]) != 2:
        problem = f" is {len(legal[0])}-dimensional; a picture needs 2 dimensions"
        raise InvalidValue(Option(name), problem, value=legal)
    return legal
