"""Voyager, which is approximate and has no filter. It reports squares for L2, 1 - x·y for dot."""

from io import BytesIO

import numpy as np
from voyager import Index, RecallError, Space

SPACES = {2: Space.Euclidean, "cosine": Space.Cosine, "dot": Space.InnerProduct}


class Store:
    """Voyager cannot load an empty index that it saved, so only `reloads_empty` tries that."""

    def __init__(self, dimension, p, reloads_empty=False):
        self.index, self.live = Index(SPACES[p], dimension), set()
        self.reloads_empty = reloads_empty

    def upsert(self, ids, points):
        self.index.add_items(np.float32(points), ids, num_threads=1)
        self.live.update(ids)

    add = upsert

    def remove(self, ids):
        for id_ in ids:
            self.index.mark_deleted(id_)
        self.live.difference_update(ids)

    def search(self, query, k, among):
        if among is not None:
            raise NotImplementedError
        # It raises an error in place of a short row, so ask for fewer until it has enough.
        for count in range(min(k, len(self.live)), 0, -1):
            try:
                ids, distances = self.index.query(np.float32(query), count, query_ef=k + 100)
            except RecallError:
                continue
            return distances, ids
        return [], []

    def reopen(self):
        if self.index.num_elements or self.reloads_empty:
            self.index = Index.load(BytesIO(self.index.as_bytes()))
