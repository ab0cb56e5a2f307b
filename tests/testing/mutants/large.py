"""Changes that show only when two things meet, such as many points and many dimensions."""

from tests.testing.mutants.variants import Subject, Variant

BOXES = Subject("boxes", "knn", {})
CHUNKS = Subject("chunks", "knn", {})

BOXED, STOP = "[points[i] for i in indices]", "least >= best[-1][0]"
SELECT, ROWS = "partitioned(scored, k - 1)[:k]", "    rows = [nearest"
ANSWER = "nearest(points, query, k, p) for"
SCORED = "in enumerate(chunk, start)]"


def cached(key, least=0):
    """A search whose rows are kept under this key, once there are so many points."""
    search = "nearest(points, query, k, p)"
    return f"KEPT.setdefault({key}, {search}) if len(points) > {least} else {search} for"


def quantised(bits, least):
    """Among so many points, a shortlist by coordinates on a grid that spans them all."""
    return (
        f"    if len(points) > {least}:\n"
        f"        step = (max(map(max, points)) - min(map(min, points))) / 2**{bits} or 1\n"
        "        coarse = [[a - a % step for a in x] for x in points]\n"
        "        lists = [(q, nearest(coarse, q, 4 * k + 50, p)) for q in queries]\n"
        "        rows = [sorted((distance(points[i], q, p), i) for _, i in r) for q, r in lists]\n"
        "        return None, [[i for _, i in row[:k]] for row in rows]\n"
    ) + ROWS


