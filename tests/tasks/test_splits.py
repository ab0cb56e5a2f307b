import pytest

from refknn import folds, leave_one_out, testing


@pytest.mark.parametrize(
    "splits",
    [
        folds(6, 3),
        folds(6, 4, repeats=3),
        leave_one_out(6),
        [([0, 0, 1], [3.0, 4.0, 5.0]), (range(3, 6), (0, 1, 2))],
    ],
)
def test_fair_splits_pass(splits):
    assert testing.check_splits(6, iter(splits)).verdict == "pass"


@pytest.mark.parametrize(
    ("splits", "kind", "words"),
    [
        ([([1, 2], [0])] * 3, "uneven", "2 of 3 rows are never tested"),
        ([([1, 2], [0]), ([0], [1, 2, 2])], "uneven", "row 2 is tested 2 times, and row 0 1 time"),
        ([([1, 2], [0]), ([0, 2], [1, 2])], "leak", "splits[1] both trains and tests on row 2"),
        ([([], [0, 1, 2])], "shape", "no row to train on"),
        ([([0, 1, 2], [])], "shape", "no row to test"),
        ([], "shape", "no splits"),
        (None, "shape", "splits is None"),
        ([([0], [1], [2])], "shape", "3 parts"),
        ([([1, 2], 0)], "shape", "splits[0][1] is 0"),
        ([([0, 1], [-1])], "index", "-1, which is not a row from 0 to 2"),
        ([([True, True, False], [False, False, True])], "index", "True"),
    ],
)
def test_unfair_splits_fail(splits, kind, words):
    report = testing.check_splits(3, splits)
    assert (report.verdict, report.findings[0].kind) == ("fail", kind)
    assert words in str(report)
    assert bool(testing.check_splits(3, splits, hold_out=True)) == (kind == "uneven")


def test_a_diagnosis_names_the_option_that_passes():
    assert "hold_out=True" in testing.check_splits(3, [([1, 2], [0])]).diagnosis
    from_one = [([1], [2]), ([2], [1])]
    assert "index_base=1" in testing.check_splits(2, from_one).diagnosis
    assert testing.check_splits(2, from_one, index_base=1)
