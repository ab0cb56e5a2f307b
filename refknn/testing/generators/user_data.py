"""Points and queries that are drawn from the user's own vectors."""

from collections.abc import Sequence
from typing import Any

from refknn.files import VectorFile
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_points
from refknn.testing.claims import Claim
from refknn.testing.generators.distributions import Drawn, Sampler
from refknn.testing.generators.ranges import FloatRows, floats_of, values_in
from refknn.testing.generators.recipes import Recipe

# Unless `max_points` is stated, a case holds no more than this. A run then takes under a minute.
MOST_VALUES = 6_000_000
MOST_POINTS = 50_000

_SAMPLE = 200  # rows that are checked at once, in a file or an array too large to read whole
_SIZES = (  # points, queries and k of the smaller cases
    *((1, 2, 1), (2, 2, 2), (5, 4, 2), (9, 4, 1), (12, 4, 12), (20, 6, 5), (70, 8, 33)),
    *((130, 8, 100), (300, 20, 1), (600, 20, 10), (1100, 20, 50), (2500, 20, 5)),
)


class Data:
    """The user's vectors. A large file or array is read only where rows are drawn from it."""

    def __init__(self, source: Any) -> None:
        is_array = hasattr(source, "__array_interface__") and source.ndim == 2 and source.size
        if not (is_array or isinstance(source, VectorFile)):
            source = as_points(source, "data")
        self._source, self.count = source, len(source)
        self.dimension = len(self._read(0, 1)[0])
        self.default_size = min(MOST_POINTS, max(100, MOST_VALUES // self.dimension))
        self._whole: FloatRows = ()
        if isinstance(source, list) or self.count <= self.default_size:
            self._whole = self._read(0, self.count)
        known = self._whole or self.rows(range(0, self.count, 1 + self.count // _SAMPLE))
        self.extremes = extremes_of(known)

    def _read(self, start: int, stop: int) -> FloatRows:
        source = self._source
        rows = source.rows(start, stop) if isinstance(source, VectorFile) else source[start:stop]
        points: Any = rows if isinstance(source, list) else as_points(rows, "data", first_row=start)
        return list(points)

    def rows(self, indices: Sequence[int]) -> FloatRows:
        """The rows at these places."""
        return [self._whole[i] if self._whole else self._read(i, i + 1)[0] for i in indices]

    def recipe(self, most_points: int) -> Recipe:
        """The recipe, in shapes from one point up to this many."""
        leaving_queries = min(most_points, self.count - min(50, self.count // 10))
        sizes = [size for size in _SIZES if size[0] < leaving_queries]
        sizes += [(leaving_queries, 100, 10), (leaving_queries, 20, 100), (most_points, 20, 1)]
        shapes = " ".join(f"{n},{self.dimension},{queries},{k}" for n, queries, k in sizes)
        return Recipe("data", "a mistake that shows on your own vectors", self._drawn, shapes)

    def _drawn(self, draw: Sampler) -> Drawn:
        """Every other query is held out from the points, if rows remain. The rest are points."""
        size, wanted = min(self.count, draw.shape.points), draw.shape.queries
        held_out = min((wanted + 1) // 2, self.count - size)
        rows = self.rows(_distinct(draw, size + held_out, self.count))
        points, queries = rows[:size], draw.choices(rows[:size], wanted)
        queries[: 2 * held_out : 2] = rows[size:]
        return points, queries


def as_data(data: Any) -> Data | None:
    """What was given as `data=`: an array, a list, a data frame, an opened vector file or None.

    >>> as_data([[1, 2], [3, 4], [5, 6]]).dimension
    2
    """
    return data if data is None or isinstance(data, Data) else Data(data)


def extremes_of(rows: FloatRows) -> list[float]:
    """The values that are hardest to store: the least, the greatest, and one that is not whole."""
    fractional = next((x for x in values_in(rows) if x % 1), rows[0][0])
    return [min(values_in(rows)), max(values_in(rows)), fractional]


def check_storable(values: Sequence[float], claim: Claim) -> None:
    """Refuse values that the claimed types could hold only by changing them beyond rounding."""
    whole, largest = claim.stored_range, floats_of(claim).largest
    for x in values:
        if whole and (x % 1 or not whole[0] <= x <= whole[-1]):
            limit = f"{claim.storage} holds only whole numbers from {whole[0]} to {whole[-1]}"
        elif abs(x) > largest:
            limit = f"the claimed types hold only values from {-largest:g} to {largest:g}"
        else:
            continue
        raise InvalidValue(Option("data"), f" has the value {x}, but {limit}", value=x)


def _distinct(draw: Sampler, wanted: int, count: int) -> list[int]:
    """Distinct numbers below `count`: the start of a Fisher-Yates shuffle, kept in a dict."""
    swapped: dict[int, int] = {}
    for i in range(wanted):
        j = i + draw.below(count - i)
        swapped[i], swapped[j] = swapped.get(j, j), swapped.get(i, i)
    return [swapped[i] for i in range(wanted)]
