"""The rule value: what input is taken, and what is said about the rest."""

import array
import copy
import itertools
import math
from decimal import Decimal
from fractions import Fraction

import pytest

from refknn import KDTree, LinearScan, distance, knn

ROWS = [[0, 0], [3, 4], [1, 0]]


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        lambda rows: (iter(row) for row in rows),
        lambda rows: [array.array("B", row) for row in rows],
        lambda rows: [array.array("f", row) for row in rows],
        lambda rows: [[Decimal(x), Fraction(y)] for x, y in rows],
    ],
)
def test_any_ordered_container_will_do(convert):
    assert knn(convert(ROWS), convert([[0, 0]]), 3) == ([[0.0, 1.0, 5.0]], [[0, 2, 1]])


def test_a_coordinate_means_its_exact_value():
    assert distance([Decimal("0.1")], [0.1]) == float(Fraction(0.1) - Fraction(1, 10))
    assert distance([2**53], [2**53 + 1]) == 1
    assert knn([[0.5, 2**53 + 1], [0.5, 2**53]], [[0.5, 2**53]], 1)[1] == [[1]]
    assert distance([10**4999], [10**4999 + 2]) == 2
    assert distance([Decimal("0e999999999")], [True]) == 1


@pytest.mark.parametrize("build", [LinearScan, KDTree])
def test_the_index_and_the_callers_data_are_independent(build):
    rows = [[3.0, 4.0], [0.0, 0.0]]
    index = build(rows)
    assert rows == [[3.0, 4.0], [0.0, 0.0]]
    rows[0][0] = 0.0
    rows.clear()
    assert index.nearest([0, 0], 2) == [(1, 0.0), (0, 5.0)]


