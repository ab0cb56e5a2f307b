"""ExNRule equals the spec, with every shortcut on, and holds the rules chain and member."""

import csv
import json
import math
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from random import Random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refknn
from refknn import ExNRuleClassifier, KNeighborsClassifier, cross_validate
from refknn.inputs.points import as_points
from refknn.learn import boxes, member_search
from refknn.learn.boxes import Boxes, Windows
from refknn.metrics import as_metric
from refknn.search.index import Index
from refknn.spec import distances, exnrule
from tests.generators import CLOUDS
from tests.learn import learners_by_spec
from tests.learn.tables import WINE, few, metrics, some_p, tables, vote_ties

FLOAT_CLOUDS = sorted(set(CLOUDS) - {"timestamps", "nearly integers"})
TINY, MAX = 5e-324, sys.float_info.max
rules = st.sampled_from(["chain", "nearest"])


@st.composite
def options_for(draw, table, most):
    return draw(metrics) | {
        "n_neighbors": draw(st.integers(1, min(most, 5))),
        "rule": draw(rules),
        "vote_tie": draw(vote_ties),
        "scale": table.scale,
    }


def assert_equals_the_spec(model, X, y, queries, options):
    records = [learners_by_spec.members(X, y, query, model.draws_, **options) for query in queries]
    expected = [
        learners_by_spec.ensemble([vote for *_, vote in found], y, options["vote_tie"])
        for found in records
    ]
    assert [model.explain(query) for query in queries] == records
    assert list(zip(model.predict(queries), model.predict_proba(queries))) == expected


def one_member(X, y, k, rows=None, **options):
    draws = [(rows or range(len(X)), range(len(X[0])))]
    return ExNRuleClassifier(k, **options).fit(X, y, draws=draws)


def counting(owner, name):
    """Counts the calls of a function or method, and lets them through."""
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


@given(tables(), metrics, st.data())
def test_a_chain_equals_the_spec(table, metric, data):
    X, query, k = table.X, table.queries[0], data.draw(st.integers(1, len(table.X)))
    expected = exnrule.chain(X, query, k, learners_by_spec.distance_of(**metric))
    assert refknn.chain(X, query, k, **metric) == expected


@few
@given(tables(min_rows=3).filter(lambda table: not table.scale), rules, vote_ties)
def test_the_ensemble_equals_the_specs_classify_with_the_specs_members(table, rule, vote_tie):
    X, y, queries, _ = table
    model = ExNRuleClassifier(n_estimators=4, rule=rule, vote_tie=vote_tie).fit(X, y)
    members = exnrule.draw_members(len(X), len(X[0]), 4, Random(0).random)
    rest = 3, distances.lp(2), members, learners_by_spec.RULES[rule], vote_tie
    assert model.predict(queries) == [exnrule.classify(X, y, query, *rest) for query in queries]


def test_each_link_is_measured_from_the_previous_link_not_from_the_query():
    # A listing in circulation measures from the query, which makes no chain.
    X, y = [[1], [-1.5], [-2], [2.5], [4]], list("abbaa")
    assert refknn.chain(X, [0], 3) == [0, 3, 4]
    assert one_member(X, y, 3).explain([0]) == [([0], [0, 3, 4], "a")]
    assert one_member(X, y, 3, rule="nearest").explain([0]) == [([0], [0, 1, 2], "b")]
    assert one_member(X, y, 3).predict([[0]]) == ["a"]
    assert one_member(X, y, 3, rule="nearest").predict([[0]]) == ["b"]


def test_leave_one_out_tests_every_wine_once():
    # The same listing tests one wine 1,598 times, and prints 0.999 for 10-NN.
    table = refknn.read_table(WINE)
    result = cross_validate(
        KNeighborsClassifier(10), table.points, table.labels, cv="loo", groups=None
    )
    assert [split.test for split in result.splits] == [[row] for row in range(1599)]
    assert 0.49 < result.accuracy < 0.53


@pytest.mark.parametrize("allow_boxes", [True, False])
@given(tables(max_rows=9), st.data())
def test_the_ensemble_equals_the_spec(allow_boxes, table, data):
    options = data.draw(options_for(table, len(table.X)))
    model = ExNRuleClassifier(
        n_estimators=data.draw(st.integers(1, 6)),
        max_features=data.draw(st.sampled_from(["sqrt", 1, "all"])),
        random_state=data.draw(st.integers(0, 99)),
        **options,
    ).fit(table.X, table.y)
    with mock.patch.object(boxes, "_MAX_FEATURES", 8 * allow_boxes):
        assert_equals_the_spec(model, table.X, table.y, table.queries, options)


