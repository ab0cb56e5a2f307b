"""Arrays in which the last point fills a gap, behind a cache of answers."""

from tests.testing.tasks.subjects import distance, row


class Store:
    def __init__(self, dimension, p):
        self.p, self.ids, self.points, self.slot, self.cache = p, [], [], {}, {}

    def add(self, ids, points):
        for i, point in zip(ids, points):
            self.slot[i] = len(self.ids)
            self.ids.append(i)
            self.points.append(point)
        self.cache.clear()  # added

    def remove(self, ids):
        for i in ids:
            slot = self.slot.pop(i)
            last, point = self.ids.pop(), self.points.pop()
            if slot < len(self.ids):
                self.ids[slot], self.points[slot] = last, point
                self.slot[last] = slot
        self.cache.clear()  # removed

    def search(self, query, k, among):
        key = tuple(query), k, None if among is None else tuple(among)
        if key not in self.cache:
            self.cache[key] = self.scan(query, k, among)
        return row(self.cache[key])

    def scan(self, query, k, among):
        pairs = zip(self.ids, self.points)
        if among is not None:
            allowed = set(among)
            pairs = [(i, x) for i, x in pairs if i in allowed]
        found = sorted((distance(query, x, self.p), i) for i, x in pairs)
        return found[:k]
