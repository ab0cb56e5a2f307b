"""The cases: reproducible, within the stated limits, and held exactly by the stated type."""

import hashlib
import math
import os
import statistics
import struct
import subprocess
import sys
from dataclasses import replace
from itertools import chain, combinations, product
from pathlib import Path

import pytest

import refknn
from refknn import testing
from refknn.testing.generators import crossing
from refknn.testing.generators.plan import Plan
from refknn.testing.generators.recipes import RECIPES
from refknn.testing.rounding.floats import FLOAT_TYPES
from tests.testing.suites import IS_LONG, drafts, suite

FEW = {"max_points": 6, "max_queries": 2, "max_dimension": 4}
LIMITS = {} if IS_LONG else {"max_points": 4, "max_queries": 2, "max_dimension": 20}


def digest(cases):
    text = repr([(case.name, case.arguments()) for case in cases])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("options", "pinned"),
    [
        (FEW, "1d098a5b880d433a"),
        (FEW | {"task": "radius", "dtype": "float32"}, "9807731e6e031779"),
        (FEW | {"task": "labels", "metric": "cosine", "storage": "int8"}, "7cd2a1ae5cd0cfc2"),
        pytest.param({}, "0fc2f395b844b77f", marks=pytest.mark.slow),
        pytest.param(
            {"metric": ("dot", "jaccard"), "round": 1}, "5f767dea6e718cc7", marks=pytest.mark.slow
        ),
    ],
)
def test_the_cases_of_release_0_2_keep_their_names_and_values(options, pinned, monkeypatch):
    today = testing.cases(**options)
    monkeypatch.setattr(Plan, "_enlarged", lambda *_: [])
    released = testing.cases(**options)
    assert digest(released) == pinned
    names = {case.name for case in released}
    assert [case for case in today if case.name in names] == released


def test_a_seed_gives_the_same_large_cases_on_every_python():
    _, plan, every = drafts(metric="cosine")
    inputs = [plan.input(draft)[:6] for draft in every if draft.shape.points == 5200][::4]
    assert hashlib.sha256(repr(inputs).encode()).hexdigest()[:16] == "fbca89ab708f7510"


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_every_distribution_meets_thousands_of_points(metric):
    _, plan, every = drafts(metric=metric, extreme=True)
    large = [draft for draft in every if draft.shape.points > 4000]
    made = {draft.recipe.make for draft in large} | set(crossing.DISTRIBUTIONS.values())
    small = [recipe.name for recipe in plan.recipes(metric) if recipe.make not in made]
    assert small == ["copies", "one-place"]  # a tree may be as deep as a point has copies
    assert any(d.recipe.name == "uniform" and d.shape.dimension == 1 for d in large)


@pytest.mark.parametrize(
    ("limits", "least"), [({}, 8), ({"dimension": 3}, 3), ({"max_dimension": 5}, 5)], ids=str
)
def test_a_quantiser_gets_eight_dimensions_unless_fewer_are_stated(limits, least):
    plan = drafts(p=2, min_recall=0.9, **limits)[1]
    shapes = [d.shape for d in replace(plan, claim=replace(plan.claim, quantized=True)).drafts()]
    assert min(shape.dimension for shape in shapes) == least
    assert {1, 5, 1500, 18_000} <= {shape.points for shape in shapes}


def test_a_quantiser_gets_values_of_one_scale():
    plan = drafts(metric="dot", min_recall=0.9, max_points=60, max_dimension=9, max_queries=4)[1]
    plan = replace(plan, claim=replace(plan.claim, quantized=True))
    for given in map(plan.input, plan.drafts()):
        sizes = list(map(abs, chain(*given.points, *given.queries)))
        assert 0.1 < statistics.fmean(sizes) <= max(sizes) <= 5, given.name


def test_another_seed_gives_other_values_under_the_same_names():
    first, second = (suite(p=2, seed=seed, **FEW) for seed in (0, 1))
    assert [case.name for case in first] == [case.name for case in second]
    assert sum(a.arguments() != b.arguments() for a, b in zip(first, second)) > 0.9 * len(first)


