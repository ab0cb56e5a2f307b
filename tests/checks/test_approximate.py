"""One verdict on an approximate answer, and saved ground truth."""

import math
import random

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
    assert check(INDICES, DISTANCES, min_recall, **saved) == check(INDICES, DISTANCES, min_recall)
    assert recall(POINTS, QUERIES, 5, INDICES, **saved) == recall(POINTS, QUERIES, 5, INDICES)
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
