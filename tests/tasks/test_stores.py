"""The task "store": what its histories hold, and what a run reports."""

import sys
from functools import cache
from pathlib import Path

import pytest

from refknn import knn, testing
from refknn.testing.programs import Program
from refknn.testing.run.conformance import run_cases
from tests.tasks import store_program
from tests.tasks.store_mutants import FLAT
from tests.tasks.subjects.flat import Store

SMALL = {"task": "store", "max_points": 6, "max_dimension": 3, "max_queries": 12}
OPTIONAL = {"among", "remove", "reopen", "upsert"}


@cache
def some(**options):
    return testing.cases(**SMALL | options)[::3]


def run(store, **options):
    return run_cases(store, some(**options), SMALL | options)


def scoring(score):
    class Scored(Store):
        def search(self, *question):
            distances, ids = super().search(*question)
            return list(map(score, distances)), ids

    return Scored


def test_histories_are_seeded_legal_and_within_the_limits():
    cases = testing.cases(**SMALL, p=2, max_k=2)
    assert cases == testing.cases(**SMALL, p=2, max_k=2) != some(p=2, max_k=2, seed=1)
    assert len({case.name for case in cases}) == len(cases)
    assert [max(sizes) for sizes in zip(*(case.shape for case in cases))] == [6, 3, 12, 2]
    ids = {i for case in cases for step in case.steps for i in step.ids or ()}
    assert (min(ids), max(ids)) == (0, 2**31 - 1)
    assert set().union(*(case.operations() for case in cases)) == OPTIONAL


@pytest.mark.parametrize("metric", ["cosine", "dot", "hamming", "jaccard"])
@pytest.mark.parametrize("storage", ["float32", "int8", "bit"])
def test_a_right_store_passes_under_each_metric_and_storage(metric, storage):
    assert run(Store, metric=metric, storage=storage).verdict == "pass"


def test_scores_are_judged_in_their_stated_form_and_another_is_diagnosed():
    similar = scoring(lambda distance: 1 - distance)
    assert run(similar, metric="cosine", score="similarity")
    assert run(similar, metric="cosine").failures[0].report.changes == {"score": "similarity"}


def test_an_exact_store_passes_with_ties_by_id():
    class Exact(Store):
        def scan(self, query, k, among):
            ids = sorted(i for i in self.ids if among is None or i in among)
            if not ids:
                return []
            points = [self.points[self.slot[i]] for i in ids]
            (distances,), (indices,) = knn(points, [query], min(k, len(ids)), self.p)
            return [(distance, ids[index]) for distance, index in zip(distances, indices)]

    assert run(Exact, p=2, dtype="exact", canonical=True)
    newest_first = FLAT("", ("found[:k]", "sorted(found, key=lambda x: (x[0], -x[1]))[:k]"))
    assert "tie order" in str(run(newest_first.function(), p=1, canonical=True))


NO_REMOVAL = "for i in ids:", "for i in ids:\n            raise NotImplementedError"
NO_FILTERS = "allowed = set(among)", "raise NotImplementedError"


@pytest.mark.parametrize(
    ("edits", "left_out"),
    [
        ([NO_REMOVAL], ["remove"]),
        ([NO_FILTERS], ["among"]),
        ([NO_REMOVAL, NO_FILTERS], ["among", "remove"]),
    ],
)
def test_a_store_that_lacks_an_operation_is_judged_on_the_rest(edits, left_out):
    report = run(FLAT("", *edits).function(), p=2)
    assert (report.verdict, report.skipped) == ("pass", [])
    assert report.left_out == [*left_out, "reopen", "upsert"]
    assert ", ".join(left_out) in str(report)
    stale = FLAT("", *edits, ("self.cache.clear()  # added", "pass"))
    assert run(stale.function(), p=2).verdict == "fail"


def test_a_store_that_declines_most_histories_is_inconclusive():
    class Tiny(Store):
        def add(self, ids, points):
            if len(self.ids) + len(ids) > 1:
                raise NotImplementedError
            super().add(ids, points)

    assert run(Tiny, p=2).verdict == "inconclusive"


def test_recall_is_pooled_and_the_rest_is_still_judged():
    lossy = FLAT("", ("found[:k]", "[x for x in found if x[1] % 5 != 4][:k]")).function()
    passed, failed = (run(lossy, p=2, min_recall=least) for least in (0.5, 0.99))
    assert passed and 0.5 < passed.recall == failed.recall < 0.99
    assert [failure.kind for failure in failed.failures] == ["recall"]
    backwards = FLAT("", ("found[:k]", "found[:k][::-1]")).function()
    assert run(backwards, p=2, min_recall=0.5).failures[0].kind == "unsorted"


def test_a_checked_store_refuses_an_illegal_history():
    store = testing.CheckedStore(Store(1, 2))
    store.add([5], [[0.0]])
    with pytest.raises(ValueError, match="5 is live"):
        store.add([5], [[1.0]])
    with pytest.raises(ValueError, match="6 is not live"):
        store.remove([6])
    assert store.search([1.0], 3).verdict == "pass"


def test_the_manuals_request_gets_the_reply_that_it_shows():
    page = (Path(__file__).parents[2] / "docs" / "stores.md").read_text("utf-8")
    request = page.split("```text\n")[1].split("```")[0]
    assert list(store_program.serve(iter(request.split()))) == ["7:1.0 9:2.0", ""]


def test_a_program_is_a_store():
    def report(*faults):
        cases = [case for case in some(p=2) if case.operations() in (set(), {"remove", "among"})]
        with Program([sys.executable, "-S", "-E", store_program.__file__, *faults]) as program:
            return run_cases(program, cases[:8], SMALL)

    assert report().verdict == "pass"
    assert report("no-remove").left_out == ["remove"]
    assert [len(failure.case.steps) for failure in report("keeps").failures][:1] == [3]


def test_the_tightest_limits_leave_a_search_in_every_history():
    cases = testing.cases(task="store", p=2, max_points=1, max_queries=1, dimension=1)
    assert {case.shape[:3] for case in cases} == {(1, 1, 1)}
