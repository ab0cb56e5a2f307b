"""FAISS, with a change to the size of batch at which L2 takes the expansion formula."""

import faiss

from examples.adapters import for_faiss


def search(*question, name, threshold):
    usual = faiss.cvar.distance_compute_blas_threshold
    faiss.cvar.distance_compute_blas_threshold = threshold
    try:
        return getattr(for_faiss, name)(*question)
    finally:
        faiss.cvar.distance_compute_blas_threshold = usual
