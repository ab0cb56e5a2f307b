"""USearch. It reports squares for L2, and 1 - x·y for dot. It has no filter or upsert."""

import numpy as np
from usearch.index import Index

METRICS = {2: "l2sq", "cosine": "cos", "dot": "ip", "hamming": "hamming", "jaccard": "tanimoto"}
ARRAYS = {"f64": "float64", "i8": "int8", "u8": "uint8"}  # it converts float32 to the other types


class Store:
    def __init__(self, dimension, p, kind="f32", exact=True):
        self.index = Index(ndim=dimension, metric=METRICS[p], dtype=kind)
        self.kind, self.exact = kind, exact
        self.given = "u8" if kind == "u8" else None  # or it reads bytes as packed bits

    def vectors(self, rows):
        if self.kind == "b1":
            return np.packbits(rows, axis=1)
        return np.array(rows, ARRAYS.get(self.kind, "float32"))

    def add(self, ids, points):
        self.index.add(np.array(ids), self.vectors(points), threads=1, dtype=self.given)

    def remove(self, ids):
        self.index.remove(ids)

    def search(self, query, k, among):
        if among is not None:
            raise NotImplementedError
        vectors = self.vectors([query])
        found = self.index.search(vectors, k, exact=self.exact, threads=1, dtype=self.given)
        return found.distances, found.keys

    def reopen(self):
        self.index = Index.restore(self.index.save())


def knn(points, queries, k, p, **settings):
    store = Store(len(points[0]), p, **settings)
    store.add(range(len(points)), points)
    return list(zip(*(store.search(query, k, None) for query in queries)))
