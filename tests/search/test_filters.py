"""No filter drops a point of the answer, at sizes where it is really at work."""

import math
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import KDTree, LinearScan
from refknn.inputs.points import as_point, as_points
from refknn.metrics.minkowski import Lp
from refknn.search import neighbors
from refknn.search.filters.estimates import HUGE, estimator, margins, shadow
from refknn.search.filters.sieve import MIN_POINTS
from tests import oracle
from tests.generators import clouds, problems

quick_p = st.sampled_from([0.5, 1, 1.5, 2, 2, 3, 40, math.inf, math.inf])


@given(problems(max_points=2))
def test_an_estimate_is_within_half_its_margins(problem):
    points, query, p = problem
    metric, points, query = Lp(p), as_points(points), as_point(query, "query")
    growth, slack = margins(metric, shadow(query), points.all_floats and shadow(query) == query)
    estimate = estimator(metric)(shadow(query), shadow(points[0]))
    true = oracle.distance(query, points[0], p)
    if slack == math.inf or estimate > HUGE:
        assert slack == math.inf or true > HUGE / 2
    else:
        assert abs(estimate - true) <= (growth - 1) / 3 * true + slack / 2


@given(
    clouds(st.integers(MIN_POINTS, 400), st.sampled_from([1, 2, 5, 12])),
    quick_p,
    st.sampled_from([1, 3, 10, 100]),
    st.sampled_from([None, 0, 200]),
    st.booleans(),
)
def test_every_search_equals_the_definition_on_all_points(cloud, p, k, exclude, ties):
    points, queries = as_points(cloud[0]), as_points(cloud[1])
    indexes = LinearScan(points, p), LinearScan(points, p, sieve=False), KDTree(points, p)
    everyone = [i for i in range(len(points)) if i != exclude]
    for query in queries:
        tied = neighbors.nearest(Lp(p), points, query, everyone, k, True)
        for index in indexes:
            assert index.nearest(query, k, exclude=exclude, ties=ties) == (
                tied if ties else tied[:k]
            )
            ball = index.within(query, tied[-1].distance, exclude=exclude)
            assert ball[: len(tied)] == tied
            assert ball[-1].distance == tied[-1].distance


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("dimension", [64, 300, 1100])
def test_sieve_totals_do_not_spill_between_points(dimension, p):
    source = random.Random(dimension)
    centres = [[source.random() for _ in range(dimension)] for _ in range(2)]
    points = [[x + source.random() / 50 for x in centres[i % 3 % 2]] for i in range(MIN_POINTS + 1)]
    plain, sieved = LinearScan(points, p, sieve=False), LinearScan(points, p)
    for query in centres:
        assert sieved.nearest(query, 3) == plain.nearest(query, 3)


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, 40, math.inf])
def test_the_sieve_keeps_points_on_either_edge_of_a_cell(p):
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
def test_the_sieve_measures_few_points(p, value):
    source = random.Random(0)
    query, *points = [[value(source) for _ in range(24)] for _ in range(4001)]
    offered = LinearScan([*points, [1e300] * 24], p).visited(query, 10)
    assert len(offered) == len(set(offered)) < 800


@pytest.mark.parametrize("last", [Fraction(1) - Fraction(1, 10**30), 0.75])
def test_binary_data_gets_its_shortcut_only_when_all_of_it_is_binary(last):
    points = [[1, i % 2] for i in range(MIN_POINTS)] + [[last, 0]]
    assert LinearScan(points, math.inf).nearest([0, 0])[0].index == MIN_POINTS
    points[-1] = [0, 0]
    assert LinearScan(points, math.inf).nearest([1 - last, 0])[0].index == MIN_POINTS
    points[:-1], points[-1] = [[1, 0]] * MIN_POINTS, [0, 0]
    assert LinearScan(points, math.inf).nearest([last / 2, 0])[0].index == MIN_POINTS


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
    expected = neighbors.nearest(Lp(math.inf), points, query, range(len(points)), k, False)
    assert LinearScan(points, math.inf).nearest(query, k) == expected


def test_few_values_tie_few_chebyshev_points():
    source = random.Random(0)
    query, *points = [[source.randrange(3) / 10 for _ in range(40)] for _ in range(4001)]
    assert len(LinearScan(points, math.inf).visited(query, 10)) < 100
