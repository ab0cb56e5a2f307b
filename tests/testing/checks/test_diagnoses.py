"""Each diagnosis, and no diagnosis that checking again does not bear out."""

import math

import pytest

import refknn
from refknn.testing import check_labels, check_neighbors
from tests.testing.arithmetic import nearest

POINTS = [[0, 0], [1, 1], [3, 4], [6, 8], [1, 1]]
QUESTION = POINTS, [[0, 0], [6, 7]], 2
DISTANCES, INDICES = refknn.knn(*QUESTION)


def each(function, table):
    return [list(map(function, row)) for row in table]


def diagnosis(*arguments, **options):
    report = check_neighbors(*arguments, **options)
    assert report.verdict == "fail"
    return report.diagnosis


FROM_ONE, SQUARES = each(lambda i: i + 1, INDICES), each(lambda d: d * d, DISTANCES)
SINGLE = each(lambda d: nearest(d, "float32"), DISTANCES)


@pytest.mark.parametrize(
    ("answer", "options", "expected"),
    [
        ((FROM_ONE,), {}, "with indices from 1 (index_base=1)"),
        ((INDICES,), {"index_base": 1}, "with indices from 0 (index_base=0)"),
        ((INDICES, SQUARES), {}, "with squared distances (squared=True)"),
        ((INDICES, DISTANCES), {"squared": True}, "with plain distances (squared=False)"),
        ((INDICES, SINGLE), {}, "as float32 (dtype='float32')"),
        ((INDICES, SINGLE), {"dtype": "exact"}, "as float32 (dtype='float32')"),
        (
            (INDICES, each(lambda d: d * (1 + 2**-52), DISTANCES)),
            {"dtype": "exact"},
            "as float64 (dtype='float64')",
        ),
        (
            (INDICES, [DISTANCES[0], [1 + 1e-14, 18**0.5]]),
            {},
            "as the expansion formula (formula='expansion')",
        ),
        (
            (FROM_ONE, SQUARES),
            {},
            "with indices from 1 and with squared distances (index_base=1, squared=True)",
        ),
        ((DISTANCES, INDICES), {}, "with indices and distances swapped (indices come first)"),
    ],
)
def test_other_terms(answer, options, expected):
    assert diagnosis(*QUESTION, *answer, **options) == f"passes {expected}"


def test_a_change_must_explain_every_query():
    assert diagnosis(*QUESTION, [FROM_ONE[0], INDICES[1]]) is None
    assert diagnosis(*QUESTION, [INDICES[0], FROM_ONE[1]]) is None
    assert diagnosis(*QUESTION, INDICES, [SQUARES[0], [1, 99]]) is None


def test_an_excuse_is_the_least_change_that_gives_one():
    question = [[1e9 + 1], [1e9 + 2], [0], [2e9]], [[1e9]], 2, [[1, 0]]
    coarse = "but the data needs more precision than that"
    expected = (
        f"rounding could explain this as the expansion formula (formula='expansion'), {coarse}"
    )
    assert diagnosis(*question) == expected
    assert (
        diagnosis(*question, p=1)
        == f"rounding could explain this as float32 (dtype='float32'), {coarse}"
    )


def test_the_query_itself_left_out():
    distances, indices = refknn.knn(POINTS, None, 2)
    expected = "passes if the query itself is left out (queries=None)"
    assert diagnosis(POINTS, POINTS, 2, indices, distances) == expected
    assert diagnosis(POINTS, POINTS, 2, each(lambda i: i + 1, indices)) == (
        "passes with indices from 1 and if the query itself is left out "
        "(index_base=1, queries=None)"
    )


