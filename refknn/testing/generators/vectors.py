"""Ways to draw what is hostile to cosine, dot, Hamming and Jaccard, and to bytes and bits."""

import math

from refknn.testing.generators.distributions import (
    Drawn,
    Row,
    Sampler,
    each_row,
    normalised,
    times,
    uniform,
)


def lengths(draw: Sampler) -> Drawn:
    """Lengths from far below 1 to far above it."""
    most = draw.floats.bits // 4
    return each_row(uniform(draw), lambda row: times(row, math.ldexp(1, int(draw.whole(most)))))


def nearly_unit(draw: Sampler) -> Drawn:
    """Every length is close to 1, and closer for a larger k."""
    error = draw.power_of_two(-min(draw.shape.k, 8) / 10)
    points, queries = map(normalised, uniform(draw))
    return each_row((points, queries), lambda row: times(row, 1 + error * draw.signed() / 4))


def mostly_unit(draw: Sampler) -> Drawn:
    """Unit vectors, but for the last query and a late point in the first query's direction."""
    points, queries = map(normalised, uniform(draw))
    points[-1 - len(points) // 16] = times(queries[0], 0.25)
    queries[-1] = times(queries[-1], 3)
    return points, queries


def one_side_tiny(draw: Sampler) -> Drawn:
    """Values whose squares nearly underflow: in every other point if k is odd, else in queries."""
    points, queries = uniform(draw)
    rows, step = (points, 2) if draw.shape.k % 2 else (queries, 1)
    unit = draw.tiny_unit(2)
    rows[::step] = [[(x + math.copysign(1, x)) * unit for x in row] for row in rows[::step]]
    return points, queries


def zero_vectors(draw: Sampler) -> Drawn:
    """The first, middle and last points are zero, and so is the last query."""
    points, queries = map(list, draw.alike(lambda _: draw.whole(3) or 1))
    for rows, i in (points, 0), (points, len(points) // 2), (points, -1), (queries, -1):
        rows[i] = times(rows[i], 0)
    return points, queries


def opposed(draw: Sampler) -> Drawn:
    """Every inner product is negative, and if k is even it is huge."""
    size = 1 if draw.shape.k % 2 else draw.floats.largest / 8
    return draw.apart(lambda _: size * draw.fraction(), lambda _: -size * draw.fraction())


def parallel(draw: Sampler) -> Drawn:
    """Whole multiples, of either sign, of three directions."""
    directions = draw.table(3, lambda _: draw.whole(4) or 1)
    return each_row(uniform(draw), lambda _: times(directions[draw.below(3)], draw.whole(7) or 1))


def nearly_parallel(draw: Sampler) -> Drawn:
    """Small angles, down to the least that the type can show. Every fourth query is reversed."""
    (direction,) = draw.rows(1)

    def tilted(row: Row) -> Row:
        angle = math.ldexp(1, -3 - draw.below(draw.floats.bits // 2))
        return times([x + angle * y for x, y in zip(direction, row)], 1 + draw.fraction())

    points, queries = each_row(uniform(draw), tilted)
    queries[3::4] = [times(query, -1) for query in queries[3::4]]
    return points, queries


def densities(draw: Sampler) -> Drawn:
    """Bits, from rows that are almost empty to rows that are almost full."""

    def bits(row: Row) -> Row:
        threshold = draw.signed()
        return [1.0 if x > threshold else 0.0 for x in row]

    return each_row(uniform(draw), bits)


def extremes(draw: Sampler) -> Drawn:
    """Two values, which quantising makes the type's ends. Some rows have only one of them."""
    points, queries = map(list, draw.alike(lambda _: draw.below(2) / 2))
    for rows in points, queries:
        rows[:2] = [[value] * draw.shape.dimension for value in (0.0, 0.5)[: len(rows)]]
    return points, queries
