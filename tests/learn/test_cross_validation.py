"""Cross-validation, with every shortcut on, equals the spec's refit loop."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from random import Random
from statistics import mean
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import (
    ExNRuleClassifier,
    KNeighborsClassifier,
    KNeighborsRegressor,
    cross_validate,
    folds,
    leave_one_out,
    select_k,
)
from refknn.learn.knn import KNeighbors
from refknn.learn.neighborhoods import Neighborhood
from refknn.learn.splits import Split
from refknn.spec import cross_validation as spec
from tests.learn.tables import LABELS, TARGETS, Commonest, few, knn_options, tables, vote_ties

_source = Random(0)
X = [[_source.randrange(4), _source.randrange(4)] for _ in range(30)]
Y = [_source.randrange(3) for _ in X]


class Average(Commonest):
    summary = staticmethod(mean)


def refit(model, X, y, train, test, **changes):
    fresh = type(model)(**model.get_params() | changes)
    fresh.fit([X[row] for row in train], [y[row] for row in train])
    return fresh.predict([X[row] for row in test])


def refit_error(model, X, y, splits, **changes):
    """The exact pooled loss."""
    fresh = type(model)(**model.get_params() | changes)
    loss = spec.squared_error if isinstance(model, KNeighborsRegressor) else spec.zero_one_loss
    return spec.error(lambda X, y, query: fresh.fit(X, y).predict([query])[0], X, y, splits, loss)


@st.composite
def studies(draw):
    """(model, X, y, splits); the model's k is legal for every split."""
    is_regression = draw(st.integers(0, 2)) == 2
    targets = [[value for value in values if value < 1e300] for values in TARGETS]
    # The last labels can be sorted in a training part that lacks the text.
    labels = targets if is_regression else [*LABELS, [2, 1, 0, 2, 1, 0, "x"]]
    table = draw(tables(min_rows=3, max_rows=16, labels=labels))
    rows = len(table.X)
    order, cut = draw(st.permutations(range(rows))), draw(st.integers(1, rows - 1))
    splits = draw(
        st.sampled_from(
            [
                folds(rows, 3),
                folds(rows, 2, stratify=table.y, repeats=2),
                leave_one_out(rows),
                [(order[:cut], order[cut:]), (order[cut:], order[:1] * 2)],
            ]
        )
    )
    options = draw(knn_options(table, min(len(train) for train, _ in splits)))
    if is_regression:
        return KNeighborsRegressor(**options), table.X, table.y, splits
    return KNeighborsClassifier(vote_tie=draw(vote_ties), **options), table.X, table.y, splits


@given(studies())
def test_cross_validate_equals_the_refit_loop(study):
    model, X, y, splits = study
    result = cross_validate(model, X, y, cv=splits)
    assert result.fold_predictions == [refit(model, X, y, *split) for split in splits]
    assert result.error == float(refit_error(model, X, y, splits))
    assert result.fold_errors[-1] == float(refit_error(model, X, y, splits[-1:]))


@few
@given(studies().filter(lambda study: isinstance(study[0], KNeighborsClassifier)), st.booleans())
def test_held_out_probabilities_are_those_of_a_refit_with_a_column_for_every_class(study, is_knn):
    model, X, y, splits = study
    model = model if is_knn else ExNRuleClassifier(model.n_neighbors, n_estimators=3)
    result = cross_validate(model, X, y, cv=splits, probabilities=True)
    assert result[:8] == cross_validate(model, X, y, cv=splits)[:8]
    for (train, test), rows in zip(splits, result.fold_probabilities, strict=True):
        model.fit([X[row] for row in train], [y[row] for row in train])
        said = [dict(zip(model.classes_, row)) for row in model.predict_proba([X[r] for r in test])]
        assert rows == [[row.get(label, 0) for label in result.classes] for row in said]


