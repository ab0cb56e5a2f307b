"""Exact k-nearest neighbours in pure Python. `refknn.testing` judges other implementations."""

from refknn import migrations, scores
from refknn.files import open_vectors, read_table, read_vectors, write_vectors
from refknn.learn.comparison import compare, ingredients
from refknn.learn.exnrule import ExNRuleClassifier, chain
from refknn.learn.knn import KNeighborsClassifier, KNeighborsRegressor
from refknn.learn.splits import folds, hold_out, leave_one_out
from refknn.learn.validation import cross_validate, select_k
from refknn.metrics import distance
from refknn.search.batches import knn
from refknn.search.kdtree import KDTree
from refknn.search.linear_scan import LinearScan
from refknn.search.neighbors import Neighbor
from refknn.version import __version__ as __version__

__all__ = [
    "ExNRuleClassifier",
    "KDTree",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LinearScan",
    "Neighbor",
    "chain",
    "compare",
    "cross_validate",
    "distance",
    "folds",
    "hold_out",
    "ingredients",
    "knn",
    "leave_one_out",
    "open_vectors",
    "read_table",
    "read_vectors",
    "scores",
    "select_k",
    "write_vectors",
]

migrations.register_old_modules()
