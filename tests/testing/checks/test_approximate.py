"""One verdict on an approximate answer, and saved ground truth."""

import math
import random
from dataclasses import replace

import pytest

import refknn
from refknn.testing import check_neighbors, recall

SOURCE = random.Random(0)
ROWS = [[SOURCE.gauss(0, 1) for _ in range(4)] for _ in range(210)]
POINTS, QUERIES = ROWS[10:], ROWS[:10]
FAR, TRUTH = refknn.knn(POINTS, QUERIES, 6)
# Each row misses its second neighbour, so recall is 0.8.
INDICES, DISTANCES = ([row[:1] + row[2:] for row in table] for table in (TRUTH, FAR))


def check(indices=INDICES, distances=None, min_recall=0.8, **options):
    return check_neighbors(POINTS, QUERIES, 5, indices, distances, min_recall=min_recall, **options)


def first_row(table, change):
    return [change(table[0]), *table[1:]]


def test_recall_is_pooled_over_the_queries():
    report = check(INDICES, DISTANCES)
    assert (report.verdict, report.recall.hits, report.recall.places) == ("pass", 40, 50)
    assert check([[], *(row[:5] for row in TRUTH[1:])], min_recall=0.9)
    assert str(check(min_recall=0.81)).splitlines()[:2] == [
        "fail: 10 queries checked (p=2, float64, direct formula, approximate)",
        "recall is below 0.81: 40 of 50 neighbours came back",
    ]
    assert check(min_recall=None).recall is None


@pytest.mark.parametrize(
    ("change", "options", "kind"),
    [
        (lambda row: row[::-1], {}, "unsorted"),
        (lambda row: [*row[:4], row[0]], {}, "repeated"),
        (lambda row: [*row[:4], 200], {}, "index"),
        (lambda row: [-1, *row[:4]], {}, "index"),
        (lambda row: [*row, 0], {}, "shape"),
        (lambda row: row, {"among": [INDICES[0][1:], *[None] * 9]}, "filter"),
        (
            lambda row: row,
            {"distances": first_row(DISTANCES, lambda row: [0, *row[1:]])},
            "distance",
        ),
    ],
)
def test_every_other_fault_fails_however_high_the_recall(change, options, kind):
    report = check(first_row(INDICES, change), min_recall=0.1, **options)
    assert [(finding.query, finding.kind) for finding in report.findings] == [(0, kind)]


def test_padding_is_a_miss():
    padded = first_row(INDICES, lambda row: [*row[:3], -1, -1])
    assert check(padded, min_recall=0.7).recall.hits == 39
    assert check(padded, first_row(DISTANCES, lambda row: row[:3] + [math.inf] * 2), 0.7)


def test_an_answer_that_passes_as_exact_has_full_recall():
    question = [[1], [1 + 2**-23], [1.01]], [[0]], 1
    assert check_neighbors(*question, [[1]], dtype="float32", min_recall=1)
    assert check_neighbors(*question, [[1]], min_recall=1).recall.hits == 0
    assert check_neighbors(*question, [[2]], dtype="float32", min_recall=1).recall.hits == 0


def test_rounding_that_is_material_earns_no_recall():
    question, options = ([[1000.25], [1000.5]], [[1000]], 1), {"formula": "expansion"}
    assert (
        check_neighbors(*question, [[1]], dtype="float32", min_recall=1, **options).recall.hits == 0
    )


def test_indices_from_one_are_named():
    from_one = [[index + 1 for index in row] for row in INDICES]
    assert check(from_one).diagnosis == "passes with indices from 1 (index_base=1)"
    assert check(from_one, min_recall=0.9).diagnosis == (
        "recall is 0.8 with indices from 1 (index_base=1)"
    )
    assert check(min_recall=0.9).diagnosis is None


@pytest.mark.parametrize("min_recall", [None, 0.8, 0.9])
def test_saved_truth_gives_the_same_report_without_a_search(min_recall):
    steps = []
    saved = {"truth": TRUTH, "progress": lambda *step: steps.append(step)}
    report, searched = (check(INDICES, DISTANCES, min_recall, **given) for given in (saved, {}))
    assert replace(report, terms=searched.terms) == searched
    assert "relying on saved truth" in str(report) and "saved" not in str(searched)
    assert recall(POINTS, QUERIES, 5, INDICES, **saved) == recall(POINTS, QUERIES, 5, INDICES)
    assert "saved truth" in str(recall(POINTS, QUERIES, 5, INDICES, **saved))
    assert steps == []


def test_saved_truth_is_in_ids_and_may_be_short_or_take_either_side_of_a_tie():
    options = {"ids": [7, 8, 9], "among": [[7, 8], [9]], "truth": [[8, 7], [9, -1]]}
    assert recall([[1], [-1], [5]], [[0]] * 2, 1, [[7], [9]], **options).mean == 1
    assert recall([[1], [-1], [5]], [[0]] * 2, 2, [[7], [9]], **options).mean == 2 / 3


