"""A flat index of embeddings in float32. For cosine it normalises first, as FAISS users do."""

import heapq
import math
from array import array
from operator import mul

LANES = 8


def narrow(x):
    return array("f", [x])[0]


def dot(x, y):
    whole = len(x) - len(x) % LANES
    body = sum(map(mul, x[:whole], y[:whole]))
    tail = sum(map(mul, x[whole:], y[whole:]))
    return narrow(body + tail)


def unit(x):
    norm = narrow(math.sqrt(dot(x, x)))
    if norm == 0:
        return x
    return list(array("f", [a / norm for a in x]))


def knn(points, queries, k, metric):
    if metric == "cosine":
        points = [unit(x) for x in points]
        queries = [unit(q) for q in queries]
    distances, indices = [], []
    for query in queries:
        scored = [(dot(query, x), i) for i, x in enumerate(points)]
        best = heapq.nlargest(k, scored)
        distances.append([narrow(1 - s) if metric == "cosine" else -s for s, _ in best])
        indices.append([i for _, i in best])
    return distances, indices
