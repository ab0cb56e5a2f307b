"""Whole batches, building included, against compiled libraries that are handed arrays."""

from functools import partial

from refknn import knn
from tests.benchmarks.inputs import K, problem
from tests.benchmarks.meters import race
from tests.benchmarks.rows import Table

table = Table("compiled")


def numpy_scan(points, queries, p):
    squares = (points**2).sum(axis=1) - 2 * queries @ points.T
    return squares.argpartition(K, axis=1)[:, :K]


def scipy_tree(points, queries, p):
    from scipy.spatial import KDTree

    return KDTree(points).query(queries, K, p=p)


def scikit_learn(points, queries, p):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=K, p=p).fit(points).kneighbors(queries)


def measure(peer, p, *shape):
    import numpy as np

    points, queries = map(np.array, problem(*shape))
    return race(lambda: knn(points, queries, K, p), lambda: peer(points, queries, p))


for name, peer, p, *shape in [
    ("SciPy `KDTree`", scipy_tree, 2, 100_000, 3, 5000),
    ("scikit-learn", scikit_learn, 2, 100_000, 3, 5000),
    ("NumPy matrix product", numpy_scan, 2, 10_000, 128, 200),
    ("scikit-learn", scikit_learn, 2, 10_000, 128, 200),
    ("scikit-learn", scikit_learn, 1, 4000, 24, 200),
    ("scikit-learn", scikit_learn, 3, 4000, 24, 200),
]:
    work = "`knn`, {:,} × {}, {:,} queries, p={}".format(*shape, p)
    table.row(work, name)(partial(measure, peer, p, *shape))
