"""Correct stores and chains, in plain floats, for the mutants to spoil."""

import math


def distance(x, y, p):
    if p == 2:
        return math.dist(x, y)
    if p in ("dot", "cosine"):
        dot, norms = math.fsum(a * b for a, b in zip(x, y)), math.hypot(*x) * math.hypot(*y)
        return -dot if p == "dot" else 1 - dot / norms if norms else 1.0
    if p == "hamming":
        return float(sum(a != b for a, b in zip(x, y)))
    if p == "jaccard":
        either = [bool(a and b) for a, b in zip(x, y) if a or b]
        return either.count(False) / max(1, len(either))
    gaps = [abs(a - b) for a, b in zip(x, y)]
    return max(gaps) if p == math.inf else sum(gap**p for gap in gaps) ** (1 / p)


def row(pairs):
    """(distances, ids) of some (distance, id) pairs."""
    return [d for d, _ in pairs], [i for _, i in pairs]
