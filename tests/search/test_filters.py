"""No filter drops a point of the answer, at sizes where it is really at work."""

import math
import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import KDTree, LinearScan
from refknn.inputs.points import as_point, as_points
from refknn.metrics import as_metric
from refknn.metrics.minkowski import Lp
from refknn.search.linear_scan import MIN_FILTERED
from refknn.search.sphere_tree import SphereTree
from refknn.spec import linear_scan
from tests import by_spec
from tests.generators import CLOUDS, clouds, problems, vector_problems

quick_p = st.sampled_from(
    [0.5, 1, 1.5, 2, 2, 3, 40, math.inf, math.inf, "cosine", "dot", "hamming"]
)


def exactly(p, points, query, indices, k, ties):
    """The answer from every point's exact key, with no filter."""
    metric = as_metric(p)
    keys, scale = metric.keys(query, [points[index] for index in indices])
    key_of = dict(zip(indices, keys))
    first = linear_scan.first(k, key_of, ties)
    return list(zip(first, metric.reported([key_of[index] for index in first], scale)))


@given(problems(max_points=3) | vector_problems(max_points=3))
def test_no_nearer_point_has_an_estimate_or_a_distance_above_the_cutoff(problem):
    points, query, p = problem
    approximations = as_metric(p).approximate(as_points(points))
    estimator = approximations.estimator(as_point(query, "query"))
    estimates = list(estimator.estimates(approximations.points))
    true = by_spec.measured(points, query, p)
    for near, far in product(true, repeat=2):
        if true[near] <= true[far]:
            cutoff = min(map(estimator.cutoff, [estimates[far], float(true[far])]))
            assert max(estimates[near], float(true[near])) <= cutoff


@given(
    clouds(st.integers(MIN_FILTERED, 400), st.sampled_from([1, 2, 5, 12])),
    quick_p,
    st.sampled_from([1, 3, 10, 100]),
    st.sampled_from([None, 0, 200]),
    st.booleans(),
)
def test_every_search_equals_exact_ranking_of_all_points(cloud, p, k, exclude, ties):
    points, queries = as_points(cloud[0]), as_points(cloud[1])
    indexes = LinearScan(points, p), LinearScan(points, p, sieve=False)
    indexes += () if isinstance(p, str) else (KDTree(points, p),)
    indexes += (SphereTree(points),) if p == "cosine" else ()
    everyone = [i for i in range(len(points)) if i != exclude]
    for query in queries:
        tied = exactly(p, points, query, everyone, k, True)
        for index in indexes:
            assert index.nearest(query, k, exclude=exclude, ties=ties) == (
                tied if ties else tied[:k]
            )
            ball = index.within(query, tied[-1][1], exclude=exclude)
            assert ball[: len(tied)] == tied
            assert ball[-1].distance == tied[-1][1]


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("dimension", [64, 300, 1100])
def test_sieve_totals_do_not_spill_between_points(dimension, p):
    source = random.Random(dimension)
    centres = [[source.random() for _ in range(dimension)] for _ in range(2)]
    points = [
        [x + source.random() / 50 for x in centres[i % 3 % 2]] for i in range(MIN_FILTERED + 1)
    ]
    plain, sieved = LinearScan(points, p, sieve=False), LinearScan(points, p)
    for query in centres:
        assert sieved.nearest(query, 3) == plain.nearest(query, 3)


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, 40, math.inf])
def test_the_va_file_keeps_points_on_either_edge_of_a_cell(p):
    """On a fine line, some pairs are a whole cell nearer than their cell numbers suggest."""
    points = [[i / 1999] for i in range(2000)]
    scan = LinearScan(points, p)
    for start in range(0, 900, 37 if p in (1, 2) else 301):
        for steps in (1, 8, 9, 17, 100, 1000):
            radius = points[start + steps][0] - points[start][0] + 1e-12
            expected = list(range(max(0, start - steps), start + steps + 1))
            assert sorted(n.index for n in scan.within(points[start], radius)) == expected


@pytest.mark.parametrize("p", [1, 1.5, 2, math.inf])
@pytest.mark.parametrize("value", [lambda r: r.random(), lambda r: r.randrange(2)])
def test_the_va_file_measures_few_points(p, value):
    source = random.Random(0)
    query, *points = [[value(source) for _ in range(24)] for _ in range(4001)]
    offered = LinearScan([*points, [1e300] * 24], p).visited(query, 10)
    assert len(offered) == len(set(offered)) < 800


@pytest.mark.parametrize("last", [Fraction(1) - Fraction(1, 10**30), 0.75])
def test_binary_data_gets_its_shortcut_only_when_all_of_it_is_binary(last):
    points = [[1, i % 2] for i in range(MIN_FILTERED)] + [[last, 0]]
    assert LinearScan(points, math.inf).nearest([0, 0])[0].index == MIN_FILTERED
    points[-1] = [0, 0]
    assert LinearScan(points, math.inf).nearest([1 - last, 0])[0].index == MIN_FILTERED
    points[:-1], points[-1] = [[1, 0]] * MIN_FILTERED, [0, 0]
    assert LinearScan(points, math.inf).nearest([last / 2, 0])[0].index == MIN_FILTERED


@given(
    st.lists(st.sampled_from([0, -1e-20, 1e-20, 0.1, 0.2, 0.3, 1, 1.9, 5.9, 1e300]), min_size=2),
    st.integers(1, 8),
    st.sampled_from([1, 2, 10]),
    st.randoms(use_true_random=True),
)
def test_few_values_lose_no_chebyshev_neighbour(values, dimension, k, source):
    """The points come farthest first, and some gaps differ by less than floats can show."""
    query, *points = as_points([source.choices(values, k=dimension) for _ in range(300)])
    sizes = dict(zip(points, Lp(math.inf).keys(query, points)[0]))
    points.sort(key=sizes.get, reverse=True)
    del points[: source.randrange(40)]
    expected = exactly(math.inf, points, query, range(len(points)), k, False)
    assert LinearScan(points, math.inf).nearest(query, k) == expected


def test_few_values_tie_few_chebyshev_points():
    source = random.Random(0)
    query, *points = [[source.randrange(3) / 10 for _ in range(40)] for _ in range(4001)]
    assert len(LinearScan(points, math.inf).visited(query, 10)) < 100


@settings(max_examples=settings().max_examples // 2)
@given(
    st.sampled_from([0.1, 0.9, 1, 1.1, 2, 3, 40]),
    st.lists(st.sampled_from([0.3, -7.0, 2e9, -3e12, 1e15, 1e40, -1e300]), min_size=1, max_size=3),
    st.sampled_from(["uniform", "one decimal", "binary", "tiny"]),
    st.integers(0, 2**32).map(random.Random),
)
def test_a_far_query_equals_the_spec(p, query, kind, source):
    points = [[CLOUDS[kind](source) for _ in query] for _ in range(14)]
    assert LinearScan(points, p).nearest(query, 2) == by_spec.nearest(points, query, 2, p)
