"""Scores of predictions. Each is computed exactly and rounded once."""

import statistics
from collections import Counter
from fractions import Fraction
from typing import Any

from refknn.exact.denominators import as_numerators
from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue, Option, shown
from refknn.inputs.labels import as_labels, as_targets
from refknn.inputs.points import as_points, non_empty
from refknn.spec import cross_validation as spec
from refknn.spec.knn import classes_of


def accuracy(truth: Any, predictions: Any) -> float:
    """The fraction of predictions that are right.

    >>> accuracy(["a", "b", "b", "b"], ["a", "b", "b", "a"])
    0.75
    """
    return rounded(1 - spec.zero_one_loss(*_checked(truth, predictions)))


def zero_one_loss(truth: Any, predictions: Any) -> float:
    """The fraction of predictions that are wrong."""
    return rounded(spec.zero_one_loss(*_checked(truth, predictions)))


def confusion_matrix(truth: Any, predictions: Any) -> dict[Any, dict[Any, int]]:
    """matrix[true][predicted] counts the rows with those labels.

    >>> confusion_matrix(["a", "b", "b"], ["a", "b", "a"])
    {'a': {'a': 1, 'b': 0}, 'b': {'a': 1, 'b': 1}}
    """
    truth, predictions = _checked(truth, predictions)
    counts, classes = Counter(zip(truth, predictions)), classes_of(truth + predictions)
    return {true: {other: counts[true, other] for other in classes} for true in classes}


def cohen_kappa(truth: Any, predictions: Any) -> float:
    """Agreement beyond chance, as a fraction of the most possible; 1 if there is only one label."""
    truth, predictions = _checked(truth, predictions)
    matches = sum(map(Counter(predictions).__getitem__, truth))  # of any truth and any prediction
    loss_by_chance = 1 - Fraction(matches, len(truth) ** 2)
    loss = spec.zero_one_loss(truth, predictions)
    return rounded(1 - loss / loss_by_chance) if loss_by_chance else 1.0


def brier_score(truth: Any, probabilities: Any, classes: Any) -> float:
    """The mean, over rows, of the squared errors of all the classes' probabilities: 0 to 2.

    >>> brier_score(["a"], [[0.75, 0.25]], classes=["a", "b"])
    0.125
    """
    classes = as_labels(classes, "classes")
    if not 0 < len(classes) == len(set(classes)):
        raise InvalidValue.of("classes", classes, "it must name each column once")
    rows = as_points(probabilities, "probabilities", len(classes))
    truth, _ = _checked(truth, rows, "probabilities")
    # A model may lack a label, and a sample may lack a class. Both at once suggest a misspelling.
    unnamed = [label for label in truth if label not in classes]
    if unnamed and (unused := set(classes).difference(truth)):
        problem = (
            f" has {shown(min(unused, key=classes.index))}, which matches no label, and "
            f"lacks the label {shown(unnamed[0])}; name the columns as the labels are named, and "
            "give a label that the model never saw a column of zeros"
        )
        raise InvalidValue(Option("classes"), problem, value=classes)
    total = Fraction(0)
    for i, (true, row) in enumerate(zip(truth, rows)):
        if min(row) < 0 or max(row) > 1:
            raise InvalidValue.of(f"probabilities[{i}]", row, "each must be from 0 to 1")
        said = {label: Fraction(value) for label, value in zip(classes, row) if value}
        total += (1 - said.pop(true, 0)) ** 2 + sum(other**2 for other in said.values())
    return rounded(total / len(rows))


def squared_error(truth: Any, predictions: Any) -> float:
    """The mean squared error."""
    return rounded(exact_squared_error(truth, predictions))


def exact_squared_error(truth: Any, predictions: Any) -> Fraction:
    """`spec.cross_validation.squared_error`, in integers over one denominator."""
    true, said = _checked(truth, predictions)
    true, said = as_targets(true, "truth"), as_targets(said, "predictions")
    numbers, unit = as_numerators(true + said)
    total = sum((a - b) ** 2 for a, b in zip(numbers, numbers[len(true) :]))
    return Fraction(total, len(true) * unit**2)


def r_squared(truth: Any, predictions: Any) -> float:
    """The fraction of the variance explained. For a constant truth, 1 if exact and else 0."""
    targets = as_targets(truth, "truth")
    error = exact_squared_error(targets, predictions)
    variance = statistics.pvariance([Fraction(target) for target in targets])
    return rounded(1 - error / variance) if variance else float(error == 0)


def _checked(truth: Any, predictions: Any, name: str = "predictions") -> tuple[list[Any], ...]:
    true = non_empty(as_labels(truth, "truth"), "truth", "row")
    return true, as_labels(predictions, name, len(true))
