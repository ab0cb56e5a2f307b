"""Annoy, which is approximate and cannot change once it is built. Its cosine is a chord."""

from annoy import AnnoyIndex

METRICS = {1: "manhattan", 2: "euclidean", "cosine": "angular", "dot": "dot", "hamming": "hamming"}


def knn(points, queries, k, p, trees=4, candidates=100):
    index = AnnoyIndex(len(points[0]), METRICS[p])
    for number, point in enumerate(points):
        index.add_item(number, point)
    index.build(trees, n_jobs=1)
    rows = [index.get_nns_by_vector(query, k, trees * (k + candidates), True) for query in queries]
    return [distances for _, distances in rows], [indices for indices, _ in rows]
