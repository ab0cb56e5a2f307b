"""The unit balls: for each p, the points at distance 1 from the origin."""

import math
from itertools import cycle
from typing import Any

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_sequence
from refknn.metrics.minkowski import Lp
from refknn.plots.axes import axes_around
from refknn.plots.figure import Panel, picture
from refknn.plots.svg import COLOURS, Picture, Pixel

_DASHES = "2 3", "8 4", "none", "10 3 2 3", "4 3"


def outline(p: float) -> list[Pixel]:
    """A closed path around the unit ball. Since sin² + cos² = 1, take both to the power 2/p."""
    rising = [math.sin(step / 32 * math.pi / 2) ** (2 / p) for step in range(33)]
    quarter = list(zip(reversed(rising), rising))
    half = quarter + [(-y, x) for x, y in quarter]
    return [*half, *((-x, -y) for x, y in half), half[0]]


def unit_balls(ps: Any = (0.5, 1, 2, 4, math.inf), *, title: str = "Lp unit balls") -> Picture:
    """The outline of the unit ball for each p."""
    metrics = [Lp(p) for p in as_sequence(ps, "ps", "exponents")]
    if not metrics:
        raise InvalidValue(Option("ps"), " is empty; at least one p is needed", value=ps)
    panel = Panel(axes_around([(-1, -1), (1, 1)], ("x", "y")))
    for p, colour, dashes in zip(map(float, metrics), cycle(COLOURS), cycle(_DASHES)):
        ball, name = map(panel.pixel, outline(p)), f"p = {p:g}".replace("inf", "∞")
        panel.lines([ball], name, stroke=colour, stroke_width=2.5, stroke_dasharray=dashes)
    return picture(title, panel)
