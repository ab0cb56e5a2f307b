"""The learners inside scikit-learn's tools, and equal to its own where nothing ties."""

import pickle

import pytest

pytest.importorskip("sklearn")

import numpy as np
import sklearn
from scipy import sparse
from sklearn import datasets, ensemble, metrics, neighbors
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

import refknn
from refknn import ExNRuleClassifier, KNeighborsClassifier, KNeighborsRegressor, scores
from tests.learn.pickles.fresh import open_in_a_fresh_process
from tests.learn.pickles.objects import FOLDER

_source = np.random.RandomState(0)
X, QUERIES = np.split(_source.normal(size=(80, 3)) * [1, 3, 0.5], [60])
TARGETS = X.sum(axis=1) + _source.normal(size=60)
BINARY, NAMES = (TARGETS > 0).astype(int), np.array(list("cab"))[np.digitize(TARGETS, [-1, 1])]
MODELS = [
    KNeighborsClassifier(3, p=1.5, weights="distance"),
    KNeighborsRegressor(3, scale="minmax"),
    ExNRuleClassifier(n_estimators=5, random_state=1),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=1e-13)


@every_model
def test_clone_keeps_the_parameters_and_drops_the_fit(model):
    fitted = clone(model).fit(X, BINARY)
    check_is_fitted(fitted)
    assert clone(fitted).get_params() == model.get_params()
    with pytest.raises(ValueError, match="not fitted"):
        check_is_fitted(clone(fitted))
    assert is_regressor(model) == (type(model) is KNeighborsRegressor) != is_classifier(model)


@every_model
def test_the_output_is_an_array_when_the_queries_are_and_a_list_otherwise(model):
    for training in (X, BINARY), (X.tolist(), BINARY.tolist()):
        fitted = model.unfitted().fit(*training)
        for ask in [fitted.predict] + ([fitted.predict_proba] if is_classifier(model) else []):
            array, plain = ask(QUERIES), ask(QUERIES.tolist())
            assert (type(array), type(plain)) == (np.ndarray, list)
            assert repr(array.tolist()) == repr(plain)
            assert ask(QUERIES[:0]).shape == (0, *array.shape[1:])


@pytest.mark.parametrize("labels", [[(0, 1), (2, 3)], ["a", 1], [2**64 + 1, 0.5]])
def test_labels_come_back_from_an_array_unchanged(labels):
    model = KNeighborsClassifier(1).fit(X[:2], labels)
    assert model.predict(X[:2]).tolist() == labels


@every_model
def test_a_data_frame_is_read_by_row_and_its_columns_must_match(model):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=list("abc"), index=range(60, 0, -1))
    y = pd.Series(BINARY, index=frame.index)
    fitted = clone(model).fit(frame, y)
    assert fitted.predict(frame).tolist() == clone(model).fit(X, BINARY).predict(X).tolist()
    expected = refknn.cross_validate(model, X, BINARY).predictions
    assert refknn.cross_validate(model, frame, y).predictions == expected
    assert refknn.cross_validate(make_pipeline(model), frame, y).predictions == expected
    with pytest.raises(ValueError, match=r"X has the columns \['c', 'b', 'a'\]"):
        fitted.predict(frame[list("cba")])
    with pytest.raises(ValueError, match=r"X\[0\] has the columns \['c', 'b', 'a'\]"):
        fitted.predict([frame[list("cba")].iloc[0]])
    assert (fitted.feature_names_in_.tolist(), fitted.feature_names_in_.dtype) == ([*"abc"], object)
    assert not hasattr(fitted.fit(X, y), "feature_names_in_")


def test_explain_holds_a_series_to_the_names_that_fit_saw():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=list("abc"))
    model = ExNRuleClassifier(n_estimators=3).fit(frame, BINARY)
    assert model.explain(frame.iloc[0]) == model.explain(pd.Series(X[0])) == model.explain(X[0])
    with pytest.raises(ValueError, match=r"columns \['c', 'b', 'a'\]; they must be"):
        model.explain(frame.iloc[0][::-1])


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_released_pickles_of_arrays_frames_and_pipelines_open_whole(release):
    pytest.importorskip("pandas")
    content = (FOLDER / f"with_arrays-{release}.pickle").read_bytes()
    released = pickle.loads(content)
    assert released["frame"][0].feature_names_in_.tolist() == ["a", "b"]
    assert open_in_a_fresh_process(content) == list(released)
    for name in released:  # each alone, so that no other loads NumPy for it
        assert open_in_a_fresh_process(pickle.dumps({name: released[name]})) == [name]


