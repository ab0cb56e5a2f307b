"""The task "store": what its histories hold, and what a run reports."""

import sys
from contextlib import nullcontext
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest

from refknn import knn, testing
from refknn.testing import stored
from refknn.testing.programs import Program
from refknn.testing.run.conformance import run_cases
from tests.testing.suites import IS_LONG
from tests.testing.tasks import store_program
from tests.testing.tasks.durable_mutants import APPROXIMATE, LOSES_ONE_IN_FIFTY
from tests.testing.tasks.store_mutants import FLAT
from tests.testing.tasks.subjects import durable
from tests.testing.tasks.subjects.flat import Store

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


@pytest.mark.slow
@pytest.mark.parametrize("mutant", APPROXIMATE if IS_LONG else APPROXIMATE[:1], ids=str)
def test_low_recall_of_one_kind_fails_with_code_that_shows_it(mutant):
    (failure,) = approximate_run(mutant).failures
    assert failure.kind == "recall" and len(failure.code) < 1000
    with pytest.raises(AssertionError, match="recall is below"):
        exec(failure.code, {"Store": mutant.function()})
    exec(failure.code, {"Store": durable.Store})


@pytest.mark.slow
def test_a_store_that_loses_one_neighbour_in_fifty_passes():
    report = approximate_run(LOSES_ONE_IN_FIFTY)
    assert report and 0.97 < report.recall < 0.99
    assert {"after a reopen", "after most points were upserted"} < set(report.recall_by_kind)


def approximate_run(mutant):
    return testing.conformance(mutant.function(), task="store", p=2, min_recall=0.9)


def test_histories_on_the_users_vectors_reach_their_size():
    data = [[float(i), float(i * i % 101), 1.0] for i in range(600)]
    cases = testing.cases(task="store", p=2, data=data, min_recall=0.9, quantized=True)
    largest = max(cases, key=lambda case: case.shape.points)
    assert largest.shape[:2] == (550, 3) and "among" in largest.operations()
    assert set(largest.rows()[:100]) < set(map(tuple, data)) and largest.run(durable.Store)


def test_a_store_is_closed_however_its_history_ends():
    events = []

    class Closed(Store):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            events.append("opened")

        def search(self, *question):
            if error:
                raise error
            return super().search(*question)

        def close(self):
            events.append("closed")
            raise OSError if error else NotImplementedError

    for error in None, KeyError, NotImplementedError, KeyboardInterrupt:
        with pytest.raises(error) if error else nullcontext():
            some(p=2)[0].run(Closed)
    assert len(events) >= 8 and events == ["opened", "closed"] * (len(events) // 2)


def test_a_close_that_raises_is_a_failure_that_the_code_shows():
    class Unclosable(Store):
        def close(self):
            raise OSError("locked")

    (failure,) = run(Unclosable, p=2).failures
    with pytest.raises(OSError, match="locked"):
        exec(failure.code, {"Unclosable": Unclosable})


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("[d * d for d in found[0]], found[1]", "(squared=True)"),
        ("found[::-1]", "it must return the distances first"),
        ("found[1], None", "(distances, ids) is needed"),
    ],
)
def test_a_wrong_convention_is_named_once_and_soon(answer, words):
    made = []

    class Unusual(Store):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

        def search(self, *question):
            return eval(answer, {"found": super().search(*question)})

    text = str(testing.conformance(Unusual, task="store", p=2))
    assert text.count(words) == 1 and "indices come first" not in text
    assert len(made) <= 45 or "None" in answer


@pytest.mark.parametrize("junk", [None, 7, "ab", [], [[0]] * 999, {}, object()])
def test_a_malformed_answer_is_a_finding(junk):
    case = next(case for case in some(p=2) if case.shape.points > 2)
    ids, distances = case.ask(durable.Store)
    answers = [(junk,), (junk, distances), ([junk] * len(ids), distances)]
    if junk is not None:
        answers += [(ids, junk), (ids, [junk] * len(ids))]
    assert {case.judge(*answer).verdict for answer in answers} == {"fail"}


def test_only_upsert_and_reopen_need_version_3():
    for case in some(p=2):
        version = 3 if case.operations() & {"upsert", "reopen"} else 2
        assert stored.record(case)["version"] == version
        assert case.request().startswith(f"refknn {version} store")


def test_the_histories_of_version_2_keep_their_values():
    cases = testing.cases(**SMALL | {"p": 2, "max_points": 30, "max_queries": 99})
    later = "large", "strides", "survey", "edits", "each-size", "restarts", "rewrites", "versions"
    kept = (case for case in cases if not case.name.startswith((*later, "lifetime")))
    text = "".join(sorted(case.name + case.request() for case in kept))
    assert sha256(text.encode()).hexdigest()[:16] == "1f01399561aa0fb6"


def test_the_manuals_request_gets_the_reply_that_it_shows():
    page = (Path(__file__).parents[3] / "docs" / "stores.md").read_text("utf-8")
    request = page.split("```text\n")[1].split("```")[0]
    assert list(store_program.serve(iter(request.split()))) == ["7:1.0 9:2.0", ""]


@pytest.mark.parametrize("keep_running", [False, True])
@pytest.mark.parametrize(
    ("flags", "left_out", "steps"),
    [
        ([], [], []),
        (["version-2"], ["reopen", "upsert"], []),
        (["no-remove"], ["remove"], []),
        (["keeps"], [], [3]),
        (["cannot-load"], [], [2]),
    ],
)
def test_a_program_is_a_store(flags, left_out, steps, keep_running):
    cases = [case for case in some(p=2) if case.name.startswith("lifetime")][:1] + some(p=2)[:2]
    command = [sys.executable, "-S", "-E", store_program.__file__, *flags]
    with Program(command, keep_running=keep_running) as program:
        report = run_cases(program, cases, SMALL)
    assert [len(failure.case.steps) for failure in report.failures][:1] == steps
    assert all(failure.repeats for failure in report.failures)
    assert (report.left_out, report.skipped) == (left_out, [])


def test_the_tightest_limits_leave_a_search_in_every_history():
    cases = testing.cases(task="store", p=2, max_points=1, max_queries=1, dimension=1)
    assert {case.shape[:3] for case in cases} == {(1, 1, 1)}
