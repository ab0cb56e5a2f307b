"""Plainer numbers for a case's points and queries, for the shrinker to try."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product

from refknn.testing.generators.ranges import Rows

Rewritten = Sequence[Sequence[float]]  # rows that the claimed type may not hold


def digits(x: float) -> int:
    """How hard a number is to read."""
    return len(repr(x)) + (x != 0) + (abs(x) > 2)


def plainer_tables(rows: Rows, points: int) -> Iterator[Rewritten]:
    """The rows with all their numbers zeroed, ranked, moved, scaled or rounded together."""
    dimension = len(rows[0])
    # Where the fault needs a long list, what is in it seldom matters.
    for start, stop in (0, points), (0, points - 1), (1, points), (points, len(rows) - 1):
        if stop - start > 6:
            yield rows[:start] + ((0.0,) * dimension,) * (stop - start) + rows[stop:]
    if dimension > 6:
        yield [(0.0,) * (dimension - 1) + row[-1:] for row in rows]
    ranks = [{x: rank for rank, x in enumerate(sorted(set(column)))} for column in zip(*rows)]
    yield [[float(rank[x]) for x, rank in zip(row, ranks)] for row in rows]
    # Ranking the sizes keeps signs, and brings values that are far apart in scale together.
    sizes = {x: rank for rank, x in enumerate(sorted({0, *map(abs, chain(*rows))}))}
    for parts in (1, 10, 100) if len(sizes) < 100 else ():
        yield [[math.copysign(sizes[abs(x)], x or 1) / parts for x in row] for row in rows]
    for origin in rows[-1], rows[0]:
        yield [[float(x - start) for x, start in zip(row, origin)] for row in rows]
    # Under some metrics only a row's direction matters.
    yield [
        [round(x / top * 4) * 1.0 for x in row] for row in rows for top in [max(map(abs, row)) or 1]
    ]
    size = math.frexp(max(sizes))[1]
    for bits, unit in product((size, 3, 0, -1, 6, 10), (1, 1 / 4, 1 / 32, 5e-324)):
        factor = 2.0 ** max(-1000, min(bits - size, 1000))
        yield [[x * factor - math.remainder(x * factor, unit) for x in row] for row in rows]


def with_shorter_value(rows: Rows, place: int) -> Iterator[Rewritten]:
    """The rows with one coordinate shorter. Places count along each row in turn."""
    i, axis = divmod(place, len(rows[0]))
    for value in shorter(rows[i][axis]):
        yield [*rows[:i], (*rows[i][:axis], value, *rows[i][axis + 1 :]), *rows[i + 1 :]]


def shorter(x: float) -> list[float]:
    """Nearby numbers with fewer digits, in base ten or two, and then some plain ones."""
    decimal = [float(f"{x:.{count}g}") for count in (1, 2, 3, 5, 8, 12)]
    decimal.append(float("1e" + f"{x:e}".partition("e")[2]))
    units = [max(math.ulp(x) * 2 ** (52 - bits), 5e-324) for bits in (0, 2, 4, 8)]
    binary = [x - math.remainder(x, unit) for unit in units]
    options = {0.0, 1.0, 2.0, float(abs(x)), x // 1.0, -(-x // 1.0), *decimal, *binary}
    return sorted((y for y in options if digits(y) < digits(x)), key=lambda y: (digits(y), y))
