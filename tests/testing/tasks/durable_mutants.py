"""Model-written mistakes in upserts, reopening, ids, large filters and approximate search."""

from tests.testing.tasks.variants import Subject

DURABLE = Subject("durable", "Store", "store")
LARGE = DURABLE.sized("BUFFER = 16", "BUFFER = 1000")
PAIRS, IS_LIVE = "for i, x in zip(ids, points):", "if i in self.buffer or i in self.home:"
ERASE, WRITE = "self.erase(i)  # replaced", "self.write(i, x)"
UPSERTED, REOPENED = "self.cache.clear()  # upserted", "self.reopened += 1"
SEGMENTS, DEAD = "[dict(segment) for segment in self.segments]", "set(self.dead)"
HOME, REPLAY = "{i: n for n, i, _ in self.sealed()}", "for i, point in self.log:"
SCAN, FILTER = "self.scan(query, k, among)", "if among is not None:"
FLOAT32 = "list(__import__('array').array('f', x))"
SIZE = "(len(self.home) + len(self.buffer))"


def saving(name, i="i", x="x"):
    saved = f"[{{{i}: {x} for i, x in segment.items()}} for segment in self.segments]"
    return DURABLE(f"segments are saved with {name}", (SEGMENTS, saved))


def answering(name, answer, condition="True"):
    return DURABLE(name, (SCAN, f"({answer}) if {condition} else {SCAN}"))


def filtering_late(count, condition="True"):
    late = f"[x for x in self.scan(query, {count}, None) if x[1] in set(among)][:k]"
    name = f"a filter after the top {count} if {condition}"
    return answering(name, late, f"among is not None and {condition}")


def probing(size, most):
    """A hash table of ids, which drops an id when too many others have its bucket."""
    count = f"n = vars(self).setdefault(i % {size}, set()); n.add(i)"
    edit = "self.buffer[i] = point\n        self.log", (
        f"{count}\n        if len(n) > {most} + {SIZE} * 4 // {size}: return\n"
        "        self.buffer[i] = point\n        self.log")  # fmt: skip
    return DURABLE(f"only {most} ids fit in each of {size} buckets", edit)


