"""Legal labels, targets and weights."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Coordinate, as_coordinate, as_fraction, as_sequence
from refknn.spec.knn import Weights, weights_of

_LARGEST = int(math.nextafter(math.inf, 0))
_LEGAL = "a label must be hashable, not missing"


def as_labels(labels: Any, name: str, count: int | None = None) -> list[Any]:
    """One label for each of `count` rows. A label is hashable and equal to itself."""
    values = list(as_sequence(labels, name, "labels", count))
    if hasattr(labels, "recordmask"):  # a masked array, whose gaps have become the label None
        values = [math.nan if label is None else label for label in values]
    if count not in (None, len(values)):
        problem = f" has {len(values)} labels for {count} rows; each row needs one"
        raise InvalidValue(Option(name), problem, value=labels)
    kinds = set(map(type, values))
    if kinds <= {int, bool, str} or (kinds == {float} and not any(map(math.isnan, values))):
        return values
    values = list(map(_unwrapped, values))
    for i, label in enumerate(values):
        if not is_label(label):
            raise InvalidValue.of(f"{name}[{i}]", label, _LEGAL)
    return values


def as_training_labels(y: Any, count: int) -> list[Any]:
    """Labels to learn from. None is refused too, since it is how a data frame gives a null."""
    labels = as_labels(y, "y", count)
    for i, label in enumerate(labels):
        if label is None:
            raise InvalidValue.of(f"y[{i}]", label, _LEGAL)
    return labels


def _unwrapped(label: Any) -> Any:
    """The value in an Arrow scalar, or in an array or a tensor that has no dimensions."""
    if hasattr(label, "as_py"):
        return label.as_py()
    is_array = getattr(label, "ndim", 1) == 0 and hasattr(label, "__len__")  # not a NumPy scalar
    return label.tolist() if is_array else label


def is_label(value: Any) -> bool:
    """Whether a value is hashable and equal to itself. A tensor's hash is only its address."""
    with suppress(TypeError):  # from hash, or from the truth of pandas' NA
        hash(value)
        return getattr(value, "ndim", 0) == 0 and bool(value == value)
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
            raise InvalidValue.of(f"{name}[{i}]", target, "it must be within the float range")
    return exact


def checked_weights(distances: Sequence[float], weights: Weights) -> Sequence[int | Fraction]:
    """The spec's `weights_of`, with a caller's function held to what it may return."""
    if not callable(weights):
        return weights_of(distances, weights)
    found = weights_of(distances, lambda d: as_fraction(weights(d), f"weights({d})"))
    if min(found) < 0 or max(found) == 0:
        problem = (
            f" gives {[rounded(weight) for weight in found]} for the distances {distances}; "
            "none may be negative, and one must be positive"
        )
        raise InvalidValue(Option("weights"), problem, value=weights)
    return found
