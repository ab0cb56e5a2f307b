"""The tasks of regressors, probabilities and graphs, from the mutants to the exported cases."""

import json
import os
from functools import cache

import pytest

from refknn import testing
from refknn.testing import stored
from refknn.testing.reports import Wrong
from refknn.testing.run.conformance import run_cases
from tests.testing.suites import outcome
from tests.testing.tasks.prediction_mutants import (
    CORRECT,
    GRAPH,
    MEANS,
    MUTANTS,
    SHARES,
    options_of,
)

IS_LONG = os.environ.get("REFKNN_PROFILE") == "long"
SMALL = {"p": 2, "max_points": 20, "max_dimension": 3, "max_queries": 20}
NAMED = {str(mutant).removeprefix("predictors "): mutant for mutant in MUTANTS}


@cache
def suite(**options):
    return testing.cases(**options)


@pytest.mark.slow
@pytest.mark.parametrize("mutant", MUTANTS if IS_LONG else MUTANTS[::4], ids=str)
def test_a_mutant_is_caught(mutant):
    function, cases = mutant.function(), suite(p=(2, 1), **options_of(mutant))
    assert any(outcome(function, case).verdict == "fail" for case in cases)


@pytest.mark.parametrize("variant", CORRECT, ids=str)
@pytest.mark.parametrize("options", [SMALL, pytest.param({"p": 1}, marks=pytest.mark.slow)])
def test_a_correct_variant_passes(variant, options):
    """Each variant takes its own part of the cases."""
    cases = suite(**options, **options_of(variant))[CORRECT.index(variant) % 7 :: 7]
    report = run_cases(variant.function(), cases, options_of(variant))
    assert report, report


@pytest.mark.parametrize(
    ("name", "points", "diagnosis"),
    [
        ("regression: one neighbour more", 2, "with one neighbour more"),
        ("regression: weights that were not claimed", 2, "with distance weights"),
        ("regression: weighted divided by k", 1, "and not by k"),
        ("regression: the sum", 2, "divided by the total weight"),
        ("probabilities: one neighbour fewer", 2, "with one neighbour fewer"),
        ("probabilities: counts", 2, "divided by its sum"),
        ("probabilities: columns by first appearance", 2, "columns in another order"),
        ("graph: the first hit is dropped", 2, "duplicate"),
        ("graph: hits at 0 go last", 3, "duplicate"),
    ],
)
def test_a_failure_is_shrunk_and_diagnosed_and_its_code_runs(name, points, diagnosis):
    mutant = NAMED[name]
    failure, *_ = testing.conformance(mutant.function(), **SMALL, **options_of(mutant)).failures
    assert failure.case.shape.points == points and diagnosis in failure.report.diagnosis
    with pytest.raises(AssertionError):
        exec(failure.code, {mutant.entry: mutant.function()})
    exec(failure.code, {mutant.entry: mutant._replace(edits=mutant.edits[:-1]).function()})


def test_a_mean_that_is_truncated_only_for_integer_targets_is_caught():
    function = NAMED["regression: the mean has the type of the targets"].function()
    failure, *_ = testing.conformance(function, task="regression", **SMALL).failures
    assert sorted(failure.case.targets) == [0, 1]
    with pytest.raises(AssertionError):
        exec(failure.code, {MEANS.entry: function})


def test_a_diagnosis_does_not_advise_what_was_claimed():
    mutant = next(x for x in MUTANTS if x.task == "probabilities" and "an epsilon" in str(x))
    failure, *_ = testing.conformance(mutant.function(), **SMALL, **options_of(mutant)).failures
    assert "weights" not in failure.report.changes


def test_probabilities_in_float32_are_not_taken_for_weights_that_are_not_normalised():
    row = [0.6666666865348816, 0.3333333432674408]
    report = testing.check_probabilities([[0]] * 3, [0, 0, 1], [[0]], 3, [row])
    assert report.changes == {"dtype": "float32"}


def test_a_diagnosis_passes_over_an_answer_that_cannot_be_read():
    means = NAMED["regression: one neighbour more"].function()

    def partly(points, *others):
        return None if len(points) > 9 else means(points, *others)

    assert testing.conformance(partly, task="regression", **SMALL).verdict == "fail"


@pytest.mark.parametrize("subject", [MEANS, SHARES, GRAPH], ids=str)
@pytest.mark.parametrize("options", [{"p": 1, "dtype": "exact"}, {"metric": "cosine"}], ids=str)
def test_exported_cases_are_read_back_and_their_answers_pass(subject, options, tmp_path):
    cases = suite(task=subject.task, max_points=5, max_dimension=2, max_queries=5, **options)[::6]
    lines = [stored.as_json(stored.record(case)) for case in cases]
    (path := tmp_path / "cases.jsonl").write_text("\n".join(lines))
    assert stored.read_cases(path) == cases
    for case, record in zip(cases, map(json.loads, lines)):
        assert record["version"] == 3 and case.request().startswith(f"refknn 3 {case.task} ")
        rows = next(iter(record["answer"].values()))
        reply = "".join(str(row).strip("[]").replace(",", "") + "\n" for row in rows)
        for answer in [rows], case.read_reply(reply):
            assert case.judge(*answer).verdict != "fail"


@pytest.mark.parametrize("reply", ["1 2\n", "1:2\n", "one\n", "\n", "1\n2\n"])
def test_a_regressor_must_print_one_number_for_each_query(reply):
    with pytest.raises(Wrong):
        suite(task="regression", **SMALL)[0].read_reply(reply)


def test_a_request_for_a_graph_has_the_points_as_its_queries():
    case = suite(task="graph", **SMALL)[0]
    header, *rows = case.request().splitlines()
    assert header == "refknn 3 graph 2 1 2 1 2" and rows == [str(x) for (x,) in case.points] * 2
