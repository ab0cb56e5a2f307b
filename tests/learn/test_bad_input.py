"""Bad input gets an error that names the place and the cause."""

import math
import re
from contextlib import contextmanager

import pytest

from refknn import ExNRuleClassifier as ExNRule
from refknn import KNeighborsClassifier as Classifier
from refknn import KNeighborsRegressor as Regressor
from refknn import chain, compare, cross_validate, folds, hold_out, scores, select_k

X, Y = [[0, 0], [1, 0], [2, 5], [3, 5], [4, 5]], [0, 0, 1, 1, 1]
learners = pytest.mark.parametrize("learner", [Classifier, Regressor, ExNRule])


@contextmanager
def refused(message):
    """Expects this message, and that the error's argument is its first word."""
    with pytest.raises((ValueError, TypeError), match="^" + re.escape(message)) as caught:
        yield
    name = re.match(r"\w+", message)[0]
    assert caught.value.argument == (None if name == "this" else name)


@learners
@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({"n_neighbors": 6}, X, Y, "n_neighbors is 6; it must be from 1 to 5"),
        ({"n_neighbors": 0}, X, Y, "n_neighbors is 0; it must be from 1 to 5"),
        ({"n_neighbors": 2.0}, X, Y, "n_neighbors is 2.0; it must be an integer"),
        ({"p": 0}, X, Y, "p is 0; it must be from 0.1 to 1000"),
        ({"scale": True}, X, Y, "scale is True; it must be one of [None, 'standard', 'minmax']"),
        ({"scale": "minmax"}, [[0, 1e308], [0, -1e308]], [0, 1], "X has column 1 past the float"),
        ({}, [], [], "X is empty"),
        ({}, [1, 2], [0, 1], "X[0] is 1; it must be a sequence of numbers"),
        ({}, [[0, 1], [2]], [0, 1], "X[1] has 1 coordinates; 2 are needed"),
        ({}, [[0], [math.nan]], [0, 1], "X[1][0] is nan; it must be finite"),
        ({}, X, Y[:4], "y has 4 labels for 5 rows"),
        ({}, X, "aabbb", "y is 'aabbb'; it must be a sequence of labels"),
        ({}, X, [*Y[:4], math.nan], "y[4] is nan; a label must be hashable, not missing"),
        ({}, X, [*Y[:4], None], "y[4] is None; a label must be hashable, not missing"),
        ({}, X, range(10**10), "y has more than 5 labels"),
        ({}, X, [[0]] * 5, "y[0] is [0]; a label must be hashable"),
    ],
)
def test_fit_refuses(learner, options, X, y, message):
    with refused(message):
        learner(**options).fit(X, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Classifier(weights="inverse"), "weights is 'inverse'; it must"),
        (Regressor(kth_tie="all"), "kth_tie is 'all'; it must be one of ['share', 'index']"),
        (Classifier(vote_tie=None), "vote_tie is None; it must be one of ['first', 'lowest']"),
        (ExNRule(rule="knn"), "rule is 'knn'; it must be one of ['chain', 'nearest']"),
        (ExNRule(n_estimators=0), "n_estimators is 0; it must be at least 1"),
        (ExNRule(n_estimators=10**20), "n_estimators is 100000000000000000000; it must be from 1"),
        (Classifier(metric="l2"), "metric is 'l2'; it must be one of"),
        (ExNRule(p=3, metric="cosine"), "p is 3; it does not go with metric='cosine'"),
        (Regressor(metric="dot", weights="distance"), "weights='distance' has no meaning with"),
        (Classifier(p="dot", weights="distance"), "weights='distance' has no meaning with"),
        (ExNRule(max_features=3), "max_features is 3; it must be from 1 to 2"),
        (ExNRule(max_features=0.5), "max_features is 0.5; it must be an integer"),
        (ExNRule(max_features="log2"), "max_features is 'log2'; it must"),
        (ExNRule(random_state=-1), "random_state is -1; it must be at least 0"),
    ],
)
def test_a_bad_option_is_refused_at_fit(model, message):
    with refused(message):
        model.fit(X, Y)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        ([], "draws is empty"),
        ([([0, 1, 2],)], "draws[0] has 1 parts; it must be (rows, features)"),
        ([([0, 1, 5], [0])], "draws[0].rows[2] is 5; it must be from 0 to 4"),
        ([([0, -1, 2], [0])], "draws[0].rows[1] is -1; it must be from 0 to 4"),
        ([([True, False, True], [0])], "draws[0].rows[0] is True; it must be an integer"),
        ([([0, 1, 2], [])], "draws[0].features is empty"),
        ([([0, 1, 2], [1, 1])], "draws[0].features is [1, 1]; none may be repeated"),
        ([([0, 1, 2], [0]), ([0, 1], [0])], "n_neighbors is 3; it must be from 1 to 2"),
    ],
)
def test_bad_draws_are_refused(draws, message):
    with refused(message):
        ExNRule().fit(X, Y, draws=draws)


