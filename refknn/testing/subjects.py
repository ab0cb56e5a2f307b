"""Ways to get an implementation's answer: in this process, or in a worker. See also programs.py."""

import faulthandler
import math
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from io import TextIOWrapper
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from refknn.inputs.errors import InvalidValue
from refknn.inputs.options import as_radius
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Wrong
from refknn.testing.tasks.case import Answer, Case, Function
from refknn.testing.tasks.pasted import name_of

_OURS = Path(__file__).parent
_SHORT_WAIT = 0.1  # seconds, on top of a few times the slowest answer
_START_UP = 30  # seconds, for a worker that is not a fork, and so must import the function
_SHOWN_TRACE = 4  # lines


class Subject(ABC):
    """An implementation under test. Use it in a `with` block, which ends its processes."""

    name = "function"  # for pasted code

    @abstractmethod
    def answer(self, case: Case, afresh: bool = False) -> Answer:
        """The answer. It raises NotImplementedError for a case that is declined, or else Wrong.

        `afresh` asks for a process that has answered nothing before, if one can be had.
        """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:  # noqa: B027
        """End any process that was started."""


class InProcess(Subject):
    """A function that is called in the caller's own process."""

    def __init__(self, function: Function) -> None:
        self._function, self.name = function, name_of(function, self.name)

    def answer(self, case: Case, afresh: bool = False) -> Answer:
        try:
            return case.ask(self._function)
        except (NotImplementedError, Wrong):
            raise
        except (Exception, SystemExit) as error:
            raise Wrong(type(error).__name__, _described(error)) from None


