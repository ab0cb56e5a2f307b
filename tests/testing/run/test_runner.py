"""What `conformance` makes of a function, and what it prints."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

import refknn
from examples.catch_a_bug import buggy_knn
from refknn import testing
from refknn.testing import subjects
from refknn.testing.claims import CLAIMS
from refknn.testing.reports import Wrong
from refknn.testing.rounding.floats import FLOAT_TYPES
from refknn.testing.run import loop, verdicts
from refknn.testing.run.conformance import run_cases
from tests.testing.mutants import MUTANTS
from tests.testing.subjects.ball import within
from tests.testing.subjects.classifier import predict
from tests.testing.subjects.kdtree import knn
from tests.testing.suites import cases_of, outcome, suite

SMALL = {"p": 2, "max_points": 5, "max_queries": 2, "max_dimension": 2}


def run(function, **options):
    return run_cases(function, suite(**SMALL | options), SMALL | options)


def paste(failure, function):
    """Run the printed code, with this function in the place of the one that failed."""
    name = re.search(r"(\w+)\(points, ", failure.code)[1]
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
    report, count = testing.conformance(refknn.knn, **SMALL), len(suite(**SMALL))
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
    assert f"need more precision: {report.too_fine[0]}" in str(report)
    assert [failure.kind for failure in report.failures] == ["OverflowError"]


def test_an_exception_is_a_failure_that_shows_the_users_line():
    (failure,) = run(divides).failures
    assert (failure.kind, len(failure.case.points)) == ("ZeroDivisionError", 3)
    assert "in divides" in str(failure)
    assert subjects.__file__ not in str(failure)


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
def test_pasted_code_fails_until_the_bug_is_fixed(wrong, fixed, options):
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
    assert failure.case.judge(*failure.case.ask(doubles)).diagnosis
    assert failure.report.diagnosis is None


def test_a_type_that_would_only_hide_a_failure_is_not_offered():
    def skips_the_last(points, queries, k, p):
        return knn(points[:-1] if points[0][0] > 2**29 else points, queries, k, p)

    points = ((2.0**30 + 1e4, 1.0), (-1e9, 0.0), (2.0**30 + 9999, 0.0))
    case = replace(suite(**SMALL)[0], p=1, point_rows=points, query_rows=((2.0**30, 0.0),))
    assert case.judge(*case.ask(skips_the_last)).changes == {"dtype": "float32"}
    assert run_cases(skips_the_last, [case], SMALL).failures[0].report.diagnosis is None


def test_the_aim_of_a_case_is_not_given_as_the_cause():
    (failure,) = run(mutant("takes 1e30 for infinity")).failures
    assert failure.original.catches not in str(failure)


def test_a_cosine_bug_is_not_told_that_the_dot_metric_is_its_cure():
    def unnormalised(points, queries, k, _):
        distances, indices = refknn.knn(points, queries, k, "dot")
        return [[1 + distance for distance in row] for row in distances], indices

    report = testing.conformance(unnormalised, metric="cosine").failures[0].report
    assert report.diagnosis.startswith("the answer is wrong for cosine, but would be right under")
    assert report.changes == {}


@pytest.mark.parametrize(
    "name",
    ["only shortens long vectors", "clamps the norm at 1e-12", "gives zero distance a weight of 1"],
)
def test_a_bug_that_other_options_would_only_hide_is_offered_none(name):
    (variant,) = (each for each in MUTANTS if each.name == name)
    report = testing.conformance(variant.function(), **variant.stated(), max_points=9)
    assert (
        [failure.report.changes for failure in report.failures] == [{}] * len(report.failures) != []
    )


def test_a_swapped_function_is_told_the_one_right_order():
    text = str(testing.conformance(lambda *given: knn(*given)[::-1]))
    assert text.count("it must return the distances first") == 1 and "indices come" not in text


def only_taxicab_from_one(points, queries, k, p):
    if p != 1:
        raise NotImplementedError
    distances, indices = knn(points, queries, k, p)
    return distances, [[index + 1 for index in row] for row in indices]


def stored_as(dtype, kept):
    def function(points, queries, k, p):
        rounded = [list(map(FLOAT_TYPES[dtype].rounded, point)) for point in points]
        return [None, *knn(rounded, queries, k, p)[kept]][-2:]

    return function


def as_faiss(points, queries, k, p):
    """Squared distances in float32 by the expansion, and indices from 1."""
    if p != 2:
        raise NotImplementedError
    single = FLOAT_TYPES["float32"].rounded

    def dot(x, y):
        return single(math.fsum(single(a) * single(b) for a, b in zip(x, y)))

    def square(x, y):
        return single(single(dot(x, x) + dot(y, y)) - 2 * dot(x, y))

    rows = [sorted((square(q, x), i) for i, x in enumerate(points, 1))[:k] for q in queries]
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]


@pytest.mark.parametrize(
    ("function", "stated", "changes"),
    [
        (squares, {}, {"squared": True}),
        (only_taxicab_from_one, {}, {"index_base": 1}),
        (stored_as("float16", slice(2)), {}, {"storage": "float16"}),
        (stored_as("float32", slice(1, 2)), {}, {"dtype": "float32"}),
        (knn, {"index_base": 1, "squared": True}, {"index_base": 0, "squared": False}),
        (within, {"task": "radius", "closed": False}, {"closed": True}),
        (predict, {"task": "labels", "weights": "distance"}, {"weights": "uniform"}),
        (
            as_faiss,
            {},
            {"squared": True, "index_base": 1, "dtype": "float32", "formula": "expansion"},
        ),
    ],
)
def test_a_wrong_claim_ends_the_run_within_40_calls_and_every_option_is_named(
    function, stated, changes
):
    calls = []
    (failure,) = testing.conformance(lambda *x: calls.append(1) or function(*x), **stated).failures
    assert failure.report.changes == changes
    assert len(calls) <= 40 and len(failure.case.points) <= 4


@pytest.mark.parametrize("name", ["points", "labels", "k", "p", "predictions", "report", "testing"])
def test_pasted_code_does_not_hide_the_function(name):
    def function(*given):
        return [-1] * len(given[2])

    function.__name__ = name
    code, namespace = run(function, task="labels").failures[0].code, {name: predict}
    exec(code, namespace)
    assert namespace[name] is predict
    with pytest.raises(AssertionError, match="is not among the labels"):
        exec(code, {name: function})


def test_code_that_is_too_long_to_print_still_holds_the_shrunk_case(monkeypatch):
    monkeypatch.setattr(verdicts, "_SHOWN_CODE", 0)
    (failure,) = run(divides).failures
    assert failure.code == failure.case.as_code("divides")
    assert ".code" in str(failure) and "points = " not in str(failure)


def test_a_weights_function_need_not_be_hashable():
    class Weights(list):
        def __call__(self, distance):
            return 1

    options = SMALL | {"task": "labels", "weights": Weights()}
    assert testing.conformance(predict, **options)
    assert not testing.conformance(mutant("takes the largest label"), **options)


def test_help_shows_every_option_with_the_same_defaults():
    assert testing.conformance.__kwdefaults__.items() > testing.cases.__kwdefaults__.items()
    assert set(CLAIMS) < testing.cases.__kwdefaults__.keys()


def test_after_ctrl_c_the_failures_so_far_are_shown():
    def interrupted(points, queries, k, p):
        if len(points) == 4:
            raise KeyboardInterrupt
        return divides(points, queries, k, p)

    with pytest.raises(KeyboardInterrupt, match="ZeroDivisionError: in ") as caught:
        run(interrupted)
    assert caught.value.report.verdict == "fail" and caught.value.report.not_run


def test_a_terminal_shows_the_case_that_is_running(capsys, monkeypatch):
    last = suite(**SMALL)[-1]
    testing.conformance(knn, **SMALL)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    testing.conformance(knn, **SMALL)
    *shown, cleared = capsys.readouterr().err.strip("\r").split("\r\r")
    assert f"of {len(suite(**SMALL))} done, running {last.name}" in shown[-1] and cleared.isspace()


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


def test_large_cases_are_left_once_small_ones_have_failed():
    report = testing.conformance(mutant("drops the median"), p=2)
    assert report.verdict == "fail" and "many-points-n65539-d2-q4-k5-p2" in report.not_run


def test_slow_failures_end_the_run(monkeypatch):
    monkeypatch.setattr(loop, "_MORE_SECONDS", -1)
    report = run(lambda *_: None)
    assert report.verdict == "fail"
    assert f"{len(suite(**SMALL)) - 1} not run" in str(report)


def test_an_executor_gives_the_same_report_and_progress_is_told():
    steps, count = [], len(suite(**SMALL))
    with ThreadPoolExecutor(2) as executor:
        report = testing.conformance(
            divides, executor=executor, progress=lambda *step: steps.append(step), **SMALL
        )
    assert str(report) == str(testing.conformance(divides, **SMALL))
    assert steps == [(done + 1, count) for done in range(count)]


def test_p_may_be_an_iterator():
    options = SMALL | {"p": iter([3]), "round": 1}
    assert testing.conformance(lambda *_: None, **options).failures[0].case.p == 3


def test_what_is_not_callable_is_refused():
    with pytest.raises(TypeError, match="must be callable"):
        testing.conformance("knn")
