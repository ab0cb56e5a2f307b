"""Trying a case on a function as it was before the run, to see whether state is involved."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn

from refknn.testing.programs import Program
from refknn.testing.run.trials import outcome
from refknn.testing.tasks.case import Case, Function

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_SECONDS = 10  # for a trial; a library that counts on its threads may hang in a forked process


@contextmanager
def fresh_start(function: Function) -> Iterator[Callable[[Case], bool]]:
    """A test of whether a case surely passes when it is the first that the function is given.

    A forked copy of this process waits, and forks again for each case. Windows has no fork.
    """
    if isinstance(function, Program):  # it starts afresh for every case
        yield lambda _: False
        return
    from multiprocessing import Pipe  # slow to import

    ours, theirs = Pipe()
    copy = None
    with warnings.catch_warnings(action="ignore"), suppress(AttributeError, OSError):
        copy = os.fork()
    if copy == 0:
        _serve(function, theirs)
    theirs.close()

    def passes(case: Case) -> bool:
        with suppress(OSError, EOFError, AttributeError, TypeError, pickle.PicklingError):
            ours.send(case)
            return bool(ours.recv())
        return False

    try:
        yield passes
    finally:
        ours.close()
        if copy:
            with suppress(OSError):
                os.kill(copy, signal.SIGKILL)
                os.waitpid(copy, 0)


def _serve(function: Function, connection: "Connection") -> NoReturn:
    try:
        # The copy must not read, write or hold open the caller's files and connections.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {connection.fileno()}:  # noqa: PTH208
            os.dup2(nothing, descriptor)
        while case := connection.recv():
            if not (trial := os.fork()):
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(_SECONDS)
                report = outcome(function, case)
                os._exit(report is None or report.verdict == "fail")
            connection.send(os.waitpid(trial, 0)[1] == 0)
    finally:
        os._exit(1)
