"""One-line mistakes, and harmless changes, in the implementations of `subjects`.

`python -m tests.judge.mutants` runs the default conformance suite on each, and prints the table.
"""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

from refknn import testing


class Subject(NamedTuple):
    module: str
    function: str
    options: dict
    setting: tuple = ()


class Variant(NamedTuple):
    subject: Subject
    name: str
    old: str
    new: str
    options: tuple = ()
    recipe: str = ""  # one that catches it, which the tests try first to save time

    def function(self):
        path = Path(__file__).with_name("subjects") / f"{self.subject.module}.py"
        source = path.read_text()
        for old, new in filter(None, [self.subject.setting, (self.old, self.new)]):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        namespace = {}
        exec(compile(source, f"<{self}>", "exec"), namespace)
        return namespace[self.subject.function]

    def stated(self):
        return self.subject.options | dict(self.options)

    def report(self, **options):
        return testing.conformance(self.function(), **self.stated() | options)

    def __str__(self):
        return f"{self.subject.module}: {self.name}"


TREE = Subject("kdtree", "knn", {})
CELLS = Subject("cells", "knn", {})
BLOCKED = Subject("blocked", "knn", {"dtype": "float32"})
BALL = Subject("ball", "within", {"task": "radius"})
VOTE = Subject("classifier", "predict", {"task": "labels"})
WEIGHTED = Subject(
    "classifier", "predict", {"task": "labels", "weights": "distance"}, ("= False", "= True")
)

PRUNE, CUT = "power(gap, p) < -heap[0][0]", "cut = points[indices[middle]][axis]"
FLOAT32 = "__import__('array').array('f', [{}])[0]"
GAPS = "narrow([abs(a - b) for a, b in zip(x, y)])"
EXPANSION = (
    "    if p == 2:\n"
    "        pairs = zip(x, x), zip(y, y), zip(x, y)\n"
    "        xx, yy, xy = (total(narrow([a * b for a, b in pair])) for pair in pairs)\n"
    "        return max(0.0, *narrow([narrow([xx + yy])[0] - 2 * xy]))\n"
    "    gaps = "
)

