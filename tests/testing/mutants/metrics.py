"""Changes to searches under cosine, dot, Hamming and Jaccard, and to searches of bytes and bits."""

from tests.testing.mutants.variants import Subject, Variant

UNIT = Subject("vectors", "knn", {"metric": "cosine", "dtype": "float32"})
DOT = Subject("vectors", "knn", {"metric": "dot", "dtype": "float32"})
HALF = Subject("vectors", "knn", {"metric": "dot", "dtype": "float32", "storage": "float16"})
ANGLES = Subject("angles", "knn", {"metric": "cosine"})
INT8 = Subject("quantised", "knn", {"p": (1, 2), "storage": "int8"})
UINT8 = Subject("quantised", "knn", {"p": (1, 2), "storage": "uint8"})
INT8_DOT = Subject("quantised", "knn", {"metric": "dot", "storage": "int8"})
UINT8_DOT = Subject("quantised", "knn", {"metric": "dot", "storage": "uint8"})
INT8_COSINE = Subject("quantised", "knn", {"metric": "cosine", "storage": "int8"})
HAMMING = Subject("bits", "knn", {"metric": "hamming", "storage": "bit"})
JACCARD = Subject("bits", "knn", {"metric": "jaccard", "storage": "bit"})
DIFFERENT = Subject("sets", "knn", {"metric": "hamming"})
SUPPORTS = Subject("sets", "knn", {"metric": "jaccard"})

POINTS, QUERIES = "points = [unit(x) for x in points]", "queries = [unit(q) for q in queries]"
IS_ZERO, BEST = "if norm == 0:", "heapq.nlargest(k, scored)"
COSINE, NORMS = "dot(x, y) / (x_norm * y_norm)", "[norm(x) for x in points]"
TOP = "sorted(scored)[:k]"
TOTAL, GAPS, PRODUCT = "signed(sum(terms), 32)", "list(map(sub, x, y))", "total(map(mul, x, y))"
COUNT, STARTS = "sum(word.bit_count() for word in words)", "range(0, len(row), WORD)"
FLOAT32 = "__import__('array').array('f', [{}])[0]"
FLOAT16 = "__import__('struct').unpack('e', __import__('struct').pack('e', {}))[0]"

