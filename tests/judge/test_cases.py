"""The cases: reproducible, within the stated limits, and held exactly by the stated type."""

import hashlib
import math
import os
import struct
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest

import refknn
from refknn import testing
from refknn.metrics.floats import FLOAT_TYPES
from refknn.testing.suite.recipes import RECIPES
from tests.judge.suites import IS_LONG, suite

LIMITS = {} if IS_LONG else {"max_points": 9, "max_queries": 2, "max_dimension": 70}


def digest(cases):
    text = repr([(case.name, case.arguments()) for case in cases])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("options", "pinned"),
    [
        ({}, "6f8b3a93a3bf39ad"),
        ({"dtype": "float32"}, "6870b80deeef8bbf"),
        ({"task": "radius"}, "ad3a0726e8912d28"),
        ({"task": "labels"}, "9a7cbd82b38702b4"),
    ],
)
def test_a_seed_gives_the_same_cases_on_every_python(options, pinned):
    assert digest(suite(**options)) == pinned


def test_another_seed_gives_other_values_under_the_same_names():
    first, second = (suite(p=2, seed=seed, max_points=9, max_queries=2) for seed in (0, 1))
    assert [case.name for case in first] == [case.name for case in second]
    assert sum(a.arguments() != b.arguments() for a, b in zip(first, second)) > 0.9 * len(first)


def test_names_are_unique_and_every_recipe_is_used():
    names = [case.name for case in suite()]
    assert len(set(names)) == len(names)
    claimed = suite(dtype="exact", extreme=True, p=200, max_points=2, max_queries=1)
    assert {case.name.rsplit("-n", 1)[0] for case in claimed} == {r.name for r in RECIPES}
    assert {case.p for case in suite()} == {1, 1.5, 2, 3, math.inf}


def held(values, dtype):
    """The values as the type stores them, by `struct` and not by the package's own rounding."""
    if dtype == "bfloat16":
        return [struct.unpack(">f", struct.pack(">f", x)[:2] + b"\0\0")[0] for x in values]
    layout = f"<{len(values)}" + {"float64": "d", "float32": "f", "float16": "e"}[dtype]
    return list(struct.unpack(layout, struct.pack(layout, *values)))


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_the_type_holds_every_value(dtype):
    for case in suite(task="radius", dtype=dtype, extreme=True, p=(0.5, 2), **LIMITS):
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
    cases = suite(task=task, p=2, max_points=11, max_dimension=3, max_queries=5, max_k=4)
    sizes = [(len(case.points), case.dimension, len(case.queries), case.k) for case in cases]
    assert list(map(max, zip(*sizes))) == [11, 3, 5, 1 if task == "radius" else 4]
    assert all(case.k <= len(case.points) for case in cases)


def test_a_fixed_dimension_limits_the_size_of_a_case(monkeypatch):
    monkeypatch.setattr("refknn.testing.suite.plan._MOST_VALUES", 200)
    for case in testing.cases(p=2, dimension=20):
        assert {len(row) for row in case.points + case.queries} == {20}
        assert case.k <= len(case.points) <= 10
        assert 1 <= len(case.queries) <= 10


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dtyp": "float32"}, TypeError, "'dtyp' is not an option"),
        ({"weights": "distance"}, ValueError, "does not apply to the task 'neighbors'"),
        ({"task": "sort"}, ValueError, "task is 'sort'"),
        ({"dtype": "int8"}, ValueError, "dtype is 'int8'"),
        ({"extreme": "yes"}, ValueError, "extreme is 'yes'"),
        ({"p": []}, ValueError, "p is empty"),
        ({"p": [2, 0]}, ValueError, "p is 0"),
        ({"max_k": 0}, ValueError, "max_k is 0"),
        ({"seed": -1}, ValueError, "seed is -1"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        testing.cases(**options)


def test_a_case_is_not_spoiled_by_whoever_reads_it():
    case = suite()[0]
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
        "@pytest.mark.parametrize('case', testing.cases(p=2, max_points=1, max_queries=1)[:1])\n"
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
