"""Each score, against values worked out by hand."""

import math
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from refknn import scores
from refknn.spec import cross_validation as spec
from tests.generators import spellings

# Two judges: 20 yes-yes, 5 yes-no, 10 no-yes and 15 no-no.
TRUTH = ["yes"] * 25 + ["no"] * 25
SAID = ["yes"] * 20 + ["no"] * 5 + ["yes"] * 10 + ["no"] * 15


def test_accuracy_and_zero_one_loss_are_each_rounded_once():
    assert scores.accuracy(TRUTH, SAID) == 0.7
    assert scores.zero_one_loss(TRUTH, SAID) == 0.3 != 1 - 0.7


def test_the_confusion_matrix_is_indexed_by_truth_and_then_prediction():
    matrix = scores.confusion_matrix(TRUTH, SAID)
    assert matrix == {"no": {"no": 15, "yes": 10}, "yes": {"no": 5, "yes": 20}}
    assert list(matrix) == list(matrix["yes"]) == ["no", "yes"]


def test_the_confusion_matrix_includes_labels_that_are_only_predicted():
    assert scores.confusion_matrix([1], [None]) == {1: {1: 0, None: 1}, None: {1: 0, None: 0}}


def test_kappa_is_agreement_beyond_chance():
    assert scores.cohen_kappa(TRUTH, SAID) == 0.4  # (0.7 - 0.5) / (1 - 0.5)
    assert scores.cohen_kappa(list("aabc"), list("abbb")) == 3 / 11  # (8 - 5) / (16 - 5)
    assert scores.cohen_kappa(TRUTH, ["yes"] * 50) == 0
    assert scores.cohen_kappa([0, 1], [1, 0]) == -1
    assert scores.cohen_kappa([7, 7], [7, 7]) == 1


def test_the_brier_score_sums_over_classes_and_averages_over_rows():
    rows = [[0.5, 0.25, 0.25], [1, 0, 0]]
    assert scores.brier_score(["c", "b"], rows, list("cab")) == (3 / 8 + 2) / 2
    assert scores.brier_score(["a", "unseen"], [[1], [1]], ["a"]) == 1


values = st.sampled_from([0, -3, 0.1, 5e-324, 1e150, Fraction(1, 3), 2**60 + 1])
spelled = values.map(spellings).flatmap(st.sampled_from)


@given(st.lists(st.tuples(spelled, spelled), min_size=1, max_size=5))
def test_the_losses_equal_the_spec_in_whatever_types_the_values_are_spelled(pairs):
    exact = [list(map(Fraction, column)) for column in zip(*pairs)]
    assert scores.squared_error(*zip(*pairs)) == float(spec.squared_error(*exact))
    for score in scores.accuracy, scores.cohen_kappa, scores.r_squared:
        assert score(*zip(*pairs)) == score(*exact)


def test_squared_error_is_exact():
    assert scores.squared_error([1, 2, 3], [1, 4, 0]) == 13 / 3
    assert scores.squared_error([2**60 + 1], [2**60]) == 1
    assert scores.squared_error([Fraction(1, 3)], [0]) == 1 / 9
    assert scores.squared_error([1e300], [-1e300]) == math.inf


def test_r_squared_is_the_share_of_variance_explained():
    assert scores.r_squared([1, 2, 3], [1, 2, 4]) == 0.5
    assert scores.r_squared([1, 2, 3], [3, 2, 1]) == -3
    assert (scores.r_squared([2, 2], [2, 2]), scores.r_squared([2, 2], [2, 3])) == (1, 0)
