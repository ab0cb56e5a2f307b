"""Exact search of points that are mostly zeros, from the nonzero values in each column.

A point's distance from a query rises with a *key*, which depends only on the point's *size*,
Σ|x|**p, and on a *total* of one term for each axis on which both are nonzero:

    metric    term                             key
    dot       x·q                              −total
    cosine    x·q                              −total·|total| / size, with p = 2
    L2        x·q                              size − 2·total, which is ‖x − q‖² − ‖q‖²
    Lp        |x − q|**p − |x|**p − |q|**p     size + total, which is ‖x − q‖**p − ‖q‖**p

So only the query's own columns are read. Every other point has a total of 0, and their order is
known in advance. The keys are integers, so ties cost little, however many there are.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import compress, islice, takewhile
from operator import mul
from typing import Any, Self

from refknn.exact.denominators import as_numerators
from refknn.exact.reals import MAX_EXPANDED_P
from refknn.inputs.packed import AnyPoints
from refknn.metrics import Lp, Metric
from refknn.search.filters.shortlist import Question

Formula = Callable[[Any, Any], Any]


class SparseColumns:
    """Gives exact keys for the points that may be in an answer."""

    @classmethod
    def of(cls, metric: Metric, points: AnyPoints) -> Self | None:
        """The filter, if it serves this metric and at most a sixteenth of a sample is nonzero."""
        p = metric.p if isinstance(metric, Lp) else {"cosine": 2, "dot": 2}.get(metric.name)
        if len(points[0]) < 16 or not isinstance(p, int) or p > MAX_EXPANDED_P:
            return None
        sample = points[:: len(points) // 8 + 1]
        nonzero = sum(len(list(filter(None, point))) for point in sample)
        return cls(metric, points, p) if 16 * nonzero <= len(sample) * len(points[0]) else None

    def __init__(self, metric: Metric, points: AnyPoints, p: int) -> None:
        self._metric, self._p, axes = metric, p, list(range(len(points[0])))
        cells = [(i, axis, x[axis]) for i, x in enumerate(points) for axis in compress(axes, x)]
        numbers, self._scale = as_numerators([value for _, _, value in cells])
        self._columns: list[list[tuple[int, Any]]] = [[] for _ in axes]
        self._sizes: list[Any] = [0] * len(points)
        for (index, axis, _), number in zip(cells, numbers):
            self._columns[axis].append((index, number))
            self._sizes[index] += abs(number**p)
        self._are_whole, self._largest = Fraction not in map(type, numbers), max(self._sizes)
        self._order = self._ordered(range(len(points)))

    def keys(self, question: Question) -> dict[int, Any] | None:
        """The key of each point that may be in the answer, or None if this is not the quick way."""
        columns, sizes = list(compress(self._columns, question.query)), self._sizes
        numbers, scale = as_numerators(list(filter(None, question.query)))
        is_dense = 64 * sum(map(len, columns)) > len(sizes) * len(self._columns)
        if is_dense or not self._are_whole or Fraction in map(type, numbers):
            return None
        term, key = self._formulas(scale)
        totals: dict[int, Any] = defaultdict(int)
        for column, q in zip(columns, numbers):
            for index, x in column:
                totals[index] += term(x, q)

        order = self._order if question.among is None else self._ordered(question.among)
        others = (index for index in order if index not in totals and index != question.exclude)
        first = list(islice(others, min(question.k or len(order), len(order))))
        if first and question.ties:
            last = key(0, sizes[first[-1]])
            first += takewhile(lambda index: key(0, sizes[index]) == last, others)
        is_limited = question.exclude is not None or question.among is not None
        found = [*(filter(question.allows, totals) if is_limited else totals), *first]
        return {index: key(totals[index], sizes[index]) for index in found}

    def _ordered(self, indices: Iterable[int]) -> list[int]:
        """The points in the order that they have from any query with which they share no axis."""
        return sorted(sorted(indices), key=self._sizes.__getitem__ if self._metric.is_lp else None)

    def _formulas(self, query_scale: int) -> tuple[Formula, Formula]:
        """The term and the key. Multiplying x by `a` and q by `b` puts them on one scale."""
        p, a, b = self._p, query_scale, self._scale
        if self._metric.name == "dot":
            return mul, lambda total, _: -total
        if self._metric.name == "cosine":
            # Unequal ratios differ by at least 1 / largest², so rounding down keeps them apart.
            square = self._largest**2
            return mul, lambda total, size: -total * abs(total) * square // size if total else 0
        if p == 2:
            return mul, lambda total, size: a * size - 2 * b * total
        return (
            lambda x, q: abs(a * x - b * q) ** p - abs(a * x) ** p - abs(b * q) ** p,
            lambda total, size: a**p * size + total,
        )
