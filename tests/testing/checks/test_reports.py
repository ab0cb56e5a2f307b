"""What a report says, word for word."""

import math

import pytest

import refknn
from refknn.testing import Finding, Report, assert_neighbors, check_neighbors
from refknn.testing.claims import Claim

POINTS = [[0, 0], [1, 1], [3, 4], [6, 8], [1, 1]]
QUERIES = [[0, 0], [6, 7]]
DISTANCES, INDICES = refknn.knn(POINTS, QUERIES, 2)
LINE = [[0], [1], [3], [7]]
COARSE = {"dtype": "float32", "formula": "expansion"}


def test_a_pass():
    report = check_neighbors(POINTS, QUERIES, 2, INDICES, DISTANCES)
    assert (report.verdict, bool(report), report.findings) == ("pass", True, [])
    assert repr(report) == "pass: 2 queries checked (p=2, float64, direct formula)"


def test_checking_nothing_is_not_a_pass():
    report = check_neighbors(POINTS, [], 2, [])
    assert not report
    assert str(report) == "inconclusive: 0 queries checked (p=2, float64, direct formula)"


def test_no_usable_answer():
    assert str(check_neighbors(POINTS, QUERIES, 2, [[0, 1]], p=1)).splitlines() == [
        "fail: no usable answer (p=1, float64, direct formula)",
        "indices has 1 row for 2 queries",
    ]


def test_a_missed_neighbour():
    assert str(check_neighbors(LINE, [[7], [0]], 2, [[3, 2], [0, 2]], [[0, 4], [0, 3]])) == (
        "fail: 1 of 2 queries wrong (p=2, float64, direct formula)\n"
        "query 1 = [0]: missed a neighbour: point 1, at 1.0, is nearer than point 2, at 3.0\n"
        "  returned  indices [0, 2], distances [0, 3]\n"
        "  right     indices [0, 1], distances [0.0, 1.0]\n"
        "  gap       2; rounding could explain 2.44e-15"
    )


def test_a_report_speaks_in_the_conventions_of_the_answer():
    options = {"squared": True, "index_base": 1, "dtype": "float32"}
    assert str(check_neighbors(POINTS[:3], [[0, 0]], 3, [[1, 3, 2]], [[0, 25, 2]], **options)) == (
        "fail: 1 of 1 query wrong (p=2, float32, direct formula, squared distances, indices from 1)"
        "\nquery 0 = [0, 0]: unsorted row: point 2, at 2.0, is nearer than point 3, at 25.0\n"
        "  returned  indices [1, 3, 2], distances [0, 25, 2]\n"
        "  right     indices [1, 2, 3], distances [0.0, 2.0, 25.0]\n"
        "  gap       23; rounding could explain 1.61e-05"
    )


@pytest.mark.parametrize("value", [3.5, 2.5])
def test_a_wrong_distance(value):
    answer = [[0, 1, 2]], [[0, 1, value]]
    (finding,) = check_neighbors(LINE, [[0]], 3, *answer, p=math.inf, dtype="float16").findings
    assert finding.message == f"wrong distance: point 2 is at 3.0, not {value}"
    assert (finding.kind, finding.rank, finding.gap) == ("distance", 2, 0.5)
    assert finding.allowed == pytest.approx(3 * 2**-11, rel=0.01)


def test_the_allowance_is_that_on_the_side_of_the_error():
    def allowed(value):
        options = {"dtype": "float32", "formula": "expansion"}
        return (
            check_neighbors([[1000]], [[1000]], 1, [[0]], [[value]], **options).findings[0].allowed
        )

    assert (allowed(-1), allowed(1)) == (0, pytest.approx(2000 * math.sqrt(3 * 2**-24)))


def test_a_square_keeps_its_digits():
    (finding,) = check_neighbors([[2**26 + 1]], [[0]], 1, [[0]], [[0]], squared=True).findings
    assert finding.expected["distances"] == [(2**26 + 1) ** 2]


def test_a_gap_too_fine_for_a_float():
    report = check_neighbors([[2**60 + 1], [2**60]], [[0]], 1, [[0]], dtype="exact", p=1)
    assert str(report).splitlines()[1:] == [
        "query 0 = [0]: missed a neighbour: point 1, at 1.152921504606847e+18, is nearer than "
        "point 0, at 1.152921504606847e+18, by too little for a float to show",
        "  returned  indices [0]",
        "  right     indices [1], distances [1.152921504606847e+18]",
        "diagnosis: rounding could explain this as float64 (dtype='float64'), "
        "but the data needs more precision than that",
    ]


def test_rounding_does_not_move_infinity():
    (finding,) = check_neighbors([[1], [10**400]], [[0]], 1, [[1]], dtype="exact").findings
    assert (finding.gap, finding.allowed) == (math.inf, 0)


def test_a_row_that_its_own_distances_show_to_be_unsorted():
    points, high = [[0], [1.0], [1 + 2**-52]], 1 + 2**-52
    assert check_neighbors(points, [[0]], 3, [[0, 2, 1]], [[0, 1.0, 1.0]])
    assert check_neighbors(points, [[0]], 3, [[0, 1, 2]], [[0, high, 1.0]])  # the order is true
    assert check_neighbors([[1], [-1]], [[0]], 2, [[1, 0]], [[high, 1.0]])  # and so is this one
    (finding,) = check_neighbors(points[1:], [[0]], 2, [[1, 0]], [[high, 1.0]]).findings
    assert (finding.kind, finding.rank) == ("unsorted", 1)
    assert finding.message == "unsorted row: the distance 1.0 follows 1.0000000000000002"


