"""A radius search on a kd-tree with one point a node."""

import math


def distance(x, y, p):
    gaps = [abs(a - b) for a, b in zip(x, y)]
    return max(gaps) if p == math.inf else sum(gap**p for gap in gaps) ** (1 / p)


def build(points, indices, axis):
    if not indices:
        return None
    indices.sort(key=lambda i: points[i][axis])
    middle, following = len(indices) // 2, (axis + 1) % len(points[0])
    less = build(points, indices[:middle], following)
    return indices[middle], axis, less, build(points, indices[middle + 1 :], following)


def search(node, points, query, radius, p):
    if node is None:
        return []
    i, axis, less, greater = node
    away, gap = distance(query, points[i], p), query[axis] - points[i][axis]
    found = [(away, i)] if away <= radius else []
    if gap <= radius:
        found += search(less, points, query, radius, p)
    if -gap <= radius:
        found += search(greater, points, query, radius, p)
    return found


def within(points, queries, radius, p):
    root = build(points, list(range(len(points))), 0)
    rows = [search(root, points, query, radius, p) for query in queries]
    return [[away for away, _ in row] for row in rows], [[i for _, i in row] for row in rows]
