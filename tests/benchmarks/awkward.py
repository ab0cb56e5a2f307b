"""Input that floats do not suit, against its easy twin."""

import random
from decimal import Decimal
from functools import partial

from refknn import knn
from tests.benchmarks.inputs import K, cloud, problem
from tests.benchmarks.meters import race
from tests.benchmarks.rows import Table
from tests.rows import NANOSECONDS, one_hot_rows, sparse_rows, stamped_rows

table = Table("awkward")


def timestamps(span):
    source, start = random.Random(0), NANOSECONDS
    rows = [(source.randrange(span), *row) for row in cloud(3000, 2)]
    exact = [(start + t, *rest) for t, *rest in rows]
    floats = [(float(t), *rest) for t, *rest in rows]
    return race(lambda: knn(exact, None, K), lambda: knn(floats, None, K))


for name, span in ("3 µs", 3000), ("a day", 86_400 * 10**9):
    work = f"`knn` of all, 3,000 × 3, one column of nanosecond timestamps within {name}"
    table.row(work, "the same as floats")(partial(timestamps, span))


def against_a_twin(rows, twin, metric):
    """`knn` of the first 200 rows among the rest."""
    return race(*(partial(knn, x[200:], x[:200], K, metric=metric) for x in (rows, twin)))


def mostly_zeros(make, metric):
    rows, source = make(), random.Random(0)
    return against_a_twin(rows, [[source.gauss(0, 1) for _ in row] for row in rows], metric)


for metric in "euclidean", "cosine", "dot":
    for work, make in [
        ("2,000 × 1,500 with three nonzero values a row", partial(sparse_rows, 2200, 1500)),
        ("3,000 × 300, one-hot", partial(one_hot_rows, 3200, 300)),
    ]:
        add = table.row(f"{metric}, {work}, 200 queries", "Gaussian rows")
        add(partial(mostly_zeros, make, metric))


def timestamps_under_cosine(start):
    rows = stamped_rows(3200, 8, start)
    return against_a_twin(rows, [row[1:] for row in rows], "cosine")


for unit, start in ("seconds", NANOSECONDS // 10**9), ("nanoseconds", NANOSECONDS):
    work = f"cosine, 3,000 × 8 and a column of timestamps in {unit}, 200 queries"
    table.row(work, "without it")(partial(timestamps_under_cosine, start))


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