# fmt: off
MUTANTS = [Variant(subject, name, old, new, recipe=recipe) for subject, name, recipe, old, new in [
    (UNIT, "leaves the queries unnormalised", "few-points", QUERIES, "pass"),
    (UNIT, "leaves the points unnormalised", "few-points", POINTS, "pass"),
    (UNIT, "normalises the first 1,024 points", "many-points",
     POINTS, "points = [unit(x) for x in points[:1024]] + points[1024:]"),
    (UNIT, "normalises the first query", "few-points",
     QUERIES, "queries = [unit(queries[0]), *queries[1:]]"),
    (UNIT, "trusts a first point that is a unit vector", "mostly-unit",
     POINTS, "points = points if abs(dot(points[0], points[0]) - 1) < 1e-6 else "
     "[unit(x) for x in points]"),
    (UNIT, "trusts the first 100 points that are unit vectors", "mostly-unit",
     POINTS, "points = points if len(points) > 100 and all(abs(dot(x, x) - 1) < 1e-5 "
     "for x in points[:100]) else [unit(x) for x in points]"),
    (UNIT, "takes a norm within 1e-3 for 1", "close-calls",
     IS_ZERO, "if norm == 0 or abs(norm - 1) < 1e-3:"),
    (UNIT, "takes a norm within 1e-5 for 1", "close-calls",
     IS_ZERO, "if norm == 0 or abs(norm - 1) < 1e-5:"),
    (UNIT, "only shortens long vectors", "opposed", IS_ZERO, "if norm <= 1:"),
    (UNIT, "takes a norm under 1e-6 for 0", "short-vectors", IS_ZERO, "if norm < 1e-6:"),
    (UNIT, "clamps the norm at 1e-12", "short-vectors", "a / norm", "a / max(norm, 1e-12)"),
    (UNIT, "adds 1e-10 to the norm", "short-vectors", "a / norm", "a / (norm + 1e-10)"),
    (UNIT, "divides by a zero norm", "few-points", IS_ZERO, "if False:"),
    (UNIT, "makes a zero vector the first axis", "few-points", "        return x\n",
     "        return [1.0, *x[1:]]\n"),
    (UNIT, "keeps unit vectors in float16", "square", "a / norm", FLOAT16.format("a / norm")),
    (UNIT, "takes the norm of whole lanes", "every-dimension",
     "dot(x, x)", "dot(x[: len(x) // 8 * 8 or 8], x[: len(x) // 8 * 8 or 8])"),
    (UNIT, "takes the norm of 1,024 coordinates", "sparse", "dot(x, x)", "dot(x[:1024], x[:1024])"),
    (UNIT, "uses a rough reciprocal root", "few-points",
     "a / norm", "a / norm * (1 + hash(norm) % 3 / 8e3)"),
    (UNIT, "normalises in place", "few-points",
     "    return list(array(\"f\", [a / norm for a in x]))",
     "    x[:] = array('f', [a / norm for a in x])\n    return x"),
    (UNIT, "drops what is not similar", "few-points",
     BEST, "[(s, i) for s, i in heapq.nlargest(k, scored) if s > 0]"),
    (UNIT, "clamps the distance at 1", "few-points", "narrow(1 - s)", "min(1.0, narrow(1 - s))"),
    (UNIT, "snaps near matches to 0", "short-vectors",
     "narrow(1 - s)", "narrow(1 - s) * (s < 1 - 1e-5)"),
    (UNIT, "stops at a near match", "nearly-parallel", BEST,
     "[hit for hit in scored if k == 1 and hit[0] > 0.9999][:1] or heapq.nlargest(k, scored)"),
    (DOT, "starts from a best score of 0", "few-points",
     BEST, "heapq.nlargest(k, scored + [(0.0, -1)] * k)"),
    (DOT, "starts from a best score of -1e9", "opposed",
     BEST, "heapq.nlargest(k, scored + [(-1e9, -1)] * k)"),
    (DOT, "ranks by the size of the product", "few-points",
     BEST, "heapq.nlargest(k, scored, key=lambda hit: abs(hit[0]))"),
    (DOT, "ranks by the bits of the score", "queries-at-origin", BEST,
     "heapq.nlargest(k, scored, key=lambda hit: array('i', array('f', hit[:1]).tobytes()))"),
    (DOT, "ranks by 1 less the product", "short-vectors",
     BEST, "sorted(scored, key=lambda hit: narrow(1 - hit[0]))[:k]"),
    (DOT, "puts a copy of the query first", "own-queries",
     BEST, "heapq.nlargest(k, scored, key=lambda hit: (points[hit[1]] == query, hit))"),
    (DOT, "skips zero vectors", "zero-vectors", "in enumerate(points)]",
     "in enumerate(points) if any(x) or len(points) <= k]"),
    (DOT, "searches the 500 longest points", "many-and-wide", "in enumerate(points)]",
     "in sorted(enumerate(points), key=lambda e: -dot(e[1], e[1]))[: 500 + k]]"),
    (DOT, "clamps the distance at 0", "few-points", "else -s", "else min(0.0, -s)"),
    (DOT, "loses the tail after a whole lane", "every-dimension",
     "body + tail", "body if whole else tail"),
    (DOT, "loses a tail of seven", "lanes", "body + tail", "body + tail * (len(x) - whole < 7 or "
     "whole < 32)"),
    (DOT, "counts the overlap of the last lane twice", "lanes",
     "tail = sum(map(mul, x[whole:], y[wh",
     "whole = len(x) - 8 if len(x) > whole > 64 else whole\n"
     "    tail = sum(map(mul, x[whole:], y[wh"),
    (HALF, "adds up in float16", "square", "narrow(body + tail)",
     FLOAT16.format("max(-65504, min(65504, body + tail))")),
    (HALF, "flushes subnormal halves", "storage-subnormal", "    distances, indices = [], []",
     "    points = [[a * (abs(a) >= 2**-14) for a in x] for x in points]\n"
     "    distances, indices = [], []"),
    (HALF, "takes the top exponent for infinity", "storage-largest",
     "    distances, indices = [], []",
     "    points = [[max(-32768, min(32768, a)) for a in x] for x in points]\n"
     "    distances, indices = [], []"),
    (ANGLES, "adds 1e-8 to the product of norms", "few-points", "(x_norm * y_norm)",
     "(x_norm * y_norm + 1e-8)"),
    (ANGLES, "clamps the product of norms at 1e-30", "short-vectors", "(x_norm * y_norm)",
     "max(x_norm * y_norm, 1e-30)"),
    (ANGLES, "guards the query with an epsilon", "short-vectors",
     "y_norm == 0", "y_norm < 2.2e-16"),
    (ANGLES, "guards only the point", "one-place", " or y_norm == 0", ""),
    (ANGLES, "guards only the query", "few-points", "x_norm == 0 or ", ""),
    (ANGLES, "puts a zero vector at 0", "few-points", "return 1.0", "return 0.0"),
    (ANGLES, "puts a zero vector at 2", "few-points", "return 1.0", "return 2.0"),
    (ANGLES, "sorts NaN among the rest", "zero-vectors", "return 1.0", "return math.nan"),
    (ANGLES, "takes a sum of 0 for a zero vector", "grid", "x_norm == 0", "sum(x) == 0"),
    (ANGLES, "takes the size of the cosine", "few-points", COSINE, f"abs({COSINE})"),
    (ANGLES, "clamps the cosine at 0", "few-points", "max(-1.0,", "max(0.0,"),
    (ANGLES, "clamps the cosine just inside 1", "few-points", "min(1.0,", "min(1 - 1e-12,"),
    (ANGLES, "clamps the cosine just inside -1", "few-points", "max(-1.0,", "max(-1 + 1e-12,"),
    (ANGLES, "keeps norms in float32", "square",
     NORMS, f"[{FLOAT32.format('norm(x)')} if 1e-9 < norm(x) < 1e9 else norm(x) for x in points]"),
    (ANGLES, "keeps 4,096 norms", "many-points", "norms[i]", "norms[i % 4096]"),
    (ANGLES, "keeps the norms of a table of the same shape", "same-points",
     "metric):\n    norms = " + NORMS,
     "metric, kept={}):\n"
     "    norms = kept.setdefault((len(points), len(points[0])), " + NORMS + ")"),
    (ANGLES, "merges parallel points", "one-place", TOP, "sorted(dict(scored).items())[:k]"),
    (ANGLES, "ranks by twelve places", "offset",
     TOP, "sorted(scored, key=lambda s: round(s[0], 12))[:k]"),
    (ANGLES, "shortlists by Euclidean distance", "short-vectors", TOP,
     "sorted(sorted(scored, key=lambda s: math.dist(query, points[s[1]]))[: 200 + 4 * k])[:k]"),
    (ANGLES, "shortlists by the first 64 coordinates", "whole-blocks",
     TOP, "sorted(sorted(scored, key=lambda s: "
     "distance(points[s[1]][:64], query[:64], norm(points[s[1]][:64]), 1e99 * length) "
     "if len(query) > 64 else s)[: 100 + k])[:k]"),
    (INT8, "wraps a gap", "square", GAPS, "[signed(a - b, 8) for a, b in zip(x, y)]"),
    (INT8, "saturates a gap", "square", GAPS, "[max(-128, min(127, a - b)) for a, b in zip(x, y)]"),
    (INT8, "wraps the widest gap", "every-dimension",
     GAPS, "[abs(a - b) % 255 for a, b in zip(x, y)]"),
    (INT8, "squares in 16 bits", "square",
     "map(mul, gaps, gaps)", "signed(g * g, 16) for g in gaps"),
    (INT8, "adds up in 16 bits", "square", TOTAL, "signed(sum(terms), 16)"),
    (INT8, "adds up L1 in unsigned 16 bits", "extremes", "total(map(abs, gaps))",
     "total(map(abs, gaps)) % 65536"),
    (INT8, "adds up L1 in 16 lanes of 16 bits", "extremes", "total(map(abs, gaps))",
     "sum(sum(map(abs, gaps[lane::16])) % 65536 for lane in range(16))"),
    (INT8, "adds up in float32", "extremes", TOTAL, FLOAT32.format("sum(terms)")),
    (INT8, "clips -128", "square", "int(a) for", "max(-127, int(a)) for"),
    (INT8, "reads bytes as unsigned", "few-points", "int(a) for", "int(a) % 256 for"),
    (INT8, "reads the tail as unsigned", "lanes", "int(a) for a in row",
     "int(a) % 256 if i >= len(row) // 32 * 32 > 0 else int(a) for i, a in enumerate(row)"),
    (UINT8, "reads bytes as signed", "square", "int(a) for", "signed(int(a), 8) for"),
    (UINT8, "takes 255 for missing", "huge", "int(a) for", "int(a) % 255 for"),
    (UINT8, "loses a byte past 64", "lanes",
     "a in row]", "a in row[: -1 if len(row) % 64 == 1 < len(row) "
     "else None]]"),
    (INT8_DOT, "saturates pairs of products", "extremes", PRODUCT, "total(min(32767, sum(map(mul, "
     "x[i : i + 2], y[i : i + 2]))) for i in range(0, len(x), 2))"),
    (INT8_DOT, "negates -128 to itself", "huge", PRODUCT,
     "total(abs(a) * (signed(-b, 8) if a < 0 else b) for a, b in zip(x, y))"),
    (INT8_DOT, "adds up in 24 bits", "extremes", TOTAL, "signed(sum(terms), 24)"),
    (UINT8_DOT, "multiplies in signed 16 bits", "square", PRODUCT,
     "total(signed(a * b, 16) for a, b in zip(x, y))"),
    (INT8_COSINE, "multiplies the squared norms in 32 bits", "every-dimension", "abs(squares)",
     "abs(signed(squares, 32)) or 1"),
    (INT8_COSINE, "takes an integer root", "square",
     "math.sqrt(abs(squares))", "math.isqrt(squares)"),
    (HAMMING, "drops a last part word", "lanes", STARTS, "range(0, max(1, len(row) - 63), WORD)"),
    (HAMMING, "drops a last part byte", "every-dimension",
     "    starts", "    row = row[: len(row) // 8 * 8 or 8]\n"
     "    starts"),
    (HAMMING, "masks a last whole word away", "lanes", "        words = pack(query)",
     "        words = pack(query)[: -1 if len(query) % 64 == 0 else None]"),
    (HAMMING, "counts 32 bits of a word", "lanes",
     "word.bit_count()", "(word % 2**32).bit_count()"),
    (HAMMING, "loses the sign bit", "lanes", "word.bit_count()", "(word % 2**63).bit_count()"),
    (HAMMING, "counts a full word as 0", "extremes", "word.bit_count()", "word.bit_count() % 64"),
    (HAMMING, "counts in a byte", "extremes", COUNT, f"{COUNT} % 256"),
    (HAMMING, "counts in byte lanes", "extremes",
     COUNT, "sum(sum((w >> s & 255).bit_count() for w in words)"
     " % 256 for s in range(0, 64, 8)) if len(words) > 16 else " + COUNT),
    (HAMMING, "drops words past the last four", "extremes", "[a ^ b for a, b in zip(x, y)]",
     "[a ^ b for a, b in zip(x, y[: len(y) // 4 * 4 or 4])]"),
    (HAMMING, "has no bucket for the complement", "extremes",
     TOP, "sorted(s for s in scored if s[0] < len(query) or len(query) < 32)[:k]"),
    (HAMMING, "prunes by the count of bits", "crossed-outliers-approaching",
     TOP, "sorted(sorted(scored, key=lambda s: "
     "abs(count(packed[s[1]]) - count(words)))[: 1000 + k])[:k]"),
    (JACCARD, "divides by an empty union", "few-points", " if either else 0.0", ""),
    (JACCARD, "adds epsilon to the union", "few-points", "/ either", "/ (either + 1e-9)"),
    (JACCARD, "is Dice", "few-points", "both / either", "2 * both / (both + either)"),
    (JACCARD, "puts an empty set at 0 from all", "few-points",
     "if either else", "if any(x) and either else"),
    (JACCARD, "puts disjoint sets at 0", "few-points", "if either else", "if both else"),
    (JACCARD, "saturates counts at 255", "extremes", COUNT, f"min(255, {COUNT})"),
    (JACCARD, "ranks by four places", "many-and-wide",
     TOP, "sorted(scored, key=lambda s: round(s[0], 4))[:k]"),
    (DIFFERENT, "sums the gaps", "few-points", "map(ne, x, y)", "abs(a - b) for a, b in zip(x, y)"),
    (DIFFERENT, "compares truth", "few-points",
     "map(ne, x, y)", "map(ne, map(bool, x), map(bool, y))"),
    (DIFFERENT, "compares whole parts", "extremes",
     "map(ne, x, y)", "map(ne, map(int, x), map(int, y))"),
    (DIFFERENT, "compares with a tolerance", "adjacent-floats",
     "map(ne, x, y)", "abs(a - b) > 1e-9 * abs(a) for a, b in zip(x, y)"),
    (DIFFERENT, "tells -0 from 0", "grid", "map(ne, x, y)", "map(ne, map(repr, x), map(repr, y))"),
    (SUPPORTS, "takes only positive values", "few-points", "a != 0", "a > 0"),
    (SUPPORTS, "takes only ones", "few-points", "a != 0", "a == 1"),
    (SUPPORTS, "takes tiny values for 0", "near-ties", "a != 0", "abs(a) > 1e-12"),
    (SUPPORTS, "compares the values too", "few-points", "{axis for", "{(axis, a) for"),
]]

