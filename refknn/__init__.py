"""Exact k-nearest neighbours in pure Python. `refknn.testing` judges other implementations."""

from refknn import migrations, scores
from refknn.files import open_vectors, read_table, read_vectors, write_vectors
from refknn.learn.base import NotFittedError
from refknn.learn.comparison import ChosenK, Comparison, Scores, Spread, compare, ingredients
from refknn.learn.draws import Draw
from refknn.learn.exnrule import ExNRuleClassifier, Explanation, chain
from refknn.learn.knn import KNeighborsClassifier, KNeighborsRegressor
from refknn.learn.splits import Split, folds, hold_out, leave_one_out
from refknn.learn.validation import Selection, Validation, cross_validate, select_k
from refknn.metrics import distance
from refknn.search.batches import knn
from refknn.search.kdtree import KDTree
from refknn.search.linear_scan import LinearScan
from refknn.search.neighbors import Neighbor
from refknn.version import __version__ as __version__

__all__ = [
    "ChosenK",
    "Comparison",
    "Draw",
    "ExNRuleClassifier",
    "Explanation",
    "KDTree",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LinearScan",
    "Neighbor",
    "NotFittedError",
    "Scores",
    "Selection",
    "Split",
    "Spread",
    "Validation",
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

migrations.publish(__name__)
migrations.register_old_modules()
