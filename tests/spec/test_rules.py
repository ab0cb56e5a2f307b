"""Each of the spec's rules on an example that can be checked by eye."""

import math
from fractions import Fraction

from refknn.spec import cross_validation, exnrule, kdtree, knn, linear_scan
from refknn.spec.distances import lp

L2 = lp(2)


def test_ties_go_to_the_lower_index_and_there_is_no_padding():
    points = [[3], [1], [-1], [1]]
    assert linear_scan.nearest(points, [0], 2, L2) == [1, 2]
    assert linear_scan.nearest(points, [0], 1, L2, ties=True) == [1, 2, 3]
    assert linear_scan.nearest(points, [0], 3, L2, among=[3, 0]) == [3, 0]
    assert linear_scan.nearest(points, [0], 3, L2, among=[], ties=True) == []
    assert linear_scan.first(1, {4: 0, 2: 0}) == [2]
    assert linear_scan.nearest_others(points, 1, 2, L2) == [3, 0]


def test_a_reported_distance_used_as_a_radius_finds_its_point():
    points = [[1, 1, 1], [2, 0, 0], [0, 0, 1]]
    assert L2([0, 0, 0], points[0]) > math.sqrt(3)
    assert linear_scan.within(points, [0, 0, 0], math.sqrt(3), L2) == [2, 0]
    assert linear_scan.within(points, [0, 0, 0], 10**400, L2, among=[1]) == [1]


def test_the_kdtree_crosses_a_cut_for_a_tie_but_skips_what_is_too_far():
    assert kdtree.nearest(kdtree.build([[1], [1], [1]]), [2], 1, L2) == [0]
    measured = []
    tree = kdtree.build([[x, x * 7 % 32] for x in range(127)])
    assert kdtree.nearest(tree, [0, 0], 1, lambda x, y: measured.append(y) or L2(x, y)) == [0]
    assert len(measured) == 2 * 7  # one point and one cut on each level


def test_the_kdtree_cuts_each_axis_in_turn_and_searches_the_querys_side_first():
    tree = kdtree.build([[x, x, x] for x in range(15)])
    nodes = tree, tree.left, tree.left.left, tree.left.left.left
    assert [node.axis for node in nodes] == [0, 1, 2, 0]
    measured = []
    assert kdtree.nearest(tree, [14] * 3, 1, lambda x, y: measured.append(y) or L2(x, y)) == [14]
    assert len(measured) == 2 * 4


def test_the_kdtree_crosses_a_cut_that_is_nearer_than_the_kth_distance():
    assert kdtree.nearest(kdtree.build([[0, 90], [10, 90], [11, 0]]), [5, 0], 1, L2) == [2]


def test_seats_weights_and_the_winner():
    groups, third = [[7], [1, 4, 5], [0]], Fraction(1, 3)
    assert knn.seats(groups, 2) == {7: 1, 1: third, 4: third, 5: third}
    assert knn.seats(groups, 3, "index") == {7: 1, 1: 1, 4: 1}
    assert knn.seats(groups, 4) == {7: 1, 1: 1, 4: 1, 5: 1}
    assert knn.weights_of([0.5, 2.0, math.inf], "distance") == [2, Fraction(1, 2), 0]
    assert knn.weights_of([0.0, 0.0, 2.0], "distance") == [1, 1, 0]
    assert knn.weights_of([math.inf] * 2, "distance") == [1, 1]
    totals = knn.tally([("c", 1), ("b", 1), ("a", 2), ("b", 1)])
    assert (knn.winner(totals), knn.winner(totals, "lowest")) == ("b", "a")
    assert knn.probabilities(totals) == {"c": 0.2, "b": 0.4, "a": 0.4}
    assert knn.regress([[1], [3]], [10, 30], [0], 2, L2, "distance") == 15


def test_a_members_ties_go_by_position_in_its_sample():
    points, labels = [[1, 9], [1, 0], [5, 0]], ["a", "b", "c"]
    member = [2, 1, 0, 1], [0]
    assert exnrule.member_chain(points, [0, 9], 4, L2, member) == [1, 0, 1, 2]
    assert exnrule.classify(points, labels, [0, 9], 2, L2, [member, ([0, 1], [0, 1])]) == "b"


def test_a_distance_may_be_any_function_of_two_points():
    def edits(a, b):
        if not (a and b):
            return len(a + b)
        changed = edits(a[1:], b[1:]) + (a[0] != b[0])
        return min(changed, edits(a[1:], b) + 1, edits(a, b[1:]) + 1)

    def predict(words, labels, query):
        return knn.classify(words, labels, query, 1, edits)

    words, labels = ["cart", "dog", "card", "cord", "dig"], "cdccd"
    assert linear_scan.nearest(words, "cat", 2, edits) == [0, 2]
    assert exnrule.chain(words, "cat", 3, edits) == [0, 2, 3]
    assert cross_validation.error(predict, words, labels, cross_validation.leave_one_out(5)) == 0
