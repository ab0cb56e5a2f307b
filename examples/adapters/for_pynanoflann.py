"""pynanoflann's kd-tree, under L1 and L2. Its ball is open."""

import numpy as np
from pynanoflann import KDTree


def tree_of(points, p, dtype):
    tree = KDTree(metric={1: "l1", 2: "l2"}[p])
    tree.fit(np.array(points, dtype))
    return tree


def knn(points, queries, k, p, dtype="float64"):
    return tree_of(points, p, dtype).kneighbors(np.array(queries, dtype), k)


def within(points, queries, radius, p, dtype="float64"):
    return tree_of(points, p, dtype).radius_neighbors(np.array(queries, dtype), radius)
