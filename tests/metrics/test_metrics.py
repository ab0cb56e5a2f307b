"""The engine equals the spec under cosine, dot, Hamming and Jaccard, with and without `among`."""

import json
import math
import struct
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import KDTree, LinearScan, distance, knn, open_vectors, write_vectors
from refknn.search import batches
from refknn.search.sphere_tree import SphereTree
from tests import by_spec
from tests.generators import OTHER_METRICS, problems, vector_problems
from tests.search.helpers import in_file, paired

CASES = list(
    map(json.loads, Path(__file__).with_name("metric-cases.jsonl").read_text().splitlines())
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_metric_case(case):
    points, queries, k, metric = (case[name] for name in ("points", "queries", "k", "metric"))
    expected = [[float(d) for d in row] for row in case["distances"]], case["indices"]
    assert knn(points, queries, k, metric=metric) == expected
    assert [by_spec.nearest(points, query, k, metric) for query in queries] == paired(expected)


@given(vector_problems() | problems(max_points=8), st.booleans(), st.data())
def test_every_search_equals_the_spec(problem, ties, data):
    points, query, p = problem
    indices = st.integers(0, len(points) - 1)
    among = data.draw(st.none() | st.lists(indices))
    k = 1 + data.draw(indices) + (among is not None)
    expected = by_spec.nearest(points, query, k, p, ties=ties, among=among)
    edge = distance(query, points[data.draw(indices)], p)
    radius = data.draw(st.sampled_from([edge, math.nextafter(edge, 0)]))
    trees = [] if isinstance(p, str) else [KDTree(points, p, leaf_size=1)]
    trees += [SphereTree(points)] if p == "cosine" else []
    for index in LinearScan(points, p), *trees:
        assert index.nearest(query, k, ties=ties, among=among) == expected
        ball = index.within(query, radius, among=among)
        assert ball == by_spec.within(points, query, radius, p, among)
        assert index.tied_groups(query, len(points)) == by_spec.tied_groups(points, query, p)
    assert paired(knn(points, [query], k, p, among=[among])) == [expected[:k]]


@pytest.mark.parametrize("p", [2, math.inf, *OTHER_METRICS])
def test_among_reaches_late_duplicates_in_memory_and_in_blocks(p, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BLOCK_POINTS", 300)
    source = Random(0)
    points = [[source.randrange(2) for _ in range(2)] for _ in range(700)]
    among = [None, [], [699], range(600, 700), {5, 299, 300}, range(0, 700, 2)] * 8
    queries = points[: len(among)]
    expected = [by_spec.nearest(points, q, 4, p, among=a) for q, a in zip(queries, among[:6])]
    for given_as in points, in_file(tmp_path, points):
        assert paired(knn(given_as, queries, 4, p, among=among))[:6] == expected


def test_among_leaves_out_the_query_itself():
    assert knn([[0], [1], [5]], None, 5, among=[[0, 2], None, [2]])[1] == [[2], [0, 2], []]


@pytest.mark.parametrize("metric", ["euclidean", *OTHER_METRICS])
@pytest.mark.parametrize("code", "bBhHiIqQfd")
@pytest.mark.parametrize("most", [1, 100])
def test_an_array_gives_what_its_lists_give(code, most, metric):
    source, least = Random(0), -most * (code.islower() and most > 1)
    values = [source.randint(least, most) for _ in range(300 * 32)]
    array = memoryview(struct.pack(f"{len(values)}{code}", *values)).cast(code, [300, 32])
    points = [list(map(float, row)) for row in array.tolist()]
    queries = [points[7], [0.5, *points[9][1:]], [0] * 32]
    assert knn(array, queries, 3, metric=metric) == knn(points, queries, 3, metric=metric)


@pytest.mark.parametrize(("code", "odd"), [("q", 2**53 + 1), ("Q", 2**64 - 1), ("f", 2.0**127)])
def test_an_array_keeps_its_largest_values_exactly(code, odd):
    array = memoryview(struct.pack(f"5000{code}", *[0] * 4999, odd)).cast(code, [5000, 1])
    assert knn(array, [[odd + 0 if code == "f" else odd - 1]], 1) == ([[code != "f"]], [[4999]])


@pytest.mark.parametrize("code", "fd")
@pytest.mark.parametrize("odd", [math.nan, -math.inf])
def test_an_array_must_be_finite(code, odd):
    array = memoryview(struct.pack(f"5000{code}", *[0] * 4999, odd)).cast(code, [2500, 2])
    with pytest.raises(ValueError, match=r"points\[2499\]\[1\] is .*finite"):
        knn(array, [[0, 0]], 1)


def test_a_true_bool_is_one_whatever_its_byte(tmp_path):
    array = memoryview(b"\xff" * 4096).cast("?", [256, 16])
    assert knn(array, [[1] * 16], 1) == knn(array.tolist(), [[1] * 16], 1) == ([[0.0]], [[0]])
    write_vectors(path := tmp_path / "bools.npy", array.tolist(), dtype="bool")
    path.write_bytes(path.read_bytes()[:-4096] + array.tobytes())
    assert knn(open_vectors(path), open_vectors(path), 1)[0] == [[0.0]] * 256
    assert open_vectors(path).rows(0, 1) == [(1,) * 16]


def test_equal_points_of_different_types_come_in_index_order():
    a = 3 * 10**15
    for points, query in [
        ([[2.0, 4.0, 9.0], [2, 4, 9]], [0.9, 0, 5.2]),
        ([[a + 1, a], [float(a + 1), float(a)]], [-a, -a]),
    ]:
        for rows in points, points[::-1]:
            assert LinearScan(rows, 1).tied_groups(query) == [[0, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDTree([[1]], metric="cosine"), "a kd-tree needs an Lp distance"),
        (lambda: distance([1], [1], 3, metric="cosine"), "p is 3; it does not go with metric="),
        (lambda: distance([1], [1], 3, metric="manhattan"), "p is 3"),
        (lambda: distance([1], [1], metric="cos"), "must be one of"),
        (lambda: LinearScan([[1]], metric="cosine").within([1], -1), "must not be negative"),
        (lambda: LinearScan([[1]]).nearest([1], among=[1]), r"among\[0\] is 1"),
        (lambda: LinearScan([[1], [2]]).nearest([1], among=[True, False]), "must be an integer"),
        (lambda: knn([[1]], [[1], [2]], 1, among=[[0]]), "among has 1 rows for 2 queries"),
        (lambda: knn([[1], [2]], [[1], [2]], 1, among=[0, 1]), "must be a sequence of indices"),
    ],
)
def test_a_combination_with_no_meaning_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_named_lp_metrics():
    names = "manhattan", "euclidean", "chebyshev"
    assert [distance([0, 0], [3, 4], metric=name) for name in names] == [7, 5, 4]


@pytest.mark.parametrize("query", [[0, 0], [1, 0], [-1, -1], [1, 1]])
def test_the_sphere_tree_keeps_zero_vectors_and_points_with_equal_unit_vectors(query):
    points = [[10**30, 10**30 + i] for i in range(-20, 20)] + [[0, 0], [-1, 5]] * 15
    assert SphereTree(points).nearest(query, 3) == by_spec.nearest(points, query, 3, "cosine")
