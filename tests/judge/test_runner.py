"""What `conformance` makes of a function, and what it prints."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

from examples.catch_a_bug import buggy_knn
from refknn import testing
from refknn.testing.reports import Wrong
from refknn.testing.run import failures, runner, trials
from refknn.testing.run.conformance import run_cases
from tests.judge.mutants import MUTANTS
from tests.judge.subjects.ball import within
from tests.judge.subjects.classifier import predict
from tests.judge.subjects.kdtree import knn
from tests.judge.suites import cases_of, outcome, suite

SMALL = {"p": 2, "max_points": 5, "max_queries": 2, "max_dimension": 2}


def run(function, **options):
    return run_cases(function, suite(**SMALL | options), SMALL | options)


def paste(failure, function):
    """Run the printed code, with this function in the place of the one that failed."""
    name = re.search(r"(\w+)(\(points, |\)\)$)", failure.code)[1]
    exec(failure.code, {name: function})


def sorts_points(points, queries, k, p):
    points.sort()
    return knn(points, queries, k, p)


def squares(points, queries, k, p):
    distances, indices = knn(points, queries, k, p)
    return [[distance**2 for distance in row] for row in distances], indices


def divides(points, queries, k, p):
    return knn(points, queries, k * (len(points) - 3) // (len(points) - 3), p)


def test_a_pass_is_truthy_and_one_line():
    report, count = testing.conformance(knn, **SMALL), len(suite(**SMALL))
    assert report
    assert str(report) == f"pass: {count} cases: {count} passed"


def test_skips_are_counted():
    def not_three(points, queries, k, p):
        if k == 3:
            raise NotImplementedError
        return knn(points, queries, k, p)

    report = run(not_three)
    assert report
    assert report.skipped == [case.name for case in suite(**SMALL) if case.k == 3]


def test_the_large_cases_go_to_a_p_that_is_not_skipped():
    def taxicab_only(points, queries, k, p):
        if p != 1:
            raise NotImplementedError
        return knn(points, queries, k, p)

    limits = {"max_points": 5, "max_queries": 1, "max_dimension": 1}
    report = testing.conformance(taxicab_only, p=[1, 2], **limits)
    assert set(report.passed) >= {case.name for case in suite(p=1, **limits)}
    assert (report.verdict, report.left_out) == ("pass", ["p=2"])
    assert "left out: p=2" in str(report)


@pytest.mark.slow
def test_values_of_far_apart_sizes_shrink_to_plain_ones():
    limits = {"p": 2, "max_points": 6}
    case = run_cases(buggy_knn, cases_of("tiny", **limits), limits).failures[0].case
    assert all(x == round(x, 1) for row in case.points + case.queries for x in row)


def test_a_run_that_judged_nothing_is_not_a_pass():
    def nothing(*_):
        raise NotImplementedError

    report = run(nothing)
    assert not report
    assert report.verdict == "inconclusive"
    assert "skipped; nothing was judged" in str(report)


def test_cases_that_are_too_fine_are_listed_and_do_not_fail():
    report = run(knn, extreme=True, max_points=4)
    assert any(name.startswith("subnormal") for name in report.too_fine)
    assert f"too fine: {report.too_fine[0]}" in str(report)
    assert [failure.kind for failure in report.failures] == ["OverflowError"]


def test_an_exception_is_a_failure_that_shows_the_users_line():
    (failure,) = run(divides).failures
    assert (failure.kind, len(failure.case.points)) == ("ZeroDivisionError", 3)
    assert "in divides" in str(failure)
    assert trials.__file__ not in str(failure)


@pytest.mark.parametrize(
    ("error", "kind"), [(SystemExit(3), "SystemExit"), (Wrong("hang", "too slow"), "hang")]
)
def test_other_ways_to_give_no_answer(error, kind):
    def function(*_):
        raise error

    assert outcome(function, suite(**SMALL)[0]).findings[0].kind == kind


def test_an_interrupt_names_the_case():
    def hangs(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="while running the case few-points"):
        run(hangs)


@pytest.mark.parametrize("returned", [None, [[0]], "ab", (1, 2), ([], [], [])], ids=repr)
def test_a_malformed_answer_is_a_failure(returned):
    assert outcome(lambda *_: returned, suite(**SMALL)[0]).findings[0].kind == "shape"


def test_lazy_answers_are_read_and_may_raise():
    case = suite(**SMALL)[-1]
    assert outcome(lambda *given: (map(iter, part) for part in knn(*given)), case)
    broken = outcome(lambda *_: (None, (1 // 0 for _ in "x")), case)
    assert broken.findings[0].kind == "ZeroDivisionError"


def test_a_row_that_can_no_longer_be_compared_is_changed_input():
    class Array:
        def __eq__(self, other):
            raise ValueError("the truth value is ambiguous")

    def converts(points, queries, k, p):
        answer, queries[0] = knn(points, queries, k, p), Array()
        return answer

    (finding,) = outcome(converts, suite(**SMALL)[0]).findings
    assert finding.message == "the function changed its queries"


def test_each_distinct_failure_is_shrunk():
    def twice_wrong(points, queries, k, p):
        return (divides if len(points) > 2 else squares)(points, queries, k, p)

    found = [(each.kind, len(each.case.points)) for each in run(twice_wrong).failures]
    assert found == [("distance", 1), ("ZeroDivisionError", 3)]


def test_only_the_first_few_failures_are_printed_in_full():
    def many(points, *_):
        raise Wrong(f"kind {len(points)}", "no answer")

    report = run(many)
    assert len(report.failures) == 5
    assert str(report).count("points = ") == 3
    assert "\n  kind 5: in " in str(report)


def mutant(name):
    return next(each for each in MUTANTS if each.name == name).function()


@pytest.mark.parametrize(
    "most", [4000, pytest.param(0, marks=pytest.mark.slow)], ids=["values", "by name"]
)
@pytest.mark.parametrize(
    ("wrong", "fixed", "options"),
    [
        (mutant("drops the median"), knn, {}),
        (mutant("forgets abs for the largest gap"), knn, {"p": math.inf}),
        (mutant("opens the ball"), within, {"task": "radius"}),
        (mutant("takes the largest label"), predict, {"task": "labels"}),
        (sorts_points, knn, {}),
        (divides, knn, {"dtype": "float32"}),
        (squares, knn, {"p": Fraction(3, 2)}),
        (knn, squares, {"squared": True}),
    ],
)
def test_pasted_code_fails_until_the_bug_is_fixed(wrong, fixed, options, most, monkeypatch):
    monkeypatch.setattr(failures, "_MAX_CODE", most)
    failure = run_cases(wrong, suite(**SMALL | options)[:90:5], SMALL | options).failures[0]
    with pytest.raises((AssertionError, ZeroDivisionError)):
        paste(failure, wrong)
    paste(failure, fixed)


def test_pasted_code_imports_what_p_needs():
    case = replace(suite(**SMALL)[0], p=Decimal("1.5"))
    assert case.as_code("f").startswith("from decimal import Decimal\nfrom refknn import testing\n")


def test_a_diagnosis_must_hold_beyond_the_shrunk_case():
    assert "squared=True" in run(squares, round=1).failures[0].report.diagnosis
    assert "swapped" in str(run(lambda *given: knn(*given)[::-1], round=1))

    def doubles(points, queries, k, p):  # twice 2 is its square
        distances, indices = knn(points, queries, k, p)
        return [[2 * d if d >= 2 else d for d in row] for row in distances], indices

    far = [replace(suite(**SMALL)[0], point_rows=((x,),), query_rows=((0.0,),)) for x in (3.0, 5.0)]
    (failure,) = run_cases(doubles, far, SMALL).failures
    assert outcome(doubles, failure.case).diagnosis
    assert failure.report.diagnosis is None


def test_a_type_that_only_excuses_a_failure_is_not_offered():
    def skips_the_last(points, queries, k, p):
        return knn(points[:-1] or points, queries, k, p)

    rows = {
        "point_rows": ((2.0**30 - 30, 1.0), (2.0**30 + 10, 0.0)),
        "query_rows": ((2.0**30 + 9, 0.0),),
    }
    case = replace(suite(**SMALL)[0], p=1, **rows)
    report = outcome(skips_the_last, case)
    assert "is excused as float32" in report.diagnosis
    assert failures._common_gist(knn, [(case, report)], SMALL) is None


def test_an_aim_is_named_only_if_the_failing_cases_share_it():
    assert run(squares, round=1).failures[0].pattern == ""
    (failure,) = run(mutant("takes 1e30 for infinity")).failures
    assert failure.pattern.startswith("The case is aimed at a large constant")


def test_a_p_that_matters_is_pointed_out():
    (failure,) = run(mutant("truncates p"), p=(1.5, 2), round=1).failures[:1]
    assert (failure.case.p, failure.pattern) == (1.5, "It was seen only with p=1.5.")


def test_a_failure_that_does_not_repeat_says_so():
    calls = []

    def first_call(*given):
        calls.append(given)
        return knn(*given) if calls[1:] else None

    (failure,) = run(first_call).failures
    assert not failure.repeats
    assert "state or chance" in str(failure)


def test_large_cases_are_left_once_enough_have_failed():
    large = cases_of("same-points", p=2)[-2:]
    assert len(run_cases(squares, suite(**SMALL)[:20] + large, {}).not_run) == len(large)


def test_slow_failures_end_the_run(monkeypatch):
    monkeypatch.setattr(runner, "_PATIENCE", 0)
    report = run(lambda *_: None)
    assert report.verdict == "fail"
    assert f"{len(suite(**SMALL)) - 1} not run" in str(report)


def test_an_executor_gives_the_same_report_and_progress_is_told():
    steps, count = [], len(suite(**SMALL))
    with ThreadPoolExecutor(2) as executor:
        report = testing.conformance(
            divides, executor=executor, progress=lambda *step: steps.append(step), **SMALL
        )
    assert str(report) == str(run(divides))
    assert steps == [(done + 1, count) for done in range(count)]


def test_p_may_be_an_iterator():
    options = SMALL | {"p": iter([3]), "round": 1}
    assert testing.conformance(lambda *_: None, **options).failures[0].case.p == 3


def test_what_is_not_callable_is_refused():
    with pytest.raises(TypeError, match="must be callable"):
        testing.conformance("knn")
