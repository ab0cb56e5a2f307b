"""Model-written mistakes, and harmless changes, in regressors, probabilities and graphs."""

from tests.testing.tasks.variants import Subject

MEANS = Subject("predictors", "means", "regression")
SHARES = Subject("predictors", "probabilities", "probabilities")
GRAPH = Subject("predictors", "graph", "graph")
WEIGHTED = "WEIGHTED = False", "WEIGHTED = True"
WEIGHTED_MEANS, WEIGHTED_SHARES = MEANS("weighted", WEIGHTED), SHARES("weighted", WEIGHTED)

NEAREST, RECIPROCAL, MATCH = "ranked(points, query, p)[:k]", "1 / away", "float(away <= 0)"
TOP, BOTTOM = (
    "sum(target * weight for target, weight in pairs)",
    "sum(weight for _, weight in pairs)",
)
MEAN, CLASSES, CELL = f"{TOP} / {BOTTOM}", "sorted(set(labels))", "totals[label] / whole"
OTHERS, HITS = "[hit for hit in hits if hit[1] != own]", "ranked(points, point, p)"
FLOAT32 = "__import__('array').array('f', [{}])[0]".format


def options_of(variant):
    return {"task": variant.task, "weights": "distance" if WEIGHTED in variant.edits else "uniform"}


