"""What a row of the benchmark is: some work, a peer, a target, and a way to measure them."""

from collections.abc import Callable
from typing import NamedTuple


class Result(NamedTuple):
    """What refknn and its peer took, in seconds ("s") or bytes ("B")."""

    ours: float
    peer: float | None = None
    unit: str = "s"


class Target(NamedTuple):
    text: str
    is_met: Callable[[Result], bool]


class Row(NamedTuple):
    work: str
    peer: str
    target: Target | None
    measure: Callable[[], Result]


class SkipError(Exception):
    """This row cannot be measured here."""


class Table:
    """The rows that go between one pair of markers in the docs."""

    def __init__(self, name):
        self.name, self.rows = name, []

    def row(self, work, peer="", target=None):
        """A decorator that adds a function, which returns a Result, as a row."""
        return lambda measure: self.rows.append(Row(work, peer, target, measure))


def faster(times):
    """At least this many times faster than the peer."""
    return Target(f"≥ {times:g}× faster", lambda result: result.ours * times <= result.peer)


def at_most(times):
    """At most this many times what the peer takes."""
    return Target(f"≤ {times:g}× the peer", lambda result: result.ours <= times * result.peer)


def under(limit, unit):
    """Less than this many seconds or bytes."""
    return Target(f"< {amount(limit, unit)}", lambda result: result.ours < limit)


def amount(value, unit):
    """Three digits, in a unit that suits them.

    >>> amount(0.01234, "s"), amount(0.9999, "s"), amount(5e8, "B")
    ('12.3 ms', '1 s', '500 MB')
    """
    value = float(f"{value:.3g}")
    prefixes = {"G": 1e9, "M": 1e6, "k": 1e3} if unit == "B" else {"": 1, "m": 1e-3, "µ": 1e-6}
    prefix = next((name for name, size in prefixes.items() if value >= size), [*prefixes][-1])
    return f"{value / prefixes[prefix]:g} {prefix}{unit}"
