"""The kd-tree: cut the points in half on each axis in turn, and skip the halves that are too far.

A search goes down to the query's own cell, and then backtracks. It crosses a cut only if a
neighbour could lie beyond it. For any Lp distance, it finds just what the linear scan finds.

>>> from refknn.spec.distances import lp
>>> tree = build([(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)])
>>> tree.point, tree.left.point, tree.right.point
((7, 2), (5, 4), (9, 6))
>>> tree.left.left.point, tree.left.right.point, tree.right.left.point, tree.right.right
((2, 3), (4, 7), (8, 1), None)
>>> nearest(tree, (3, 4.5), 2, lp(2))
[0, 1]
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from refknn.spec.distances import Distance, Point

Best = list[tuple[Any, int]]  # (distance, index) pairs, in order


class Node(NamedTuple):
    """A point, which cuts space on one axis. On that axis, left <= point <= right."""

    index: int  # type: ignore[assignment]
    point: Point
    axis: int
    left: "Node | None"
    right: "Node | None"


def build(points: Sequence[Point]) -> Node | None:
    """The balanced tree of these points."""
    return _build(points, list(range(len(points))), axis=0)


def _build(points: Sequence[Point], indices: list[int], axis: int) -> Node | None:
    """The tree of the points with these indices. Its root is their median on this axis."""
    if not indices:
        return None
    indices = sorted(indices, key=lambda i: points[i][axis])
    middle = len(indices) // 2
    median = indices[middle]
    next_axis = (axis + 1) % len(points[median])
    left = _build(points, indices[:middle], next_axis)
    right = _build(points, indices[middle + 1 :], next_axis)
    return Node(median, points[median], axis, left, right)


def nearest(tree: Node | None, query: Point, k: int, distance: Distance) -> list[int]:
    """The indices of the k nearest points, by distance and then by lower index."""
    return [index for _, index in _search(tree, query, k, distance, [])]


def _search(node: Node | None, query: Point, k: int, distance: Distance, best: Best) -> Best:
    """The k nearest among `best` and the points under this node."""
    if node is None:
        return best
    axis, point = node.axis, node.point
    near, far = (node.left, node.right) if query[axis] < point[axis] else (node.right, node.left)
    best = _search(near, query, k, distance, best)
    best = sorted([*best, (distance(query, point), node.index)])[:k]
    # Nothing across the cut is nearer than the cut itself. A point that is exactly as far as the
    # k-th may still win by its index, so the test is <= and not <.
    if len(best) < k or distance([query[axis]], [point[axis]]) <= best[-1][0]:
        best = _search(far, query, k, distance, best)
    return best
