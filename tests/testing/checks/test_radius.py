"""The boundary of a ball, and the reports on it."""

import math
from fractions import Fraction

import pytest

from refknn.testing import check_radius

POINTS, ORIGIN = [[3, 4], [0, 1], [6, 8]], [[0, 0]]


def kinds(*arguments, **options):
    return [finding.kind for finding in check_radius(*arguments, **options).findings]


@pytest.mark.parametrize(
    ("dtype", "closed", "with_edge", "without"),
    [
        ("exact", None, [], ["missed"]),
        ("float32", None, [], []),
        ("float32", True, [], ["missed"]),
        ("float32", False, ["extra"], []),
    ],
)
def test_a_point_on_the_boundary(dtype, closed, with_edge, without):
    assert kinds(POINTS, ORIGIN, 5, [[0, 1]], dtype=dtype, closed=closed) == with_edge
    assert kinds(POINTS, ORIGIN, 5, [[1]], dtype=dtype, closed=closed) == without


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("row", [[], [0]])
def test_where_floats_may_round_the_boundary_goes_either_way(closed, row):
    assert check_radius([[0.1]], [[0]], 0.1, [row], closed=closed)
    assert check_radius([[5]], [[0]], 5, [row], closed=closed, p=3)


def test_where_true_and_reported_distances_disagree_either_passes():
    above, below = [[5 + Fraction(1, 2**60)]], [[5 - Fraction(1, 2**60)]]
    for row in [], [0]:
        assert check_radius(above, [[0]], 5, [row], dtype="exact")
        assert check_radius(below, [[0]], 5, [row], dtype="exact", closed=False)
    assert kinds(below, [[0]], 5, [[]], dtype="exact") == ["missed"]
    assert kinds(above, [[0]], 5, [[0]], dtype="exact", closed=False) == ["extra"]


def test_a_radius_of_zero():
    assert kinds([[0.1], [0.2]], [[0.1]], 0, [[0]], closed=True) == []
    assert kinds([[0.1], [0.2]], [[0.1]], 0, [[]], closed=True) == ["missed"]
    assert kinds([[0.1], [0.2]], [[0.1]], 0, [[0, 1]]) == ["extra"]


def test_an_infinite_radius():
    points = [[1.7976931348623157e308], [10**400]]
    assert kinds(points, [[0]], math.inf, [[1, 0]], closed=False) == []
    assert kinds(points, [[0]], math.inf, [[0]]) == ["missed"]
    assert kinds(points, [[0]], math.inf, [[1]]) == ["missed"]


@pytest.mark.parametrize(
    ("x", "row", "expected"),
    [
        (1000, [0], []),
        (1010, [0], []),
        (1011, [0], ["coarse"]),
        (991, [], []),
        (990, [], ["coarse"]),
        (9000, [0], ["extra"]),
    ],
)
def test_an_excused_error_over_one_percent_is_inconclusive(x, row, expected):
    options = {"dtype": "float32", "formula": "expansion"}
    assert kinds([[10**6 + x]], [[10**6]], 1000, [row], **options) == expected


def test_the_radius_is_rounded_too():
    options = {"dtype": "float16", "p": math.inf}  # 2049 becomes 2048, and each side moves by 1
    assert kinds([[2046]], [[0]], 2049, [[]], **options) == []
    assert kinds([[2045]], [[0]], 2049, [[]], **options) == ["missed"]
    assert kinds([[2052]], [[0]], 2049, [[0]], **options) == []
    assert kinds([[2054]], [[0]], 2049, [[0]], **options) == ["extra"]


def test_a_failure_outranks_an_excused_error_and_the_nearest_comes_first():
    question = [[1000.25], [1000.125], [1010]], [[1000]], 0.5
    options = {"dtype": "float32", "formula": "expansion"}
    assert kinds(*question, [[2]], **options) == ["extra"]
    (finding,) = check_radius(*question, [[]], **options).findings
    assert finding.message == (
        "missed a neighbour by over 1%, which rounding could explain: "
        "point 1 is at 0.125; the radius is 0.5"
    )


def test_the_reports():
    assert str(check_radius(POINTS, ORIGIN, 7, [[2, 1, 3]], index_base=1, dtype="float16")) == (
        "fail: 1 of 1 query wrong (p=2, float16, direct formula, indices from 1)\n"
        "query 0 = [0, 0]: too far: point 3 is at 10.0; the radius is 7.0\n"
        "  returned  indices [2, 1, 3]\n"
        "  right     indices [2, 1], distances [1.0, 5.0]\n"
        "  gap       3; rounding could explain 0.0398"
    )
    (finding,) = check_radius(POINTS, ORIGIN, 7, [[1]], dtype="float16").findings
    assert finding.message == "missed a neighbour: point 0 is at 5.0; the radius is 7.0"
    assert (finding.rank, finding.gap) == (1, 2)
    assert finding.allowed == pytest.approx((5 * 5 + 7 * 4.5) * 2**-11, rel=0.01)
    (finding,) = check_radius(POINTS, ORIGIN, 5, [[1, 0]], closed=False).findings
    assert (finding.rank, finding.gap, finding.allowed) == (1, 0, 0)
    assert finding.message == "too far: point 0 is at 5.0; the radius is 5.0"
    assert finding.expected == {"indices": [1], "distances": [1.0]}
    assert str(check_radius(POINTS, ORIGIN, 5, [])) == (
        "fail: no usable answer (p=2, float64, direct formula)\nindices has 0 rows for 1 query"
    )


def test_rows_are_checked_as_for_neighbours():
    assert kinds(POINTS, ORIGIN, 6, [[0, 1]], [[25, 1]], squared=True) == []
    assert kinds(POINTS, ORIGIN, 6, [[0, 1]], [[1, 5]]) == ["distance"]
    assert kinds(POINTS, ORIGIN, 6, [[0, 1, 1]]) == ["repeated"]
    assert kinds([[0], [0]], None, 1, [[1], [0, 1]]) == ["self"]


def test_the_diagnoses():
    def diagnosis(*answer, **options):
        return check_radius(POINTS, ORIGIN, 5, *answer, **options).diagnosis

    assert diagnosis([[1]], dtype="exact") == "passes as an open ball (closed=False)"
    assert diagnosis([[0, 1]], closed=False) == "passes as a closed ball (closed=True)"
    assert diagnosis([[0, 1]], [[25, 1]]) == "passes with squared distances (squared=True)"
    assert diagnosis([[2, 1]]) == "passes with indices from 1 (index_base=1)"
    assert diagnosis([[0]]) is None
