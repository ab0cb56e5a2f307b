"""The shape of the tree, and how much of it a query visits."""

import math
import random

import pytest
from hypothesis import given

from refknn import KDTree
from tests.generators import problems, tree_options


def test_the_textbook_tree():
    tree = KDTree([(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)], split="cycle", leaf_size=1)
    root = tree.root
    assert (root.point, root.less.point, root.greater.point) == ((7, 2), (5, 4), (9, 6))
    assert [node.point for node, _ in tree.walk() if node.axis is None] == [(2, 3), (4, 7), (8, 1)]


def test_the_default_cuts_the_widest_axis_and_keeps_buckets():
    tree = KDTree([(100 + i % 3, i) for i in range(11)], leaf_size=5)
    assert str(tree).splitlines() == [
        "(102, 5) cuts axis 1",
        "  less: (100, 0) (101, 1) (102, 2) and 2 more",
        "  greater: (100, 6) (101, 7) (102, 8) and 2 more",
    ]


@given(problems(), tree_options)
def test_each_point_is_held_once_and_on_its_side_of_every_cut(problem, options):
    points, _, p = problem
    tree = KDTree(points, p, **options)
    assert sorted(i for node, _ in tree.walk() for i in node.indices) == list(range(len(points)))
    for node, path in tree.walk():
        branch = tree.root
        for side in path:
            cut, values = branch.point[branch.axis], [x[branch.axis] for x in node.points]
            assert max(values) <= cut if side == "less" else min(values) >= cut
            branch = getattr(branch, side)


@pytest.mark.parametrize(
    "point",
    [
        lambda i: (2.5, -1.0),
        lambda i: (i, i),
        lambda i: (i % 2, i % 3 % 2),
        lambda i: (random.Random(i).random(), i / 100_000),
    ],
    ids=["identical", "sorted", "two-valued", "random"],
)
def test_the_tree_is_balanced_and_a_query_visits_little(point):
    points = [point(i) for i in range(100_000)]
    tree = KDTree(points)
    assert max(len(path) for _, path in tree.walk()) <= math.log2(len(points))
    assert tree.nearest(points[777], 10)[0] == (points.index(points[777]), 0.0)
    assert 10 <= len(tree.visited(points[777], 10)) < 1000


def test_cycle_takes_the_axes_in_turn_however_wide_they_are():
    tree = KDTree([(i % 2, i % 3, 10 * i) for i in range(31)], split="cycle", leaf_size=1)
    assert all(node.axis == len(path) % 3 for node, path in tree.walk() if len(path) < 4)


def test_a_constant_axis_does_not_hide_the_widest():
    assert KDTree([(5, i % 2, i) for i in range(9)], leaf_size=2).root.axis == 2


def test_nanosecond_timestamps_are_told_apart_by_floats():
    tree = KDTree([(1_790_000_000_123_456_789 + i, i % 2 / 3) for i in range(2000)])
    assert len(tree.visited((1_790_000_000_123_457_000, 0), 3)) < 100


def test_a_coordinate_too_long_to_print_is_shown_rounded():
    assert str(KDTree([[10**4500 + 1]])) == "(1.0000000000000000e+4500)"


def test_a_leafs_point_is_its_first():
    assert KDTree([(3,), (1,), (2,)]).root.point == (3,)


def test_a_cell_is_ruled_out_by_its_corner_though_each_cut_is_within_reach():
    # The corner (5, 5) is 5 from the query on each axis, and the nearest point is 6 away.
    points = [(-6, 0), (-7, 0), (-8, 0), (5, 9), (6, -9), (6, 5), (7, 6)]
    tree = KDTree(points, split="cycle", leaf_size=1)
    assert tree.nearest((0, 0)) == [(0, 6)]
    assert {5, 6}.isdisjoint(tree.visited((0, 0)))
