"""Feature scaling by the spec's rule, with an error for whatever leaves the float range."""

import math

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import Points, as_choice, as_points
from refknn.spec import knn as spec

Scaling = list[tuple[float, float]]  # each column's centre and spread; empty for no scaling


def scaling_of(training: Points, scale: str | None) -> Scaling:
    """The scaling that these points teach."""
    as_choice(scale, "scale", None, "standard", "minmax")
    scaling = []
    for axis, column in enumerate(zip(*training) if scale else ()):
        try:
            scaling.append(spec.centre_and_spread(column, str(scale)))
        except OverflowError:
            problem = f" has column {axis} past the float range, so it cannot be scaled"
            raise InvalidValue(Option("X"), problem, value=column) from None
    return scaling


def scaled(points: Points, scaling: Scaling) -> Points:
    """The points as a model sees them."""
    if not scaling:
        return points
    columns = []
    for axis, (column, (centre, spread)) in enumerate(zip(zip(*points), scaling)):
        columns.append(spec.scaled(list(map(rounded, column)), centre, spread))
        if not all(finite := list(map(math.isfinite, columns[-1]))):
            row = finite.index(False)
            problem = " is past the float range once scaled"
            raise InvalidValue(Option(f"X[{row}][{axis}]"), problem, value=column[row])
    return as_points(zip(*columns), "X", len(scaling))
