"""Cases in which two things meet, such as many points and many dimensions.

Each has a size, a dimension, a k, a distribution, an order and a metric. There are thousands of
combinations, but about a hundred are enough for every pair of values to meet.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nlargest
from itertools import combinations, cycle, product, repeat
from operator import sub
from typing import Any, NamedTuple

from refknn.inputs.points import rows_of
from refknn.learn.draws import Draws
from refknn.metrics import Metric
from refknn.testing.generators import distributions
from refknn.testing.generators.distributions import (
    Drawn,
    Row,
    Sampler,
    Shape,
    moved,
    normalised,
    stretched,
    times,
    uniform,
)
from refknn.testing.generators.ranges import FloatRows, degree, values_in
from refknn.testing.generators.recipes import Recipe

_WORK = 700_000  # a case gets as many queries as this much `Shape.work` allows
_LARGE = 60_000  # a table of more values than this is made in only one case
_MOST_VALUES = 600_000  # the points of a random combination have no more values than this


def _outliers(draw: Sampler) -> Drawn:
    """One tight cluster, and a few points that are scattered far around it."""
    points, queries = uniform(draw)
    far = draw.power_of_two(0.6, 2)
    for _ in range(min(12, 1 + len(points) // 40)):
        points[draw.below(len(points))] = draw.rows(1, 4 * far)[0]
    return points, queries


def _lattice(draw: Sampler) -> Drawn:
    """The least grid on which a place has only a few points."""
    side = 1
    while (2 * side) ** draw.shape.dimension < draw.shape.points // 4:
        side *= 2
    return draw.alike(lambda _: draw.whole(side))


def _duplicates(draw: Sampler) -> Drawn:
    """Places that have up to about fifty points each."""
    places = draw.rows(3 + draw.shape.points // 50)
    return draw.choices(places, draw.shape.points), draw.rows(draw.shape.queries)


def _minute(draw: Sampler) -> Drawn:
    """As small as `tiny`, with every digit in use."""
    return uniform(draw, 32 * draw.tiny_unit(degree(draw.metric)))


def _heavy_tails(draw: Sampler) -> Drawn:
    """Most rows are short, and a few are hundreds of times as long."""
    points, queries = (
        stretched(rows, [1 / (draw.fraction() + 1 / 512) for _ in rows]) for rows in uniform(draw)
    )
    return points, queries


def _line(draw: Sampler) -> Drawn:
    """Close to a slanting line."""
    (direction,) = draw.rows(1)
    points, queries = (
        moved(
            stretched([direction] * len(rows), [row[0] for row in rows]),
            stretched([row[::-1] for row in rows], repeat(1 / 64)),
        )
        for rows in uniform(draw)
    )
    return points, queries


def _near_axes(draw: Sampler) -> Drawn:
    """Zeros, but for up to three coordinates."""
    rows = [[0.0] * draw.shape.dimension for _ in range(draw.shape.points + draw.shape.queries)]
    for row in rows * 3:
        row[draw.below(len(row))] = draw.signed()
    return rows[: draw.shape.points], rows[draw.shape.points :]


def _unit_vectors(draw: Sampler) -> Drawn:
    """On the unit sphere, as embeddings are. In one dimension that would be only two places."""
    points, queries = uniform(draw)
    if draw.shape.dimension == 1:
        return points, queries
    return normalised(points), normalised(queries)


def _drifting(points: FloatRows, query: Row) -> FloatRows:
    """In eight stages, each of which lies beyond the one before."""
    step = [max(column) - min(column) for column in zip(*points[:9])]
    stages, count = [times(step, stage) for stage in range(8)], len(points)
    return moved(points, [stages[8 * i // count] for i in range(count)])


def _gaps(points: FloatRows, centre: Row) -> list[float]:
    """Manhattan distances, which unlike `math.dist` are the same on every Python."""
    differences = map(abs, map(sub, values_in(points), cycle(centre)))
    return list(map(math.fsum, rows_of(len(centre), differences)))


def _by_gap(points: FloatRows, centre: Row, reverse: bool = False) -> FloatRows:
    order = sorted(range(len(points)), key=_gaps(points, centre).__getitem__, reverse=reverse)
    return [points[i] for i in order]


def _farthest(points: FloatRows, centre: Row, count: int) -> FloatRows:
    """The points with the largest gaps from the centre, in order."""
    lengths = list(map(math.dist, points, repeat(centre)))
    longest = [points[i] for i in nlargest(count, range(len(points)), key=lengths.__getitem__)]
    # At least `count` gaps reach this, and a gap is at most √d times the Euclidean distance.
    least = min(_gaps(longest, centre)) / math.sqrt(len(centre)) * 0.999
    candidates = [point for point, length in zip(points, lengths) if length >= least]
    return _by_gap(candidates, centre, reverse=True)[:count]


# When several values would do equally well, `covering` takes the first.
SIZES = 40, 330, 1100, 4200, 17_000
DIMENSIONS = 70, 18, 5, 2, 1
KS = 5, 35, 1, 300
DISTRIBUTIONS: dict[str, Callable[[Sampler], Drawn]] = {
    "uniform": uniform,
    "clusters": distributions.clusters,
    "outliers": _outliers,
    "lattice": _lattice,
    "duplicates": _duplicates,
    "offset": distributions.offset,
    "minute": _minute,
    "tails": _heavy_tails,
    "line": _line,
    "axes": _near_axes,
    "sphere": _unit_vectors,
}
ORDERS: dict[str, Callable[[FloatRows, Row], FloatRows]] = {  # of the points, given the first query
    "shuffled": lambda points, _: points,
    "sorted": lambda points, _: sorted(points, key=tuple),
    "drifting": _drifting,
    "approaching": partial(_by_gap, reverse=True),
    "receding": _by_gap,
}


class Combination(NamedTuple):
    size: int
    distribution: str
    dimension: int
    k: int
    order: str
    metric: Metric

    @property
    def is_quantisable(self) -> bool:
        """Whether the points have one scale and no far outliers."""
        return self.distribution in ("uniform", "duplicates", "sphere") and self.order != "drifting"

    def shape(self) -> Shape:
        """The shape, with as many queries as a fixed amount of work allows."""
        one_query = Shape(self.size, self.dimension, 1, self.k)
        return one_query._replace(queries=max(4, min(24, _WORK // one_query.work)))


def crossed_recipe(distribution: str, order: str) -> Recipe:
    """The recipe for points of this distribution, in this order."""

    def make(draw: Sampler) -> Drawn:
        points, queries = DISTRIBUTIONS[distribution](draw)
        points = ORDERS[order](points, queries[0])
        return points, _placed(queries, points, draw)

    aim = f"a mistake that needs this size, dimension or k, or {order} points of this kind"
    return Recipe(f"crossed-{distribution}-{order}", aim, make, "")


def _placed(queries: FloatRows, points: FloatRows, draw: Sampler) -> FloatRows:
    """In turn, a query stays, moves beside an outermost point, beside a late one, or onto any."""
    outermost = _farthest(points, points[len(points) // 2], 1 + (len(queries) - 1) // 4)
    placed = []
    for number, query in enumerate(queries):
        turn, kind = divmod(number, 4)
        i = turn % len(points)
        point = (query, outermost[i], points[~i], points[draw.below(len(points))])[kind]
        pull = 1 / 64 if kind < 3 else 0
        placed.append([x + (y - x) * pull for x, y in zip(point, query)])
    return placed


_SIZE, _DIMENSION, _K, _METRIC = map(
    Combination._fields.index, ("size", "dimension", "k", "metric")
)


def _is_possible(row: dict[int, Any]) -> bool:
    return bool(row.get(_K, 1) <= row.get(_SIZE, math.inf))


def covering(metrics: Sequence[Metric]) -> list[Combination]:
    """Few combinations among which every pair of values meets, chosen greedily.

    The first metric, where code is likeliest to have shortcuts, gets every pair of the other five.
    """
    factors: list[Sequence[Any]] = [SIZES, [*DISTRIBUTIONS], DIMENSIONS, KS, [*ORDERS], metrics]
    settings = [[(factor, value) for value in values] for factor, values in enumerate(factors)]
    pairs = [pair for two in combinations(settings, 2) for pair in product(*two)]
    pairs = [pair for pair in pairs if _is_possible(dict(pair))]
    # The largest sizes go first, while each of their few cases can still make many pairs meet.
    pairs.sort(key=lambda pair: (_METRIC in dict(pair), -dict(pair).get(_SIZE, 0)))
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
        chosen = {_METRIC: metrics[0], **dict(next(iter(unmet)))}
        for factor in sorted(set(range(len(factors))) - set(chosen)):
            chosen.update([max(settings[factor], key=partial(merit, chosen))])
        for pair in combinations(chosen.items(), 2):
            unmet.pop(frozenset(pair), None)
        found.append(Combination(*(chosen[factor] for factor in range(len(factors)))))
    return found


def at_random(metrics: Sequence[Metric], draws: Draws) -> Iterator[Combination]:
    """Combinations without end, whose numbers also take the values between and beyond the usual."""

    def up_to(most: int) -> int:
        power = 1 << draws.below(most.bit_length())
        return min(most, power + draws.below(power))

    while True:
        size = 4 + up_to(40_000)
        dimension, k = up_to(min(2048, _MOST_VALUES // size)), up_to(min(size, 1100))
        choices: list[Sequence[Any]] = [[*DISTRIBUTIONS], [*ORDERS], metrics]
        distribution, order, metric = (each[draws.below(len(each))] for each in choices)
        yield Combination(size, distribution, dimension, k, order, metric)
