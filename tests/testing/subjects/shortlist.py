"""A scan under L2, cosine or dot that hands large tables to a shortlist, as libraries do."""

import heapq
import math
from operator import mul

LARGE = 3000


def dot(x, y):
    return sum(map(mul, x, y))


def distance(x, y, p):
    if p == 2:
        return math.dist(x, y)
    if p == "dot":
        return -dot(x, y)
    norms = math.hypot(*x) * math.hypot(*y)
    return 1 - dot(x, y) / norms if norms else 1.0


def shortlist(points, query, k, p):
    scores = [distance(x, query, p) for x in points]
    limit = heapq.nsmallest(k, scores)[-1]
    return [i for i, score in enumerate(scores) if score <= limit]


def knn(points, queries, k, p):
    rows = []
    for query in queries:
        listed = shortlist(points, query, k, p) if len(points) > LARGE else range(len(points))
        rows.append(sorted((distance(points[i], query, p), i) for i in listed)[:k])
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
