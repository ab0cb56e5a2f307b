"""Cross-validation: learn from some rows, count the mistakes on the others, and take turns.

A model's error on its own training rows flatters it: 1-NN makes none. So k is chosen by the error
on rows that were held out. The `records` are like a deck of cards, which is `shuffled`,
`stratified` and dealt into `folds`. Each fold then gives one `split`.

>>> from refknn.spec import distances, knn
>>> def one_nn(points, labels, query):
...     return knn.classify(points, labels, query, 1, distances.lp(2))
>>> error(one_nn, [[0], [1], [2], [8], [9]], ["a", "a", "b", "b", "b"], leave_one_out(5))
Fraction(1, 5)
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from refknn.spec.knn import Labels
from refknn.spec.linear_scan import Points

Split = tuple[Sequence[int], Sequence[int]]  # the training rows and the test rows
Splits = Sequence[Split]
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


def leave_one_out(n: int) -> list[Split]:
    """One split for each of n rows, which tests that row alone."""
    return [split(n, [row]) for row in range(n)]


def split(n: int, test: Sequence[int]) -> Split:
    """The split that trains on all the other rows, in their order."""
    return sorted(set(range(n)) - set(test)), test


def records(points: Points, count: int) -> list[list[int]]:
    """The groups of rows that stay on one side of a split into `count` folds.

    A row whose copy is in training is looked up, not predicted, so equal rows stay together. But a
    table with few distinct rows must repeat them, and holding out every copy would hide its labels.
    """
    groups = grouped(map(tuple, points))
    has_few_distinct = len(groups) < max(50, len(points) / 10, count)
    return grouped(range(len(points))) if has_few_distinct else groups


def grouped(keys: Iterable[Any]) -> list[list[int]]:
    """The rows, in groups that have equal keys."""
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def folds(deck: list[list[int]], count: int) -> list[list[int]]:
    """The test rows of each fold. Groups are dealt largest first, each to the smallest fold."""
    tests: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(deck, key=len, reverse=True):
        min(tests, key=len).extend(group)
    return list(map(sorted, tests))


def shuffled(deck: Iterable[Any], random: Callable[[], float]) -> list[Any]:
    """The deck, sorted by a random number for each item."""
    return sorted(deck, key=lambda _: random())


def stratified(deck: list[list[int]], labels: Labels) -> list[list[int]]:
    """The deck with each class together, so that every fold is dealt its part of every class."""
    rank = {label: i for i, label in enumerate(dict.fromkeys(labels))}
    return sorted(deck, key=lambda group: rank[labels[group[0]]])