def test_no_queries_have_no_answers():
    assert knn(ROWS, [], 1) == ([], [])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDTree([]), "points is empty"),
        (lambda: KDTree([[]]), r"points\[0\] has no coordinates"),
        (lambda: KDTree(None), "points is None; it must be a sequence of points"),
        (lambda: KDTree([1, 2]), r"points\[0\] is 1; it must be a sequence of numbers"),
        (lambda: KDTree({(1, 2)}), "must be a sequence of points"),
        (lambda: KDTree([{0: 1}]), "must be a sequence of numbers"),
        (lambda: KDTree(["12"]), r"points\[0\] is '12'"),
        (lambda: KDTree([b"12"]), r"points\[0\] is b'12'"),
        (lambda: KDTree([[1, 2], [3]]), r"points\[1\] has 1 coordinates; 2 are needed"),
        (lambda: KDTree([[1.0], [math.nan]]), r"points\[1\]\[0\] is nan; it must be finite"),
        (lambda: KDTree([[1, -math.inf]]), r"points\[0\]\[1\] is -inf"),
        (lambda: KDTree([[Decimal("sNaN")]]), "is sNaN; it must be finite"),
        (lambda: KDTree([[1, "2"]]), r"points\[0\]\[1\] is '2'; it must be a real number"),
        (lambda: KDTree([[1j]]), "must be a real number"),
        (lambda: KDTree([[Decimal("1e999999999")]]), "limit is 5000 digits"),
        (lambda: KDTree([[Decimal("1e-999999999")]]), "limit is 5000 digits"),
        (lambda: KDTree([[10**5000]]), "limit is 5000 digits"),
        (lambda: KDTree([[Fraction(1, 10**5000)]]), "limit is 5000 digits"),
        (lambda: KDTree(ROWS, 0.09), "p is 0.09; it must be from 0.1 to 1000"),
        (lambda: KDTree(ROWS, 1001), "p is 1001"),
        (lambda: KDTree(ROWS, -math.inf), "p is -inf"),
        (lambda: KDTree(ROWS, Decimal("sNaN")), "p is sNaN"),
        (lambda: KDTree(ROWS, "2"), "p is '2'"),
        (lambda: KDTree(ROWS, leaf_size=0), "leaf_size is 0; it must be at least 1"),
        (lambda: KDTree(ROWS, split="best"), "split is 'best'; it must be one of"),
        (lambda: KDTree(ROWS).nearest([1]), "query has 1 coordinates; 2 are needed"),
        (lambda: KDTree(ROWS).nearest([0, 0], 0), "k is 0; it must be from 1 to 3"),
        (lambda: KDTree(ROWS).nearest([0, 0], 10**5000), "k is .{,99}; it must be from 1"),
        (lambda: KDTree(ROWS).nearest([0, 0], 2.0), "k is 2.0; it must be an integer"),
        (lambda: KDTree(ROWS).nearest([0, 0], True), "k is True"),
        (lambda: KDTree(ROWS).nearest([0, 0], 3, exclude=0), "from 1 to 2"),
        (lambda: KDTree(ROWS).nearest([0, 0], exclude=-1), "exclude is -1"),
        (lambda: KDTree(ROWS).nearest([0, 0], exclude=3), "exclude is 3"),
        (lambda: KDTree(ROWS).within([0, 0], Fraction(-1, 10**400)), "must not be negative"),
        (lambda: KDTree(ROWS).within([0, 0], math.nan), "radius is nan"),
        (lambda: knn(ROWS, None, 3), "from 1 to 2"),
        (lambda: knn(ROWS, [[0, 0], [0, None]], 1), r"queries\[1\]\[1\] is None"),
        (lambda: distance([1], [1, 2]), "y has 2 coordinates; 1 are needed"),
        (lambda: distance([1], [1], "euclidean", metric="manhattan"), "p is 'euclidean'; it does"),
        (lambda: distance([1], [1], "euclidean", metric="cosine"), "p is 'euclidean'; it does"),
        (lambda: knn(ROWS, [[0, 0]], 1, among=[range(10**10)]), r"among\[0\]\[3\] is 3"),
        (lambda: knn(ROWS, [[0, 0]], 1, among=itertools.repeat(None)), "among has more than 1"),
        (lambda: knn(ROWS, [[0, 0]], 1, among=[]), "among has 0 rows for 1 queries"),
        (lambda: KDTree(ROWS).nearest([0, 0], among=itertools.count()), r"among\[3\] is 3"),
        (lambda: KDTree(ROWS).within([0, 0], 1, among=range(-(10**30), 0)), r"among\[0\] is -1"),
        (lambda: KDTree(ROWS).nearest(range(10**10)), "query has more than 2 numbers"),
        (lambda: knn(ROWS, [range(10**10)], 1), r"queries\[0\] has more than 2 numbers"),
        (lambda: KDTree([[1], range(10**10)]), r"points\[1\] has more than 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message) as caught:
        call()
    assert caught.value.argument == str(caught.value).split()[0].partition("[")[0]


def test_an_error_holds_the_value_at_fault():
    with pytest.raises(ValueError, match="finite") as caught:
        knn(ROWS, [[0, -math.inf]], 1)
    assert (caught.value.argument, caught.value.value) == ("queries", -math.inf)


def test_p_may_repeat_the_metric_or_keep_its_default():
    assert {distance([0, 0], [3, 4], p, metric="manhattan") for p in (1, 2, "manhattan")} == {7}


@pytest.mark.parametrize("name", ["p", "dimension", "leaf_size", "split", "root"])
def test_what_an_index_was_built_with_cannot_be_changed(name):
    tree = KDTree([[0, 3], [2, 2]], p=1)
    setattr(tree, name, getattr(tree, name))  # as a subclass's constructor may
    with pytest.raises(AttributeError, match=f"{name} cannot be changed"):
        setattr(tree, name, 5)
    assert tree.nearest([0, 0]) == copy.copy(tree).nearest([0, 0]) == [(0, 3.0)]


def test_an_exact_type_is_noticed_after_floats_and_ints():
    assert LinearScan([[0.5, 1], [0.5, Fraction(1, 3)]]).nearest([0.5, 1 / 3])[0].distance > 0


@pytest.mark.parametrize("row", [0, 127, 128, 299])
def test_one_odd_row_among_many_is_found(row):
    points = [[1.0, 1.0] for _ in range(300)]
    points[row] = [1, 1 - Fraction(1, 10**30)]
    assert KDTree(points).nearest([0, 0])[0].index == row
    points[row] = [1.0, math.nan]
    with pytest.raises(ValueError, match=rf"points\[{row}\]\[1\] is nan"):
        KDTree(points)
