"""Cases in which two things meet, such as many points and many dimensions.

Each has a size, a dimension, a k, a distribution, an order and a p. There are thousands of
combinations, but about a hundred are enough for every pair of values to meet.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from operator import sub
from typing import Any, NamedTuple

from refknn.learn.draws import Draws
from refknn.testing.generators import distributions
from refknn.testing.generators.distributions import Input, Sampler, Shape, Table
from refknn.testing.generators.recipes import Recipe

_WORK = 700_000  # for a case's queries, as `Shape.work` counts it
_LARGE = 60_000  # values in the points; each larger table is made only once
_MOST_VALUES = 600_000  # in the points of a combination that is drawn at random


def _drifting(points: Table, query: list[float]) -> Table:
    """In eight stages, each of which lies beyond the one before."""
    steps = [max(column) - min(column) for column in zip(*points[:9])]
    stages = (8 * i // len(points) for i in range(len(points)))
    return [[x + stage * step for x, step in zip(row, steps)] for row, stage in zip(points, stages)]


def _gap(x: list[float], y: list[float]) -> float:
    """The Manhattan distance, which unlike `math.dist` is the same on every Python."""
    return math.fsum(map(abs, map(sub, x, y)))


# Of values that serve equally well, the covering takes the first.
SIZES = 40, 330, 1100, 4200, 17_000
DIMENSIONS = 70, 18, 5, 2, 1
KS = 5, 35, 1, 300
DISTRIBUTIONS: dict[str, Callable[[Sampler], Input]] = {
    "uniform": distributions.uniform,
    "clusters": distributions.clusters,
    "outliers": distributions.outliers,
    "lattice": distributions.lattice,
    "duplicates": distributions.duplicates,
    "offset": distributions.offset,
    "minute": distributions.minute,
    "tails": distributions.heavy_tails,
    "line": distributions.line,
    "axes": distributions.near_axes,
    "sphere": distributions.unit_vectors,
}
ORDERS: dict[str, Callable[[Table, list[float]], Table]] = {  # of the points, given the first query
    "shuffled": lambda points, _: points,
    "sorted": lambda points, _: sorted(points),
    "drifting": _drifting,
    "approaching": lambda points, query: sorted(points, key=partial(_gap, query), reverse=True),
    "receding": lambda points, query: sorted(points, key=partial(_gap, query)),
}


class Combination(NamedTuple):
    size: int
    distribution: str
    dimension: int
    k: int
    order: str
    p: Any

    def recipe(self) -> Recipe:
        """The recipe, with as many queries as a fixed amount of work allows."""
        one_query = Shape(self.size, self.dimension, 1, self.k)
        queries = max(4, min(24, _WORK // one_query.work))
        return Recipe(
            f"crossed-{self.distribution}-{self.order}",
            f"a mistake that needs this size, dimension or k, or {self.order} points of this kind",
            self._drawn,
            f"{self.size},{self.dimension},{queries},{self.k}",
        )

    def _drawn(self, draw: Sampler) -> Input:
        """Three queries in four lie by a point: an outermost, a late one, and exactly at any."""
        points, queries = DISTRIBUTIONS[self.distribution](draw)
        points = ORDERS[self.order](points, queries[0])
        outermost = sorted(points, key=partial(_gap, points[len(points) // 2]), reverse=True)
        for number, query in enumerate(queries):
            turn, kind = divmod(number, 4)
            i = turn % len(points)
            point = (query, outermost[i], points[~i], points[draw.below(len(points))])[kind]
            queries[number] = [x + (y - x) / 64 * (kind < 3) for x, y in zip(point, query)]
        return points, queries


_SIZE, _DIMENSION, _K, _P = map(Combination._fields.index, ("size", "dimension", "k", "p"))


def _is_possible(row: dict[int, Any]) -> bool:
    return bool(row.get(_K, 1) <= row.get(_SIZE, math.inf))


def covering(ps: Sequence[Any]) -> list[Combination]:
    """Few combinations among which every pair of values meets, chosen greedily.

    The first p, for which code is likeliest to have shortcuts, gets every pair of the other five.
    """
    factors: list[Sequence[Any]] = [SIZES, [*DISTRIBUTIONS], DIMENSIONS, KS, [*ORDERS], ps]
    settings = [[(factor, value) for value in values] for factor, values in enumerate(factors)]
    pairs = [pair for two in combinations(settings, 2) for pair in product(*two)]
    pairs = [pair for pair in pairs if _is_possible(dict(pair))]
    # The largest sizes go first, while each of their few cases can still make many pairs meet.
    pairs.sort(key=lambda pair: (_P in dict(pair), -dict(pair).get(_SIZE, 0)))
    unmet = dict.fromkeys(map(frozenset, pairs))

    def merit(chosen: dict[int, Any], setting: tuple[int, Any]) -> int:
        row = dict([*chosen.items(), setting])
        table = {factor: row.get(factor, 0) for factor in (_SIZE, _DIMENSION)}
        is_wasteful = math.prod(table.values()) > _LARGE and frozenset(table.items()) not in unmet
        if is_wasteful or not _is_possible(row):
            return -1
        return sum(frozenset([setting, other]) in unmet for other in chosen.items())

    found = []
    while unmet:
        chosen = {_P: ps[0], **dict(next(iter(unmet)))}
        for factor in sorted(set(range(len(factors))) - set(chosen)):
            chosen.update([max(settings[factor], key=partial(merit, chosen))])
        for pair in combinations(chosen.items(), 2):
            unmet.pop(frozenset(pair), None)
        found.append(Combination(*(chosen[factor] for factor in range(len(factors)))))
    return found


def at_random(ps: Sequence[Any], draws: Draws) -> Iterator[Combination]:
    """Combinations without end, whose numbers also take the values between and beyond the usual."""

    def up_to(most: int) -> int:
        power = 1 << draws.below(most.bit_length())
        return min(most, power + draws.below(power))

    while True:
        size = 4 + up_to(40_000)
        dimension, k = up_to(min(2048, _MOST_VALUES // size)), up_to(min(size, 1100))
        choices: list[Sequence[Any]] = [[*DISTRIBUTIONS], [*ORDERS], ps]
        distribution, order, p = (each[draws.below(len(each))] for each in choices)
        yield Combination(size, distribution, dimension, k, order, p)
