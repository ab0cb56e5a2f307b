"""Every index equals the spec on many questions an input, aimed at the filters' bounds.

`REFKNN_PROFILE=long` asks a hundred times as many, and `-s` shows how many.
"""

import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import KDTree, LinearScan
from refknn.search.linear_scan import MIN_FILTERED
from refknn.search.sphere_tree import SphereTree
from refknn.spec import linear_scan
from refknn.testing.rounding.floats import FLOAT_TYPES
from tests import by_spec
from tests.generators import OTHER_METRICS, clouds, every_p, problems, spellings, vector_problems

sources = st.integers(0, 2**32).map(random.Random)
cheap_p = st.sampled_from([1, 2, 3, math.inf] * 3 + [0.5, 1.5, 40])


@st.composite
def shells(draw, counts, p):
    """Shuffles of one vector of gaps, nudged by a few ulps: nearer to a tie than any estimate."""
    source, dimension = draw(sources), draw(st.integers(1, 6))
    unit = 2.0 ** draw(st.sampled_from([0, 0, 0, -1060, -1000, -530, 510, 1000, 1019]))
    offset = draw(st.sampled_from([0, 0, 1, 7.3]))
    query = [offset * source.random() * unit for _ in range(dimension)]
    gaps = [source.random() * unit for _ in query]
    exact = draw(st.sampled_from([float, float, lambda x: Fraction(x) * (1 + Fraction(1, 3**36))]))

    def point():
        moved = zip(query, source.sample(gaps, dimension))
        values = [q + source.choice([-1, 1]) * gap for q, gap in moved]
        return [exact(x + source.randint(-2, 2) * math.ulp(x)) for x in values]

    return [point() for _ in range(draw(counts))], list(map(exact, query)), draw(p)


@st.composite
def lattices(draw):
    """Points at the edges of the VA-file's cells, which are 1/120 of a typical gap."""
    source, dimension = draw(sources), draw(st.integers(1, 3))
    offset = draw(st.sampled_from([0, 256, 2.0**39, 2.0**41]))

    def place(cell):
        edge = offset + cell + 256 * (source.random() < 0.1) + source.choice([-0.5, 0.5])
        return edge + source.randint(-1, 1) * math.ulp(edge)

    query, *inner = [[place(source.randrange(12)) for _ in range(dimension)] for _ in range(301)]
    for i in range(0, len(inner), len(inner) // 32 + 1):  # the rows that the grid is fitted to
        inner[i] = [offset + 120 * (i < len(inner) // 2)] * dimension
    return inner, query, draw(cheap_p)


@st.composite
def large_clouds(draw):
    points, queries = draw(clouds(st.integers(MIN_FILTERED, 320), st.sampled_from([1, 2, 4, 8])))
    return points, draw(st.sampled_from(queries)), draw(st.sampled_from([1, 2, 3, math.inf]))


@st.composite
def vector_clouds(draw):
    """Enough points for the packed columns, nearly parallel to a few, in float32 or not."""
    source, d = draw(sources), draw(st.sampled_from([2, 3, 32]))
    noise = draw(st.sampled_from([0, 1e-7, 0.01, 1]))
    held = draw(st.sampled_from([float, round, FLOAT_TYPES["float32"].rounded]))
    directions = [[source.gauss(0, 2) for _ in range(d)] for _ in range(5)]
    query, *points = (
        [held((x + source.gauss(0, noise)) * length) for x in source.choice(directions)]
        for length in source.choices([1, 1, 2, 3, -1, 0], k=MIN_FILTERED + 1)
    )
    return points, query, draw(st.sampled_from([2, *OTHER_METRICS]))


def agreements(points, query, p, source):
    """Put questions to the spec and to every index, and count them."""
    if source.random() < 0.3:
        points = [[source.choice(spellings(x)) for x in point] for point in points]
    indexes, asked = [LinearScan(points, p), LinearScan(points, p, sieve=False)], 0
    if p == "cosine":
        indexes.append(SphereTree(points))
    elif p not in OTHER_METRICS:
        split = source.choice(["spread", "cycle"])
        indexes.append(KDTree(points, p, leaf_size=source.choice([1, 2, 5, 24]), split=split))
    true = by_spec.measured(points, query, p)
    groups = linear_scan.tied_groups(true)
    distances = [float(true[group[0]]) for group in groups]
    some = source.sample(range(len(points)), source.randint(0, len(points)))
    for exclude, among in (None, None), (groups[0][0], None), (source.choice([0, None]), some):
        allowed = set(true if among is None else among) - {exclude}
        ranks = [(rank, i) for rank, group in enumerate(groups) for i in group if i in allowed]
        order, limits = [(i, distances[r]) for r, i in ranks], {"exclude": exclude, "among": among}
        for k in range(1, min(len(order), 16) + 1):
            ties = source.random() < 0.3
            count = sum(r <= ranks[k - 1][0] for r, _ in ranks) if ties else k
            for index in indexes:
                assert index.nearest(query, k, ties=ties, **limits) == order[:count]
            asked += 1
        for radius in {r for d in distances[:4] for r in (d, math.nextafter(d, 0))}:
            ball = [pair for pair in order if pair[1] <= radius]
            for index in indexes:
                assert index.within(query, radius, **limits) == ball
            asked += 1
    return asked


@pytest.mark.parametrize(
    ("inputs", "share"),
    [
        pytest.param(problems(), 0.5, id="small"),
        pytest.param(vector_problems(), 0.5, id="other metrics"),
        pytest.param(vector_clouds(), 0.02, id="vector clouds"),
        pytest.param(shells(st.integers(8, 20), cheap_p), 0.5, id="shells"),
        pytest.param(shells(st.integers(2, 8), every_p), 0.1, id="shells for every p"),
        pytest.param(
            shells(st.just(MIN_FILTERED), st.sampled_from([1, 2])), 0.005, id="filtered shells"
        ),
        pytest.param(lattices(), 0.03, id="cell edges"),
        pytest.param(large_clouds(), 0.03, id="clouds"),
    ],
)
def test_every_index_equals_the_spec(inputs, share):
    counts, most = [], settings().max_examples

    @settings(max_examples=2 + math.ceil(share * (most if most > 1000 else most / 5)))
    @given(inputs, sources)
    def agree(problem, source):
        counts.append(agreements(*problem, source))

    agree()
    print(f"\n{sum(counts):,} questions on {len(counts):,} inputs")
