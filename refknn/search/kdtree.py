"""The fast kd-tree. Unlike the spec's, it has buckets, cuts the widest axis and uses floats."""

from array import array
from collections.abc import Iterator, Sequence
from decimal import Context
from itertools import chain
from typing import Any

from refknn.inputs.errors import InvalidValue
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import Coordinate, Point, Points, as_points, rows_of
from refknn.metrics import Lp, as_metric
from refknn.metrics.metric import Vector
from refknn.search.filters.shortlist import Shortlist
from refknn.search.index import Index

_SPREAD_SAMPLE = 64  # a larger node's widest axis is judged from about this many of its points
_MAX_GATHERED = 1 << 21  # coordinates; copying more would take over 100 MB


class Node:
    """A leaf holds a bucket of points. A branch holds one, and cuts space through it.

    On a branch's `axis`, points under `less` are at most its own and points under `greater` are
    at least its own. A leaf's axis is None, and so is a child with no points.
    """

    __slots__ = ("axis", "cut", "greater", "indices", "less", "points", "vectors")

    def __init__(self, indices: list[int], points: list[Point], vectors: list[Any]) -> None:
        self.indices, self.points, self.vectors = indices, points, vectors
        self.axis: int | None = None
        self.cut = 0.0
        self.less: Node | None = None
        self.greater: Node | None = None

    @property
    def point(self) -> Point:
        """A branch's point, or a leaf's first."""
        return self.points[0]

    def __repr__(self) -> str:
        shown = [f"({', '.join(map(_plain, point))})" for point in self.points[:3]]
        if len(self.points) > 3:
            shown.append(f"and {len(self.points) - 3} more")
        if self.axis is not None:
            shown.append(f"cuts axis {self.axis}")
        return " ".join(shown)


