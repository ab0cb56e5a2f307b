"""FAISS. It reports squares for L2, and similarities for cosine, dot and Jaccard."""

import math
from itertools import pairwise

import faiss
import numpy as np

METRICS = {
    1: faiss.METRIC_L1,
    2: faiss.METRIC_L2,
    math.inf: faiss.METRIC_Linf,
    "cosine": faiss.METRIC_INNER_PRODUCT,
    "dot": faiss.METRIC_INNER_PRODUCT,
    "jaccard": faiss.METRIC_Jaccard,
}


def vectors(rows, p):
    array = np.array(rows, "float32")
    if p == "cosine":
        faiss.normalize_L2(array)
    return array


def filled(points, p, factory):
    index = faiss.index_factory(len(points[0]), factory, METRICS.get(p, faiss.METRIC_Lp))
    if p not in METRICS:
        index.metric_arg = p
    index.train(vectors(points, p))  # a quantiser learns its ranges
    index.add(vectors(points, p))
    return index


def knn(points, queries, k, p, factory="Flat"):
    scores, indices = filled(points, p, factory).search(vectors(queries, p), k)
    return scores if p in METRICS else scores.astype(float) ** (1 / p), indices  # Lp has no root


def graph_knn(points, queries, k, p):
    params = faiss.SearchParametersHNSW(efSearch=k + 100)
    return filled(points, p, "HNSW32").search(vectors(queries, p), k, params=params)


def within(points, queries, radius, p):
    ends, *found = filled(points, p, "Flat").range_search(vectors(queries, p), radius**2)
    return [[part[a:b] for a, b in pairwise(ends)] for part in found]


def binary_knn(points, queries, k, p):
    points, queries = np.packbits(points, axis=1), np.packbits(queries, axis=1)
    index = faiss.IndexBinaryFlat(8 * points.shape[1])
    index.add(points)
    return index.search(queries, k)


class Store:
    """A flat index. FAISS has no upsert."""

    factory = "IDMap,Flat"

    def __init__(self, dimension, p):
        self.p, self.index = p, faiss.index_factory(dimension, self.factory, METRICS[p])

    def add(self, ids, points):
        self.index.add_with_ids(vectors(points, self.p), np.array(ids))

    def remove(self, ids):
        self.index.remove_ids(np.array(ids))

    def parameters(self, allowed):
        return faiss.SearchParameters(sel=allowed)

    def search(self, query, k, among):
        allowed = None if among is None else faiss.IDSelectorBatch(np.array(among, "int64"))
        params = self.parameters(allowed)
        scores, ids = self.index.search(vectors([query], self.p), k, params=params)
        return scores[0], ids[0]

    def reopen(self):
        self.index = faiss.deserialize_index(faiss.serialize_index(self.index))


class Graph(Store):
    """An HNSW index, which is approximate and cannot remove a point."""

    factory = "IDMap,HNSW32"

    def remove(self, ids):
        raise NotImplementedError

    def parameters(self, allowed):
        return faiss.SearchParametersHNSW(sel=allowed, efSearch=64)