@few
@given(st.sampled_from(["hamming", "jaccard"]), st.integers(1, 20), rules, st.integers(0, 999))
def test_counts_and_patterns_of_many_features_equal_the_spec(metric, dimension, rule, seed):
    source = Random(seed)
    X = [source.choices([0, 0, 1, 2.5], k=dimension) for _ in range(32)]
    X, y, queries = X[2:], source.choices("abc", k=30), X[:2]
    options = {"n_neighbors": 4, "p": 2, "metric": metric, "rule": rule}
    options |= {"vote_tie": "first", "scale": None}
    model = ExNRuleClassifier(n_estimators=2, max_features="all", **options).fit(X, y)
    assert_equals_the_spec(model, X, y, queries, options)
    with mock.patch.object(member_search, "_MAX_COUNTED", 0):
        assert_equals_the_spec(model, X, y, queries, options)


@pytest.mark.parametrize(("metric", "most"), [("hamming", 0), ("jaccard", 10 * 8)])
def test_many_tied_wines_are_not_searched_one_by_one(metric, most):
    wine = refknn.read_table(WINE)
    model = ExNRuleClassifier(n_estimators=10, metric=metric).fit(wine.points, wine.labels)
    with counting(Index, "groups") as search:
        model.predict(wine.points[:200])
    assert search.call_count <= most


@few
@given(tables(), st.data())
def test_supplied_draws_of_any_size_and_order_are_replayed(table, data):
    rows = st.lists(st.sampled_from(range(len(table.X))), min_size=1, max_size=15)
    features = st.lists(st.sampled_from(range(len(table.X[0]))), min_size=1, unique=True)
    draws = data.draw(st.lists(st.tuples(rows, features), min_size=1, max_size=5))
    options = data.draw(options_for(table, min(len(rows) for rows, _ in draws)))
    model = ExNRuleClassifier(**options).fit(table.X, table.y, draws=draws)
    assert model.draws_ == draws
    assert_equals_the_spec(model, table.X, table.y, table.queries, options)


@few
@given(tables(min_rows=3, max_rows=7), st.data())
def test_the_out_of_bag_score_asks_only_members_that_did_not_draw_the_row(table, data):
    X, y, options = table.X, table.y, data.draw(options_for(table, len(table.X)))
    model = ExNRuleClassifier(n_estimators=6, **options).fit(X, y)
    right = []
    for row in range(len(X)):
        if draws := [draw for draw in model.draws_ if row not in draw.rows]:
            records = learners_by_spec.members(X, y, X[row], draws, **options)
            votes = [vote for *_, vote in records]
            right.append(exnrule.majority(votes, options["vote_tie"], y) == y[row])
    assert model.oob_score_ == sum(right) / len(right)


def test_the_out_of_bag_score_follows_a_new_fit():
    X, draws = [[0], [1], [9]], [([0, 2], [0])]
    model = ExNRuleClassifier(1)
    assert model.fit(X, list("aab"), draws=draws).oob_score_ == 1
    assert model.fit(X, list("abb"), draws=draws).oob_score_ == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", FLOAT_CLOUDS)
def test_boxes_equal_the_spec_at_a_size_where_a_cell_holds_several_values(kind):
    source = Random(kind)
    X = [[CLOUDS[kind](source) for _ in range(3)] for _ in range(602)]
    X, y, queries = X[2:], source.choices("abc", k=600), X[:2]
    options = {"n_neighbors": 3, "p": 1, "metric": "minkowski", "rule": "chain"}
    options |= {"vote_tie": "first", "scale": None}
    model = ExNRuleClassifier(n_estimators=2, **options).fit(X, y)
    with counting(Boxes, "search") as search:
        assert_equals_the_spec(model, X, y, queries, options)
    assert search.called