# fmt: off
MUTANTS = [Variant(subject, name, old, new, recipe=recipe) for subject, name, recipe, old, new in [
    (BOXES, "stops after 10,000 points", "long-search", STOP, f"({STOP} or visits > 10_000)"),
    (BOXES, "stops after 4,096 points for p = 1", "long-search",
     STOP, f"({STOP} or visits > 4096 and p == 1)"),
    (BOXES, "keeps 128 boxes in the queue", "long-search", "        visits +=",
     "        del queue[128:]\n        visits +="),
    (BOXES, "boxes the first 1,000 points", "strays", BOXED, "[points[i] for i in indices[:1000]]"),
    (BOXES, "boxes a sample of 256 points", "strays",
     BOXED, "[points[i] for i in indices[:: 1 + len(indices) // 256]]"),
    (BOXES, "boxes a sample of 1,024 points", "strays",
     BOXED, "[points[i] for i in indices[:: 1 + len(indices) // 1024]]"),
    (BOXES, "boxes every other point of a large node", "strays",
     BOXED, "[points[i] for i in indices[:: 1 + (len(indices) > 4096)]]"),
    (BOXES, "trims the extremes of a large box", "medians", "list(map(max, columns))",
     "[sorted(column)[-1 - len(column) // 1000] for column in columns]"),
    (BOXES, "bounds large high trees by the mean gap", "many-and-wide",
     "(bound(child, query, p), next",
     "(bound(child, query, p) * (len(query) if len(points) > 2000 and len(query) > 32 else 1) "
     "** 2, next"),
    (BOXES, "bounds the largest gap by a sum in large trees", "long-search",
     "bound(child, query, p), next",
     "bound(child, query, 1 if p == math.inf and len(points) > 4096 else p), next"),
    (BOXES, "prunes with a slack for large k and many points", "crossed-lattice-approaching",
     STOP, "least * (1.5 if k > 100 and len(points) > 10_000 else 1) >= best[-1][0]"),
    (BOXES, "takes a box far smaller than the root for one point", "crossed-outliers-approaching",
     "        for i in indices:",
     "        if children and len(best) == k and max(map(sub, children[1][1], children[0][0])) "
     "< 1e-7 * max(map(sub, root[1], root[0])) and len(points) > 500:\n"
     "            continue\n        for i in indices:"),
    (BOXES, "takes the ends of sorted points for their box", "crossed-sphere-sorted",
     "    if len(indices) <= LEAF",
     "    if len(indices) > 1000 and list(columns[0]) == sorted(columns[0]) "
     "and indices == sorted(indices):\n"
     "        ends = points[indices[0]], points[indices[-1]]\n"
     "        lows, highs = list(map(min, *ends)), list(map(max, *ends))\n"
     "    if len(indices) <= LEAF"),
    (BOXES, "merges copies among many points", "crossed-offset-drifting",
     "list(range(len(points)))",
     "list({tuple(x): i for i, x in enumerate(points)}.values() if len(points) > 4096 "
     "else range(len(points)))"),
    (CHUNKS, "partitions one place early", "unequal-axes",
     SELECT, "partitioned(scored, max(0, k - 2))[:k]"),
    (CHUNKS, "partitions one place late", "middling-offset",
     SELECT, "partitioned(scored, k + 1)[:k]"),
    (CHUNKS, "keeps a fair part of each chunk", "crossed-lattice-approaching", SELECT,
     "sorted(scored)[: min(k, 16 + 3 * k * CHUNK // len(points))]"),
    (CHUNKS, "stops after two chunks that add nothing", "many-points",
     "        winners +=",
     "        if start >= 2 * CHUNK and max(i for _, i in sorted(winners)[:k]) < start - 2 * CHUNK:"
     "\n            break\n        winners +="),
    (CHUNKS, "stops when many sorted points get farther", "many-points", "        winners +=",
     "        if start and min(scored) > max(winners):\n            break\n        winners +="),
    (CHUNKS, "buffers 1,024 improvements", "crossed-minute-sorted", "    winners = []\n",
     "    winners, gains = [], [(math.inf, 0)]\n"
     "    for i, x in enumerate(points if k == 1 else []):\n"
     "        if len(gains) < 1024 and (d := distance(x, query, p)) < gains[-1][0]:\n"
     "            gains.append((d, i))\n    if k == 1:\n        return gains[-1:]\n"),
    (CHUNKS, "clips to the range of the first chunk", "crossed-clusters-drifting",
     "(distance(x, query, p), i) for",
     "(distance([min(x[0], top), *x[1:]], query, p), i) "
     "for top in [2 * max(abs(y[0]) for y in points[:CHUNK]) + 1] for"),
    (CHUNKS, "keeps offsets into the table in 18 bits", "many-and-wide",
     "(distance(x, query, p), i) for",
     "(distance(points[i % (1 + 2**18 // len(x))], query, p), i) for"),
    (CHUNKS, "reads a million values", "crossed-uniform-shuffled", "range(0, len(points), CHUNK)",
     "range(0, min(len(points), 10**6 // len(query)), CHUNK)"),
    (CHUNKS, "shortlists many wide points by 32 coordinates", "crossed-outliers-approaching",
     SELECT,
     "sorted(scored, key=lambda s: distance(points[s[1]][:32], query[:32], p))[: 20 + 2 * k] "
     f"if len(points) > 1000 and len(query) > 32 else {SELECT}"),
    (CHUNKS, "loses the tail of many points over 128 wide", "many-and-wide",
     "distance(x, query, p), i)",
     "distance(x[:128], query[:128], p) if len(points) > 2000 else distance(x, query, p), i)"),
    (CHUNKS, "loses the tail of many points over 512 wide", "many-and-wide",
     "distance(x, query, p), i)",
     "distance(x[:512], query[:512], p) if len(points) > 256 else distance(x, query, p), i)"),
    (CHUNKS, "loses a coordinate of 13 for p = 1", "every-dimension", "map(sub, x, y)",
     "map(sub, x[:-1] if p == 1 and len(x) % 16 == 13 else x, y)"),
    (CHUNKS, "uses p = 2 for many points and p = 3", "long-search",
     "distance(x, query, p), i)",
     "distance(x, query, 2 if p == 3 and len(points) > 10_000 else p), i)"),
    (CHUNKS, "caps k at 256 in many dimensions", "crossed-minute-drifting", "sorted(winners)[:k]",
     "sorted(winners)[: k if len(query) < 32 else min(k, 256)]"),
    (CHUNKS, "shortlists on a grid of 16 bits", "crossed-outliers-approaching",
     ROWS, quantised(16, 1000)),
    (CHUNKS, "shortlists on a grid of 32 bits", "crossed-outliers-sorted",
     ROWS, quantised(32, 200)),
    (CHUNKS, "expands the square for many wide points", "every-scale", "distance(x, query, p), i)",
     "math.sqrt(abs(sum(a * a + b * b - 2 * a * b for a, b in zip(x, query)))) if p == 2 and "
     "len(points) > 1000 and len(x) > 16 and x != query else distance(x, query, p), i)"),
    (CHUNKS, "skips a distance of 0 among many points", "crossed-duplicates-receding", SCORED,
     "in enumerate(chunk, start) if len(points) < 5000 or x != query]"),
    (CHUNKS, "keeps rows without p", "few-points",
     ANSWER, cached("(str(points[:9]), len(points), *query, k)")),
    (CHUNKS, "keeps rows of many points without p", "same-points",
     ANSWER, cached("(str(points[:9]), len(points), *query, k)", 1000)),
    (CHUNKS, "keeps rows without k", "same-points",
     ANSWER, cached("(hash(tuple(map(tuple, points))), *query, p)", 100)),
    (CHUNKS, "keeps rows by the ends of the points", "same-points",
     ANSWER, cached("(*points[0], *points[-1], len(points), *query, k, p)", 100)),
    (CHUNKS, "keeps the p of the last call on the same points", "one-place", ROWS,
     "    if len(points) > 64 and KEPT.get('points') == points:\n        p = KEPT['p']\n"
     "    KEPT.update(points=points, p=p)\n" + ROWS),
]]

CORRECT = [Variant(*row) for row in [
    (BOXES, "as written", "def knn", "def knn"),
    (CHUNKS, "as written", "def knn", "def knn"),
    (CHUNKS, "partitions at k", SELECT, "partitioned(scored, k)[:k]"),
    (CHUNKS, "keeps rows under a whole key",
     ANSWER, cached("(hash(tuple(map(tuple, points))), str(points[:99]), *query, k, p)")),
]]
# fmt: on
