"""Floating-point types simulated one operation at a time, with no help from the package."""

import math
import random
from fractions import Fraction

from hypothesis import strategies as st

# Significant bits, the exponent of the tiniest number, and that of the first one too large.
TYPES = {
    "float64": (53, -1074, 1024),
    "float32": (24, -149, 128),
    "float16": (11, -24, 16),
    "bfloat16": (8, -133, 128),
}


def nearest(x, dtype):
    """x in the type. Past its range, OverflowError."""
    bits, least, top = TYPES[dtype]
    x = float(x)
    exponent = max(math.frexp(x)[1] - bits, least)
    x = math.ldexp(round(math.ldexp(x, -exponent)), exponent)
    if math.frexp(x)[1] > top:
        raise OverflowError
    return x


class Machine:
    """One way to compute an Lp distance: "plain", "scaled", "multiplied" or "expansion"."""

    def __init__(self, dtype, method, p, seed, storage=None):
        self.dtype, self.method, self.p, self.storage = dtype, method, p, storage
        self.formula = "expansion" if method == "expansion" else "direct"
        self.random = random.Random(seed)

    def round(self, x):
        return nearest(x, self.dtype)

    def load(self, point):
        return [self.round(nearest(x, self.storage or self.dtype)) for x in point]

    def sum(self, terms):
        """By a random tree, or from left to right."""
        terms, in_order = list(terms), self.random.random() < 0.5
        while len(terms) > 1:
            if not in_order:
                self.random.shuffle(terms)
            terms.append(self.round(terms.pop() + terms.pop()))
        return terms[0]

    def dot(self, x, y):
        return self.sum(self.round(a * b) for a, b in zip(x, y))

    def power(self, gap):
        if self.p in (1, 2) or (self.method == "multiplied" and self.p in (3, 17)):
            result = gap
            for _ in range(self.p - 1):
                result = self.round(result * gap)
            return result
        return self.round(gap ** self.round(self.p))

    def root(self, total):
        if self.p == 2:
            return self.round(math.sqrt(total))
        p = self.random.choice([float(self.p), self.round(self.p)])
        return self.round(total ** self.round(1 / p))

    def square(self, x, y):
        """The expansion, which may be negative."""
        x, y = self.load(x), self.load(y)
        return self.sum([self.dot(x, x), self.dot(y, y), self.round(-2 * self.dot(x, y))])

    def distance(self, x, y):
        if self.method == "expansion":
            return self.root(max(self.square(x, y), 0))
        gaps = [abs(self.round(a - b)) for a, b in zip(self.load(x), self.load(y))]
        largest = max(gaps)
        if self.p == math.inf or largest == 0:
            return largest
        if self.method == "scaled" and self.p >= 1:
            ratios = [self.round(gap / largest) for gap in gaps]
            return self.round(largest * self.root(self.sum(map(self.power, ratios))))
        return self.root(self.sum(map(self.power, gaps)))


class VectorMachine(Machine):
    """One way to compute a cosine, dot, Hamming or Jaccard distance: a method of that name."""

    def distance(self, x, y):
        return getattr(self, self.method)(x, y)

    def unit(self, x):
        """The unit vector, which may be what is stored."""
        is_stored = self.random.random() < 0.5
        x = [self.round(a) for a in x] if is_stored else self.load(x)
        scale = self.round(1 / self.round(math.sqrt(self.dot(x, x))))
        unit = [self.round(a * scale) for a in x]
        return self.load(unit) if is_stored else unit

    def two_norms(self, x, y):
        x, y = self.load(x), self.load(y)
        a, b = (self.round(math.sqrt(self.dot(v, v))) for v in (x, y))
        return self.round(1 - self.round(self.dot(x, y) / self.round(a * b)))

    def one_root(self, x, y):
        x, y = self.load(x), self.load(y)
        norms = self.round(math.sqrt(self.round(self.dot(x, x) * self.dot(y, y))))
        return self.round(1 - self.round(self.dot(x, y) / norms))

    def normalised(self, x, y):
        return self.round(1 - self.dot(self.unit(x), self.unit(y)))

    def half_square(self, x, y):
        gaps = [self.round(a - b) for a, b in zip(self.unit(x), self.unit(y))]
        return self.round(self.dot(gaps, gaps) / 2)

    def half_expansion(self, x, y):
        x, y = self.unit(x), self.unit(y)
        return self.round(self.sum([self.dot(x, x), self.dot(y, y), -2 * self.dot(x, y)]) / 2)

    def products(self, x, y):
        return -self.dot(self.load(x), self.load(y))

    def count(self, x, y):
        return self.sum(float(a != b) for a, b in zip(self.load(x), self.load(y)))

    def mean(self, x, y):
        return self.round(self.round(self.count(x, y) / len(x)) * len(x))

    def sets(self, x, y):
        x, y = ([float(a != 0) for a in self.load(v)] for v in (x, y))
        both = self.dot(x, y)
        either = self.round(self.round(self.sum(x) + self.sum(y)) - both)
        return self.round(1 - self.round(both / either))


