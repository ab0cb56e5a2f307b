"""`knn` on 4,000 points and 200 queries, building included, for each p, dimension and kind."""

import math
from functools import partial
from itertools import product

from refknn import knn
from tests.benchmarks.inputs import KINDS, K, problem
from tests.benchmarks.meters import race
from tests.benchmarks.rows import Table
from tests.benchmarks.scans import best_scan

table = Table("metrics")


def measure(p, dimension, kind):
    points, queries = problem(4000, dimension, 200, kind)
    scan = best_scan(points, queries, K, p)
    stride = 1 if p == 2 else 10
    return race(
        lambda: knn(points, queries, K, p),
        lambda: list(map(scan, queries[::stride])),
        peer_share=1 / stride,
    )


for p, dimension, kind in product([1, 2, 3, math.inf, 1.5], [4, 24], KINDS):
    add = table.row(f"p={p}, d={dimension}, {kind}", "float scan")
    add(partial(measure, p, dimension, kind))
