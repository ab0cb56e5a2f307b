"""Pictures of learners: who votes, the error against k, and a classifier's decision regions."""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from operator import ne
from typing import Any

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidType
from refknn.inputs.labels import as_labels
from refknn.inputs.options import as_integer
from refknn.inputs.points import Coordinate, as_point, rows_of
from refknn.learn.exnrule import chain
from refknn.learn.validation import Selection
from refknn.plots import svg
from refknn.plots.figure import SIDE, Axis, Panel, Styles, as_plane, axes_around, picture, styles_of
from refknn.plots.svg import Picture, path, tag
from refknn.search.linear_scan import LinearScan


def chain_and_nearest(
    X: Any,
    y: Any,
    query: Any,
    k: int = 3,
    p: Any = 2,
    *,
    metric: str = "minkowski",
    title: str = "Who votes",
    axes: Any = ("x", "y"),
) -> Picture:
    """Two views of the labelled points, with a line for each step that finds a voter."""
    points, query = as_plane(X, "X"), as_point(query, "query", 2)
    labels = as_labels(y, "y", len(points))
    neighbors = LinearScan(points, p, metric=metric).nearest(query, k)
    nearest = [points[neighbor.index] for neighbor in neighbors]
    links = [points[link] for link in chain(points, query, k, p, metric=metric)]
    frame = axes_around([*points, query], axes)
    left = Panel(frame, f"kNN: the {k} nearest to the query")
    right = Panel(frame, f"Chain: {k} links, each the nearest to the last")
    for panel, starts, voters in (left, [query] * k, nearest), (right, [query, *links], links):
        steps = [map(panel.pixel, step) for step in zip(starts, voters)]
        panel.lines(steps, None, stroke=svg.INK, stroke_width=1.5)
        panel.scatter(points, labels, styles_of(labels))
        panel.marks(svg.RING, voters, "voter", stroke=svg.INK)
        panel.query(query)
    return picture(title, left, right)


def error_against_k(selection: Selection, *, title: str = "Choosing k") -> Picture:
    """The two curves that `select_k` found, with a ring at the best k."""
    if not isinstance(selection, Selection):
        raise InvalidType.of("selection", selection, "it must be a result of select_k")
    ks = selection.ks
    validation = list(zip(ks, as_point(selection.validation_errors, "validation_errors")))
    training = list(zip(ks, as_point(selection.training_errors, "training_errors")))
    worst = max(error for _, error in validation + training) or 1
    x, y = axes_around([(ks[0], 0), (ks[-1], worst)], ("k", "error"), equal_aspect=False)
    panel = Panel([x._replace(least_step=1), y])
    for name, curve, shape, colour, dashes in (
        ("validation", validation, svg.DISC, svg.BLUE, "none"),
        ("training", training, svg.TRIANGLE, svg.RED, "5 3"),
    ):
        line = map(panel.pixel, curve)
        panel.lines([line], None, stroke=colour, stroke_width=2, stroke_dasharray=dashes)
        panel.marks(shape, curve[:: len(curve) // 41 + 1], name, fill=colour)  # more would overlap
    best = validation[ks.index(selection.best_k)]
    panel.marks(svg.RING, [best], f"best: k = {selection.best_k}", stroke=svg.INK, stroke_width=2)
    return picture(title, panel)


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
    """The middle of each of n steps: floats, which any model takes, if those are precise enough."""
    exact = [axis.low + axis.span * Fraction(2 * i + 1, 2 * n) for i in range(n)]
    floats = list(map(rounded, exact))
    slack = axis.span / (10 * n)
    are_close = all(e - slack < f < e + slack for e, f in zip(exact, floats))
    return [*floats] if are_close else [*exact]


def _regions(rows: list[tuple[Hashable, ...]], styles: Styles) -> str:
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


def _borders(rows: list[tuple[Hashable, ...]]) -> Iterator[tuple[int, int, int]]:
    """(row, start, length) of each stretch in which a row differs from the one before it."""
    for i in range(1, len(rows)):
        changes = _runs(map(ne, rows[i - 1], rows[i]))
        yield from ((i, start, length) for differs, start, length in changes if differs)


def _runs(values: Iterable[Hashable]) -> Iterator[tuple[Hashable, int, int]]:
    """(value, start, length) of each run of equal values."""
    start = 0
    for value, run in groupby(values):
        yield value, start, (length := len(list(run)))
        start += length
