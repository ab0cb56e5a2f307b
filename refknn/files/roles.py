"""Refusals of columns that seem to be in the wrong role, such as an ID among the coordinates.

Each refusal names the options that settle the doubt, and giving any of them lifts it.
"""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

from refknn.files.cells import Number, is_integer, is_text_column, plain_column
from refknn.files.columns import Table
from refknn.files.grid import Grid
from refknn.inputs.errors import InvalidValue, Message, Option

# Each pattern is matched against the whole of a name. So a refractive index is a measurement.
_ID_NAME = (
    r"(.* )?(id|uuid|guid|identifier)( (no|nr|num|number|code))?|unnamed \d+|index|idx"
    r"|(row|record|serial|sample|case|patient|customer) ?(id|no|nr|num|number|index|names?)"
    r"|row|userid|sample code number"
)
_LABEL_NAME = (
    r"((.* )?(labels?|class|classes|category)|targets?|species|cluster|outcome|y true)"
    r"( (no|nr|num|number|code|name|index|idx|encoded))?"
)
_NOT_A_NEIGHBOUR_NAME = r"(q|query)( ?(id|idx|index|no))?|dist|distances?|scores?|similarity|rank"
# A shorter run of consecutive integers, in order or shuffled, may arise by chance.
_LEAST_COUNTER, _LEAST_SHUFFLED_COUNTER = 5, 20
_ID_SPREAD = 100  # how many times wider than every coordinate a column of IDs is
_ENOUGH_ROWS = 20  # with fewer, any feature may look like an ID
_FEW_CLASSES, _MANY_CLASSES = 10, 20
_CHANCE = 0.001  # of a feature matching the classes by accident


def refuse_column(grid: Grid, j: int, sign: str | None) -> None:
    """Refuse a column that shows a sign of not being a coordinate, unless the caller keeps it."""
    if sign and j not in grid.kept:
        advice = Message(f"this column {sign}; leave it out with ", grid.ignoring(j))
        if not is_text_column(grid.columns[j]):
            advice = Message(advice, " or, if it is a coordinate, pass ", grid.keeping(j))
        raise grid.error(0, j, advice)


def refuse_ids(grid: Grid, columns: list[int], may_count: bool = False) -> None:
    """Refuse a column of IDs, or any other column that stands beside a column of vectors."""
    vectors = next(filter(grid.holds_vectors, columns), None)
    beside = None if vectors is None else f"stands beside the whole vectors in column {vectors}"
    for j in columns:
        if j != vectors and grid.width > 1:  # a lone 0, 1, 2, ... is points on a line
            sign = id_name_sign(grid, j) if may_count else id_sign(grid, j)
            refuse_column(grid, j, sign or beside)


def id_name_sign(grid: Grid, j: int) -> str | None:
    """Why the name of a column suggests IDs, if it does."""
    if grid.header and j == 0 and not grid.header[j]:
        return "has no name, like R's row names or pandas' index"
    return "is named like an ID" if grid.header and _is_named(grid.header[j], _ID_NAME) else None


def id_sign(grid: Grid, j: int) -> str | None:
    """Why the name or the cells of a column suggest IDs, if either does."""
    return id_name_sign(grid, j) or ("counts the rows" if _is_counter(grid.columns[j]) else None)


def refuse_labels(grid: Grid, columns: list[int]) -> None:
    """Refuse a column of points or queries that is named like a label."""
    for j in columns if grid.header and grid.width > 1 else []:
        if _is_named(grid.name(j), _LABEL_NAME) and not grid.holds_vectors(j):
            refuse_column(grid, j, "is named like a label")


def refuse_unnamed_ids(grid: Grid, points: list[list[Number]]) -> None:
    """Refuse a first column of distinct whole numbers that would decide every distance."""
    first = [point[0] for point in points]
    may_be_ids = not grid.header and grid.offered[0] == 0 and not grid.holds_vectors(0)
    if may_be_ids and _are_whole(first) and len(set(first)) == len(first) > 2:
        spread, *others = map(_deviation, zip(*points))
        if spread > _ID_SPREAD * max(others, default=0) > 0:
            sign = "looks like IDs: distinct whole numbers, far more spread out than the others"
            refuse_column(grid, 0, sign)