def _described(error: BaseException) -> str:
    """The exception, the last line run in the function's own file, and the line that raised."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if not Path(frame.filename).is_relative_to(_OURS)]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    last = own[-1:] + [frame for frame in frames[-1:] if frame is not own[-1]]
    text = "".join(traceback.format_exception_only(error)).strip()
    return f"raised {text[:500]}\n{''.join(traceback.format_list(last))}".rstrip()


class Timeout:
    """How long to wait for an answer.

    After a hang, inputs of that size or smaller get a shorter timeout, or shrinking the hang would
    take minutes. That waits for some answer, which shows how long a process takes to start.
    """

    def __init__(self, seconds: Any) -> None:
        self._seconds = as_radius(seconds, "timeout")
        if not self._seconds:
            raise InvalidValue.of("timeout", seconds, "it must be above 0")
        self._slowest = 0.0  # of the answers that came
        self._hung_on = -1  # the size of the largest case that it has hung on

    def seconds(self, case: Case, afresh: bool) -> float:
        """The timeout. A case that is asked afresh is to be reported, and so gets longer."""
        if case.shape.work > self._hung_on or not self._slowest:
            return self._seconds
        return min(self._seconds, (_SHORT_WAIT + 4 * self._slowest) * (5 if afresh else 1))

    def note_answer(self, started: float) -> None:
        self._slowest = max(self._slowest, time.monotonic() - started)

    def hang(self, case: Case, seconds: float, details: str = "") -> Wrong:
        """Note that a case got no answer in this time, and give the fault."""
        self._hung_on = max(self._hung_on, case.shape.work)
        why = ", a shorter timeout since it has hung before" if seconds < self._seconds else ""
        return Wrong("hang", f"no answer came within {seconds:.3g} s{why}{details}")


class Worker(Subject):
    """A function that is called only in other processes, so that a hang or a crash fails one case.

    A process is a fork where the system has that, so the function need not be importable.
    """

    def __init__(self, function: Function, timeout: Any) -> None:
        self._inner, self._timeout = InProcess(function), Timeout(timeout)
        self.name = self._inner.name
        self._idle: list[_Process] = []  # several, if threads share this worker

    def answer(self, case: Case, afresh: bool = False) -> Answer:
        process = None
        with suppress(IndexError):
            process = None if afresh else self._idle.pop()
        process = process or _Process(self._inner)
        seconds, started = self._timeout.seconds(case, afresh), time.monotonic()
        try:
            # The claim is not needed there, and may hold a function that cannot be pickled.
            reply = process.reply(replace(case, claim=Claim()), seconds)
        except BaseException as error:
            status, trace = process.stop()
            if not isinstance(error, EOFError | OSError):
                raise
            if time.monotonic() - started >= seconds:
                raise self._timeout.hang(case, seconds, trace) from None
            raise Wrong("crash", f"the worker process {ending(status)}{trace}") from None
        self._timeout.note_answer(started)
        self._idle.append(process)
        if reply is None:
            raise NotImplementedError
        if isinstance(reply, Finding):
            raise Wrong(reply.kind, reply.message, returned=reply.returned)
        return reply

    def __getstate__(self) -> dict[str, Any]:  # an executor's process starts workers of its own
        return {**vars(self), "_idle": []}

    def __exit__(self, *_: object) -> None:
        while self._idle:
            self._idle.pop().stop()


class _Process:
    """One worker process, and the pipe to it."""

    def __init__(self, subject: InProcess) -> None:
        import multiprocessing  # slow to import

        can_fork = hasattr(os, "fork")
        context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
        self._pipe, theirs = context.Pipe()
        self._trace = TemporaryFile()  # noqa: SIM115
        inherited = (self._pipe, self._trace) if can_fork else ()
        self._process = context.Process(target=_serve, args=(subject, theirs, *inherited))
        # A pool's process may have no children, lest they be orphaned. Ours ends with its pipe.
        caller = multiprocessing.current_process()
        was_daemon, caller.daemon = caller.daemon, False
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._process.start()  # Python warns of a fork among threads, as the manual does
        finally:
            caller.daemon = was_daemon
        theirs.close()
        if not (self._pipe.poll(_START_UP) and self._pipe.recv()):
            self.stop()
            raise RuntimeError("the worker process did not start")

    def reply(self, case: Case, seconds: float) -> Answer | Finding | None:
        """The answer, a fault, or None if it declines. It raises if the process ends or hangs."""
        self._pipe.send((case, seconds))
        # Where there are timers, the worker ends itself first, and says where it was.
        deadline = time.monotonic() + seconds + 1
        while not self._pipe.poll(0.1):
            if time.monotonic() > deadline or not (self._process.is_alive() or self._pipe.poll()):
                raise TimeoutError
        pickled = self._pipe.recv_bytes()
        try:
            reply: Answer | Finding | None = pickle.loads(pickled)
        except Exception as error:
            return _unsendable(error)
        return reply

    def stop(self) -> tuple[int, str]:
        """End the process and its children. Give its exit status, and the last calls it made."""
        kill_group(self._process.pid)
        self._process.kill()
        self._process.join()
        self._pipe.close()
        with self._trace as file:
            file.seek(0)
            lines = file.read().decode(errors="replace").splitlines()
        calls = takewhile(lambda line: str(_OURS) not in line, (x for x in lines if "File " in x))
        trace = "\n".join(list(calls)[:_SHOWN_TRACE])
        return self._process.exitcode, trace and f"; the innermost calls were\n{trace}"


def _serve(
    subject: InProcess, pipe: Any, callers_end: Any = None, trace: IO[bytes] | None = None
) -> None:
    """Answer cases until the caller closes the pipe."""
    if trace:
        callers_end.close()
        os.setsid()  # so that Ctrl-C goes to the caller alone, and our children can be ended
        faulthandler.enable(trace, all_threads=False)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        faulthandler.register(signal.SIGALRM, trace, all_threads=False, chain=True)
    if isinstance(sys.stdout, TextIOWrapper):  # so that what is printed before a crash is seen
        sys.stdout.reconfigure(line_buffering=True, write_through=True)
    pipe.send(True)
    with suppress(EOFError, OSError):
        while True:
            case, seconds = pipe.recv()
            if trace and seconds < math.inf:
                signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
            reply: Answer | Finding | None = None
            with suppress(NotImplementedError):
                try:
                    reply = subject.answer(case)
                except Wrong as wrong:
                    reply = wrong.finding
            if trace:
                signal.setitimer(signal.ITIMER_REAL, 0)
            try:
                pipe.send(reply)
            except (TypeError, AttributeError, pickle.PicklingError) as error:
                pipe.send(_unsendable(error))


def _unsendable(error: Exception) -> Finding:
    return Finding("shape", f"the answer must be plain numbers to leave the worker: {error}")


def kill_group(pid: int) -> None:
    """Kill the process group that this process leads, where the system has groups."""
    if os.name == "posix":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def ending(status: int) -> str:
    """How a process ended, in words."""
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
