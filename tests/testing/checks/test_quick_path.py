"""Judging by floats first gives the same report as judging every row exactly."""

import math
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

import refknn
from refknn.metrics import as_metric
from refknn.testing import check_neighbors
from refknn.testing.checks import order
from refknn.testing.claims import Claim
from refknn.testing.rounding import rounding_of

SCALES = st.sampled_from([1, 0.1, 2.0**-70, 1e-160, 1e-300, 1e30, 1e150])
METRICS = st.sampled_from(
    [0.5, 1, 1.1, 1.5, 2, 3, 50, math.inf, "dot", "hamming", *["cosine", "jaccard"] * 2]
)


@st.composite
def problems(draw):
    value = draw(st.sampled_from([st.integers(-2, 2), st.floats(-4, 4), st.floats(100, 101)]))
    dimension, scale = draw(st.integers(1, 6)), draw(SCALES)
    point = st.lists(value.map(lambda x: float(x * scale)), min_size=dimension, max_size=dimension)
    point = st.one_of(point, point, point, st.just([0.0] * dimension))  # which may give 0/0
    return draw(st.lists(point, min_size=1, max_size=5)), draw(point), draw(METRICS)


@st.composite
def claims(draw, p):
    forms = rounding_of(as_metric(p)).forms(1)
    score = draw(st.sampled_from(["distance", *forms]))
    return {
        "dtype": draw(st.sampled_from(["float64", "float64", "float32", "bfloat16", "exact"])),
        "formula": draw(st.sampled_from(["direct", "expansion"])),
        "score": score,
        "squared": forms[score].is_root and draw(st.booleans()),
        "canonical": draw(st.booleans()),
        "min_recall": draw(st.sampled_from([None, None, None, 0.9])),
    }


@settings(max_examples=3 * settings().max_examples)
@given(problems(), st.data())
def test_the_findings_are_the_same(problem, data):
    points, query, p = problem
    options, k = data.draw(claims(p)), data.draw(st.integers(1, len(points)))
    (distances,), (backwards,) = refknn.knn(points[::-1], [query], k, p)
    right = [len(points) - 1 - index for index in backwards]
    form = Claim(**options).form(as_metric(p), len(query))
    errors = [
        0,
        *(sign * 2.0**-n for sign in (1, -1) for n in (52, 51, 50, 49, 48, 23, 21, 9, 7, 6)),
    ]
    rows = [right] * len(errors) + [data.draw(st.permutations(right))]
    scores = [[form.of(d + error * abs(d)) for d in distances] for error in [*errors, 0]]

    scores = data.draw(st.sampled_from([scores, scores, scores, None]))

    def findings():
        report = check_neighbors(points, [query] * len(rows), k, rows, scores, p=p, **options)
        return repr([(f.query, f.kind, f.message) for f in report.findings])

    with patch("refknn.testing.checks.neighbors.diagnosed", lambda check: check.report()):
        quickly = findings()
        with patch.object(order, "is_surely_right", return_value=False):
            assert quickly == findings()


def test_an_approximate_row_may_follow_an_order_that_floats_cannot_show():
    points, row = [[0.0], [0.0], [1e-200], [0.0]], [2, 1, 0]
    assert check_neighbors(points, [[1.0]], 4, [row], min_recall=0.5)


def test_a_right_answer_on_ordinary_data_needs_no_exact_distance():
    points = [[math.sin(i * j + 1) for j in range(1, 9)] for i in range(60)]
    for p in 1, 1.5, 2, math.inf, "cosine", "dot":
        distances, indices = refknn.knn(points[5:], points[:5], 4, p)
        with patch.object(type(as_metric(p)), "keys", side_effect=AssertionError):
            assert check_neighbors(points[5:], points[:5], 4, indices, distances, p=p)