@few
@given(st.sampled_from(FLOAT_CLOUDS), st.sampled_from([40, 90]), some_p, rules, st.integers(0, 999))
def test_boxes_find_the_links_that_an_index_finds(kind, count, p, rule, seed):
    source = Random(seed)
    table = [[CLOUDS[kind](source) for _ in range(5)] for _ in range(count + 5)]
    options = {"n_estimators": 2, "max_features": source.randint(1, 5), "random_state": seed}
    model = ExNRuleClassifier(4, p=p, rule=rule, **options).fit(table[5:], range(count))
    queries = [*table[:6], [-1e6] * 5]
    by_boxes = model.predict_proba(queries), model.explain(queries[0])
    with mock.patch.object(boxes, "_MAX_FEATURES", 0):
        assert (model.predict_proba(queries), model.explain(queries[0])) == by_boxes


@pytest.mark.parametrize("count", [20, 1500], ids=["a cell for each value", "several in a cell"])
def test_a_window_holds_every_row_within_its_radius(count):
    values, radii = Random(0).sample(range(count), count), [0, 1, 2.5, 7, math.inf]
    windows = Windows(values, radii)
    for centre in [-3, -0.5, 0, 0.5, 4, 5, 9.5, count - 2, count - 1, count + 1]:
        for radius, window in zip(radii, windows.ladder(centre), strict=True):
            rows = [row for row, value in enumerate(values) if abs(value - centre) <= radius]
            assert all(window >> row & 1 for row in rows)


@pytest.mark.parametrize(
    "points",
    [
        [[3 * TINY, 0, 0], [TINY, 0, 0], [2 * TINY, 0, 0]],
        # The nearer point's sum rounds up to infinity, and the farther one's does not.
        [[MAX, 0.4 * math.ulp(MAX), 0.4 * math.ulp(MAX)], [MAX, math.ulp(MAX) / 2, 0]],
    ],
    ids=["subnormal", "overflow"],
)
def test_boxes_find_the_nearest_at_the_ends_of_the_float_range(points):
    assert refknn.chain(points, [0, 0, 0], 1, p=1) == [1]


def test_a_box_spares_most_of_the_sample():
    source = Random(0)
    X = [[source.random() for _ in range(3)] for _ in range(1050)]
    measured = mock.Mock(side_effect=math.dist)
    with mock.patch.object(math, "dist", measured):
        one_member(X[50:], [0] * 1000, 1).predict(X[:50])
    assert 50 <= measured.call_count < 50 * 20


@pytest.mark.parametrize(("dimension", "expected"), [(72, True), (300, False)])
def test_boxes_decline_a_table_so_wide_that_its_windows_would_fill_the_memory(dimension, expected):
    points = as_points([[0.5] * dimension])
    assert Boxes.suit(points, points, as_metric(), features=3) == expected


@pytest.mark.parametrize("place", [0.0, 10**30], ids=["boxes", "index"])
def test_ties_go_to_the_lower_position_in_the_sample_and_copies_are_separate_points(place):
    X, y = [[place - 1], [place + 1], [place + 1]], list("abc")
    assert one_member(X, y, 3, rows=[2, 0, 1, 2]).explain([place]) == [([0], [2, 1, 2], "c")]


@pytest.mark.parametrize(("dimension", "features"), [(1, 1), (2, 1), (3, 2), (11, 3), (13, 4)])
def test_a_member_is_n_rows_with_replacement_and_root_d_features_without(dimension, features):
    model = ExNRuleClassifier().fit([[row] * dimension for row in range(20)], [0, 1] * 10)
    rows, axes = zip(*model.draws_)
    assert len(rows) == 500
    assert set(map(len, rows)) == {20}
    assert {len(set(drawn)) for drawn in axes} == set(map(len, axes)) == {features}
    assert (set().union(*rows), set().union(*axes)) == (set(range(20)), set(range(dimension)))
    assert 0.62 < sum(len(set(drawn)) for drawn in rows) / (500 * 20) < 0.66  # 1 - 0.95**20


def test_a_tie_between_members_goes_to_the_earliest():
    X, y, draws = [[0, 0], [0, 0]], ["a", "b"], [([1], [1]), ([0], [0])]
    assert ExNRuleClassifier(1).fit(X, y, draws=draws).predict(X[:1]) == ["b"]
    assert ExNRuleClassifier(1, vote_tie="lowest").fit(X, y, draws=draws).predict(X[:1]) == ["a"]


