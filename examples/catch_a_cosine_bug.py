"""Catch a bug in a cosine search of embeddings. Usage: python examples/catch_a_cosine_bug.py"""

import math
import sys
from heapq import nsmallest
from operator import mul
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import testing


def normalised(vector):
    norm = math.hypot(*vector) or 1
    return [x / norm for x in vector]


def search(unit_points, queries, k):
    rows = []
    for query in map(normalised, queries):
        scored = ((1 - sum(map(mul, query, point)), i) for i, point in enumerate(unit_points))
        rows.append(nsmallest(k, scored))
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]


def buggy_knn(points, queries, k, metric):
    # Most models give unit vectors, so this saves a pass if the first point is one.
    are_unit = math.isclose(math.hypot(*points[0]), 1)
    return search(points if are_unit else list(map(normalised, points)), queries, k)


def fixed_knn(points, queries, k, metric):
    return search(list(map(normalised, points)), queries, k)


if __name__ == "__main__":
    gauss = Random(0).gauss
    points, queries = ([[gauss(0, 1) for _ in range(64)] for _ in range(n)] for n in (300, 20))
    print("1. A search assumes that if one vector is normalised, all are. Random tests pass:\n")
    for table in points, list(map(normalised, points)):
        distances, indices = buggy_knn(table, queries, 5, "cosine")
        print(testing.check_neighbors(table, queries, 5, indices, distances, metric="cosine"))

    print("\n2. The conformance suite finds the bug, and shrinks it:\n")
    print(testing.conformance(buggy_knn, metric="cosine", max_points=300).failures[0])

    print("\n3. The fixed search passes:\n")
    print(testing.conformance(fixed_knn, metric="cosine", max_points=300))
