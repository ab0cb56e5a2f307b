"""Distances that the arithmetic excuses are no evidence if they are materially wrong."""

import math
import random

import pytest

import refknn
from refknn.testing import check_neighbors, check_radius
from tests.testing.arithmetic import Machine, VectorMachine, nearest

EXPANSION = {"dtype": "float32", "formula": "expansion"}


def cloud(count, centre, spread, dtype="float32"):
    source = random.Random(count)
    return [[nearest(source.gauss(x, spread), dtype) for x in centre] for _ in range(count)]


def verdicts(points, queries, change, **options):
    """The verdicts on right neighbours, and on a right ball, whose distances are changed."""
    metric = {name: options[name] for name in ("p", "metric") if name in options}
    distances, indices = refknn.knn(points, queries, 3, **metric)
    changed = [list(map(change, row)) for row in distances]
    ball = points, queries[:1], distances[0][-1], indices[:1], changed[:1]
    reports = (
        check_neighbors(points, queries, 3, indices, changed, **options),
        check_neighbors(points, queries, 3, indices, changed, min_recall=0.5, **options),
        check_radius(*ball, **options),
    )
    return {report.verdict for report in reports}


PLACES = cloud(40, [48.85, 2.35], 0.002)  # latitudes and longitudes within a few streets
TWO_CITIES = PLACES + cloud(41, [-33.87, 151.21], 0.002)
EMBEDDINGS = cloud(6, [0] * 768, 1, "bfloat16")


@pytest.mark.parametrize(
    ("points", "factor", "options"),
    [
        (cloud(20, [0, 0], 0.1), 0, {"p": 1000}),
        (cloud(20, [0, 0], 1e-30), 0, {"dtype": "float32", "squared": True}),
        (PLACES, 0, EXPANSION),
        (PLACES, 2, EXPANSION),
        (TWO_CITIES, 0, EXPANSION),
        (TWO_CITIES, 1.02, EXPANSION),
        (EMBEDDINGS, 4, {"dtype": "bfloat16"}),
        (EMBEDDINGS, 1.05, {"dtype": "bfloat16", "metric": "cosine"}),
        (EMBEDDINGS, 4, {"dtype": "bfloat16", "metric": "dot"}),
        (EMBEDDINGS, 0.5, {"dtype": "bfloat16", "metric": "hamming"}),
        (cloud(20, [0, 0], 1e-30), 0, {"dtype": "float32", "metric": "dot"}),
    ],
    ids=lambda value: "" if isinstance(value, list) else str(value),
)
def test_wild_distances_are_inconclusive(points, factor, options):
    question = points[2:], points[:2]
    assert verdicts(*question, lambda d: d * factor, **options) == {"inconclusive"}
    if "squared" not in options:
        assert verdicts(*question, lambda d: d, **options) == {"pass"}


@pytest.mark.parametrize(("factor", "verdict"), [(1.009, "pass"), (0.989, "inconclusive")])
def test_the_scale_of_an_lp_distance_is_itself(factor, verdict):
    assert verdicts(PLACES[2:], PLACES[:2], lambda d: d * factor, **EXPANSION) == {verdict}


@pytest.mark.parametrize(("error", "verdict"), [(0.009, "pass"), (0.011, "inconclusive")])
def test_the_scale_is_1_for_cosine_and_jaccard_and_the_norms_for_dot(error, verdict):
    for metric, scale in ("cosine", 1), ("jaccard", 1), ("dot", 768):
        query, point = [1] * 768, [1] * 767 + [-1]
        answer = [[0]], [[refknn.distance(query, point, metric) + error * scale]]
        assert (
            check_neighbors([point], [query], 1, *answer, p=metric, dtype="bfloat16").verdict
            == verdict
        )


def answer_of(machine, points, queries, k):
    rows = [sorted((machine.distance(q, x), i) for i, x in enumerate(points))[:k] for q in queries]
    return [[i for _, i in row] for row in rows], [[d for d, _ in row] for row in rows]


@pytest.mark.parametrize("k", [1, 3])
def test_exact_matches_may_come_out_slightly_above_zero(k):
    points = cloud(12, [0] * 8, 1)
    indices, distances = answer_of(Machine("float32", "expansion", 2, 0), points, points, k)
    assert any(row[0] > 0 for row in distances)
    assert check_neighbors(points, points, k, indices, distances, **EXPANSION)


def test_so_may_a_near_match_in_a_row_of_ordinary_points():
    points = [[1, 2 + 2**-22], [2, 2]]
    assert check_neighbors(points, [[1, 2]], 2, [[0, 1]], [[1e-3, 1]], **EXPANSION)


