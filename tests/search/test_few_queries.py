"""The bounds that spare a few queries a call of Python for each point."""

import math
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from refknn import LinearScan, knn
from refknn.inputs.points import as_point, as_points
from refknn.metrics import as_metric
from refknn.search.filters.euclidean_bounds import EuclideanBounds
from refknn.spec import linear_scan
from tests import by_spec
from tests.generators import problems, vector_problems


@st.composite
def near_ties(draw):
    """(points, query) at any scale and offset: shuffles of one vector, and some multiples."""
    source, d = Random(draw(st.integers(0, 2**32))), draw(st.sampled_from([1, 2, 3, 9]))
    unit = 2.0 ** draw(st.sampled_from([0, 0, 0, -1060, -395, -290, 290, 340, 950]))
    offset = draw(st.sampled_from([0, 0, 1e3, 2.0**46, 2.0**51]))
    nudge = draw(st.sampled_from([0, 2.0**-50, 2.0**-30, 2.0**-22, 1]))
    factors = draw(st.sampled_from([[1], [1, 1, -1, 0, 3], [1, 1, 2.0**-40, 2.0**-70]]))
    values = draw(st.sampled_from([[1.0] * d, [source.uniform(-4, 4) for _ in range(d)]]))

    def row(values):
        factor = source.choice(factors) * unit
        return [(offset + x + nudge * source.random()) * factor for x in source.sample(values, d)]

    query = draw(st.sampled_from([row(values), row([0] * d), [unit] * d]))
    return [row(values) for _ in range(5)], query


inputs = near_ties() | (problems(max_points=3) | vector_problems(max_points=3)).map(lambda x: x[:2])


def ordered_pairs(points, query, p):
    """(near, far, the reported distance of far), for each two points."""
    true = by_spec.measured(points, query, p)
    return [(a, b, float(true[b])) for a, b in product(true, repeat=2) if true[a] <= true[b]]


@given(inputs, st.sampled_from([0.5, 1, 1.5, 2.5, 3, math.inf, "cosine", "cosine", "cosine"]))
def test_no_nearer_point_has_a_score_above_the_limit(problem, p):
    points, query = problem
    assume(p != "cosine" or len(query) > 1)
    approximations = as_metric(p).approximate(as_points(points))
    estimator = approximations.estimator(as_point(query, "query"))
    if scored := EuclideanBounds(as_metric(p), approximations.points)._scored(estimator.query):
        scores, limit = scored
        for near, _, distance in ordered_pairs(points, query, p):
            assert -math.inf < scores[near] <= limit(estimator.cutoff(distance))


@given(inputs)
def test_no_nearer_point_is_past_the_cutoff_from_afar(problem):
    points, query = problem
    approximations = as_metric("dot").from_afar(as_points(points))
    estimator = approximations.estimator(as_point(query, "query"))
    estimates = list(estimator.estimates(approximations.points))
    for near, far, distance in ordered_pairs(points, query, "dot"):
        bounds = estimates[far], estimator.in_units(distance)
        assert estimates[near] <= estimator.cutoff(min(bounds))


@given(near_ties(), st.sampled_from([1, 1.1, 3, 40, math.inf]))
def test_estimates_of_many_points_are_within_the_proved_error(problem, p):
    points, query = as_points(problem[0]), as_point(problem[1], "query")
    estimates = as_metric(p).approximate(points).estimator(query).estimates(points)
    for estimate, true in zip(estimates, as_metric(p).distances(query, points), strict=True):
        assert abs(estimate - true) <= 256 * (len(query) + 8) * 2.0**-53 * true + 2.0**-1000


@given(inputs)
def test_cosine_sort_keys_order_and_tie_points_as_the_spec_does(problem):
    points, query = problem
    keys = as_metric("cosine").sort_keys(as_point(query, "query"), as_points(points))
    true = by_spec.measured(points, query, "cosine")
    assert linear_scan.tied_groups(dict(enumerate(keys))) == linear_scan.tied_groups(true)


@pytest.mark.parametrize("rare", [2.0, 7.5, Fraction(1, 3)])
def test_hamming_on_few_values_allows_for_one_that_a_sample_misses(rare):
    points = [list(row) for row in product([-1.0, -0.0, 0, 2.0], repeat=4)]
    points[1][0] = rare
    queries = [[rare, -1, -1, 0.0], [9, 9, 2, 0]]
    wanted = [linear_scan.nearest(points, q, 70, as_metric("hamming").spec) for q in queries]
    assert knn(points, queries, 70, "hamming")[1] == wanted


@pytest.mark.parametrize("p", [1, 3, math.inf, "cosine"])
def test_most_points_are_never_estimated(p):
    source = Random(0)
    query, *points = ([source.uniform(-1, 1) for _ in range(3)] for _ in range(2001))
    assert len(LinearScan(points, p, sieve=False).visited(query, 5)) < 200
