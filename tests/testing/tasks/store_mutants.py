"""Model-written mistakes, and harmless changes, in the stores of `subjects`."""

from tests.testing.tasks.variants import Subject

FLAT, SEGMENTS, SLOTS, BALLS = (
    Subject(module, "Store", "store") for module in ("flat", "segments", "slots", "balls")
)
SIZED = [
    SEGMENTS.sized("16, 4, 10", sizes)
    for sizes in ("4, 2, 3", "50, 8, 100", "256, 3, 300", "1000, 2, 1000")
]
ADDED, REMOVED = "self.cache.clear()  # added", "self.cache.clear()  # removed"
KEY = "tuple(query), k, None if among is None else tuple(among)"
SCAN, TEST = "self.scan(query, k, among)", "if i in allowed]"
SEGMENT = "self.nearest(segment.live(), query, k, allowed)"
FLOAT32 = "__import__('array').array('f', [{}])[0]"


def keyed(name, query="tuple(query)", k="k", among="tuple(among)"):
    return FLAT(f"a cache key {name}", (KEY, f"{query}, {k}, None if among is None else {among}"))


def over_fetching(count):
    fetched = f"self.scan(query, {count}, None)"
    return FLAT(
        f"a filter after the top {count}",
        (SCAN, f"[x for x in {fetched} if among is None or x[1] in among][:k]"),
    )


def filtering_by(key):
    return FLAT(
        f"a filter on {key}",
        ("set(among)", f"{{{key} for i in among}}"),
        (TEST, f"if {key} in allowed]"),
    )


