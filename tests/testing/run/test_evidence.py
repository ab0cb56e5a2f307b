"""A verdict means what it says: enough was judged, and advice and diagnoses can be followed."""

import math
import time

import pytest

from examples import catch_a_cosine_bug
from refknn import testing
from refknn.inputs.errors import Option
from refknn.testing.run.conformance import run_cases
from tests.testing.mutants import MUTANTS
from tests.testing.subjects import angles, blocked
from tests.testing.subjects.chunks import knn
from tests.testing.suites import cases_of, drafts, suite

SMALL = {"p": 2, "max_points": 9, "max_queries": 2, "max_dimension": 5}


def run(function, **options):
    return run_cases(function, suite(**SMALL | options), SMALL | options)


def advised(report):
    return dict(part for part in report.advice.parts if isinstance(part, Option))


def only(condition):
    def function(points, queries, k, p):
        if not condition(points + queries, len(points), k, p):
            raise NotImplementedError
        return knn(points, queries, k, p)

    return function


def are_int8(rows, *_):
    return all(x % 1 == 0 and -128 <= x < 128 for row in rows for x in row)


@pytest.mark.parametrize(
    ("condition", "options"),
    [
        (lambda rows, count, k, p: count == 1, {"max_points": 1}),
        (lambda rows, count, k, p: k == 1, {"max_k": 1}),
        (lambda rows, *_: len(rows[0]) == 3, {"dimension": 3}),
        (lambda rows, *_: len(rows[0]) > 3, {"min_dimension": 4}),
        (lambda rows, count, k, p: count < 5 and len(rows[0]) > 1, {"max_points": 4}),
        (are_int8, {"storage": "int8"}),
    ],
    ids=str,
)
def test_mostly_skipping_is_inconclusive_and_the_advice_makes_it_a_pass(condition, options):
    report = run(only(condition))
    assert (report.verdict, bool(report)) == ("inconclusive", False)
    assert advised(report).items() >= options.items()
    assert run(only(condition), **advised(report))


def test_too_little_evidence_for_one_p_is_not_made_up_by_another():
    report = run(only(lambda rows, count, k, p: p == 2 or count == 1), p=(1, 2))
    assert report.verdict == "inconclusive"
    assert "cases for p=1 were" in report.advice and advised(report)["p"] == [2]


def test_arithmetic_that_excuses_anything_is_inconclusive():
    options = {"p": 2, "dtype": "bfloat16", "formula": "expansion", "dimension": 384}
    cases = cases_of("uniform", max_points=12, max_queries=2, **options)
    report = run_cases(lambda _, queries, k, p: (None, [range(k)] * len(queries)), cases, options)
    assert report.verdict == "inconclusive"
    assert advised(report).items() >= {("dtype", "float32"), ("formula", "direct")}


def test_code_that_declines_every_p_is_told_its_metric():
    def cosine_only(points, queries, k, metric):
        if metric != "cosine":
            raise NotImplementedError
        return angles.knn(points, queries, k, metric)

    assert advised(run(cosine_only)) == {"metric": "cosine"}


@pytest.mark.parametrize("kept", [slice(0, 2), slice(1, 2)], ids=["distances", "indices"])
def test_cosine_code_with_no_metric_stated_is_diagnosed_by_name(kept):
    report = run_cases(
        lambda *given: [None, *angles.knn(*given)[kept]][-2:], cases_of("uniform", **SMALL), SMALL
    )
    assert report.failures[0].report.changes == {"metric": "cosine"}


def test_float32_is_proposed_for_float32_code_and_not_for_a_bug_that_it_would_hide():
    cases = cases_of("uniform", **SMALL)
    assert run_cases(blocked.knn, cases, SMALL).failures[0].report.changes == {"dtype": "float32"}
    rounds = next(m for m in MUTANTS if m.name == "rounds distances to 12 places").function()
    assert cases[0].judge(*cases[0].ask(rounds)).changes == {"dtype": "float32"}
    assert run_cases(rounds, cases, SMALL).failures[0].report.diagnosis is None


def approximate(points, queries, k, p):
    """It misses the nearest point whenever there is one to spare."""
    spare = k < len(points)
    return [[row[spare:] for row in table] for table in knn(points, queries, k + spare, p)]


def test_recall_is_pooled_over_the_run():
    options = {"p": 2, "max_points": 40, "max_queries": 2, "max_dimension": 6}
    shapes = [case.shape for case in cases_of("uniform", min_recall=0, **options)]
    misses, places = sum(s.queries for s in shapes), sum(s.queries * s.k for s in shapes)

    def at_least(least, function=approximate):
        stated = options | {"min_recall": least}
        return run_cases(function, cases_of("uniform", **stated), stated)

    report = at_least(0.7)  # though it finds nothing at k = 1
    assert (report.verdict, report.recall) == ("pass", pytest.approx(1 - misses / places))
    report = at_least(0.9)
    assert [failure.kind for failure in report.failures] == ["recall"]
    assert len(report.passed) + len(report.failures[0].failed) == len(shapes)
    assert "seen only" not in str(at_least(1))
    backwards = at_least(0.1, lambda *given: [[row[::-1] for row in t] for t in knn(*given)])
    assert [failure.kind for failure in backwards.failures] == ["unsorted"]


@pytest.mark.parametrize("limits", [{}, {"max_points": 100}], ids=str)
def test_cases_that_any_index_gets_right_do_not_swamp_the_recall(limits):
    shapes = [draft.shape for draft in drafts(p=2, min_recall=0.9, **limits)[2]]
    easy = [shape for shape in shapes if shape.points <= 4 * shape.k]
    assert 3 * sum(s.queries * s.k for s in easy) < sum(s.queries * s.k for s in shapes)


TINY = {"p": 2, "max_points": 3, "max_queries": 1, "max_dimension": 1}


def test_seconds_go_on_with_fresh_cases(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))  # a second for each case
    report = testing.conformance(knn, seconds=100, **TINY)
    extra = report.passed[len(suite(**TINY)) :]
    assert report and 80 < len(extra) <= 100
    assert extra[: len(first := suite(round=1, **TINY))] == [case.name for case in first]


def test_a_failure_in_a_later_round_ends_the_run_and_can_be_made_again():
    known = {c.point_rows for c in suite(**TINY)}
    rare = next(c for c in suite(round=2, **TINY) if c.k > 1 and c.point_rows not in known)

    def function(points, queries, k, p):
        return None if points == rare.points else knn(points, queries, k, p)

    (failure,) = testing.conformance(function, seconds=math.inf, **TINY).failures
    assert failure.original == rare
    with pytest.raises(TypeError, match="NoneType"):
        exec(failure.code, {"function": function})


def test_the_example_catches_its_cosine_bug_with_two_points():
    options = {"metric": "cosine", "max_points": 20}
    cases = cases_of("mostly-unit", **options)
    assert len(run_cases(catch_a_cosine_bug.buggy_knn, cases, options).failures[0].case.points) == 2
    assert run_cases(catch_a_cosine_bug.fixed_knn, cases, options)


def test_arbitrary_rows_of_a_narrow_cone_earn_a_run_no_recall():
    data = [[1000, 1000 + i % 19 / 64, 1000 + i // 19 / 64] for i in range(330)]
    options = {"metric": "cosine", "dtype": "float32", "min_recall": 0.9, "max_queries": 4}

    def first_rows(points, queries, k, p):
        return None, [range(k)] * len(queries)

    report = testing.conformance(first_rows, data=data, max_k=10, **options)
    assert report.verdict == "inconclusive" and report.recall < 0.5