def test_missing_labels_are_refused():
    pd = pytest.importorskip("pandas")
    nulls = pd.Series([1, None], dtype="Int64"), pd.Series(["a", None], dtype=object)
    for y in *nulls, np.ma.array([1, 2], mask=[False, True]):
        with pytest.raises(ValueError, match=r"y\[1\] is .*not missing"):
            KNeighborsClassifier(1).fit(X[:2], y)


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("p", [1, 2, 2.5, np.inf])
def test_without_tied_distances_the_answers_are_scikit_learns(p, weights):
    options = {"n_neighbors": 4, "p": p, "weights": weights}
    ours = KNeighborsClassifier(vote_tie="lowest", **options).fit(X, NAMES)
    theirs = neighbors.KNeighborsClassifier(**options).fit(X, NAMES)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.predict(QUERIES).tolist() == theirs.predict(QUERIES).tolist()
    assert ours.predict_proba(QUERIES) == close(theirs.predict_proba(QUERIES))
    assert ours.score(QUERIES, NAMES[:20]) == theirs.score(QUERIES, NAMES[:20])
    for asked in QUERIES, None:
        assert np.array(ours.kneighbors(asked)) == close(np.array(theirs.kneighbors(asked)))
    ours = KNeighborsRegressor(**options).fit(X, TARGETS)
    theirs = neighbors.KNeighborsRegressor(**options).fit(X, TARGETS)
    assert ours.predict(QUERIES) == close(theirs.predict(QUERIES))
    assert ours.score(QUERIES, TARGETS[:20]) == close(theirs.score(QUERIES, TARGETS[:20]))


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler()), ("minmax", MinMaxScaler())]
)
def test_scale_equals_a_scaler_in_a_pipeline(scale, scaler):
    table = np.column_stack([X, np.full(60, 7.0)])
    theirs = make_pipeline(scaler, neighbors.KNeighborsRegressor(weights="distance"))
    expected = cross_val_predict(theirs, table, TARGETS)
    for ours in (
        KNeighborsRegressor(weights="distance", scale=scale),
        make_pipeline(scaler, KNeighborsRegressor(weights="distance")),
    ):
        assert cross_val_predict(ours, table, TARGETS) == close(expected)


@pytest.mark.parametrize(
    "data", [(X, BINARY), (X.tolist(), BINARY.tolist())], ids=["arrays", "lists"]
)
@pytest.mark.parametrize(
    "scoring", [None, "f1", "precision", "roc_auc", "neg_log_loss", "neg_brier_score"]
)
def test_cross_val_score_gives_scikit_learns_scores(scoring, data):
    def run(model):
        return cross_val_score(model, *data, cv=3, scoring=scoring, error_score="raise")

    expected = close(run(neighbors.KNeighborsClassifier()))
    assert run(KNeighborsClassifier()) == expected
    assert run(make_pipeline(KNeighborsClassifier())) == expected
    assert np.isfinite(run(ExNRuleClassifier(n_estimators=5))).all()


def test_grid_search_on_lists_chooses_scikit_learns_k_and_its_model_gives_arrays():
    ours, theirs = (
        GridSearchCV(model, {"n_neighbors": [1, 9]}, scoring="roc_auc_ovr", cv=3)
        for model in (KNeighborsClassifier(), neighbors.KNeighborsClassifier())
    )
    best = ours.fit(X.tolist(), NAMES.tolist()).best_estimator_
    assert ours.best_params_ == theirs.fit(X, NAMES).best_params_ == {"n_neighbors": 9}
    answers = best.predict([[0, 0, 0]]), best.predict_proba([[0, 0, 0]]), best.classes_
    assert set(map(type, answers)) == {np.ndarray}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: ensemble.StackingRegressor([("knn", model)]),
        lambda model: TransformedTargetRegressor(model, transformer=StandardScaler()),
        lambda model: ensemble.VotingRegressor([("knn", model)]),
    ],
)
def test_a_regressor_works_on_lists_inside_other_models(wrap):
    ours, theirs = (
        wrap(model).fit(X.tolist(), TARGETS.tolist()).predict(QUERIES.tolist())
        for model in (KNeighborsRegressor(), neighbors.KNeighborsRegressor())
    )
    assert ours == close(theirs)


def test_a_scorer_of_the_callers_gets_arrays_from_a_clone_even_after_pickling():
    def scorer(model, X, y):
        return np.mean(pickle.loads(pickle.dumps(model)).predict(X) == y)

    ours, theirs = (
        cross_val_score(model, X.tolist(), BINARY.tolist(), scoring=scorer).tolist()
        for model in (KNeighborsClassifier(), neighbors.KNeighborsClassifier())
    )
    assert ours == theirs