@learners
def test_a_model_answers_only_after_a_whole_fit_with_its_present_parameters(learner):
    failed, assigned = learner().fit(X, Y), learner().fit(X, Y)
    with refused("y has 2 labels"):
        failed.fit(X, [0, 1])
    assigned.p = 1
    for model in learner(), learner().fit(X, Y).set_params(p=1), assigned, failed:
        with refused(f"this {learner.__name__} is not fitted; call fit(X, y) first"):
            model.predict(X)


class Silent(Classifier):
    def predict(self, X):
        return []


def fitted(learner, **options):
    return learner(1, **options).fit(X, Y)


def given_draws():
    return ExNRule(1).fit(X, Y, draws=[([0, 4], [0])])


def validated(**options):
    return cross_validate(Classifier(1), X, Y, **options)


CALLS = {
    "X[0] has 1 coordinates; 2 are needed": lambda: fitted(Classifier).predict([[0]]),
    "X[1][0] is inf; it must be": lambda: fitted(ExNRule).predict([[0, 0], [math.inf, 0]]),
    "X[1][0] is past the float range once scaled": lambda: fitted(
        Regressor, scale="minmax"
    ).predict([[0, 0], [10**400, 0]]),
    "X[0][0] is past the float range once scaled": lambda: (
        Regressor(1, scale="minmax").fit([[0], [1e-300]], [0, 1]).predict([[1e300]])
    ),
    "x has 1 coordinates; 2 are needed": lambda: fitted(ExNRule).explain([0]),
    "this ExNRuleClassifier is not fitted": lambda: ExNRule().explain([0]),
    "this ExNRuleClassifier is not fitted; call": lambda: ExNRule().oob_score_,
    "y has 4 labels for 5 rows": lambda: fitted(Classifier).score(X, Y[:4]),
    "y has 3 labels for 5 rows": lambda: fitted(Regressor).score(X, Y[:3]),
    "n_neighbors is 6; it must be from 1 to 5": lambda: fitted(Regressor).kneighbors(X, 6),
    "n_neighbors is 5; it must be from 1 to 4": lambda: Regressor().fit(X, Y).kneighbors(),
    "k is not a parameter; it must be one of": lambda: Classifier().set_params(k=1),
    "y[1] is 'b'; it must be a real number": lambda: Regressor(1).fit(X[:2], [0, "b"]),
    "y[0] is inf; it must be finite": lambda: Regressor(1).fit(X[:1], [math.inf]),
    "y[0] is 1000": lambda: Regressor(1).fit(X[:1], [10**400]),
    "weights gives [-1.0] for": lambda: fitted(Classifier, weights=lambda _: -1).predict(X),
    "weights gives [0.0] for": lambda: fitted(Regressor, weights=lambda _: 0).predict(X),
    "weights(0.0) is nan": lambda: fitted(Classifier, weights=lambda _: math.nan).predict(X),
    "n_estimators leaves no row out": lambda: ExNRule(1).fit(X[:1], [0]).oob_score_,
    "k is 6; it must be from 1 to 5": lambda: chain(X, [0, 0], 6),
    "query has 1 coordinates; 2 are needed": lambda: chain(X, [0]),
    "cv is 6; it must be from 2 to 5": lambda: validated(cv=6),
    "rows is 1; it must be at least 2": lambda: folds(1),
    "repeats is 0; it must be from 1 to 10000": lambda: folds(5, repeats=0),
    "stratify has 2 labels for 5 rows": lambda: validated(stratify=[0, 1]),
    "test is 0.01, which is 0 of 10 rows": lambda: hold_out(10, test=0.01),
    "test is 0.5, which is 5 of 10 rows": lambda: hold_out(10, validation=0.5, test=0.5),
    "cv is 'LOO'; it must be": lambda: validated(cv="LOO"),
    "cv is 1.5, which is 8 of 5 rows": lambda: validated(cv=1.5),
    "repeats is only for folds and hold-outs": lambda: validated(cv="loo", repeats=2),
    "groups has 2 labels for 5 rows": lambda: validated(groups=[0, 1]),
    "groups is 'id'": lambda: validated(groups="id"),
    "cv is 3; it must be from 2 to 2, the number of groups": lambda: validated(cv=3, groups=Y),
    "cv[0] both trains and tests on the group 0": lambda: validated(cv=[([0], [1])], groups=Y),
    "model was fitted with given draws": lambda: cross_validate(given_draws(), X, Y),
    "model was fitted with given draws, ": lambda: select_k(given_draws(), X, Y, [1]),
    "model is a KNeighborsRegressor, which has no predict_proba": lambda: compare(
        X, Y, {"mean": Regressor(1)}
    ),
    "models is []; it must be a dict": lambda: compare(X, Y, []),
    "classes has '0', which matches no label, and lacks the label 1": lambda: scores.brier_score(
        [1], [[1, 0]], ["0", "1"]
    ),
    "cv is empty": lambda: validated(cv=[]),
    "cv[0] has 3 parts": lambda: validated(cv=[hold_out(5)]),
    "cv[0][1][0] is 5; it must be from 0 to 4": lambda: validated(cv=[([0], [5])]),
    "cv[0] both trains and tests on row 1": lambda: validated(cv=[([0, 1], [1, 2])]),
    "cv[0] is a split of 6 rows; X has 5": lambda: validated(cv=folds(6)),
    "X[5][1] is 'a'; it must be a real": lambda: cross_validate(ExNRule(), [*X, [0, "a"]], [*Y, 0]),
    "model is <class": lambda: cross_validate(Classifier, X, Y),
    "model is a str; it must have n_neighbors": lambda: select_k("knn", X, Y, [1]),
    "ks[4] is 5; it must be from 1 to 4": lambda: select_k(Classifier(), X, Y, range(1, 10**10)),
    "rows is 100000000000; it must be from 2 to": lambda: folds(10**11, 5),
    "rows is 10000000000; it must be from 2 to": lambda: hold_out(10**10),
    "repeats is 1000; it must be from 1 to 50 for": lambda: folds(10**6, repeats=1000),
    "count is 6; it must be from 2 to 5": lambda: folds(5, 6),
    "cv[0][0][5] is 5": lambda: validated(cv=[(range(10**10), [0])]),
    "cv is 0.0, which is 0 of 5 rows": lambda: validated(cv=0.0),
    "draws[0].rows[5] is 5": lambda: ExNRule().fit(X, Y, draws=[(range(10**10), [0])]),
    "y[4] is None": lambda: cross_validate(Classifier(1), X, [*Y[:4], None]),
    "y has more than 5 labels": lambda: compare(X, range(10**10)),
    "X has too few rows": lambda: cross_validate(Classifier(1), X[:1], Y[:1]),
    "groups is [0, 0, 0, 0, 0]; it must have two": lambda: validated(cv="loo", groups=[0] * 5),
    "model answered wrongly: predict(X) has 0 labels": lambda: cross_validate(Silent(1), X, Y),
    "ks is empty": lambda: select_k(Classifier(), X, Y, []),
    "ks is 3; it must be a sequence": lambda: select_k(Classifier(), X, Y, 3),
    "truth is empty": lambda: scores.accuracy([], []),
    "predictions has 1 labels for 2 rows": lambda: scores.cohen_kappa([0, 1], [0]),
    "classes is [0, 0]; it must name": lambda: scores.brier_score([0], [[1, 0]], [0, 0]),
    "probabilities[0] is (2, 0); each must": lambda: scores.brier_score([0], [[2, 0]], [0, 1]),
}


@pytest.mark.parametrize("message", CALLS)
def test_a_bad_call_is_refused(message):
    with refused(message):
        CALLS[message]()


class Tensor:
    """Like torch's, it is hashed by its address."""

    def __init__(self, value):
        self.value, self.ndim = value, int(isinstance(value, list))

    def __len__(self):
        return len(self.value)

    def tolist(self):
        return self.value


def test_a_tensor_is_a_label_only_if_it_has_no_dimensions():
    assert Classifier(1).fit(X, map(Tensor, Y)).classes_ == [0, 1]
    assert scores.accuracy(map(Tensor, Y), Y) == 1
    with refused("y[0] is <"):
        Classifier(1).fit(X, [Tensor([label]) for label in Y])
