"""Simpler versions of a case, for the shrinker to try."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, product
from typing import Any, TypeVar

from refknn.learn.draws import Draws
from refknn.testing.case import Case, Rows, frozen
from refknn.testing.suite.cases import Table, headroom

T = TypeVar("T")


def weight(case: Case) -> tuple[int, ...]:
    """What shrinking lowers."""
    digits = sum(map(_digits, chain(*case.point_rows, *case.query_rows, [case.radius])))
    counts = len(case.point_rows), len(case.query_rows), case.dimension, case.k
    return *counts, digits, sum(case.label_row)


def _digits(x: float) -> int:
    return len(repr(x)) + (x != 0) + (abs(x) > 2)


def with_points(case: Case, kept: list[int]) -> Iterator[Case]:
    """The case with only these points, and then with a k smaller by one as well."""
    points, labels = _picked(case.point_rows, kept), _picked(case.label_row, kept)
    for k in dict.fromkeys(min(len(kept), max(1, k)) for k in (case.k, case.k - 1)):
        yield replace(case, point_rows=points, label_row=labels, k=k)


def with_queries(case: Case, kept: list[int]) -> Iterator[Case]:
    """The case with only these queries."""
    yield replace(case, query_rows=_picked(case.query_rows, kept))


def with_axes(case: Case, kept: list[int]) -> Iterator[Case]:
    """The case with only these axes."""
    points = frozen([_picked(row, kept) for row in case.point_rows])
    queries = frozen([_picked(row, kept) for row in case.query_rows])
    yield replace(case, point_rows=points, query_rows=queries)


def with_p(case: Case, p: Any) -> Iterator[Case]:
    """The case with this p, unless that overflows. So an odd p in a report matters."""
    if headroom(_rows(case), p, case.claim) >= 0:
        yield replace(case, p=p)


def _picked(items: Sequence[T], kept: list[int]) -> tuple[T, ...]:
    return tuple(items[i] for i in kept) if items else ()


def queries_among(case: Case, draws: Draws) -> Rows:
    """Some new queries, each in the box between two of the points and queries."""
    nearest, rows = case.claim.floats.rounded, []
    for a, b in draws.shuffled(combinations(_rows(case), 2))[:12]:
        shares = [draws.below(9) / 8 for _ in a]
        rows.append([nearest(x * share + y * (1 - share)) for x, y, share in zip(a, b, shares)])
    return frozen(rows)


def with_plainer_values(case: Case) -> Iterator[Case]:
    """The case with all its numbers zeroed, ranked, moved, scaled or rounded together."""
    rows, radius, count = _rows(case), case.radius, len(case.point_rows)
    # Where the fault needs a long list, what is in it seldom matters.
    for start, stop in (0, count), (0, count - 1), (1, count), (count, len(rows) - 1):
        if stop - start > 6:
            zeros = ((0.0,) * case.dimension,) * (stop - start)
            yield from _with_values(case, rows[:start] + zeros + rows[stop:], radius)
    if case.dimension > 6:
        yield from _with_values(case, [(0.0,) * (len(r) - 1) + r[-1:] for r in rows], radius)
    ranks = [{x: rank for rank, x in enumerate(sorted(set(column)))} for column in zip(*rows)]
    ranked = [[float(rank[x]) for x, rank in zip(row, ranks)] for row in rows]
    yield from _with_values(case, ranked, radius)
    # Ranking the sizes keeps signs, and brings values that are far apart in scale together.
    sizes = {x: rank for rank, x in enumerate(sorted({0, radius, *map(abs, chain(*rows))}))}
    for parts in (1, 10, 100) if len(sizes) < 100 else ():
        ranked = [[math.copysign(sizes[abs(x)], x or 1) / parts for x in row] for row in rows]
        yield from _with_values(case, ranked, sizes[radius] / parts)
    for origin in rows[-1], rows[0]:
        moved = [[float(x - start) for x, start in zip(row, origin)] for row in rows]
        yield from _with_values(case, moved, radius)
    size = math.frexp(max(map(abs, chain(*rows, [radius]))))[1]
    for bits, unit in product((size, 3, 0, -1, 6, 10), (1, 1 / 4, 1 / 32, 5e-324)):
        factor = 2.0 ** max(-1000, min(bits - size, 1000))
        scaled = [[x * factor - math.remainder(x * factor, unit) for x in row] for row in rows]
        yield from _with_values(case, scaled, radius * factor)


def with_plainer_value(case: Case, place: int) -> Iterator[Case]:
    """The case with one coordinate shorter. Places count through the points, then the queries."""
    rows, (i, axis) = list(map(list, _rows(case))), divmod(place, case.dimension)
    for value in _shorter(rows[i][axis]):
        rows[i][axis] = value
        yield from _with_values(case, rows, case.radius)


def with_plainer_terms(case: Case) -> Iterator[Case]:
    """The case with a shorter radius, or with one label lower."""
    for radius in _shorter(case.radius):
        yield from _with_values(case, _rows(case), radius)
    labels = case.label_row
    for i, label in enumerate(labels[:40]):
        for lower in range(min(label, 3)):
            yield replace(case, label_row=(*labels[:i], lower, *labels[i + 1 :]))


def _rows(case: Case) -> Rows:
    return case.point_rows + case.query_rows


def _with_values(case: Case, rows: Table, radius: float) -> Iterator[Case]:
    """The case with these numbers in its dtype, if that is simpler and brings no overflow."""
    floats, count = case.claim.floats, len(case.point_rows)
    if max(map(abs, chain(*rows, [radius]))) <= floats.largest:
        held = frozen([[x if type(x) is int else floats.rounded(x) for x in row] for row in rows])
        new = replace(
            case, point_rows=held[:count], query_rows=held[count:], radius=floats.rounded(radius)
        )
        if weight(new) < weight(case):
            room, was = (headroom(_rows(each), case.p, case.claim) for each in (new, case))
            if room >= min(0, was):
                yield new


def _shorter(x: float) -> list[float]:
    """Nearby numbers with fewer digits, in base ten or two, and then some plain ones."""
    decimal = [float(f"{x:.{digits}g}") for digits in (1, 2, 3, 5, 8, 12)]
    decimal.append(float("1e" + f"{x:e}".partition("e")[2]))
    units = [max(math.ulp(x) * 2 ** (52 - bits), 5e-324) for bits in (0, 2, 4, 8)]
    binary = [x - math.remainder(x, unit) for unit in units]
    options = {0.0, 1.0, 2.0, float(abs(x)), x // 1.0, -(-x // 1.0), *decimal, *binary}
    return sorted((y for y in options if _digits(y) < _digits(x)), key=lambda y: (_digits(y), y))
