"""What both searches share: check the question, shortlist, and then rank exactly."""

from abc import ABC, abstractmethod
from math import inf
from typing import Any

from refknn import migrations
from refknn.inputs.points import as_among, as_count, as_index, as_integer, as_point
from refknn.inputs.tables import Table
from refknn.metrics import Metric
from refknn.search import neighbors
from refknn.search.filters.duplicates import first_duplicates
from refknn.search.filters.shortlist import Question, RecordingShortlist, Shortlist
from refknn.search.neighbors import Neighbor, Pairs, as_neighbors

# The attributes that a pickle leaves out. Any others were added by the caller, and are kept.
_REBUILT = {"p", "dimension", "leaf_size", "split", "root"}
_REBUILT |= {"_metric", "_options", "_points", "_approximations", "_filter", "_estimate"}


class Index(ABC):
    """A private copy of some points that answers questions about them exactly."""

    def __init__(self, points: Table, metric: Metric, **options: Any) -> None:
        self.p, self._metric, self._options = metric.argument, metric, options
        self._points, self._approximations = points, metric.approximate(points)
        self.dimension = len(points[0])

    @abstractmethod
    def _offer(self, shortlist: Shortlist) -> None:
        """Offer the shortlist every point that is not proved to be beyond its cutoff."""

    def nearest(
        self,
        query: Any,
        k: int = 1,
        *,
        exclude: int | None = None,
        ties: bool = False,
        among: Any = None,
    ) -> list[Neighbor]:
        """The k nearest points. Their indices equal `spec.linear_scan.nearest`.

        `exclude` is an index to leave out, and `among` lists the only indices to consider.
        `ties` adds every point that is exactly as far as the k-th.
        """
        return as_neighbors(self.answer(self._question(query, exclude, among, k, ties)))

    def within(
        self, query: Any, radius: Any, *, exclude: int | None = None, among: Any = None
    ) -> list[Neighbor]:
        """The points within a radius. Their indices equal `spec.linear_scan.within`."""
        question = self._question(query, exclude, among, 1, False, limit=False)
        question = question._replace(k=None, radius=self._metric.as_radius(radius))
        return as_neighbors(self.answer(question))

    def tied_groups(self, query: Any, k: int = 1, *, exclude: int | None = None) -> list[list[int]]:
        """`spec.linear_scan.tied_groups`, as far as the group that holds the k-th neighbour.

        This is quicker than `nearest`, since exact distances are computed only for near-ties.
        """
        question, points = self._question(query, exclude, None, k, True), self._points
        groups: list[list[int]] = []
        shortlist = self._shortlist(question)
        for run in shortlist.runs():
            if len(run) == 1 or shortlist.is_exact:
                groups.append(run)
            elif len(set(map(points.__getitem__, run))) == 1:
                groups.append(sorted(run))  # 2 and 2.0 are equal, but may be estimated apart
            else:
                groups += neighbors.tied_groups(self._metric, points, question.query, run, k)
        count = 0
        for last, group in enumerate(groups, 1):
            if (count := count + len(group)) >= k:
                return groups[:last]
        return groups

    def visited(self, query: Any, k: int = 1) -> list[int]:
        """The indices that `nearest` looks at, in that order: a measure of its work."""
        question = self._question(query, None, None, k, False)
        estimator = self._approximations.estimator(question.query)
        self._offer(shortlist := RecordingShortlist(estimator, question, len(self)))
        return list(shortlist.offered)

    def answer(self, question: Question) -> Pairs:
        """The answer to a question whose parts are already legal."""
        query, _, k, ties, radius, _ = question
        candidates = self._shortlist(question).candidates()
        if not candidates:
            return []
        if k and not ties and len(candidates) > 2 * k:
            candidates = first_duplicates(self._points, sorted(candidates), k)
        k = k or len(candidates)
        found = neighbors.nearest(self._metric, self._points, query, candidates, k, ties)
        return found if radius == inf else [pair for pair in found if pair[1] <= radius]

    def _question(
        self, query: Any, exclude: Any, among: Any, k: Any, ties: bool, limit: bool = True
    ) -> Question:
        query, count = as_point(query, "query", self.dimension), len(self._points)
        if limit:
            available = count - (exclude is not None)
            k = as_count(k, available) if among is None else as_integer(k, "k", 1)
        if exclude is not None:
            exclude = as_index(exclude, "exclude", count)
        return Question(query, exclude, k, ties, inf, as_among(among, count))

    def _shortlist(self, question: Question) -> Shortlist:
        approximations, count = self._approximations, len(self._points)
        shortlist = Shortlist(approximations.estimator(question.query), question, count)
        if question.among is not None and 8 * len(question.among) < count:
            indices = list(question.among)
            shortlist.offer(indices, map(approximations.points.__getitem__, indices))
        else:
            self._offer(shortlist)
        return shortlist

    def __getstate__(self) -> dict[str, Any]:
        options = {"p": self.p, **self._options}
        added = {name: value for name, value in vars(self).items() if name not in _REBUILT}
        points = list(self._points)
        return {"version": migrations.VERSION, "points": points, "options": options, "added": added}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrations.index_state(state)
        # A caller's subclass may take other arguments, so this is the constructor below it.
        ours: Any = next(kind for kind in type(self).__mro__ if Index in kind.__bases__)
        ours.__init__(self, state["points"], **state["options"])
        vars(self).update(state["added"])

    def __len__(self) -> int:
        return len(self._points)

    def __repr__(self) -> str:
        size = f"{len(self)} points in {self.dimension} dimensions"
        return f"<{type(self).__name__}: {size}, {self._metric}>"