def test_a_classifier_gets_stratified_folds_on_data_that_is_sorted_by_class():
    iris = datasets.load_iris(return_X_y=True)
    assert cross_val_score(KNeighborsClassifier(), *iris, cv=3).min() > 0.9


@every_model
def test_a_pipeline_scores_with_metadata_routing_on(model):
    pipeline = make_pipeline(StandardScaler(), clone(model))
    expected = pipeline.fit(X, BINARY).score(X, BINARY), cross_val_score(pipeline, X, BINARY)[0]
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline.fit(X, BINARY).score(X, BINARY) == expected[0]
        assert cross_val_score(pipeline, X, BINARY)[0] == expected[1]


def test_groups_reach_scikit_learns_splitters():
    groups, cv = np.arange(60) // 4, GroupKFold(3)
    found = refknn.cross_validate(KNeighborsClassifier(), X, BINARY, cv=cv, groups=groups)
    expected = cross_val_score(KNeighborsClassifier(), X, BINARY, cv=cv, groups=groups)
    assert found.fold_accuracies == expected.tolist()


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_repeated_rows_stay_together_for_scikit_learns_models_too(form):
    table, y = np.vstack([X, X]), np.tile(BINARY, 2)
    theirs = refknn.cross_validate(neighbors.KNeighborsClassifier(1), form(table), y)
    assert theirs == refknn.cross_validate(KNeighborsClassifier(1), table, y)
    assert theirs.repeated_rows == 60


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_cross_val_predict_gives_scikit_learns_predictions(method):
    ours = cross_val_predict(KNeighborsClassifier(vote_tie="lowest"), X, NAMES, method=method)
    theirs = cross_val_predict(neighbors.KNeighborsClassifier(), X, NAMES, method=method)
    assert ours.tolist() == theirs.tolist()


@every_model
def test_grid_search_and_select_k_find_the_same_errors(model):
    ks, cv = [1, 3, 8], KFold(3)  # equal folds, so that their mean is the pooled error
    scoring = "accuracy" if is_classifier(model) else "neg_mean_squared_error"
    search = GridSearchCV(model, {"n_neighbors": ks}, cv=cv, scoring=scoring, error_score="raise")
    errors = is_classifier(model) - search.fit(X, BINARY).cv_results_["mean_test_score"]
    selection = refknn.select_k(model, X, BINARY, ks, cv=cv)
    assert selection.validation_errors == close(errors)
    assert search.best_estimator_.n_neighbors == selection.best_k
    assert search.predict(QUERIES).shape == (20,)


@every_model
def test_a_fitted_pipeline_shows_in_a_notebook(model):
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(X, BINARY)
    assert type(model).__name__ in pipeline._repr_html_()


def test_scikit_learns_models_are_validated_on_our_folds():
    for ours, theirs in [
        (KNeighborsClassifier(), neighbors.KNeighborsClassifier()),
        (KNeighborsRegressor(), neighbors.KNeighborsRegressor()),
    ]:
        expected = refknn.select_k(ours, X, BINARY, [1, 5]).validation_errors
        assert refknn.select_k(theirs, X, BINARY, [1, 5]).validation_errors == close(expected)
    cv = refknn.folds(60, 4)
    expected = refknn.cross_validate(KNeighborsClassifier(), X, NAMES, cv=cv).fold_accuracies
    assert cross_val_score(KNeighborsClassifier(), X, NAMES, cv=cv).tolist() == expected


def test_the_scores_are_scikit_learns():
    model = KNeighborsClassifier().fit(X[:30], NAMES[:30])
    said, shares, guesses = model.predict(X), model.predict_proba(X), X.sum(axis=1)
    assert scores.accuracy(NAMES, said) == metrics.accuracy_score(NAMES, said)
    assert scores.zero_one_loss(NAMES, said) == close(metrics.zero_one_loss(NAMES, said))
    assert scores.cohen_kappa(NAMES, said) == close(metrics.cohen_kappa_score(NAMES, said))
    matrix = [list(row.values()) for row in scores.confusion_matrix(NAMES, said).values()]
    assert matrix == metrics.confusion_matrix(NAMES, said).tolist()
    brier = sum(metrics.brier_score_loss(c == NAMES, p) for c, p in zip(model.classes_, shares.T))
    assert scores.brier_score(NAMES, shares, model.classes_) == close(brier)
    squared = metrics.mean_squared_error(TARGETS, guesses)
    assert scores.squared_error(TARGETS, guesses) == close(squared)
    assert scores.r_squared(TARGETS, guesses) == close(metrics.r2_score(TARGETS, guesses))
