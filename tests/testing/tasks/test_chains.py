"""The checks of chains and votes, held to a list of every legal chain."""

import json
import math
import re
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random
from statistics import multimode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import read_table, testing
from refknn.metrics import as_metric
from refknn.spec import exnrule
from refknn.testing.checks import exnrule as exnrule_check
from tests.testing.tasks.chain_mutants import MUTANTS
from tests.testing.tasks.subjects import ensemble


def legal_chains(points, origin, k, distance, links=()):
    if len(links) == k:
        yield links
        return
    left = {i: distance(origin, x) for i, x in enumerate(points) if i not in links}
    least = min(left.values())
    for i in (i for i in left if left[i] == least):
        yield from legal_chains(points, points[i], k, distance, (*links, i))


@st.composite
def problems(draw):
    """Few values, so that most links tie; and no zero vector, whose 0/0 allows more."""
    point = st.lists(st.integers(-1, 2), min_size=2, max_size=2).filter(any)
    points = draw(st.lists(point, min_size=1, max_size=6))
    p = draw(st.sampled_from([1, 2, math.inf, "cosine", "dot", "hamming", "jaccard"]))
    return points, draw(point), draw(st.integers(1, min(5, len(points)))), p


@settings(max_examples=settings().max_examples // 2)
@given(problems(), st.randoms(use_true_random=True), st.sampled_from(["exact", "float32"]))
def test_a_chain_passes_just_if_it_is_legal(problem, random, dtype):
    points, query, k, p = problem
    legal = sorted(legal_chains(points, query, k, as_metric(p).spec))
    chains = legal[:9] + [tuple(random.sample(range(len(points)), k)) for _ in range(9)]
    own = tuple(exnrule.chain(points, query, k, as_metric(p).spec))
    for canonical, right in (False, legal), (True, [own]):
        options = {"p": p, "dtype": dtype, "canonical": canonical}
        report = testing.check_chains(points, [query] * len(chains), k, chains, **options)
        wrong = [number for number, chain in enumerate(chains) if chain not in right]
        assert [f.query for f in report.findings if f.is_failure] == wrong
        assert bool(report) == (not wrong)


@settings(max_examples=settings().max_examples // 2)
@given(problems(), st.randoms(use_true_random=True), st.sampled_from(["exact", "float32"]))
def test_a_vote_passes_just_if_it_wins_on_a_legal_chain(problem, random, dtype):
    points, query, k, p = problem
    points = random.choices(points, k=7)
    labels, rows = random.choices("abcd", k=7), random.choices(range(7), k=7)
    chains = legal_chains([points[row] for row in rows], query, k, as_metric(p).spec)
    legal = {vote for chain in chains for vote in multimode(labels[rows[i]] for i in chain)}
    draws, votes = [(rows, [1, 0])], [[vote] for vote in "abcd"]
    report = testing.check_exnrule(points, labels, [query] * 4, k, draws, votes, p=p, dtype=dtype)
    assert {"abcd"[f.query]: f.kind for f in report.findings} == dict.fromkeys(
        set("abcd") - legal, "vote"
    )


def verdict(points, labels, query, k, vote, **options):
    draws = [(range(len(points)), range(len(query)))]
    return testing.check_exnrule(points, labels, [query], k, draws, [[vote]], **options).verdict


def test_a_rival_gives_up_a_seat_that_only_it_can_fill_elsewhere():
    assert exnrule_check._can_win("a", [(Counter("a"), 1), (Counter("bc"), 1), (Counter("b"), 1)])
    assert not exnrule_check._can_win("a", [(Counter("a"), 1), *[(Counter("bc"), 1)] * 3])


def test_duplicates_and_ties_do_not_make_the_search_explode():
    points = [[x] for x in range(4) for _ in range(30)]
    labels = [i % 7 for i in range(119)] + ["rare"]
    assert [verdict(points, labels, [0], 100, vote) for vote in (6, "rare")] == ["pass", "fail"]
    # Under cosine the points on each side of 0 all tie, and no chain of nine crosses over.
    points = [[x] for x in range(-40, 41) if x]
    labels = ["a"] * 40 + ["b"] * 36 + ["a"] * 4
    assert verdict(points, labels, [1], 9, "a", metric="cosine") == "fail"
    assert verdict(points, labels, [1], 8, "a", metric="cosine") == "pass"


def test_a_search_that_gives_up_is_inconclusive(monkeypatch):
    monkeypatch.setattr(exnrule_check, "_STEPS", 50)
    points = list(product(range(7), repeat=2))
    labels = [x in (0, 6) and y in (0, 1, 5, 6) for x, y in points]
    assert verdict(points, labels, [3, 3], 12, True) == "inconclusive"


def test_a_material_error_that_rounding_excuses_is_inconclusive():
    points, query = [[1000.0], [1000.3], [1000.1], [2000.0]], [999.0]
    for dtype, expected in ("float64", "fail"), ("float16", "inconclusive"):
        assert testing.check_chains(points, [query], 2, [[0, 1]], dtype=dtype).verdict == expected
        assert verdict(points, list("abcd"), query, 2, "b", dtype=dtype) == expected
    assert testing.check_chains(points, [], 2, []).verdict == "inconclusive"


def test_a_zero_vector_may_come_at_one_or_last_but_not_first():
    points, options = [[0, 0], [1, 0], [-1, 0]], {"metric": "cosine"}
    chains = [[1, 0, 2], [1, 2, 0], [0, 1, 2]]
    verdicts = [bool(testing.check_chains(points, [[1, 0]], 3, [c], **options)) for c in chains]
    assert verdicts == [True, True, False]
    votes = [verdict(points, list("abc"), [1, 0], 1, vote, **options) for vote in "ab"]
    assert votes == ["fail", "pass"]
    assert verdict(points, list("abc"), [1, 0], 2, "c", **options) == "pass"


def test_each_point_is_left_out_of_its_own_chain():
    points = [[0], [1], [3]]
    assert testing.check_chains(points, None, 2, [[1, 2], [0, 2], [1, 0]])
    assert testing.check_chains(points, None, 1, [[0], [0], [1]]).findings[0].kind == "self"


@pytest.mark.parametrize(
    ("chains", "kind"),
    [([[0]], "shape"), ([0, 1], "shape"), ([[0, 0]], "repeated"), ([[0, -1]], "index")],
)
def test_a_malformed_chain_is_a_finding(chains, kind):
    assert testing.check_chains([[0], [1]], [[0]], 2, chains).findings[0].kind == kind


@pytest.mark.parametrize("votes", [None, ["a"], [["a", "a"]], [[["a"]]], [["z"]], [[None]]])
def test_malformed_votes_are_a_finding(votes):
    assert testing.check_exnrule([[0]], ["a"], [[0]], 1, [([0], [0])], votes).verdict == "fail"


@pytest.mark.parametrize(
    ("name", "diagnosis"),
    [
        ("chain: from the query", "every link is measured from the query"),
        ("chain: from the first link", "measured from the first link"),
        ("exnrule: from the query", "every link is measured from the query"),
        ("exnrule: from the first link", "measured from the first link"),
        ("exnrule: the first link votes", "only the first link votes"),
        ("exnrule: repeated rows are dropped", "drawn twice counts once"),
        ("exnrule: all the features", "all the features"),
        ("exnrule: all the rows", "all the rows"),
        ("exnrule: one link too few", "k - 1 links"),
        ("exnrule: one link too many", "k + 1 links"),
        ("exnrule: members by queries", "[member][query]"),
    ],
)
def test_a_usual_mistake_is_diagnosed(name, diagnosis):
    (mutant,) = (m for m in MUTANTS if str(m).endswith(name))
    random = Random(0)
    rows = [[random.random() for _ in range(3)] for _ in range(42)]
    points, queries, labels = rows[:30], rows[30:], random.choices(range(3), k=30)
    draws = [(random.choices(range(30), k=30), random.sample(range(3), 2)) for _ in queries]
    if mutant.task == "chain":
        report = testing.check_chains(points, queries, 5, mutant.function()(points, queries, 5, 2))
    else:
        votes = mutant.function()(points, labels, queries, 5, 2, draws)
        report = testing.check_exnrule(points, labels, queries, 5, draws, votes)
    assert report.verdict == "fail" and diagnosis in report.diagnosis


def test_another_metric_is_diagnosed():
    random = Random(0)
    points = [[random.random() for _ in range(3)] for _ in range(30)]
    report = testing.check_chains(points, points, 4, ensemble.chains(points, points, 4, "cosine"))
    assert report.changes == {"metric": "cosine"}


@pytest.mark.slow
def test_the_authors_votes_on_sonar_pass(data):
    sonar = read_table(data / "sonar.csv")
    recorded = json.loads((data / "sonar-exnrule-votes.json").read_text())
    points, queries = ([sonar.points[i] for i in recorded[part]] for part in ("train", "test"))
    labels = [sonar.labels[i] for i in recorded["train"]]
    draws = [(member["rows"], member["features"]) for member in recorded["members"]]
    votes = [*map(list, zip(*(member["votes"] for member in recorded["members"])))]
    assert testing.check_exnrule(points, labels, queries, recorded["k"], draws, votes)
    (votes[5][7],) = set(labels) - {votes[5][7]}
    report = testing.check_exnrule(points, labels, queries, recorded["k"], draws, votes)
    assert [(f.query, f.message[:8]) for f in report.findings] == [(5, "member 7")]


def test_the_example_catches_both_faults_with_nothing_installed():
    example = Path(__file__).parents[3] / "examples" / "catch_exnrule_faults.py"
    printed = subprocess.check_output([sys.executable, "-S", "-E", example], text=True)
    assert re.findall(r"^(pass|fail):", printed, re.M) == ["fail", "fail", "pass", "fail", "pass"]
    assert "every link is measured from the query" in printed
    assert "row 0 is tested 200 times" in printed
