"""Input that floats do not suit, against its easy twin."""

import random
from decimal import Decimal
from functools import partial

from refknn import knn
from tests.benchmarks.inputs import K, cloud, problem
from tests.benchmarks.meters import race
from tests.benchmarks.rows import Table

table = Table("awkward")


def timestamps(span):
    source, start = random.Random(0), 1_790_000_000_123_456_789
    rows = [(source.randrange(span), *row) for row in cloud(3000, 2)]
    exact = [(start + t, *rest) for t, *rest in rows]
    floats = [(float(t), *rest) for t, *rest in rows]
    return race(lambda: knn(exact, None, K), lambda: knn(floats, None, K))


for name, span in ("3 µs", 3000), ("a day", 86_400 * 10**9):
    work = f"`knn` of all, 3,000 × 3, one column of nanosecond timestamps within {name}"
    table.row(work, "the same as floats")(partial(timestamps, span))


@table.row("1,000 × 8 with one `Decimal`, p=0.9, 10 queries", "without it")
def _():
    points, queries = problem(1000, 8, 10)
    odd = [(Decimal("0.1"), *points[0][1:]), *points[1:]]
    return race(lambda: knn(odd, queries, K, 0.9), lambda: knn(points, queries, K, 0.9))


def far_query(p, count):
    points, (query,) = problem(count, 8, 1)
    return race(
        lambda: knn(points, [(1e300, *query[1:])], K, p), lambda: knn(points, [query], K, p)
    )


for p, count in (1.1, 200), (1.1, 20_000), (2, 20_000):
    work = f"{count:,} × 8, one query with a coordinate of 1e300, p={p}"
    table.row(work, "without it")(partial(far_query, p, count))
