"""Ways to draw hostile points and queries. `recipes.py` says which mistake each one catches.

The order in which numbers are drawn fixes every case's values, so it must never change.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, repeat, starmap
from operator import add, mul
from typing import NamedTuple

from refknn.inputs.points import rows_of
from refknn.learn.draws import Draws
from refknn.metrics import Lp, Metric
from refknn.testing.generators.ranges import FloatRows, degree, values_in
from refknn.testing.rounding.floats import FloatType

Row = Sequence[float]
Operator = Callable[[float, float], float]
Drawn = tuple[FloatRows, FloatRows]  # points and queries, whose values are floats


class Shape(NamedTuple):
    points: int
    dimension: int
    queries: int
    k: int

    @property
    def work(self) -> int:
        """Roughly the steps that it takes to make a case of this shape, answer it and judge it."""
        return (self.dimension + 8) * (self.points * (self.queries + 3) + 8 * self.queries * self.k)


class Sampler:
    """Draws the coordinates of one case, whose shape, float type and metric it knows."""

    def __init__(self, draws: Draws, shape: Shape, floats: FloatType, metric: Metric) -> None:
        self.below, self.fraction = draws.below, draws.fraction
        self.choices = draws.with_replacement
        self.shape, self.floats, self.metric = shape, floats, metric

    def rows(self, count: int, size: float = 4.0) -> list[Row]:
        """Rows whose values are uniform from -size to size. It is far quicker than `table`."""
        fractions = starmap(self.fraction, repeat((), count * self.shape.dimension))
        width = 2.0 * size
        return list(rows_of(self.shape.dimension, [width * x - size for x in fractions]))

    def table(self, count: int, value: Callable[[int], float]) -> list[Row]:
        """Rows of coordinates, each drawn for its axis."""
        values = map(float, map(value, [*range(self.shape.dimension)] * count))
        return list(rows_of(self.shape.dimension, values))

    def alike(self, value: Callable[[int], float]) -> Drawn:
        """Points and queries from one distribution."""
        return self.apart(value, value)

    def apart(self, point: Callable[[int], float], query: Callable[[int], float]) -> Drawn:
        """Points from one distribution and queries from another."""
        return self.table(self.shape.points, point), self.table(self.shape.queries, query)

    def signed(self, _: int = 0) -> float:
        """From -4 to 4, with every digit in use."""
        return 8.0 * self.fraction() - 4.0

    def whole(self, most: int) -> float:
        """An integer from -most to most. Zero comes with either sign."""
        size = self.fraction() * (most + 1) // 1.0
        return -size if self.fraction() < 0.5 else size

    def power_of_two(self, part_of_bits: float, more: int = 0) -> float:
        """2 to the power of (this fraction of the float type's bits, plus `more`)."""
        return math.ldexp(1, round(part_of_bits * self.floats.bits) + more)

    def tiny_unit(self, power: float) -> float:
        """A power of two that nearly underflows when it is raised to this power."""
        least_normal = math.frexp(self.floats.tiniest)[1] + self.floats.bits
        return math.ldexp(1, round(0.8 * least_normal / power))


def uniform(draw: Sampler, size: float = 4.0) -> tuple[list[Row], list[Row]]:
    """The usual random test."""
    return draw.rows(draw.shape.points, size), draw.rows(draw.shape.queries, size)


def tiny(draw: Sampler) -> Drawn:
    """A grid so fine that the powers of its gaps nearly underflow."""
    unit = draw.tiny_unit(degree(draw.metric))
    return draw.alike(lambda _: draw.whole(30) * unit)


def near_ties(draw: Sampler, part_of_bits: float = 1) -> Drawn:
    """Tight clusters at lattice points, and queries almost halfway between two of them."""
    side = 2 + draw.shape.points // (3 * 4 ** (draw.shape.dimension - 1))
    nudge = min(1 / 16, draw.power_of_two(-part_of_bits, max(4, side.bit_length())))
    corners = draw.apart(lambda _: draw.below(side), lambda _: draw.below(side - 1))
    points, queries = (list(map(list, rows)) for rows in corners)
    for point in points:
        point[draw.below(len(point))] += draw.whole(2) * nudge
    for query in queries:
        query[draw.below(len(query))] += 0.5 + draw.whole(3) * nudge
    return points, queries


def copies(draw: Sampler) -> Drawn:
    """Three places, one of which has most of the points. They are the first queries too."""
    places, queries = draw.rows(3), draw.rows(draw.shape.queries)
    points = [places[(draw.below(8) > 0) + (draw.below(8) > 0)] for _ in range(draw.shape.points)]
    return points, [*reversed(places), *queries][: len(queries)]


def own_queries(draw: Sampler) -> Drawn:
    """The points are their own queries: on a grid if k is odd."""
    count = draw.shape.points
    points = draw.table(count, lambda _: draw.whole(3)) if draw.shape.k % 2 else draw.rows(count)
    return points, points[: draw.shape.queries]


def repeated_queries(draw: Sampler) -> Drawn:
    """Every other query repeats the one before, wholly or but for its last coordinate."""
    points, queries = uniform(draw)
    for i in range(1, len(queries), 2):
        queries[i] = [*queries[i - 1][:-1], queries[i - draw.below(2)][-1]]
    return points, queries


def in_order(draw: Sampler) -> Drawn:
    """Sorted points: rising if k is odd, and falling if it is even."""
    points, queries = uniform(draw)
    return sorted(points, key=tuple, reverse=draw.shape.k % 2 == 0), queries


def medians(draw: Sampler) -> Drawn:
    """Queries at the points on each side of the median on the first axis, and of the quartiles."""
    points, queries = uniform(draw)
    ranked, count = sorted(points, key=tuple), len(points)
    ranks = [
        count * eighths // 8 + step for eighths in (4, 2, 6, 1, 3, 5, 7) for step in (-1, 0, 1)
    ]
    return points, [*(ranked[rank % count] for rank in ranks), *queries][: len(queries)]


def clusters(draw: Sampler) -> Drawn:
    """Four tight clusters, with every other query in one of them."""
    centres = draw.rows(4, 64.0)
    points, queries = draw.rows(draw.shape.points, 0.5), draw.rows(draw.shape.queries)
    points = moved(points, draw.choices(centres, len(points)))
    inside = [times(query, 1 / 8) for query in queries[::2]]
    queries[::2] = moved(inside, draw.choices(centres, len(inside)))
    return points, queries


def outlier(draw: Sampler) -> Drawn:
    """One coordinate is so large that the others vanish beside it."""
    points, queries = uniform(draw)
    i = draw.below(len(points))
    points[i] = (draw.power_of_two(1, 4), *points[i][1:])
    return points, queries


def sparse(draw: Sampler) -> Drawn:
    """Zeros, but for two coordinates and the last. One point and one query are all zeros."""
    rows = [[0.0] * draw.shape.dimension for _ in range(draw.shape.points + draw.shape.queries)]
    points, queries = rows[: draw.shape.points], rows[draw.shape.points :]
    for row in points[1:] + queries[1:]:
        for axis in draw.below(len(row)), draw.below(len(row)):
            row[axis] = draw.whole(2)
        row[-1] = draw.whole(8)
    return points, queries


def wide_last_axis(draw: Sampler) -> Drawn:
    """Points that a tree will cut on their last axis."""
    return draw.alike(lambda axis: draw.signed() / (1 if axis == draw.shape.dimension - 1 else 64))


def block_edges(draw: Sampler) -> Drawn:
    """Queries beside the last point, the first, and those where a block may end or begin."""
    points, queries = uniform(draw)
    sizes = sorted([2**n for n in range(3, 17)] + [100, 500, 1000, 10_000], reverse=True)
    edges = [-1, 0, *(edge for size in sizes for edge in (size - 1, size) if edge < len(points))]
    for i, edge in enumerate(edges[: len(queries)]):
        queries[i] = [x + shift / len(points) / 16 for x, shift in zip(points[edge], queries[i])]
    return points, queries


def timestamps(draw: Sampler) -> Drawn:
    """Unix seconds, or the largest like them that the type holds, beside columns from 0 to 1."""
    now = min(1_790_000_000, draw.power_of_two(1, -3))
    return draw.alike(lambda axis: draw.fraction() if axis else now + draw.below(4))


def nanoseconds(draw: Sampler) -> Drawn:
    """Unix times that no float holds. These alone are drawn as ints."""
    points, dimension, queries, _ = draw.shape
    now = 1_790_000_000_123_456_789
    rows = [[now + draw.below(200) for _ in range(dimension)] for _ in range(points + queries)]
    return rows[:points], rows[points:]


def largest(draw: Sampler) -> Drawn:
    """Values whose distances are in range, though their squares are not."""
    power = max(1, 1 / float(draw.metric)) if isinstance(draw.metric, Lp) else 1
    unit = draw.floats.largest / 32 / draw.shape.dimension**power
    unit = math.sqrt(unit) if draw.metric.name == "dot" else unit
    return draw.alike(lambda _: draw.signed() * unit)


def offset(draw: Sampler) -> Drawn:
    """So far from the origin that only a few digits tell the points apart."""
    return around(draw, draw.power_of_two(1, -7))


def around(draw: Sampler, centre: float) -> Drawn:
    """Uniform, but within 4 of this value."""
    points, queries = uniform(draw)
    step = [centre] * draw.shape.dimension
    return moved(points, repeat(step)), moved(queries, repeat(step))


def beside_outliers(draw: Sampler) -> Drawn:
    """Each query is beside its own stray point, which a sample of the points would miss."""
    points, queries = uniform(draw)
    for i, query in enumerate(queries):
        queries[i] = [x * (4, 64)[draw.below(2)] for x in query]
        points[draw.below(len(points))] = [x + draw.signed() / 8 for x in queries[i]]
    return points, queries


def every_scale(draw: Sampler) -> Drawn:
    """Three clusters, the tightest only a few digits wide, with a query in each by turns."""
    (first, *points), queries = uniform(draw)
    centres = draw.rows(3)
    widths = [draw.power_of_two(-part, 4) for part in (0.9, 0.6, 0.4)]
    points, queries = (
        moved(stretched(rows, cycle(widths)), cycle(centres)) for rows in (points, queries)
    )
    return [times(first, 256), *points], queries


def late_change(draw: Sampler) -> Drawn:
    """Small integers whose last coordinate is 0, until the last points and the queries."""
    points, queries = uniform(draw, 32.0)
    early = len(points) * 15 // 16
    points[:early] = [(*[x // 2 for x in row[:-1]], 0.0) for row in points[:early]]
    return points, queries


def last_coordinate(draw: Sampler) -> Drawn:
    """The last coordinate is among the largest, and its sign changes from row to row."""
    rows = draw.rows(draw.shape.points + draw.shape.queries)
    rows = [(*row[:-1], (-1) ** i * (4 - draw.fraction())) for i, row in enumerate(rows)]
    return rows[: draw.shape.points], rows[draw.shape.points :]


def same_points(draw: Sampler) -> Drawn:
    """With an odd number of queries, a point in the middle has moved to the first of them."""
    points, queries = uniform(draw)
    if len(queries) % 2:
        points[len(points) // 2] = queries[0]
    return points, queries


def each_row(drawn: Drawn, change: Callable[[Row], Row]) -> tuple[list[Row], list[Row]]:
    """The points and queries, each changed in this way."""
    return list(map(change, drawn[0])), list(map(change, drawn[1]))


def moved(rows: FloatRows, steps: Iterable[Row]) -> list[Row]:
    """Each row plus its own step."""
    return _combined(add, rows, steps)


def stretched(rows: FloatRows, factors: Iterable[float]) -> list[Row]:
    """Each row times its own factor."""
    return _combined(mul, rows, map(repeat, factors, map(len, rows)))


def _combined(operator: Operator, rows: FloatRows, others: Iterable[Iterable[float]]) -> list[Row]:
    # One pass over all the values is much quicker than a loop for each short row.
    values = map(operator, values_in(rows), values_in(others))
    return list(rows_of(len(rows[0]), values)) if rows else []


def times(row: Row, factor: float) -> Row:
    """The row times a number."""
    return [x * factor for x in row]


def normalised(rows: FloatRows) -> list[Row]:
    """Each row over its length, computed in the same way on every Python."""
    squares = rows_of(len(rows[0]), [x * x for x in values_in(rows)])
    return stretched(rows, [1 / math.sqrt(total) for total in map(math.fsum, squares)])
