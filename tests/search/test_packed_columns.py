"""The filter for L2, cosine and dot discards much, and never a point of the answer."""

import math
import struct
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import LinearScan
from refknn.search.filters.packed_columns import PackedColumns
from tests import by_spec

metrics = st.sampled_from([2, "cosine", "dot"])
sources = st.integers(0, 2**32).map(Random)
few = settings(max_examples=settings().max_examples // 3)
VALUES = [
    lambda r: r.gauss(0, 1),
    lambda r: r.random(),
    lambda r: r.randrange(256),
    lambda r: r.randrange(-1, 2),
    lambda r: 9 + r.random(),
    lambda r: 1e5 + r.random(),
    lambda r: r.choice([-1, 1]) * r.lognormvariate(0, 4),
    lambda r: r.gauss(0, 1) * (1e6 if r.random() < 0.002 else 1),
    lambda r: r.gauss(0, 1) * (r.random() < 0.5),
]


@few
@given(metrics, st.sampled_from(VALUES), st.sampled_from([1, 2, 7, 32, 40, 250]), sources)
def test_the_filter_changes_no_answer(p, value, d, source):
    scale = 2.0 ** source.choice([0, 0, 0, -90, 70, -140, 130])
    points = [[value(source) * scale for _ in range(d)] for _ in range(260)]
    points[5] = source.choice([[0] * d, [1e300] * d, [Fraction(1, 3)] * d, points[6]])
    filtered, plain = LinearScan(points, p), LinearScan(points, p, sieve=False)
    for size in 1, -1, 1e-9, 1e9:
        query, k = [x * size for x in points[source.randrange(6, 260)]], source.choice([1, 4, 30])
        expected = plain.nearest(query, k)
        assert filtered.nearest(query, k) == expected
        assert filtered.within(query, expected[-1].distance)[:k] == expected
    assert expected[:2] == by_spec.nearest(points, query, 2, p, among=dict(expected))


@few
@given(metrics, st.sampled_from([32, 48, 100, 250]), st.sampled_from(["point", "query"]), sources)
def test_a_point_whose_roundings_all_count_against_it_is_kept(p, d, rounded, source):
    """Each term of the margin is reached: the point is on the ball, and every error lowers it."""
    points = [[source.gauss(0, 1) for _ in range(d)] for _ in range(300)]
    columns = LinearScan(points, p)._filter
    step, signs = columns._step, source.choices([-1, 1], k=d)
    # The filter samples every fifth row, so changing the others leaves its grid as it is.
    for row in range(1, 300, 5):
        cells = [math.floor(sign * (0.9 + source.random() / 4) / step) for sign in signs]
        points[row] = [(cell + (0.99 if s > 0 else 0.01)) * step for cell, s in zip(cells, signs)]
    scan = LinearScan(points, p)
    # With one long axis, the query's other coordinates round towards 0 or are lost altogether.
    short = 1 if rounded == "point" else source.choice([0.003, 0.01, 0.03, 0.1])
    query = [signs[0], *(sign * short for sign in signs[1:])]
    if p == 2:
        query = [3 * x for x in query]
    for row in range(1, 300, 35):
        ((_, radius),) = scan.nearest(query, among=[row])
        assert row in dict(scan.within(query, radius))


@given(
    st.lists(st.floats(-32000, 32000, width=32), min_size=1), st.integers(-100, 90), st.booleans()
)
def test_a_coordinate_is_rounded_down_to_its_step(values, exponent, is_wide):
    columns = PackedColumns.__new__(PackedColumns)
    columns._count, columns._width = len(values), 2 + is_wide
    columns._ones = columns._lanes(b"\1" * len(values))
    data = struct.pack(f"<{len(values)}f", *(math.ldexp(x, exponent) for x in values))
    (column,) = columns._rounded([data[3::4], data[2::4], data[1::4]], 1, exponent)
    for row, value in enumerate(values):
        lane = column >> 8 * columns._width * row & 256**columns._width - 1
        assert -1e-9 <= value - (lane - 2**15) <= 1 + 1e-9


@pytest.mark.parametrize("p", [2, "cosine", "dot"])
@pytest.mark.parametrize("value", VALUES[:3])
@pytest.mark.parametrize("d", [32, 250])
def test_few_points_are_estimated(p, value, d):
    source = Random(0)
    query, *points = [[value(source) for _ in range(d)] for _ in range(1001)]
    offered = LinearScan(points, p).visited(query, 10)
    assert len(offered) == len(set(offered)) < 200


@pytest.mark.parametrize("p", [2, "cosine", "dot"])
@pytest.mark.parametrize("count", [257, 260])
@pytest.mark.parametrize("size", [0, 1e-30])
def test_points_that_all_lie_on_the_bound_are_kept(p, count, size):
    """Around a circle, the centre and the spread of the norms are only rounding noise."""
    angles = [2 * math.pi * i / count for i in range(count)]
    points, query = [[math.cos(a), math.sin(a)] * 16 for a in angles], [size] * 32
    filtered, plain = LinearScan(points, p), LinearScan(points, p, sieve=False)
    assert filtered.nearest(query, 3) == plain.nearest(query, 3)
    assert filtered.nearest(query, 2**70, among=range(100)) == plain.nearest(
        query, 100, among=range(100)
    )
    assert (
        len(filtered.within(query, 1 + bool(size) if p == "cosine" else 4.000000000000002)) == count
    )
