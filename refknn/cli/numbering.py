"""What the command's files call the points: their indices from 0 or 1, or the ids in a file."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from refknn.cli.inputs import Inputs
from refknn.cli.options import source
from refknn.files.results import read_results
from refknn.inputs.errors import InvalidValue

PADDING = -1


def add_numbering(parser: ArgumentParser) -> None:
    """The files that name the points and that limit the search."""
    add = parser.add_argument
    add("--ids", type=source, metavar="FILE", help="an integer for each point, used as its index")
    about = "the only points to consider: a row of indices for each query, or one row for all"
    add("--among", type=source, metavar="FILE", help=about)


class Numbering:
    """The number of each point, in `numbers`, and the means to read files of such numbers."""

    def __init__(self, options: Namespace, inputs: Inputs, points: int, queries: int) -> None:
        self._options, self._inputs, self._queries = options, inputs, queries
        self._base = getattr(options, "index_base", 0)
        self.numbers: Sequence[int] = range(self._base, self._base + points)
        if options.ids:
            if self._base:
                raise InvalidValue("--ids and --index-base both number the points; give only one")
            self.numbers = self._ids(options.ids, points)

    def among(self, *, as_indices: bool = False) -> list[list[int]] | None:
        """For each query, the points that --among allows, as `rows` gives them or by index."""
        if not self._options.among:
            return None
        rows = self.rows(self._options.among, may_be_one=True)
        if as_indices and self._options.ids:
            index_of = {number: index for index, number in enumerate(self.numbers)}
            rows = [[index_of[n] for n in row if n in index_of] for row in rows]
        return rows * self._queries if len(rows) == 1 else rows

    def rows(self, name: str, *, may_be_one: bool = False) -> list[list[int]]:
        """The file's row for each query, without padding: ids, or else indices from 0."""
        rows = self._integers(name, self._queries)
        if len(rows) != self._queries and not (may_be_one and len(rows) == 1):
            needed = "one for each, or one for all" if may_be_one else "one for each"
            raise InvalidValue(
                f"{name} has {len(rows)} rows for {self._queries} queries; give {needed}"
            )
        for i, row in enumerate(rows):
            if len(set(row)) < len(row):
                raise InvalidValue(
                    f"{name}: row {i} repeats a number; it must list points, not be a mask"
                )
            if not self._options.ids and (odd := [n for n in row if n not in self.numbers]):
                legal = f"from {self.numbers[0]} to {self.numbers[-1]}"
                raise InvalidValue(f"{name}: row {i} has {odd[0]}, which is not an index {legal}")
        return [[n - self._base for n in row] for row in rows]

    def _ids(self, name: str, points: int) -> list[int]:
        rows = self._integers(name, points)
        ids = [n for row in rows for n in row]
        if len(rows) not in (1, points) or not len(ids) == len(set(ids)) == points:
            raise InvalidValue(
                f"{name} must be a column of {points} different ids, one for each point, and "
                f"none {PADDING}; it has {len(ids)}, of which {len(set(ids))} differ"
            )
        return ids

    def _integers(self, name: str, count: int) -> list[list[int]]:
        rows = self._inputs.read(read_results, name, queries=count).rows
        rows = [[n for n in row if n == n and n != PADDING] for row in rows]
        if odd := [n for row in rows for n in row if type(n) is float and not n.is_integer()]:
            raise InvalidValue(f"{name} has {odd[0]}, which is not an integer")
        return [list(map(int, row)) for row in rows]
