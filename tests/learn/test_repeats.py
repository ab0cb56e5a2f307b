"""Repeated rows, the caller's groups, and comparisons on the same splits."""

import math
import statistics
from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refknn
from refknn import KNeighborsClassifier, compare, cross_validate, hold_out, scores, select_k
from tests.learn.repeated_tables import COPIES, NATURAL, copied, misses, natural, one_hot
from tests.learn.tables import WINE, Commonest, few, respelled

ONE_NN = KNeighborsClassifier(1)
AMBIGUOUS = {"one skewed code", "product and sum"}  # These may be taken for copies.


def repeated(distinct, rows):
    """(X, y) in which a point's neighbours have the other label, so that only a copy can score."""
    return [[row % distinct] for row in range(rows)], [row % distinct % 2 for row in range(rows)]


def leaks(X, splits):
    return any({str(X[r]) for r in train} & {str(X[r]) for r in test} for train, test in splits)


def assert_the_leading_score_holds_on_fresh_rows(table, fresh):
    leading, other = misses(table, fresh)
    assert leading < min(0.2, other)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("kind", [kind for kind in NATURAL if kind not in AMBIGUOUS])
def test_the_textbook_leads_where_rows_repeat_by_nature(kind, noise):
    assert_the_leading_score_holds_on_fresh_rows(*natural(kind, 500, noise, Random(0)))


@pytest.mark.parametrize("encode", [lambda a, b: [a, math.log1p(a), b], one_hot])
def test_the_textbook_leads_in_a_balanced_experiment(encode):
    cells = [(encode(a, b), (a + b) % 2) for a, b in product(range(8), range(7))]
    assert_the_leading_score_holds_on_fresh_rows(cells * 6, cells)


@pytest.mark.parametrize("original", ["measured", "16 bits", "ratings"])
@pytest.mark.parametrize("kind", COPIES)
def test_equal_rows_stay_together_where_they_are_copies(kind, original):
    assert_the_leading_score_holds_on_fresh_rows(*copied(kind, original, 150, Random(0)))


@pytest.mark.parametrize("cv", [5, 0.3, "loo"])
def test_every_kind_of_split_gives_both_scores(cv):
    X, y = repeated(49, 196)
    result = cross_validate(ONE_NN, X, y, cv=cv)
    textbook = cross_validate(ONE_NN, X, y, cv=cv, groups=None)
    assert result[:7] == cross_validate(ONE_NN, X, y, cv=cv, groups=list(map(tuple, X)))[:7]
    assert result.alternative[:7] == textbook[:7] and textbook.alternative is None
    assert (result.repeated_rows, result.seen_rows, textbook.repeated_rows) == (147, 0, 0)
    assert result.accuracy < 0.5 and textbook.accuracy > 0.95
    assert result.headline() in repr(result) and textbook.headline() in repr(result)


@few
@given(st.integers(10, 70), st.sampled_from([2, 5, 0.3]), st.integers(0, 2**32))
def test_rows_are_equal_in_whatever_types_they_are_spelled(distinct, cv, seed):
    source = Random(seed)
    X = [[value / 2] for value in [*range(distinct), *source.choices(range(distinct), k=40)]]
    spelled, y = [[respelled(x, source)] for (x,) in X], source.choices("ab", k=len(X))
    for model in ONE_NN, Commonest():
        result = cross_validate(model, spelled, y, cv=cv, repeats=2, random_state=seed)
        both = result, result.alternative
        assert result.repeated_rows == 40
        assert {leaks(X, each.splits) for each in both} == {True, False}
        assert all(leaks(X, each.splits) == (each.seen_rows > 0) for each in both)


class Strict(Commonest):
    def predict(self, X):
        if not self.known.issuperset(X):
            raise ValueError("unknown category")
        return super().predict(X)

    def fit(self, X, y):
        self.known = set(X)
        super().fit(X, y)


@pytest.mark.parametrize(
    ("model", "X", "cv"),
    [
        (ONE_NN, repeated(4, 40)[0], 5),
        (ONE_NN, repeated(1, 40)[0], "loo"),
        (ONE_NN, repeated(1, 40)[0], 0.3),
        (KNeighborsClassifier(20), [[0]] * 30 + repeated(10, 10)[0], 5),
        (Strict(), list("abcde") * 8, 5),
    ],
)
def test_with_too_few_distinct_rows_there_is_only_the_textbook_score(model, X, cv):
    result = cross_validate(model, X, [0, 1] * 20, cv=cv)
    assert result[:7] == cross_validate(model, X, [0, 1] * 20, cv=cv, groups=None)[:7]
    assert result.alternative is None and "with an equal row in training" in repr(result)


def test_a_k_that_is_too_large_for_whole_groups_is_left_out_of_their_curve():
    selection = select_k(ONE_NN, *repeated(10, 40), [1, 36, 39], cv="loo")
    assert (selection.ks, selection.alternative.ks) == ([1, 36], [1, 36, 39])