@pytest.mark.parametrize(
    "truth",
    [
        TRUTH[:9],
        TRUTH[::-1],
        FAR,
        INDICES,
        [row[:4] for row in TRUTH],
        [[index + 1 for index in row] for row in TRUTH],
        refknn.knn(POINTS[:150], QUERIES, 5)[1],
        refknn.knn(POINTS, QUERIES, 5, "cosine")[1],
    ],
    ids=[
        "rows",
        "queries",
        "distances",
        "approximate",
        "short",
        "from 1",
        "fewer points",
        "metric",
    ],
)
def test_truth_that_does_not_fit_is_refused_even_if_the_answer_agrees_with_it(truth):
    answer = [row[:5] for row in truth] if len(truth) == 10 else INDICES
    with pytest.raises(ValueError, match=r"^truth does not fit these points and queries"):
        check(answer, truth=truth)


def test_truth_that_predates_the_last_points_is_refused():
    points = [[SOURCE.gauss(0, 1) for _ in range(4)] for _ in range(20_000)]
    _, stale = refknn.knn(points, QUERIES, 5)
    assert check_neighbors(points, QUERIES, 5, stale, truth=stale)
    with pytest.raises(ValueError, match="in row 3, missed a neighbour: point 20001"):
        check_neighbors([*points, [9] * 4, QUERIES[3], [8] * 4], QUERIES, 5, stale, truth=stale)


def filtered_late(filters):
    """The report on a search that takes the top 20 and then filters, among 200 plain searches."""
    among = [None] * 200 + filters
    queries = [QUERIES[number % 10] for number in range(len(among))]
    tops = refknn.knn(POINTS, queries, 20)[1]
    rows = [[i for i in top if ids is None or i in ids][:5] for top, ids in zip(tops, among)]
    return check_neighbors(POINTS, queries, 5, rows, among=among, min_recall=0.9)


@pytest.mark.parametrize(
    ("size", "kind"), [(1, "with a filter of one id"), (20, "with a selective filter")]
)
def test_a_kind_of_search_cannot_hide_in_the_pooled_recall(size, kind):
    report = filtered_late([range(start, start + size) for start in range(10)])
    assert report.verdict == "fail" and report.recall.mean > 0.9
    assert f"recall is below 0.9 in the 10 searches {kind}" in report.findings[0].message
    assert report.recall.by_kind["with no filter"] == 1 > 0.5 > report.recall.by_kind[kind]
    assert filtered_late([range(start, 200, 2) for start in range(10)])


def test_a_kind_fails_only_if_chance_cannot_explain_its_misses():
    far = [index for index in range(200) if index not in refknn.knn(POINTS, QUERIES[:1], 20)[1][0]]
    among = [None] * 50 + [far[:1]] * 4
    rows = [TRUTH[0][:5]] * 50 + [[]] * 4

    def verdict(count):  # with a recall of 0.9, two misses in two have a chance of 0.01
        question = POINTS, QUERIES[:1] * count, 5, rows[:count]
        return check_neighbors(*question, among=among[:count], min_recall=0.9).verdict

    assert [verdict(52), verdict(54)] == ["pass", "fail"]


def test_a_stored_point_as_the_query_is_a_kind_of_its_own():
    queries = QUERIES * 10 + POINTS[:8]
    rows = [row[:1] for row in TRUTH] * 10 + [
        row[1:] for row in refknn.knn(POINTS, POINTS[:8], 2)[1]
    ]
    report = check_neighbors(POINTS, queries, 1, rows, min_recall=0.9)
    assert report.verdict == "fail" and report.recall.by_kind["for a stored point"] == 0


QUANTISED = [[round(x * 32) / 32 for x in point] for point in POINTS]
SCORES, FOUND = refknn.knn(QUANTISED, QUERIES, 5)


def test_quantised_scores_are_suggested_and_then_pass():
    assert check(FOUND, SCORES).changes == {"quantized": True}
    assert "needs quantized=True and min_recall" in check(FOUND, SCORES, None).diagnosis
    squares = [[score**2 for score in row] for row in SCORES]
    assert check(FOUND, squares).changes == {"squared": True, "quantized": True}
    assert check(FOUND, SCORES, 0.9, quantized=True)
    assert check(INDICES, [[1.01 * d for d in row] for row in DISTANCES]).diagnosis is None
    with pytest.raises(ValueError, match="quantized=True needs min_recall"):
        check(min_recall=None, quantized=True)


@pytest.mark.parametrize(
    ("indices", "scores", "kind"),
    [
        (FOUND, first_row(SCORES, lambda row: row[::-1]), "unsorted"),
        (FOUND, first_row(SCORES, lambda row: [*row[:4], math.nan]), "nan"),
        (FOUND, [[math.inf] * 5] * 10, "nan"),
        (first_row(FOUND, lambda row: [*row[:4], row[0]]), SCORES, "repeated"),
        (first_row(FOUND, lambda row: [*row[:4], 200]), SCORES, "index"),
        (FOUND[::-1], SCORES, "recall"),
    ],
)
def test_a_quantised_answer_can_still_fail(indices, scores, kind):
    assert check(indices, scores, quantized=True).findings[0].kind == kind


def test_reversed_quantised_rows_are_not_taken_for_another_score():
    indices, scores = ([row[::-1] for row in table] for table in (FOUND, SCORES))
    assert check(indices, scores, quantized=True).diagnosis is None
    reciprocals = [[1 / (1 + score) for score in row] for row in SCORES]
    assert check(FOUND, reciprocals, quantized=True).changes == {"score": "reciprocal"}
