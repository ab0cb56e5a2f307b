"""Naive learners, straight from the rules. They import nothing from the package."""

import math
from fractions import Fraction

from tests import oracle


def classes(labels):
    distinct = [label for i, label in enumerate(labels) if label not in labels[:i]]
    try:
        return sorted(distinct)
    except TypeError:
        return distinct


def scaled(training, points, scale):
    """The points, scaled by the training points' columns."""
    if scale is None:
        return points
    columns = []
    for known, column in zip(zip(*training), zip(*points)):
        known = list(map(Fraction, known))
        if scale == "minmax":
            centre, spread = float(min(known)), float(max(known) - min(known))
        else:
            mean = sum(known) / len(known)
            variance = sum((x - mean) ** 2 for x in known) / len(known)
            centre, spread = float(mean), oracle.reported(variance, 2)
        columns.append([(float(x) - centre) / (spread or 1) for x in column])
    return list(zip(*columns))


def ballot(points, query, n_neighbors, p, weights, kth_tie, scale):
    """(row, share of a seat times weight) for each voter, nearest first."""
    points, (query,) = scaled(points, points, scale), scaled(points, [query], scale)
    seats, free = {}, n_neighbors
    for tier in oracle.tiers(points, query, p):
        if free:
            voters = tier[:free] if kth_tie == "index" else tier
            seats |= dict.fromkeys(voters, min(1, Fraction(free, len(voters))))
            free = max(0, free - len(tier))
    if weights == "uniform":
        return list(seats.items())
    distances = [oracle.distance(query, points[row], p) for row in seats]
    if callable(weights):
        factors = [Fraction(weights(distance)) for distance in distances]
    elif 0 in distances:
        factors = [distance == 0 for distance in distances]
    elif set(distances) == {math.inf}:
        factors = [1] * len(distances)
    else:
        factors = [0 if distance == math.inf else 1 / Fraction(distance) for distance in distances]
    return [(row, seats[row] * factor) for row, factor in zip(seats, factors)]


def election(votes, labels, vote_tie):
    """(winner, probabilities) from (label, weight) pairs in voting order."""
    totals = {c: sum(Fraction(w) for label, w in votes if label == c) for c in classes(labels)}
    in_order = [label for label, _ in votes] if vote_tie == "first" else classes(labels)
    won = next(label for label in in_order if totals[label] == max(totals.values()))
    return won, [float(total / sum(totals.values())) for total in totals.values()]


def classify(points, labels, query, vote_tie, **options):
    """kNN's (winner, probabilities)."""
    votes = [(labels[row], weight) for row, weight in ballot(points, query, **options)]
    return election(votes, labels, vote_tie)


def regress(points, targets, query, **options):
    votes = ballot(points, query, **options)
    return float(sum(Fraction(targets[row]) * w for row, w in votes) / sum(w for _, w in votes))


def chain(points, query, k, p=2, rule="chain"):
    links, origin = [], query
    for _ in range(k):
        best = least = None
        for i, point in enumerate(points):
            size = oracle.size(origin, point, p)
            if i not in links and (best is None or oracle.compare(size, least, p) < 0):
                best, least = i, size
        links.append(best)
        origin = points[best] if rule == "chain" else query
    return links


def members(points, labels, query, draws, n_neighbors, p, rule, vote_tie, scale):
    """ExNRule's (features, chain of training rows, vote) for each member."""
    points, (query,) = scaled(points, points, scale), scaled(points, [query], scale)
    records = []
    for rows, features in draws:
        sample = [[points[row][axis] for axis in features] for row in rows]
        links = chain(sample, [query[axis] for axis in features], n_neighbors, p, rule)
        vote, _ = election([(labels[rows[link]], 1) for link in links], labels, vote_tie)
        records.append((list(features), [rows[link] for link in links], vote))
    return records


def ensemble(records, labels, vote_tie):
    """ExNRule's (winner, probabilities) from its members' records."""
    return election([(vote, 1) for _, _, vote in records], labels, vote_tie)
