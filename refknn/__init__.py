"""Exact k-nearest neighbours in pure Python. `refknn.testing` judges other implementations."""

from refknn import scores
from refknn.batches import knn
from refknn.cross_validation import cross_validate, select_k
from refknn.distances import distance
from refknn.estimators import KNeighborsClassifier, KNeighborsRegressor
from refknn.exnrule import ExNRuleClassifier, chain
from refknn.files import open_vectors, read_table, read_vectors, write_vectors
from refknn.kdtree import KDTree
from refknn.linear_scan import LinearScan
from refknn.neighbors import Neighbor
from refknn.splits import folds, hold_out, leave_one_out

__all__ = [
    "ExNRuleClassifier",
    "KDTree",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LinearScan",
    "Neighbor",
    "chain",
    "cross_validate",
    "distance",
    "folds",
    "hold_out",
    "knn",
    "leave_one_out",
    "open_vectors",
    "read_table",
    "read_vectors",
    "scores",
    "select_k",
    "write_vectors",
]