def test_names_are_unique_and_every_recipe_is_used():
    names = [case.name for case in suite(**FEW)]
    assert len(set(names)) == len(names)
    assert {case.p for case in suite(**FEW)} == {1, 1.5, 2, 3, math.inf}
    claims = (
        {"dtype": "exact", "p": 200, "min_recall": 0},
        {"metric": ("dot", "hamming"), "storage": "float16"},
    )
    used = {d.recipe.name for stated in claims for d in drafts(extreme=True, **stated)[2]}
    assert used >= {recipe.name for recipe in RECIPES}


@pytest.mark.parametrize("options", [{}, {"p": 3}, {"metric": ("cosine", "hamming")}], ids=str)
def test_every_pair_of_size_dimension_k_distribution_order_and_p_meets(options):
    _, plan, every = drafts(**options)
    crossed = [
        (*d.shape[:2], d.shape.k, *d.recipe.name.split("-")[1:], d.metric)
        for d in every
        if d.name.startswith("crossed")
    ]
    factors = crossing.SIZES, crossing.DIMENSIONS, crossing.KS, crossing.DISTRIBUTIONS
    factors += crossing.ORDERS, plan.metrics
    for (i, first), (j, second) in combinations(enumerate(factors), 2):
        wanted = {(a, b) for a, b in product(first, second) if (i, j) != (0, 2) or b <= a}
        assert wanted <= {(row[i], row[j]) for row in crossed}, (i, j)


def test_the_same_points_come_with_another_p_straight_after():
    cases = [case for case in suite(**FEW) if case.name.startswith("same-points")]
    assert len({case.point_rows for case in cases}) < len({case.p for case in cases})


def test_each_round_has_new_combinations_and_can_be_made_again():
    first, again, second = (testing.cases(round=number, **FEW) for number in (1, 1, 2))
    assert first == again
    assert {case.point_rows for case in first}.isdisjoint(c.point_rows for c in second if c.k > 3)
    shapes = {d.shape[:2] for number in range(1, 9) for d in drafts(round=number)[2]}
    assert len(shapes - {d.shape[:2] for d in drafts()[2]}) > 100


@pytest.mark.parametrize(
    ("metric", "argument"), [("euclidean", 2), ("chebyshev", math.inf), ("jaccard", "jaccard")]
)
def test_a_metric_stands_where_p_does(metric, argument):
    assert [each.argument for each in drafts(metric=metric)[1].metrics] == [argument]


@pytest.mark.parametrize(
    ("storage", "values"), [("int8", range(-128, 128)), ("uint8", range(256)), ("bit", range(2))]
)
def test_whole_number_storage_gets_ints_that_reach_its_ends(storage, values):
    cases = suite(storage=storage, metric=("euclidean", "dot", "hamming"), extreme=True, **FEW)
    seen = {(type(x), x) for case in cases for x in chain(*case.rows())}
    assert seen == {(int, x) for x in values}


def test_narrow_storage_is_used_to_its_ends_under_wide_arithmetic():
    values = {abs(x) for c in suite(p=2, storage="float16", **FEW) for x in chain(*c.rows())} - {0}
    assert held(list(values), "float16") == list(values)
    assert min(values) < 2**-14 and max(values) == 65504


def held(values, dtype):
    """The values as the type stores them, by `struct` and not by the package's own rounding."""
    if dtype == "bfloat16":
        return [struct.unpack(">f", struct.pack(">f", x)[:2] + b"\0\0")[0] for x in values]
    layout = f"<{len(values)}" + {"float64": "d", "float32": "f", "float16": "e"}[dtype]
    return list(struct.unpack(layout, struct.pack(layout, *values)))


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_the_type_holds_every_value(dtype):
    for case in suite(task="radius", dtype=dtype, extreme=True, p=(0.5, 2, "cosine"), **LIMITS):
        values = [*chain(*case.points, *case.queries), case.radius]
        assert held(values, dtype) == values, case
        assert all(map(math.isfinite, values)), case


