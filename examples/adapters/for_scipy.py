"""SciPy's kd-tree, and a scan by `cdist` for the metrics that a tree cannot take."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def knn(points, queries, k, p):
    return KDTree(points).query(queries, range(1, k + 1), p=p)


def within(points, queries, radius, p):
    return None, KDTree(points).query_ball_point(queries, radius, p=p)


def scan(points, queries, k, metric):
    table = cdist(queries, points, metric)
    indices = np.argsort(table)[:, :k]  # NaN goes last
    return np.take_along_axis(table, indices, axis=1), indices