def test_the_query_left_out_when_queries_none_would_not_pass():
    expected = "passes if the query itself is left out (one point at distance 0)"
    first_dropped = [row[1:] for row in refknn.knn(POINTS, POINTS, 3)[1]]
    assert diagnosis(POINTS, POINTS, 2, first_dropped) == expected
    assert diagnosis(POINTS, POINTS[::-1], 2, first_dropped[::-1]) == expected
    assert diagnosis(POINTS, POINTS[:1], 2, [[1, 4]]) == expected
    assert diagnosis(POINTS, POINTS[1:2], 2, [[2, 1]], index_base=1) == expected


def test_a_missed_point_is_not_the_query_itself():
    assert diagnosis(POINTS, [[-1, 0]], 2, [[1, 4]]) is None
    assert diagnosis(POINTS, [[0, 0], [-1, 0]], 2, [[1, 4], [0, 1]]) is None
    assert diagnosis(POINTS, [[6, 8]], 2, [[3, 1]]) is None
    assert diagnosis(POINTS, POINTS, 5, [[0, 1, 2, 3]] * 5) is None
    assert diagnosis(POINTS, POINTS, 5, refknn.knn(POINTS, None, 4)[1]) is None


def test_queries_none_is_offered_only_if_every_query_is_its_own_point():
    expected = "passes if the query itself is left out (one point at distance 0)"
    assert diagnosis([[0], [1], [5]], [[0], [1], [1]], 1, [[1], [0], [1]]) == expected


def test_the_query_itself_kept():
    assert diagnosis(POINTS, None, 2, refknn.knn(POINTS, POINTS, 2)[1]) == (
        "passes if each point counts as its own neighbour (queries=points)"
    )


FAR = [[0], [200], [255], [999]], [[0]], 2


@pytest.mark.parametrize(
    "answer",
    [
        ([[0, 4]],),
        ([[0, 2]],),
        ([[1, 0]],),
        ([[0, 1]], [[0, math.inf]]),
        ([[0, 1]], [[0, math.nan]]),
    ],
)
def test_overflow_is_named_beside_the_faults_that_it_causes(answer):
    expected = "200**200 overflows float64; divide the gaps by the largest first"
    assert diagnosis(*FAR, *answer, p=200) == expected


def test_overflow_is_not_blamed_for_anything_else():
    assert diagnosis(*FAR, [[0, 0]], p=200) is None
    assert diagnosis(*FAR, [[0, 1]], [[0, 7]], p=200) is None
    for options in {"p": 100}, {"p": math.inf}, {"p": 0.5}, {"p": 200, "dtype": "exact"}:
        assert diagnosis(*FAR, [[0, 2]], **options) is None
    assert diagnosis([[0], [1], [200]], [[900], [0]], 2, [[2, 1], [0, 2]], p=200) is None
    assert diagnosis([[1e6], [2e6]], [[0]], 1, [[7]], dtype="float16") is None  # scaling is no cure


@pytest.mark.parametrize(
    ("p", "distance", "overflows"),
    [(1, 65504, False), (2, 65504, True), (1.5, 1600, False), (1.5, 1700, True)],
)
def test_where_overflow_begins(p, distance, overflows):
    assert bool(diagnosis([[distance]], [[0]], 1, [[7]], p=p, dtype="float16")) is overflows


def test_overflow_is_named_for_the_first_failure():
    assert "overflows" in diagnosis(FAR[0], [[0], [0]], 2, [[0, 4], [0, 0]], p=200)
    assert diagnosis(FAR[0], [[0], [0]], 2, [[0, 0], [0, 4]], p=200) is None


def test_a_diagnosis_may_take_every_change():
    report = check_labels([[1], [4], [5]], list("abb"), [[0]], 3, ["a"], p=1, dtype="float32")
    assert report.diagnosis == "passes with distance weights (weights='distance')"


def test_changes_are_listed_only_if_options_are_all_that_it_takes():
    assert check_neighbors(*QUESTION, FROM_ONE, DISTANCES).changes == {"index_base": 1}
    swapped = check_neighbors(*QUESTION, DISTANCES, FROM_ONE)
    assert "swapped" in swapped.diagnosis
    assert swapped.changes == {}
