"""The spec's answers for a learner's options, in the shapes that the learners return."""

from fractions import Fraction

from refknn.spec import exnrule, knn, linear_scan
from tests import by_spec

RULES = {"chain": exnrule.chain, "nearest": linear_scan.nearest}


def distance_of(p=2, metric="minkowski"):
    return by_spec.distance_of(p if metric == "minkowski" else metric)


def scaled(training, points, scale):
    """The points' exact values, scaled by the training points' columns."""
    training, points = ([list(map(Fraction, row)) for row in rows] for rows in (training, points))
    if scale is None:
        return points
    pairs = zip(zip(*training), zip(*points))
    return list(zip(*(knn.scaled(new, *knn.centre_and_spread(old, scale)) for old, new in pairs)))


def question(X, query, n_neighbors, p, metric, scale):
    """(points, [query, k, distance]) as the spec takes them."""
    return scaled(X, X, scale), [*scaled(X, [query], scale), n_neighbors, distance_of(p, metric)]


def probabilities(ballots, y):
    said = knn.probabilities(knn.tally(ballots))
    return [said.get(label, 0) for label in knn.classes_of(y)]


def classify(X, y, query, vote_tie, weights, kth_tie, **options):
    """kNN's (winner, probabilities)."""
    X, asked = question(X, query, **options)
    ballots = [(y[row], weight) for row, weight in knn.votes(X, *asked, weights, kth_tie).items()]
    return knn.classify(X, y, *asked, weights, kth_tie, vote_tie), probabilities(ballots, y)


def regress(X, y, query, weights, kth_tie, **options):
    X, asked = question(X, query, **options)
    return knn.regress(X, y, *asked, weights, kth_tie)


def members(X, y, query, draws, rule, vote_tie, **options):
    """ExNRule's (features, chain of training rows, vote) for each member."""
    X, asked = question(X, query, **options)
    records = []
    for member in draws:
        rows = exnrule.member_chain(X, *asked, member, RULES[rule])
        records.append((list(member[1]), rows, exnrule.majority([y[r] for r in rows], vote_tie, y)))
    return records


def ensemble(votes, y, vote_tie):
    """ExNRule's (winner, probabilities) from its members' votes."""
    return exnrule.majority(votes, vote_tie, y), probabilities([(vote, 1) for vote in votes], y)
