"""Slots that double in number and are used again, with bitmaps for live and allowed points."""

import heapq

from tests.testing.tasks.subjects import distance, row

CAPACITY = 8


class Store:
    def __init__(self, dimension, p):
        self.p, self.slot, self.free, self.used, self.live = p, {}, [], 0, 0
        self.table = [None] * CAPACITY

    def add(self, ids, points):
        for i, point in zip(ids, points):
            slot = self.free.pop() if self.free else self.fresh()
            self.table[slot] = i, point
            self.slot[i] = slot
            self.live |= 1 << slot

    def fresh(self):
        if self.used == len(self.table):
            self.table = self.table + [None] * self.used
        self.used += 1
        return self.used - 1

    def remove(self, ids):
        for i in ids:
            slot = self.slot.pop(i)
            self.live &= ~(1 << slot)
            self.free.append(slot)

    def bitmap(self, among):
        return sum({1 << self.slot[i] for i in among if i in self.slot})

    def search(self, query, k, among):
        mask = self.live if among is None else self.live & self.bitmap(among)
        bits = bin(mask)[:1:-1]
        items = [item for item, bit in zip(self.table, bits) if bit == "1" and item]
        return row(heapq.nsmallest(k, ((distance(query, x, self.p), i) for i, x in items)))