@pytest.mark.parametrize("formula", ["direct", "expansion"])
@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_plain_formulas_do_not_overflow(dtype, formula):
    largest = FLOAT_TYPES[dtype].largest
    for case in suite(dtype=dtype, formula=formula, p=(2, 1, 3), **LIMITS):
        columns = list(zip(*case.points, *case.queries))
        assert math.fsum((max(each) - min(each)) ** case.p for each in columns) < largest, case
        if formula == "expansion":
            norms = [math.fsum(x * x for x in row) for row in case.points + case.queries]
            assert 4 * max(norms) < largest, case


@pytest.mark.parametrize("task", ["neighbors", "radius", "labels"])
def test_stated_limits_are_kept(task):
    limits = {"max_points": 11, "max_dimension": 3, "max_queries": 5, "max_k": 4}
    cases = suite(task=task, p=2, min_dimension=2, **limits)
    assert min(case.dimension for case in cases) == 2
    sizes = [(len(case.points), case.dimension, len(case.queries), case.k) for case in cases]
    assert list(map(max, zip(*sizes))) == [11, 3, 5, 1 if task == "radius" else 4]
    assert all(case.k <= len(case.points) for case in cases)


def test_a_fixed_dimension_limits_the_size_of_a_case():
    shapes = [draft.shape for draft in drafts(dimension=1536)[2]]
    assert {shape.dimension for shape in shapes} == {1536}
    assert all(shape.k <= shape.points < 1000 and 1 <= shape.queries < 1000 for shape in shapes)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dtyp": "float32"}, TypeError, "unexpected keyword argument 'dtyp'"),
        ({"weights": "distance"}, ValueError, "does not apply to the task 'neighbors'"),
        ({"task": "sort"}, ValueError, "task is 'sort'"),
        ({"dtype": "int8"}, ValueError, "dtype is 'int8'"),
        ({"extreme": "yes"}, ValueError, "extreme is 'yes'"),
        ({"p": []}, ValueError, "p is empty"),
        ({"p": [2, 0]}, ValueError, "p is 0"),
        ({"max_k": 0}, ValueError, "max_k is 0"),
        ({"min_dimension": 3, "max_dimension": 2}, ValueError, "max_dimension is 2"),
        ({"metric": "angular"}, ValueError, "metric is 'angular'"),
        ({"metric": "cosine", "p": 3}, ValueError, "p is 3"),
        ({"score": "similarity"}, ValueError, "score is 'similarity'"),
        ({"dimension": 10**9}, ValueError, "^dimension is 1000000000; it must be at most 65536"),
        ({"min_dimension": 65_537}, ValueError, "min_dimension is 65537"),
        ({"seed": -1}, ValueError, "seed is -1"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        testing.cases(**options)


def test_a_case_is_not_spoiled_by_whoever_reads_it():
    case = suite(**FEW)[0]
    case.points[0].clear()
    assert case.points[0]


def test_refknn_passes_its_own_strictest_claims():
    options = {"dtype": "exact", "canonical": True, "extreme": True, "p": [0.5, 2, 200]}
    limits = {} if IS_LONG else {"max_points": 4, "max_queries": 1, "max_dimension": 2}
    report = testing.conformance(refknn.knn, **options, **limits)
    assert (report.verdict, report.too_fine) == ("pass", [])


def test_the_suite_needs_neither_pytest_nor_hypothesis():
    code = "import refknn.testing, sys; print({'pytest', 'hypothesis'} & set(sys.modules))"
    root = Path(refknn.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "set()\n"


def test_pytest_shows_readable_ids_and_none_of_our_frames(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import pytest\n"
        "from refknn import testing\n"
        "cases = testing.cases(p=2, max_points=1, max_queries=1, max_dimension=1)\n"
        "@pytest.mark.parametrize('case', cases[:1])\n"
        "def test_mine(case):\n"
        "    case.check([[7]])\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--noconftest", tmp_path]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    root = Path(refknn.__file__).parents[1]
    printed = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert "test_mine[few-points-n1-d1-q1-k1-p2]" in printed.stdout
    assert "7 is not an index from 0 to 0" in printed.stdout
    assert "case.py" not in printed.stdout
