"""kNN equals the spec, and holds the rules seats, vote, weight and scale."""

import math
import pickle
from fractions import Fraction
from random import Random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import KNeighborsClassifier, KNeighborsRegressor, cross_validate
from refknn.inputs.labels import checked_weights
from refknn.learn import neighborhoods
from refknn.spec import distances, knn
from refknn.spec.knn import classes_of
from tests import by_spec
from tests.generators import HARD_CASES
from tests.learn import learners_by_spec
from tests.learn.tables import TARGETS, few, knn_options, tables, vote_ties


def probabilities(X, y, k, query=(0,), **options):
    """Each class's probability for one query."""
    model = KNeighborsClassifier(k, **options).fit(X, y)
    return dict(zip(model.classes_, model.predict_proba([query])[0]))


@given(tables(), vote_ties, st.data())
def test_the_classifier_equals_the_spec(table, vote_tie, data):
    options = data.draw(knn_options(table)) | {"vote_tie": vote_tie}
    model = KNeighborsClassifier(**options).fit(table.X, table.y)
    expected = [
        learners_by_spec.classify(table.X, table.y, query, **options) for query in table.queries
    ]
    assert list(zip(model.predict(table.queries), model.predict_proba(table.queries))) == expected
    assert model.classes_ == classes_of(table.y)


@given(tables(labels=TARGETS), st.data())
def test_the_regressor_equals_the_spec(table, data):
    options = data.draw(knn_options(table))
    expected = [
        learners_by_spec.regress(table.X, table.y, query, **options) for query in table.queries
    ]
    assert KNeighborsRegressor(**options).fit(table.X, table.y).predict(table.queries) == expected


@few
@given(tables(labels=TARGETS), st.sampled_from([1, 4, 2**50]), st.data())
def test_rounded_weights_decide_nothing_that_they_leave_in_doubt(table, precision, data):
    options = data.draw(knn_options(table).filter(lambda o: o["weights"] != "uniform"))
    X, y, queries, _ = table
    with mock.patch.object(neighborhoods, "PRECISION", precision):
        means = KNeighborsRegressor(**options).fit(X, y).predict(queries)
        model = KNeighborsClassifier(**options).fit(X, y)
        verdicts = list(zip(model.predict(queries), model.predict_proba(queries)))
    assert means == [learners_by_spec.regress(X, y, query, **options) for query in queries]
    assert verdicts == [learners_by_spec.classify(X, y, q, "first", **options) for q in queries]


def test_weighted_votes_use_exact_fractions_only_on_doubt():
    source = Random(0)
    X, y = [[source.random()] for _ in range(200)], [source.randrange(-2, 3) for _ in range(200)]
    with mock.patch.object(knn, "seats", side_effect=knn.seats) as exact:
        KNeighborsRegressor(150, weights="distance").fit(X[5:], y[5:]).predict(X[:5])
        KNeighborsClassifier(150, weights="distance").fit(X[5:], y[5:]).predict_proba(X[:5])
        assert not exact.called
        # 1/2 = 1/3 + 1/6, which rounded weights cannot show.
        tied = KNeighborsClassifier(3, weights="distance", vote_tie="lowest")
        assert tied.fit([[2], [3], [6]], list("baa")).predict([[0]]) == ["a"]
        assert exact.called


@few
@given(tables().filter(lambda table: not table.scale), st.data())
def test_the_default_classifier_equals_the_specs_classify(table, data):
    k = data.draw(st.integers(1, len(table.X)))
    expected = [knn.classify(table.X, table.y, q, k, distances.lp(2)) for q in table.queries]
    assert KNeighborsClassifier(k).fit(table.X, table.y).predict(table.queries) == expected


@pytest.mark.parametrize(
    ("X", "query"),
    [
        ([[2.0, 4.0, 9.0], [2, 4, 9]], [0.9, 0, 5.2]),
        ([[3 * 10**15 + 1, 3 * 10**15], [3e15 + 1, 3e15]], [-3 * 10**15] * 2),
    ],
)
def test_equal_points_in_different_types_vote_in_row_order(X, query):
    for points in X, X[::-1]:
        model = KNeighborsClassifier(1, p=1).fit(points, ["first", "second"])
        assert model.predict([query]) == ["first"]


