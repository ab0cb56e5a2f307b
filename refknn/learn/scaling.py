"""Feature scaling: the float (x - centre) / spread, learnt from the training part alone."""

import math
from collections.abc import Sequence
from typing import Any

from refknn.exact.denominators import scaled
from refknn.exact.roots import nearest_float, nearest_root
from refknn.inputs.points import Coordinate, Points, as_choice


def centre_and_spread(column: Sequence[Coordinate], scale: str) -> tuple[float, float]:
    """The mean and population deviation, or the minimum and range, each correctly rounded.

    >>> centre_and_spread([1, 5], "standard"), centre_and_spread([3, 3], "minmax")
    ((3.0, 2.0), (3.0, 1.0))
    """
    values, unit = scaled(column)
    if scale == "minmax":
        centre, spread = min(values), max(values) - min(values)
        return _over(centre, unit), _over(spread, unit) or 1.0
    n, total = len(values), sum(values)
    variance = n * sum(value * value for value in values) - total * total
    deviation = nearest_root(variance.numerator, variance.denominator * (n * unit) ** 2, 2)
    return _over(total, n * unit), deviation or 1.0


def _over(value: Any, divisor: int) -> float:
    return nearest_float(value.numerator, value.denominator * divisor)


class Scaler:
    """Scales points by the columns of some training points. With scale None it changes nothing."""

    def __init__(self, training: Points, scale: str | None) -> None:
        as_choice(scale, "scale", None, "standard", "minmax")
        self._columns = [centre_and_spread(c, scale) for c in zip(*training)] if scale else []
        for axis, column in enumerate(self._columns):
            if not all(map(math.isfinite, column)):
                raise ValueError(f"column {axis} of X is past the float range; it cannot be scaled")

    def __call__(self, points: Points) -> Points:
        if not self._columns:
            return points
        columns = [
            [(_as_float(x) - centre) / spread for x in column]
            for column, (centre, spread) in zip(zip(*points), self._columns)
        ]
        for axis, column in enumerate(columns):
            if not all(finite := list(map(math.isfinite, column))):
                row = finite.index(False)
                raise ValueError(f"X[{row}][{axis}] is past the float range once scaled")
        return Points(zip(*columns))


def _as_float(x: Coordinate) -> float:
    return x if isinstance(x, (float, int)) else _over(x, 1)