def test_but_not_by_as_much_as_the_points_are_apart():
    report = check_neighbors(PLACES, PLACES[:1], 1, [[0]], [[0.01]], **EXPANSION)
    assert report.verdict == "inconclusive"
    assert report.findings[0].message == (
        "wrong distance by over 1%, which rounding could explain: point 0 is at 0.0, not 0.01"
    )


@pytest.mark.parametrize("method", ["two_norms", "normalised", "half_square"])
def test_float32_cosine_passes_on_near_duplicates(method):
    points = cloud(20, [1, 2, 3, 4], 1e-4) + cloud(40, [0] * 4, 1)
    machine = VectorMachine("float32", method, "cosine", 0)
    question = points[3:], points[:3], 5
    assert check_neighbors(*question, *answer_of(machine, *question), p="cosine", dtype="float32")


def test_digits_that_a_file_dropped_are_not_held_against_the_code():
    answer = [[0]], [[round(math.sqrt(0.02), 1)]]
    assert check_neighbors([[0.1, 0.1]], [[0, 0]], 1, *answer, distance_errors=[[0.05]])


def test_a_failure_outranks_a_wild_distance():
    report = check_neighbors(
        [[1000.25], [1010], [1020]], [[1000]], 2, [[0, 2]], [[0, 20]], **EXPANSION
    )
    assert [finding.kind for finding in report.findings] == ["missed"]


def on_the_sphere(latitude, longitude):
    a, b = math.radians(latitude), math.radians(longitude)
    place = math.cos(a) * math.cos(b), math.cos(a) * math.sin(b), math.sin(a)
    return [nearest(x, "float32") for x in place]


@pytest.mark.parametrize("count", [60, 700], ids=["every point", "a sample"])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_arbitrary_rows_of_a_narrow_cone_are_no_evidence_and_earn_no_recall(metric, count):
    city = [on_the_sphere(*place) for place in cloud(count, [48.85, 2.35], 0.002, "float64")]
    points, queries, options = [*city[3:], [0, 0, -1]], city[:3], {"p": metric, "dtype": "float32"}
    ranked = refknn.knn(points, queries, count - 3, metric)[1]
    assert check_neighbors(points, queries, 5, [row[:5] for row in ranked], **options)
    for rows in [row[-5:] for row in ranked], [[0, 1, 2, 3, 4]] * 3:
        assert check_neighbors(points, queries, 5, rows, **options).verdict == "inconclusive"
        report = check_neighbors(points, queries, 5, rows, min_recall=0.9, **options)
        assert not report and report.recall.mean < 0.3


@pytest.mark.parametrize(("last", "verdict"), [(1101, "pass"), (1099, "inconclusive")])
def test_an_error_in_a_ranking_is_measured_against_the_tenth_nearest(last, verdict):
    points = [[1000], *[[1001]] * 8, [last], [10**6]]
    assert check_neighbors(points, [[0]], 1, [[1]], dtype="bfloat16").verdict == verdict


@pytest.mark.parametrize("query", [1e20, 1e300])
def test_a_wrong_order_that_floats_cannot_show_is_no_evidence_but_an_exact_tie_is(query):
    points = [[1.0, 1.0], [1.0, -1.0], [0.0, 0.0]]
    verdicts = [check_neighbors(points, [[query, 0]], 1, [[i]]).verdict for i in range(3)]
    assert verdicts == ["pass", "pass", "inconclusive"]


def test_under_dot_the_longer_point_sets_the_scale_of_an_error_in_a_ranking():
    for length, verdict in (100, "pass"), (20, "inconclusive"):
        points = [[1.5, -0.5], [0.25 + length, 0.25 - length], [-1000, 0]]  # at -1, -0.5 and 1000
        options = {"metric": "dot", "dtype": "bfloat16"}
        assert check_neighbors(points, [[1, 1]], 1, [[1]], **options).verdict == verdict


def test_an_outlier_does_not_hide_a_narrow_cone_from_a_large_k_or_a_ball():
    city = [on_the_sphere(*place) for place in cloud(46, [48.85, 2.35], 0.002, "float64")]
    question, options = ([*city[1:], [0, 0, -1]], city[:1]), {"p": "cosine", "dtype": "float32"}
    assert check_neighbors(*question, 5, [range(5)], **options).verdict == "inconclusive"
    assert check_radius(*question, 1e-12, [range(45)], **options).verdict == "inconclusive"
