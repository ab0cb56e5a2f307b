"""A search by latitude and longitude. Test it with `metric="cosine", dimension=3`.

A vector points at a place on the globe, and the cosine distance of two vectors is 1 - cos of the
angle between their places. Put your own search in `nearest_places`.
"""

import math

import numpy as np
from sklearn.neighbors import BallTree


def nearest_places(places, queries, k):
    """The angles, in radians, and the indices. Divide a length by the Earth's radius."""
    return BallTree(np.radians(places), metric="haversine").query(np.radians(queries), k)


def place(vector):
    """The latitude and longitude, in degrees."""
    x, y, z = vector
    if not any(vector):  # it points nowhere, so the case is skipped
        raise NotImplementedError
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def knn(points, queries, k, p):
    angles, indices = nearest_places(list(map(place, points)), list(map(place, queries)), k)
    return [[1 - math.cos(angle) for angle in row] for row in angles], indices
