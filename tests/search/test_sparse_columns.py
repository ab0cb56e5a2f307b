"""Rows that are mostly zeros get the spec's answers, and their ties are not measured one by one."""

import math
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import LinearScan, knn
from refknn.metrics import as_metric
from refknn.spec import linear_scan
from tests import by_spec
from tests.rows import one_hot_rows, sparse_rows

VALUES = [
    lambda r: 1,
    lambda r: r.choice([-2, -1, 1, 2]),
    lambda r: r.choice([0.1, 0.2, -0.3]),
    lambda r: r.gauss(0, 1),
    lambda r: 1 + r.randrange(3) * 2.0**-52,
    lambda r: r.choice([5e-324, 1.0, -1e308]),
    lambda r: 2**60 + r.randrange(3),
    lambda r: Fraction(r.randrange(1, 4), 3),
    lambda r: Fraction(1, 10**400 + r.randrange(10**6)),  # no common denominator is short
]


@settings(max_examples=settings().max_examples // 2)
@given(
    st.sampled_from([1, 2, 2, 3, "cosine", "cosine", "dot"]),
    st.sampled_from(VALUES[:-1]),
    st.sampled_from([None, None, *VALUES]),
    st.integers(0, 2**32).map(Random),
)
def test_sparse_rows_equal_the_spec(p, value, query_value, source):
    def row(draw, most):
        axes = source.choices(range(source.choice([4, 12, 48])), k=source.randint(0, most))
        return [draw(source) if axis in axes else 0 for axis in range(48)]

    points, query = [row(value, 3) for _ in range(20)], row(query_value or value, 4)
    scan, true = LinearScan(points, p), by_spec.measured(points, query, p)
    assert scan._sparse
    assert scan.tied_groups(query, 20) == linear_scan.tied_groups(true)
    for exclude, among in (None, None), (0, None), (1, source.sample(range(20), 9)):
        allowed = {i: true[i] for i in among or true if i != exclude}
        order = [(i, float(true[i])) for i in linear_scan.in_order(allowed)]
        for k, ties in (1, False), (2, True), (5, False), (8, True):
            found = scan.nearest(query, k, ties=ties, exclude=exclude, among=among)
            assert found == order[: len(linear_scan.first(k, allowed, ties))]
        for radius in order[3][1], math.nextafter(order[3][1], 0):
            ball = [pair for pair in order if pair[1] <= radius]
            assert scan.within(query, radius, exclude=exclude, among=among) == ball


@pytest.mark.parametrize("p", [2, "cosine"])
def test_values_with_unrelated_denominators_are_left_to_the_other_filters(p):
    source = Random(0)
    points = [[VALUES[-1](source) if j == i % 3 else 0 for j in range(80)] for i in range(6)]
    query = [1, *[0] * 79]
    assert LinearScan(points, p).nearest(query, 6) == by_spec.nearest(points, query, 6, p)


def test_cosines_that_are_as_close_as_their_integers_allow_stay_apart():
    points = [[n, 1, *[0] * 30] for n in (999, 1001, 1000)] + [[0] * 31 + [1]]
    assert LinearScan(points, "cosine").tied_groups([1, *[0] * 31], 3) == [[1], [2], [0]]


@pytest.mark.parametrize("p", [1, 2, "cosine", "dot"])
@pytest.mark.parametrize("rows", [sparse_rows(400, 200), one_hot_rows(400, 2, 198)])
def test_few_tied_points_are_measured(p, rows, monkeypatch):
    kind, measured = type(as_metric(p)), []

    def counting(method):
        return lambda metric, query, xs: measured.extend(xs) or method(metric, query, xs)

    monkeypatch.setattr(kind, "keys", counting(kind.keys))
    monkeypatch.setattr(kind, "distances", counting(kind.distances))
    knn(rows[1:], rows[:1], 10, p)
    LinearScan(rows[1:], p).nearest(rows[0], 10, ties=True)
    assert 0 < len(measured) <= 40
