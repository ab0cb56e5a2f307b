"""The spec's rules for votes, chains and cross-validation, on examples to check by eye."""

from fractions import Fraction

import pytest

from refknn.spec import cross_validation, exnrule, knn, linear_scan
from refknn.spec.distances import lp

L2 = lp(2)


def drawing(*numbers):
    """A `random` that gives these numbers."""
    return iter(numbers).__next__


def test_weights_are_uniform_by_default_and_may_be_a_function():
    points, half = [[4], [1], [-4]], Fraction(1, 2)
    assert knn.votes(points, [0], 2, L2) == {1: 1, 0: half, 2: half}
    assert knn.votes(points, [0], 2, L2, lambda d: 10 - d) == {1: 9, 0: 3, 2: 3}
    assert knn.classify([[1], [5], [6]], "abb", [0], 3, L2) == "b"


def test_features_are_centred_and_scaled():
    assert knn.centre_and_spread([2, 4, 4, 4, 5, 5, 7, 9], "standard") == (5, 2)
    assert knn.centre_and_spread([4, 2, 9], "minmax") == (2, 7)
    assert knn.centre_and_spread([3, 3], "standard") == (3, 1)
    assert knn.centre_and_spread([3, 3], "minmax") == (3, 1)
    assert knn.scaled([2, 9], 5, 2) == [-1.5, 2]


def test_a_chain_ends_after_k_links_or_with_the_points():
    points, member = [[1], [-2], [3], [5]], ([3, 2, 1, 0], [0])
    assert exnrule.chain(points, [0], 9, L2) == [0, 2, 3, 1]
    assert exnrule.member_chain(points, [0], 2, L2, member) == [0, 2]
    assert exnrule.member_chain(points, [0], 2, L2, member, linear_scan.nearest) == [0, 1]
    assert [exnrule.classify(points, "abbb", [0], k, L2, [member]) for k in (1, 3)] == ["a", "b"]


def test_a_tied_majority_goes_to_the_first_label_or_the_lowest():
    assert (exnrule.majority("cbaab"), exnrule.majority("cbaab", "lowest")) == ("b", "a")


def test_a_member_draws_its_rows_and_then_its_features():
    numbers = 0.9, 0.0, 0.7, *(0.5, 0.3, 0.9, 0.8, 0.2, 0.7, 0.1)
    assert exnrule.draw_member([4, 6, 8], 7, drawing(*numbers)) == ([8, 4, 8], [1, 4, 6])
    assert exnrule.draw_member([4, 6, 8], 7, drawing(*numbers), 1) == ([8, 4, 8], [6])


def test_losses_and_the_best_k():
    assert cross_validation.zero_one_loss("abc", "abb") == Fraction(1, 3)
    assert cross_validation.squared_error([1, 5], [4, 5.5]) == Fraction(37, 8)
    assert cross_validation.best_k({1: 0.5, 7: 0.25, 3: 0.25}) == 3


@pytest.mark.parametrize(
    ("distinct", "rows", "count", "groups"),
    [
        (50, 51, 5, 50),
        (49, 51, 5, 51),
        (60, 600, 5, 60),
        (60, 601, 5, 601),
        (50, 60, 50, 50),
        (50, 60, 51, 60),
    ],
)
def test_equal_rows_stay_together_if_enough_rows_are_distinct(distinct, rows, count, groups):
    points = [[row % distinct] for row in range(rows)]
    assert len(cross_validation.records(points, count)) == groups


def test_groups_are_shuffled_stratified_and_dealt():
    deck = cross_validation.grouped("xyzzwz")
    assert deck == [[0], [1], [2, 3, 5], [4]]
    deck = cross_validation.shuffled(deck, drawing(0.9, 0.5, 0.7, 0.1))
    assert deck == [[4], [1], [2, 3, 5], [0]]
    assert cross_validation.stratified(deck, "bababa") == [[4], [2, 3, 5], [0], [1]]
    assert cross_validation.folds(deck, 2) == [[2, 3, 5], [0, 1, 4]]
    assert cross_validation.folds([[1], [2, 3], [0, 4, 5]], 2) == [[0, 4, 5], [1, 2, 3]]
