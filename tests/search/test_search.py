"""kd-tree = linear scan = the spec, and the rules order, count, radius and self."""

import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refknn
from refknn import KDTree, LinearScan
from tests import by_spec, oracle
from tests.generators import HARD_CASES, problems, tree_options


def textbook(points, p=2):
    return KDTree(points, p, leaf_size=1, split="cycle")


@given(problems(), tree_options, st.booleans(), st.data())
def test_nearest_equals_the_spec(problem, options, ties, data):
    points, query, p = problem
    exclude = data.draw(st.sampled_from([None, *range(len(points) * (len(points) > 1))]))
    k = data.draw(st.integers(1, len(points) - (exclude is not None)))
    expected = by_spec.nearest(points, query, k, p, exclude, ties)
    assert KDTree(points, p, **options).nearest(query, k, exclude=exclude, ties=ties) == expected
    assert LinearScan(points, p).nearest(query, k, exclude=exclude, ties=ties) == expected


@given(problems(), tree_options, st.data())
def test_within_equals_the_spec(problem, options, data):
    points, query, p = problem
    edge = oracle.distance(query, data.draw(st.sampled_from(points)), p)
    radius = data.draw(st.sampled_from([edge, math.nextafter(edge, 0), 0, math.inf]))
    expected = by_spec.within(points, query, radius, p)
    assert KDTree(points, p, **options).within(query, radius) == expected
    assert LinearScan(points, p).within(query, radius) == expected


@given(problems(), tree_options, st.data())
def test_groups_equal_the_spec(problem, options, data):
    points, query, p = problem
    k = data.draw(st.integers(1, len(points)))
    groups = KDTree(points, p, **options).tied_groups(query, k)
    assert groups == by_spec.tied_groups(points, query, p)[: len(groups)]
    assert sum(map(len, groups[:-1])) < k <= sum(map(len, groups))


@given(problems(max_points=10))
def test_the_answer_for_k_is_a_prefix_of_the_next(problem):
    points, query, p = problem
    tree = KDTree(points, p, leaf_size=2)
    for k in range(1, len(points)):
        assert tree.nearest(query, k) == tree.nearest(query, k + 1)[:k]


@pytest.mark.parametrize("build", [LinearScan, KDTree, textbook])
@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case["id"])
def test_hard_case(case, build):
    index = build(case["points"], case["p"])
    if "error" in case:
        with pytest.raises(ValueError, match="k is 5; it must be from 1 to 3"):
            index.nearest(case["query"], case["k"])
        return
    if "radius" in case:
        found = index.within(case["query"], case["radius"])
    else:
        found = index.nearest(case["query"], case["k"], exclude=case.get("exclude"))
    assert found == list(zip(case["indices"], case["distances"]))


def test_a_point_is_left_out_by_index():
    points = [[3, 3], [3, 3], [4, 3]]
    assert refknn.knn(points, None, 1) == ([[0.0], [0.0], [1.0]], [[1], [0], [0]])
    assert LinearScan(points).within([3, 3], 0, exclude=0) == [(1, 0.0)]


def test_a_radius_is_rounded_like_a_distance():
    scan = LinearScan([[2**53 + 1], [2**53 + 2], [10**400]])
    assert [n.index for n in scan.within([0], 2**53 + 1)] == [0]
    assert [n.index for n in scan.within([0], 10**399)] == [0, 1, 2]


@pytest.mark.parametrize("build", [LinearScan, KDTree])
def test_an_index_pickles_and_has_a_short_repr(build):
    index = build([[i, i % 7] for i in range(500)], 1.5)
    index.note = "the caller's"
    assert index.__getstate__()["added"] == {"note": "the caller's"}
    opened = pickle.loads(pickle.dumps(index))
    assert (opened.nearest([9, 9], 5), opened.note) == (index.nearest([9, 9], 5), index.note)
    assert repr(index) == f"<{build.__name__}: 500 points in 2 dimensions, p=1.5>"


def test_one_neighbour_is_the_default():
    tree = textbook([[i] for i in range(20)])
    assert (tree.nearest([3]), tree.tied_groups([3])) == ([(3, 0)], [[3]])
    assert tree.visited([3]) == tree.visited([3], 1) != tree.visited([3], 2)


def test_a_scan_without_the_va_file_measures_every_point():
    scan = LinearScan([[i] for i in range(400)], sieve=False)
    assert scan.visited([0]) == list(range(400))
