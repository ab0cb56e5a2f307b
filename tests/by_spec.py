"""The spec's answers, in the shapes that the engine returns. `p` may be a metric's name."""

from refknn.spec import distances, linear_scan


def distance_of(p):
    return getattr(distances, p) if isinstance(p, str) else distances.lp(p)


def measured(points, query, p, exclude=None, among=None):
    indices = [i for i in (range(len(points)) if among is None else among) if i != exclude]
    return linear_scan.distances_from(query, points, distance_of(p), indices)


def nearest(points, query, k, p=2, exclude=None, ties=False, among=None):
    found = measured(points, query, p, exclude, among)
    return [(i, float(found[i])) for i in linear_scan.first(k, found, ties)]


def within(points, query, radius, p=2, among=None):
    distance = distance_of(p)
    found = linear_scan.within(points, query, radius, distance, among)
    return [(i, float(distance(query, points[i]))) for i in found]


def tied_groups(points, query, p=2, exclude=None):
    return linear_scan.tied_groups(measured(points, query, p, exclude))
