"""A program in any language, as a function that `conformance` can test."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from refknn.inputs.errors import InvalidValue, shown
from refknn.inputs.points import as_sequence
from refknn.testing.claims import Claim
from refknn.testing.reports import Wrong
from refknn.testing.subjects import Subject, Timeout, ending, kill_group
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import Answer, Case
from refknn.testing.tasks.registry import task_named

_MAX_OUTPUT = 1 << 24  # bytes, on stdout and stderr together; no case's answer is near this
_SHOWN_STDERR = 600  # bytes
_TIME_TO_EXIT = 1  # seconds, for a program that kept running, once its input has ended
_MARK = "REFKNN_RUN"  # in the environment of every process that a program starts


class Program(Subject):
    """Runs a command with no shell: once for each case or, with `keep_running`, for many.

    Use it in a `with` block. A crash, a hang, garbage or a flood of output fails that one case.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        task: str = "neighbors",
        dtype: str = "float64",
        timeout: float = 10,
        keep_running: bool = False,
    ) -> None:
        self._command = as_sequence(command, "command", "arguments")
        if not self._command:
            raise InvalidValue.of("command", command, "it must name a program")
        self._task, self._claim, self._timeout = task_named(task), Claim(dtype), Timeout(timeout)
        self._keep_running, self._mark = keep_running, os.urandom(16).hex()
        self._idle: list[_Started] = []  # several, if threads share this program
        self._is_closed = False

    def __call__(self, *arguments: Any) -> Any:
        """What a Python function for the stated task would return, in the stated dtype."""
        if not issubclass(self._task, Call):
            raise TypeError(f"the task {self._task.task!r} is not one call; use conformance")
        given = dict(zip(self._task.parameters, arguments, strict=True))
        case = self._task.read(given, name="", catches="", claim=self._claim, p=given["p"])
        answer = self.answer(case)
        return tuple(answer[::-1]) if len(answer) > 1 else answer[0]

    def answer(self, case: Case, afresh: bool = False) -> Answer:
        process = None
        with suppress(IndexError):
            process = None if afresh else self._idle.pop()
        is_new, process = process is None, process or _Started(self._command, self._mark)
        with ExitStack() as unless_sound:
            unless_sound.callback(process.stop)
            status, reply = self._reply(process, case, afresh, is_new)
            if (status or 0) >= 0 and protocol.is_unsupported(reply):
                raise NotImplementedError
            if status:
                raise Wrong("crash", f"the program {ending(status)}{process.last_errors()}")
            if status == 0 and not (is_new or reply):  # it had ended after its last reply
                return self.answer(case, afresh=True)
            answer = case.read_reply(reply)
            if status is None:
                unless_sound.pop_all()
                process.errors_start += process.new_errors()
                self._idle.append(process)
            return answer

    def _reply(
        self, process: "_Started", case: Case, afresh: bool, is_new: bool
    ) -> tuple[int | None, str]:
        """The exit status, or None if the program is still running; and what it printed."""
        if not is_new and (late := _text(process.new_output()).strip()):
            raise Wrong("garbage", f"the program printed {shown(late)} after its previous reply")
        process.send(case.request().encode(), is_last=not self._keep_running)
        seconds, started, output = self._timeout.seconds(case, afresh), time.monotonic(), b""
        while not self._is_closed:
            status, elapsed = process.poll(), time.monotonic() - started
            output += process.new_output()
            if len(output) + process.new_errors() > _MAX_OUTPUT:
                raise Wrong("flood", f"the program printed over {_MAX_OUTPUT >> 20} MiB")
            if status is not None or (self._keep_running and _is_whole(output, case)):
                self._timeout.note_answer(started)
                return status, _text(output)
            if elapsed > seconds:
                raise self._timeout.hang(case, seconds)
            time.sleep(min(0.01, 0.0001 + elapsed / 16))
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:  # an executor's process starts programs of its own
        return {**vars(self), "_idle": []}

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        while self._idle:
            self._idle.pop().stop(_TIME_TO_EXIT)
        # A process that left its group is found by its mark, where the system lists processes.
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"{_MARK}={self._mark}".encode() in environment.read_bytes():
                    os.kill(int(environment.parent.name), signal.SIGKILL)


def _is_whole(output: bytes, case: Case) -> bool:
    has_every_line = output.count(b"\n") >= case.shape.queries
    return has_every_line or (b"unsupported" in output and protocol.is_unsupported(_text(output)))


def _text(output: bytes) -> str:
    return output.decode("utf-8-sig", "replace")


class _Started:
    """One start of the program.

    Its output goes to files, and a thread writes its input, so neither side can block the other.
    """

    def __init__(self, command: Sequence[str], mark: str) -> None:
        with ExitStack() as files:
            folder = Path(files.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
            paths = folder / "stdout", folder / "stderr"
            stdout, stderr = (files.enter_context(path.open("ab")) for path in paths)
            self._stdout, self._stderr = (files.enter_context(path.open("rb")) for path in paths)
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, _MARK: mark},
                start_new_session=True,
            )
            self._files = files.pop_all()
        self.poll, self.errors_start = self._process.poll, 0
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._write, args=[self._process.stdin], daemon=True).start()

    def _write(self, stdin: Any) -> None:
        with suppress(OSError), stdin:
            while request := self._requests.get():
                stdin.write(request)
                stdin.flush()

    def send(self, request: bytes, is_last: bool) -> None:
        """Send a request and, if it is the last, end the input."""
        self._requests.put(request)
        if is_last:
            self._requests.put(b"")

    def new_output(self) -> bytes:
        """What it has printed since this was last asked."""
        return self._stdout.read(_MAX_OUTPUT + 1)

    def new_errors(self) -> int:
        """The number of bytes on stderr since the last request."""
        return os.fstat(self._stderr.fileno()).st_size - self.errors_start

    def last_errors(self) -> str:
        """The end of those, for a message."""
        self._stderr.seek(self.errors_start + max(0, self.new_errors() - _SHOWN_STDERR))
        text = _text(self._stderr.read(_SHOWN_STDERR)).strip()
        return f"; its stderr ends:\n{text}" if text else ""

    def stop(self, seconds: float = 0) -> None:
        """End its input, give it this long to exit, and then kill it and its children."""
        self._requests.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        kill_group(self._process.pid)
        self._process.kill()
        self._process.wait()
        self._files.close()