def test_small_swaps_do_not_add_up():
    points = [[0], *([1 + 4 * n * 2**-52] for n in range(3))]  # intervals overlap only next door
    assert check_neighbors(points, [[0]], 4, [[0, 2, 1, 3]])
    assert check_neighbors(points, [[0]], 4, [[0, 1, 3, 2]])
    (finding,) = check_neighbors(points, [[0]], 4, [[0, 3, 2, 1]]).findings
    assert (finding.kind, finding.rank) == ("unsorted", 1)


def test_the_first_of_the_farthest_points_ahead_is_named():
    (finding,) = check_neighbors([[1], [5], [-5]], [[0]], 3, [[2, 1, 0]]).findings
    assert finding.message == "unsorted row: point 0, at 1.0, is nearer than point 2, at 5.0"


def test_a_missed_point_may_lie_beyond_the_true_k():
    # Rounding blurs the nearest point, but not the second nearest.
    points, options = [[2**26 + 1004], [2**26 - 1004], [2**26 + 1008]], {"dtype": "float32"}
    assert check_neighbors([*points[::2], [0]], [[2**26]], 1, [[1]], **options)
    (finding,) = check_neighbors(points, [[2**26]], 1, [[2]], **options).findings
    assert finding.message.startswith("missed a neighbour: point 1, at 1004.0,")


def test_the_tie_order():
    report = check_neighbors(POINTS, QUERIES[:1], 2, [[1, 5]], canonical=True, index_base=1)
    assert (report.findings[0].kind, report.findings[0].rank) == ("tie order", 1)
    assert report.findings[0].message == (
        "tie order: points 2 and 5 are exactly as far, so the lower index comes first"
    )
    assert report.diagnosis == "passes with ties in any order (canonical=False)"


def test_too_coarse():
    report = check_neighbors([[0], [1000.25], [1000.5]], [[0], [1000]], 1, [[0], [2]], **COARSE)
    assert (report.verdict, bool(report), report.diagnosis) == ("inconclusive", False, None)
    assert str(report).splitlines() == [
        "inconclusive: the data needs more precision than was stated, on 1 of 2 queries "
        "(p=2, float32, expansion formula)",
        "query 1 = [1000]: too far by over 1%, which rounding could explain: "
        "point 1, at 0.25, is nearer than point 2, at 0.5",
        "  returned  indices [2]",
        "  right     indices [1], distances [0.25]",
        "  gap       0.25; rounding could explain 1.13",
    ]


@pytest.mark.parametrize("unit", [1.0, 5e-324, 2**1000])
@pytest.mark.parametrize(("far", "verdict"), [(1010, "pass"), (1011, "inconclusive")])
def test_one_percent_is_the_limit(unit, far, verdict):
    points = [[(10**6 + 1000) * unit], [(10**6 + far) * unit], [0]]
    options = {"dtype": "bfloat16", "formula": "expansion"}
    assert check_neighbors(points, [[10**6 * unit]], 1, [[1]], **options).verdict == verdict


def test_failures_come_first_and_three_are_shown():
    points, queries = [[1000.25], [1000.5]], [[1000]] * 5
    report = check_neighbors(points, queries, 1, [[1], [7], [0], [7], [1]], **COARSE)
    assert [finding.query for finding in report.findings] == [1, 3, 0, 4]
    lines = [line for line in str(report).splitlines() if not line.startswith(" ")]
    assert [line[:28] for line in (lines[0], lines[-1])] == [
        "fail: 2 of 5 queries wrong (",
        "... and 1 more",
    ]
    assert len(lines) == 5
    assert "more" not in str(Report(report.findings[:3], 5, ""))


@pytest.mark.parametrize(
    ("count", "rank", "text"),
    [
        (8, 7, "[0, 1, 2, 3, 4, 5, 6, 7]"),
        (9, 4, "[0, 1, 2, 3, 4, 5, 6, 7, ... 1 more]"),
        (20, 5, "[... 1 more, 1, 2, 3, 4, 5, 6, 7, 8, ... 11 more]"),
        (20, 19, "[... 12 more, 12, 13, 14, 15, 16, 17, 18, 19]"),
    ],
)
def test_a_long_row_is_shown_around_the_fault(count, rank, text):
    finding = Finding("index", "bad", 0, rank=rank, point=range(9), returned={"x": range(count)})
    assert str(finding).splitlines() == [
        "query 0 = [0, 1, 2, 3, 4, 5, 6, 7, ... 1 more]: bad",
        f"  returned  x {text}",
    ]


def test_the_terms():
    assert str(Claim("exact", canonical=True)) == "exact arithmetic, ties by index"
    assert str(Claim("exact", closed=True)) == "exact arithmetic, closed ball"
    assert str(Claim("exact", closed=False)) == "exact arithmetic, open ball"
    assert str(Claim("exact", weights=abs)) == "exact arithmetic, weighted votes"


def test_assert_neighbors_raises_unless_it_is_a_pass():
    assert assert_neighbors(POINTS, QUERIES, 2, INDICES) is None
    with pytest.raises(AssertionError, match=r"^fail: 1 of 2"):
        assert_neighbors(POINTS, QUERIES, 2, [[0, 1], [2, 3]])
    with pytest.raises(AssertionError, match=r"^inconclusive"):
        assert_neighbors([[1000.25], [1000.5]], [[1000]], 1, [[1]], **COARSE)


def test_pytest_is_told_to_hide_our_frame():
    with pytest.raises(AssertionError) as caught:
        assert_neighbors(LINE, [[0]], 1, [[1]])
    assert caught.traceback[-1].locals["__tracebackhide__"] is True