# fmt: off
MUTANTS = [Variant(subject, name, old, new, recipe=recipe) for subject, name, recipe, old, new in [
    (TREE, "prunes a gap against a power", "near-ties", PRUNE, "abs(gap) < -heap[0][0]"),
    (TREE, "prunes with a square for every p", "huge", PRUNE, "gap * gap < -heap[0][0]"),
    (TREE, "prunes before the heap is full", "one-place", "len(heap) < k or power", "power"),
    (TREE, "prunes against the best, not the k-th", "huge", PRUNE, "power(gap, p) < -max(heap)[0]"),
    (TREE, "prunes with a relative slack", "near-ties",
     PRUNE, "power(gap, p) * (1 + 1e-12) < -heap[0][0]"),
    (TREE, "prunes with an absolute slack", "tiny", PRUNE, "power(gap, p) + 1e-30 < -heap[0][0]"),
    (TREE, "prunes on the wrong axis", "uniform", PRUNE, "power(query[0] - cut, p) < -heap[0][0]"),
    (TREE, "never goes back", "huge", f"len(heap) < k or {PRUNE}", "len(heap) < k"),
    (TREE, "swaps near and far", "huge", "if gap < 0 else", "if gap > 0 else"),
    (TREE, "drops the median", "huge", "indices[middle:]", "indices[middle + 1 :]"),
    (TREE, "keeps the median on both sides", "huge",
     "= indices[:middle],", "= indices[: middle + (middle > 1)],"),
    (TREE, "loses points equal to the cut", "copies",
     "= indices[:middle],", "= [i for i in indices if points[i][axis] < cut],"),
    (TREE, "splits copies for ever", "one-place", "= indices[:middle], indices[middle:]",
     "= ([i for i in indices if (points[i][axis] >= cut) == s] for s in (0, 1))"),
    (TREE, "keeps cuts in float32", "huge", CUT, "cut = " + FLOAT32.format(CUT[6:])),
    (TREE, "sorts by the first axis", "negative",
     "key=lambda i: points[i][axis]", "key=lambda i: points[i]"),
    (TREE, "sorts by whole numbers", "near-ties",
     "i: points[i][axis])", "i: int(points[i][axis]))"),
    (TREE, "cuts a deep node short", "many-points", "    axis = depth",
     "    if depth > 11:\n        return indices[:LEAF_SIZE]\n    axis = depth"),
    (TREE, "merges copies", "one-place",
     "list(range(len(points)))", "list({tuple(x): i for i, x in enumerate(points)}.values())"),
    (TREE, "skips a distance of zero", "one-place", "            if len(heap) < k:",
     "            if entry[0] == 0:\n                continue\n            if len(heap) < k:"),
    (TREE, "needs a gain above epsilon", "tiny",
     "entry > heap[0]:", "entry[0] > heap[0][0] + 1e-15:"),
    (TREE, "compares rounded distances", "near-ties",
     "entry > heap[0]:", "f'{entry[0]:.11e}' != f'{heap[0][0]:.11e}' and entry > heap[0]:"),
    (TREE, "takes 1e30 for infinity", "huge",
     "        heap = []", "        heap = [(-1e30, -1)] * k"),
    (TREE, "keeps the heap between queries", "few-points", "        heap = []\n", ""),
    (TREE, "leaves the heap unsorted", "square", "sorted(heap, reverse=True)", "heap[::-1]"),
    (TREE, "merges tied distances", "one-place",
     "sorted(heap, reverse=True)", "sorted(dict(heap).items(), reverse=True)"),
    (TREE, "forgets abs for the largest gap", "few-points", "return abs(gap) if", "return gap if"),
    (TREE, "truncates p", "few-points", "abs(gap) ** p", "abs(gap) ** int(p)"),
    (TREE, "takes a square root for every p", "few-points", "(-s) ** (1 / p)", "math.sqrt(-s)"),
    (TREE, "rounds distances to 12 places", "few-points",
     "(-s) ** (1 / p)", "round((-s) ** (1 / p), 12)"),
    (TREE, "stores indices in 16 bits", "many-points",
     "[i for _, i in found]", "[i & 0xFFFF for _, i in found]"),
    (TREE, "sorts the caller's points", "few-points",
     "    root = ", "    points.sort()\n    root = "),
    (TREE, "stops at a distance near zero if k is 1", "tiny", "    axis, cut, less, greater = node",
     "    if k == 1 and heap and heap[0][0] > -1e-30:\n        return\n"
     "    axis, cut, less, greater = node"),
    (TREE, "transposes square queries", "square", "for query in queries:",
     "for query in zip(*queries) if len(queries) == len(queries[0]) > 4 else queries:"),
    (CELLS, "never restores an offset", "sorted", "        offsets[axis] = before\n", ""),
    (CELLS, "adds to an axis's old offset", "wide-search",
     "offsets[axis] = power", "offsets[axis] += power"),
    (CELLS, "sums the offsets for every p", "whole-blocks", "max(offsets) if", "sum(offsets) if"),
    (CELLS, "prunes against the 64th", "wide-search", "best[-1][0]", "best[:64][-1][0]"),
    (CELLS, "keeps 255 copies", "one-place",
     "        return indices", "        return indices[:255]"),
    (CELLS, "keeps an axis in three bits", "wide-last-axis", "return axis,", "return axis & 7,"),
    (BLOCKED, "drops a last block that is full", "whole-blocks", "range(0, len(points), BLOCK)",
     "range(0, len(points) - BLOCK * (len(points) % 256 == 0), BLOCK)"),
    (BLOCKED, "loses a coordinate if 6 of 8 remain", "every-dimension",
     "zip(x, y)", "zip(x[:-1] if len(x) % 8 == 6 else x, y)"),
    (BLOCKED, "drops the last part block", "many-points",
     "range(0, len(points), BLOCK)", "range(0, max(1, len(points) - BLOCK + 1), BLOCK)"),
    (BLOCKED, "skips each block's last point", "wide-search",
     "start + BLOCK]", "start + BLOCK - 1]"),
    (BLOCKED, "forgets the block's offset", "many-points", "start + i)", "i)"),
    (BLOCKED, "pads a block with zeros", "few-points",
     "start + BLOCK]", "start + BLOCK] + [[0.0] * len(query)] * (start + BLOCK - len(points))"),
    (BLOCKED, "keeps 8 from each block", "large-k", "best + scored)", "best + sorted(scored)[:8])"),
    (BLOCKED, "caps k at 1024", "large-k", "[:k]", "[: min(k, 1024)]"),
    (BLOCKED, "drops the last part lane", "every-dimension",
     "terms = [*terms, *[0.0] * (-len(terms) % LANES)]",
     "terms = [*terms, *[0.0] * (LANES - len(terms))]"),
    (BLOCKED, "reads 512 coordinates", "every-dimension", "zip(x, y)", "zip(x[:512], y)"),
    (BLOCKED, "forgets abs", "few-points", "abs(a - b)", "a - b"),
    (BLOCKED, "uses the expansion", "huge", "    gaps = ", EXPANSION),
    (BLOCKED, "adds epsilon under the root", "one-place", "else s **", "else (s + 1e-12) **"),
    (BLOCKED, "drops the last part batch", "many-queries",
     "range(0, len(queries), BATCH)", "range(0, max(1, len(queries) - BATCH + 1), BATCH)"),
    (BLOCKED, "repeats the first batch", "many-queries", "batch = queries[first : first + BATCH]",
     "batch = queries[: min(BATCH, len(queries) - first)]"),
    (BLOCKED, "stores indices in a byte", "many-points",
     "[i for _, i in best]", "[i % 256 for _, i in best]"),
    (BLOCKED, "sorts by 16 bits of the distance", "near-ties",
     "sorted(best + scored)", "sorted(best + scored, key=lambda s: struct.pack('>f', s[0])[:3])"),
    (BALL, "opens the ball", "few-points", "away <= radius", "away < radius"),
    (BALL, "prunes a point on the boundary", "one-place", "if gap <= radius", "if gap < radius"),
    (BALL, "prunes with a squared radius", "near-ties",
     "if -gap <= radius", "if -gap <= radius * radius"),
    (BALL, "returns the box", "queries-at-origin",
     "if away <= radius", "if distance(query, points[i], math.inf) <= radius"),
    (BALL, "allows a fixed epsilon", "near-ties", "away <= radius", "away <= radius + 1e-12"),
    (BALL, "allows a relative epsilon", "near-ties",
     "away <= radius", "away <= radius * (1 + 1e-9)"),
    (BALL, "skips a distance of zero", "one-place", "if away <= radius", "if 0 < away <= radius"),
    (BALL, "searches one side only", "one-place", "    if -gap", "    elif -gap"),
    (BALL, "caps the results at 256", "large-k", "    return found", "    return found[:256]"),
    (VOTE, "seats k - 1", "square", "ranked[:k]", "ranked[: max(1, k - 1)]"),
    (VOTE, "seats k + 1", "grid", "ranked[:k]", "ranked[: k + 1]"),
    (VOTE, "skips the nearest", "huge", "ranked[:k]", "ranked[1 : k + 1] or ranked"),
    (VOTE, "keeps votes between queries", "huge", "        votes = Counter()\n", ""),
    (VOTE, "takes the largest label", "few-points", "max(votes, key=votes.get)", "max(votes)"),
    (VOTE, "wants an absolute majority", "large-k", "max(votes, key=votes.get)",
     "next((c for c in votes if 2 * votes[c] >= k), labels[voters[0][1]])"),
    (VOTE, "counts votes in a byte", "large-k", "key=votes.get", "key=lambda c: votes[c] % 256"),
    (VOTE, "ignores p", "negative", "point, p)", "point, 2)"),
    (VOTE, "weighs by distance", "copies", "= False", "= True"),
    (WEIGHTED, "weighs by the inverse square", "square",
     "[1 / away", "[(distances[0] / away) ** 2"),
    (WEIGHTED, "adds epsilon to the distance", "tiny", "[1 / away", "[1 / (away + 1e-12)"),
    (WEIGHTED, "gives zero distance a weight of 1", "every-size",
     "float(away == 0)", "1 / (away or 1)"),
    (WEIGHTED, "keeps a label's last weight", "square", "+= weight", "= weight"),
]]

