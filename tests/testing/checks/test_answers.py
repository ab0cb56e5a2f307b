"""A malformed answer is a finding. Only the caller's own arguments raise."""

import math
from array import array
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.testing import check_labels, check_neighbors, check_radius, recall
from refknn.testing.claims import DTYPES, Claim

POINTS, QUERY = [[0], [1], [3], [7]], [[0]]


class Scalar:
    """What refknn sees of a NumPy scalar."""

    ndim = 0

    def __init__(self, value):
        self.value = value

    def tolist(self):
        return self.value


def fault(indices, distances=None, **options):
    report = check_neighbors(POINTS, QUERY, 2, indices, distances, **options)
    assert report.verdict == "fail"
    (finding,) = report.findings
    return finding.kind, finding.rank, finding.message


@pytest.mark.parametrize(
    "row",
    [(0, 1), range(2), array("Q", [0, 1]), [0.0, 1.0], [Decimal(0), Fraction(1)]],
    ids=repr,
)
def test_a_row_is_any_sequence_of_whole_numbers(row):
    assert check_neighbors(POINTS, QUERY, 2, [row], [row], dtype="exact")


def test_generators_and_array_scalars_are_read():
    assert check_neighbors(POINTS, QUERY, 2, iter([map(Scalar, [0, 1])]), [map(Scalar, [0, 1])])
    assert fault([[0, Scalar(-1)]])[2] == "-1 is not an index from 0 to 3"


@pytest.mark.parametrize(
    "bad", [-1, 4, 2**32 - 1, math.inf, math.nan, None, "1", 1.5, True, [1], 1j], ids=repr
)
def test_padding_and_rubbish_are_not_indices(bad):
    assert fault([[0, bad]]) == ("index", 1, f"{bad!r} is not an index from 0 to 3")


def test_indices_from_one():
    assert check_neighbors(POINTS, QUERY, 4, [[1, 2, 3, 4]], index_base=1)
    assert check_neighbors(POINTS, QUERY, 4, [[1.0, 2.0, 3.0, 4.0]], index_base=1)
    assert fault([[0, 1]], index_base=1) == ("index", 0, "0 is not an index from 1 to 4")
    assert fault([[1, 5]], index_base=1) == ("index", 1, "5 is not an index from 1 to 4")
    assert fault([[1, 1]], index_base=1) == ("repeated", 1, "index 1 is repeated")


def test_a_point_is_not_its_own_neighbour_but_its_copy_is():
    assert check_neighbors([[5], [5]], None, 1, [[1], [0]])
    (finding,) = check_neighbors([[5], [5], [6]], None, 2, [[1, 2], [0, 1], [0, 1]]).findings
    assert (finding.query, finding.kind, finding.rank) == (1, "self", 1)
    assert finding.message == "index 1 is the query itself"


@pytest.mark.parametrize(
    ("indices", "distances", "message"),
    [
        (None, None, "indices is None; it must be a sequence of rows"),
        ("01", None, "indices is '01'; it must be a sequence of rows"),
        ([0, 1], None, "indices[0] is 0; it must be a sequence of numbers, even for k=1"),
        ([{0, 1}], None, "indices[0] is {0, 1}; it must be a sequence of numbers, even for k=1"),
        ([], None, "indices has 0 rows for 1 query"),
        ([[0, 1]], [[0, 1]] * 2, "distances has 2 rows for 1 query"),
        ([[0]], None, "the row has 1 index, and k is 2"),
        ([[0, 1, 2]], None, "the row has 3 indices, and k is 2"),
        ([[0, 1]], [[0]], "1 distance came with 2 indices"),
        ([[0, 1]], [[]], "0 distances came with 2 indices"),
    ],
)
def test_a_wrong_shape(indices, distances, message):
    assert fault(indices, distances) == ("shape", 0, message)


@pytest.mark.parametrize("bad", [math.nan, None, "1.0", Decimal("sNaN"), 1j], ids=repr)
def test_a_distance_that_is_no_number(bad):
    assert fault([[0, 1]], [[0, bad]]) == ("nan", 1, f"the distance {bad!r} is not a number")


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_infinite_and_negative_distances_are_wrong(dtype, squared):
    for bad in math.inf, -math.inf, Decimal("inf"), 10**400, -1:
        options = {"dtype": dtype, "squared": squared, "formula": "expansion"}
        assert fault([[0, 1]], [[0, bad]], **options)[:2] == ("distance", 1)


def test_only_the_expansion_gives_a_negative_and_only_as_a_square():
    question = [[1000.0]], [[1000.0]], 1, [[0]], [[-1e-10]]
    assert check_neighbors(*question, squared=True, formula="expansion")
    assert not check_neighbors(*question, squared=True)
    assert not check_neighbors(*question, formula="expansion")


@pytest.mark.parametrize(
    ("dtype", "squared", "within", "beyond"),
    [
        ("float16", False, 65000, 65504),
        ("float16", True, 255, 256),
        ("exact", False, 1.7976931348623157e308, 2**1024),
        ("exact", True, 1.3e154, 1.4e154),
    ],
)
def test_inf_is_right_for_a_distance_past_the_range(dtype, squared, within, beyond):
    options = {"dtype": dtype, "squared": squared}
    assert check_neighbors([[beyond]], QUERY, 1, [[0]], [[math.inf]], **options)
    assert not check_neighbors([[within]], QUERY, 1, [[0]], [[math.inf]], **options)
    assert not check_neighbors([[2**1025]], QUERY, 1, [[0]], [[1000.0]], **options)


