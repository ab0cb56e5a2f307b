"""Legal labels, targets and weights."""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from refknn.inputs.errors import shown
from refknn.inputs.points import Coordinate, as_coordinate, as_fraction, as_sequence
from refknn.spec.knn import Weights, weights_of


def as_labels(labels: Any, name: str, count: int | None = None) -> list[Any]:
    """One label for each of `count` rows. A label is hashable and equal to itself."""
    values = list(as_sequence(labels, name, "labels"))
    if hasattr(labels, "recordmask"):  # a masked array, whose gaps have become the label None
        values = [math.nan if label is None else label for label in values]
    if count not in (None, len(values)):
        raise ValueError(f"{name} has {len(values)} labels for {count} rows; each row needs one")
    if set(map(type, values)) <= {int, str}:
        return values
    for i, label in enumerate(values):
        if not is_label(label):
            raise ValueError(
                f"{name}[{i}] is {shown(label)}; a label must be hashable, not missing"
            )
    return values


def is_label(value: Any) -> bool:
    """Whether a value is hashable and equal to itself."""
    with suppress(TypeError):  # from hash, or from the truth of pandas' NA
        hash(value)
        return bool(value == value)
    return False


def as_targets(targets: Any, name: str, count: int | None = None) -> list[Coordinate]:
    """The exact values of numeric labels within the float range."""
    values = as_labels(targets, name, count)
    if set(map(type, values)) == {float} and all(map(math.isfinite, values)):
        return values
    exact: list[Any] = []
    for i, target in enumerate(values):
        exact.append(as_coordinate(target, f"{name}[{i}]"))
        if abs(exact[-1]) > _LARGEST:
            raise ValueError(f"{name}[{i}] is {shown(target)}; it must be within the float range")
    return exact


_LARGEST = int(math.nextafter(math.inf, 0))


def classes_of(labels: Sequence[Hashable]) -> list[Any]:
    """The distinct labels: sorted, or in order of first appearance if they cannot be."""
    classes: list[Any] = list(dict.fromkeys(labels))
    with suppress(TypeError):
        ordered = sorted(classes)
        if all(a < b for a, b in pairwise(ordered)):  # sets "sort" without having an order
            return ordered
    return classes


def checked_weights(distances: Sequence[float], weights: Weights) -> Sequence[int | Fraction]:
    """The spec's `weights_of`, with a caller's function held to what it may return."""
    if not callable(weights):
        return weights_of(distances, weights)
    found = weights_of(distances, lambda d: as_fraction(weights(d), f"weights({d})"))
    if min(found) < 0 or max(found) == 0:
        raise ValueError(
            f"weights gives {[float(weight) for weight in found]} for the distances "
            f"{distances}; none may be negative, and one must be positive"
        )
    return found
