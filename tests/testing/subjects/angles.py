"""A cosine search in float64 that keeps each point's norm and divides by it."""

import math
from operator import mul


def dot(x, y):
    return sum(map(mul, x, y))


def norm(x):
    return math.sqrt(dot(x, x))


def distance(x, y, x_norm, y_norm):
    if x_norm == 0 or y_norm == 0:
        return 1.0
    cosine = dot(x, y) / (x_norm * y_norm)
    return 1 - max(-1.0, min(1.0, cosine))


def knn(points, queries, k, metric):
    norms = [norm(x) for x in points]
    rows = []
    for query in queries:
        length = norm(query)
        scored = [(distance(x, query, norms[i], length), i) for i, x in enumerate(points)]
        rows.append(sorted(scored)[:k])
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