def test_an_exact_distance_is_the_nearest_float_and_its_square_rounds_once_more():
    def passes(value, point=(1, 1), **options):
        return bool(
            check_neighbors([point], [[0, 0]], 1, [[0]], [[value]], dtype="exact", **options)
        )

    root = math.sqrt(2)
    assert [passes(root + n * math.ulp(root)) for n in (-1, 0, 1)] == [False, True, False]
    assert [passes(2 + n * 2**-51, squared=True) for n in (-3, 0, 1, 4)] == [0, 1, 1, 0]
    assert passes(3, (Fraction(3), 0))
    assert passes(0.0, (1e-200, 0), squared=True)


@pytest.mark.parametrize(("squared", "right"), [(False, 3), (True, 9)])
def test_stored_distances_have_their_own_errors(squared, right):
    def verdict(value):
        answer = [[0, 1, 2]], [[0, 1, value]]
        options = {"distance_errors": [[0, 0, 0.5]], "squared": squared, "dtype": "exact"}
        return check_neighbors(POINTS, QUERY, 3, *answer, **options).verdict

    verdicts = [verdict(right + error) for error in (-0.51, -0.5, 0.5, 0.51)]
    assert verdicts == ["fail", "pass", "pass", "fail"]


@pytest.mark.parametrize("errors", [[0], [0, math.nan], [0, -1], [0, None]], ids=repr)
def test_a_bad_distance_error_excuses_nothing(errors):
    message = "distance_errors has no number of at least 0 for rank 1"
    assert fault([[0, 1]], [[0, 9]], distance_errors=[errors]) == ("shape", 1, message)


def test_distance_errors_are_a_table_of_bounds():
    message = "distance_errors has 0 rows for 1 query"
    assert fault([[0, 1]], [[0, 1]], distance_errors=[])[2] == message
    assert fault([[0, 1]], [[0, 9]], distance_errors=[[0, 0]])[0] == "distance"
    (finding,) = check_neighbors(POINTS, QUERY, 1, [[0]], [[2]], distance_errors=[[0.5]]).findings
    assert (finding.gap, finding.allowed) == (2, 0.5)


def test_a_finding_keeps_its_own_copy_of_the_row():
    row = [1, 1]
    (finding,) = check_neighbors(POINTS, QUERY, 2, [row], [row]).findings
    row.clear()
    assert finding.returned == {"indices": [1, 1], "distances": [1, 1]}


odd = [None, True, "", "1", b"1", 1j, 10**5000, Decimal("sNaN"), Decimal("1e999999999"), float, {}]
value = st.integers(-1, 4) | st.floats() | st.sampled_from(range(len(odd))).map(odd.__getitem__)
row = st.lists(value, min_size=2, max_size=2) | st.lists(value | st.lists(value, max_size=1))
table = st.tuples(row) | st.just([[0, 1]]) | st.lists(row | value, max_size=2) | value


@given(st.data(), st.sampled_from(DTYPES), st.booleans())
def test_any_answer_gets_a_verdict(data, dtype, squared):
    indices, distances = data.draw(st.tuples(table, table).map(lambda pair: iter(pair)))
    options = {"dtype": dtype, "squared": squared}
    for report in (
        check_neighbors(POINTS, QUERY, 2, indices, distances, **options),
        check_radius(POINTS, QUERY, 2, indices, distances, **options),
    ):
        assert str(report).startswith(f"{report.verdict}: ")
        assert not report or sorted(indices[0]) == [0, 1]
    report = check_labels(POINTS, list("abcd"), QUERY, 2, indices, dtype=dtype)
    assert str(report).startswith("fail: ")


@pytest.mark.parametrize(
    "option",
    [
        {"dtype": "int8"},
        {"formula": "fast"},
        {"squared": "yes"},
        {"index_base": 2},
        {"index_base": -1},
        {"canonical": None},
        {"closed": "open"},
        {"weights": "gauss"},
    ],
    ids=str,
)
def test_a_bad_claim_raises(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))}"):
        Claim(**option)


def test_a_bad_question_raises():
    with pytest.raises(ValueError, match="k is 0"):
        check_neighbors(POINTS, QUERY, 0, None)
    with pytest.raises(ValueError, match="k is 5"):
        check_labels(POINTS, list("abcd"), QUERY, 5, ["a"])
    with pytest.raises(ValueError, match="k is 0"):
        recall(POINTS, QUERY, 0, [[0]])
    with pytest.raises(ValueError, match="sample is 0"):
        check_neighbors(POINTS, QUERY, 1, None, sample=0)
    with pytest.raises(ValueError, match="seed is -1"):
        check_neighbors(POINTS, QUERY, 1, None, sample=1, seed=-1)
    with pytest.raises(ValueError, match="radius is -1"):
        check_radius(POINTS, QUERY, -1, None)
    with pytest.raises(ValueError, match="labels has 1 labels for 4 rows"):
        check_labels(POINTS, ["a"], QUERY, 1, None)
    for base in -1, 2:
        with pytest.raises(ValueError, match="index_base is"):
            recall(POINTS, QUERY, 1, [[0]], index_base=base)


def test_a_claim_holds_plain_values():
    claim = Claim(type("float32", (), {}), closed=0)  # as numpy.float32 and numpy.False_ are
    assert claim.dtype == "float32"
    assert claim.closed is False
