"""A kd-tree with buckets, in float64."""

import heapq
import math

LEAF_SIZE = 2


def power(gap, p):
    return abs(gap) if p == math.inf else abs(gap) ** p


def size(x, y, p):
    terms = [power(a - b, p) for a, b in zip(x, y)]
    return max(terms) if p == math.inf else sum(terms)


def build(points, indices, depth):
    if len(indices) <= LEAF_SIZE:
        return indices
    axis = depth % len(points[0])
    indices = sorted(indices, key=lambda i: points[i][axis])
    middle = len(indices) // 2
    cut = points[indices[middle]][axis]
    less, greater = indices[:middle], indices[middle:]
    return axis, cut, build(points, less, depth + 1), build(points, greater, depth + 1)


def search(node, points, query, k, p, heap):
    if isinstance(node, list):
        for i in node:
            entry = (-size(query, points[i], p), i)
            if len(heap) < k:
                heapq.heappush(heap, entry)
            elif entry > heap[0]:
                heapq.heapreplace(heap, entry)
        return
    axis, cut, less, greater = node
    gap = query[axis] - cut
    near, far = (less, greater) if gap < 0 else (greater, less)
    search(near, points, query, k, p, heap)
    if len(heap) < k or power(gap, p) < -heap[0][0]:
        search(far, points, query, k, p, heap)


def knn(points, queries, k, p):
    root = build(points, list(range(len(points))), 0)
    distances, indices, heap = [], [], []
    for query in queries:
        heap = []
        search(root, points, query, k, p, heap)
        found = sorted(heap, reverse=True)
        distances.append([-s if p == math.inf else (-s) ** (1 / p) for s, _ in found])
        indices.append([i for _, i in found])
    return distances, indices
