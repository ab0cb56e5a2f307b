from random import Random

import pytest

from refknn import folds, hold_out, leave_one_out, testing
from tests.testing.tasks.split_mutants import MUTANTS, N


@pytest.mark.parametrize(
    "splits",
    [
        folds(6, 3),
        folds(6, 4, repeats=3),
        leave_one_out(6),
        [([0, 0, 1, 2], [3.0, 4.0, 5.0]), (range(3, 6), (0, 1, 2))],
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
        ([([1], [0]), ([0], [1, 2])], "partial", "splits[0] trains on only 1 of the 2 rows"),
        ([([0], [1, 2]), ([1], [0, 2]), ([2], [0, 1])], "swapped", "tests more rows than"),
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
    lenient = testing.check_splits(3, splits, hold_out=True, partial_training=True)
    assert bool(lenient) == (kind in ("uneven", "partial", "swapped"))


@pytest.mark.parametrize(
    ("splits", "changes"),
    [
        ([([1, 2], [0])], {"hold_out": True}),
        ([([1, 2], [3]), ([3], [1, 2])], {"index_base": 1}),
        ([([1, 2], [3])], {"index_base": 1, "hold_out": True}),
        ([([1], [0]), ([0], [1, 2])], {"partial_training": True}),
        ([([1, 2], [0])] * 3, {}),
    ],
)
def test_the_changes_are_the_options_that_pass(splits, changes):
    lazy = (map(iter, pair) for pair in splits)
    assert testing.check_splits(3, lazy).changes == changes
    assert bool(testing.check_splits(3, splits, **changes)) == bool(changes)


def test_swapped_sides_are_named_and_no_option_is_offered():
    report = testing.check_splits(6, [(test, train) for train, test in folds(6, 3)])
    assert report.diagnosis == "passes with the two sides swapped (training rows come first)"
    assert not report.changes


@pytest.mark.parametrize("name", MUTANTS)
def test_a_mutant_is_caught(name):
    splits, options = MUTANTS[name]
    assert testing.check_splits(N, splits, **options).verdict == "fail"


@pytest.mark.parametrize("seed", range(20))
def test_our_own_splits_keep_groups_together_and_classes_even(seed):
    random = Random(seed)
    labels, groups = random.choices("abc", [9, 3, 1], k=60), random.choices(range(20), k=60)
    for grouping in None, groups:
        splits = folds(60, 2 + seed % 5, stratify=labels, groups=grouping, repeats=2)
        assert testing.check_splits(60, splits, labels=labels, groups=grouping)
    train, _, test = hold_out(60, validation=0.2, stratify=labels, random_state=seed)
    assert testing.check_splits(60, [(train, test)], labels=labels, hold_out=True)


def test_a_class_must_be_as_even_as_its_groups_allow():
    splits, labels = [([2, 3], [0, 1]), ([0, 1], [2, 3])], list("aabb")
    assert testing.check_splits(4, splits, labels=labels, groups=list("xxyy"))
    for groups in None, list("wxyz"):
        first = testing.check_splits(4, splits, labels=labels, groups=groups).findings[0]
        assert (
            first.message
            == "splits[0] tests 2 of the 2 rows of class 'a'; its share would be about 1.0"
        )


@pytest.mark.parametrize("name", ["groups", "labels"])
def test_each_row_needs_a_group_or_a_label(name):
    with pytest.raises(ValueError, match=f"{name} has 2 labels for 3 rows"):
        testing.check_splits(3, leave_one_out(3), **{name: [0, 1]})


def test_the_sides_of_a_split_may_be_sets():
    assert testing.check_splits(3, [({1, 2}, {0}), ({0}, frozenset({1, 2}))])
    assert testing.check_splits(3, [({0, 1, 2}, {0})]).findings[0].kind == "leak"
