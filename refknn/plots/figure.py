"""The layout: a title, square panels side by side, and a legend, on white so any page suits.

Axes use exact arithmetic, so that no coordinate is too large, too small or too close to draw.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from decimal import Context
from fractions import Fraction
from itertools import cycle
from typing import Any, NamedTuple

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Coordinate, Point, Points, as_points, as_sequence
from refknn.plots import svg
from refknn.plots.svg import INK, Picture, Pixel, path, stamps, tag, text, through
from refknn.spec.knn import Labels, classes_of

SIDE = 360  # of a panel, in pixels
_LEFT, _TOP, _BOTTOM, _LEGEND, _ROW = 84, 52, 52, 180, 21  # pixels

Styles = dict[Hashable, tuple[str, str]]  # each class's shape and colour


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


class Panel:
    """A drawing on two axes. Whatever is drawn with a `meaning` is listed in the legend."""

    def __init__(self, axes: Sequence[Axis], heading: str = "") -> None:
        (self.x, self.y), self.heading = axes, heading
        self.parts: list[str] = []
        self.legend: list[tuple[str, str]] = []

    def pixel(self, point: Point) -> Pixel:
        """The place of a point in the panel."""
        return self.x.pixel(point[0]), SIDE - self.y.pixel(point[1])

    def draw(self, moves: str, sample: str, meaning: str | None, **style: object) -> None:
        """Add a path, and a sample of it to the legend."""
        if moves:
            self.parts.append(path(moves, **style))
            if meaning is not None:
                self.legend.append((path(sample, **style), meaning))

    def lines(self, lines: Iterable[Iterable[Pixel]], meaning: str | None, **style: object) -> None:
        """Add lines through pixels."""
        self.draw("".join(map(through, lines)), "M-13 0h26", meaning, **style)

    def marks(
        self, shape: str, points: Iterable[Point], meaning: str | None, **style: object
    ) -> None:
        """Add a shape at each point."""
        self.draw(stamps(shape, map(self.pixel, points)), "M0 0" + shape, meaning, **style)

    def scatter(self, points: Sequence[Point], labels: Labels, styles: Styles) -> None:
        """Add each point in the style of its class."""
        members: dict[Hashable, list[Point]] = {label: [] for label in styles}
        for point, label in zip(points, labels):
            members[label].append(point)
        for label, (shape, colour) in styles.items():
            self.marks(shape, members[label], str(label), fill=colour, stroke="#fff")

    def query(self, point: Point) -> None:
        """Add the query's mark."""
        self.marks(svg.CROSS, [point], "query", stroke=INK, stroke_width=2.5)

    def framed(self, left: int) -> str:
        """The drawing, clipped to its square, with its ticks and captions."""
        (x_name, x_ticks), (y_name, y_ticks) = self.x.ticks(), self.y.ticks()
        ticks = [f"M{x:g} {SIDE}v5" for x, _ in x_ticks]
        ticks += [f"M0 {SIDE - y:g}h-5" for y, _ in y_ticks]
        inset = min(22 + 7 * max(len(label) for _, label in y_ticks), _LEFT - 14)
        return tag(
            "g",
            tag("svg", *self.parts, width=SIDE, height=SIDE),
            path(f"M0 0h{SIDE}v{SIDE}H0z" + "".join(ticks), INK),
            *(text(label, x, SIDE + 18, 66, 11) for x, label in x_ticks),
            *(text(label, -7, SIDE - y + 4, 66, 11, text_anchor="end") for y, label in y_ticks),
            text(self.heading, SIDE / 2, -8, SIDE),
            text(x_name, SIDE / 2, SIDE + 38, SIDE),
            text(y_name, -SIDE / 2, -inset, SIDE, transform="rotate(-90)"),
            transform=f"translate({left} {_TOP})",
            text_anchor="middle",
        )


def styles_of(labels: Labels) -> Styles:
    """A shape and a colour for each class. The pairs repeat only after 35 classes."""
    return dict(zip(classes_of(labels), zip(cycle(svg.SHAPES), cycle(svg.COLOURS))))


def picture(title: object, *panels: Panel) -> Picture:
    """The panels under a title, beside the last one's legend."""
    right = len(panels) * (_LEFT + SIDE)
    width, height = right + _LEGEND, _TOP + SIDE + _BOTTOM
    return Picture(
        tag(
            "svg",
            tag("title", svg.plain(title, 200)),
            tag("rect", width=width, height=height, rx=6, fill="#fff"),
            text(title, _LEFT, 24, width - _LEFT - 50, 15, font_weight="bold"),
            *(panel.framed(_LEFT + i * (_LEFT + SIDE)) for i, panel in enumerate(panels)),
            *_legend(panels[-1].legend, right + 28),
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"0 0 {width} {height}",
            role="img",
            font_family="sans-serif",
            fill=INK,
        )
    )


def _legend(entries: list[tuple[str, str]], left: int) -> Iterable[str]:
    rows = SIDE // _ROW
    if len(entries) > rows:  # keep the end, where "voter" and "query" follow the classes
        gap = "", f"… {len(entries) - rows + 1} more"
        entries = [*entries[: rows - 3], gap, *entries[-2:]]
    for row, (sample, meaning) in enumerate(entries):
        place = f"translate({left} {_TOP + 10 + row * _ROW})"
        yield tag("g", sample, text(meaning, 19, 4, _LEGEND - 52), transform=place)