class KDTree(Index):
    """Exact neighbours under any Lp distance. Equal to `spec.kdtree`, and so to the linear scan.

    `split="spread"` cuts the widest axis and `"cycle"` takes the axes in turn. This is the
    textbook tree:

    >>> points = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)]
    >>> print(KDTree(points, split="cycle", leaf_size=1))
    (7, 2) cuts axis 0
      less: (5, 4) cuts axis 1
        less: (2, 3)
        greater: (4, 7)
      greater: (9, 6) cuts axis 1
        less: (8, 1)

    By default the points are copied so that each node's lie together in memory. `gather=False`
    skips that, which builds a little faster but makes a large tree's queries slower.
    """

    def __init__(
        self,
        points: Any,
        p: Any = 2,
        *,
        metric: str = "minkowski",
        leaf_size: int = 24,
        split: str = "spread",
        gather: bool = True,
    ) -> None:
        self.leaf_size = as_integer(leaf_size, "leaf_size", 1)
        self.split: str = as_choice(split, "split", "spread", "cycle")
        lp = as_metric(p, metric)
        if not isinstance(lp, Lp):
            why = "a kd-tree needs an Lp distance, so use LinearScan or knn"
            raise InvalidValue.of("metric", lp.name, why)
        table = as_points(points)
        options = {"leaf_size": leaf_size, "split": split, "gather": gather}
        super().__init__(table, lp, lp.approximate(table), **options)
        self._estimate = lp.estimate
        columns: list[list[Any]] = [
            [x[axis] for x in self._points] for axis in range(self.dimension)
        ]
        if not self._points.all_floats:  # Fractions compare slowly, so their floats go first.
            rounded = zip(*self._approximations.points)
            columns = [list(zip(floats, exact)) for floats, exact in zip(rounded, columns)]
        self.root = self._subtree(list(range(len(self))), columns, 0)
        if gather and self._points.all_floats and len(self) * self.dimension <= _MAX_GATHERED:
            self._gather()

    def _subtree(self, indices: list[int], columns: Sequence[list[Any]], depth: int) -> Node:
        """The tree of these points, cut at the upper median."""
        axis = self._axis(indices, depth) if len(indices) > self.leaf_size else None
        if axis is None:
            return self._node(sorted(indices))
        indices.sort(key=columns[axis].__getitem__)
        middle = len(indices) // 2
        node = self._node([indices[middle]])
        node.axis, node.cut = axis, node.vectors[0][axis]
        node.less = self._subtree(indices[:middle], columns, depth + 1)
        if greater := indices[middle + 1 :]:
            node.greater = self._subtree(greater, columns, depth + 1)
        return node

    def _axis(self, indices: list[int], depth: int) -> int | None:
        """The axis to cut, or None when looking for the widest shows that the points coincide."""
        if self.split == "cycle":
            return depth % self.dimension
        for sample in indices[:: len(indices) // _SPREAD_SAMPLE + 1], indices:
            columns = zip(*map(self._approximations.points.__getitem__, sample))
            spreads = [max(column) - min(column) for column in columns]
            if any(spreads):
                return spreads.index(max(spreads))
        is_one_place = len(set(map(self._points.__getitem__, indices))) == 1
        return None if is_one_place else depth % self.dimension

    def _node(self, indices: list[int]) -> Node:
        points = list(map(self._points.__getitem__, indices))
        if self._points.all_floats:
            return Node(indices, points, points)
        return Node(indices, points, list(map(self._approximations.points.__getitem__, indices)))

    def _offer(self, shortlist: Shortlist) -> None:
        # A leaf with more than leaf_size points holds only duplicates of one.
        needed = shortlist.question.duplicates_needed(len(self._points))
        self._offer_leaves(shortlist, max(self.leaf_size, needed))

    def _offer_leaves(self, shortlist: Shortlist, most: int) -> None:
        """Offer the branches, and the first `most` points of the leaves, that are within reach."""
        # A cell's corner is its nearest place to the query. On every axis it is at least as near
        # as each point in the cell, so a corner past the cutoff rules out the whole cell. A
        # branch's own point lies on its cut, so it is ruled out, or offered, with the far side.
        query, estimate = shortlist.query, self._estimate
        passed: list[tuple[float, Node, Node | None, Vector]] = []  # far sides, with their gaps
        indices: list[int] = []  # of the branches crossed
        vectors: list[Vector] = []
        node: Node | None = self.root
        corner, cutoff = query, shortlist.cutoff
        while True:
            while node is not None and node.axis is not None:
                gap = query[node.axis] - node.cut
                if gap < 0.0:
                    if -gap <= cutoff:
                        passed.append((-gap, node, node.greater, corner))
                    node = node.less
                else:
                    if gap <= cutoff:
                        passed.append((gap, node, node.less, corner))
                    node = node.greater
            if node is not None:
                if len(node.indices) <= most:
                    shortlist.offer(node.indices, node.vectors)
                else:
                    shortlist.offer(node.indices[:most], node.vectors[:most])
                cutoff = shortlist.cutoff
            while passed:
                gap, branch, node, corner = passed.pop()
                if gap <= cutoff:
                    moved = [*corner]
                    moved[branch.axis or 0] = branch.cut
                    if estimate(query, corner := tuple(moved)) <= cutoff:
                        indices += branch.indices
                        vectors += branch.vectors
                        break
            else:
                shortlist.offer(indices, vectors)
                return

    def _gather(self) -> None:
        """Copy the points node by node, so that those which a query visits are close in memory."""
        points = Points(self._points)
        for node, _ in self.walk():
            floats = array("d", chain.from_iterable(node.vectors))
            node.vectors = list(rows_of(self.dimension, floats))
            node.indices = array("q", node.indices).tolist()  # new ints, also side by side
            node.cut = node.vectors[0][node.axis or 0]
            for index, point in zip(node.indices, node.vectors):
                points[index] = point
        self._points, self._approximations = points, self._metric.approximate(points)

    def walk(self) -> Iterator[tuple[Node, tuple[str, ...]]]:
        """Each node, parents first, with its path of "less" and "greater" from the root."""
        stack: list[tuple[Node | None, tuple[str, ...]]] = [(self.root, ())]
        while stack:
            node, path = stack.pop()
            if node:
                yield node, path
                stack += (node.greater, (*path, "greater")), (node.less, (*path, "less"))

    def __str__(self) -> str:
        return "\n".join(
            f"{'  ' * len(path)}{path[-1]}: {node}" if path else str(node)
            for node, path in self.walk()
        )


def _plain(coordinate: Coordinate) -> str:
    try:
        return str(coordinate).removesuffix(".0")
    except ValueError:  # Python will not print an integer of thousands of digits.
        return f"{Context(17).divide(*coordinate.as_integer_ratio()):e}"
