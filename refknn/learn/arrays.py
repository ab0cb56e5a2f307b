"""Arrays out for those who put arrays in. NumPy is then loaded already, so we never import it."""

import sys
from collections.abc import Sequence
from typing import Any


def is_array_like(X: Any) -> bool:
    """Whether this is an array or a data frame."""
    return hasattr(X, "__array__") and "numpy" in sys.modules


def as_output(values: list[Any], is_array: bool, *width: int) -> Any:
    """The values as they are, or as an array, which has its width even if it has no rows."""
    return sys.modules["numpy"].array(values).reshape(len(values), *width) if is_array else values


def label_array(labels: Sequence[Any]) -> Any:
    """An array of the labels: of objects, unless NumPy's own type for them changes nothing."""
    numpy = sys.modules["numpy"]
    if all(map(numpy.isscalar, labels)) and numpy.array(labels).tolist() == labels:
        return numpy.array(labels)
    return object_array(labels)


def object_array(values: Sequence[Any]) -> Any:
    """A flat array of the values themselves, or a list of them if NumPy is not loaded."""
    numpy = sys.modules.get("numpy")
    return numpy.fromiter(values, dtype=object, count=len(values)) if numpy else list(values)
