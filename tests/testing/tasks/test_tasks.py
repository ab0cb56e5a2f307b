"""Mutants are caught and shrunk, correct variants pass, and cases survive being stored."""

import json
from functools import cache, partial

import pytest

from refknn import testing
from refknn.testing import stored
from refknn.testing.run.conformance import run_cases
from refknn.testing.tasks.case import as_supported
from tests.testing.suites import IS_LONG, outcome
from tests.testing.tasks import chain_mutants, durable_mutants, store_mutants

MUTANTS = store_mutants.MUTANTS + durable_mutants.MUTANTS + chain_mutants.MUTANTS
CORRECT = store_mutants.CORRECT + durable_mutants.CORRECT + chain_mutants.CORRECT
RIGHT = store_mutants.FLAT, chain_mutants.CHAINS, chain_mutants.VOTES
SMALL = {"p": 2, "max_points": 20, "max_dimension": 3}


@cache
def suite(task, **options):
    return testing.cases(task=task, **options)


@cache
def queue(task):
    """The stock cases for two values of p. One that catches a mutant moves to the front."""
    return list(suite(task, p=(2, 1)))


def first_failing(mutant, cases):
    attempt, supported = partial(outcome, mutant.function()), {}
    return next(
        (case for case in cases if as_supported(case, attempt, supported)[1].verdict == "fail"),
        None,
    )


@pytest.mark.slow
@pytest.mark.parametrize("mutant", MUTANTS if IS_LONG else MUTANTS[::4], ids=str)
def test_a_mutant_is_caught(mutant):
    cases = queue(mutant.task)
    case = first_failing(mutant, cases)
    assert case
    cases.insert(0, cases.pop(cases.index(case)))


@pytest.mark.parametrize("variant", CORRECT, ids=str)
@pytest.mark.parametrize("options", [SMALL, pytest.param({"p": 2}, marks=pytest.mark.slow)])
def test_a_correct_variant_passes(variant, options):
    """Each variant takes its own part of the cases."""
    cases = suite(variant.task, **options)[CORRECT.index(variant) % 7 :: 7]
    report = run_cases(variant.function(), cases, {"task": variant.task})
    assert report, report


@pytest.mark.parametrize(
    ("name", "extent"),
    [
        ("flat store: a filter after the top k", "2 steps and 2 points"),
        ("flat store: a filter on i % 65536", "2 steps and 1 point"),
        ("flat store: removing keeps the cache", "4 steps and 1 point"),
        ("flat store: a filter is sorted in place", "1 step and 0 points"),
        ("flat store: an empty store raises", "1 step and 0 points"),
        ("slots store: a free slot is given out twice", "4 steps and 3 points"),
        ("durable store: an upsert keeps the cache", "3 steps and 1 point"),
        ("durable store: an unchanged upsert removes the point", "4 steps and 2 points"),
        ("durable store: removals are not replayed", "4 steps and 1 point"),
        ("durable store: an empty store cannot be loaded", "2 steps and 0 points"),
        ("ensemble chain: from the query", "3 points"),
        ("ensemble exnrule: all the features", "2 points"),
    ],
)
def test_a_failure_shrinks_to_code_that_only_the_mutant_fails(name, extent):
    (mutant,) = (each for each in MUTANTS if str(each) == name)
    check_shrinking(mutant, suite(mutant.task, **SMALL), extent)


@pytest.mark.slow
def test_a_fault_that_needs_hundreds_of_points_is_printed_in_a_few_lines():
    (mutant,) = (each for each in MUTANTS if each.name.startswith("(256, 3, 300) a re-added"))
    check_shrinking(mutant, suite("store", p=2), "4 steps and 257 points")


def check_shrinking(mutant, cases, extent):
    options = {"task": mutant.task, "p": 2}
    (failure,) = run_cases(mutant.function(), [first_failing(mutant, cases)], options).failures
    assert failure.case.extent() == extent and len(failure.code) < 500
    with pytest.raises((AssertionError, LookupError)):
        exec(failure.code, {mutant.entry: mutant.function()})
    exec(failure.code, {mutant.entry: mutant._replace(edits=()).function()})


@pytest.mark.parametrize("subject", RIGHT, ids=str)
@pytest.mark.parametrize("metric", ["manhattan", "cosine"])
def test_exported_cases_are_read_back_and_their_answers_pass(subject, metric, tmp_path):
    cases = suite(subject.task, metric=metric, max_points=5, max_dimension=2)[::6]
    lines = [stored.as_json(stored.record(case)) for case in cases]
    (path := tmp_path / "cases.jsonl").write_text("\n".join(lines))
    assert stored.read_cases(path) == cases
    for case, line in zip(cases, lines):
        answer = json.loads(line)["answer"]
        answer.pop("allowed", None)
        assert case.judge(*answer.values()).verdict != "fail"  # a 0/0 is inconclusive
        rows = next(iter(answer.values()))
        reply = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        assert case.judge(*case.read_reply(reply)).verdict != "fail"


ADD = {"method": "add", "ids": [1], "points": [[0.0]]}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([ADD, ADD], "1 is live"),
        ([ADD | {"method": "upsert", "ids": [1, 1], "points": [[0], [1]]}], "1 is given twice"),
        ([ADD, {"method": "remove", "ids": [2]}], "2 is not live"),
        ([ADD | {"ids": [1, 2]}], "2 ids came with 1 point"),
        ([ADD | {"ids": [2**31]}], "an id is"),
        ([ADD | {"points": [[0.0, 1.0]]}], "2 coordinates"),
        ([{"method": "search", "query": [0.0], "k": 0, "among": None}], "k is 0"),
        ([{"method": "update"}], "method is 'update'"),
        ([], "no point and no query"),
    ],
)
def test_an_illegal_stored_history_is_refused(steps, words, tmp_path):
    record = stored.record(suite("store", **SMALL)[0]) | {"dimension": 1, "steps": steps}
    (path := tmp_path / "cases.jsonl").write_text(stored.as_json(record))
    with pytest.raises(ValueError, match=words):
        stored.read_cases(path)


def test_a_request_for_votes_ends_with_the_members():
    case = suite("exnrule", **SMALL)[0]
    assert case.request().endswith("\n3\n" + "1 0\n1 0\n" * 3)
