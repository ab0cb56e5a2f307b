"""Tables in which rows repeat: how much that matters, and which of two scores should lead.

By the textbook, a test row may have an equal row in training. That is right if rows repeat by
nature, since new rows will too. It flatters a model if the repeats are copies, and then equal rows
belong on one side of each split. No rule can always tell the two apart, so both scores are given.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import zip_longest
from math import comb, gcd
from typing import Any

from refknn.inputs.labels import is_label
from refknn.inputs.points import rows_in
from refknn.learn.splits import Split

Features = tuple[Any, ...]  # of one row


def seen_rows(rows: Sequence[Hashable], splits: list[Split]) -> int:
    """The number of rows that some split tests while it trains on an equal row."""
    counts, seen = Counter(rows), set[int]()
    for split in splits if len(counts) < len(rows) else ():
        if split.is_complement:
            tested = Counter(rows[row] for row in split.test)
            known = {values for values in tested if tested[values] < counts[values]}
        else:
            known = {rows[row] for row in split.train}
        seen.update(row for row in split.test if rows[row] in known)
    return len(seen)


def about_repeats(result: Any, score: Callable[[Any], str] = str) -> list[str]:
    """Sentences on what a result's splits did with equal rows, and on its `alternative` score."""
    if not result.repeated_rows:
        return []
    rows = "1 row repeats" if result.repeated_rows == 1 else f"{result.repeated_rows} rows repeat"
    if result.seen_rows:
        tested = "1 was" if result.seen_rows == 1 else f"{result.seen_rows} were"
        done = f"and {tested} tested with an equal row in training"
        otherwise = "with equal rows kept on one side, which suits future rows that are new"
    else:
        done = "so equal rows were kept on one side of each split"
        otherwise = "with ordinary splits, which suit future rows that repeat these"
    sentences = [f"{rows} the features of another, {done}"]
    if alternative := getattr(result, "alternative", None):
        sentences.append(f"{otherwise}: {score(alternative)}")
    return sentences


def look_copied(rows: Sequence[Features], labels: Sequence[Any]) -> bool:
    """Whether the repeats look more like copies than like separate observations.

    The limits were chosen on simulated tables, by comparing each score with that on fresh rows.
    """
    counts, records = Counter(rows), Counter(zip(rows, labels))
    if len(rows) >= 20 * len(counts):  # So few distinct rows must be categories.
        return False
    equal_pairs = _pairs(counts)
    is_multiplied = gcd(*records.values()) > 1  # The table is a smaller one, several times over.
    if not is_multiplied and _pairs(records) < 0.88 * equal_pairs:  # Copies share their label.
        return False
    by_chance = _pairs_by_chance(rows, equal_pairs) / equal_pairs
    single_rows = sum(count == 1 for count in counts.values())
    if is_multiplied or len(set(counts.values())) == 1 or 2 * single_rows >= len(counts):
        return by_chance < 0.5
    # Most rows repeat, some more often than others, as visits to a few places do.
    return by_chance < 0.1 and len(rows) < 8 * len(counts) and not _has_code(list(counts))


def _pairs_by_chance(rows: Sequence[Features], equal_pairs: int) -> float:
    """About how many pairs of rows would be equal if none were a copy.

    Compare the rows column by column. The pairs that the last useful column tells apart are near
    misses, and the odds of agreeing in that column say how many hits should come with them.
    Columns that follow from earlier ones tell nothing apart, so they do not mislead this estimate.
    """
    prefixes: Sequence[int] = [0] * len(rows)
    agreeing = all_pairs = comb(len(rows), 2)
    for column in zip_longest(*rows):
        names: dict[Hashable, int] = {}
        longer = [names.setdefault(prefix, len(names)) for prefix in zip(prefixes, column)]
        if (still_agreeing := _pairs(Counter(longer))) == equal_pairs:
            if len(names) - len(set(prefixes)) < min(3, len(names) / 10):
                return 0  # So few near misses may be an accident.
            in_column = _pairs(Counter(column))
            return (agreeing - equal_pairs) * (in_column - equal_pairs) / (all_pairs - in_column)
        prefixes, agreeing = longer, still_agreeing
    return 0


def _has_code(distinct: list[Features]) -> bool:
    """Whether a column numbers the distinct rows, with few gaps."""
    return any(
        len(set(column)) == len(column)
        and all(isinstance(value, int | float) and value % 1 == 0 for value in column)
        and max(column) - min(column) < 2 * len(column)
        for column in zip(*distinct)
    )


def _pairs(counts: Counter[Any]) -> int:
    return sum(count * (count - 1) for count in counts.values()) // 2


def comparable_rows(X: Iterable[Any]) -> list[Features]:
    """A hashable row for each item of another model's input, such as text or a sparse matrix."""
    if hasattr(X, "tolil"):
        sparse = X.tolil()
        return [tuple(zip(columns, values)) for columns, values in zip(sparse.rows, sparse.data)]
    return [row if isinstance(row, tuple) else (row,) for row in map(_hashable, rows_in(X, "X"))]


def _hashable(value: Any) -> Any:
    if type(value) in (int, float, str) and value == value:
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return tuple(map(_hashable, sorted(value.items(), key=lambda item: str(item[0]))))
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    if is_label(value):
        return value
    return None if value.__hash__ else id(value)  # Missing values, such as NaN, are all alike.
