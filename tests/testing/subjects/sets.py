"""Hamming and Jaccard search of any numbers."""

from operator import ne


def support(x):
    return {axis for axis, a in enumerate(x) if a != 0}


def jaccard(x, y):
    return len(x ^ y) / len(x | y) if x or y else 0.0


def hamming(x, y):
    return sum(map(ne, x, y))


def knn(points, queries, k, metric):
    distance = hamming
    if metric == "jaccard":
        distance, points, queries = jaccard, list(map(support, points)), map(support, queries)
    rows = [sorted((distance(x, q), i) for i, x in enumerate(points))[:k] for q in queries]
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
