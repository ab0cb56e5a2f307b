"""One query's vote, for many values of k and many splits, in integers instead of fractions.

The totals here are in proportion to those of `spec.knn.tally` over `spec.knn.votes`. Each group of
tied rows is counted once, and the totals for one k run on into the next.

Exact sums of reciprocals have denominators that grow with every term. So fractional weights are
magnified until the least exceeds 2 * PRECISION, and rounded down. Each weight is then low by less
than one part in PRECISION, and so is each total, since no term is negative. A winner or a quotient
that is the same throughout that range is exact. Otherwise there is doubt, and the spec decides.
"""

import math
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from refknn.exact.denominators import Rational
from refknn.exact.roots import nearest_float
from refknn.inputs.labels import checked_weights
from refknn.inputs.points import Point, Points
from refknn.metrics import Metric
from refknn.search.index import Index
from refknn.spec import knn as spec

PRECISION = 1 << 80

Ballot = tuple[int, Rational]  # a row's (class, 1), or its target's (sign, magnitude)
Totals = dict[int, Rational]  # in the order in which their first ballots came
Count = tuple[int, Iterable[Ballot]]  # the number of rows in a group, and their tally
Decide = Callable[["Vote"], Any]


class DoubtError(ArithmeticError):
    """Rounded weights do not settle an answer."""


class Vote(NamedTuple):
    """The weighted totals, the voters' whole weight, and whether no weight was rounded."""

    totals: Totals
    whole: Rational
    is_exact: bool

    def winner(self, vote_tie: str) -> int:
        """The winning class."""
        if not self.is_exact:
            *_, second, first = 0, *sorted(self.totals.values())
            if (first - second) * PRECISION <= self.whole:
                raise DoubtError
        won: int = spec.winner(self.totals, vote_tie)
        return won

    def mean(self, gains: Rational, losses: Rational = 0, unit: int = 1) -> float:
        """The float nearest to (gains - losses) / (whole * unit)."""
        value, error = (gains - losses) * PRECISION, 0 if self.is_exact else gains + losses
        numerator, denominator = (self.whole * unit * PRECISION).as_integer_ratio()
        low, high = (
            nearest_float(end.numerator * denominator, end.denominator * numerator)
            for end in (value - error, value + error)
        )
        if low.hex() != high.hex():  # This tells -0.0 from 0.0.
            raise DoubtError
        return low


