"""Votes: weights and their rounding, and the reports."""

import math

import pytest

import refknn
from refknn.testing import check_labels
from refknn.testing.checks.predictions import callers_weight

COARSE = {"dtype": "float32", "formula": "expansion"}


def verdicts(xs, labels, k, query=0, **options):
    """The verdict on each label, by its first letter."""
    question = [[x] for x in xs], list(labels), [[query]], k
    reports = (check_labels(*question, [label], **options) for label in sorted(set(labels)))
    return "".join(report.verdict[0] for report in reports)


def test_weights_tie_exactly():
    assert verdicts([6, 10, 15], "abb", 3, weights="distance", dtype="exact") == "pp"
    assert verdicts([6, 10, 15 + 2**-49], "abb", 3, weights="distance", dtype="exact") == "pf"
    assert verdicts([6, 10, 15 + 2**-49], "abb", 3, weights="distance") == "pp"
    assert verdicts([6, 10, 15 + 1e-12], "abb", 3, weights="distance") == "pf"


@pytest.mark.parametrize(("units", "expected"), [(15, "pp"), (17, "pf")])
def test_weights_are_rounded_by_the_documented_amount(units, expected):
    def weights(distance):
        return 1 + units * 2**-24 if distance < 1.5 else 1 / 2

    assert verdicts([1, 2, 3], "abb", 3, weights=weights, dtype="float32") == expected


def test_a_vote_that_is_lost_by_over_one_percent_is_at_best_inconclusive():
    def weights(distance):
        return 1.02 if distance < 1.5 else 1

    assert verdicts([1, 2], "ab", 2, weights=weights, dtype="bfloat16") == "pi"


def test_counting_does_not_round():
    xs = [1] * 101 + [2] * 100
    assert verdicts(xs, "a" * 101 + "b" * 100, 201, dtype="bfloat16") == "pf"


@pytest.mark.parametrize(("far", "expected"), [(1009, "pp"), (1011, "pi"), (9000, "pf")])
def test_an_excused_error_over_one_percent_is_inconclusive(far, expected):
    xs = [10**6 + 1000, 10**6 + far, 10**6 + 50_000]
    assert verdicts(xs, "abc", 1, 10**6, **COARSE) == expected + "f"


def test_an_excused_neighbour_that_is_no_better_than_any_other_is_inconclusive():
    assert verdicts([10**6 + 1000, 10**6 + 1009], "ab", 1, 10**6, **COARSE) == "pi"


def test_points_at_zero_vote_alone():
    assert verdicts([0, 1e-3, 1e-3], "abb", 3, weights="distance") == "pf"
    assert verdicts([0, 0, 0, 1], "abbc", 4, weights="distance") == "fpf"
    assert verdicts([1000, 1000.25], "ab", 2, 1000, weights="distance", **COARSE) == "pi"


def test_refknn_may_share_a_seat_that_no_choice_shares():
    xs, labels = [1, 1.01, -1.01, 60, -60], "abcbc"
    model = refknn.KNeighborsClassifier(4, weights="distance").fit([[x] for x in xs], list(labels))
    assert model.predict([[0]]) == ["a"]
    assert verdicts(xs, labels, 4, weights="distance", dtype="exact") == "ppp"


def test_a_weight_function_may_break_down_inside_a_interval():
    xs = [1000.25, 1000.5]
    assert verdicts(xs, "ab", 2, 1000, weights=lambda d: 1 / d**2, **COARSE) == "pi"
    for weights in (lambda d: math.sqrt(1 - d)), (lambda d: 1 - d), (lambda d: (1 - d) ** 0.5):
        assert verdicts([1, -1, 0.5, -0.5, 0.5], "aabcc", 4, weights=weights) == "ffp"
        assert verdicts([1, 0.5, 9], "abc", 2, weights=weights) == "fpf"


def test_a_weight_that_breaks_down_is_unbounded_nearer_and_zero_elsewhere():
    for rule in (lambda d: None), (lambda d: 1 / 0):
        assert callers_weight(rule, 0.5, 1.0) > 2**2000
        assert callers_weight(rule, 1.0, 1.0) == callers_weight(rule, 2.0, 1.0) == 0
    assert callers_weight(lambda d: 1 - d, 2.0, 1.0) == 0


def test_a_copy_may_take_a_seat_but_only_from_a_point_as_far():
    assert verdicts([1, 2, 2, 2, 2], "abbbc", 2, dtype="exact") == "ppp"
    assert verdicts([1, 1, 2, 2, 2], "aabcc", 3, dtype="exact") == "pff"
    assert verdicts([2**60, 2**60, 2**60 + 1, 2**60 + 1], "aabb", 3, dtype="exact") == "pf"


def test_each_point_is_left_out_of_its_own_vote():
    points, labels = [[0], [0], [5]], list("abc")
    assert check_labels(points, labels, None, 1, list("bab"))
    assert [f.query for f in check_labels(points, labels, None, 1, list("aac")).findings] == [0, 2]
    assert len(check_labels([[0], [0], [0], [5]], list("aaab"), None, 2, ["b"] * 4).findings) == 4


def test_the_report():
    assert str(check_labels([[1], [4], [5]], list("abb"), [[0]], 3, ["a"])) == (
        "fail: 1 of 1 query wrong (p=2, float64, direct formula)\n"
        "query 0 = [0]: 'a' cannot win; the votes are {'b': 2, 'a': 1}\n"
        "  returned  label ['a']\n"
        "  right     label ['b'], neighbours' labels ['a', 'b', 'b'], indices [0, 1, 2], "
        "distances [1.0, 4.0, 5.0]\n"
        "diagnosis: passes with distance weights (weights='distance')"
    )
    for weights in "distance", lambda d: 1 / d:
        report = check_labels([[1], [4], [5]], list("abb"), [[0]], 3, ["b"], weights=weights)
        assert report.findings[0].kind == "vote"
        assert report.findings[0].message == "'b' cannot win; the votes are {'a': 1, 'b': 0.45}"
        assert report.diagnosis == "passes with uniform weights (weights='uniform')"


def message(xs, k, predictions, query=0, **options):
    report = check_labels([[x] for x in xs], range(len(xs)), [[query]], k, predictions, **options)
    return report.findings[0].kind, report.findings[0].message


def test_the_messages():
    votes = "the votes are {0: 1, 1: 1, 2: 1, 3: 1, 4: 1"
    assert message(range(6), 5, ["0"]) == ("vote", f"'0' is not among the labels; {votes}}}")
    assert message(range(6), 6, [[0]]) == ("vote", f"[0] is not among the labels; {votes}, ...}}")
    assert message([5e-324, 1], 1, [1], weights="distance")[1].endswith("{0: inf}")
    assert message([1000.25, 1000.5], 1, [1], 1000, **COARSE) == (
        "coarse",
        "1 needs an error of over 1%, which rounding could explain; the votes are {0: 1}",
    )
    assert message([0], 1, [0, 0]) == ("shape", "2 predictions came for 1 query")
    assert message([0], 1, 0) == ("shape", "predictions is 0; it must be a sequence of labels")