METHODS = {
    "cosine": ["two_norms", "one_root", "normalised", "half_square", "half_expansion"],
    "dot": ["products"],
    "hamming": ["count", "mean"],
    "jaccard": ["sets"],
}


@st.composite
def vector_problems(draw, count):
    """(machine, points, query), often nearly parallel, cancelling, rounded or underflowing."""
    source = random.Random(draw(st.integers(0, 2**32)))
    metric = source.choice(["cosine", "cosine", "dot", *METHODS])
    dtype, storage = source.choice(sorted(TYPES)), source.choice([None] * 4 + sorted(TYPES))
    bits, least, _ = min(TYPES[dtype], TYPES[storage or dtype])
    value = source.choice(
        [
            lambda: source.gauss(0, 1),
            lambda: source.randrange(-2, 3),
            lambda: source.randrange(2),
            lambda: source.choice([1, 1, -1]) * (1 + source.randrange(8) * 2.0 ** -(bits + 1)),
            lambda: 1 + source.random() / 100,
            lambda: Fraction(source.randrange(7), 7),
        ]
    )
    exponents = source.choice([[0], [0], [0, -3, 2], [0, least // 2 + 3], [least // 4], [0, least]])
    dimension = source.choice([1, 2, 2, 3, 3, 9, 9, 9, 40, 40, 300 if bits == 8 else 5])
    scales = [Fraction(2) ** source.choice(exponents) for _ in range(count + 1)]
    rows = [[Fraction(value()) * scale for _ in range(dimension)] for scale in scales]
    if source.random() < 0.7:
        held = source.choice([storage or dtype, "float64"])
        rows = [[nearest(x, held) for x in row] for row in rows]
    machine = VectorMachine(dtype, source.choice(METHODS[metric]), metric, source.random(), storage)
    return machine, rows[1:], rows[0]


P = [1, 2, 2, math.inf, 3, 17, 1000, 1.5, 1.1, 0.99, 0.5, 0.1, Fraction(4, 3)]


@st.composite
def problems(draw, count):
    """(machine, points, query), often where the powers underflow or the input is rounded."""
    source = random.Random(draw(st.integers(0, 2**32)))
    dtype = source.choice(sorted(TYPES))
    method = source.choice(["plain", "scaled", "multiplied", "expansion"])
    p = 2 if method == "expansion" else source.choice(P)
    bits, least, top = TYPES[dtype]
    degree = 1 if p == math.inf else max(p, 1)
    exponent = source.choice([0, 0, least + 3, (least + 3) / degree, (top - 12) / degree])
    offset = source.choice([0, 0, 0, 10, 2 ** (bits // 2)]) if exponent <= 0 else 0
    value = source.choice(
        [
            source.random,
            lambda: source.randrange(4) / 10,
            lambda: source.randrange(3),
            lambda: 1 + source.randrange(8) * 2.0**-bits,
            lambda: Fraction(source.randrange(7), 7),
        ]
    )
    scale, dimension = Fraction(2.0 ** float(exponent)), source.choice([1, 2, 2, 3, 9])
    rows = [
        [Fraction(offset + value()) * scale for _ in range(dimension)] for _ in range(count + 1)
    ]
    if source.random() < 0.7:
        held = dtype if source.random() < 0.6 and offset < 100 else "float64"
        rows = [[nearest(x, held) for x in row] for row in rows]
    storage = source.choice([None] * 8 + sorted(TYPES))
    return Machine(dtype, method, p, source.random(), storage), rows[1:], rows[0]
