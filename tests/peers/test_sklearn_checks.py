"""scikit-learn's estimators and splitters, before the judge."""

from random import Random

import pytest

from refknn import testing

np = pytest.importorskip("numpy")
model_selection = pytest.importorskip("sklearn.model_selection")
neighbors = pytest.importorskip("sklearn.neighbors")


@pytest.fixture(scope="module")
def wisconsin(data):
    table = np.genfromtxt(data / "breast-cancer-wisconsin.data", delimiter=",")
    table = table[~np.isnan(table).any(axis=1)]
    return table[:400, 1:10], table[:400, 10], table[400:, 1:10]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("k", "verdict", "changes"), [(5, "pass", {}), (6, "fail", {"k": 6})])
def test_the_estimators_pass_among_ties_only_with_the_right_k(
    wisconsin, weights, k, verdict, changes
):
    points, labels, queries = wisconsin
    model = neighbors.KNeighborsClassifier(k, weights=weights).fit(points, labels)
    answer = model.predict_proba(queries), model.classes_
    reports = [testing.check_probabilities(points, labels, queries, 5, *answer, weights=weights)]
    for y in labels, np.random.default_rng(0).normal(size=len(points)):
        means = neighbors.KNeighborsRegressor(k, weights=weights).fit(points, y).predict(queries)
        reports.append(testing.check_regression(points, y, queries, 5, means, weights=weights))
    assert [(report.verdict, report.changes) for report in reports] == [(verdict, changes)] * 3


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("splitter", "stated"),
    [
        (model_selection.KFold(2), ()),
        (model_selection.RepeatedKFold(n_repeats=2, random_state=0), ()),
        (model_selection.LeaveOneOut(), ()),
        (model_selection.StratifiedKFold(4), ["labels"]),
        (model_selection.GroupKFold(3), ["groups"]),
        (model_selection.StratifiedGroupKFold(3), ["labels", "groups"]),
        (model_selection.StratifiedShuffleSplit(3, random_state=0), ["labels", "hold_out"]),
        (model_selection.TimeSeriesSplit(), ["hold_out"]),
    ],
)
def test_a_splitter_passes_with_the_options_that_match_it(splitter, stated, seed):
    random = Random(seed)
    labels, groups = random.choices("abc", [5, 3, 2], k=61), random.choices(range(15), k=61)
    options = {"labels": labels, "groups": groups, "hold_out": True}
    splits = splitter.split(np.zeros((61, 1)), labels, groups)
    assert testing.check_splits(61, splits, **{name: options[name] for name in stated})
