"""Ways to draw hostile points and queries. `recipes.py` says which mistake each one catches."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from refknn.learn.draws import Draws
from refknn.testing.generators.ranges import degree
from refknn.testing.rounding.floats import FloatType

Table = list[list[float]]
Input = tuple[Table, Table]  # points and queries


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
    """Draws the coordinates of one case, whose shape, float type and p it knows."""

    def __init__(self, draws: Draws, shape: Shape, floats: FloatType, p: Any) -> None:
        self.below, self.fraction = draws.below, draws.fraction
        self.shape, self.floats, self.p = shape, floats, p

    def table(self, rows: int, value: Callable[[int], float]) -> Table:
        """Rows of coordinates, each drawn for its axis."""
        return [[value(axis) for axis in range(self.shape.dimension)] for _ in range(rows)]

    def alike(self, value: Callable[[int], float]) -> Input:
        """Points and queries from one distribution."""
        return self.table(self.shape.points, value), self.table(self.shape.queries, value)

    def apart(self, point: Callable[[int], float], query: Callable[[int], float]) -> Input:
        """Points from one distribution and queries from another."""
        return self.table(self.shape.points, point), self.table(self.shape.queries, query)

    def signed(self, _: int = 0) -> float:
        """From -4 to 4, with every digit in use."""
        return 8 * self.fraction() - 4

    def whole(self, most: int) -> float:
        """An integer from -most to most. Zero comes with either sign."""
        return math.copysign(self.below(most + 1), self.fraction() - 0.5)

    def power_of_two(self, part_of_bits: float, more: int = 0) -> float:
        """2 to the power of a fraction of the float type's bits, and then some more."""
        return math.ldexp(1, round(part_of_bits * self.floats.bits) + more)

    def tiny_unit(self, power: float) -> float:
        """A power of two that only just stays normal when it is raised to this power."""
        least_normal = math.frexp(self.floats.tiniest)[1] + self.floats.bits
        return math.ldexp(1, round(0.8 * least_normal / power))


def uniform(draw: Sampler) -> Input:
    """The usual random test."""
    return draw.alike(draw.signed)


def tiny(draw: Sampler) -> Input:
    """A grid so fine that its powers only just stay normal."""
    unit = draw.tiny_unit(degree(draw.p))
    return draw.alike(lambda _: draw.whole(30) * unit)


def near_ties(draw: Sampler, part_of_bits: float = 1) -> Input:
    """Queries all but halfway between lattice points, whose clusters a cut divides."""
    side = 2 + draw.shape.points // (3 * 4 ** (draw.shape.dimension - 1))
    hair = min(1 / 16, draw.power_of_two(-part_of_bits, max(4, side.bit_length())))
    points, queries = draw.apart(lambda _: draw.below(side), lambda _: draw.below(side - 1))
    for point in points:
        point[draw.below(len(point))] += draw.whole(2) * hair
    for query in queries:
        query[draw.below(len(query))] += 0.5 + draw.whole(3) * hair
    return points, queries


def copies(draw: Sampler) -> Input:
    """Three places, one of which has most of the points. They are the first queries too."""
    places, queries = draw.table(3, draw.signed), draw.table(draw.shape.queries, draw.signed)
    points = [places[(draw.below(8) > 0) + (draw.below(8) > 0)] for _ in range(draw.shape.points)]
    return points, [*reversed(places), *queries][: len(queries)]


def own_queries(draw: Sampler) -> Input:
    """The points are their own queries: on a grid if k is odd."""
    on_grid = draw.shape.k % 2
    points = draw.table(draw.shape.points, lambda _: draw.whole(3) if on_grid else draw.signed())
    return points, points[: draw.shape.queries]


def repeated_queries(draw: Sampler) -> Input:
    """Every other query repeats the one before, wholly or but for its last coordinate."""
    points, queries = uniform(draw)
    for i in range(1, len(queries), 2):
        queries[i] = [*queries[i - 1][:-1], queries[i - draw.below(2)][-1]]
    return points, queries


