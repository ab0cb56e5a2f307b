"""A regressor, class probabilities and a graph, each by linear scan."""

from tests.testing.tasks.subjects import distance, row

WEIGHTED = False


def ranked(points, query, p):
    return sorted(((distance(query, x, p), i) for i, x in enumerate(points)), key=lambda e: e[0])


def voters(points, query, k, p):
    nearest = ranked(points, query, p)[:k]
    if not WEIGHTED:
        return [(i, 1.0) for _, i in nearest]
    if nearest[0][0] <= 0:
        return [(i, float(away <= 0)) for away, i in nearest]
    return [(i, 1 / away) for away, i in nearest]


def mean(pairs):
    return sum(target * weight for target, weight in pairs) / sum(weight for _, weight in pairs)


def means(points, targets, queries, k, p):
    return [mean([(targets[i], w) for i, w in voters(points, query, k, p)]) for query in queries]


def probabilities(points, labels, queries, k, p):
    classes, rows = sorted(set(labels)), []
    for query in queries:
        totals = dict.fromkeys(classes, 0.0)
        for i, share in voters(points, query, k, p):
            totals[labels[i]] += share
        whole = sum(totals.values())
        rows.append([totals[label] / whole for label in classes])
    return rows


def graph(points, k, p):
    rows = []
    for own, point in enumerate(points):
        hits = ranked(points, point, p)
        others = [hit for hit in hits if hit[1] != own]
        rows.append(row(others[:k]))
    return [distances for distances, _ in rows], [indices for _, indices in rows]
