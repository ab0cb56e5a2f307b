"""A kNN classifier by linear scan."""

from collections import Counter

from tests.testing.subjects.ball import distance

WEIGHTED = False


def weights(distances):
    if not WEIGHTED:
        return [1] * len(distances)
    if 0 in distances:
        return [float(away == 0) for away in distances]
    return [1 / away for away in distances]


def predict(points, labels, queries, k, p):
    predictions, votes = [], Counter()
    for query in queries:
        ranked = sorted((distance(query, point, p), i) for i, point in enumerate(points))
        voters = ranked[:k]
        votes = Counter()
        for (_, i), weight in zip(voters, weights([away for away, _ in voters])):
            votes[labels[i]] += weight
        predictions.append(max(votes, key=votes.get))
    return predictions
