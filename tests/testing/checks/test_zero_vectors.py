"""Rule 0/0: each library's convention for a zero vector's cosine, and for two empty sets."""

import math

import pytest

from refknn.testing import check_labels, check_neighbors, check_radius, recall

POINTS, NAN = [[0, 0], [2, 0], [-1, 0], [0, 0]], math.nan


def kind(query, k, row, distances=None, **options):
    answer = [row], distances and [distances]
    report = check_neighbors(POINTS, [query], k, *answer, **{"metric": "cosine"} | options)
    return report.findings[0].kind if report.findings else None


@pytest.mark.parametrize("dtype", ["exact", "float32"])
@pytest.mark.parametrize(
    ("k", "row", "distances", "expected"),
    [
        (4, [1, 3, 0, 2], [0, 1, 1, 2], None),
        (4, [1, 2, 0, 3], [0, 2, NAN, None], None),
        (4, [1, 2], [0, 2], None),
        (4, [1, 2, -1, -1], [0, 2, math.inf, math.inf], None),
        (2, [1, 2], [0, 2], None),
        (3, [1, 2, 0], None, None),
        (1, [0], [None], "missed"),
        (1, [0], None, "missed"),
        (2, [1, 0], [0, NAN], "missed"),
        (2, [0, 1], [None, 0], "unsorted"),
        (3, [1, 2, 0], [0, 2, 1], "unsorted"),
        (4, [1, 0, 3, 2], [0, 1, NAN, 2], "unsorted"),
        (2, [0, 1], [0, 0], "distance"),
        (2, [1, 0], [0, 0.5], "distance"),
        (2, [1, 2], [0, NAN], "nan"),
        (4, [1, 0, 3], [0, 1, 1], "shape"),
    ],
)
def test_a_zero_point(k, row, distances, expected, dtype):
    assert kind([1, 0], k, row, distances, dtype=dtype) == expected


@pytest.mark.parametrize(
    ("row", "distances", "expected"),
    [
        ([2, 1], [1, 1], None),
        ([3, 1], [0, 1], None),
        ([1, 0], [NAN, NAN], None),
        ([], None, None),
        ([1, 3], [1, 0], "unsorted"),
        ([1, 3], [0, 0], "distance"),
    ],
)
def test_a_zero_query(row, distances, expected):
    assert kind([0, 0], 2, row, distances) == (expected or "undecided")


def test_a_zero_query_is_no_evidence_either_way():
    options = {"metric": "cosine", "min_recall": 0.9}
    alone = check_neighbors(POINTS, [[0, 0]], 1, [[-1]], **options)
    assert alone.verdict == "inconclusive" and math.isnan(alone.recall.mean)
    for row, verdict, hits in ([1], "pass", 1), ([-1], "fail", 0):
        report = check_neighbors(
            POINTS, [[0, 0]] * 20 + [[1, 0]], 1, [[-1]] * 20 + [row], **options
        )
        assert (report.verdict, report.recall.hits, report.recall.places) == (verdict, hits, 1)
    assert check_neighbors([[0], [0]], [[1]], 1, [[1]], metric="cosine").verdict == "inconclusive"
    assert check_neighbors([[0], [1]], [[0]], 1, [[0]], metric="jaccard").verdict == "pass"


@pytest.mark.parametrize(
    ("row", "distances", "expected"),
    [
        ([3, 0], [0, 0], None),
        ([1, 0], [1, 1], None),
        ([1, 2], [1, 1], None),
        ([0, 1], [NAN, 1], "unsorted"),
        ([1, 0], [1, 0], "unsorted"),
    ],
)
def test_two_empty_sets(row, distances, expected):
    assert kind([0, 0], 2, row, distances, metric="jaccard") == expected


def test_a_convention_is_reported_in_the_claimed_score():
    assert kind([1, 0], 2, [1, 0], [1, 0], score="similarity") is None
    assert kind([1, 0], 2, [1, 0], [0, 1.4142135381698608], score="chord", dtype="float32") is None
    assert kind([1, 0], 2, [1, 0], [1, 1], score="similarity") == "distance"


def test_a_null_ahead_of_an_exact_match_is_named_as_such():
    report = check_neighbors([[0], [1]], [[1]], 1, [[0]], [[None]], metric="cosine")
    assert (report.findings[0].message, report.diagnosis) == (
        "missed a neighbour: point 0, whose formula gives 0/0, comes ahead of point 1, at 0.0",
        None,
    )


def test_many_zero_points_do_not_hide_a_miss():
    points = [[0, 0]] * 50 + [[-1, 1], [-1, 0]]
    assert check_neighbors(points, [[1, 0]], 1, [[50]], metric="cosine")
    assert check_neighbors(points, [[1, 0]], 1, [[51]], metric="cosine").verdict == "fail"
    assert recall(points, [[1, 0]] * 3, 1, [[50], [51], [49]], p="cosine").per_query == [1, 0, 1]


@pytest.mark.parametrize(
    ("radius", "row", "distances", "verdict"),
    [
        (1.5, [1, 0, 3], [0, 1, 1], "pass"),
        (1.5, [1], [0], "pass"),
        (1.5, [1, 0], [0, NAN], "fail"),
        (0.5, [1, 0], None, "fail"),
    ],
)
def test_a_ball(radius, row, distances, verdict):
    answer = [row], distances and [distances]
    assert check_radius(POINTS, [[1, 0]], radius, *answer, metric="cosine").verdict == verdict


@pytest.mark.parametrize("dtype", ["exact", "float32"])
def test_a_vote(dtype):
    def winners(points):
        question, options = (points, list("zab"), [[1, 0]], 1), {"p": "cosine", "dtype": dtype}
        return [label for label in "zab" if check_labels(*question, [label], **options)]

    assert winners([[0, 0], [-1, 1], [-1, 0]]) == ["z", "a"]
    assert winners([[0, 0], [1, 1], [-1, 0]]) == ["a"]


def test_an_empty_filter_gives_a_zero_query_no_evidence_of_recall():
    options = {"metric": "cosine", "min_recall": 0.9, "among": [None, []]}
    assert (
        check_neighbors(POINTS, [[0, 0], [1, 0]], 1, [[], []], **options).verdict == "inconclusive"
    )
