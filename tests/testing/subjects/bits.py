"""Hamming and Jaccard search of bits that are packed into words."""

WORD = 64


def pack(row):
    starts = range(0, len(row), WORD)
    return [sum(int(bit) << i for i, bit in enumerate(row[s : s + WORD])) for s in starts]


def count(words):
    return sum(word.bit_count() for word in words)


def distance(x, y, metric):
    if metric == "hamming":
        return count([a ^ b for a, b in zip(x, y)])
    both = count([a & b for a, b in zip(x, y)])
    either = count([a | b for a, b in zip(x, y)])
    return 1 - both / either if either else 0.0


def knn(points, queries, k, metric):
    packed = [pack(x) for x in points]
    rows = []
    for query in queries:
        words = pack(query)
        scored = [(distance(x, words, metric), i) for i, x in enumerate(packed)]
        rows.append(sorted(scored)[:k])
    return [[d for d, _ in row] for row in rows], [[i for _, i in row] for row in rows]
