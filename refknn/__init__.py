"""Exact k-nearest neighbours in pure Python. `refknn.testing` judges other implementations."""

from refknn.batches import knn
from refknn.distances import distance
from refknn.kdtree import KDTree
from refknn.linear_scan import LinearScan
from refknn.neighbors import Neighbor

__all__ = ["KDTree", "LinearScan", "Neighbor", "distance", "knn"]
