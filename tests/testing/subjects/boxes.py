"""A tree of bounding boxes, searched nearest box first."""

import heapq
import math
from bisect import insort
from itertools import count
from operator import sub

LEAF_SIZE = 24


def length(gaps, p):
    """The Lp length before its root is taken."""
    return max(map(abs, gaps)) if p == math.inf else sum([abs(gap) ** p for gap in gaps])


def build(points, indices):
    columns = list(zip(*[points[i] for i in indices]))
    lows, highs = list(map(min, columns)), list(map(max, columns))
    if len(indices) <= LEAF_SIZE:
        return lows, highs, indices, []
    widths = list(map(sub, highs, lows))
    axis = widths.index(max(widths))
    indices = sorted(indices, key=lambda i: points[i][axis])
    middle = len(indices) // 2
    return lows, highs, [], [build(points, indices[:middle]), build(points, indices[middle:])]


def bound(node, query, p):
    return length([max(low - x, 0.0, x - high) for x, low, high in zip(query, *node[:2])], p)


def search(root, points, query, k, p):
    best, order, visits = [], count(), 0
    queue = [(0.0, -1, root)]
    while queue:
        least, _, (_, _, indices, children) = heapq.heappop(queue)
        if len(best) == k and least >= best[-1][0]:
            break
        for i in indices:
            insort(best, (length(map(sub, points[i], query), p), i))
            del best[k:]
        visits += len(indices)
        for child in children:
            heapq.heappush(queue, (bound(child, query, p), next(order), child))
    return best


def knn(points, queries, k, p):
    root = build(points, list(range(len(points))))
    rows = [search(root, points, query, k, p) for query in queries]
    distances = [[s if p == math.inf else s ** (1 / p) for s, _ in row] for row in rows]
    return distances, [[i for _, i in row] for row in rows]
