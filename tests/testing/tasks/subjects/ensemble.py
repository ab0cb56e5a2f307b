"""Chains, and ExNRule's votes."""

from collections import Counter

from tests.testing.tasks.subjects import distance


def chain(points, query, k, p):
    links, origin, left = [], query, list(range(len(points)))
    for _ in range(k):
        link = min(left, key=lambda i: distance(origin, points[i], p))
        left.remove(link)
        links.append(link)
        origin = points[link]
    return links


def chains(points, queries, k, p):
    return [chain(points, query, k, p) for query in queries]


def vote(points, labels, query, k, p, rows, features):
    sample = [[points[row][axis] for axis in features] for row in rows]
    links = chain(sample, [query[axis] for axis in features], k, p)
    voters = [labels[rows[link]] for link in links]
    return Counter(voters).most_common(1)[0][0]


def votes(points, labels, queries, k, p, draws):
    return [[vote(points, labels, query, k, p, *draw) for draw in draws] for query in queries]
