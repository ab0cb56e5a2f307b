"""Where the function is called: in the caller's process, or with `timeout` only in a worker."""

import mmap
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from refknn import testing
from tests.testing.subjects.kdtree import knn

SMALL = {"p": 2, "max_points": 7, "max_queries": 2, "max_dimension": 2}

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the functions are local")


@pytest.mark.parametrize("timeout", [None, 60])
def test_only_a_timeout_moves_the_calls_to_another_process(timeout):
    calls, caller = mmap.mmap(-1, 2), os.getpid()  # a fork shares this memory

    def function(*_):
        calls[os.getpid() == caller] = 1

    (failure,) = testing.conformance(function, timeout=timeout, **SMALL).failures
    assert failure.repeats and list(calls[:]) == ([1, 0] if timeout else [0, 1])
    assert multiprocessing.active_children() == []


def loops():
    while True:
        pass


def segfaults():
    os.kill(os.getpid(), signal.SIGSEGV)


@pytest.mark.parametrize(
    ("accident", "kind", "words"),
    [
        (loops, "hang", "in loops"),
        (segfaults, "crash", "killed by signal 11"),
        (lambda: os._exit(3), "crash", "exited with status 3"),
        (lambda: 1 / 0, "ZeroDivisionError", "in <lambda>"),
    ],
)
def test_a_hang_or_a_crash_fails_one_case_and_is_shrunk(accident, kind, words):
    def function(points, queries, k, p):
        return accident() if len(points) > 2 else knn(points, queries, k, p)

    options = SMALL | {"max_points": 3, "max_queries": 1, "max_dimension": 1}
    (failure,) = testing.conformance(
        function, timeout=1 if kind == "hang" else 60, **options
    ).failures
    assert (failure.kind, failure.case.points, failure.repeats) == (kind, [[0.0]] * 3, True)
    assert words in str(failure)


def test_a_worker_gives_the_same_report_and_may_skip_or_be_lazy():
    def function(points, queries, k, p):
        if k == 2:
            raise NotImplementedError
        if k == 3:
            points.reverse()
        return (map(iter, table) for table in knn(points, queries, k, p))

    here, there = (testing.conformance(function, timeout=t, **SMALL) for t in (None, 60))
    assert here.skipped and here.failures[0].kind == "changed input"
    assert here.failures[0].code == there.failures[0].code


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_a_timeout_goes_with_an_executor(kind):
    with kind(2) as executor:
        assert testing.conformance(knn, timeout=60, executor=executor, round=1, **SMALL)


def test_a_fresh_worker_shows_that_state_is_involved():
    kept = {}

    def forgets_p(*given):
        return kept.setdefault(repr(given[:3]), knn(*given))

    report = testing.conformance(forgets_p, timeout=60, **SMALL | {"p": (1, 2)})
    assert report.failures and not any(failure.repeats for failure in report.failures)
    assert "state or chance" in str(report) and not kept


@pytest.mark.parametrize("timeout", [0, -1, "5"])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises((TypeError, ValueError), match="timeout is"):
        testing.conformance(knn, timeout=timeout)


@pytest.mark.slow
def test_the_example_grades_three_students():
    example = Path(__file__).parents[3] / "examples" / "grade_students.py"
    printed = subprocess.check_output([sys.executable, "-S", "-E", example], text=True)
    lines = [line.split() for line in printed.splitlines() if line.startswith("==")]
    assert [words[2] for words in lines] == ["pass", "fail", "fail"]
    assert "hang: in" in printed and "crash: in" in printed
    assert [len(line) < 80 for line in printed.splitlines() if "points = " in line] == [True] * 2


def graded_in_a_pool():
    return testing.conformance(knn, timeout=60, round=1, **SMALL).verdict


def test_a_timeout_works_inside_a_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(graded_in_a_pool) == "pass"


@pytest.mark.slow
def test_a_slow_start_is_not_taken_for_a_hang():
    started = []

    def function(points, queries, k, p):
        if not started:
            started.append(time.sleep(0.6))
        return loops() if len(points) > 1 else knn(points, queries, k, p)

    options = SMALL | {"max_points": 2, "max_queries": 1, "max_dimension": 1}
    (failure,) = testing.conformance(function, timeout=2, **options).failures
    assert (failure.kind, len(failure.case.points)) == ("hang", 2)
