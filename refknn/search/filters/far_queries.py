"""A query so far from the points that all their Lp distances look alike to floats.

The p-th power of a distance is a sum with a term for each axis, and a constant may be taken from
each. If the query lies h outside the points' range on an axis, and a point lies g inside it, that
leaves (h + g)**p − h**p. Where h is over 2**30 times the range, this is p * h**(p − 1) * g, to six
digits. No term is negative, so the sum is right to six digits too, or is off by an underflow.
"""

import heapq
import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

from refknn.metrics import Lp, Metric
from refknn.metrics.metric import HUGE, nearest_floats

_FAR = 2.0**30


def nearer_candidates(
    metric: Metric, points: Any, query: Any, candidates: Sequence[int], k: int
) -> Sequence[int]:
    """The candidates, without some that are surely farther than k others."""
    if len(candidates) <= 4 * k or not isinstance(metric, Lp) or metric.p is None:
        return candidates
    at, first, last = map(nearest_floats, [query, points[candidates[0]], points[candidates[-1]]])
    if not 0 < _FAR * math.dist(first, last) < math.dist(at, first):
        return candidates
    rows, p = list(map(points.__getitem__, candidates)), float(metric)
    if Fraction in set(map(type, chain(query, *rows))):
        return candidates
    axes = []  # the logarithm of each one's greatest term, and its terms as fractions of that
    for q, column in zip(query, zip(*rows)):
        low, high = min(column), max(column)
        edge, width = min(max(q, low), high), high - low
        if not (span := (outside := abs(q - edge)) + width) < math.inf:
            return candidates
        if width and outside > _FAR * width:
            logarithm = math.log(p) + (p - 1) * math.log(outside) + math.log(width)
            axes.append((logarithm, [abs(x - edge) / width for x in column]))
        elif width:
            axes.append((p * math.log(span), [(abs(x - q) / span) ** p for x in column]))
    greatest, totals = max(logarithm for logarithm, _ in axes), [0.0] * len(rows)
    for logarithm, terms in axes:
        weight = math.exp(logarithm - greatest)
        totals = [total + weight * term for total, term in zip(totals, terms)]
    cutoff = heapq.nsmallest(k, totals)[-1] * (1 + 1e-5) + len(query) * HUGE**-0.1
    return [index for index, total in zip(candidates, totals) if total <= cutoff]
