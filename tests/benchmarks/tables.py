"""All the tables, and the few rows of them that the docs show.

>>> len(set(HEADLINES.rows))
11
"""

from tests.benchmarks import (
    awkward,
    command,
    compiled,
    embeddings,
    growth,
    judge,
    learning,
    long_work,
    metrics,
    operations,
    search,
)
from tests.benchmarks.rows import Table

_MODULES = [search, embeddings, metrics, awkward, growth, long_work, learning, judge]
_MODULES += [command, operations, compiled]
TABLES = [module.table for module in _MODULES]

HEADLINES = Table("headlines")
HEADLINES.rows += [
    search.table.find("kd-tree query, 100,000"),
    search.table.find("scan query, 10,000"),
    search.table.find("one query, 10,000"),
    embeddings.table.find("cosine", "768"),
    embeddings.table.find("refknn search", "euclidean", "float32"),
    learning.table.find("`predict` 480", "NumPy loop"),
    learning.table.find("GridSearchCV"),
    learning.table.find("5 folds"),
    judge.table.find("check_neighbors", "20,000 × 3"),
    judge.table.find("conformance", "kd-tree"),
    compiled.table.find("SciPy"),
]
