"""Simulated tables whose rows repeat, each with fresh rows from the same source.

`python -m tests.learn.repeated_tables` counts how often the leading score holds on those.
"""

import math
from itertools import product
from random import Random

from refknn import KNeighborsClassifier, cross_validate


def coded(*levels):
    return lambda source: [source.randrange(count) for count in levels]


def skewed(*levels):
    """Codes with a long tail, by Zipf's law."""
    weights = [[1 / (code + 1) for code in range(count)] for count in levels]
    return lambda source: [source.choices(range(len(each)), each)[0] for each in weights]


def measured(dimension, digits=None):
    return lambda source: [round(source.gauss(0, 1), digits or 16) for _ in range(dimension)]


def rare_bits(dimension, chance):
    return lambda source: [int(source.random() < chance) for _ in range(dimension)]


def encoded(draw, encode):
    return lambda source: encode(*draw(source))


def one_hot(*values):
    return [int(value == level) for value in values for level in range(8)]


NATURAL = {
    "49 cells": coded(7, 7),
    "50 cells": coded(10, 5),
    "400 cells": coded(20, 20),
    "ratings": coded(5, 5, 5, 5),
    "bits": coded(*[2] * 7),
    "rare bits": rare_bits(14, 0.12),
    "one code": coded(100),
    "one skewed code": skewed(500),
    "two skewed codes": skewed(30, 30),
    "one-hot": encoded(coded(8, 8), one_hot),
    "log dose": encoded(coded(12, 9), lambda dose, drug: [dose, math.log1p(dose), drug]),
    "sum and product": encoded(coded(9, 9), lambda a, b: [a, b, a + b, a * b]),
    "product and sum": encoded(coded(9, 9), lambda a, b: [a * b, a + b, a, b]),
    "correlated": encoded(coded(8, 2, 2, 2, 2), lambda a, *steps: [a + step for step in steps]),
    "cities": encoded(coded(40), lambda city: [math.sin(city), math.cos(3 * city)]),
}
ORIGINALS = {
    "measured": measured(5),
    "two rounded columns": measured(2, 1),
    "four rounded columns": measured(4, 1),
    "10 bits": coded(*[2] * 10),
    "16 bits": coded(*[2] * 16),
    "ratings": coded(*[5] * 8),
    "one-hot": encoded(coded(*[6] * 5), one_hot),
    "words": rare_bits(60, 0.08),
}
COPIES = {
    "twice": lambda table, _: table * 2,
    "four times": lambda table, _: table * 4,
    "most of them": lambda table, _: table + table[: len(table) * 7 // 10],
    "unevenly": lambda table, source: [row for row in table for _ in range(source.randint(2, 5))],
    "bootstrap": lambda table, source: source.choices(table, k=len(table)),
    "large bootstrap": lambda table, source: source.choices(table, k=4 * len(table)),
    "oversampled": lambda table, source: (
        table + source.choices([row for row in table if row[1]][:20], k=len(table))
    ),
}


def natural(kind, rows, noise, source):
    """(table, fresh rows). The features decide the class by an arbitrary rule, apart from noise."""
    points = [NATURAL[kind](source) for _ in range(rows + 300)]
    table = [(x, (Random(str(x)).random() < 0.5) ^ (source.random() < noise)) for x in points]
    return table[:rows], table[rows:]


def copied(kind, original, rows, source):
    """(table, fresh rows). The labels are random, so only a copy can be predicted."""
    table = [(ORIGINALS[original](source), source.randrange(2)) for _ in range(rows + 300)]
    return COPIES[kind](table[:rows], source), table[rows:]


def misses(table, fresh):
    """How far the leading score of 1-NN, and the other, are from its score on the fresh rows."""
    model, (X, y) = KNeighborsClassifier(1), zip(*table)
    result, truth = cross_validate(model, X, y), model.fit(X, y).score(*zip(*fresh))
    return [abs(each.accuracy - truth) for each in (result, result.alternative or result)]


if __name__ == "__main__":
    source = Random(0)
    tables = [natural(*shape, source) for shape in product(NATURAL, [200, 400, 800], [0, 0.1])]
    tables += [copied(*shape, source) for shape in product(COPIES, ORIGINALS, [60, 200])]
    found = [misses(*pair) for pair in tables]
    either, leading = (sum(pick(pair) <= 0.1 for pair in found) for pick in (min, lambda p: p[0]))
    print(f"Of {len(found)} tables, a score is within 0.1 for {either}; the leader for {leading}.")
