"""Cosine search in few dimensions, by a Euclidean kd-tree of the unit vectors.

The chord between two unit vectors is √(2 · their cosine distance), so a cutoff on one is a cutoff
on the other. A zero vector stays at the origin, nearer than its distance of 1 would put it.
"""

import math
from collections.abc import Sequence
from typing import Any, cast

from refknn.inputs.points import Points
from refknn.inputs.tables import as_table
from refknn.metrics import as_metric
from refknn.metrics.cosine import unit_vector
from refknn.search.filters.shortlist import Shortlist
from refknn.search.index import Index
from refknn.search.kdtree import KDTree


class SphereTree(Index):
    """Exact neighbours under the cosine distance. Equal to `spec.linear_scan`."""

    def __init__(self, points: Any, p: Any = "cosine") -> None:
        super().__init__(as_table(points), as_metric(p))
        self._filter = KDTree(Points(map(unit_vector, self._points)), leaf_size=12, gather=False)

    def _offer(self, shortlist: Shortlist) -> None:
        self._filter._offer(cast(Shortlist, _ByChords(shortlist)))


class _ByChords:
    """A shortlist as the tree must see it. Equal unit vectors may hide different points."""

    def __init__(self, shortlist: Shortlist) -> None:
        self._shortlist, self.query = shortlist, shortlist.query
        self.question = shortlist.question._replace(ties=True)

    @property
    def cutoff(self) -> float:
        return math.sqrt(2 * self._shortlist.cutoff) + 2.0**-45  # for the unit vectors' errors

    def offer(self, indices: Sequence[int], vectors: Sequence[Any]) -> None:
        self._shortlist.offer(indices, vectors)
