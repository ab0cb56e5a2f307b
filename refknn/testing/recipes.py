"""Hostile inputs. A recipe's name is permanent, and it says which mistake it catches."""

import math
from collections.abc import Callable
from typing import NamedTuple

from refknn.draws import Draws
from refknn.testing.claims import FloatType

Table = list[list[float]]
Input = tuple[Table, Table]  # points and queries


class Shape(NamedTuple):
    points: int
    dimension: int
    queries: int
    k: int


class Kitchen:
    """What a recipe works with."""

    def __init__(self, draws: Draws, shape: Shape, floats: FloatType, p: float) -> None:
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

    def whole(self, reach: int) -> float:
        """An integer from -reach to reach. Zero comes with either sign."""
        return math.copysign(self.below(reach + 1), self.fraction() - 0.5)

    def power_of_two(self, share_of_bits: float, more: int = 0) -> float:
        return math.ldexp(1, round(share_of_bits * self.floats.bits) + more)


def degree(p: float) -> float:
    """The highest power of a distance that an implementation may well form."""
    return 2 if p == math.inf else max(2, p)


def _tiny(c: Kitchen) -> Input:
    least_normal = math.frexp(c.floats.tiniest)[1] + c.floats.bits
    unit = math.ldexp(1, round(0.8 * least_normal / degree(c.p)))
    return c.alike(lambda _: c.whole(30) * unit)


def _near_ties(c: Kitchen) -> Input:
    """Queries all but halfway between lattice points, which come in clusters that cuts part."""
    hair = min(1 / 16, c.power_of_two(-1, 7))
    side = 2 + c.shape.points // (3 * 4 ** (c.shape.dimension - 1))
    points, queries = c.apart(lambda _: c.below(side), lambda _: c.below(side - 1))
    for point in points:
        point[c.below(len(point))] += c.whole(2) * hair
    for query in queries:
        query[c.below(len(query))] += 0.5 + c.whole(3) * hair
    return points, queries


def _copies(c: Kitchen) -> Input:
    places, queries = c.table(3, c.signed), c.table(c.shape.queries, c.signed)
    points = [places[(c.below(8) > 0) + (c.below(8) > 0)] for _ in range(c.shape.points)]
    return points, [*reversed(places), *queries][: len(queries)]


def _own_queries(c: Kitchen) -> Input:
    points = c.table(c.shape.points, lambda _: c.whole(3) if c.shape.k % 2 else c.signed())
    return points, points[: c.shape.queries]


def _repeated_queries(c: Kitchen) -> Input:
    points, queries = c.alike(c.signed)
    for i in range(1, len(queries), 2):  # the same again, or the same but for the last axis
        queries[i] = [*queries[i - 1][:-1], queries[i - c.below(2)][-1]]
    return points, queries


def _sorted(c: Kitchen) -> Input:
    points, queries = c.alike(c.signed)
    return sorted(points, reverse=c.shape.k % 2 == 0), queries


def _clusters(c: Kitchen) -> Input:
    centres = c.table(4, lambda _: 16 * c.signed())
    points, queries = c.alike(c.signed)
    for row in points + queries[::2]:
        row[:] = [x / 8 + centre for x, centre in zip(row, centres[c.below(4)])]
    return points, queries


def _outlier(c: Kitchen) -> Input:
    points, queries = c.alike(c.signed)
    points[c.below(len(points))][0] = c.power_of_two(1, 4)
    return points, queries


def _sparse(c: Kitchen) -> Input:
    points, queries = c.alike(lambda _: 0)
    for row in points + queries:
        row[c.below(len(row))], row[c.below(len(row))], row[-1] = c.whole(2), c.whole(2), c.whole(8)
    return points, queries


def _block_edges(c: Kitchen) -> Input:
    """Queries beside the last point, the first, and those where a block may end or begin."""
    points, queries = c.alike(c.signed)
    sizes = sorted([2**n for n in range(3, 17)] + [100, 1000, 10_000], reverse=True)
    edges = [-1, 0, *(edge for size in sizes for edge in (size - 1, size) if edge < len(points))]
    for query, edge in zip(queries, edges):
        query[:] = [x + shift / len(points) / 16 for x, shift in zip(points[edge], query)]
    return points, queries


