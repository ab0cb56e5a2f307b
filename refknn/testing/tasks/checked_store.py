"""Judging a store. Each search is a filtered search of the points that are live at the time."""

from collections.abc import Sequence
from typing import Any

from refknn.inputs.errors import shown
from refknn.testing.checks.neighbors import check_neighbors
from refknn.testing.generators.histories import Contents
from refknn.testing.reports import Report, Wrong
from refknn.testing.tasks.calls import differ, read_out


def called(store: Any, method: str, arguments: Sequence[Any]) -> Any:
    """What the method returns for a copy of the arguments, which it must leave unchanged."""
    given = read_out(list(arguments))
    returned = read_out(getattr(store, method)(*given))
    if differ(given, read_out(list(arguments))):
        raise Wrong("changed input", f"{method} changed the lists that it was given")
    if method == "search" and not (isinstance(returned, Sequence) and len(returned) == 2):
        needed = "(distances, ids) is needed"
        raise Wrong("shape", f"search returned {shown(returned)}; {needed}")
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
        live, scores = self._contents.live, None if distances is None else [distances]
        names: Any = {"ids": sorted(live), "among": [among], "removed": [*self._contents.removed]}
        points = [live[id_] for id_ in names["ids"]]
        report = check_neighbors(points, [query], k, [ids], scores, **names, **self._options)
        if report.verdict == "fail":
            raise AssertionError(str(report))
        return report
