"""Decision regions: what a classifier predicts at the centre of each square of a grid."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from operator import ne
from typing import Any

from refknn.exact.roots import nearest_float
from refknn.inputs.errors import InvalidType
from refknn.inputs.labels import as_labels
from refknn.inputs.points import Coordinate, as_integer, rows_of
from refknn.plots.axes import SIDE, Axis, as_plane, axes_around
from refknn.plots.figure import Panel, Styles, picture, styles_of
from refknn.plots.svg import Picture, path, tag


def decision_regions(
    model: Any,
    X: Any,
    y: Any,
    *,
    resolution: int = 120,
    equal_aspect: bool = True,
    title: str = "Decision regions",
    axes: Any = ("x", "y"),
) -> Picture:
    """The labelled points, over a fitted model's predictions on a grid of resolution² squares."""
    if not hasattr(model, "predict"):
        raise InvalidType.of("model", model, "it must be a fitted classifier")
    points, n = as_plane(X, "X"), as_integer(resolution, "resolution", 1, 2 * SIDE)
    labels = as_labels(y, "y", len(points))
    panel = Panel(axes_around(points, axes, equal_aspect))
    across, up = _centres(panel.x, n), _centres(panel.y, n)
    grid = [[a, b] for b in reversed(up) for a in across]
    predicted = as_labels(model.predict(grid), "the model's predict(X)", len(grid))
    styles = styles_of(labels + predicted)
    panel.parts.append(_regions(list(rows_of(n, predicted)), styles))
    panel.scatter(points, labels, styles)
    shown_already = set(labels)
    for label, (_, colour) in styles.items():
        if label not in shown_already:
            panel.legend.append((path("M-7-7h14v14H-7z", fill=colour, opacity=0.25), str(label)))
    return picture(title, panel)


def _centres(axis: Axis, n: int) -> list[Coordinate]:
    """The middle of each of n steps: floats, which any model takes, unless they are too coarse."""
    exact = [axis.low + axis.span * Fraction(2 * i + 1, 2 * n) for i in range(n)]
    floats = [nearest_float(value.numerator, value.denominator) for value in exact]
    slack = axis.span / (10 * n)
    are_close = all(e - slack < f < e + slack for e, f in zip(exact, floats))
    return [*floats] if are_close else [*exact]


def _regions(rows: list[tuple[Any, ...]], styles: Styles) -> str:
    """A tint for each class, and borders, which divide the regions without the help of colour."""
    tints = dict.fromkeys((colour for _, colour in styles.values()), "")
    for y, row in enumerate(rows):
        for label, x, length in _runs(row):
            tints[styles[label][1]] += f"M{x} {y}h{length}v1h-{length}z"
    borders = [f"M{x} {y}h{length}" for y, x, length in _borders(rows)]
    borders += [f"M{x} {y}v{length}" for x, y, length in _borders(list(zip(*rows)))]
    return tag(
        "g",
        *(path(moves, fill=colour, fill_opacity=0.25) for colour, moves in tints.items() if moves),
        path("".join(borders), "#666", stroke_width=f"{len(rows) / SIDE:.3g}"),
        transform=f"scale({SIDE / len(rows):g})",
    )


def _borders(rows: list[tuple[Any, ...]]) -> Iterator[tuple[int, int, int]]:
    """(row, start, length) of each stretch in which a row differs from the one before it."""
    for i in range(1, len(rows)):
        changes = _runs(map(ne, rows[i - 1], rows[i]))
        yield from ((i, start, length) for differs, start, length in changes if differs)


def _runs(values: Iterable[Any]) -> Iterator[tuple[Any, int, int]]:
    """(value, start, length) of each run of equal values."""
    start = 0
    for value, run in groupby(values):
        yield value, start, (length := len(list(run)))
        start += length