@pytest.mark.parametrize(("rows", "is_scored_twice"), [(200, True), (201, False)])
def test_repeats_matter_from_a_hundredth_of_the_test_rows(rows, is_scored_twice):
    result = cross_validate(ONE_NN, *repeated(rows - 1, rows), cv="loo")
    assert (result.repeated_rows, result.alternative is not None) == (1, is_scored_twice)


@pytest.mark.parametrize("groups", ["auto", None])
def test_the_callers_splits_are_kept_and_say_when_a_test_row_was_seen(groups):
    X, y = repeated(4, 6)
    result = cross_validate(ONE_NN, X, y, cv=[([0, 2], [3, 4, 5])], groups=groups)
    assert (result.seen_rows, result.alternative, len(result.splits)) == (1, None, 1)
    assert "1 was tested with an equal row in training" in repr(result)
    assert select_k(ONE_NN, X, y, [1], cv=refknn.leave_one_out(6), groups=groups).seen_rows == 4


@pytest.mark.parametrize(
    "row",
    [str, lambda n: {"a": n}, lambda n: [[n], [0]], lambda n: [n, float("nan")]],
    ids=["text", "dict", "image", "missing value"],
)
def test_the_rule_holds_for_another_models_input(row):
    X, y = repeated(50, 100)
    assert not leaks(X, cross_validate(Commonest(), [row(x) for (x,) in X], y).splits)


def test_k_1_wins_on_the_wines_only_by_the_textbook():
    wine, model = refknn.read_table(WINE), KNeighborsClassifier(scale="standard")
    selection = select_k(model, wine.points, wine.labels, [1, 9])
    assert (selection.best_k, selection.alternative.best_k, selection.repeated_rows) == (9, 1, 240)
    assert "best k 9" in repr(selection) and "best k 1" in repr(selection)


@pytest.mark.parametrize(("distinct", "words"), [(50, "kept on one side"), (4, "in training")])
def test_a_comparison_gives_the_leading_score_and_says_which(distinct, words):
    X, y = repeated(distinct, 100)
    found = compare(X, y, {"one": ONE_NN})
    assert found.splits == cross_validate(ONE_NN, X, y, cv=0.3, repeats=10).splits
    assert words in str(found)


@pytest.mark.parametrize("cv", [3, 0.3, "loo"])
def test_the_callers_groups_stay_on_one_side(cv):
    X, y, groups = [[row] for row in range(30)], [0, 1] * 15, [f"p{row // 3}" for row in range(30)]
    splits = cross_validate(ONE_NN, X, y, cv=cv, groups=groups).splits
    assert not leaks(groups, splits)
    assert len(splits) == {3: 3, 0.3: 1, "loo": 10}[cv]


def test_repeated_hold_outs_are_fresh_and_begin_with_the_single_one():
    X, y = repeated(40, 40)
    tests = [split.test for split in cross_validate(ONE_NN, X, y, cv=0.3, repeats=4).splits]
    assert tests[0] == hold_out(40, test=0.3, stratify=y)[2]
    assert (len(set(map(tuple, tests))), set(map(len, tests))) == (4, {12})


def test_a_comparison_scores_every_model_on_the_same_ten_hold_outs():
    source, steps = Random(0), []
    X, y = [[source.random()] for _ in range(30)], source.choices("abc", k=30)
    models = {"one": ONE_NN, "three": KNeighborsClassifier(3)}
    found = compare(X, y, models, random_state=None, progress=lambda *step: steps.append(step))
    assert [len(split.test) for split in found.splits] == [9] * 10
    assert steps == sorted(steps) and steps[-1] == (200, 200)
    for name, model in models.items():
        by_split = []
        for train, test in found.splits:
            model.fit([X[row] for row in train], [y[row] for row in train])
            truth, queries = [y[row] for row in test], [X[row] for row in test]
            said, brier = model.predict(queries), model.predict_proba(queries)
            brier = scores.brier_score(truth, brier, model.classes_)
            by_split.append([scores.accuracy(truth, said), scores.cohen_kappa(truth, said), brier])
        spreads = [(statistics.mean(v), statistics.stdev(v), list(v)) for v in zip(*by_split)]
        assert list(found.scores[name]) == spreads
        assert f"{spreads[2][0]:.3f} ± {spreads[2][1]:.3f}" in str(found)


def test_the_chosen_k_sees_only_training_rows():
    X, y = [[row] for row in range(60)], [int(row >= 30) ^ (row % 7 == 0) for row in range(60)]
    model = refknn.ingredients()["kNN, k chosen"].fit(X[::2], y[::2])
    k = select_k(KNeighborsClassifier(), X[::2], y[::2], range(1, 8)).best_k
    assert k > 1
    assert model.predict_proba(X) == KNeighborsClassifier(k).fit(X[::2], y[::2]).predict_proba(X)
