"""Arrays and data frames mean the exact values that they hold."""

import math
import pickle
from fractions import Fraction

import pytest

from refknn import KDTree, LinearScan, distance, knn
from refknn.testing import check_splits
from tests import by_spec
from tests.generators import HARD_CASES

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")

TYPES = sorted({np.dtype(code).name for code in "?efdg" + np.typecodes["AllInteger"]})


def extremes(name):
    """Points whose gaps wrap, overflow or round in their own type, and their exact values."""
    dtype = np.dtype(name)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values = [info.min, info.max, info.smallest_subnormal, 1 + info.eps, dtype.type(1)]
    else:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        values = [low, high, high - 1, 0, 1]
    rows = [(a, b) for a in values for b in values[1::2]]
    return np.array(rows, dtype), [[Fraction(*x.as_integer_ratio()) for x in row] for row in rows]


@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("name", TYPES)
def test_every_numeric_type(name, p):
    array, exact = extremes(name)
    for row in 0, 5, 9:
        expected = by_spec.nearest(exact, exact[row], 10, p)
        assert KDTree(array, p, leaf_size=2).nearest(array[row], 10) == expected
        assert LinearScan(list(map(list, array)), p).nearest(list(array[row]), 10) == expected


@pytest.mark.parametrize(
    "case", [case for case in HARD_CASES if "dtype" in case], ids=lambda case: case["id"]
)
def test_hard_case_in_its_own_type(case):
    points, queries = (np.array(rows, case["dtype"]) for rows in (case["points"], [case["query"]]))
    assert knn(points, queries, case["k"], case["p"]) == ([case["distances"]], [case["indices"]])


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda array: array.astype(">f8"),
        lambda array: array.astype(object),
        lambda array: np.repeat(array, 2, axis=1)[:, ::2],
        list,
        pd.DataFrame,
        lambda array: pd.DataFrame(array, index=range(20, 0, -1), columns=list("xxy")),
    ],
    ids=["by column", "big-endian", "objects", "strided", "rows", "frame", "labelled frame"],
)
def test_the_layout_does_not_matter(form):
    array = np.random.default_rng(0).random((20, 3))
    assert knn(form(array), form(array), 3) == knn(array.tolist(), array.tolist(), 3)


def test_each_column_of_a_frame_keeps_its_own_type():
    start = 1_790_000_000_123_456_789
    frame = pd.DataFrame({"time": [start + 3, start + 1], "x": [0.5, 0.5], "on": [True, True]})
    assert LinearScan(frame).nearest([start, 0.5, 1], 2) == [(1, 1.0), (0, 3.0)]
    assert distance(pd.Series([0, 3]), pd.Series([4, 0], dtype="Int64")) == 5


def test_arguments_may_be_numpy_scalars():
    scan = LinearScan([[0], [1], [3]], p=np.float32(1.5))
    assert scan.nearest([0], np.int64(1), exclude=np.uint8(0)) == [(1, 1.0)]
    assert scan.within([0], np.float16(1)) == [(0, 0.0), (1, 1.0)]


def test_an_index_is_apart_from_its_array():
    array = np.array([[0.0], [1.0]])
    tree = KDTree(array)
    array[0] = 9
    assert tree.nearest([0]) == [(0, 0.0)]


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.array([[0, 1], [2, np.nan]], "float32"), r"points\[1\]\[1\] is nan"),
        (np.array([[np.inf]], "longdouble"), r"points\[0\]\[0\] is inf"),
        (np.array([[1j]]), r"points\[0\]\[0\] is 1j; it must be a real number"),
        (np.ma.masked_equal([[1, 2]], 2), r"points\[0\]\[1\] is None"),
        (np.zeros(3), r"points\[0\] is 0.0; it must be a sequence"),
        (np.zeros((2, 2, 2)), r"points\[0\]\[0\] is \[0.0, 0.0\]"),
        (np.zeros((0, 2)), "points is empty"),
        (pd.DataFrame({"x": [1, None]}, dtype="Int64"), r"points\[1\]\[0\] is <NA>"),
        (pd.DataFrame({"x": [1], "name": ["a"]}), r"points\[0\]\[1\] is 'a'"),
    ],
)
def test_a_bad_value_is_named(points, message):
    with pytest.raises((ValueError, TypeError), match=message) as caught:
        LinearScan(points)
    assert caught.value.argument == "points"


TABLES = {
    "pandas": pd.DataFrame,
    "rows of pandas": lambda columns: [row for _, row in pd.DataFrame(columns).iterrows()],
    "records": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "Polars": lambda columns: pytest.importorskip("polars").DataFrame(columns),
    "Arrow table": lambda columns: pytest.importorskip("pyarrow").table(columns),
    "Arrow batch": lambda columns: pytest.importorskip("pyarrow").record_batch(columns),
}
COLUMNS = {"x": [0, 9], "y": [5, 1]}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_is_read_by_row(table):
    expected = [[0.0]] * 2, [[0], [1]]
    assert knn(table(COLUMNS), [[0, 5], [9, 1]], 1) == expected
    assert knn([[0, 5], [9, 1]], table(COLUMNS), 1) == expected
    assert knn(table(COLUMNS), pd.DataFrame(COLUMNS), 1) == expected


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("names", ["yx", "xz"])
def test_queries_with_other_columns_are_refused(table, names):
    with pytest.raises(ValueError, match=r"they must be \['x', 'y'\]") as caught:
        knn(table(COLUMNS), table({name: [1] for name in names}), 1)
    assert (caught.value.argument, caught.value.value) == ("queries", list(names))


@pytest.mark.parametrize("build", [LinearScan, KDTree])
def test_an_index_and_its_pickle_refuse_a_row_in_another_order(build):
    frame = pd.DataFrame(COLUMNS)
    for index in build(frame), pickle.loads(pickle.dumps(build(frame))):
        assert index.nearest(frame.iloc[1]) == index.nearest(pd.Series([9, 1])) == [(1, 0.0)]
        with pytest.raises(ValueError, match="query has the columns"):
            index.within(frame[["y", "x"]].iloc[1], 1)
    with pytest.raises(ValueError, match="y has the columns"):
        distance(frame.iloc[0], frame[["y", "x"]].iloc[0])


def test_numbered_columns_are_refused_only_in_another_order():
    frame = pd.DataFrame([[0, 5], [9, 1]])
    for queries in pd.DataFrame(COLUMNS), frame.set_axis([1, 2], axis=1):
        assert knn(frame, queries, 1)[1] == knn(queries, frame, 1)[1] == [[0], [1]]
    with pytest.raises(ValueError, match=r"queries has the columns \[1, 0\]"):
        knn(frame, frame[[1, 0]], 1)


def test_an_arrow_column_of_vectors_is_a_table():
    vectors = pytest.importorskip("pyarrow").chunked_array([[[0, 5]], [[9, 1]]])
    assert knn(vectors, vectors, 1) == ([[0.0]] * 2, [[0], [1]])


def test_splits_whose_sides_have_one_length_may_be_an_array():
    splits = np.array([[[0, 1], [2, 3]], [[2, 3], [0, 1]]])
    assert check_splits(4, splits) and check_splits(4, list(splits))
    assert not check_splits(4, splits[:1])
