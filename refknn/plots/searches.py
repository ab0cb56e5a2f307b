"""Pictures of searches: the unit balls, and the cells of a kd-tree that one search visits."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from refknn.inputs.errors import InvalidType, InvalidValue, Option
from refknn.inputs.points import Coordinate, Point, as_point, as_sequence, non_empty
from refknn.metrics import distance
from refknn.metrics.minkowski import Lp
from refknn.plots import svg
from refknn.plots.figure import Panel, axes_around, picture
from refknn.plots.svg import COLOURS, Picture, Pixel
from refknn.search.kdtree import KDTree, Node

Cell = tuple[Point, Point]  # the least corner and the greatest

_DASHES = "2 3", "8 4", "none", "10 3 2 3", "4 3"


def outline(p: float) -> list[Pixel]:
    """A closed path around the unit ball. Since sin² + cos² = 1, take both to the power 2/p."""
    rising = [math.sin(step / 32 * math.pi / 2) ** (2 / p) for step in range(33)]
    quarter = list(zip(reversed(rising), rising))
    half = quarter + [(-y, x) for x, y in quarter]
    return [*half, *((-x, -y) for x, y in half), half[0]]


def unit_balls(ps: Any = (0.5, 1, 2, 4, math.inf), *, title: str = "Lp unit balls") -> Picture:
    """The outline of the unit ball for each p."""
    metrics = non_empty([Lp(p) for p in as_sequence(ps, "ps", "exponents")], "ps", "p")
    panel = Panel(axes_around([(-1, -1), (1, 1)], ("x", "y")))
    for p, colour, dashes in zip(map(float, metrics), cycle(COLOURS), cycle(_DASHES)):
        ball, name = map(panel.pixel, outline(p)), f"p = {p:g}".replace("inf", "∞")
        panel.lines([ball], name, stroke=colour, stroke_width=2.5, stroke_dasharray=dashes)
    return picture(title, panel)


def cells(tree: KDTree, whole: Cell) -> Iterator[tuple[Node, Cell]]:
    """Each leaf with its cell, and each branch with its cut, which is a cell of no thickness."""
    waiting: dict[tuple[str, ...], Cell] = {(): whole}
    for node, path in tree.walk():
        low, high = waiting.pop(path)
        if (axis := node.axis) is not None:
            start, end = _moved(low, axis, node.point[axis]), _moved(high, axis, node.point[axis])
            waiting[*path, "less"], waiting[*path, "greater"] = (low, end), (start, high)
            low, high = start, end
        yield node, (low, high)


def _moved(corner: Point, axis: int, value: Coordinate) -> Point:
    return (*corner[:axis], value, *corner[axis + 1 :])


def kdtree_partition(
    tree: KDTree, query: Any, k: int = 1, *, title: str = "A kd-tree search", axes: Any = ("x", "y")
) -> Picture:
    """The tree's cuts, what `tree.nearest(query, k)` looks at, and the ball around its answer."""
    if not isinstance(tree, KDTree):
        raise InvalidType.of("tree", tree, "it must be a KDTree")
    if tree.dimension != 2:
        problem = f" is {tree.dimension}-dimensional; a picture needs 2 dimensions"
        raise InvalidValue(Option("tree"), problem, value=tree)
    query = as_point(query, "query", 2)
    points = {i: point for node, _ in tree.walk() for i, point in zip(node.indices, node.points)}
    visited = set(tree.visited(query, k))
    nearest = [points[neighbor.index] for neighbor in tree.nearest(query, k)]
    heading = f"{len(visited)} of {len(points)} points visited"
    panel = Panel(axes_around([*points.values(), query], axes), heading)
    _draw_cells(panel, tree, visited)
    _draw_ball(panel, query, nearest[-1], float(tree.p))
    skipped = [point for i, point in points.items() if i not in visited]
    panel.marks(svg.DISC, skipped, "point skipped", fill="#fff", stroke=svg.GREY)
    panel.marks(svg.DISC, map(points.__getitem__, sorted(visited)), "point visited", fill=svg.BLUE)
    panel.marks(svg.RING, nearest, f"{k} nearest", stroke=svg.RED, stroke_width=2)
    panel.query(query)
    return picture(title, panel)


def _draw_cells(panel: Panel, tree: KDTree, visited: set[int]) -> None:
    x, y = panel.x, panel.y
    cuts, shaded = [], ""
    for node, corners in cells(tree, ((x.low, y.low), (x.low + x.span, y.low + y.span))):
        (left, bottom), (right, top) = pixels = list(map(panel.pixel, corners))
        if node.axis is not None:
            cuts.append(pixels)
        elif visited.intersection(node.indices):
            shaded += f"M{left:g} {bottom:g}H{right:g}V{top:g}H{left:g}z"
    panel.draw(shaded, "M-13-7h26v14h-26z", "cell visited", fill="#cfe8f8")
    panel.lines(cuts, "cut", stroke="#666")


def _draw_ball(panel: Panel, query: Point, farthest: Point, p: float) -> None:
    x, y = panel.pixel(query)
    radius = distance((x, y), panel.pixel(farthest), p)  # in pixels, where it cannot overflow
    ball = [(round(x + radius * dx, 1), round(y + radius * dy, 1)) for dx, dy in outline(p)]
    panel.lines([ball], "search radius", stroke=svg.RED, stroke_width=1.5, stroke_dasharray="5 3")
