"""The strategies give legal cases, rich in ties."""

from itertools import chain

import pytest
from hypothesis import Phase, find, given, settings

import refknn
from refknn.testing import strategies
from refknn.testing.rounding.floats import FLOAT_TYPES
from tests.testing.mutants import MUTANTS
from tests.testing.subjects.kdtree import knn

FEWER = settings(max_examples=settings().max_examples // 5)
PLAIN = settings(phases=[Phase.generate, Phase.shrink])


@FEWER
@given(strategies.cases())
def test_a_correct_tree_never_fails(case):
    distances, indices = knn(case.points, case.queries, case.k, case.p)
    assert case.check(indices, distances).verdict != "fail"


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
def test_claims_and_limits_are_kept(dtype):
    @FEWER
    @given(strategies.cases(dtype=dtype, p=[1, 3], dimension=2, max_points=6, max_k=2))
    def check(case):
        assert (case.claim.dtype, case.dimension) == (dtype, 2)
        assert case.p in (1, 3)
        assert case.k <= min(2, len(case.points)) <= len(case.points) <= 6
        assert all(case.claim.floats.rounded(x) == x for x in chain(*case.points, *case.queries))

    check()


@FEWER
@given(strategies.cases(metric=["cosine", "dot", "hamming", "jaccard"], storage="int8"))
def test_other_metrics_and_storage(case):
    assert all(type(x) is int and -128 <= x < 128 for x in chain(*case.rows()))
    assert {finding.kind for finding in case.run(refknn.knn).findings} <= {"undecided"}


def test_large_and_wide_cases_are_drawn():
    quickly = settings(phases=[Phase.generate], max_examples=500)
    assert find(strategies.cases(), lambda case: len(case.points) > 256, settings=quickly)
    assert find(strategies.cases(), lambda case: case.dimension > 128, settings=quickly)


def test_a_tie_at_the_last_place_is_found():
    def is_tied(case):
        return len(refknn.LinearScan(case.points).nearest(case.queries[0], ties=True)) > 1

    assert len(find(strategies.cases(p=2, max_points=4), is_tied, settings=PLAIN).points) == 2


def test_a_mistake_with_ties_is_found_and_shown():
    wrong = next(each for each in MUTANTS if each.name == "merges tied distances").function()

    @PLAIN
    @given(strategies.cases(p=2, max_points=4))
    def check(case):
        case.check(wrong(case.points, case.queries, case.k, case.p)[1])

    with pytest.raises(AssertionError, match="the row has 1 index, and k is 2") as caught:
        check()
    assert "points=[[0.0], [0.0]], queries=[[0.0]], k=2, p=2" in "".join(caught.value.__notes__)
