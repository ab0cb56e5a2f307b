"""Tables that read cleanly, but whose columns `evaluate` would use in the wrong roles.

Each refusal names the options that settle the doubt, and giving any of them lifts it.
"""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from refknn.files import Table
from refknn.files.grid import name_key
from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.learn.study import has_fractions
from refknn.spec.knn import centre_and_spread

_ENOUGH_ROWS = 20  # with fewer, any column may look like anything
_FEW_CLASSES, _MANY_CLASSES = 10, 20
_LABEL_NAMES = {"class", "label", "target", "y"}


def check_label(table: Table, is_named: bool, labelled_by: Callable[[str], Table]) -> None:
    """Refuse a label that is likely the wrong column, or a quantity that looks like classes.

    `labelled_by` reads the table again, with another column as its label.
    """
    counts, name, rows = Counter(table.labels), table.label_name, len(table.labels)
    is_numeric, is_fractional = not isinstance(table.labels[0], str), has_fractions(counts)
    facts = f"the label, {name}, has {len(counts)} distinct values in {rows} rows"
    regress = Message(f"; if {name} is a quantity to predict, add ", Option("regression", True))
    if is_numeric and not is_named and (is_fractional or len(counts) > _FEW_CLASSES):
        for other in _relabelled(table, labelled_by):
            if _are_classes(other.labels):
                dropped = f", while {other.label_name}, which was dropped, looks like classes"
                relabel = _if_label(other.label_name, other.label_column)
                raise InvalidValue(facts, dropped, relabel, regress)
    are_too_many = is_numeric and len(counts) > _MANY_CLASSES and not _are_class_numbers(counts)
    is_odd = are_too_many or len(counts) > max(5, rows / 2)
    relabel, is_likely = _other_label(table)
    if len(counts) == 1:
        raise InvalidValue(f"the label, {name}, is the same in every row", relabel)
    # A fractional label is nothing odd in itself, so only a likelier label casts doubt on it.
    if (is_likely and not is_named) if is_fractional else is_odd:
        advice = [relabel, regress] if is_likely else [regress, relabel]
        classify = "; if its values are classes after all, add ", Option("regression", False)
        raise InvalidValue(
            f"{facts}, so it does not look like classes",
            *(advice if is_numeric else [relabel]),
            *(() if is_fractional else classify),
        )


def _relabelled(table: Table, labelled_by: Callable[[str], Table]) -> Iterator[Table]:
    """The table with each dropped column as its label, where that can be read."""
    for name in table.dropped_columns:
        with suppress(InvalidValue):
            yield labelled_by(name)


def _if_label(name: str | None, position: int | None) -> Message:
    return Message(f"; if {name} is the label, add ", Option("label", position))


def _other_label(table: Table) -> tuple[Message, bool]:
    """The advice to name another label, and whether the first feature is very likely to be it."""
    columns, name = zip(*table.points), table.feature_names[0]
    if not _are_classes(next(columns)):
        return Message("; if the label is another column, name it with ", Option("label")), False
    is_alone = len(table.feature_names) > 1 and not any(map(_are_classes, columns))
    is_likely = is_alone and (not table.header or name.lower() in _LABEL_NAMES)
    return _if_label(name, table.feature_columns[0]), is_likely


def _are_classes(values: Sequence[Any]) -> bool:
    """Whether these are words or whole numbers, of which each comes up about five times or more."""
    distinct = set(values)
    most = len(values) / 5 if isinstance(values[0], str) else min(_FEW_CLASSES, len(values) / 5)
    return 1 < len(distinct) <= most and not has_fractions(distinct)


def _are_class_numbers(counts: Counter[Any]) -> bool:
    """Whether these count up from 0 or 1 and all recur. A quantity has gaps and rare values."""
    is_run = min(counts) in (0, 1) and max(counts) - min(counts) == len(counts) - 1
    return is_run and min(counts.values()) > 2


def check_features(table: Table, axis: int | None, keep: list[Any], is_scaled: bool) -> None:
    """Refuse a likely ID: the axis that is `swamping`, if it has mostly distinct whole numbers.

    It must also come first or have five digits. The reader has refused any column that is named
    like an ID, so one with a name is doubted only if it comes first and would decide the distance.
    """
    if axis is None or len(table.points) < _ENOUGH_ROWS:
        return
    values, position = [point[axis] for point in table.points], table.feature_columns[axis]
    names = position, position - table.width, name_key(table.feature_names[axis])
    is_kept = any((name_key(c) if isinstance(c, str) else c) in names for c in keep)
    is_long = statistics.median_low(values) >= 10_000
    is_likely = position == 0 and not is_scaled if table.header else position == 0 or is_long
    if is_kept or not is_likely:
        return
    if len(set(values)) > 0.8 * len(values) and not has_fractions(values):
        raise InvalidValue(
            f"{table.feature_names[axis]} looks like an ID: it has {len(set(values))} different "
            f"whole numbers in {len(values)} rows, far larger than the other features; add ",
            Option("ignore", position),
            ", or if it is a measurement, ",
            Option("keep", position),
        )


def swamping(table: Table) -> tuple[int | None, float]:
    """A feature with most of the variance and thrice the others' median deviation; its fraction."""
    deviations = []
    for axis, column in enumerate(zip(*table.points)):
        with suppress(OverflowError):
            if len(set(column)) > 1:
                deviations.append((centre_and_spread(column, "standard")[1], axis))
    if len(deviations) < 2:
        return None, 0.0
    widest, axis = max(deviations)
    others = [deviation / widest for deviation, other in deviations if other != axis]
    fraction = 1 / (1 + math.hypot(*others) ** 2)
    return axis if fraction > 1 / 2 and statistics.median(others) <= 1 / 3 else None, fraction
