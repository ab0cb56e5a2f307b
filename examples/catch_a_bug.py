"""Catch a kd-tree's bug, then confirm the fixed tree. Usage: python examples/catch_a_bug.py

Data: Wine Quality, by P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis (2009).
UCI Machine Learning Repository, DOI 10.24432/C56S3T, CC BY 4.0.
"""

import math
import sys
from bisect import insort
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import read_table, testing


def build(items, axis=0):
    if not items:
        return None
    items = sorted(items, key=lambda item: item[1][axis])
    middle, following = len(items) // 2, (axis + 1) % len(items[0][1])
    less, greater = build(items[:middle], following), build(items[middle + 1 :], following)
    return *items[middle], axis, less, greater


def search(node, query, k, best, is_worth_crossing):
    """Keep the k least (squared distance, index) in `best`."""
    if node:
        index, point, axis, less, greater = node
        insort(best, (sum((x - q) ** 2 for x, q in zip(point, query)), index))
        del best[k:]
        gap = query[axis] - point[axis]
        search(less if gap < 0 else greater, query, k, best, is_worth_crossing)
        if len(best) < k or is_worth_crossing(gap, best[-1][0]):
            search(greater if gap < 0 else less, query, k, best, is_worth_crossing)
    return best


def tree_knn(points, queries, k, is_worth_crossing):
    root = build(list(enumerate(points)))
    rows = [search(root, query, k, [], is_worth_crossing) for query in queries]
    return [[math.sqrt(s) for s, _ in row] for row in rows], [[i for _, i in row] for row in rows]


def buggy_knn(points, queries, k, p):
    return tree_knn(points, queries, k, lambda gap, worst: abs(gap) < worst)  # worst is a square


def fixed_knn(points, queries, k, p):
    return tree_knn(points, queries, k, lambda gap, worst: gap * gap < worst)


if __name__ == "__main__":
    random = Random(0).random
    points, queries = ([[1000 * random(), 1000 * random()] for _ in range(n)] for n in (500, 50))
    distances, indices = buggy_knn(points, queries, 5, 2)
    print("1. A kd-tree compares a gap with a squared distance. A random test sees nothing:\n")
    print(testing.check_neighbors(points, queries, 5, indices, distances))

    print("\n2. The conformance suite finds the bug, and shrinks it:\n")
    print(testing.conformance(buggy_knn, p=2, max_points=100, max_queries=8))

    print("\n3. The fixed tree passes the suite, and is right on the red wines:\n")
    print(testing.conformance(fixed_knn, p=2, max_points=100, max_queries=8))
    wines = read_table(Path(__file__).with_name("winequality-red.uci.csv")).points
    distances, indices = fixed_knn(wines, wines, 5, 2)
    print(testing.check_neighbors(wines, wines, 5, indices, distances))
