"""Judging a store. Each search is a filtered search of the points that are live at the time."""

from collections.abc import Iterable, Sequence
from typing import Any

from refknn.inputs.errors import shown
from refknn.testing.checks.neighbors import check_neighbors
from refknn.testing.reports import Report, counted
from refknn.testing.tasks.calls import differ, read_out
from refknn.testing.tasks.case import Breakdown


class Contents:
    """What a store should hold."""

    def __init__(self) -> None:
        self.live: dict[int, tuple[float, ...]] = {}  # by id, oldest first
        self.removed: dict[int, tuple[float, ...]] = {}

    def add(self, ids: Sequence[int], points: Sequence[Sequence[float]]) -> None:
        """Add points under ids that are not live."""
        if len(ids) != len(points):
            raise ValueError(f"{counted(len(ids), 'id')} came with {counted(len(points), 'point')}")
        for id_, point in zip(ids, points):
            if id_ in self.live:
                raise ValueError(f"the id {id_} is live; it must be removed before it is added")
            self.live[id_] = tuple(point)
            self.removed.pop(id_, None)

    def remove(self, ids: Iterable[int]) -> None:
        """Remove live ids."""
        for id_ in ids:
            if id_ not in self.live:
                raise ValueError(f"the id {id_} is not live, so it cannot be removed")
            self.removed[id_] = self.live.pop(id_)

    def judge(
        self, query: Any, k: int, among: Any, ids: Any, distances: Any, **options: Any
    ) -> Report:
        """The report on one search. With `canonical`, ties go to the lower id."""
        known = sorted(self.live)
        return check_neighbors(
            list(map(self.live.__getitem__, known)),
            [query],
            k,
            [ids],
            None if distances is None else [distances],
            ids=known,
            among=[among],
            removed=list(self.removed),
            **options,
        )


def called(store: Any, method: str, arguments: Sequence[Any]) -> Any:
    """What the method returns for a copy of the arguments, which it must leave unchanged."""
    given = read_out(list(arguments))
    returned = read_out(getattr(store, method)(*given))
    if differ(given, read_out(list(arguments))):
        raise Breakdown("changed input", f"{method} changed the lists that it was given")
    if method == "search" and not (isinstance(returned, Sequence) and len(returned) == 2):
        needed = "(distances, ids) is needed"
        raise Breakdown("shape", f"search returned {shown(returned)}; {needed}")
    return returned


class CheckedStore:
    """Passes each call on to an empty store, and raises AssertionError if a search is wrong.

    The options are those of `check_neighbors`: p or a metric, and the claims.
    """

    def __init__(self, store: Any, **options: Any) -> None:
        self.store, self._options, self._contents = store, options, Contents()

    def add(self, ids: Sequence[int], points: Sequence[Sequence[float]]) -> None:
        """Add points under ids that are not live."""
        self._contents.add(ids, points)
        called(self.store, "add", [ids, points])

    def remove(self, ids: Sequence[int]) -> None:
        """Remove live ids."""
        self._contents.remove(ids)
        called(self.store, "remove", [ids])

    def search(self, query: Sequence[float], k: int, among: Sequence[int] | None = None) -> Report:
        """The report on the store's answer, unless that is "fail"."""
        __tracebackhide__ = True  # tells pytest to leave this frame out
        distances, ids = called(self.store, "search", [query, k, among])
        report = self._contents.judge(query, k, among, ids, distances, **self._options)
        if report.verdict == "fail":
            raise AssertionError(str(report))
        return report
