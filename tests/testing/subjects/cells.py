"""A kd-tree that cuts the widest axis, and prunes by the distance to the whole cell."""

import bisect
import math

from tests.testing.subjects.kdtree import power, size

LEAF_SIZE = 16


def build(points, indices):
    columns = list(zip(*(points[i] for i in indices)))
    widths = [max(column) - min(column) for column in columns]
    if len(indices) <= LEAF_SIZE or max(widths) == 0:
        return indices
    axis = widths.index(max(widths))
    indices = sorted(indices, key=lambda i: points[i][axis])
    less, greater = indices[: len(indices) // 2], indices[len(indices) // 2 :]
    return axis, points[greater[0]][axis], build(points, less), build(points, greater)


def nearest(root, points, query, k, p):
    best, offsets = [], [0.0] * len(query)

    def search(node):
        if isinstance(node, list):
            for i in node:
                bisect.insort(best, (size(query, points[i], p), i))
            del best[k:]
            return
        axis, cut, less, greater = node
        near, far = (less, greater) if query[axis] < cut else (greater, less)
        search(near)
        before = offsets[axis]
        offsets[axis] = power(query[axis] - cut, p)
        bound = max(offsets) if p == math.inf else sum(offsets)
        if len(best) < k or bound <= best[-1][0]:
            search(far)
        offsets[axis] = before

    search(root)
    return best


def knn(points, queries, k, p):
    root = build(points, list(range(len(points))))
    rows = [nearest(root, points, query, k, p) for query in queries]
    distances = [[s if p == math.inf else s ** (1 / p) for s, _ in row] for row in rows]
    return distances, [[i for _, i in row] for row in rows]
