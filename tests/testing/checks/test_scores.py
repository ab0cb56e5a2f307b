"""The forms of score, the storage types, and the diagnoses that name a form or a metric."""

import math
import random

import pytest

import refknn
from refknn.inputs.errors import Option
from refknn.testing import check_labels, check_neighbors, check_radius
from refknn.testing.claims import SCORES
from tests.testing.arithmetic import nearest

SOURCE = random.Random(0)
DIMENSION = 12
ROWS = [[SOURCE.choice([0, 0, -1, 1, 2, 5]) for _ in range(DIMENSION)] for _ in range(52)]
POINTS, QUERIES = ROWS[12:], ROWS[:12]
METRICS = ["euclidean", "manhattan", "chebyshev", "cosine", "dot", "hamming", "jaccard"]
FORMS = [
    ("euclidean", "reciprocal", lambda d: 1 / (1 + d)),
    ("cosine", "similarity", lambda d: 1 - d),
    ("cosine", "scaled-similarity", lambda d: (1 + (1 - d)) / 2),
    ("cosine", "chord", lambda d: math.sqrt(2 - 2 * (1 - d))),
    ("dot", "similarity", lambda d: -d),
    ("dot", "1-dot", lambda d: 1 + d),
    ("dot", "scaled-similarity", lambda d: (1 - d) / 2),
    ("hamming", "fraction", lambda d: d / DIMENSION),
    ("hamming", "1-fraction", lambda d: 1 - d / DIMENSION),
    ("jaccard", "similarity", lambda d: 1 - d),
]


def answer(metric, score=lambda d: d, points=POINTS, queries=QUERIES):
    distances, indices = refknn.knn(points, queries, 4, metric)
    return points, queries, 4, indices, [list(map(score, row)) for row in distances]


def test_every_score_is_tested():
    assert {score for _, score, _ in FORMS} | {"distance"} == set(SCORES)


@pytest.mark.parametrize(("metric", "score", "form"), FORMS)
def test_a_score_passes_in_its_own_form_and_is_named_in_any_other(metric, score, form):
    scored = answer(metric, form)
    assert check_neighbors(*scored, metric=metric, score=score)
    assert check_neighbors(*scored, metric=metric).changes == {"score": score}
    other = {} if metric == "euclidean" else {"metric": metric}
    assert check_neighbors(*scored).changes == {**other, "score": score}
    assert check_neighbors(*answer(metric), p=metric, score=score).changes == {"score": "distance"}
    off = answer(metric, lambda d: form(d) + 1e-9)
    assert check_neighbors(*off, metric=metric, score=score).verdict == "fail"


@pytest.mark.parametrize(("metric", "score", "form"), FORMS)
def test_a_radius_is_a_plain_distance_whatever_the_score(metric, score, form):
    radius = refknn.knn(POINTS, QUERIES[:1], 4, metric)[0][0][-1]
    found = refknn.LinearScan(POINTS, metric).within(QUERIES[0], radius)
    ball = POINTS, QUERIES[:1], radius, [[i for i, _ in found]], [[form(d) for _, d in found]]
    assert check_radius(*ball, metric=metric, score=score)
    assert check_radius(*ball, metric=metric).changes == {"score": score}


def test_a_squared_chord_is_the_squared_distance_between_unit_vectors():
    report = check_neighbors(*answer("cosine", lambda d: 2 * d), metric="cosine")
    assert report.changes == {"score": "chord", "squared": True}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("parts", [4, 5], ids=["indices", "distances"])
def test_a_right_answer_under_another_metric_is_named(metric, parts):
    claimed = "dot" if metric == "euclidean" else "euclidean"
    report = check_neighbors(*answer(metric)[:parts], metric=claimed)
    opening = (
        "the answer is wrong for dot, but would be right" if metric == "euclidean" else "passes"
    )
    assert report.diagnosis == f"{opening} under the {metric} metric (metric='{metric}')"
    assert Option("metric", metric) in report.diagnosis.parts


def test_so_are_labels_and_balls():
    labels = list(range(len(POINTS)))
    predictions = [row[0] for row in answer("cosine")[3]]
    assert check_labels(POINTS, labels, QUERIES, 1, predictions).changes == {"metric": "cosine"}
    scan = refknn.LinearScan(POINTS, "cosine")
    balls = [[index for index, _ in scan.within(query, 0.5)] for query in QUERIES]
    assert check_radius(POINTS, QUERIES, 0.5, balls).changes == {"metric": "cosine"}


