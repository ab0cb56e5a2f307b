"""Grade three kd-trees: one is right, one loops for ever, and one crashes Python.

With `timeout`, each is called only in a worker process, so neither fault stops the grading.
"""

import ctypes
import heapq
import math
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from refknn import testing

LEAF_SIZE = 4


def halves(points, indices, axis):
    ranked = sorted(indices, key=lambda i: points[i][axis])
    middle = len(ranked) // 2
    return points[ranked[middle]][axis], ranked[:middle], ranked[middle:]


def halves_that_loop(points, indices, axis):
    """It looks for an axis on which the points differ, and copies of a point have none."""
    other = axis
    while len({points[i][other] for i in indices}) == 1:
        other = (other + 1) % len(points[0])
    return halves(points, indices, axis)


def halves_that_crash(points, indices, axis):
    """It stands for compiled code that reads outside its array when the count is odd."""
    if len(indices) % 2:
        ctypes.string_at(0)
    return halves(points, indices, axis)


def kd_tree(split):
    """A kNN function whose tree divides its points in this way."""

    def build(points, indices, axis):
        if len(indices) <= LEAF_SIZE:
            return indices
        cut, low, high = split(points, indices, axis)
        after = (axis + 1) % len(points[0])
        return axis, cut, build(points, low, after), build(points, high, after)

    def search(points, node, query, best):
        if isinstance(node, list):
            for i in node:
                heapq.heappushpop(best, (-math.dist(query, points[i]), i))
            return
        axis, cut, low, high = node
        near, far = (low, high) if query[axis] < cut else (high, low)
        search(points, near, query, best)
        if abs(query[axis] - cut) < -best[0][0]:
            search(points, far, query, best)

    def knn(points, queries, k, p):
        root, rows = build(points, list(range(len(points))), 0), []
        for query in queries:
            search(points, root, query, best := [(-math.inf, -1)] * k)
            rows.append(sorted((-negated, i) for negated, i in best))
        return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]

    return knn


if __name__ == "__main__":
    for name, split in (
        ("first", halves),
        ("second", halves_that_loop),
        ("third", halves_that_crash),
    ):
        start = time.monotonic()
        report = testing.conformance(kd_tree(split), p=2, timeout=2)
        print(f"== {name}: {report.verdict} in {time.monotonic() - start:.1f} s")
        print(*report.failures[:1], end="\n\n")
