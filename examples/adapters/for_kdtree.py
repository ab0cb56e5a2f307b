"""PyPI's kdtree, which takes and reports squared distances."""

import kdtree


class Numbered(tuple):
    """A point that knows its index, which the tree does not keep."""


def tree_of(points):
    numbered = list(map(Numbered, points))
    for number, point in enumerate(numbered):
        point.number = number
    return kdtree.create(numbered)


def knn(points, queries, k, p):
    tree = tree_of(points)
    rows = [tree.search_knn(query, k) for query in queries]
    indices = [[node.data.number for node, _ in row] for row in rows]
    return [[square for _, square in row] for row in rows], indices


def within(points, queries, radius, p):
    tree = tree_of(points)
    return None, [[point.number for point in tree.search_nn_dist(q, radius**2)] for q in queries]