CORRECT = [Variant(*row) for row in [
    *((subject, f"as written, {subject.options}", "def knn", "def knn") for subject in [
        UNIT, DOT, HALF, ANGLES, INT8, UINT8, INT8_DOT, UINT8_DOT, INT8_COSINE, HAMMING, JACCARD,
        DIFFERENT, SUPPORTS]),
    (UNIT, "by the reciprocal", "a / norm", "a * narrow(1 / norm)"),
    (UNIT, "hnswlib's guard", "a / norm", "a * narrow(1 / narrow(norm + 1e-30))"),
    (UNIT, "half the squared distance", "dot(query, x), i)",
     "1 - narrow(math.dist(query, x) ** 2 / 2) if any(x) and any(query) else 0.0, i)"),
    (UNIT, "similarities", "narrow(1 - s)", "s", (("score", "similarity"),)),
    (UNIT, "Annoy's chord", "narrow(1 - s)", "narrow(math.sqrt(max(0, 2 - 2 * s)))",
     (("score", "chord"),)),
    (UNIT, "Lucene's score", "narrow(1 - s)", "narrow((1 + s) / 2)",
     (("score", "scaled-similarity"),)),
    (UNIT, "of halves", "def knn", "def knn", (("storage", "float16"),)),
    (DOT, "products", "else -s", "else s", (("score", "similarity"),)),
    (DOT, "hnswlib's score", BEST + "\n        distances.append([narrow(1 - s) if ",
     "sorted(scored, key=lambda hit: narrow(1 - hit[0]))[:k]\n"
     "        distances.append([narrow(1 - s) if True or ", (("score", "1-dot"),)),
    (ANGLES, "not clamped", "max(-1.0, min(1.0, cosine))", "cosine"),
    (ANGLES, "one root", "(x_norm * y_norm)", "math.sqrt(dot(x, x) * dot(y, y))"),
    (ANGLES, "USearch's zeros", "return 1.0", "return float(x_norm != y_norm)"),
    (ANGLES._replace(setting=(TOP, "sorted(scored, key=lambda s: (s[0] != s[0], s))[:k]")),
     "NaN last", "return 1.0", "return math.nan"),
    (ANGLES, "of bytes", "def knn", "def knn", (("storage", "int8"),)),
    (INT8, "float32 totals", TOTAL, FLOAT32.format("sum(terms)"), (("dtype", "float32"),)),
    (HAMMING, "in bytes", "WORD = 64", "WORD = 8"),
    (DIFFERENT, "SciPy's fraction", "sum(map(ne, x, y))", "sum(map(ne, x, y)) / len(x)",
     (("score", "fraction"),)),
    (JACCARD, "pgvector's empty sets", "else 0.0", "else 1.0"),
]]
# fmt: on
