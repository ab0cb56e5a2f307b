"""scikit-learn's neighbours, balls, graph, classifier and regressor."""

import math

from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
    kneighbors_graph,
)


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


def probabilities(points, labels, queries, k, p, **settings):
    model = KNeighborsClassifier(k, **metric(p), **settings)
    return model.fit(points, labels).predict_proba(queries)


def regress(points, targets, queries, k, p, **settings):
    return KNeighborsRegressor(k, **metric(p), **settings).fit(points, targets).predict(queries)


def graph(points, k, p):
    edges = kneighbors_graph(points, k, mode="distance", **metric(p))
    return edges.data.reshape(-1, k), edges.indices.reshape(-1, k)