@pytest.mark.parametrize("scores", [None, [[0, 0]] * 5])
def test_a_metric_under_which_all_points_tie_is_not_offered(scores):
    points = [[SOURCE.random() for _ in range(3)] for _ in range(30)]
    assert check_neighbors(points[5:], points[:5], 2, [[0, 1]] * 5, scores).diagnosis is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "similarity"}, r"for p=2 it must be one of \['distance', 'reciprocal'\]"),
        ({"metric": "cosine", "score": "1-dot"}, "score is '1-dot'; for cosine"),
        ({"metric": "dot", "squared": True}, "squared=True has no meaning"),
        ({"storage": "int4"}, "storage is 'int4'"),
        ({"storage": "uint8"}, "from 0 to 255, and a coordinate is -1"),
        ({"storage": "bit"}, "from 0 to 1, and a coordinate is 5"),
        ({"min_recall": 90}, "min_recall is 90; it must be from 0 to 1"),
    ],
)
def test_a_claim_with_no_meaning_raises(options, message):
    with pytest.raises(ValueError, match=message):
        check_neighbors(*answer("dot"), **options)


def test_distance_weights_have_no_meaning_under_dot():
    with pytest.raises(ValueError, match="under dot distances may be negative"):
        check_labels([[1]], ["a"], [[1]], 1, ["a"], metric="dot", weights="distance")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "dot"])
def test_narrow_storage_excuses_its_own_rounding_and_no_more(metric):
    rows = [[SOURCE.gauss(0, 1) for _ in range(200)] for _ in range(8)]
    stored = [[nearest(x, "float16") for x in row] for row in rows]
    question, options = (rows[2:], rows[:2]), {"metric": metric, "dtype": "float32"}
    right = answer(metric, float, stored[2:], stored[:2])[2:]
    assert check_neighbors(*question, *right, storage="float16", **options)
    too_large = answer(metric, lambda d: d * 1.05, stored[2:], stored[:2])
    assert check_neighbors(*too_large, storage="float16", **options).verdict == "fail"
    assert (
        check_neighbors(*question, *too_large[2:], storage="float16", **options).verdict == "fail"
    )


def test_whole_number_storage_excuses_nothing():
    wrapped = [[127], [-100]], [[-128]], 1, [[0]], [[1]]
    assert check_neighbors(*wrapped, storage="int8", dtype="float32").verdict == "fail"
    assert check_neighbors(*answer("dot"), metric="dot", storage="int8", dtype="exact")


def test_a_long_vector_does_not_excuse_errors_in_products_that_it_has_no_part_in():
    points = [[1e9, 1], [0, 2]]
    assert (
        check_neighbors(points, [[0, 1]], 1, [[0]], metric="dot", dtype="float32").verdict == "fail"
    )


def test_rounding_may_bring_near_a_far_point_whose_products_cancel():
    points, options = [[1, 0], [2**30, -(2**30) - 64]], {"metric": "dot", "dtype": "float32"}
    assert check_labels(points, ["a", "b"], [[1, 1]], 1, ["b"], **options).verdict == "inconclusive"
    assert check_labels(points, ["a", "b"], [[1, 1]], 1, ["b"], metric="dot").verdict == "fail"


@pytest.mark.parametrize(("metric", "radius"), [("dot", -1), ("hamming", 1), ("jaccard", 0.5)])
def test_a_ball_is_held_to_its_boundary_where_nothing_rounds(metric, radius):
    question, options = ([[1, 1]], [[1, 0]], radius), {"metric": metric, "dtype": "float32"}
    assert check_radius(*question, [[]], **options)
    assert check_radius(*question, [[]], closed=True, **options).changes == {"closed": False}
    assert check_radius(*question, [[0]], closed=False, **options).changes == {"closed": True}


@pytest.mark.parametrize("scale", [1e-6, 1e-2, 1, 1e6])
def test_lucenes_euclidean_score_is_held_to_float32(scale):
    points, queries = ([[x * scale for x in row] for row in rows] for rows in (POINTS, QUERIES))
    claims = {"score": "reciprocal", "squared": True, "dtype": "float32"}

    def verdict(factor):
        def score(d):
            return nearest(factor / nearest(1 + nearest(d * d, "float32"), "float32"), "float32")

        return check_neighbors(*answer(2, score, points, queries), **claims).verdict

    assert verdict(1) == ("inconclusive" if scale < 1e-4 else "pass")  # all its scores are 1
    assert verdict(1 - 1e-5) == "fail"
