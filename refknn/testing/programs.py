"""A program in any language, as a function that `conformance` can test."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_radius, as_sequence
from refknn.testing.claims import Claim
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import Answer, Breakdown, Case
from refknn.testing.tasks.registry import task_named

_SPARE_OUTPUT = 1 << 24  # bytes, on stdout and stderr together; no case's answer is near this
_SHOWN_STDERR = 600  # bytes
_LEAST_TIMEOUT = 0.25  # seconds
_MARK = "REFKNN_RUN"  # in the environment of every process that a program starts


class Program:
    """Starts the command once for each case, with no shell. Use it in a `with` block.

    A crash, a hang, garbage or a flood of output is a failure of that case.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        task: str = "neighbors",
        dtype: str = "float64",
        timeout: float = 10,
    ) -> None:
        self._command = as_sequence(command, "command", "arguments")
        self._task, self._claim = task_named(task), Claim(dtype)
        self._timeout = as_radius(timeout, "timeout")
        if not (self._command and self._timeout):
            raise InvalidValue("a program needs a command, and a ", Option("timeout"), " above 0")
        self._mark = os.urandom(16).hex()
        self._slowest = 0.0  # of the runs that ended
        self._hung_on = 0  # the length of the longest request that it has hung on
        self._start_error: OSError | None = None
        self._is_closed = False

    def __call__(self, *arguments: Any) -> Any:
        """What a Python function for the stated task would return, in the stated dtype."""
        if not issubclass(self._task, Call):
            raise TypeError(f"the task {self._task.task!r} is not one call; use conformance")
        given = dict(zip(self._task.parameters, arguments, strict=True))
        case = self._task.read(given, name="", catches="", claim=self._claim, p=given["p"])
        answer = self.answer(case)
        return tuple(answer[::-1]) if len(answer) > 1 else answer[0]

    def answer(self, case: Case) -> Answer:
        """The program's answer to a case of any task."""
        request = case.request().encode()
        # Files, unlike pipes, block neither side, even if a child of the program keeps them open.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(request)
            stdin.seek(0)
            status = self._run(stdin, stdout, stderr)
            stdout.seek(0)
            reply = stdout.read(_SPARE_OUTPUT).decode("utf-8-sig", "replace")
            if status >= 0 and protocol.is_unsupported(reply):
                raise NotImplementedError
            if status:
                raise Breakdown("crash", f"the program {_ending(status)}{_tail(stderr)}")
        return case.read_reply(reply)

    def _run(self, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> int:
        """The exit status."""
        try:
            process = subprocess.Popen(
                self._command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, _MARK: self._mark},
                start_new_session=True,
            )
        except OSError as error:  # the caller's mistake and not the program's: see __exit__
            self._start_error = error
            raise NotImplementedError from None
        try:
            return self._wait(process, _size(stdin), stdout, stderr)
        finally:
            if os.name == "posix":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()

    def _wait(self, process: subprocess.Popen[bytes], length: int, *outputs: IO[bytes]) -> int:
        timeout, start = self._timeout, time.monotonic()
        if length <= self._hung_on:  # shrinking a hang would otherwise take minutes
            timeout = min(timeout, max(_LEAST_TIMEOUT, 4 * self._slowest))
        while not self._is_closed:
            status, elapsed = process.poll(), time.monotonic() - start
            if sum(map(_size, outputs)) > _SPARE_OUTPUT:
                raise Breakdown("flood", f"the program printed over {_SPARE_OUTPUT >> 20} MiB")
            if status is not None:
                self._slowest = max(self._slowest, elapsed)
                return status
            if elapsed > timeout:
                self._hung_on = max(self._hung_on, length)
                why = " (a shorter wait, since it has hung before)" * (timeout < self._timeout)
                raise Breakdown("hang", f"the program did not end within {timeout:.3g} s{why}")
            time.sleep(min(0.01, 0.0002 + elapsed / 16))
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        # A process that left its group is found by its mark, where the system lists processes.
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"{_MARK}={self._mark}".encode() in environment.read_bytes():
                    os.kill(int(environment.parent.name), signal.SIGKILL)
        if self._start_error:
            raise self._start_error


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _ending(status: int) -> str:
    if status > 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def _tail(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, _size(stderr) - _SHOWN_STDERR))
    text = stderr.read(_SHOWN_STDERR).decode("utf-8", "replace").strip()
    return f"; its stderr ends:\n{text}" if text else ""