CORRECT = [Variant(*row) for row in [
    (TREE, "as written", "LEAF_SIZE = 2", "LEAF_SIZE = 2"),
    (TREE, "leaves of 30", "LEAF_SIZE = 2", "LEAF_SIZE = 30"),
    (TREE, "first come, first kept", "entry > heap[0]:", "entry[0] > heap[0][0]:"),
    (TREE, "summed backwards", "sum(terms)", "sum(reversed(terms))"),
    (TREE, "summed exactly", "sum(terms)", "math.fsum(terms)"),
    (TREE, "indices only", "return distances, indices", "return None, indices"),
    (TREE, "squared", "-s if p == math.inf else (-s) ** (1 / p)", "-s",
     (("squared", True), ("p", 2))),
    (TREE, "counted from 1", "[i for _, i in found]", "[i + 1 for _, i in found]",
     (("index_base", 1),)),
    (CELLS, "as written", "LEAF_SIZE = 16", "LEAF_SIZE = 16"),
    (CELLS, "leaves of 1", "LEAF_SIZE = 16", "LEAF_SIZE = 1"),
    (BLOCKED, "as written", "LANES = 4", "LANES = 4"),
    (BLOCKED, "one lane", "LANES = 4", "LANES = 1"),
    (BLOCKED, "higher index first", "sorted(best + scored)",
     "sorted(best + scored, key=lambda s: (s[0], -s[1]))"),
    (BLOCKED, "expansion", "    gaps = ", EXPANSION, (("formula", "expansion"),)),
    (BLOCKED, "float64", 'FORMAT = "f"', 'FORMAT = "d"', (("dtype", "float64"),)),
    (BLOCKED, "float16", 'FORMAT = "f"', 'FORMAT = "e"', (("dtype", "float16"),)),
    (BLOCKED, "bfloat16", "    return struct.unpack(layout, struct.pack(layout, *values))",
     "    return [x - math.remainder(x, max(2**-133, math.ulp(x) * 2**45)) for x in values]",
     (("dtype", "bfloat16"),)),
    (BALL, "as written", "if node is None", "if node is None"),
    (BALL, "open", "away <= radius", "away < radius", (("closed", False),)),
    (VOTE, "as written", "= False", "= False"),
    (VOTE, "lowest label wins", "max(votes, key", "max(sorted(votes), key"),
    (VOTE, "higher index first", "in enumerate(points))", "in enumerate(points))\n"
     "        ranked.sort(key=lambda pair: (pair[0], -pair[1]))"),
    (WEIGHTED, "weighted", "[1 / away", "[1 / away"),
]]
# fmt: on


def main():
    sizes, alarms = [], 0
    print("verdict  points  CPU s")
    for variant in MUTANTS + CORRECT:
        start, report = time.process_time(), variant.report()
        points = len(report.failures[0].case.points) if report.failures else ""
        print(f"{report.verdict:7} {points:7} {time.process_time() - start:6.1f}  {variant}")
        if variant in CORRECT:
            alarms += not report
        elif report.failures:
            sizes.append(points)
    print(f"{len(sizes)} of {len(MUTANTS)} mutants caught")
    print(f"shrunk to a median of {statistics.median(sizes):g} points")
    print(f"{sum(size <= 6 for size in sizes)} shrunk to at most 6 points")
    print(f"{alarms} false alarms on {len(CORRECT)} correct variants")
    return len(sizes) < len(MUTANTS) or alarms > 0


if __name__ == "__main__":
    raise SystemExit(main())
