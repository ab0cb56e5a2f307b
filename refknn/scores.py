"""Scores of predictions. Each is computed exactly and rounded once."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from refknn.exact.roots import nearest_float
from refknn.labels import as_labels, as_targets, classes_of
from refknn.points import as_points, shown


def accuracy(truth: Any, predictions: Any) -> float:
    """The share of predictions that are right.

    >>> accuracy(["a", "b", "b", "b"], ["a", "b", "b", "a"])
    0.75
    """
    pairs = _pairs(truth, predictions)
    return sum(bool(true == predicted) for true, predicted in pairs) / len(pairs)


def zero_one_loss(truth: Any, predictions: Any) -> float:
    """The share of predictions that are wrong."""
    pairs = _pairs(truth, predictions)
    return sum(bool(true != predicted) for true, predicted in pairs) / len(pairs)


def confusion_matrix(truth: Any, predictions: Any) -> dict[Any, dict[Any, int]]:
    """matrix[true][predicted] counts the rows with those labels.

    >>> confusion_matrix(["a", "b", "b"], ["a", "b", "a"])
    {'a': {'a': 1, 'b': 0}, 'b': {'a': 1, 'b': 1}}
    """
    counts = Counter(_pairs(truth, predictions))
    classes = classes_of([label for labels in zip(*counts) for label in labels])
    return {true: {other: counts[true, other] for other in classes} for true in classes}


def cohen_kappa(truth: Any, predictions: Any) -> float:
    """Agreement beyond chance, as a share of the most possible; 1 if there is only one label."""
    pairs = _pairs(truth, predictions)
    true_counts, predicted_counts = map(Counter, zip(*pairs))
    n, agreed = len(pairs), sum(bool(true == predicted) for true, predicted in pairs)
    by_chance = sum(count * predicted_counts[label] for label, count in true_counts.items())
    return (n * agreed - by_chance) / (n * n - by_chance) if by_chance < n * n else 1.0


def brier_score(truth: Any, probabilities: Any, classes: Any) -> float:
    """The mean, over rows, of the squared errors of all the classes' probabilities: 0 to 2.

    >>> brier_score(["a"], [[0.75, 0.25]], classes=["a", "b"])
    0.125
    """
    classes = as_labels(classes, "classes")
    if not 0 < len(classes) == len(set(classes)):
        raise ValueError(f"classes is {shown(classes)}; it must name each column once")
    rows = as_points(probabilities, "probabilities", len(classes))
    total = Fraction(0)
    for i, (true, row) in enumerate(_pairs(truth, rows, "probabilities")):
        if min(row) < 0 or max(row) > 1:
            raise ValueError(f"probabilities[{i}] is {shown(row)}; each must be from 0 to 1")
        shares = dict(zip(classes, map(Fraction, row)))
        total += (1 - shares.pop(true, 0)) ** 2 + sum(share**2 for share in shares.values())
    return rounded(total / len(rows))


def squared_error(truth: Any, predictions: Any) -> float:
    """The mean squared error."""
    return rounded(exact_squared_error(truth, predictions))


def exact_squared_error(truth: Any, predictions: Any) -> Fraction:
    """The mean squared error before rounding."""
    pairs = _pairs(as_targets(truth, "truth"), as_targets(predictions, "predictions"))
    return Fraction(sum((true - predicted) ** 2 for true, predicted in pairs), len(pairs))


def r_squared(truth: Any, predictions: Any) -> float:
    """The share of the variance that is explained. For a constant truth, 1 if exact and else 0."""
    targets = as_targets(truth, "truth")
    error = exact_squared_error(targets, predictions)
    mean = Fraction(sum(targets), len(targets))
    variance = Fraction(sum((target - mean) ** 2 for target in targets), len(targets))
    return rounded(1 - error / variance) if variance else float(error == 0)


def _pairs(truth: Any, predictions: Any, name: str = "predictions") -> Sequence[tuple[Any, Any]]:
    true = as_labels(truth, "truth")
    if not true:
        raise ValueError("truth is empty; a score needs at least one row")
    return list(zip(true, as_labels(predictions, name, len(true))))


def rounded(value: Fraction) -> float:
    """The nearest float."""
    return nearest_float(value.numerator, value.denominator)
