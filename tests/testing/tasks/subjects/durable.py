"""Segments with tombstones, and a buffer that is rebuilt from its log on reopening."""

import heapq

from tests.testing.tasks.subjects import distance, row

BUFFER = 16


class Store:
    def __init__(self, dimension, p):
        self.p, self.segments, self.dead, self.home = p, [], set(), {}
        self.buffer, self.log, self.cache = {}, [], {}
        self.reopened = self.replaced = 0

    def add(self, ids, points):
        for i, point in zip(ids, points):
            self.write(i, point)
        self.cache.clear()  # added

    def upsert(self, ids, points):
        for i, x in zip(ids, points):
            if i in self.buffer or i in self.home:
                self.erase(i)  # replaced
                self.replaced += 1
            self.write(i, x)
        self.cache.clear()  # upserted

    def remove(self, ids):
        for i in ids:
            self.erase(i)  # removed
        self.cache.clear()  # removed

    def write(self, i, point):
        self.buffer[i] = point
        self.log.append((i, point))
        if len(self.buffer) >= BUFFER:
            self.home.update(dict.fromkeys(self.buffer, len(self.segments)))
            self.segments.append(self.buffer)
            self.buffer, self.log = {}, []

    def erase(self, i):
        if i in self.buffer:
            del self.buffer[i]
            self.log.append((i, None))
        else:
            self.dead.add((self.home.pop(i), i))

    def point(self, i):
        return self.segments[self.home[i]][i] if i in self.home else self.buffer.get(i)

    def reopen(self):
        self.reopened += 1
        self.segments = [dict(segment) for segment in self.segments]
        self.dead = set(self.dead)
        self.home = {i: n for n, i, _ in self.sealed()}
        self.buffer, self.cache = {}, {}
        for i, point in self.log:
            if point is None:
                self.buffer.pop(i, None)
            else:
                self.buffer[i] = point  # replayed

    def sealed(self):
        every = ((n, i, x) for n, segment in enumerate(self.segments) for i, x in segment.items())
        return [(n, i, x) for n, i, x in every if (n, i) not in self.dead]

    def search(self, query, k, among):
        key = tuple(query), k, None if among is None else tuple(among)
        if key not in self.cache:
            self.cache[key] = self.scan(query, k, among)
        return row(self.cache[key])

    def scan(self, query, k, among):
        pairs = [*self.buffer.items(), *((i, x) for _, i, x in self.sealed())]
        if among is not None:
            allowed = set(among)
            pairs = [(i, x) for i, x in pairs if i in allowed]
        return heapq.nsmallest(k, ((distance(query, x, self.p), i) for i, x in pairs))
