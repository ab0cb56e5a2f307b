"""A store as a program. With `no-remove` it lacks removal, and with `keeps` it removes too few."""

import math
import sys


def serve(words):
    def read(kind, count):
        return [kind(next(words)) for _ in range(count)]

    dimension, points = int(read(str, 8)[4]), {}
    for method in words:
        (count,) = read(int, 1)
        if method == "add":
            points.update((int(next(words)), read(float, dimension)) for _ in range(count))
        elif method == "remove" and "no-remove" in sys.argv:
            yield "unsupported"
            return
        elif method == "remove":
            for i in read(int, count)["keeps" in sys.argv :]:
                del points[i]
        else:
            query, (allowed,) = read(float, dimension), read(int, 1)
            ids = points.keys() if allowed < 0 else points.keys() & read(int, allowed)
            found = sorted((math.dist(query, points[i]), i) for i in ids)[:count]
            yield " ".join(f"{i}:{distance!r}" for distance, i in found)


if __name__ == "__main__":
    for line in serve(iter(sys.stdin.read().split())):
        print(line)