def _timestamps(c: Kitchen) -> Input:
    now = min(1_790_000_000, c.power_of_two(1, -3))
    return c.alike(lambda axis: c.fraction() if axis else now + c.below(4))


def _pixels(c: Kitchen) -> Input:
    return c.alike(lambda _: c.below(256))


def _largest(c: Kitchen) -> Input:
    unit = c.floats.largest / 32 / c.shape.dimension ** max(1, 1 / c.p)
    return c.alike(lambda _: c.signed() * unit)


class Recipe(NamedTuple):
    name: str
    catches: str
    make: Callable[[Kitchen], Input]
    shapes: str  # points,dimension,queries,k of each case; one marked * is tried for one p only
    needs: str | None = None  # a claim without which it is left out; it is then used as it is made


# fmt: off
RECIPES = [
    Recipe("few-points", "a wrong formula, or a search that needs more than a few points",
           lambda c: c.alike(lambda _: c.whole(5)), "1,1,1,1 1,2,2,1 2,1,3,2 3,2,4,2 4,3,4,4"),
    Recipe("uniform", "a wrong pruning rule, or distances rounded on the way out",
           lambda c: c.alike(c.signed), "5,2,8,1 7,1,6,3 12,2,12,2 40,3,12,5 200,2,16,3"),
    Recipe("below-1", "a distance compared with a power of one, which errs one way below 1",
           lambda c: c.alike(lambda _: c.signed() / 32), "6,2,8,1 20,2,10,2 90,3,8,4"),
    Recipe("above-1", "a distance compared with a power of one, which errs the other way above 1",
           lambda c: c.alike(lambda _: c.whole(60)), "6,2,8,1 20,2,10,2 90,3,8,4"),
    Recipe("grid", "points lost on a cut, or tied distances merged or mishandled",
           lambda c: c.alike(lambda _: c.whole(2)), "6,1,4,3 10,2,8,4 70,2,8,9 60,3,6,6"),
    Recipe("binary", "ties in many dimensions, and cuts that part nothing",
           lambda c: c.alike(lambda _: c.below(2)), "9,3,4,3 70,5,4,7"),
    Recipe("one-decimal", "a tolerance, or ties that rounding makes and breaks",
           lambda c: c.alike(lambda _: c.below(11) / 10), "40,3,8,5"),
    Recipe("copies", "more copies of a point than a leaf holds", _copies,
           "5,2,3,4 45,2,4,40 300,2,3,290*"),
    Recipe("one-place", "endless splitting when all the points coincide",
           lambda c: c.apart(lambda _: 1, lambda _: c.whole(1)), "3,1,3,2 70,2,3,35"),
    Recipe("near-ties", "pruning with a little slack, or distances compared in fewer digits",
           _near_ties, "5,1,8,1 9,1,12,2 40,1,24,1 50,1,24,3 70,2,24,2 200,1,100,2* 200,2,100,1*"),
    Recipe("below-resolution", "floats, where exact arithmetic is claimed",
           lambda c: c.apart(lambda a: c.whole(9) if a else c.power_of_two(1, 2), lambda _: 0),
           "6,2,1,3"),
    Recipe("adjacent-floats", "a midpoint that equals one of its ends, or narrowed coordinates",
           lambda c: c.alike(lambda _: 1 + c.below(4) * c.power_of_two(-1, 1)), "6,1,3,2 40,2,5,3"),
    Recipe("tiny", "a fixed epsilon", _tiny, "5,2,4,2 50,2,10,3"),
    Recipe("huge", "a large constant that stands for infinity",
           lambda c: c.alike(lambda _: c.signed() * (c.floats.largest / 8)), "4,2,3,2 50,2,8,3"),
    Recipe("offset", "cancellation, or cuts kept in fewer digits, far from the origin",
           lambda c: c.alike(lambda _: c.power_of_two(1, -7) + c.signed()),
           "6,2,6,1 50,2,12,3 3,129,1025,1*"),
    Recipe("middling-offset", "cuts or coordinates kept in half the digits",
           lambda c: c.alike(lambda _: c.power_of_two(0.45) + c.signed()), "8,1,8,1 70,2,16,2"),
    Recipe("timestamps", "the expansion formula, with one column far from the origin",
           _timestamps, "8,2,4,2 30,16,4,3"),
    Recipe("negative", "a bound that starts from 0, or a missing absolute value",
           lambda c: c.alike(lambda _: c.signed() - 9), "5,2,4,2 40,2,8,3"),
    Recipe("queries-at-origin", "padding that is taken for points at the origin",
           lambda c: c.apart(lambda _: c.signed() + 9, lambda _: c.whole(1)), "3,2,2,2 37,3,4,5"),
    Recipe("queries-outside", "a bound that holds only inside the points' box",
           lambda c: c.apart(c.signed, lambda _: 6 * c.signed()), "8,2,8,1 120,2,16,4 300,3,40,8*"),
    Recipe("own-queries", "a distance of zero skipped, or the query taken for one of the points",
           _own_queries, "4,2,4,1 20,2,8,4 30,2,8,5"),
    Recipe("repeated-queries", "state kept from one query to the next",
           _repeated_queries, "9,2,8,3"),
    Recipe("sorted", "a heap or a tree that counts on shuffled input",
           _sorted, "40,1,6,5 40,2,6,4"),
    Recipe("constant-columns", "an axis with no spread",
           lambda c: c.apart(lambda axis: c.signed() if axis == 1 else 2, c.signed), "40,3,6,3"),
    Recipe("unequal-axes", "a wrong axis, or one that is cut many times over",
           lambda c: c.alike(lambda axis: c.signed() * (16, 1, 1 / 4)[axis % 3]),
           "8,2,8,2 150,3,12,4"),
    Recipe("halving", "a limit on depth, or on the size of a stack",
           lambda c: c.alike(lambda _: math.ldexp(1 + c.below(2) / 2, -c.below(c.floats.bits))),
           "100,1,8,4"),
    Recipe("clusters", "a search that stops at the first cluster", _clusters, "12,2,6,5 60,3,4,20"),
    Recipe("outlier", "a scale or a tolerance taken from the largest value", _outlier, "30,2,6,3"),
    Recipe("many-dimensions", "coordinates past the last full block, or a search cut short",
           lambda c: c.alike(c.signed),
           "6,5,3,2 6,7,2,2 30,9,3,3 20,17,3,3 9,35,2,3 9,131,2,3* 600,12,12,10* 2100,16,6,10*"),
    Recipe("sparse", "the last coordinate dropped, or a limit on the dimension", _sparse,
           "6,3,3,3 6,65,2,3 6,257,2,3* 6,1025,2,3* 3,4099,1,3*"),
    Recipe("large-k", "a limit on k, or a block with fewer than k points",
           lambda c: c.alike(c.signed),
           "9,2,2,9 19,2,2,17 35,2,2,33 67,2,1,67 "
           "300,2,2,129* 259,2,1,259* 1100,2,1,1025* 2051,1,1,2051*"),
    Recipe("many-queries", "queries past the last full batch", lambda c: c.alike(c.signed),
           "4,2,33,1 5,2,131,2* 40,2,259,2* 3,1,1027,1* 2,1,4099,1*"),
    Recipe("many-points", "points past the last full block, or an index of too few bits",
           _block_edges,
           "17,2,4,2 33,2,6,2 65,2,8,2 129,2,10,2 "
           "257,3,14,3* 1025,3,20,3* 4099,2,12,2* 65539,1,4,2*"),
    Recipe("nanoseconds", "integers rounded to floats",
           lambda c: c.alike(lambda _: 1_790_000_000_123_456_789 + c.below(200)),
           "6,1,3,2", "exact"),
    Recipe("pixels", "powers that overflow", _pixels, "4,2,2,2 20,8,3,3", "large p"),
    Recipe("largest", "powers that overflow", _largest, "4,2,2,2 40,2,4,3", "extreme"),
    Recipe("subnormal", "powers that underflow",
           lambda c: c.alike(lambda _: c.whole(90) * c.floats.tiniest),
           "4,2,2,2 40,2,4,3", "extreme"),
]
# fmt: on