def in_order(draw: Sampler) -> Input:
    """Sorted points: rising if k is odd, and falling if it is even."""
    points, queries = uniform(draw)
    return sorted(points, reverse=draw.shape.k % 2 == 0), queries


def medians(draw: Sampler) -> Input:
    """Queries at the points on each side of the median on the first axis, and of the quartiles."""
    points, queries = uniform(draw)
    ranked, count = sorted(points), len(points)
    ranks = [
        count * eighths // 8 + step for eighths in (4, 2, 6, 1, 3, 5, 7) for step in (-1, 0, 1)
    ]
    return points, [*(ranked[rank % count] for rank in ranks), *queries][: len(queries)]


def clusters(draw: Sampler) -> Input:
    """Four tight clusters, with every other query in one of them."""
    centres = draw.table(4, lambda _: 16 * draw.signed())
    points, queries = uniform(draw)
    for row in points + queries[::2]:
        row[:] = [x / 8 + centre for x, centre in zip(row, centres[draw.below(4)])]
    return points, queries


def outlier(draw: Sampler) -> Input:
    """One coordinate is so large that the others vanish beside it."""
    points, queries = uniform(draw)
    points[draw.below(len(points))][0] = draw.power_of_two(1, 4)
    return points, queries


def sparse(draw: Sampler) -> Input:
    """Zeros, but for two coordinates and the last. One point and one query are all zeros."""
    points, queries = draw.alike(lambda _: 0)
    for row in points[1:] + queries[1:]:
        for axis in draw.below(len(row)), draw.below(len(row)):
            row[axis] = draw.whole(2)
        row[-1] = draw.whole(8)
    return points, queries


def wide_last_axis(draw: Sampler) -> Input:
    """Points that a tree will cut on their last axis."""
    return draw.alike(lambda axis: draw.signed() / (1 if axis == draw.shape.dimension - 1 else 64))


def block_edges(draw: Sampler) -> Input:
    """Queries beside the last point, the first, and those where a block may end or begin."""
    points, queries = uniform(draw)
    sizes = sorted([2**n for n in range(3, 17)] + [100, 500, 1000, 10_000], reverse=True)
    edges = [-1, 0, *(edge for size in sizes for edge in (size - 1, size) if edge < len(points))]
    for query, edge in zip(queries, edges):
        query[:] = [x + shift / len(points) / 16 for x, shift in zip(points[edge], query)]
    return points, queries


def timestamps(draw: Sampler) -> Input:
    """Unix seconds, or the largest like them that the type holds, beside columns from 0 to 1."""
    now = min(1_790_000_000, draw.power_of_two(1, -3))
    return draw.alike(lambda axis: draw.fraction() if axis else now + draw.below(4))


def largest(draw: Sampler) -> Input:
    """Values whose distances are in range, though their squares are not."""
    power = 1 if isinstance(draw.p, str) else max(1, 1 / float(draw.p))
    unit = draw.floats.largest / 32 / draw.shape.dimension**power
    unit = math.sqrt(unit) if draw.p == "dot" else unit
    return draw.alike(lambda _: draw.signed() * unit)


def offset(draw: Sampler) -> Input:
    """So far from the origin that only a few digits tell the points apart."""
    far = draw.power_of_two(1, -7)
    return draw.alike(lambda _: far + draw.signed())


def minute(draw: Sampler) -> Input:
    """As small as `tiny`, with every digit in use."""
    unit = 8 * draw.tiny_unit(degree(draw.p))
    return draw.alike(lambda _: draw.signed() * unit)