class Voters(NamedTuple):
    """The training rows, each with its ballot, and the rules by which they vote."""

    points: Points
    metric: Metric
    search: Index
    ballots: list[Ballot]
    unit: int  # the denominator of a regressor's magnitudes
    weights: spec.Weights
    kth_tie: str

    def answers(self, queries: Points, ks: Sequence[int], decide: Decide) -> list[list[Any]]:
        """Each query's answer for each k in rising `ks`. Equal queries are answered once."""
        found = {q: self.without(q, [set()], ks, decide)[0] for q in dict.fromkeys(queries)}
        return list(map(found.__getitem__, queries))

    def without(
        self, query: Point, absences: Sequence[Set[int]], ks: Sequence[int], decide: Decide
    ) -> list[list[Any]]:
        """A query's answer for each k in rising `ks`, with each set in `absences` held out in turn.

        The neighbours without some rows are the neighbours in the whole table, less those rows.
        """
        k, rows, most = ks[-1], len(self.points), max(map(len, absences))
        wanted = min(k + most, 4 + k * (rows + most // 2) // (rows - most))  # usually enough
        groups = self.search.tied_groups(query, min(wanted, rows))
        if self.weights == "uniform" and not most and ks[0] == k == sum(map(len, groups)):
            totals = spec.tally(map(self.ballots.__getitem__, chain.from_iterable(groups)))
            return [[decide(Vote(totals, k, True))]] * len(absences)  # Each has a whole seat.
        near, answers = Neighborhood(self, query, groups), []
        for absent in absences:
            while absent and near.size(absent) < k:
                groups = self.search.tied_groups(query, min(2 * near.size(set()), rows))
                near = Neighborhood(self, query, groups)
            answers.append(near.answers(absent, ks, decide))
        return answers


class Neighborhood:
    """The training rows nearest to a query, in groups that are exactly as far as each other."""

    def __init__(self, voters: Voters, query: Point, groups: list[list[int]]) -> None:
        self._voters, self._query, self._groups = voters, query, groups
        self._ballots = ballots = voters.ballots
        self._counts = [(1, (ballots[g[0]],)) if len(g) == 1 else self._count(g) for g in groups]
        self._firsts: dict[int, set[int]] = {}
        self._known: dict[int, float] = {}

    def size(self, absent: Set[int]) -> int:
        """The number of rows that are not absent."""
        return len(self._group_of) - len(self._group_of.keys() & absent)

    def answers(self, absent: Set[int], ks: Sequence[int], decide: Decide) -> list[Any]:
        """The answer for each k in rising `ks`. There must be enough rows that are not absent."""
        counts = self._counts_without(absent) if absent else self._counts
        present = [number for number, (size, _) in enumerate(counts) if size]
        weights, is_exact = self._weights(present, counts, ks[-1])
        totals: Totals = {}
        answers = []
        done = seated = whole = 0
        for k in ks:
            while seated < k:
                size, tally = counts[present[done]]
                weight = weights[done]
                if seated + size > k:  # This group ties for the last seats.
                    break
                for key, amount in tally:
                    totals[key] = totals.get(key, 0) + amount * weight
                done, seated, whole = done + 1, seated + size, whole + size * weight
            vote = Vote(totals, whole, is_exact)
            if seated < k:
                vote = self._with_last_seats(
                    vote, present[done], counts, weight, k - seated, absent
                )
            try:
                answers.append(decide(vote if vote.whole else self._exact_vote(absent, k)))
            except DoubtError:
                answers.append(decide(self._exact_vote(absent, k)))
        return answers

    def _with_last_seats(
        self, vote: Vote, number: int, counts: list[Count], weight: int, free: int, absent: Set[int]
    ) -> Vote:
        """The vote once a group has taken the free seats, which are too few for all of it."""
        if self._voters.kth_tie == "index":
            rows = (row for row in self._groups[number] if row not in absent)
            parts, each, tally = 1, weight, self._count(list(islice(rows, free)))[1]
        else:  # Each of the group has free / parts of a seat.
            (parts, tally), each = counts[number], weight * free
        totals = {key: total * parts for key, total in vote.totals.items()}
        for key, amount in tally:
            totals[key] = totals.get(key, 0) + amount * each
        return Vote(totals, (vote.whole + weight * free) * parts, vote.is_exact)

    def _exact_vote(self, absent: Set[int], k: int) -> Vote:
        """The spec's vote. This also refuses a caller's function that gives no voter any weight."""
        groups = ([row for row in group if row not in absent] for group in self._groups)
        seats = spec.seats(groups, k, self._voters.kth_tie)
        factors = checked_weights(self._distances(list(seats)), self._voters.weights)
        weights = [seat * factor for seat, factor in zip(seats.values(), factors)]
        ballots = zip(map(self._ballots.__getitem__, seats), weights)
        totals = spec.tally((key, amount * weight) for (key, amount), weight in ballots)
        return Vote(totals, sum(weights), True)

    def _distances(self, rows: list[int]) -> list[float]:
        if new := [row for row in rows if row not in self._known]:
            points = [self._voters.points[row] for row in new]
            self._known.update(zip(new, self._voters.metric.distances(self._query, points)))
        return list(map(self._known.__getitem__, rows))

    def _weights(self, present: list[int], counts: list[Count], k: int) -> tuple[list[int], bool]:
        """Integer weights for the groups that fill k seats, and whether they are exact."""
        if (rule := self._voters.weights) == "uniform":
            return [1] * len(present), True
        rows = []
        for number in present:
            rows.append(self._groups[number][0])
            if (k := k - counts[number][0]) <= 0:
                break
        distances = self._distances(rows)
        if rule == "distance" and 0 < distances[0] <= distances[-1] < math.inf:
            ratios = [distance.as_integer_ratio()[::-1] for distance in distances]
        else:
            ratios = [weight.as_integer_ratio() for weight in checked_weights(distances, rule)]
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