@pytest.mark.parametrize(("dimension", "index"), [(2, "KDTree"), (9, "LinearScan")])
def test_a_large_tied_table_is_classified_as_the_spec_does(dimension, index):
    source = Random(0)
    X = [[source.randrange(6) / 10 for _ in range(dimension)] for _ in range(703)]
    X, y, queries = X[3:], source.choices("abc", k=700), X[:3]
    model = KNeighborsClassifier(30, p=1, weights="distance").fit(X, y)
    assert type(model.index_).__name__ == index
    expected = [learners_by_spec.classify(X, y, query, **model.get_params()) for query in queries]
    assert list(zip(model.predict(queries), model.predict_proba(queries))) == expected


@few
@given(tables(min_rows=2), st.data())
def test_kneighbors_equals_the_spec_on_the_scaled_points(table, data):
    k = data.draw(st.integers(1, len(table.X) - 1))
    model = KNeighborsClassifier(1, scale=table.scale).fit(table.X, table.y)
    X, queries = (
        learners_by_spec.scaled(table.X, part, table.scale) for part in (table.X, table.queries)
    )
    for asked, expected in [
        (table.queries, [by_spec.nearest(X, query, k) for query in queries]),
        (None, [by_spec.nearest(X, row, k, exclude=i) for i, row in enumerate(X)]),
    ]:
        reported, indices = model.kneighbors(asked, k)
        assert [list(zip(*row)) for row in zip(indices, reported)] == expected
        assert model.kneighbors(asked, k, return_distance=False) == indices


@given(tables(labels=[[3, 1, 2, 0]]), st.data())
def test_reordering_the_training_rows_never_changes_a_probability_or_a_mean(table, data):
    options = data.draw(knn_options(table)) | {"kth_tie": "share"}
    X, y = zip(*data.draw(st.permutations(list(zip(table.X, table.y)))))
    for learner, ask in (KNeighborsClassifier, "predict_proba"), (KNeighborsRegressor, "predict"):
        before, after = learner(**options).fit(table.X, table.y), learner(**options).fit(X, y)
        assert getattr(before, ask)(table.queries) == getattr(after, ask)(table.queries)


@given(tables(labels=[[0, 1, 2]]), st.permutations(["a", "b", "c"]), st.data())
def test_renaming_the_classes_never_changes_a_prediction(table, names, data):
    model = KNeighborsClassifier(**data.draw(knn_options(table)))
    before = model.fit(table.X, table.y).predict(table.queries)
    after = model.fit(table.X, [names[label] for label in table.y]).predict(table.queries)
    assert after == [names[label] for label in before]


def test_points_tied_for_the_last_seats_share_them_equally():
    X, y = [[1], [2], [-2], [2], [3]], list("abcde")
    assert probabilities(X, y, 3) == {"a": 1 / 3, "b": 2 / 9, "c": 2 / 9, "d": 2 / 9, "e": 0}
    assert probabilities(X, y, 3, kth_tie="index") == {
        "a": 1 / 3,
        "b": 1 / 3,
        "c": 1 / 3,
        "d": 0,
        "e": 0,
    }


def test_seats_go_by_true_distance_and_weights_by_reported_distance():
    X, y = [[2**53 + 1], [2**53]], ["a", "b"]  # both are reported at 2.0**53
    assert probabilities(X, y, 1) == {"a": 0, "b": 1}
    assert probabilities(X, y, 2, weights="distance") == {"a": 0.5, "b": 0.5}


def test_a_tied_vote_goes_to_the_nearest_label_or_the_lowest():
    X, y = [[4], [3], [2], [1]], list("baab")
    assert KNeighborsClassifier(4).fit(X, y).predict([[0]]) == ["b"]
    assert KNeighborsClassifier(4, vote_tie="lowest").fit(X, y).predict([[0]]) == ["a"]


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        ([[6], [10], [-15]], [1 / 2, 3 / 10, 1 / 5]),
        ([[0], [0], [5e-324]], [1 / 2, 1 / 2, 0]),
        ([[0], [Fraction(1, 10**400)], [1]], [1 / 2, 1 / 2, 0]),
        ([[5e-324], [1.5e-323], [10**400]], [3 / 4, 1 / 4, 0]),
        ([[10**400], [10**401], [10**402]], [1 / 3, 1 / 3, 1 / 3]),
    ],
    ids=["reciprocals", "zeros alone", "reported as zero", "inf weighs nothing", "all inf"],
)
def test_distance_weights_are_exact_reciprocals_except_at_zero_and_infinity(X, expected):
    assert list(probabilities(X, list("abc"), 3, weights="distance").values()) == expected


