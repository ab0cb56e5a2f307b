"""The rules folds and draws."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import ExNRuleClassifier, folds, hold_out, leave_one_out
from refknn.learn.splits import Split
from refknn.spec import cross_validation as spec

label_lists = st.lists(st.sampled_from("aaabbc"), min_size=2, max_size=30)
seeds = st.integers(0, 2**40)


def held_out(splits):
    return [split.test for split in splits]


@given(label_lists, st.booleans(), st.booleans(), seeds, st.data())
def test_folds_partition_the_rows_evenly_and_training_rows_keep_their_order(
    y, by_class, shuffle, seed, data
):
    rows, count = list(range(len(y))), data.draw(st.integers(2, len(y)))
    stratify = y if by_class else None
    splits = folds(len(y), count, stratify=stratify, shuffle=shuffle, random_state=seed)
    sizes = [len(split.test) for split in splits]
    assert len(splits) == count
    assert sorted(row for split in splits for row in split.test) == rows
    assert max(sizes) - min(sizes) <= 1
    for train, test in splits:
        assert train == [row for row in rows if row not in test]
    assert [split.train_size for split in splits] == [len(y) - size for size in sizes]


@given(label_lists, seeds, st.data())
def test_stratified_folds_spread_each_class_evenly_however_rare_and_whatever_its_name(
    y, seed, data
):
    count = data.draw(st.integers(2, len(y)))
    tests = held_out(folds(len(y), count, stratify=y, random_state=seed))
    for label in y:
        parts = [sum(y[row] == label for row in test) for test in tests]
        assert max(parts) - min(parts) <= 1
    renamed = [-ord(label) for label in y]
    assert held_out(folds(len(y), count, stratify=renamed, random_state=seed)) == tests


@given(label_lists, st.sampled_from([None, 4, 12, 10**6]), st.booleans(), seeds, st.data())
def test_folds_and_hold_outs_equal_the_spec(y, names, by_class, seed, data):
    groups = names and [0, 1, *Random(seed).choices(range(names), k=len(y) - 2)]
    n, units, labels = len(y), len(set(groups or range(len(y)))), y if by_class else None
    count, random = data.draw(st.integers(2, units)), Random(seed).random
    options = {"stratify": labels, "groups": groups, "random_state": seed}
    expected = [split for _ in range(2) for split in spec.k_fold(n, count, random, labels, groups)]
    assert folds(n, count, repeats=2, **options) == expected
    expected = spec.hold_out(n, 0, 0.4, Random(seed).random, labels, groups)
    assert hold_out(n, test=0.4, **options) == expected


@given(st.lists(st.integers(1, 30), min_size=4, max_size=20), seeds)
def test_no_group_could_move_to_make_the_folds_more_even(sizes, seed):
    groups = [name for name, size in enumerate(sizes) for _ in range(size)]
    tests = held_out(folds(len(groups), 4, groups=groups, random_state=seed))
    assert sum(len({groups[row] for row in test}) for test in tests) == len(sizes)
    for test in tests:
        assert len(test) - min(map(len, tests)) <= min(sizes[groups[row]] for row in test)


@pytest.mark.parametrize("rare_rows", [1, 20], ids=["in mixed groups", "in groups of their own"])
def test_every_fold_of_groups_has_the_rare_class(rare_rows):
    for seed in range(20):
        source = Random(seed)
        rows = [
            (group, left) for group in range(50) for left in range(source.randint(1, 20), 0, -1)
        ]
        groups, y = [group for group, _ in rows], [g < 8 and left <= rare_rows for g, left in rows]
        for test in held_out(folds(len(y), 5, stratify=y, groups=groups, random_state=seed)):
            assert any(y[row] for row in test) and 0.15 < len(test) / len(y) < 0.25


def test_repeats_give_other_folds_even_if_all_group_sizes_differ():
    groups = [size for size in range(1, 31) for _ in range(size)]
    tests = held_out(folds(len(groups), 5, groups=groups, repeats=10))
    assert len(set(map(tuple, tests))) == 50


def test_equal_splits_compare_equal():
    assert folds(9, 3) == folds(9, 3) != folds(9, 3, random_state=1)
    assert len({Split(3, [0]), Split(3, [0], [1, 2]), Split(4, [0]), Split(3, [0], [1])}) == 3


def test_repeats_are_fresh_partitions_that_begin_with_the_single_one():
    tests = held_out(folds(20, 4, repeats=3))
    assert tests[:4] == held_out(folds(20, 4))
    assert len(set(map(tuple, tests))) == 12
    assert Counter(row for test in tests for row in test) == dict.fromkeys(range(20), 3)


def test_leave_one_out_holds_out_each_row_in_turn():
    assert list(map(tuple, leave_one_out(3))) == [([1, 2], [0]), ([0, 2], [1]), ([0, 1], [2])]
    assert repr(leave_one_out(3)[0]) == "Split(train=[1, 2], test=[0])"


@given(st.lists(st.sampled_from("aaabbc"), min_size=10, max_size=60), seeds)
def test_hold_out_divides_the_rows_in_the_given_fractions_class_by_class(y, seed):
    train, validation, test = hold_out(
        len(y), test=0.25, validation=0.125, stratify=y, random_state=seed
    )
    assert sorted(train + validation + test) == list(range(len(y)))
    assert (len(validation), len(test)) == (round(len(y) / 8), round(len(y) / 4))
    for part in train, validation, test:
        assert part == sorted(part)
        for label, count in Counter(y).items():
            assert abs(sum(y[row] == label for row in part) - count * len(part) / len(y)) < 2


def test_a_seed_gives_the_same_draws_and_folds_on_every_python():
    X, y = [[row] * 5 for row in range(6)], list("aabbbc")
    assert ExNRuleClassifier(n_estimators=2).fit(X, y).draws_ == [
        ([5, 4, 2, 1, 3, 2], [1, 2]),
        ([3, 1, 4, 3, 1, 5], [3, 4]),
    ]
    assert ExNRuleClassifier(n_estimators=1, random_state=2**40).fit(X, y).draws_ == [
        ([0, 4, 2, 2, 3, 0], [2, 4])
    ]
    assert held_out(folds(10, 3)) == [[0, 2, 3, 9], [1, 7, 8], [4, 5, 6]]
    assert held_out(folds(10, 3, random_state=1)) == [[1, 3, 6, 9], [2, 5, 8], [0, 4, 7]]
    assert held_out(folds(10, 3, stratify=list("bbbbbaaaac"))) == [
        [1, 3, 5, 9],
        [0, 2, 8],
        [4, 6, 7],
    ]
    assert hold_out(10, test=0.3, validation=0.2) == ([0, 2, 3, 8, 9], [1, 5], [4, 6, 7])


@given(seeds)
def test_draws_and_folds_follow_from_the_seeds_fractions_as_the_manual_says(seed):
    fraction = Random(seed).random
    model = ExNRuleClassifier(n_estimators=2, random_state=seed).fit([[0] * 5] * 7, [0] * 7)
    for rows, features in model.draws_:
        assert rows == [int(fraction() * 7) for _ in range(7)]
        assert features == sorted(a for _, a in sorted((fraction(), a) for a in range(5))[:2])
    fraction = Random(seed).random
    deck = [row for _, row in sorted((fraction(), row) for row in range(7))]
    assert held_out(folds(7, 2, random_state=seed)) == [sorted(deck[::2]), sorted(deck[1::2])]


def test_the_seed_none_gives_fresh_folds():
    assert held_out(folds(200, random_state=None)) != held_out(folds(200, random_state=None))