# fmt: off
MUTANTS = [
    *(variant for subject in (MEANS, SHARES) for variant in [
        subject("one neighbour more", (NEAREST, "ranked(points, query, p)[:k + 1]")),
        subject("one neighbour fewer", (NEAREST, "ranked(points, query, p)[:max(1, k - 1)]")),
        subject("every tie is taken", (NEAREST, "[e for r in [ranked(points, query, p)] for e in r "
                "if e[0] <= r[k - 1][0]]")),
        subject("one point for each distance",
                (NEAREST, "list(dict(ranked(points, query, p)).items())[:k]")),
        subject("an exact match is skipped", (NEAREST,
                "sorted(ranked(points, query, p), key=lambda e: e[0] == 0)[:k]")),
        subject("k is at most 128", (NEAREST, "ranked(points, query, p)[:min(k, 128)]")),
        subject("only 4,096 points", (NEAREST, "ranked(points[:4096], query, p)[:k]")),
        subject("p is ignored", (NEAREST, "ranked(points, query, 2)[:k]")),
        subject("weights that were not claimed", ("if not WEIGHTED", "if WEIGHTED")),
    ]),
    *(variant for subject in (WEIGHTED_MEANS, WEIGHTED_SHARES) for variant in [
        subject("no weights", (RECIPROCAL, "1.0")),
        subject("squared distances", (RECIPROCAL, "1 / away / away")),
        subject("the distance as the weight", (RECIPROCAL, "away")),
        subject("an epsilon", (RECIPROCAL, "1 / (away + 1e-12)")),
        subject("one added", (RECIPROCAL, "1 / (1 + away)")),
        subject("the first match alone", (MATCH, "float(i == nearest[0][1])")),
        subject("a match weighs 1", (MATCH, "1 / (away or 1)")),
        subject("a match weighs 1e9", (MATCH, "1 / (away or 1e-9)")),
        subject("a match makes all equal", (MATCH, "1.0")),
    ]),
    MEANS("the median", (MEAN, "__import__('statistics').median(t for t, _ in pairs)")),
    MEANS("the nearest target", (MEAN, "pairs[0][0]")),
    MEANS("the sum", (MEAN, TOP)),
    MEANS("floor division", (MEAN, f"{TOP} // {BOTTOM}")),
    MEANS("rounded to 10 places", (MEAN, f"round({MEAN}, 10)")),
    MEANS("the result in float32", (MEAN, FLOAT32(MEAN))),
    MEANS("targets in float32", ("targets[i]", FLOAT32("targets[i]"))),
    MEANS("targets as integers", ("targets[i]", "int(targets[i])")),
    MEANS("the mean has the type of the targets", (MEAN, f"type(pairs[0][0])({MEAN})")),
    MEANS("clipped at 0", (MEAN, f"max(0, {MEAN})")),
    MEANS("equal targets count once", (MEAN, "sum(dict(pairs)) / len(dict(pairs))")),
    MEANS("a target of 0 is missing", (BOTTOM, "(sum(w for t, w in pairs if t) or 1)")),
    MEANS("the targets are sorted", ("targets[i]", "sorted(targets)[i]")),
    WEIGHTED_MEANS("divided by k", (BOTTOM, "len(pairs)")),
    WEIGHTED_MEANS("an epsilon in the total", (BOTTOM, f"({BOTTOM} + 1e-12)")),
    SHARES("counts", (CELL, "totals[label]")),
    SHARES("columns by first appearance", (CLASSES, "list(dict.fromkeys(labels))")),
    SHARES("columns reversed", (CLASSES, f"{CLASSES}[::-1]")),
    SHARES("columns sorted as text", (CLASSES, "sorted(set(labels), key=str)")),
    SHARES("columns in a set's order", (CLASSES, "list(set(labels))")),
    SHARES("a column for every integer", (CLASSES, "range(max(labels) + 1)")),
    SHARES("only classes with votes", ("label in classes]", "label in classes if totals[label]]")),
    SHARES("smoothing", (CELL, "(totals[label] + 1e-9) / (whole + 1e-9 * len(classes))")),
    SHARES("the winner takes all", (CELL, "float(label == max(totals, key=totals.get))")),
    SHARES("rounded to 6 places", (CELL, f"round({CELL}, 6)")),
    SHARES("a class votes once", ("] += share", "] = share")),
    SHARES("totals are kept", ("dict.fromkeys(classes, 0.0)",
           "totals if rows else dict.fromkeys(classes, 0.0)")),
    WEIGHTED_SHARES("divided by k", ("sum(totals.values())", "k")),
    GRAPH("the first hit is dropped", (OTHERS, "hits[1:]")),
    GRAPH("every hit at 0 is dropped", (OTHERS, "[hit for hit in hits if hit[0] > 0]")),
    GRAPH("hits at 0 go last", (OTHERS, f"sorted({OTHERS}, key=lambda hit: hit[0] == 0)")),
    GRAPH("the point is kept", (OTHERS, "hits")),
    GRAPH("the first equal point is dropped", ("!= own", "!= points.index(point)")),
    GRAPH("k + 1 hits, with no cut", ("others[:k]", "[h for h in hits[:k + 1] if h[1] != own]")),
    GRAPH("k hits, less the point", (OTHERS, "[hit for hit in hits[:k] if hit[1] != own]")),
    GRAPH("indices shift", (OTHERS, "ranked(points[:own] + points[own + 1:], point, p)")),
    GRAPH("the diagonal of the first block", ("!= own", "!= own % 256")),
    GRAPH("the diagonal of the first large block", ("!= own", "!= own % 1024")),
    GRAPH("a large constant on the diagonal",
          (OTHERS, "sorted((1e9 if i == own else d, i) for d, i in hits)")),
    GRAPH("the greatest distance on the diagonal",
          (OTHERS, "sorted((hits[-1][0] if i == own else d, i) for d, i in hits)")),
    GRAPH("a tolerance finds the point", (OTHERS, "[h for h in hits if h[1] != own and "
          "not 0 < h[0] < 1e-12]")),
    GRAPH("one duplicate at most",
          (OTHERS, f"[h for n, h in enumerate({OTHERS}) if h[0] or not n]")),
    GRAPH("the row is in order of index", ("others[:k]", "sorted(others[:k], key=lambda h: h[1])")),
    GRAPH("pairs in other blocks are lost",
          ("!= own", "!= own and (k > 9 or abs(hit[1] - own) < 512)")),
]

LAST = "enumerate(points)), key=lambda e: e[0]", "enumerate(points)), key=lambda e: (e[0], -e[1])"
ANY = LAST[0], "enumerate(points)), key=lambda e: (e[0], hash((e[1], 7)))"
CORRECT = [
    *(variant for subject in (MEANS, SHARES, WEIGHTED_MEANS, WEIGHTED_SHARES, GRAPH)
      for variant in [subject("ties go to the last", LAST), subject("ties go anywhere", ANY)]),
    WEIGHTED_MEANS("weights are divided first", (MEAN,
                   f"sum(t * (w / whole) for whole in [{BOTTOM}] for t, w in pairs)")),
    WEIGHTED_SHARES("the first is 1 less the rest", ("    return rows\n",
                    "    return [[1 - sum(rest), *rest] for _, *rest in rows]\n")),
    GRAPH("k + 1 hits, less the point or the last",
          (OTHERS, "[hit for hit in hits[:k + 1] if hit[1] != own]")),
]
# fmt: on
