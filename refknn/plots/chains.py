"""The k nearest points to a query, beside the chain of k links that starts from it."""

from typing import Any

from refknn.inputs.labels import as_labels
from refknn.inputs.points import as_point
from refknn.learn.exnrule import chain
from refknn.plots import svg
from refknn.plots.axes import as_plane, axes_around
from refknn.plots.figure import Panel, picture, styles_of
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
) -> svg.Picture:
    """Two views of the labelled points, with a line for each step that finds a voter."""
    points, query = as_plane(X, "X"), as_point(query, "query", 2)
    labels = as_labels(y, "y", len(points))
    nearest = [
        points[neighbor.index]
        for neighbor in LinearScan(points, p, metric=metric).nearest(query, k)
    ]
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
