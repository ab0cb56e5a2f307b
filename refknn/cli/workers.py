"""Processes that stop at once when the command does.

Killing a pool's workers can leave it waiting for ever on half a message. So a worker takes SIGINT
as an order to abandon its tasks, and the pool then shuts down in the usual way.
"""

import os
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import active_children, parent_process
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, Literal, cast

_is_busy = _is_stopped = False  # of this process, if it is a worker


class Workers(ProcessPoolExecutor):
    """A pool of at most one process for each core."""

    def __init__(self, jobs: int) -> None:
        super().__init__(min(jobs, os.cpu_count() or 1), initializer=_listen)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(_run, function, *args, **kwargs)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> Literal[False]:
        for worker in active_children() if error else []:
            with suppress(ProcessLookupError):
                os.kill(cast(int, worker.pid), signal.SIGINT)
        self.shutdown(cancel_futures=True)
        if error and issubclass(error, BrokenExecutor):  # the system kills a worker for its memory
            raise MemoryError
        return False


def _listen() -> None:
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed outright can give no order, so the worker watches for its end."""
    cast(BaseProcess, parent_process()).join()
    os._exit(1)


def _stop(*_: object) -> None:
    global _is_stopped
    was_stopped, _is_stopped = _is_stopped, True
    if _is_busy and not was_stopped:
        raise KeyboardInterrupt


def _run(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    global _is_busy
    try:
        _is_busy = True
        if _is_stopped:
            raise KeyboardInterrupt
        return function(*args, **kwargs)
    finally:
        _is_busy = False
