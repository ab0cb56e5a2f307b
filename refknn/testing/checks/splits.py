"""Judging the splits of a cross-validation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from refknn.inputs.errors import Message, Option
from refknn.inputs.points import as_choice, as_integer, as_sequence
from refknn.testing.checks.rows import whole_number
from refknn.testing.reports import Finding, Report, Wrong, counted, quoted


def check_splits(n: int, splits: Any, *, hold_out: bool = False, index_base: int = 0) -> Report:
    """Whether these (train, test) pairs are a fair validation on n rows.

    No split may train on a row that it tests. Every row must be tested equally often, unless
    `hold_out` is true.

    >>> check_splits(3, [([1, 2], [0]), ([0], [1, 2])]).verdict
    'pass'
    >>> check_splits(3, [([1, 2], [0])] * 3).findings[0].message
    'row 0 is tested 3 times, and row 1 is never tested; 2 of 3 rows are never tested'
    """
    n, base = as_integer(n, "n", 1), as_integer(index_base, "index_base", 0, 1)
    terms = counted(n, "row") + ", hold-out" * as_choice(hold_out, "hold_out", False, True)
    try:
        pairs = as_sequence(splits, "splits", "(train, test) pairs")
    except (TypeError, ValueError) as error:
        return Report([Finding("shape", str(error))], 0, terms, unit=("split", "splits"))
    findings = list(_findings(pairs, range(base, n + base), hold_out))
    diagnosis = None
    if findings and not any(_findings(pairs, range(1 - base, n + 1 - base), hold_out)):
        option = Option("index_base", 1 - base)
        diagnosis = Message(f"passes with indices from {1 - base} (", option, ")")
    elif findings and len(pairs) == 1 and not any(_findings(pairs, range(base, n + base), True)):
        diagnosis = Message("passes as a hold-out (", Option("hold_out", True), ")")
    return Report(findings, len(pairs), terms, diagnosis, unit=("split", "splits"))


def _findings(pairs: Sequence[Any], rows: range, hold_out: bool) -> Iterator[Finding]:
    tested: Counter[int] = Counter()
    are_all_legal = True
    for number, pair in enumerate(pairs):
        try:
            tested.update(_test_rows(pair, f"splits[{number}]", rows))
        except Wrong as wrong:
            are_all_legal = False
            yield wrong.finding
    if not pairs:
        yield Finding("shape", "there are no splits, so no row is tested")
    elif are_all_legal and not hold_out:
        most, least = max(rows, key=tested.__getitem__), min(rows, key=tested.__getitem__)
        if tested[most] != tested[least]:
            seldom = counted(tested[least], "time") if tested[least] else ""
            untested = f"never tested; {len(rows) - len(tested)} of {len(rows)} rows are never"
            yield Finding(
                "uneven",
                f"row {most} is tested {counted(tested[most], 'time')}, and row {least} "
                + (seldom or f"is {untested} tested"),
            )


def _test_rows(pair: Any, name: str, rows: range) -> list[int]:
    """The rows that a split tests, if it is legal. Training rows may repeat, as in a bootstrap."""
    try:
        parts = as_sequence(pair, name, "training rows and test rows")
        parts = tuple(as_sequence(part, f"{name}[{i}]", "rows") for i, part in enumerate(parts))
    except (TypeError, ValueError) as error:
        raise Wrong("shape", str(error)) from None
    if len(parts) != 2:
        raise Wrong("shape", f"{name} has {counted(len(parts), 'part')}; it must be (train, test)")
    train, test = (_legal_rows(part, name, rows) for part in parts)
    if not (train and test):
        raise Wrong("shape", f"{name} has no row to {'test' if train else 'train on'}")
    if leaked := set(train).intersection(test):
        more = f" and {len(leaked) - 1} more" * (len(leaked) > 1)
        raise Wrong("leak", f"{name} both trains and tests on row {min(leaked)}{more}")
    return test


def _legal_rows(values: Sequence[Any], name: str, rows: range) -> list[int]:
    found = []
    for value in values:
        if (row := whole_number(value)) is None or row not in rows:
            legal = f"a row from {rows[0]} to {rows[-1]}"
            raise Wrong("index", f"{name} has {quoted(value)}, which is not {legal}")
        found.append(row)
    return found
