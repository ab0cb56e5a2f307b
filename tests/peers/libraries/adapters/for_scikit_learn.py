"""scikit-learn's neighbours, balls and classifier."""

import math

from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors


def metric(p):
    if isinstance(p, str):
        return {"metric": p}
    return {"metric": "chebyshev"} if p == math.inf else {"p": p}


def knn(points, queries, k, p, **settings):
    return NearestNeighbors(n_neighbors=k, **metric(p), **settings).fit(points).kneighbors(queries)


def indices(points, queries, k, p):
    return None, knn(points, queries, k, p)[1]


def within(points, queries, radius, p, **settings):
    model = NearestNeighbors(radius=radius, **metric(p), **settings)
    return model.fit(points).radius_neighbors(queries)


def predict(points, labels, queries, k, p, **settings):
    return KNeighborsClassifier(k, **metric(p), **settings).fit(points, labels).predict(queries)