def check_indices(path: str, names: Sequence[str], rows: list[list[Number]], queries: int) -> None:
    """Refuse distances, or a list of (query, neighbour) pairs, in place of a table of indices."""
    first, step = [row[:1] for row in rows], len(rows) // queries
    fractional = sum(not _are_whole([x for x in row if abs(x) < math.inf]) for row in rows)
    if named := [name for name in names if _is_named(name, _NOT_A_NEIGHBOUR_NAME)]:
        cause = f"it has a column named {named[0]!r}"
    elif fractional > max(1, len(rows) / 2):  # a single fraction is a fault in the answer
        cause = "most of its rows hold numbers that are not whole"
    elif min(queries, step, len(rows[0])) > 1 and any(
        first == [[base + i // step] for i in range(len(rows))] for base in (0, 1)
    ):
        cause = f"it has {step} rows for each query"
    else:
        return
    raise InvalidValue(
        f"{path} is not a table of indices, since {cause}. Save it with one row for each query and "
        "only the neighbours in it or, if it has those rows, name its other columns in ",
        Option("ignore"),
    )


def check_label(table: Table, is_named: bool, labelled_by: Callable[[str], Table]) -> None:
    """Refuse a label that is likely the wrong column, or a quantity that looks like classes.

    `labelled_by` reads the table again, with another column as its label.
    """
    counts, name, rows = Counter(table.labels), table.label_name, len(table.labels)
    is_numeric = not isinstance(table.labels[0], str)
    is_fractional = is_numeric and not _are_whole(counts)
    facts = f"the label, {name}, has {len(counts)} distinct values in {rows} rows"
    regress = Message(f"; if {name} is a quantity to predict, add ", Option("regression", True))
    if is_numeric and not is_named and (is_fractional or len(counts) > _FEW_CLASSES):
        for dropped in table.dropped_columns:
            try:
                other = labelled_by(dropped)
            except InvalidValue:
                continue
            if _are_classes(other.labels):
                facts += f", while {dropped}, which was dropped, looks like classes"
                raise InvalidValue(facts, _if_label(dropped, other.label_column), regress)
    relabel, is_likely = _other_label(table)
    if len(counts) == 1:
        raise InvalidValue(f"the label, {name}, is the same in every row", relabel)
    advice = [relabel, regress] if is_likely else [regress, relabel]
    facts += ", so it does not look like classes"
    if is_fractional:  # That is nothing odd in itself, so only a likelier label casts doubt on it.
        if is_likely and not is_named:
            raise InvalidValue(facts, *advice)
    elif len(counts) > max(5, rows / 2) or (is_numeric and _are_quantities(counts)):
        classify = "; if its values are classes after all, add ", Option("regression", False)
        raise InvalidValue(facts, *(advice if is_numeric else [relabel]), *classify)


def _if_label(name: str, position: int | None) -> Message:
    return Message(f"; if {name} is the label, add ", Option("label", position))


def _other_label(table: Table) -> tuple[Message, bool]:
    """The advice to name another label, and whether the first feature is very likely to be it."""
    columns, name = zip(*table.points), table.feature_names[0]
    if not _are_classes(next(columns)):
        return Message("; if the label is another column, name it with ", Option("label")), False
    is_alone = len(table.feature_names) > 1 and not any(map(_are_classes, columns))
    is_likely = is_alone and (not table.header or _is_named(name, f"y|{_LABEL_NAME}"))
    return _if_label(name, table.feature_columns[0]), is_likely


def check_features(table: Table, is_scaled: bool, is_regression: bool) -> None:
    """Refuse a feature that is likely an ID, or is the label under another name."""
    widest, _ = swamping(table)
    may_match = not is_regression and _chance_of_matching(table) < _CHANCE
    classes = len(set(table.labels))
    for axis, values in enumerate(zip(*table.points)):
        j, distinct = table.feature_columns[axis], len(set(values))
        if j in table.kept_columns:
            continue
        if may_match and distinct == classes == len(set(zip(values, table.labels))):
            sign = f"is the label under another name: it matches {table.label_name} one to one"
        elif axis == widest and _are_like_ids(table, j, values, is_scaled):
            sign = (
                f"looks like an ID: it has {distinct} different whole numbers in {len(values)} "
                "rows, far larger than the other features"
            )
        else:
            continue
        advice = "; add ", Option("ignore", j), ", or if it is a measurement, ", Option("keep", j)
        raise InvalidValue(f"{table.feature_names[axis]} {sign}", *advice)


def _chance_of_matching(table: Table) -> float:
    """At most the chance that some feature, if shuffled, would divide the rows as the labels do."""
    sizes = Counter(table.labels).values()
    # Such an order permutes the rows within each class, and the classes of one size.
    orders = sum(math.lgamma(n + 1) for n in [*sizes, *Counter(sizes).values()])
    return len(table.feature_names) * math.exp(orders - math.lgamma(len(table.labels) + 1))


def _are_like_ids(table: Table, j: int, values: Sequence[Number], is_scaled: bool) -> bool:
    """A name like an ID is refused earlier, so a named column must come first and be unscaled."""
    if len(values) < _ENOUGH_ROWS or len(set(values)) <= 0.8 * len(values):
        return False
    is_long = statistics.median_low(values) >= 10_000
    return _are_whole(values) and (j == 0 and not is_scaled if table.header else j == 0 or is_long)


def swamping(table: Table) -> tuple[int | None, float]:
    """The feature that dominates the distance, if any, and its fraction of the variance.

    It has most of the variance, and at least three times the others' median deviation.
    """
    every = map(_deviation, zip(*table.points))
    deviations = [(deviation, axis) for axis, deviation in enumerate(every) if deviation]
    if len(deviations) < 2:
        return None, 0.0
    widest, axis = max(deviations)
    others = [deviation / widest for deviation, other in deviations if other != axis]
    fraction = 1 / (1 + math.hypot(*others) ** 2)
    return axis if fraction > 1 / 2 and statistics.median(others) <= 1 / 3 else None, fraction


def _deviation(values: Sequence[Number]) -> float:
    """About the standard deviation, or 0 if the values are beyond the range of floats."""
    with suppress(OverflowError):
        if min(values) < max(values):
            means = [statistics.fmean(values)] * len(values)
            return math.dist(values, means) / math.sqrt(len(values))
    return 0.0


def _is_named(name: str, pattern: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", name))
    return any(re.fullmatch(pattern, text.lower()) for text in (" ".join(words), name))


def _are_whole(values: Iterable[Number]) -> bool:
    return all(isinstance(value, int) or value.is_integer() for value in values)


def _is_counter(cells: Sequence[str]) -> bool:
    start = cells[:100]  # most columns are ruled out by their first cells
    if len(cells) < _LEAST_COUNTER or len(set(start)) < len(start) or not is_integer(cells[0]):
        return False
    values = plain_column(cells)
    if not values or set(map(type, values)) != {int}:
        return False
    ordered = sorted(values) if len(values) >= _LEAST_SHUFFLED_COUNTER else values
    return all(b - a == 1 for a, b in pairwise(ordered))


def _are_classes(values: Sequence[Number | str]) -> bool:
    """Whether these are words or whole numbers, of which each comes up about five times or more."""
    numbers = {value for value in values if not isinstance(value, str)}
    is_few = 1 < len(set(values)) <= len(values) / 5 and len(numbers) <= _FEW_CLASSES
    return is_few and _are_whole(numbers)


def _are_quantities(counts: Counter[Number]) -> bool:
    """Many whole numbers are classes only if they count up from 0 or 1, and none is rare."""
    is_run = min(counts) in (0, 1) and max(counts) - min(counts) == len(counts) - 1
    return len(counts) > _MANY_CLASSES and not (is_run and min(counts.values()) > 2)
