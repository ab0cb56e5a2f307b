"""A brute force that selects from each chunk of points, and then from the winners."""

import math
from operator import sub

CHUNK = 2048
KEPT = {}


def distance(x, y, p):
    if p == 2:
        return math.dist(x, y)
    gaps = map(abs, map(sub, x, y))
    return max(gaps) if p == math.inf else sum([gap**p for gap in gaps]) ** (1 / p)


def partitioned(items, place):
    """As NumPy's `partition`: that place is right, and short runs on the way are sorted."""
    if len(items) <= 64:
        return sorted(items)
    pivot = sorted([items[0], items[len(items) // 2], items[-1]])[1]
    less, more = [x for x in items if x < pivot], [x for x in items if x > pivot]
    if place < len(less):
        less = partitioned(less, place)
    elif place > len(less):
        more = partitioned(more, place - len(less) - 1)
    return [*less, pivot, *more]


def nearest(points, query, k, p):
    winners = []
    for start in range(0, len(points), CHUNK):
        chunk = points[start : start + CHUNK]
        scored = [(distance(x, query, p), i) for i, x in enumerate(chunk, start)]
        winners += partitioned(scored, k - 1)[:k]
    return sorted(winners)[:k]


def knn(points, queries, k, p):
    rows = [nearest(points, query, k, p) for query in queries]
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