def outliers(draw: Sampler) -> Input:
    """One tight cluster, and a few points that are scattered far around it."""
    points, queries = uniform(draw)
    far = draw.power_of_two(0.6, 2)
    for _ in range(min(12, 1 + len(points) // 40)):
        points[draw.below(len(points))] = draw.table(1, lambda _: far * draw.signed())[0]
    return points, queries


def beside_outliers(draw: Sampler) -> Input:
    """Each query is beside its own stray point, which a sample of the points would miss."""
    points, queries = uniform(draw)
    for query in queries:
        query[:] = [x * (4, 64)[draw.below(2)] for x in query]
        points[draw.below(len(points))] = [x + draw.signed() / 8 for x in query]
    return points, queries


def every_scale(draw: Sampler) -> Input:
    """Three clusters, the tightest only a few digits wide, with a query in each by turns."""
    points, queries = uniform(draw)
    centres = draw.table(3, draw.signed)
    widths = [draw.power_of_two(-part, 4) for part in (0.9, 0.6, 0.4)]
    for i, row in chain(enumerate(points[1:]), enumerate(queries)):
        row[:] = [x * widths[i % 3] + centre for x, centre in zip(row, centres[i % 3])]
    points[0] = scaled(points[0], 256)
    return points, queries


def late_change(draw: Sampler) -> Input:
    """Small integers whose last coordinate is 0, until the last points and the queries."""
    points, queries = draw.alike(lambda _: 8 * draw.signed())
    for row in points[: len(points) * 15 // 16]:
        row[:] = [*(x // 2 for x in row[:-1]), 0]
    return points, queries


def lattice(draw: Sampler) -> Input:
    """The least grid on which a place has only a few points."""
    side = 1
    while (2 * side) ** draw.shape.dimension < draw.shape.points // 4:
        side *= 2
    return draw.alike(lambda _: draw.whole(side))


def duplicates(draw: Sampler) -> Input:
    """Places that have up to about fifty points each."""
    places = draw.table(3 + draw.shape.points // 50, draw.signed)
    points = [places[draw.below(len(places))] for _ in range(draw.shape.points)]
    return points, draw.table(draw.shape.queries, draw.signed)


def heavy_tails(draw: Sampler) -> Input:
    """Most rows are short, and a few are hundreds of times as long."""
    return each_row(uniform(draw), lambda row: scaled(row, 1 / (draw.fraction() + 1 / 512)))


def line(draw: Sampler) -> Input:
    """Close to a slanting line."""
    (direction,) = draw.table(1, draw.signed)
    return each_row(
        uniform(draw), lambda row: [row[0] * x + y / 64 for x, y in zip(direction, row[::-1])]
    )


def near_axes(draw: Sampler) -> Input:
    """Zeros, but for up to three coordinates."""
    points, queries = draw.alike(lambda _: 0)
    for row in (points + queries) * 3:
        row[draw.below(len(row))] = draw.signed()
    return points, queries


def unit_vectors(draw: Sampler) -> Input:
    """On the unit sphere, as embeddings are. In one dimension that would be only two places."""
    return each_row(uniform(draw), lambda row: normalised(row) if len(row) > 1 else row)


def last_coordinate(draw: Sampler) -> Input:
    """The last coordinate is among the largest, and its sign changes from row to row."""
    points, queries = uniform(draw)
    for i, row in enumerate(points + queries):
        row[-1] = (-1) ** i * (4 - draw.fraction())
    return points, queries


def same_points(draw: Sampler) -> Input:
    """With an odd number of queries, a point in the middle has moved to the first of them."""
    points, queries = uniform(draw)
    if len(queries) % 2:
        points[len(points) // 2] = queries[0]
    return points, queries


def each_row(tables: Input, change: Callable[[list[float]], list[float]]) -> Input:
    """The points and queries, each changed in this way."""
    return list(map(change, tables[0])), list(map(change, tables[1]))


def scaled(row: list[float], factor: float) -> list[float]:
    """The row times a number."""
    return [x * factor for x in row]


def normalised(row: list[float]) -> list[float]:
    """The row over its length, computed in the same way on every Python."""
    return scaled(row, 1 / math.sqrt(math.fsum([x * x for x in row])))
