"""Cosine search in a narrow cone gets the spec's answers, from estimates that tell points apart."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import LinearScan
from refknn.inputs.points import as_point, as_points
from refknn.metrics.chords import by_chords
from refknn.search.linear_scan import MIN_FILTERED
from refknn.search.sphere_tree import SphereTree
from tests import by_spec
from tests.generators import vector_problems
from tests.rows import NANOSECONDS, stamped_rows


@st.composite
def cones(draw, count):
    """(points, query): one or more long coordinates, and a few points that lie elsewhere."""
    source, d = Random(draw(st.integers(0, 2**32))), draw(st.sampled_from([2, 3, 5, 33]))
    size = draw(st.sampled_from([50, 1.79e9, NANOSECONDS, -NANOSECONDS, 1e150, 1e300, 10**400]))
    long_axes = source.sample(range(d), draw(st.sampled_from([1, 1, 2])))
    span = draw(st.sampled_from([1, 3, 10**7]))
    short = draw(st.sampled_from([Random.random, lambda r: r.randrange(3), lambda r: 1e-300]))

    def row():
        values = [short(source) for _ in range(d)]
        for axis in long_axes:
            values[axis] = size + source.randrange(span)
        factor = source.choice([0, -1, 3, Fraction(1, 3)]) if source.random() < 0.1 else 1
        return [Fraction(x) * factor for x in values]

    return [row() for _ in range(count)], row()


@given(cones(4) | vector_problems(max_points=3).map(lambda problem: problem[:2]))
def test_no_nearer_point_has_a_chord_above_the_cutoff(problem):
    points, query = problem
    approximations = by_chords(as_points(points))
    estimator = approximations.estimator(as_point(query, "query"))
    chords = list(estimator.estimates(approximations.points))
    true = by_spec.measured(points, query, "cosine")
    for near, far in product(true, repeat=2):
        if true[near] <= true[far]:
            bounds = chords[far], estimator.in_units(float(true[far]))
            assert chords[near] <= estimator.cutoff(min(bounds))


@pytest.mark.parametrize("size", [1, -30, 1.79e9, NANOSECONDS])
def test_each_coordinate_of_an_approximation_is_within_the_proved_bound(size):
    points = [[size * 3, *row[1:]] for row in stamped_rows(30, 3, 0)]
    with localcontext(prec=90):
        for point, found in zip(points, by_chords(as_points(points)).points):
            norm = sum(Decimal(x) ** 2 for x in point).sqrt()
            true = [Decimal(x) / norm for x in point]
            true[0] -= Decimal(math.copysign(1, size))
            assert all(abs(Decimal(x) - y) <= abs(y) * 32 / 2**53 for x, y in zip(found, true))


@settings(max_examples=settings().max_examples // 16)
@given(cones(MIN_FILTERED))
def test_a_search_in_a_cone_equals_the_spec(problem):
    points, query = problem
    expected = by_spec.nearest(points, query, len(points), "cosine")
    for index in LinearScan(points, "cosine"), SphereTree(points):
        for k in 1, 10:
            assert index.nearest(query, k) == expected[:k]
            radius = expected[k][1]
            assert index.within(query, radius) == [x for x in expected if x[1] <= radius]


@pytest.mark.parametrize("start", [1_790_000_000, NANOSECONDS])
@pytest.mark.parametrize(("build", "d"), [(SphereTree, 3), (LinearScan, 8), (LinearScan, 40)])
def test_a_timestamp_column_hides_few_points(start, build, d):
    query, *points = stamped_rows(1001, d, start)
    assert len(build(points, "cosine").visited(query, 10)) < 250
