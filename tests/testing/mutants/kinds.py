"""Changes that show only among thousands of points of some kind, such as all-negative scores."""

from tests.testing.mutants.variants import Subject, Variant

L2 = Subject("shortlist", "knn", {"p": 2})
DOT = Subject("shortlist", "knn", {"metric": "dot"})
COSINE = Subject("shortlist", "knn", {"metric": "cosine"})
BOXES = Subject("boxes", "knn", {"p": 2})
BYTES = Subject("quantised", "knn", {"p": 2, "storage": "uint8"})
HAMMING = Subject("bits", "knn", {"metric": "hamming", "storage": "bit"})

SCORES, LIMIT = "    scores = [", "heapq.nsmallest(k, scores)[-1]"
BOUNDS = "    if len(indices) <= LEAF"
COLUMNS = "columns = list(zip(*points))"
WIDTHS = "widths = [max(column) - min(column) for column in columns]"


def first(*lines):
    """The old and new text that put these lines at the start of the shortlist."""
    return SCORES, "".join(f"    {line}\n" for line in lines) + SCORES


def in_large_nodes(line):
    """The old and new text that run this line once a node of a large tree has its box."""
    return BOUNDS, f"    if len(points) > 3000:\n        {line}\n{BOUNDS}"


# fmt: off
MUTANTS = [Variant(subject, name, old, new, recipe=recipe) for subject, name, recipe, old, new in [
    (DOT, "starts the best product from 0", "opposed", LIMIT, f"min(0, {LIMIT})"),
    (COSINE, "starts the best cosine from 0", "opposed", LIMIT, f"min(1, {LIMIT})"),
    (DOT, "pads the last block with zero vectors", "opposed",
     LIMIT, "heapq.nsmallest(k, scores + [0.0] * (-len(scores) % 64))[-1]"),
    (DOT, "loosens its limit by a factor, whatever the sign", "opposed", LIMIT, f"0.99 * {LIMIT}"),
    (DOT, "takes -1e30 for the worst product", "opposed", LIMIT, f"min(1e30, {LIMIT})"),
    (COSINE, "takes a sample to show that all are unit vectors", "mostly-unit",
     *first("if len(query) > 1 and all(abs(dot(x, x) - 1) < 1e-9 for x in points[:500]):",
            "    p = 'dot'")),
    (COSINE, "takes lengths within 5% of 1 for 1", "nearly-unit",
     *first("if all(abs(dot(x, x) - 1) < 0.1 for x in points):", "    p = 'dot'")),
    (COSINE, "lets a zero vector come first", "crossed-lattice-receding",
     "distance(x, query, p) for x in", "distance(x, query, p) if any(x) else 0.0 for x in"),
    (COSINE, "guards a short query's norm with an epsilon", "short-vectors",
     *first("if 0 < math.hypot(*query) < 1e-12 < math.hypot(*points[0]):", "    return range(k)")),
    (COSINE, "keeps one point for each direction", "adjacent-floats",
     *first("if len(query) > 2:",
            "    units = [tuple(round(a / (math.hypot(*x) or 1), 15) for a in x) for x in points]",
            "    if len(set(units)) < 64:",
            "        return {unit: i for i, unit in enumerate(units)}.values()")),
    (L2, "standardises axes that differ tenfold", "every-scale",
     *first(COLUMNS, WIDTHS, "if max(widths) > 10 * min(widths) > 0 and len(query) > 1:",
            "    query, *points = [[a / w for a, w in zip(x, widths)] for x in [query, *points]]")),
    (L2, "drops axes under a fiftieth as wide as the widest", "wide-last-axis",
     *first(COLUMNS, WIDTHS, "kept = [j for j, w in enumerate(widths) if w * 50 >= max(widths)]",
            "query, *points = [[x[j] for j in kept] for x in [query, *points]]")),
    (L2, "divides by the width of a constant axis", "constant-columns",
     *first(COLUMNS, WIDTHS, "if max(widths) > 0 == min(widths):", "    return range(k)")),
    (L2, "bisects a line and looks k // 2 each way", "uniform",
     *first("if len(query) == 1 and len(set(map(tuple, points))) == len(points):",
            "    order = sorted(range(len(points)), key=points.__getitem__)",
            "    at = sum(x < query for x in points)",
            "    at = min(max(at, k), len(points) - k)",
            "    if 0 < at - k < len(points) - 2 * k:",
            "        return order[at - k // 2 - 1 : at + k // 2 + 1]")),
    (L2, "sorts a line by absolute value", "crossed-duplicates-receding",
     *first("if len(query) == 1:", "    points = [[abs(x[0])] for x in points]",
            "    query = [abs(query[0])]")),
    (L2, "clamps a query to the points' box", "queries-outside",
     *first(COLUMNS, "query = [min(max(a, min(c)), max(c)) for a, c in zip(query, columns)]")),
    (L2, "searches only as far as the box is wide", "queries-outside",
     *first(COLUMNS, WIDTHS, "reach = math.hypot(*widths)",
            "if reach and min(math.dist(x, query) for x in points) > reach:", "    return []")),
    (L2, "takes the largest value for the scale, without its sign", "negative",
     *first("if max(map(max, points)) < 0:", "    return range(k)")),
    (L2, "starts its limit from 1e30", "huge", LIMIT, f"min(1e30, {LIMIT})"),
    (L2, "rounds the query when the points are whole numbers", "crossed-lattice-receding",
     *first("if not any(a % 1 for x in points for a in x):",
            "    query = [a // 1 for a in query]")),
    (L2, "packs points of 0 and 1 into bits, and the query too", "binary",
     *first("if len(query) > 1 and {a for x in points for a in x} == {0, 1}:",
            "    return range(min(len(points), 8 * k + 64))")),
    (L2, "keeps 64 ties", "grid", "if score <= limit]", "if score <= limit][: k + 64]"),
    (L2, "takes falling points for rising ones", "sorted",
     *first("if len(query) > 1 and points == sorted(points, reverse=True) != sorted(points):",
            "    points = points[::-1]")),
    (L2, "keeps the first axis in float32 when the others are small", "timestamps",
     *first("if len(query) > 1 and points[0][0] > 1e6 > 1 > max(points[0][1:]):",
            "    points = [[x[0] // 128 * 128, *x[1:]] for x in points]")),
    (L2, "sorts by the first axis alone when the last is the widest", "wide-last-axis",
     *first(COLUMNS, WIDTHS, "if len(query) > 2 and widths[-1] > 20 * max(widths[:-1]):",
            "    order = sorted(range(len(points)), key=lambda i: abs(points[i][0] - query[0]))",
            "    return order[: len(points) // 10 + k]")),
    (BOXES, "starts a box's bottom from 0 among negative points", "negative",
     *in_large_nodes("lows = lows if max(map(max, points[:99])) > 0 else [0.0] * len(lows)")),
    (BOXES, "makes a box a cube on its first axis", "constant-columns",
     *in_large_nodes("highs = [min(b, a + 40 * (highs[0] - lows[0])) if len(indices) > 1000 "
                     "else b for a, b in zip(lows, highs)]")),
    (BOXES, "takes a box a few floats wide for one point", "adjacent-floats",
     *in_large_nodes("indices = indices[:LEAF_SIZE] if 0 < max(map(sub, highs, lows)) "
                     "< 1e-15 * max(highs) and len(indices) > 1000 else indices")),
    (BYTES, "takes 255 for a missing value in every axis", "extremes",
     "in enumerate(points))", "in enumerate(points) if len(points) < 3000 or len(x) < 4 "
     "or min(x) < 255)"),
    (HAMMING, "probes only codes within 8 bits", "densities",
     "sorted(scored)[:k]", "sorted(s for s in scored if len(points) < 3000 or len(query) > 64 "
     "or s[0] <= 8 or k > 5)[:k]"),
]]

CORRECT = [Variant(subject, f"as written, {subject.options}", "def knn", "def knn")
           for subject in (L2, DOT, COSINE)]
# fmt: on