def test_copies_of_a_point_are_searched_once_and_counted_once():
    X, y = [[row % 2, row // 2 % 2] for row in range(400)], [row % 7 // 3 for row in range(400)]
    count = Neighborhood._count
    for cv in 5, "loo":
        with mock.patch.object(Neighborhood, "_count", autospec=True, side_effect=count) as counted:
            cross_validate(KNeighborsClassifier(), X, y, cv=cv, groups=None)
        assert sum(len(call.args[1]) for call in counted.mock_calls) <= 5 * 400


def assert_selects_as_the_refit_loop(model, X, y, ks, splits):
    selection, every_row = select_k(model, X, y, ks, cv=splits), [[range(len(X))] * 2]
    errors = {k: refit_error(model, X, y, splits, n_neighbors=k) for k in sorted(ks)}
    assert selection.ks == list(errors)
    assert selection.best_k == min(errors, key=lambda k: (errors[k], k))
    assert selection.validation_errors == list(map(float, errors.values()))
    assert selection.training_errors == [
        float(refit_error(model, X, y, every_row, n_neighbors=k)) for k in errors
    ]


@given(studies(), st.data())
def test_select_k_equals_the_refit_loop(study, data):
    model, X, y, splits = study
    ks = data.draw(st.lists(st.integers(1, model.n_neighbors), min_size=1, max_size=4))
    assert_selects_as_the_refit_loop(model, X, y, ks, splits)


@pytest.mark.parametrize("kth_tie", ["share", "index"])
def test_the_totals_for_one_k_run_on_into_the_next(kth_tie):
    model = KNeighborsClassifier(kth_tie=kth_tie)
    assert_selects_as_the_refit_loop(model, X, Y, range(1, 21), folds(30, 3))


def test_the_shared_search_widens_when_a_rows_neighbours_are_all_held_out():
    splits = folds(40, 2)
    line = [[row + 100 * (row in splits[0].test)] for row in range(40)]
    assert_selects_as_the_refit_loop(KNeighborsRegressor(), line, range(40), [1, 3], splits)


def test_select_k_refits_an_ensemble():
    assert_selects_as_the_refit_loop(ExNRuleClassifier(n_estimators=3), X, Y, [3, 1], folds(30, 2))


def test_a_subclass_gets_its_own_predict_called():
    class Stubborn(KNeighborsClassifier):
        def predict(self, X):
            return [1] * len(X)

    assert cross_validate(Stubborn(), X, Y).predictions == [1] * 30


def test_the_best_k_has_the_least_pooled_loss_and_a_tie_goes_to_the_smaller():
    clumps = [[0], [1], [2], [3], [10], [11], [12], [13]]
    tied = select_k(KNeighborsClassifier(), clumps, list("aaaabbbb"), [7, 3, 2], cv="loo")
    assert (tied.best_k, tied.validation_errors) == (2, [0, 0, 1])
    line, y = [[0], [1], [2], [3], [4]], list("abbaa")
    splits = [([1, 3, 4], [2]), ([2, 3, 4], [1]), ([1, 3, 4], [0, 0, 0])]
    pooled = select_k(KNeighborsClassifier(kth_tie="index"), line, y, [1, 3], cv=splits)
    assert (pooled.best_k, pooled.validation_errors) == (3, [3 / 5, 2 / 5])  # k=1 wins two splits


def test_accuracy_is_pooled_and_predictions_need_a_partition():
    line, y = [[0], [1], [2], [9]], list("aabb")
    result = cross_validate(KNeighborsClassifier(1), line, y, cv=[([0], [3, 2, 1]), ([1], [0])])
    assert (result.accuracy, result.fold_accuracies) == (0.5, [1 / 3, 1])
    assert result.predictions == list("aaaa")
    assert repr(result) == "<Validation: accuracy 0.5 over 2 splits>"
    for cv in [([0], [1, 2, 3])], [([0], [1, 2, 3]), ([0], [1])], folds(4, 2, repeats=2):
        assert cross_validate(KNeighborsClassifier(1), line, y, cv=cv).predictions is None


@pytest.mark.parametrize(
    ("model", "stratify", "by"),
    [
        (KNeighborsClassifier(), None, Y),
        (KNeighborsClassifier(), False, None),
        (KNeighborsClassifier(), Y[::-1], Y[::-1]),
        (KNeighborsRegressor(), None, None),
        (KNeighborsRegressor(), True, Y),
    ],
)
def test_default_folds_are_shuffled_and_stratified_for_a_classifier(model, stratify, by):
    splits = cross_validate(model, X, Y, stratify=stratify, random_state=7, groups=None).splits
    assert splits == folds(30, 5, stratify=by, random_state=7)


def test_any_object_with_fit_and_predict_can_be_validated_and_is_left_unfitted():
    model, texts = Commonest(), ["w", "x", "y", "z"]
    assert cross_validate(model, texts, list("aaab"), cv="loo").accuracy == 0.75
    assert vars(model) == {}


def test_a_foreign_model_is_a_regressor_if_it_says_so_or_predicts_fractions():
    line = [[0], [1], [2]]
    result = cross_validate(Average(), line, [0, 0, 3], cv="loo")
    assert (result.accuracy, result.fold_accuracies, result.error) == (None, None, 4.5)
    assert cross_validate(Average(), line, [0, 0, 6], cv="loo", regression=True).error == 18


@pytest.mark.parametrize("scale", [None, "minmax"])
def test_validation_leaves_a_fitted_model_as_it_was(scale):
    model = KNeighborsClassifier(1, scale=scale).fit([[0, 0]], ["only"])
    select_k(model, X, Y, [2, 3])
    assert (model.n_neighbors, model.predict(X[:1])) == (1, ["only"])


@pytest.mark.parametrize("learner", [KNeighborsClassifier, KNeighborsRegressor, ExNRuleClassifier])
def test_a_k_larger_than_a_training_part_is_refused_before_any_work(learner, monkeypatch):
    monkeypatch.setattr(learner, "fit", lambda *_: pytest.fail("the work began"))
    cv = [(range(20), [29]), (range(9), [29])]
    why = "is 10; it must be from 1 to 9, the size of the smallest training part"
    with pytest.raises(ValueError, match=f"n_neighbors {why}"):
        cross_validate(learner(10), X, Y, cv=cv)
    with pytest.raises(ValueError, match=rf"ks\[2\] {why}"):
        select_k(learner(), X, Y, [1, 9, 10], cv=cv)


@pytest.fixture(
    scope="module", params=["threads", pytest.param("processes", marks=pytest.mark.slow)]
)
def executor(request):
    is_threads = request.param == "threads"
    with ThreadPoolExecutor(2) if is_threads else ProcessPoolExecutor(1, get_context("spawn")) as e:
        yield e


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        KNeighborsRegressor(scale="minmax"),
        ExNRuleClassifier(n_estimators=2),
    ],
    ids=["one fit", "one fit a split", "one fit a split and k"],
)
def test_an_executor_and_a_progress_callback_change_no_result(model, executor):
    steps = []
    helped = {"executor": executor, "progress": lambda *step: steps.append(step)}
    assert select_k(model, X, Y, [1, 4], **helped) == select_k(model, X, Y, [1, 4])
    assert len(steps) > 1
    assert steps == sorted(steps) and {total for _, total in steps} == {steps[-1][0]}
    assert cross_validate(model, X, Y, **helped) == cross_validate(model, X, Y)


def test_the_shared_search_widens_no_further_than_the_table():
    line, splits = [[row] for row in range(40)], [Split(40, list(range(30)))]
    assert_selects_as_the_refit_loop(KNeighborsRegressor(), line, range(40), [4], splits)


def test_the_lowest_label_is_that_of_the_training_part():
    # With the text, these labels cannot be sorted, so the whole table puts 2 before 1.
    X, y, splits = [[-1], [1], [0]], [2, 1, "x"], [Split(3, [2])]
    model = KNeighborsClassifier(2, vote_tie="lowest")
    assert cross_validate(model, X, y, cv=splits).fold_predictions == [[1]]


@pytest.mark.parametrize("labels", ["abc", [0, 1.5, 2]])
def test_one_fit_serves_every_fold_of_unscaled_knn(labels):
    model, y = KNeighborsClassifier(vote_tie="lowest"), [labels[label] for label in Y]
    with mock.patch.object(KNeighbors, "fit", autospec=True, side_effect=KNeighbors.fit) as fit:
        cross_validate(model, X, y, cv=3, groups=None)
    assert fit.call_count == 1
