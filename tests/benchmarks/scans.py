"""Plain float scans in the standard library. refknn races whichever is quickest on the data.

They rank sums of powers without taking roots, check nothing and return only indices.

>>> points = [(0.0, 4.0), (3.0, 3.0), (9.0, 9.0), (1.0, 0.0)]
>>> for p in 1, 1.5, 2, 3, math.inf:
...     print({tuple(scan((0.0, 0.0))) for scan in plain_scans(points, 2, p)})
{(3, 0)}
{(3, 0)}
{(3, 0)}
{(3, 1)}
{(3, 1)}
"""

import math
from functools import partial
from heapq import nsmallest
from itertools import count, repeat
from operator import sub

from tests.benchmarks.meters import seconds


def by_rows(points, p, query):
    if p == 2:
        return list(map(math.dist, points, repeat(query)))
    if p in (1, math.inf):
        total = sum if p == 1 else max
        return [total(map(abs, map(sub, point, query))) for point in points]
    return [sum(map(pow, map(abs, map(sub, point, query)), repeat(p))) for point in points]


def by_zipped_columns(columns, p, query):
    gaps = [map(abs, map(sub, column, repeat(q))) for column, q in zip(columns, query)]
    if p not in (1, math.inf):
        gaps = [map(math.pow, column, repeat(float(p))) for column in gaps]
    return list(map(max if p == math.inf else sum, zip(*gaps)))


def by_running_totals(columns, p, query):
    totals = repeat(0.0)
    for column, q in zip(columns, query):
        pairs = zip(totals, column)
        if p == 1:
            totals = [total + abs(x - q) for total, x in pairs]
        elif p == 3:
            totals = [total + (gap := abs(x - q)) * gap * gap for total, x in pairs]
        elif p == math.inf:
            totals = [gap if (gap := abs(x - q)) > total else total for total, x in pairs]
        else:
            totals = [total + abs(x - q) ** p for total, x in pairs]
    return totals


def heap_of_keys(sizes, k):
    return nsmallest(k, range(len(sizes)), key=sizes.__getitem__)


def heap_of_pairs(sizes, k):
    return [index for _, index in nsmallest(k, zip(sizes, count()))]


def heap_of_sizes(sizes, k):
    indices, last = [], None
    for size in nsmallest(k, sizes):
        indices.append(sizes.index(size, indices[-1] + 1 if size == last else 0))
        last = size
    return indices


def whole_sort(sizes, k):
    return sorted(range(len(sizes)), key=sizes.__getitem__)[:k]


def plain_scans(points, k, p):
    """Every way of measuring with every way of choosing, as functions of a query."""
    measures = [partial(by_rows, points, p)]
    if p != 2:  # nothing comes near math.dist
        columns = list(zip(*points))
        measures += partial(by_zipped_columns, columns, p), partial(by_running_totals, columns, p)
    return [
        lambda query, measure=measure, choose=choose: choose(measure(query), k)
        for measure in measures
        for choose in (heap_of_keys, heap_of_pairs, heap_of_sizes, whole_sort)
    ]


def best_scan(points, queries, k, p=2):
    """The scan that is quickest on the first few queries."""
    trials = (queries * 3)[:3]
    return min(plain_scans(points, k, p), key=lambda f: min(seconds(partial(f, q)) for q in trials))