def test_distance_weights_do_not_depend_on_the_order_of_the_distances():
    assert knn.weights_of([2.0, 0.0, math.inf, 0.0], "distance") == [0, 1, 0, 1]


def test_a_callable_weight_takes_one_distance_and_is_summed_exactly():
    weight = {1.0: 1e100, 2.0: 1e100, 3.0: 1e-100}.__getitem__
    model = KNeighborsClassifier(3, weights=weight).fit([[1], [2], [3]], list("abb"))
    assert model.predict([[0]]) == ["b"]


@pytest.mark.parametrize("case", [c for c in HARD_CASES if "labels" in c], ids=lambda c: c["id"])
def test_hard_case(case):
    X, y, weights = case["points"], case["labels"], case.get("weights", "uniform")
    model = KNeighborsClassifier(case["k"], p=case["p"], weights=weights, kth_tie="index")
    if "loo_predictions" in case:
        assert cross_validate(model, X, y, cv="loo").predictions == case["loo_predictions"]
        return
    assert model.fit(X, y).predict([case["query"]]) == [case["prediction"]]
    (row,) = model.predict_proba([case["query"]])
    assert [c for c, said in zip(model.classes_, row) if said == max(row)] == case["winners"]


@pytest.mark.parametrize(
    ("column", "scale", "expected"),
    [
        ([2, 4, 4, 4, 5, 5, 7, 9], "standard", (5, 2)),
        ([2, 4, 9], "minmax", (2, 7)),
        ([0.1] * 3, "standard", (0.1, 1)),  # a float mean is not 0.1, and leaves a deviation
        ([0.1] * 3, "minmax", (0.1, 1)),
        ([1e308, 1.5e308] * 2, "standard", (1.25e308, (1.5e308 - 1e308) / 2)),
        ([0, Fraction(1, 10**400)], "standard", (0, 1)),
    ],
)
def test_the_centre_and_spread_are_correctly_rounded_and_zero_spread_is_one(
    column, scale, expected
):
    assert knn.centre_and_spread(column, scale) == expected


@given(tables().filter(lambda table: table.scale))
def test_scaled_values_come_from_the_training_part_alone(table):
    model = KNeighborsClassifier(1, scale=table.scale).fit(table.X, table.y)
    expected = learners_by_spec.scaled(table.X, table.queries, table.scale)
    assert list(model.queries(table.queries)) == expected


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([2, 0, 1], [0, 1, 2]),
        (["b", (), 1], ["b", (), 1]),
        ([frozenset("ab"), frozenset("c"), frozenset("a")], None),
    ],
)
def test_classes_are_sorted_or_else_in_order_of_first_appearance(labels, classes):
    model = KNeighborsClassifier(1).fit([[0], [1], [2]], labels)
    assert model.classes_ == (classes or labels)
    assert model.predict([[0], [1], [2]]) == labels


def test_score_is_accuracy_or_r_squared():
    X = [[0], [1], [2], [3]]
    assert KNeighborsClassifier(1).fit(X, list("aabb")).score(X, list("abbb")) == 0.75
    assert KNeighborsRegressor(1).fit(X, [1, 1, 3, 4]).score(X, [1, 1, 3, 3]) == 0.75


def test_a_model_keeps_its_own_copy_of_the_data_and_pickles():
    X, y = [[0], [9]], ["a", "b"]
    model = KNeighborsClassifier(1, scale="minmax").fit(iter(X), iter(y))
    X[0][0], y[0], model.classes_[0] = 99, "c", "c"
    assert pickle.loads(pickle.dumps(model)).predict([[1]]) == ["a"]
    assert model.predict([]) == []


def test_a_callable_may_give_some_voters_no_weight_but_none_a_negative_one():
    assert checked_weights([1.0, 2.0], lambda distance: 2 - distance) == [1, 0]
    with pytest.raises(ValueError, match="none may be negative"):
        checked_weights([1.0, 3.0], lambda distance: 2 - distance)
