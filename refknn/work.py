"""Long work: run it here or on an executor, and report progress."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[int, int], object]  # called with (steps done, steps in all)

_SHARES = 16  # each one sends the points to a worker and indexes them there, so there are few


class Executor(Protocol):
    """What we use of a `concurrent.futures.Executor`, which is slow to import."""

    def submit(self, function: Any, /, *args: Any) -> Any: ...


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