# fmt: off
MUTANTS = [
    DURABLE("an upsert leaves the sealed copy", (IS_LIVE, "if i in self.buffer:")),
    DURABLE("an upsert of a new id is ignored",
            (WRITE, f"    {WRITE}")),
    DURABLE("an upsert of a removed id is ignored", (WRITE,
            f"i in vars(self).get('gone', ()) or {WRITE}"),
            ("self.erase(i)  # removed",
             "self.erase(i); vars(self).setdefault('gone', set()).add(i)"),
            ("self.write(i, point)",
             "self.write(i, point); vars(self).get('gone', set()).discard(i)")),
    DURABLE("an unchanged upsert removes the point",
            (ERASE, "same = self.point(i) == x; self.erase(i)\n                if same: continue")),
    DURABLE("an unchanged point ends the batch",
            (IS_LIVE, f"if self.point(i) == x: break\n            {IS_LIVE}")),
    DURABLE("a small move is taken for none", (IS_LIVE,
            "if self.point(i) and distance(self.point(i), x, 2) < 1e-6: continue\n"
            f"            {IS_LIVE}")),
    DURABLE("a move of the last coordinate is taken for none", (IS_LIVE,
            "if len(x) > 1 and (self.point(i) or x + x)[:-1] == x[:-1]: continue\n"
            f"            {IS_LIVE}")),
    DURABLE("a move that keeps the sum is taken for none", (IS_LIVE,
            "if self.point(i) and sorted(self.point(i)) == sorted(x): continue\n"
            f"            {IS_LIVE}")),
    DURABLE("a move back to the first point is ignored", (IS_LIVE,
            "if self.point(i) and vars(self).setdefault(i, self.point(i)) == x: continue\n"
            f"            {IS_LIVE}")),
    DURABLE("an upsert keeps the cache", (UPSERTED, "pass")),
    DURABLE("an upsert keeps answers that lack its ids", (UPSERTED,
            "self.cache = {c: a for c, a in self.cache.items()"
            " if len(a) == c[1] and not {i for _, i in a} & set(ids)}")),
    DURABLE("the first id decides for the batch", (PAIRS,
            f"old = self.point(ids[0]) is not None\n        {PAIRS}"),
            (IS_LIVE, "if old and self.point(i) is not None:")),
    DURABLE("an upsert puts live ids first, but not their points", (PAIRS,
            "for i, x in zip(sorted(ids, key=lambda i: self.point(i) is None), points):")),
    DURABLE("an upsert is cut to 1000 points", (PAIRS, "for i, x in zip(ids[:1000], points):")),
    DURABLE("an upsert of exactly 256 loses one",
            (PAIRS, "for i, x in zip(ids[: len(ids) - (len(ids) == 256)], points):")),
    DURABLE("an upsert keeps float32", (WRITE, f"self.write(i, {FLOAT32})")),
    DURABLE("an id's sixteenth version is lost", (WRITE,
            f"n = vars(self)[i] = vars(self).get(i, 0) + 1; n % 16 and {WRITE}")),
    DURABLE("the 2000th replacement is lost", (WRITE, f"self.replaced == 2000 or {WRITE}")),
    DURABLE("an upsert of id 0 adds a copy", (IS_LIVE, "if i and self.point(i) is not None:")),
    LARGE("an upsert leaves the sealed copy", (IS_LIVE, "if i in self.buffer:")),

    *(variant for store in [DURABLE, LARGE] for variant in [
        store("tombstones are not saved", (DEAD, "set()")),
        store("the log is not replayed after a segment",
              (REPLAY, "for i, point in [] if self.segments else self.log:")),
        store("the log is cleared once replayed", ("# replayed", "\n        self.log = []")),
        store("a reopened id belongs to its oldest segment", (HOME,
              "{i: n for n, s in [*enumerate(self.segments)][::-1] for i in s if i in self.home}")),
        store("a reopen with an empty log loses a segment",
              (SEGMENTS, "self.segments[: len(self.segments) - (not self.log)]")),
    ]),
    DURABLE("an empty store cannot be loaded", (REOPENED, "(self.log or self.segments)[0]")),
    DURABLE("an emptied store cannot be loaded", (REOPENED, f"1 / ({SIZE} or not self.dead)")),
    DURABLE("a store that is reopened empty forgets p",
            (REOPENED, "self.p = self.p if self.log or self.segments else 2")),
    DURABLE("a reopen forgets p", (REOPENED, "self.p = 2")),
    DURABLE("removals are not replayed", ("self.buffer.pop(i, None)", "pass")),
    DURABLE("the first version is replayed", ("self.buffer.pop(i, None)", "pass"),
            ("self.erase(i)  # removed",
             "self.erase(i); self.log = [e for e in self.log if e[0] != i]"),
            ("self.buffer[i] = point  # replayed", "self.buffer.setdefault(i, point)")),
    DURABLE("a reopen with no change since the last loses the log", (REOPENED,
            "self.log = [] if getattr(self, 'seen', 0) == self.log else self.log;"
            " self.seen = list(self.log)")),
    DURABLE("the tenth reopen loses the tombstones",
            (DEAD, "set(self.dead if self.reopened != 10 else ())")),
    DURABLE("only 1024 tombstones are saved", (DEAD, "set(sorted(self.dead)[:1024])")),
    DURABLE("only 256 segments are saved", (SEGMENTS, "self.segments[:256]")),
    DURABLE("ids are not found after a reopen", (HOME, "{}")),
    DURABLE("a reopened store is lazy, and an add comes before the load",
            ("# replayed", "\n        self.lazy = True"),
            ("        for i, point in zip(ids, points):",
             "        if vars(self).pop('lazy', 0): self.buffer = {}\n"
             "        for i, point in zip(ids, points):"),
            ("        key = ", "        self.lazy = False\n        key = ")),
    saving("float32 points", x=FLOAT32),
    saving("six decimals", x="[round(v, 6) for v in x]"),
    saving("64 coordinates", x="x[:64] + [0.0] * len(x[64:])"),
    saving("ids of 24 bits", i="i % 2**24"),

    probing(64, 32), probing(1024, 16), probing(65536, 8), probing(1000, 100), probing(2**20, 64),
    filtering_late(5000), filtering_late("50 * k", f"{SIZE} > 8000"),
    DURABLE("a filter of over 4096 ids is ignored",
            (FILTER, "if among is not None and len(among) <= 4096:")),
    DURABLE("a filter is cut to 8192 ids", ("set(among)", "set(among[:8192])")),
    DURABLE("a large store's filter skips the buffer", ("if i in allowed]",
            f"if i in allowed and ({SIZE} < 6000 or i in self.home)]")),
]

LOSSY = "[x for x in {} if hash((x[1], *query, k)) % {}]"

# These are wrong at min_recall=0.9.
APPROXIMATE = [
    filtering_late(100), filtering_late(1000), filtering_late("10 * k"),
    filtering_late(200, "len(among) > 20"), filtering_late(500, f"{SIZE} > 4000"),
    answering("nothing for a filter of one id", "[]", "among and len(among) == 1"),
    answering("nothing for one id in a large store", "[]",
              f"among and len(among) == 1 and {SIZE} > 1000"),
    answering("rows of -1", "[(float('inf'), -1)] * k"),
    answering("the query itself is left out",
              "[x for x in self.scan(query, k + 1, among) if x[0]][:k]"),
    answering("a large store misses the query itself",
              "[x for x in self.scan(query, k + 1, among) if x[0]][:k]", f"{SIZE} > 1000"),
    answering("half are lost once most are replaced", LOSSY.format(SCAN, 2),
              f"self.replaced > {SIZE}"),
    answering("half are lost once most are removed", LOSSY.format(SCAN, 2),
              f"len(self.dead) > 2 * {SIZE} > 200"),
    answering("a third are lost after a reopen", LOSSY.format(SCAN, 3), "self.reopened"),
    answering("a third are lost under a loose filter", LOSSY.format(SCAN, 3),
              f"among and 2 * len(among) >= {SIZE} > 1000"),
    answering("a third are lost in a large store", LOSSY.format(SCAN, 3), f"{SIZE} > 1000"),
    answering("rows stop at 5", f"{SCAN}[:5]"),
    DURABLE("the buffer is not searched", ("*self.buffer.items(), ", "")),
    DURABLE("only 2000 points are scanned", ("for i, x in pairs))", "for i, x in pairs[:2000]))")),
]

CORRECT = [DURABLE("as it is"), LARGE("as it is")]
LOSES_ONE_IN_FIFTY = answering("one neighbour in fifty is lost", LOSSY.format(SCAN, 50))
# fmt: on
