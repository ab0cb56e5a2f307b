"""One query's vote for many k and many training parts, in integers instead of fractions.

The totals here are in proportion to those of `spec.knn.tally` over `spec.knn.votes`. Each group of
tied rows is counted once, and the totals for one k run on into the next.

Exact sums of reciprocals have denominators that grow with every term. So fractional weights are
magnified until the least exceeds 2 * PRECISION, and rounded down. Each weight is then low by less
than one part in PRECISION, and so is each total, since no term is negative. A winner or a quotient
that is the same throughout that range is exact. Otherwise there is doubt, and the spec decides.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from refknn.exact.denominators import Rational
from refknn.exact.roots import nearest_float
from refknn.spec import knn as spec

PRECISION = 1 << 80

Ballot = tuple[int, Rational]  # (a class, 1), or (a target's sign, its magnitude)
Totals = dict[int, Rational]  # in the order in which their first ballots came
Count = tuple[int, Iterable[Ballot]]  # the number of rows in a group, and their tally


class Vote(NamedTuple):
    """The weighted totals, the voters' whole weight, and whether no weight was rounded."""

    totals: Totals
    whole: int
    is_exact: bool

    def lead(self) -> Rational:
        """How far the greatest total is ahead of the next."""
        *_, second, first = 0, *sorted(self.totals.values())
        return first - second

    def winner(self, vote_tie: str) -> int | None:
        """The winning class, or None on doubt."""
        if not self.is_exact and self.lead() * PRECISION <= self.whole:
            return None
        won: int = spec.winner(self.totals, vote_tie)
        return won

    def mean(self, gains: Rational, losses: Rational = 0, unit: int = 1) -> float | None:
        """The float nearest to (gains - losses) / (whole * unit), or None on doubt."""
        value, error = (gains - losses) * PRECISION, 0 if self.is_exact else gains + losses
        low, high = (
            nearest_float(end.numerator, end.denominator * self.whole * unit * PRECISION)
            for end in (value - error, value + error)
        )
        return low if low.hex() == high.hex() else None  # which tells -0.0 from 0.0


class Neighborhood:
    """The training rows nearest to a query, in groups that are exactly as far as each other."""

    def __init__(
        self,
        groups: list[list[int]],
        ballots: Sequence[Ballot],
        weigh: Callable[[list[int]], list[tuple[int, int]]] | None,
    ) -> None:
        """`weigh` gives the weights of some rows, nearest first, as ratios. None means equal."""
        self._groups, self._ballots, self._weigh = groups, ballots, weigh
        self._counts = [(1, (ballots[g[0]],)) if len(g) == 1 else self._count(g) for g in groups]
        self._firsts: dict[int, set[int]] = {}

    def size(self, absent: Set[int]) -> int:
        """The number of rows that are not absent."""
        return len(self._group_of) - len(self._group_of.keys() & absent)

    def groups(self, absent: Set[int]) -> Iterator[list[int]]:
        """The groups without the absent rows."""
        return ([row for row in group if row not in absent] for group in self._groups)

    def votes(self, ks: Iterator[int], most: int, absent: Set[int], kth_tie: str) -> Iterator[Vote]:
        """The vote for each of some rising k, up to `most`. There must be that many rows."""
        counts = self._counts_without(absent) if absent else self._counts
        present = [number for number, (size, _) in enumerate(counts) if size]
        weights, is_exact = self._weights(present, counts, most)
        totals: Totals = {}
        seated = whole = 0
        k = next(ks)
        for number, weight in zip(present, weights):
            size, tally = counts[number]
            while k < seated + size:  # the group ties for the last seats
                free = k - seated
                if kth_tie == "index":
                    rows = (row for row in self._groups[number] if row not in absent)
                    parts, each, last = 1, weight, self._count(list(islice(rows, free)))[1]
                else:  # each of the group has free / size of a seat
                    parts, each, last = size, weight * free, tally
                seating = {key: total * parts for key, total in totals.items()}
                for key, amount in last:
                    seating[key] = seating.get(key, 0) + amount * each
                yield Vote(seating, (whole + weight * free) * parts, is_exact)
                if not (k := next(ks, 0)):
                    return
            for key, amount in tally:
                totals[key] = totals.get(key, 0) + amount * weight
            seated, whole = seated + size, whole + size * weight
            if k == seated:
                yield Vote(totals, whole, is_exact)
                if not (k := next(ks, 0)):
                    return

    def _weights(self, present: list[int], counts: list[Count], k: int) -> tuple[list[int], bool]:
        """Integer weights for the groups that fill k seats, and whether they are exact."""
        if not self._weigh:
            return [1] * len(present), True
        rows = []
        for number in present:
            rows.append(self._groups[number][0])
            if (k := k - counts[number][0]) <= 0:
                break
        ratios = self._weigh(rows)
        if all(d == 1 for _, d in ratios):
            return [n for n, _ in ratios], True
        shortfall = max(d.bit_length() - n.bit_length() for n, d in ratios if n)
        shift = max(0, PRECISION.bit_length() + 1 + shortfall)
        return [(n << shift) // d for n, d in ratios], False

    def _count(self, rows: list[int]) -> Count:
        return len(rows), spec.tally(map(self._ballots.__getitem__, rows)).items()

    @cached_property
    def _group_of(self) -> dict[int, int]:
        return {row: number for number, group in enumerate(self._groups) for row in group}

    def _counts_without(self, absent: Set[int]) -> list[Count]:
        """The counts, in a time that depends on the absent rows and not on their groups' sizes."""
        gone: dict[int, list[int]] = {}
        for row in self._group_of.keys() & absent:
            gone.setdefault(self._group_of[row], []).append(row)
        counts = list(self._counts)
        for number, rows in gone.items():
            size, tally = counts[number]
            if len(rows) == size:
                counts[number] = 0, ()
            elif self._first_voters(number).isdisjoint(rows):
                rest = dict(tally)
                for key, amount in map(self._ballots.__getitem__, rows):
                    rest[key] -= amount
                counts[number] = size - len(rows), rest.items()
            else:  # the order of the totals, which settles a tied vote, may change
                counts[number] = self._count([r for r in self._groups[number] if r not in absent])
        return counts

    def _first_voters(self, number: int) -> set[int]:
        if number not in self._firsts:
            first = {self._ballots[row][0]: row for row in reversed(self._groups[number])}
            self._firsts[number] = set(first.values())
        return self._firsts[number]
