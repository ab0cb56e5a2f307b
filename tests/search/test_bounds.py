"""Inputs aimed at the edge of each filter's proof, and at the reasons for its guards."""

import math
import sys
from fractions import Fraction
from random import Random

import pytest

from refknn import KDTree, LinearScan
from refknn.metrics.minkowski import Lp
from refknn.search.linear_scan import MIN_FILTERED
from tests import by_spec, oracle

U, TINY, MAX = Fraction(1, 2**53), 5e-324, sys.float_info.max


def assert_searches_equal_the_spec(points, query, p):
    expected = by_spec.nearest(points, query, len(points), p)
    for index in LinearScan(points, p), KDTree(points, p, leaf_size=1):
        for k in range(1, len(points) + 1):
            assert index.nearest(query, k) == expected[:k]
        assert index.tied_groups(query, len(points)) == by_spec.tied_groups(points, query, p)


def indices(neighbors):
    return [neighbor.index for neighbor in neighbors]


@pytest.mark.parametrize("dimension", [1, 1000])
def test_the_margins_cover_the_proved_bound_in_both_directions(dimension):
    error, cutoff = 256 * (dimension + 8) * U, Lp(2).cutoff(dimension)
    assert Fraction(cutoff(1.0)) >= (1 + error) / (1 - error)
    assert cutoff(0.0) >= 8 * TINY
    assert Lp(2).cutoff(dimension, [3.0] * dimension)(0.0) >= 2 * (2 * U * 3 * dimension)


@pytest.mark.parametrize("p", [0.1, 0.5, 1, 1.5, 2, 3, 1000, math.inf])
@pytest.mark.parametrize("size", [1e-300, 0.3, 1e280])
def test_an_estimate_is_within_the_proved_bound(p, size):
    x, y = (size, -size / 3, 0.0), (size / 7, size / 2, size * 0.9)
    true = oracle.distance(x, y, p)
    assert abs(Lp(p).estimate(x, y) - true) <= 256 * (3 + 8) * U * true


def test_a_long_sum_whose_every_addition_rounds_down_does_not_pass_a_nearer_point():
    small = 2.0**-53
    points = [[1.0] + [small] * 300, [1 + 298 * small] + [0.0] * 300]
    assert_searches_equal_the_spec(points, [0] * 301, 1)


def test_coordinates_that_round_to_zero_or_to_the_least_float_keep_their_order():
    points = [[Fraction(TINY) * n / 10 for n in row] for row in [(4, 4, 4), (6, 0, 0)]]
    assert_searches_equal_the_spec(points, [0, 0, 0], 1)


@pytest.mark.parametrize("p", [0.5, 1, 2, math.inf])
def test_approximations_that_round_the_wrong_way_keep_their_order(p):
    """Floats are 256 apart here. The query rounds down, and its nearest point rounds up."""
    base = 2**60
    assert_searches_equal_the_spec([[base - 100], [base + 129]], [base + 127], p)


def test_below_p_1_a_gap_that_rounding_hides_can_outweigh_any_slack():
    points = [[1, 1 + Fraction(1, 10**20)], [1.001, 1]]
    assert_searches_equal_the_spec(points, [0, 1], 0.1)


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
def test_points_whose_estimates_are_infinite_keep_their_order(p):
    points = [[-MAX, 0], [-MAX / 2, 1], [-MAX / 2, 0], [-MAX * 0.75, 0], [-MAX * 0.6, 0]]
    assert_searches_equal_the_spec(points, [MAX, 0], p)


@pytest.mark.parametrize("p", [0.5, 1, 2])
@pytest.mark.parametrize("unit", [1e-200, 1e200, Fraction(1, 3)])
def test_the_estimates_rule_points_out_at_any_scale(p, unit):
    tree = KDTree([[i * unit] for i in range(100)], p, leaf_size=2)
    assert len(tree.visited([50 * unit])) < 10


def test_groups_are_in_order_when_the_last_offer_did_not_sort_the_shortlist():
    points = [[100 + i] for i in range(64)] + [[1]]
    assert LinearScan(points).tied_groups([0], 20) == by_spec.tied_groups(points, [0])[:20]


def test_every_copy_is_in_a_group_and_one_spare_copy_replaces_the_excluded():
    for index in LinearScan([[7]] * 40), KDTree([[7]] * 40, leaf_size=2):
        assert index.tied_groups([0], 1) == [list(range(40))]
        assert index.nearest([0], 3, exclude=1) == [(0, 7), (2, 7), (3, 7)]


@pytest.mark.parametrize("count", [MIN_FILTERED, MIN_FILTERED + 1])
@pytest.mark.parametrize("p", [1, math.inf])
def test_the_va_file_keeps_the_last_points_of_an_odd_or_even_count(count, p):
    source = Random(0)
    points = [[source.random() for _ in range(3)] for _ in range(count)]
    scan = LinearScan(points, p)
    for row in range(count - 6, count):
        assert scan.nearest(points[row]) == [(row, 0)]


@pytest.mark.parametrize("dimension", [512, 1029])
def test_full_totals_neither_wrap_nor_carry_into_a_neighbour(dimension):
    """512 shares of 128 would be 2**16, and 1029 of 255 would carry a whole level."""
    near = [100, 201]
    points = [[float(row < MIN_FILTERED // 2)] * dimension for row in range(MIN_FILTERED)]
    for row in near:
        points[row] = [0.5] * dimension
    scan = LinearScan(points, math.inf)
    assert indices(scan.within(points[100], 0.1)) == near
    points[:2] = [[0.49] * dimension, [0.48] * dimension]
    assert len(LinearScan(points, math.inf).visited(points[100])) < 30


@pytest.mark.parametrize(("dimension", "p"), [(64, 1), (400, 0.5)])
def test_the_va_files_finest_shares_lose_no_point(dimension, p):
    source = Random(0)
    points = [[source.randrange(100) for _ in range(dimension)] for _ in range(MIN_FILTERED)]
    points[50:60] = [[x + (axis == 0) for axis, x in enumerate(points[40])]] * 10
    points[61:200:2] = [points[40]] * 70
    points[60:200:2] = [[x + source.randrange(4) for x in points[40]] for _ in range(70)]
    plain, sieved = LinearScan(points, p, sieve=False), LinearScan(points, p)
    radius = 2 * dimension ** (1 / p)
    wanted = plain.tied_groups(points[40], 100)
    assert sieved.tied_groups(points[40], 100) == wanted
    assert p < 1 or sieved.within(points[40], radius) == plain.within(points[40], radius)


@pytest.mark.parametrize("step", [0.25, 2.0**-50])
@pytest.mark.parametrize("start", [2**39, -(2**39), 2**52, -(2**52)])
def test_the_va_file_declines_where_floats_cannot_number_its_cells(start, step):
    points = [[(start + i) * step] for i in range(300)]
    scan = LinearScan(points, 1)
    for row in range(20, 280, 13):
        ball = scan.within(points[row], 8 * step)
        assert sorted(indices(ball)) == list(range(row - 8, row + 9))


def test_a_chebyshev_radius_keeps_every_tie_among_few_values():
    points = [[i % 2, i % 3] for i in range(300)]
    assert LinearScan(points, math.inf).within([0, 0], 1) == by_spec.within(
        points, [0, 0], 1, math.inf
    )


def test_the_lesser_of_only_two_chebyshev_gaps_is_still_searched():
    points = [[1, i // 150] for i in range(300)] + [[0, 0]]
    assert LinearScan(points, math.inf).nearest([0.25, 0.25]) == [(300, 0.25)]
