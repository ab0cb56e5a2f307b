"""Run pytest's collected tests in forked children, under limits of CPU time and memory."""

import gc
import os
import pickle
import signal
import time
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

_MEMORY = 3 << 30
_FAILED = 3


def with_tests(arguments, work):
    """Collect the tests that these pytest arguments name, and return work(tests)."""
    results = []

    class Plugin:
        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self):
            import tests.conftest  # noqa: F401  # so that its profile does not replace this one

            quick = {"phases": [Phase.explicit, Phase.generate], "report_multiple_bugs": False}
            settings.register_profile("mutation", settings(), **quick)
            settings.load_profile("mutation")

        def pytest_runtestloop(self, session):
            if not session.testsfailed:
                given(st.tuples(st.floats(), st.integers()))(lambda _: None)()  # a slow first use
                gc.freeze()
                session.config.pluginmanager.unregister(name="terminalreporter")
                results.append(work(session.items))
            return True

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_makereport(self, call):
            if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
                os._exit(_FAILED)  # explaining a failure takes longer than finding it

    options = ["-qqs", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    pytest.main([*options, *arguments], [Plugin()])
    if not results:
        raise SystemExit("the tests could not be run")
    return results[0]


def run(test, seconds):
    """The CPU time of a test. The process ends if the test fails or takes more than `seconds`."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    start = time.process_time()
    test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
    return time.process_time() - start


def forked(steps):
    """(what a generator yields in a child process, and "passed", "failed" or "timeout")."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            _confine()
            for value in steps:
                os.write(writer, pickle.dumps(value))
            os._exit(0)
        finally:
            os._exit(_FAILED)
    os.close(writer)
    values = []
    with os.fdopen(reader, "rb") as pipe:
        while pipe.peek(1):
            values.append(pickle.load(pipe))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return values, {0: "passed", -signal.SIGPROF: "timeout"}.get(status, "failed")


def _confine():
    import resource  # not on Windows, where pytest must still be able to import this file

    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    signal.setitimer(signal.ITIMER_PROF, 5)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
