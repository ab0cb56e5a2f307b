import json
import math
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import knn, testing
from refknn.testing import stored
from tests.testing.mutants import CORRECT
from tests.testing.suites import cases_of

VERSION_1 = Path(__file__).with_name("cases-version-1.jsonl")
SMALL = {"max_points": 6, "max_queries": 2, "max_dimension": 2, "p": [1.5, math.inf], "round": 1}
FLAGS = "--max-points 6 --max-queries 2 --max-dimension 2 -p inf,1.5 -p inf --round 1"


def exported(refknn, flags=""):
    return [json.loads(line) for line in refknn(f"cases {FLAGS} {flags}").out.splitlines()]


@pytest.mark.parametrize("task", ["neighbors", "radius", "labels"])
def test_an_export_reads_back_whole(refknn, task):
    run = refknn(f"cases {FLAGS} --task {task} --dtype exact -o cases.jsonl --json")
    suite = testing.cases(task=task, dtype="exact", **SMALL)
    for read, case in zip(stored.read_cases("cases.jsonl"), suite, strict=True):
        assert read == case
    assert (run.json["version"], run.json["count"]) == (1, len(suite))


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ("-p 2 --dtype float32 --squared", 1),
        ("--metric manhattan", 1),
        ("--metric jaccard --task labels", 2),
        ("--metric dot --task radius --score similarity", 2),
        ("-p 2 --storage int8", 2),
        ("-p 2 --min-recall 0.5", 2),
    ],
)
def test_only_what_version_1_cannot_hold_has_version_2(refknn, flags, version):
    refknn(f"cases --max-points 3 --max-queries 1 --dimension 2 --round 1 {flags} -o cases.jsonl")
    lines = Path("cases.jsonl").read_text().splitlines()
    assert {json.loads(line)["version"] for line in lines} == {version}
    assert [stored.as_json(stored.record(c)) for c in stored.read_cases("cases.jsonl")] == lines


def test_json_holds_the_same_records(refknn):
    assert refknn(f"cases {FLAGS} --json").json["cases"] == exported(refknn)


def test_the_documented_rule_for_neighbours_agrees_with_the_checker(refknn):
    flags = "--dtype float16 --squared --index-base 1"
    suite = testing.cases(dtype="float16", squared=True, index_base=1, **SMALL)
    for case, record in zip(suite, exported(refknn, flags), strict=True):
        answer = record["answer"]
        assert answer["indices"] == [
            [index + 1 for index in row]
            for row in knn(case.points, case.queries, case.k, case.p)[1]
        ]
        assert case.judge(answer["indices"], answer["distances"])
        spans = {index: (low, high) for index, low, high in answer["allowed"][0]}
        for index in set(range(1, len(case.points) + 1)) - set(answer["indices"][0]):
            swapped = [[*answer["indices"][0][:-1], index], *answer["indices"][1:]]
            assert index in spans or case.judge(swapped).verdict == "fail"
        for index, distance in zip(answer["indices"][0], answer["distances"][0]):
            assert spans[index][0] <= distance <= spans[index][1]


@pytest.mark.parametrize("name", ["USearch's zeros", "NaN last", "similarities", "Annoy's chord"])
def test_correct_cosine_code_stays_within_the_exported_bounds(name):
    variant = next(each for each in CORRECT if each.name == name)
    for case in cases_of("zero-vectors", max_points=20, **variant.stated()):
        indices, scores = case.ask(variant.function())
        for row, values, allowed in zip(indices, scores, case.answer_key()["allowed"], strict=True):
            spans = {index: (low, high) for index, low, high in allowed}
            assert set(row) <= set(spans)
            assert not any(x < spans[i][0] or x > spans[i][1] for i, x in zip(row, values))


@pytest.mark.parametrize("closed", [True, False])
def test_a_ball_passes_if_it_lies_between_required_and_allowed(refknn, closed):
    flags = f"--task radius --{'no-' * (not closed)}closed --max-points 3 --max-queries 1"
    suite = testing.cases(
        task="radius", closed=closed, **SMALL | {"max_points": 3, "max_queries": 1}
    )
    for case, record in list(zip(suite, exported(refknn, flags), strict=True))[closed::3]:
        (required,), (allowed,) = record["answer"]["required"], record["answer"]["allowed"]
        assert case.judge(record["answer"]["indices"], record["answer"]["distances"])
        for row in (c for n in range(4) for c in combinations(range(len(case.points)), n)):
            is_between = set(required) <= set(row) <= {index for index, *_ in allowed}
            assert is_between == (case.judge([row]).verdict != "fail")


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_allowed_labels_are_those_that_pass(refknn, weights):
    suite = testing.cases(task="labels", weights=weights, **SMALL | {"max_queries": 1})
    records = exported(refknn, f"--task labels --weights {weights} --max-queries 1")
    for case, record in zip(suite, records, strict=True):
        passing = [x for x in sorted(set(case.labels)) if case.judge([x]).verdict != "fail"]
        assert record["answer"]["allowed"] == [passing]
        assert record["answer"]["predictions"][0] in passing


def test_version_1_keeps_opening():
    neighbors, radius, labels = stored.read_cases(VERSION_1)
    assert (neighbors.points, neighbors.queries, neighbors.k) == ([[0.0], [2.0]], [[1.25]], 1)
    assert (neighbors.claim.dtype, neighbors.claim.squared, neighbors.p) == ("float32", True, 2)
    assert (radius.radius, radius.claim.closed, radius.p) == (1.25, False, math.inf)
    assert (labels.labels, labels.claim.weights, labels.k) == ([4, 7], "distance", 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "line 1: version is 4; .* needs a newer refknn"),
        ('"k": 1', '"k": 3', "line 1: k is 3"),
        ('"k": 2, ', "", "line 3: the field 'k' is missing"),
        ("[4, 7]", "[4]", "the number of labels is 1"),
        ("[[1.25]]", "[[NaN]]", r"queries\[0\]\[0\] is nan"),
        ("[[1.25]]", '[["1"]]', "queries has '1'; it must be a number"),
        ("[[1.25]]", "[]", "queries is empty"),
        ("}}\n", "}\n", r"line 1, column \d+: .* must be a JSON object"),
        ("refknn-case", "other", "does not have the format"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (path := tmp_path / "cases.jsonl").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        stored.read_cases(path)


def test_replay_refuses_an_empty_or_a_mixed_file(refknn):
    Path("empty").write_text("\n")
    assert "has no cases" in refknn("test --replay empty -- true").err
    assert "mixes tasks" in refknn("test --replay", VERSION_1, "--", "true").err


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "Infinity"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("dtype"), inner),
    max_leaves=4,
)


@given(data=st.data())
def test_any_field_gives_a_case_that_can_be_judged_or_a_clear_error(tmp_path_factory, data):
    record = json.loads(data.draw(st.sampled_from(VERSION_1.read_text().splitlines())))
    record[data.draw(st.sampled_from(sorted(record)))] = data.draw(JSON)
    (path := tmp_path_factory.getbasetemp() / "fuzz.jsonl").write_text(json.dumps(record))
    try:
        (case,) = stored.read_cases(path)
    except ValueError as error:
        assert "fuzz.jsonl, line 1" in str(error)
    else:
        assert case.judge([]).verdict == "fail"
