"""Calling a store, and checking each of its searches as it is made."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from refknn.inputs.errors import shown
from refknn.inputs.options import as_integer
from refknn.inputs.points import as_point, as_points
from refknn.metrics import as_metric
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.histories import StoreSearches
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.generators.operations import (
    Add,
    Contents,
    Remove,
    Reopen,
    Search,
    Step,
    Upsert,
    Write,
)
from refknn.testing.reports import Report, Wrong
from refknn.testing.tasks.calls import differ, read_out
from refknn.testing.tasks.neighbors import RIGHT_ORDER


def called(store: Any, step: Step, given: Sequence[Any], copy: Sequence[Any]) -> Any:
    """What the step's method returns for these arguments, which must still equal their copy."""
    if step.needs and not hasattr(store, step.method):
        raise NotImplementedError(f"the store has no method {step.method}")
    returned = getattr(store, step.method)(*given)
    if isinstance(step, Search):
        returned = read_out(returned)
        if not (isinstance(returned, Sequence) and len(returned) == 2) or returned[1] is None:
            raise Wrong("shape", f"search returned {shown(returned)}; (distances, ids) is needed")
    if differ(given, copy):
        raise Wrong("changed input", f"{step.method} changed the lists that it was given")
    return returned


def close(store: Any) -> None:
    """Close the store, if it has that operation."""
    with suppress(NotImplementedError):
        if hasattr(store, "close"):
            store.close()


class CheckedStore:
    """Passes each call on to an empty store, and raises AssertionError if a search is wrong.

    The options mean what they do in `check_neighbors`, so `min_recall` holds for each search.
    A change that raises, here or in the store, is taken not to have been made.
    """

    def __init__(
        self,
        store: Any,
        *,
        p: Any = 2,
        metric: Any = "minkowski",
        dtype: str = "float64",
        storage: str | None = None,
        formula: str = "direct",
        score: str = "distance",
        squared: bool = False,
        canonical: bool = False,
        min_recall: float | None = None,
        quantized: bool = False,
    ) -> None:
        self._claim, self._metric = Claim.among(locals()), as_metric(p, metric)
        self._claim.form(self._metric, 1)  # refuses a score that the metric does not have
        self.store, self._contents = store, Contents()

    def add(self, ids: Iterable[int], points: Iterable[Sequence[float]]) -> None:
        """Add points under ids that are not live."""
        self._write(Add, ids, points)

    def upsert(self, ids: Iterable[int], points: Iterable[Sequence[float]]) -> None:
        """Store points under distinct ids, in place of any that those had."""
        self._write(Upsert, ids, points)

    def remove(self, ids: Iterable[int]) -> None:
        """Remove live ids."""
        step = Remove(_as_ids(ids))
        self._call(step, step.ids)

    def reopen(self) -> None:
        """Have the store save itself, close and load again."""
        self._call(Reopen())

    def close(self) -> None:
        """Close the store, if it has that operation."""
        close(self.store)

    def search(self, query: Sequence[float], k: int, among: Iterable[int] | None = None) -> Report:
        """The report on the store's answer, unless that is "fail"."""
        __tracebackhide__ = True  # tells pytest to leave this frame out
        query, among = read_out(query), list(among) if isinstance(among, Iterator) else among
        live, ids = self._contents.live, sorted(self._contents.live)
        queries = [as_point(query, "query", self._dimension() or len(query))]
        truth = Truth.of([live[id_] for id_ in ids], queries, k, self._metric)
        truth = truth.named(ids, list(self._contents.removed)).filtered([among])
        truth = replace(truth, discarded=self._contents.discarded)
        distances, found = self._call(Search(), query, k, among)
        scores = None if distances is None else [distances]
        check = StoreSearches.of(truth, self._claim, [found], scores, right_order=RIGHT_ORDER)
        if (report := diagnosed(check)).verdict == "fail":
            raise AssertionError(str(report))
        return report

    def _dimension(self) -> int | None:
        points = self._contents.live or self._contents.removed
        return next(map(len, points.values()), None)

    def _write(self, kind: type[Write], ids: Any, points: Any) -> None:
        points = read_out(points)
        rows: Any = as_points(points, "points", self._dimension()) if len(points) else ()
        step = kind(_as_ids(ids), tuple(rows))
        self._call(step, step.ids, points)

    def _call(self, step: Step, *arguments: Any) -> Any:
        step.check(self._contents)
        returned = called(self.store, step, read_out(arguments), read_out(arguments))
        step.apply(self._contents)
        return returned


def _as_ids(ids: Iterable[int]) -> tuple[int, ...]:
    return tuple(as_integer(id_, f"ids[{place}]", -(2**63)) for place, id_ in enumerate(ids))
