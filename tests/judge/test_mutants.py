"""Every mutant is caught, and no correct variant raises an alarm."""

import statistics

import pytest

from refknn.testing.suite.runner import run_cases
from refknn.testing.suite.trials import outcome
from tests.judge.mutants import CORRECT, MUTANTS
from tests.judge.suites import IS_LONG, suite


def first_failing(mutant, **options):
    function, cases = mutant.function(), suite(**mutant.stated(), **options)
    likely_first = sorted(cases, key=lambda case: not case.name.startswith(mutant.recipe))
    return next((case for case in likely_first if outcome(function, case).verdict == "fail"), None)


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_mutant_is_caught(mutant):
    assert first_failing(mutant)


@pytest.mark.skipif(not IS_LONG, reason="only in the long profile")
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_seeds_catch_them_too(seed):
    assert [str(mutant) for mutant in MUTANTS if not first_failing(mutant, seed=seed)] == []


def test_mutants_shrink_to_a_few_points():
    sizes = []
    for mutant in MUTANTS if IS_LONG else MUTANTS[::7]:
        report = run_cases(mutant.function(), [first_failing(mutant)], mutant.stated())
        (failure,) = report.failures
        assert outcome(mutant.function(), failure.case).verdict == "fail"
        sizes.append(len(failure.case.points))
    assert statistics.median(sizes) <= 3


@pytest.mark.parametrize("variant", CORRECT, ids=str)
def test_a_correct_variant_passes(variant):
    stated = variant.stated()
    if IS_LONG:
        cases = suite(**stated)
    else:  # each variant takes a different share of the small cases
        limits = {"max_points": 20, "max_queries": 4, "max_dimension": 9}
        cases = suite(**stated, **limits)[CORRECT.index(variant) % 6 :: 6]
    report = run_cases(variant.function(), cases, stated)
    assert report, report
