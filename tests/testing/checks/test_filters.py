"""Filters, ids and short rows."""

import math

import pytest

from refknn.testing import check_neighbors, recall

POINTS, QUERY, IDS = [[0], [1], [3], [7]], [[0]], [40, 2**40, 7, 0]
FLOAT32_MAX = 3.4028234663852886e38


def fault(k, row, distances=None, points=POINTS, **options):
    report = check_neighbors(points, QUERY, k, [row], distances and [distances], **options)
    return (report.findings[0].kind, report.findings[0].message) if report.findings else None


def test_a_filter():
    assert fault(2, [1, 3], [1, 7], among=[[3, 1]]) is None
    assert fault(2, [0, 1], among=[None]) is None
    assert fault(2, [1, 2], among=[{1, 3}]) == ("filter", "point 2 does not pass the filter")
    assert fault(1, [3], among=[range(1, 4)])[0] == "missed"
    assert fault(2, [2, 4], among=[[1, 3]], index_base=1) is None


def test_filtering_after_the_search_leaves_a_row_too_short():
    expected = "missed a neighbour: the row stops after 1 of 2, and leaves out point 3, at 7.0"
    assert fault(2, [1], among=[[1, 3]]) == ("missed", expected)
    assert fault(2, [1, -1], [1, math.inf], among=[[1, 3]]) == ("missed", expected)


def test_a_point_is_left_out_of_its_own_filtered_row():
    rows = [[1], [0], [1, 0], [1, 0]]
    assert check_neighbors(POINTS, None, 2, rows, among=[[0, 1]] * 4)


def test_the_answer_the_filter_and_the_report_are_in_ids():
    assert fault(2, [2**40, 0], [1, 7], ids=IDS, among=[[0, 2**40, 99]]) is None
    assert fault(1, [1], ids=IDS) == ("index", "1 is not the id of any point")
    assert fault(2, [40, 40], ids=IDS) == ("repeated", "id 40 is repeated")
    (finding,) = check_neighbors(POINTS, QUERY, 1, [[7]], ids=IDS).findings
    assert finding.message == "missed a neighbour: point 40, at 0.0, is nearer than point 7, at 3.0"
    assert finding.expected["indices"] == [40]


@pytest.mark.parametrize("padding", [-1, 4, 2**64 - 1, None, math.nan])
@pytest.mark.parametrize(
    "sentinel", [math.inf, -math.inf, math.nan, None, FLOAT32_MAX, -3.40282e38, 2**31 - 1]
)
def test_padding(padding, sentinel):
    assert fault(3, [2, padding, padding], [3, sentinel, sentinel], among=[[2]]) is None
    assert fault(3, [2, padding], among=[[2]]) is None
    assert fault(3, [2, padding], [3], among=[[2]]) is None


@pytest.mark.parametrize(
    ("row", "distances", "kind"),
    [
        ([2, -1], [3, 0], "index"),
        ([2, -1], [3, 1e30], "index"),
        ([-1, 2], [math.inf, 3], "index"),
        ([2, 2], [3, math.inf], "repeated"),
        ([2, 0], [3, math.inf], "filter"),
        ([2, -1, -1], None, "shape"),
        ([2, -1], [3, math.inf, 0], "index"),
        ([], None, "missed"),
    ],
)
def test_what_is_not_padding(row, distances, kind):
    assert fault(2, row, distances, among=[[2]])[0] == kind


def test_a_removed_id_is_not_padding():
    options = {"points": [[1]], "ids": [5], "removed": {5, 6}}  # 5 came back
    assert fault(2, [5, 8], [1, math.inf], **options) is None
    assert fault(2, [5, 6], [1, math.inf], **options) == ("index", "id 6 has been removed")


def test_k_may_exceed_the_points_and_there_may_be_none():
    assert fault(10**9, [0, 1, 2, 3]) is None
    assert fault(5, [0, 1, 2])[0] == "missed"
    assert fault(2, [], among=[[]]) is None
    assert fault(2, [-1, -1], [math.inf] * 2, points=[], ids=[], among=[[3]]) is None
    assert fault(2, [0], [0], points=[]) == ("index", "0 is not the index of any point")
    assert recall([], QUERY, 2, [[]]).mean == 1


def test_recall_counts_the_places_that_can_be_filled():
    among = [[7], [7, 0, 40], [99]]
    found = recall(POINTS, QUERY * 3, 2, [[7, -1], [40, 2**40], []], ids=IDS, among=among)
    assert (found.hits, found.places, found.mean, found.per_query) == (2, 3, 2 / 3, [1, 0.5, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": [1, 2, 3, 3]}, "it must hold 4 distinct integers"),
        ({"ids": [1, 2, 3]}, "it must hold 4 distinct integers"),
        ({"ids": list("abcd")}, "ids.0. is 'a'"),
        ({"ids": IDS, "index_base": 1}, "index_base=1 has no meaning with ids"),
        ({"removed": [9]}, "removed needs ids"),
        ({"among": [[0], [1]]}, "among has 2 filters for 1 query"),
        ({"among": [[4]]}, r"among\[0\]\[0\] is 4"),
        ({"among": [[True, False, True, True]], "ids": IDS}, r"among\[0\]\[0\] is True"),
        ({"among": [0], "ids": IDS}, r"among\[0\] is 0"),
    ],
)
def test_bad_ids_and_filters_raise(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fault(1, [0], **options)
