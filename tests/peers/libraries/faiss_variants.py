"""Ways to use FAISS that are tested, but are not meant to be copied."""

import faiss
import numpy as np

from examples.adapters import for_faiss


def with_threshold(*question, name, threshold):
    """The search, with a change to the size of batch at which L2 takes the expansion formula."""
    usual = faiss.cvar.distance_compute_blas_threshold
    faiss.cvar.distance_compute_blas_threshold = threshold
    try:
        return getattr(for_faiss, name)(*question)
    finally:
        faiss.cvar.distance_compute_blas_threshold = usual


class InvertedLists(for_faiss.Store):
    """An IVF index that is trained on random points. It is exact, since every list is probed."""

    def __init__(self, dimension, p, factory):
        self.p, self.index = p, faiss.index_factory(dimension, factory, for_faiss.METRICS[p])
        self.index.train(np.random.default_rng(0).standard_normal((200, dimension), "float32"))

    def parameters(self, allowed):
        return faiss.SearchParametersIVF(sel=allowed, nprobe=4)
