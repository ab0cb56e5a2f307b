"""Points in balls, which are drawn afresh as the store grows. It needs the triangle inequality."""

import math

from tests.testing.tasks.subjects import distance, row

TRAIN = 20


class Ball:
    def __init__(self, centre):
        self.centre, self.radius, self.points = centre, 0.0, {}


class Store:
    def __init__(self, dimension, p):
        self.p, self.balls, self.home, self.limit = p, [], {}, TRAIN

    def add(self, ids, points):
        for i, point in zip(ids, points):
            self.balls = self.balls or [Ball(point)]
            self.place(i, point)
        if len(self.home) >= self.limit:
            items = [item for ball in self.balls for item in ball.points.items()]
            self.balls = [Ball(x) for _, x in items[:: len(items) // 4]]
            self.limit *= 3
            for i, x in items:
                self.place(i, x)

    def place(self, i, point):
        ball = min(self.balls, key=lambda ball: distance(ball.centre, point, self.p))
        ball.radius = max(ball.radius, distance(ball.centre, point, self.p))
        ball.points[i], self.home[i] = point, ball

    def remove(self, ids):
        for i in ids:
            ball = self.home.pop(i)
            del ball.points[i]
            if not ball.points:
                self.balls.remove(ball)

    def search(self, query, k, among):
        allowed, found = self.home if among is None else set(among), []
        for ball in sorted(self.balls, key=lambda ball: distance(ball.centre, query, self.p)):
            worst = found[-1][0] if len(found) == k else math.inf
            if distance(ball.centre, query, self.p) <= (worst + ball.radius) * 1.0001:
                items = [(i, x) for i, x in ball.points.items() if i in allowed]
                found = sorted(found + [(distance(query, x, self.p), i) for i, x in items])[:k]
        return row(found)
