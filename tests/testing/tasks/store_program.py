"""A store as a program, which can keep running. Its arguments name what is wrong with it.

With `version-2` it declines later versions, with `no-remove` it lacks removal, with `keeps` it
removes too few, and with `cannot-load` it crashes when it is reopened empty.
"""

import math
import sys


def serve(words):
    def read(kind, count):
        return [kind(next(words)) for _ in range(count)]

    for method in words:
        if method == "refknn":
            version, _, _, dimension, *_ = read(str, 7)
            dimension, points = int(dimension), {}
            if int(version) > (2 if "version-2" in sys.argv else 3):
                break
        elif method in ("add", "upsert"):
            count = int(next(words))
            points.update((int(next(words)), read(float, dimension)) for _ in range(count))
        elif method == "remove" and "no-remove" not in sys.argv:
            for i in read(int, int(next(words)))["keeps" in sys.argv :]:
                del points[i]
        elif method == "reopen":
            assert points or "cannot-load" not in sys.argv
        elif method == "search":
            k, query, allowed = int(next(words)), read(float, dimension), int(next(words))
            ids = points.keys() if allowed < 0 else points.keys() & read(int, allowed)
            found = sorted((math.dist(query, points[i]), i) for i in ids)[:k]
            yield " ".join(f"{i}:{distance!r}" for distance, i in found)
        else:
            break
    else:
        return
    yield "unsupported"


if __name__ == "__main__":
    for reply in serve(word for line in sys.stdin for word in line.split()):
        print(reply, flush=True)
