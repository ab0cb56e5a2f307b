"""The rules folds and draws."""

from collections import Counter
from random import Random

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


@given(label_lists, st.sampled_from([4, 12, 10**6]), seeds, st.data())
def test_folds_equal_the_spec_and_are_as_even_as_their_groups_allow(y, names, seed, data):
    source = Random(seed)
    groups = [0, 1, *source.choices(range(names), k=len(y) - 2)]
    count = data.draw(st.integers(2, len(set(groups))))
    tests = held_out(folds(len(y), count, stratify=y, groups=groups, random_state=seed))
    deck = spec.stratified(spec.shuffled(spec.grouped(groups), Random(seed).random), y)
    assert tests == spec.folds(deck, count)
    assert sum(len({groups[row] for row in test}) for test in tests) == len(set(groups))
    # Moving any one group from the largest fold to the smallest would not make them more even.
    largest, smallest = max(tests, key=len), min(tests, key=len)
    assert len(largest) - len(smallest) <= min(groups.count(groups[row]) for row in largest)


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
