"""The records rule, the caller's groups, and comparisons on the same splits."""

import math
import statistics
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refknn
from refknn import KNeighborsClassifier, compare, cross_validate, folds, hold_out, scores, select_k
from tests.learning.tables import few, respelled
from tests.learning.test_cross_validation import Commonest
from tests.learning.test_exnrule import WINE

ONE_NN = KNeighborsClassifier(1)


def repeated(distinct, rows):
    """(X, y) in which a point's neighbours have the other label, so that only a copy can score."""
    return [[row % distinct] for row in range(rows)], [row % distinct % 2 for row in range(rows)]


def leaks(X, splits):
    return any({str(X[r]) for r in train} & {str(X[r]) for r in test} for train, test in splits)


@few
@given(st.integers(50, 70), st.sampled_from([2, 5, 0.3]), st.integers(0, 2**32))
def test_equal_rows_stay_on_one_side_in_whatever_types_they_are_spelled(distinct, cv, seed):
    source = Random(seed)
    X = [[value / 2] for value in [*range(distinct), *source.choices(range(distinct), k=40)]]
    spelled, y = [[respelled(x, source)] for (x,) in X], source.choices("ab", k=len(X))
    for model in ONE_NN, Commonest():
        result = cross_validate(model, spelled, y, cv=cv, repeats=2, random_state=seed)
        assert result == cross_validate(model, X, y, cv=cv, repeats=2, random_state=seed)
        assert result.repeated_rows == 40 and not leaks(X, result.splits)


@pytest.mark.parametrize(
    ("distinct", "rows", "cv", "applies"),
    [
        (50, 100, 5, True),
        (49, 98, 5, False),
        (50, 500, 5, True),
        (50, 501, 5, False),
        (50, 100, 50, True),
        (50, 100, 51, False),
        (50, 100, "loo", False),
        (50, 100, folds(100), False),
    ],
)
def test_few_distinct_rows_leave_one_out_and_the_callers_splits_are_exempt(
    distinct, rows, cv, applies
):
    X, y = repeated(distinct, rows)
    result = cross_validate(ONE_NN, X, y, cv=cv)
    assert leaks(X, result.splits) != applies
    assert result.repeated_rows == (rows - distinct) * applies
    assert (f"{rows - distinct} rows repeat" in repr(result)) == applies
    assert applies or result == cross_validate(ONE_NN, X, y, cv=cv, groups=None)


@pytest.mark.parametrize(
    "row",
    [str, lambda n: {"a": n}, lambda n: [[n], [0]], lambda n: [n, float("nan")]],
    ids=["text", "dict", "image", "missing value"],
)
def test_the_rule_holds_for_another_models_input(row):
    X, y = repeated(50, 100)
    assert not leaks(X, cross_validate(Commonest(), [row(x) for (x,) in X], y).splits)


def test_k_1_no_longer_wins_on_the_wines_by_looking_up_their_repeats():
    wine, model = refknn.read_table(WINE), KNeighborsClassifier(scale="standard")
    selection = select_k(model, wine.points, wine.labels, [1, 9])
    assert (selection.best_k, selection.repeated_rows) == (9, 240)
    assert math.isclose(selection.validation_errors[0], 0.49, abs_tol=0.02)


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
