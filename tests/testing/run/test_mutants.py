"""Every mutant is caught, and no correct variant raises an alarm."""

import statistics

import pytest

from refknn.testing.run.conformance import run_cases
from tests.testing.mutants import CORRECT, MUTANTS, kinds, large
from tests.testing.suites import IS_LONG, drafts, first_failing, outcome

COSTLY = large.MUTANTS + kinds.MUTANTS
QUICK = [m for m in MUTANTS if m not in COSTLY and not m.recipe.startswith("crossed")][::5]
EACH = [pytest.param(m, marks=[pytest.mark.slow] * (m not in QUICK)) for m in MUTANTS]


def caught(mutant, recipe, **options):
    return first_failing(mutant.function(), recipe, **mutant.stated(), **options)


@pytest.mark.parametrize("mutant", EACH, ids=str)
def test_a_mutant_is_caught(mutant):
    assert caught(mutant, mutant.recipe)


@pytest.mark.skipif(not IS_LONG, reason="only in the long profile")
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_seeds_catch_them_too(seed):
    missed = [m for m in MUTANTS if not caught(m, m.recipe, seed=seed)]
    assert [str(m) for m in missed if not caught(m, "", seed=seed)] == []


@pytest.mark.slow
def test_mutants_shrink_to_a_few_points():
    sizes = []
    for mutant in QUICK:
        case = caught(mutant, mutant.recipe)
        (failure,) = run_cases(mutant.function(), [case], mutant.stated()).failures
        assert outcome(mutant.function(), failure.case).verdict == "fail"
        sizes.append(len(failure.case.points))
    assert statistics.median(sizes) <= 3


@pytest.mark.parametrize("most_work", [1000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("variant", CORRECT, ids=str)
def test_a_correct_variant_passes(variant, most_work):
    task, plan, every = drafts(**variant.stated())
    cheap = [draft for draft in every if draft.shape.work < most_work]
    step = 1 if IS_LONG else 1 + len(cheap) // (6 + most_work // 2000)
    chosen = cheap[CORRECT.index(variant) % step :: step]  # each variant takes different cases
    cases = [task.made(draft, plan) for draft in chosen]
    report = run_cases(variant.function(), cases, variant.stated())
    assert report.passed and not report.failures, report
