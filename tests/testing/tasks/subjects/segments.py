"""A write buffer, sealed segments with tombstones, merging and compaction."""

from tests.testing.tasks.subjects import distance, row

BUFFER, SEGMENTS, GARBAGE = 16, 4, 10


class Segment:
    def __init__(self, items):
        self.points, self.dead = dict(items), set()

    def live(self):
        return [(i, x) for i, x in self.points.items() if i not in self.dead]


class Store:
    def __init__(self, dimension, p):
        self.p, self.buffer, self.segments, self.home = p, {}, [], {}
        self.garbage = self.compactions = 0

    def add(self, ids, points):
        for i, point in zip(ids, points):
            self.buffer[i] = point
            if len(self.buffer) >= BUFFER:
                self.flush()

    def flush(self):
        self.seal(list(self.buffer.items()))
        self.buffer = {}
        if len(self.segments) > SEGMENTS:
            self.segments.sort(key=lambda segment: -len(segment.points))
            first, second = self.segments.pop(), self.segments.pop()
            self.seal(first.live() + second.live())

    def seal(self, items):
        segment = Segment(items)
        self.segments.append(segment)
        self.home.update((i, segment) for i, _ in items)

    def remove(self, ids):
        for i in ids:
            if i in self.buffer:
                del self.buffer[i]
            else:
                self.home.pop(i).dead.add(i)
                self.garbage += 1
        if self.garbage >= GARBAGE and self.garbage > len(self.home) // 4:
            self.compact()

    def compact(self):
        items = [item for segment in self.segments for item in segment.live()]
        self.segments, self.garbage = [], 0
        self.compactions += 1
        self.seal(items)

    def search(self, query, k, among):
        allowed = None if among is None else set(among)
        found = self.nearest(self.buffer.items(), query, k, allowed)
        for segment in self.segments:
            found += self.nearest(segment.live(), query, k, allowed)
        return row(sorted(found)[:k])

    def nearest(self, items, query, k, allowed):
        kept = [(i, x) for i, x in items if allowed is None or i in allowed]
        return sorted((distance(query, x, self.p), i) for i, x in kept)[:k]