@few
@given(tables(min_rows=2, labels=[[0, 1, 2]]), st.permutations(["a", "b", "c"]))
def test_renaming_the_classes_never_changes_the_ensembles_prediction(table, names):
    model = ExNRuleClassifier(2, n_estimators=4)
    before = model.fit(table.X, table.y).predict(table.queries)
    after = model.fit(table.X, [names[label] for label in table.y]).predict(table.queries)
    assert after == [names[label] for label in before]


def test_members_are_drawn_once_at_fit_and_survive_json_and_pickle():
    X, y = [[i % 5, i % 3, i] for i in range(15)], list("abc") * 5
    model = ExNRuleClassifier(n_estimators=9, random_state=None).fit(X, y)
    replay = ExNRuleClassifier().fit(X, y, draws=json.loads(json.dumps(model.draws_)))
    thawed = pickle.loads(pickle.dumps(model))
    assert model.predict_proba(X) == replay.predict_proba(X) == thawed.predict_proba(X)
    assert model.predict([]) == model.predict_proba([]) == []


@pytest.mark.slow
def test_every_vote_of_the_authors_package_on_sonar_is_matched(data):
    votes = json.loads((data / "sonar-exnrule-votes.json").read_text())
    _, *table = csv.reader((data / "sonar.csv").read_text().splitlines())
    X, y = [list(map(float, row[:-1])) for row in table], [row[-1] for row in table]
    train, queries = votes["train"], [X[row] for row in votes["test"]]
    X, y = [X[row] for row in train], [y[row] for row in train]
    draws = [(member["rows"], member["features"]) for member in votes["members"]]
    expected = [list(member["votes"]) for member in votes["members"]]
    model = ExNRuleClassifier(votes["k"])
    assert [model.fit(X, y, draws=[draw]).predict(queries) for draw in draws] == expected
    model.fit(X, y, draws=draws)
    assert [member.vote for member in model.explain(queries[0])] == [row[0] for row in expected]
    assert list(zip(model.predict(queries), model.predict_proba(queries))) == [
        learners_by_spec.ensemble(column, y, "first") for column in zip(*expected)
    ]


@pytest.mark.parametrize("threads", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_an_executor_and_a_progress_callback_change_no_vote(threads):
    source = Random(0)
    X, y = [source.choices(range(9), k=4) for _ in range(50)], source.choices("abc", k=50)
    model = ExNRuleClassifier(n_estimators=40).fit(X[:40], y[:40])
    pool = ThreadPoolExecutor(2) if threads else ProcessPoolExecutor(1, get_context("spawn"))
    with pool:
        for ask in partial(model.predict, X), partial(model.predict_proba, X), model.oob_score:
            for executor in pool, None:
                progress = mock.Mock()
                assert ask(executor=executor, progress=progress) == ask()
                steps = progress.call_count
                assert steps > 1
                assert progress.mock_calls == [mock.call(i + 1, steps) for i in range(steps)]


def test_with_all_the_features_and_the_rule_nearest_a_member_is_knn_on_its_sample():
    source = Random(0)
    X, y = [source.choices(range(5), k=3) for _ in range(40)], source.choices("abc", k=40)
    model = ExNRuleClassifier(n_estimators=15, max_features="all", rule="nearest").fit(X, y)
    knn = KNeighborsClassifier(3, kth_tie="index")
    votes = [
        knn.fit([X[r] for r in rows], [y[r] for r in rows]).predict(X) for rows, _ in model.draws_
    ]
    assert model.predict(X) == list(map(exnrule.majority, zip(*votes)))


def test_the_defaults_are_three_links_and_euclidean_distance():
    X, y = [[0, 6], [4, 4], [5, 2], [9, 9]], list("abcd")  # the first link differs for p = 1, 2, 3
    assert (
        refknn.chain(iter(X), [0, 0]) == exnrule.chain(X, [0, 0], 3, distances.lp(2)) == [2, 1, 0]
    )
    assert one_member(X, y, 1).predict([[0, 0]]) == ["c"]


def test_the_rule_nearest_does_not_reuse_the_vote_of_a_query_with_the_same_first_link():
    X, y = [[0], [-2], [-2], [2], [2]], list("abbcc")
    assert one_member(X, y, 3, rule="nearest").predict([[-0.5], [0.5]]) == ["b", "c"]
