"""What a row of the benchmark is: some work, a peer, and a way to measure them."""

from collections.abc import Callable
from typing import NamedTuple


class Result(NamedTuple):
    """What refknn and its peer took, in seconds ("s") or bytes ("B")."""

    ours: float
    peer: float | None = None
    unit: str = "s"


class Row(NamedTuple):
    work: str
    peer: str
    measure: Callable[[], Result]


class SkipError(Exception):
    """This row cannot be measured here."""


class Table:
    """The rows on one subject."""

    def __init__(self, name):
        self.name, self.rows = name, []

    def row(self, work, peer=""):
        """A decorator that adds a function, which returns a Result, as a row."""
        return lambda measure: self.rows.append(Row(work, peer, measure))

    def find(self, *phrases):
        """The one row that has all of these in its work and its peer."""
        (row,) = (r for r in self.rows if all(x in f"{r.work} {r.peer}" for x in phrases))
        return row


def amount(value, unit):
    """Three digits, in a unit that suits them.

    >>> amount(0.01234, "s"), amount(0.9999, "s"), amount(5e8, "B")
    ('12.3 ms', '1 s', '500 MB')
    """
    value = float(f"{value:.3g}")
    prefixes = {"G": 1e9, "M": 1e6, "k": 1e3} if unit == "B" else {"": 1, "m": 1e-3, "µ": 1e-6}
    prefix = next((name for name, size in prefixes.items() if value >= size), [*prefixes][-1])
    return f"{value / prefixes[prefix]:g} {prefix}{unit}"
