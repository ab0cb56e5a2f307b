"""A search of bytes under L1, L2, dot or cosine, whose totals are 32-bit integers."""

import math
from operator import mul, sub


def signed(n, bits):
    return (n + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def total(terms):
    return signed(sum(terms), 32)


def distance(x, y, p):
    if p in (1, 2):
        gaps = list(map(sub, x, y))
        return total(map(abs, gaps)) if p == 1 else math.sqrt(abs(total(map(mul, gaps, gaps))))
    product = total(map(mul, x, y))
    if p == "dot":
        return -product
    squares = total(map(mul, x, x)) * total(map(mul, y, y))
    return 1 - product / math.sqrt(abs(squares)) if squares else 1.0


def load(row):
    return [int(a) for a in row]


def knn(points, queries, k, p):
    points = list(map(load, points))
    rows = [
        sorted((distance(x, query, p), i) for i, x in enumerate(points))[:k]
        for query in map(load, queries)
    ]
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
