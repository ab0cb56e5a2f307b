"""Cosine search in few dimensions, by a Euclidean kd-tree of the unit vectors."""

from typing import Any

from refknn.inputs.packed import as_any_points
from refknn.metrics import as_metric
from refknn.metrics.chords import by_chords
from refknn.search.filters.shortlist import Shortlist
from refknn.search.index import Index
from refknn.search.kdtree import KDTree


class SphereTree(Index):
    """Exact neighbours under the cosine distance. Equal to `spec.linear_scan`."""

    def __init__(self, points: Any, p: Any = "cosine") -> None:
        table = as_any_points(points)
        super().__init__(table, as_metric(p), by_chords(table))
        self._filter = KDTree(self._approximations.points, leaf_size=12, gather=False)

    def _offer(self, shortlist: Shortlist) -> None:
        # Equal unit vectors may hide different points, so none is skipped as a duplicate.
        self._filter._offer_leaves(shortlist, len(self))