# fmt: off
MUTANTS = [
    FLAT("the moved point keeps its old slot", ("self.slot[last] = slot", "pass")),
    FLAT("only the id is moved",
         ("self.ids[slot], self.points[slot] = last, point", "self.ids[slot] = last")),
    FLAT("the last but one is not replaced",
         ("slot < len(self.ids)", "slot < len(self.ids) - 1")),
    FLAT("removal by value", ("slot = self.slot.pop(i)",
         "slot = self.points.index(self.points[self.ids.index(i)])")),
    FLAT("a batch's slots are read first", ("for i in ids:\n            slot = self.slot.pop(i)",
         "for slot in [self.slot.pop(i) for i in ids]:")),
    FLAT("id 0 is not removed", ("for i in ids:", "for i in filter(None, ids):")),
    FLAT("a removal is cut to 999 ids", ("for i in ids:", "for i in ids[:999]:")),
    FLAT("a batch is cut to 2048 points", ("zip(ids, points)", "zip(ids[:2048], points)")),
    FLAT("a batch's ids are sorted alone", ("zip(ids, points)", "zip(sorted(ids), points)")),
    FLAT("equal points in a batch are merged",
         ("zip(ids, points)", "{tuple(x): (i, x) for i, x in zip(ids, points)}.values()")),
    FLAT("adding keeps the cache", (ADDED, "pass")),
    FLAT("removing keeps the cache", (REMOVED, "pass")),
    FLAT("adding one point keeps the cache", (ADDED, "len(ids) > 1 and self.cache.clear()")),
    FLAT("adding keeps filtered answers",
         (ADDED, "self.cache = {c: a for c, a in self.cache.items() if c[2] is not None}")),
    FLAT("adding keeps empty answers",
         (ADDED, "self.cache = {c: a for c, a in self.cache.items() if not a}")),
    FLAT("removing keeps answers whose first stays", (REMOVED,
         "self.cache = {c: a for c, a in self.cache.items() if a and a[0][1] not in ids}")),
    FLAT("the count stands for the version", (ADDED, "pass"), (REMOVED, "pass"),
         (KEY, f"len(self.ids), {KEY}")),
    FLAT("the ids stand for the version", (ADDED, "pass"), (REMOVED, "pass"),
         (KEY, f"frozenset(self.ids), {KEY}")),
    FLAT("a version of eight bits", (ADDED, "self.v = getattr(self, 'v', 0) + len(ids)"),
         (REMOVED, "self.v += len(ids)"), (KEY, f"getattr(self, 'v', 0) % 256, {KEY}")),
    keyed("without k", k="0"),
    keyed("without the filter's ids", among="1"),
    keyed("with the filter's length", among="len(among)"),
    keyed("with the filter's length and sum", among="(len(among), sum(among))"),
    keyed("with the filter's first 32 ids", among="(len(among), *among[:32])"),
    keyed("that takes an empty filter for none", among="tuple(among) or None"),
    keyed("rounded to six places", query="tuple(round(x, 6) for x in query)"),
    keyed("of eight coordinates", query="tuple(query[:8])"),
    keyed("that is a hash", query="hash(tuple(query))"),
    FLAT("an empty filter allows all", ("if among is not None:", "if among:")),
    FLAT("a filter as long as the store allows all",
         ("if among is not None:", "if among is not None and len(among) < len(self.ids):")),
    FLAT("a filter of over 1000 ids is ignored",
         ("if among is not None:", "if among is not None and len(among) <= 1000:")),
    FLAT("a filter is cut to 1024 ids", ("set(among)", "set(among[:1024])")),
    FLAT("a filter is taken to be sorted",
         (TEST, "if i in among[__import__('bisect').bisect_left(among, i):][:1]]")),
    FLAT("a filter is taken for a range", (TEST, "if among and min(among) <= i <= max(among)]")),
    FLAT("a filter is applied to slots", (TEST, "if self.slot[i] in allowed]")),
    FLAT("a filter is sorted in place", ("allowed = set(among)", "among.sort(); allowed = among")),
    *map(over_fetching, ["k", "4 * k", "10 * k + 100", "100 * k", "max(k, 2000)"]),
    *map(filtering_by, ["i % 64", "i % 65536", "i % 2**24", "i % 2**30", "i % 1000003"]),
    filtering_by(FLOAT32.format("i")),
    *(FLAT(f"ids returned as {kept}", ("self.p), i)", f"self.p), {kept})"))
      for kept in ["i & 0xFFFF", "i & 2**30 - 1", f"int({FLOAT32.format('i')})"]),
    FLAT("the largest id stands for none",
         ("found[:k]", "[x for x in found if x[1] < 2**31 - 1][:k]")),
    FLAT("k is capped at 100", ("found[:k]", "found[:min(k, 100)]")),
    FLAT("k is capped at 1024", ("found[:k]", "found[:min(k, 1024)]")),
    FLAT("padding with id 0", ("found[:k]", "(found + [(float('inf'), 0)] * k)[:k]")),
    FLAT("padding with the last entry", ("found[:k]", "(found + found[-1:] * k)[:k]")),
    FLAT("nothing if there are under k", ("found[:k]", "found[:k] * (len(found) >= k)")),
    FLAT("an empty store raises", ("found[:k]", "self.ids[0] * [] + found[:k]")),
    FLAT("equal distances are merged", ("found[:k]", "list(dict(found).items())[:k]")),
    FLAT("points are kept in float32",
         ("append(point)", f"append([{FLOAT32.format('x')} for x in point])")),

    *(variant for store in [SEGMENTS, *SIZED] for variant in [
        store("a flush loses a point",
              ("list(self.buffer.items())", "list(self.buffer.items())[:-1]")),
        store("a merge forgets tombstones", ("second.live()", "list(second.points.items())")),
        store("compaction drops the buffer",
              ("self.compactions += 1", "self.buffer = {}")),
        store("the second compaction loses a point",
              ("        self.seal(items)", "        self.seal(items[self.compactions > 1:])")),
        store("a re-added id revives its old point", ("self.buffer[i] = point",
              "self.buffer[i] = point; [s.dead.discard(i) for s in self.segments]")),
        store("tombstones are applied after the top k", (SEGMENT,
              "[x for x in self.nearest(segment.points.items(), query, k, allowed)"
              " if x[1] not in segment.dead]")),
        store("an old tombstone hides a sealed re-added id", (SEGMENT,
              "self.nearest([x for x in segment.live() if not any(x[0] in s.dead"
              " for s in self.segments)], query, k, allowed)")),
        store("an empty buffer ends the search", ("for segment in self.segments:",
              "for segment in self.segments * bool(self.buffer):")),
    ]),
    SEGMENTS("the buffer is not filtered",
             ("self.buffer.items(), query, k, allowed", "self.buffer.items(), query, k, None")),
    SEGMENTS("a removed point stays in the buffer", ("del self.buffer[i]", "pass")),
    SEGMENTS("only 64 segments are searched", ("16, 4, 10", "32, 999, 10**6"),
             ("for segment in self.segments:", "for segment in self.segments[:64]:")),
    SEGMENTS("a flush of 4096 loses a point", ("16, 4, 10", "4096, 4, 10"),
             ("list(self.buffer.items())", "list(self.buffer.items())[1:]")),
    SEGMENTS("a flush of 10,000 loses a point", ("16, 4, 10", "10_000, 4, 10"),
             ("list(self.buffer.items())", "list(self.buffer.items())[1:]")),
    SEGMENTS("the tenth compaction loses a point",
             ("        self.seal(items)", "        self.seal(items[self.compactions == 10:])")),
    SEGMENTS("64 more than k are fetched for tombstones", ("16, 4, 10", "500, 4, 10**6"), (SEGMENT,
             "[x for x in self.nearest(segment.points.items(), query, k + 64, allowed)"
             " if x[1] not in segment.dead]")),

    SLOTS("a used slot keeps its point", ("self.table[slot] = i, point",
          "self.table[slot] = i, (self.table[slot] or (i, point))[1]")),
    SLOTS("a removed id keeps its slot for filters", ("self.slot.pop(i)", "self.slot[i]")),
    SLOTS("a free slot is given out twice", ("self.free.pop()", "self.free[-1]")),
    SLOTS("growing past 512 loses the last slot", ("self.table + [None] * self.used",
          "self.table[:self.used - (self.used > 512)] + [None] * (self.used + 1)")),
    SLOTS("a shift wraps at 32 bits", ("~(1 << slot)", "~(1 << slot // 64 * 64 + slot % 32)")),
    SLOTS("a filter's last partial word is lost", ("self.live & self.bitmap(among)",
          "self.live & self.bitmap(among) & (1 << max(64, self.used // 64 * 64)) - 1")),
    SLOTS("an unknown id allows slot 0",
          ("self.slot[i] for i in among if i in self.slot", "self.slot.get(i, 0) for i in among")),
    SLOTS("an unknown id raises", (" if i in self.slot", "")),
    SLOTS("a filter that matches nothing allows all",
          ("self.live & self.bitmap(among)", "self.bitmap(among) or self.live * bool(among)")),
    SLOTS("the last filter's bitmap is kept", ("self.live & self.bitmap(among)",
          "self.live & vars(self).setdefault(str(among), self.bitmap(among))")),
    SLOTS("the scan stops at the number of live points",
          ("zip(self.table, bits)", "zip(self.table[:len(self.slot)], bits)")),
    SLOTS("emptying the store keeps its free slots", ("self.free.append(slot)",
          "self.free.append(slot); self.used *= bool(self.slot)")),
    SLOTS("an id's fourth life is lost", ("self.live |= 1 << slot",
          "n = vars(self)[i] = vars(self).get(i, 0) + 1; self.live |= (n < 4) << slot")),

    BALLS("a radius grows only in training", ("ball.radius = max(",
          "ball.radius = ball.radius if len(self.home) > 60 and i not in self.home else max(")),
    BALLS("only three balls are probed",
          ("ball.centre, query, self.p)):", "ball.centre, query, self.p))[:3]:")),
    BALLS("pruning starts before k are found", ("if len(found) == k", "if found")),
    BALLS("a ball goes with its centre", ("if not ball.points:",
          "if ball in self.balls and ball.centre not in ball.points.values():")),
    BALLS("training keeps a sample of 256", ("for i, x in items:", "for i, x in items[:256]:")),

    FLAT("a change drops only the newest answers",
         (REMOVED, "self.cache = dict(list(self.cache.items())[:-8])")),
    FLAT("an answer asked for thrice is kept for good", (KEY, f"({KEY}); n = vars(self)"),
         ("if key not in self.cache:", "n[key] = n.get(key, 0) + (key in self.cache)\n"
          "        if n[key] > 2: return n.setdefault((key,), row(self.scan(query, k, among)))\n"
          "        if key not in self.cache:")),
    FLAT("a full cache of 100 loses an answer", ("return row(self.cache[key])",
         "return row(self.cache[key] if len(self.cache) != 100 else [])")),
    FLAT("only 64 coordinates of a far point are moved", ("= last, point",
         "= last, point[:64] + (self.points[slot] if len(self.ids) > 9 else point)[64:]")),
    *(FLAT(f"a batch of exactly {size} loses a point",
           ("zip(ids, points)", f"zip(ids[len(ids) % {size} == 0:], points)"))
      for size in (64, 100, 256, 1000, 1024)),
    SEGMENTS("a large segment ignores p", ("16, 4, 10", "200, 4, 10"),
             ("query, x, self.p)", "query, x, 2 if len(items) >= 200 else self.p)")),
    SEGMENTS("a large segment rounds its ids", ("16, 4, 10", "2000, 4, 10"),
             ("dict(items), set()", f"{{int({FLOAT32.format('i')}): x for i, x in items}}, set()")),
    SEGMENTS("removals wait for a search, in a large store", ("16, 4, 10", "1500, 4, 10**6"),
             ("self.garbage += 1", "self.late = {*getattr(self, 'late', ()), i}"),
             ("        allowed = None", "        [self.buffer.pop(i, 0) for i in"
              " vars(self).pop('late', ())]\n        allowed = None")),
    FLAT("later points are clipped to twice the range of the first 500", ("append(point)",
         "append([min(point[0], self.top), *point[1:]] if len(self.ids) > 501 else point)\n"
         "            if len(self.ids) == 501:"
         " xs = [x[0] for x in self.points]; self.top = 2 * max(xs) - min(xs)")),
    FLAT("a large store merges equal distances",
         ("found[:k]", "(list(dict(found).items()) if len(found) > 3000 else found)[:k]")),
]

CORRECT = [
    FLAT("as it is"), SLOTS("as it is"), BALLS("as it is"),
    *(store("as it is") for store in [SEGMENTS, *SIZED]),
    FLAT("ties go to the higher id",
         ("found[:k]", "sorted(found, key=lambda x: (x[0], -x[1]))[:k]")),
    FLAT("padding with -1", ("found[:k]", "(found + [(float('inf'), -1)] * k)[:k]")),
    FLAT("padding with NaN", ("found[:k]", "(found + [(float('nan'), 2**64 - 1)] * k)[:k]")),
    FLAT("no distances", ("row(self.cache[key])", "None, row(self.cache[key])[1]")),
    FLAT("a lookup for each allowed id", ("[(i, x) for i, x in pairs if i in allowed]",
         "[(i, self.points[self.slot[i]]) for i in among if i in self.slot]")),
]
# fmt: on
