"""hnswlib's two indexes. They report squares for L2, and 1 - x·y for dot."""

from tempfile import TemporaryDirectory

import hnswlib

SPACES = {2: "l2", "cosine": "cosine", "dot": "ip"}
CAPACITY = 20_000


def reloaded(index, empty, **options):
    """The empty index, once it has loaded what the other saved."""
    with TemporaryDirectory() as folder:
        index.save_index(f"{folder}/index")
        empty.load_index(f"{folder}/index", CAPACITY, **options)
    return empty


def knn(points, queries, k, p):
    index = hnswlib.BFIndex(SPACES[p], len(points[0]))
    index.init_index(len(points))
    index.add_items(points)
    return index.knn_query(queries, k, num_threads=1)[::-1]


class BruteForce:
    """With `capped`, it never asks for more neighbours than there are."""

    def __init__(self, dimension, p, capped=False):
        self.index, self.live, self.capped = hnswlib.BFIndex(SPACES[p], dimension), set(), capped
        self.index.init_index(CAPACITY)
        self.space, self.dimension = SPACES[p], dimension

    def upsert(self, ids, points):
        self.index.add_items(points, ids)
        self.live.update(ids)

    add = upsert

    def remove(self, ids):
        for id_ in ids:
            self.index.delete_vector(id_)
        self.live.difference_update(ids)

    def search(self, query, k, among):
        if self.capped:
            k = min(k, len(self.live if among is None else self.live.intersection(among)))
        allowed = None if among is None else set(among).__contains__
        ids, distances = self.index.knn_query([query], k, 1, allowed) if k else ([[]], [[]])
        return distances[0], ids[0]

    def reopen(self):
        self.index = reloaded(self.index, hnswlib.BFIndex(self.space, self.dimension))


class Graph:
    """With `reuse`, a new point takes the slot of a removed one."""

    def __init__(self, dimension, p, reuse=False):
        self.index, self.live, self.reuse = hnswlib.Index(SPACES[p], dimension), set(), reuse
        self.index.init_index(CAPACITY, ef_construction=100, allow_replace_deleted=reuse)
        self.index.set_ef(100)

    def add(self, ids, points):
        self.index.add_items(points, ids, num_threads=1, replace_deleted=self.reuse)
        self.live.update(ids)

    def upsert(self, ids, points):
        if self.reuse:  # it would give a live id a second slot
            raise NotImplementedError
        self.add(ids, points)

    def remove(self, ids):
        for id_ in ids:
            self.index.mark_deleted(id_)
        self.live.difference_update(ids)

    def search(self, query, k, among):
        allowed = self.live if among is None else self.live.intersection(among)
        wanted = None if among is None else allowed.__contains__
        # It raises an error in place of a short row, so ask for fewer until it has enough.
        for count in range(min(k, len(allowed)), 0, -1):
            try:
                ids, distances = self.index.knn_query([query], count, 1, wanted)
            except RuntimeError:
                continue
            return distances[0], ids[0]
        return [], []

    def reopen(self):
        empty = hnswlib.Index(self.index.space, self.index.dim)
        self.index = reloaded(self.index, empty, allow_replace_deleted=self.reuse)
        self.index.set_ef(100)  # which is not saved
