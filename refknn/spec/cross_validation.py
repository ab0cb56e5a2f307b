"""Cross-validation: learn from some rows, count the mistakes on the others, and take turns.

A model's error on its own training rows flatters it: 1-NN makes none. So k is chosen by the error
on rows that were held out. `k_fold`, `hold_out` and `leave_one_out` choose those rows.

>>> from refknn.spec import distances, knn
>>> def one_nn(points, labels, query):
...     return knn.classify(points, labels, query, 1, distances.lp(2))
>>> error(one_nn, [[0], [1], [2], [8], [9]], ["a", "a", "b", "b", "b"], leave_one_out(5))
Fraction(1, 5)
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from refknn.spec.knn import Labels
from refknn.spec.linear_scan import Points

Split = tuple[Sequence[int], Sequence[int]]  # the training rows and the test rows
Splits = Sequence[Split]
Parts = tuple[list[int], list[int], list[int]]  # the training, validation and test rows
Deck = list[list[int]]  # groups of rows, each of which stays on one side of a split
Keys = Labels | None  # a class, or a group's name, for each row
Random = Callable[[], float]
Predict = Callable[[Points, Labels, Any], Any]  # of (points, labels, query)
Loss = Callable[[Labels, Labels], Fraction]  # of (truth, predictions)


def zero_one_loss(truth: Labels, predictions: Labels) -> Fraction:
    """The fraction of the predictions that are wrong."""
    return Fraction(sum(1 for a, b in zip(truth, predictions) if a != b), len(truth))


def squared_error(truth: Labels, predictions: Labels) -> Fraction:
    """The mean squared error, which is the loss for regression."""
    total = sum((Fraction(a) - Fraction(b)) ** 2 for a, b in zip(truth, predictions))
    return Fraction(total, len(truth))


def error(
    predict: Predict, points: Points, labels: Labels, splits: Splits, loss: Loss = zero_one_loss
) -> Fraction:
    """The loss over the test rows of all the splits together. `predict` sees only training rows."""
    truth, predictions = [], []
    for train, test in splits:
        known_points, known_labels = [points[i] for i in train], [labels[i] for i in train]
        truth += [labels[i] for i in test]
        predictions += [predict(known_points, known_labels, points[i]) for i in test]
    return loss(truth, predictions)


def best_k(errors: Mapping[int, Fraction]) -> int:
    """The k with the least error. A tie goes to the smaller k."""
    return min(errors, key=lambda k: (errors[k], k))


def k_fold(
    n: int, count: int, random: Random, labels: Keys = None, groups: Keys = None
) -> list[Split]:
    """`count` splits that test each of n rows once. To repeat them, go on with the same `random`.

    The rows are shuffled like a deck of cards, sorted by class, and dealt to the folds. So each
    fold gets its share of every class in `labels`. Rows with equal `groups` are dealt as one card.
    Here the deck is rows 2, 0 (class "b") and 3, 1, 4 (class "a"), which go to the folds in turn.

    >>> k_fold(5, 2, iter([0.9, 0.5, 0.1, 0.3, 0.7]).__next__, ["b", "a", "b", "a", "a"])
    [([0, 1], [2, 3, 4]), ([2, 3, 4], [0, 1])]
    """
    deck = shuffled_deck(n, random, labels, groups)
    return [split(n, test) for test in deal(deck, count, [0] * n if labels is None else labels)]


def hold_out(
    n: int, validation: Any, test: Any, random: Random, labels: Keys = None, groups: Keys = None
) -> Parts:
    """(train, validation, test). The last two take these fractions of the groups, in that order.

    Each takes groups at even steps through what is left of the deck, so it has its share of every
    class. Its size is the exact product, rounded half to even.
    """
    deck = shuffled_deck(n, random, labels, groups)
    parts = []
    for size in [round(len(deck) * Fraction(fraction)) for fraction in (validation, test)]:
        taken = {(2 * i + 1) * len(deck) // (2 * size) for i in range(size)}
        parts.append(sorted(row for position in taken for row in deck[position]))
        deck = [group for position, group in enumerate(deck) if position not in taken]
    return sorted(row for group in deck for row in group), parts[0], parts[1]


def leave_one_out(n: int) -> list[Split]:
    """One split for each of n rows, which tests that row alone."""
    return [split(n, [row]) for row in range(n)]


def split(n: int, test: Sequence[int]) -> Split:
    """The split that trains on all the other rows, in their order."""
    return sorted(set(range(n)) - set(test)), test


def shuffled_deck(n: int, random: Random, labels: Keys, groups: Keys) -> Deck:
    """The groups of rows, sorted by class and then by a random number. By default a row is a group.

    The groups draw one number each, in order of their first rows, which also settles equal numbers.
    Classes go in order of first appearance. A group that mixes classes counts as the one that is
    rarest in the table, or of equally rare ones, as the first in the group.
    """
    members: dict[Any, list[int]] = {}
    for row, name in enumerate(range(n) if groups is None else groups):
        members.setdefault(name, []).append(row)
    deck = sorted(members.values(), key=lambda _: random())
    if labels is None:
        return deck
    sizes = Counter(labels)
    rank = {label: i for i, label in enumerate(sizes)}
    class_size = [sizes[label] for label in labels]
    return sorted(deck, key=lambda rows: rank[labels[min(rows, key=class_size.__getitem__)]])


def deal(deck: Deck, count: int, labels: Labels) -> list[list[int]]:
    """The rows of each fold, in rising order. Single rows simply go to folds 0, 1, 2... in turn.

    Each group in turn goes to the least crowded fold, and of equals to the lowest. The deck is then
    gone through again until nothing moves: each group is taken out and dealt anew, but on a tie it
    stays where it was. That ends, since every move makes the folds more even.

    To find the least crowded fold, first count how many of the group's classes each fold has. On a
    tie, sum over those classes (fraction of the class in the fold) * (fraction in the group). On a
    further tie, count the fold's rows. Without labels, that all comes to the fewest rows.
    """
    sizes = Counter(labels)
    common = math.lcm(*sizes.values())  # A common denominator makes those fractions whole.
    weight = {label: (common // size) ** 2 for label, size in sizes.items()}

    def crowding(fold: Counter[Any], group: Counter[Any]) -> tuple[int, int, int]:
        overlaps = [fold[label] * group[label] * weight[label] for label in group if fold[label]]
        return len(overlaps), sum(overlaps), fold.total()

    groups = [Counter(labels[row] for row in rows) for rows in deck]  # their rows of each class
    folds = [Counter[Any]() for _ in range(count)]
    homes: dict[int, int] = {}  # each group's fold
    before = None
    while homes != before:
        before = dict(homes)
        for i, group in enumerate(groups):
            if i in homes:
                folds[homes[i]].subtract(group)
            costs = [(crowding(fold, group), f != homes.get(i)) for f, fold in enumerate(folds)]
            homes[i] = costs.index(min(costs))
            folds[homes[i]].update(group)
    return [sorted(row for i in homes if homes[i] == f for row in deck[i]) for f in range(count)]
