"""The spec's functions, put together for each of the learners' options."""

from fractions import Fraction

from refknn.inputs.labels import classes_of
from refknn.spec import exnrule, knn, linear_scan
from tests import by_spec


def distance_of(p=2, metric="minkowski"):
    return by_spec.distance_of(p if metric == "minkowski" else metric)


def scaled(training, points, scale):
    """The points' exact values, scaled by the training points' columns."""
    training, points = ([list(map(Fraction, row)) for row in rows] for rows in (training, points))
    if scale is None:
        return points
    pairs = zip(zip(*training), zip(*points))
    return list(zip(*(knn.scaled(new, *knn.centre_and_spread(old, scale)) for old, new in pairs)))


def votes(X, query, n_neighbors, p, metric, weights, kth_tie, scale):
    X, (query,), distance = scaled(X, X, scale), scaled(X, [query], scale), distance_of(p, metric)
    if kth_tie == "index":  # Leave out the points that would have shared the last seats.
        rows = linear_scan.nearest(X, query, n_neighbors, distance)
        found = knn.votes([X[row] for row in rows], query, n_neighbors, distance, weights)
        return {rows[position]: weight for position, weight in found.items()}
    return knn.votes(X, query, n_neighbors, distance, weights)


def election(ballots, y, vote_tie):
    """(winner, probabilities) from (label, weight) pairs in voting order."""
    classes = classes_of(y)
    totals = knn.tally((classes.index(label), weight) for label, weight in ballots)
    said = knn.probabilities(totals)
    return classes[knn.winner(totals, vote_tie)], [said.get(c, 0) for c in range(len(classes))]


def classify(X, y, query, vote_tie, **options):
    """kNN's (winner, probabilities)."""
    return election([(y[row], w) for row, w in votes(X, query, **options).items()], y, vote_tie)


def regress(X, y, query, **options):
    return knn.weighted_mean(y, votes(X, query, **options))


def members(X, y, query, draws, n_neighbors, p, metric, rule, vote_tie, scale):
    """ExNRule's (features, chain of training rows, vote) for each member."""
    X, (query,), distance = scaled(X, X, scale), scaled(X, [query], scale), distance_of(p, metric)
    rule, records = exnrule.chain if rule == "chain" else linear_scan.nearest, []
    for member in draws:
        rows = exnrule.member_chain(X, query, n_neighbors, distance, member, rule)
        vote, _ = election([(y[row], 1) for row in rows], y, vote_tie)
        records.append((list(member[1]), rows, vote))
    return records


def ensemble(records, y, vote_tie):
    """ExNRule's (winner, probabilities) from its members' records."""
    return election([(vote, 1) for _, _, vote in records], y, vote_tie)
