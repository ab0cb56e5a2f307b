"""A brute force in blocks. Every operation is rounded to a narrow type, float32 by default."""

import math
import struct

FORMAT = "f"
BLOCK = 16
BATCH = 32
LANES = 4


def narrow(values):
    layout = f"{len(values)}{FORMAT}"
    return struct.unpack(layout, struct.pack(layout, *values))


def total(terms):
    lanes = [0.0] * LANES
    terms = [*terms, *[0.0] * (-len(terms) % LANES)]
    for start in range(0, len(terms) - LANES + 1, LANES):
        lanes = narrow([a + b for a, b in zip(lanes, terms[start : start + LANES])])
    while len(lanes) > 1:
        lanes = narrow([a + b for a, b in zip(lanes[::2], lanes[1::2])])
    return lanes[0]


def size(x, y, p):
    gaps = narrow([abs(a - b) for a, b in zip(x, y)])
    return max(gaps) if p == math.inf else total(narrow([gap**p for gap in gaps]))


def nearest(points, query, k, p):
    best = []
    for start in range(0, len(points), BLOCK):
        block = points[start : start + BLOCK]
        scored = [(size(point, query, p), start + i) for i, point in enumerate(block)]
        best = sorted(best + scored)[:k]
    roots = [s if p == math.inf else s ** narrow([1 / p])[0] for s, _ in best]
    return narrow(roots), [i for _, i in best]


def knn(points, queries, k, p):
    answers = []
    for first in range(0, len(queries), BATCH):
        batch = queries[first : first + BATCH]
        answers += [nearest(points, query, k, p) for query in batch]
    return [distances for distances, _ in answers], [indices for _, indices in answers]
