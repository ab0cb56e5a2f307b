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
    """A flat index, or with `ef_search` an HNSW graph, which cannot remove. Neither can upsert."""

    def __init__(self, dimension, p, ef_search=None):
        factory = "IDMap,HNSW32" if ef_search else "IDMap,Flat"
        self.index = faiss.index_factory(dimension, factory, METRICS[p])
        self.p, self.ef_search = p, ef_search

    def add(self, ids, points):
        self.index.add_with_ids(vectors(points, self.p), np.array(ids))

    def remove(self, ids):
        if self.ef_search:
            raise NotImplementedError
        self.index.remove_ids(np.array(ids))

    def search(self, query, k, among):
        allowed = None if among is None else faiss.IDSelectorBatch(np.array(among, "int64"))
        params = faiss.SearchParameters(sel=allowed)
        if self.ef_search:
            params = faiss.SearchParametersHNSW(sel=allowed, efSearch=self.ef_search)
        scores, ids = self.index.search(vectors([query], self.p), k, params=params)
        return scores[0], ids[0]

    def reopen(self):
        self.index = faiss.deserialize_index(faiss.serialize_index(self.index))
