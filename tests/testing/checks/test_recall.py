"""Recall: ties, padding, scale, and the worst queries."""

import pytest

from refknn.testing import recall

POINTS = [[0], [1], [-1], [7]]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([2, 0], 1),
        ([1, 2], 0.5),  # a tie with the k-th does not stand in for a nearer point
        ([0, 0], 0.5),
        ([0], 0.5),
        ([3, 2, 0], 0.5),
        ([-1, 4], 0),
        ([None, 0.0], 0.5),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-300, 10**400])
def test_a_row(row, expected, scale):
    assert recall([[x * scale] for (x,) in POINTS], [[0]], 2, [row]).per_query == [expected]


def test_indices_from_one_and_self_queries():
    assert recall(POINTS, [[7], [0]], 1, [[4], [0]], index_base=1).per_query == [1, 0]
    assert recall([[0], [0], [0]], None, 1, [[2], [1], [0]]).per_query == [1, 0, 1]


def test_the_ten_worst_are_listed():
    found = recall(POINTS, [[0]] * 13, 3, [[0, 1, 2], *[[0]] * 11, []])
    assert found.mean == 14 / 39
    assert found.worst == [(12, 0), *((number, 1 / 3) for number in range(1, 10))]
    assert repr(found).startswith(
        "recall 0.358974 over 13 queries; worst: query 12 (0), query 1 (0.333), query 2"
    )
    assert repr(recall(POINTS, [[0]], 1, [[0]])) == "recall 1 over 1 query"


def test_there_is_no_recall_without_rows():
    with pytest.raises(ValueError, match=r"^queries is empty; recall needs at least one$"):
        recall(POINTS, [], 1, [])
    with pytest.raises(ValueError, match=r"^indices has 2 rows for 1 query$"):
        recall(POINTS, [[0]], 1, [[0], [0]])


def test_a_tie_is_by_true_distance():
    points = [[2**60], [2**60 + 1], [-(2**60) - 1], [2**60 + 2]]  # all are reported as one float
    assert recall(points, [[0]] * 3, 2, [[0, 2], [1, 2], [0, 3]]).per_query == [1, 0.5, 0.5]


def test_the_distance_is_euclidean_unless_stated():
    points = [[0, 10], [4, 9], [7, 7]]
    assert [recall(points, [[0, 0]], 1, [[1]], p=p).mean for p in (1, 2, 3)] == [0, 1, 0]
    assert recall(points, [[0, 0]], 1, [[1]]).mean == 1
