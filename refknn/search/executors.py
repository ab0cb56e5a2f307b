"""Long work: run it here or on an executor, and report progress."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[int, int], object]  # called with (steps done, steps in all)

_SHARES = 16  # each one carries the points to a worker, so there are few


class Executor(Protocol):
    """What we use of a `concurrent.futures.Executor`, which is slow to import."""

    def submit(self, function: Any, /, *args: Any) -> Any: ...


class Once(Generic[T]):
    """A function whose result is made once in a process, however many tasks carry it there.

    A worker process keeps the last one that it was sent.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._pickled, self._lock = make, b"", Lock()
        self._made: list[T] = []

    def __call__(self) -> T:
        with self._lock:
            self._made = self._made or [self._make()]
        return self._made[0]

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self._make)
        return _received, (self._pickled,)


@lru_cache(maxsize=1)
def _received(pickled: bytes) -> Once[Any]:
    return Once(pickle.loads(pickled))


def results(
    function: Callable[[T], R],
    tasks: Sequence[T],
    executor: Executor | None,
    progress: Progress | None,
) -> Iterator[R]:
    """function(task) for each task, in order. Tasks not yet started are cancelled on an error."""
    futures: list[Any] = []
    try:
        if executor:
            futures.extend(executor.submit(function, task) for task in tasks)
            futures.reverse()
        for done, task in enumerate(tasks, 1):
            result = futures.pop().result() if executor else function(task)
            if progress:
                progress(done, len(tasks))
            yield result
    finally:
        for future in futures:
            future.cancel()


def shares(items: Sequence[T]) -> list[Sequence[T]]:
    """The items in a few consecutive parts, for an executor."""
    size = len(items) // _SHARES + 1
    return [items[start : start + size] for start in range(0, len(items), size)]
