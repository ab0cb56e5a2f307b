"""What the indexes share: check the question, shortlist, and then rank exactly."""

from abc import ABC, abstractmethod
from math import inf
from typing import Any

from refknn import migrations
from refknn.inputs.options import as_among, as_count, as_index, as_integer
from refknn.inputs.packed import AnyPoints
from refknn.inputs.points import as_point
from refknn.metrics import Metric
from refknn.metrics.metric import Approximations
from refknn.search import neighbors
from refknn.search.filters.shortlist import Question, RecordingShortlist, Shortlist
from refknn.search.neighbors import Groups, Neighbor, Pairs, as_neighbors

_FIXED = {"p", "dimension", "leaf_size", "split", "root"}
# The attributes that a pickle leaves out. Any others were added by the caller, and are kept.
_REBUILT = _FIXED | {"_metric", "_options", "_names", "_points", "_approximations"}
_REBUILT |= {"_filter", "_sparse", "_estimate"}


def as_k(k: Any, available: int, among: Any) -> int:
    """A number of neighbours. Only a search that `among` limits may find fewer."""
    return as_count(k, available) if among is None else as_integer(k, "k", 1)


class Index(ABC):
    """A private copy of some points that answers questions about them exactly."""

    def __init__(
        self, points: AnyPoints, metric: Metric, approximations: Approximations, **options: Any
    ) -> None:
        self.p, self._metric, self._options = metric.argument, metric, options
        self._points, self._approximations = points, approximations
        self.dimension, self._names = len(points[0]), points.names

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
        k = as_k(k, len(self._points) - (exclude is not None), among)
        return as_neighbors(self.answer(self._question(query, exclude, k, ties, inf, among)))

    def within(
        self, query: Any, radius: Any, *, exclude: int | None = None, among: Any = None
    ) -> list[Neighbor]:
        """The points within a radius. Their indices equal `spec.linear_scan.within`."""
        radius = self._metric.as_radius(radius)
        return as_neighbors(self.answer(self._question(query, exclude, None, False, radius, among)))

    def tied_groups(self, query: Any, k: int = 1, *, exclude: int | None = None) -> list[list[int]]:
        """`spec.linear_scan.tied_groups`, as far as the group that holds the k-th neighbour.

        This is quicker than `nearest`, since exact distances are computed only for near-ties.
        """
        k = as_count(k, len(self._points) - (exclude is not None))
        return self.groups(self._question(query, exclude, k, True, inf, None))

    def visited(self, query: Any, k: int = 1) -> list[int]:
        """The indices that `nearest` looks at, in that order: a measure of its work."""
        question = self._question(query, None, as_count(k, len(self)), False, inf, None)
        estimator = self._approximations.estimator(question.query)
        self._offer(shortlist := RecordingShortlist(estimator, question, len(self)))
        return list(shortlist.offered)

    def answer(self, question: Question) -> Pairs:
        """The answer to a question that has already been validated."""
        if not (groups := self.groups(question)):
            return []
        points, radius = self._points, question.radius
        distances = self._metric.distances(question.query, [points[group[0]] for group in groups])
        return [(i, d) for group, d in zip(groups, distances) if d <= radius for i in group]

    def groups(self, question: Question) -> Groups:
        """The indices of that answer, and perhaps of some points beyond its radius."""
        approximations, count = self._approximations, len(self._points)
        query, _, k, ties, _, among = question
        shortlist = Shortlist(approximations.estimator(query), question, count)
        if among is not None and 8 * len(among) < count:
            indices = list(among)
            shortlist.offer(indices, map(approximations.points.__getitem__, indices))
        else:
            self._offer(shortlist)
        runs = shortlist.runs()
        if sum(map(len, runs)) == len(runs) == k:  # Usually the estimates settle the order.
            return runs
        if not shortlist.is_exact:
            runs = neighbors.refined(self._metric, self._points, query, runs, k)
        return neighbors.through(k, runs, ties)

    def _question(
        self, query: Any, exclude: Any, k: int | None, ties: bool, radius: float, among: Any
    ) -> Question:
        query, count = as_point(query, "query", self.dimension, self._names), len(self._points)
        exclude = None if exclude is None else as_index(exclude, "exclude", count)
        return Question(query, exclude, k, ties, radius, as_among(among, count))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and vars(self).get(name, value) != value:
            raise AttributeError(f"{name} cannot be changed; build another {type(self).__name__}")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": migrations.VERSION,
            "points": list(self._points),
            "names": self._names,
            "options": {"p": self._metric.argument, **self._options},
            "added": {name: value for name, value in vars(self).items() if name not in _REBUILT},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrations.index_state(state)
        # A caller's subclass may take other arguments, so this is the constructor below it.
        ours: Any = next(kind for kind in type(self).__mro__ if Index in kind.__bases__)
        ours.__init__(self, state["points"], **state["options"])
        vars(self).update(state["added"], _names=state.get("names", ()))

    def __len__(self) -> int:
        return len(self._points)

    def __repr__(self) -> str:
        size = f"{len(self)} points in {self.dimension} dimensions"
        return f"<{type(self).__name__}: {size}, {self._metric}>"
