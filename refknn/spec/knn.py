"""kNN: the k nearest points vote on the query's label, or their targets are averaged.

There are k seats. Here "a" takes one, and three points that are equally far share the other two.
So "a" has 1 + 2/3 of the votes, and "b" has 2/3 + 2/3.

>>> from refknn.spec.distances import lp
>>> classify([[1], [2], [-2], [2], [9]], ["a", "b", "b", "a", "b"], [0], 3, lp(2))
'a'
"""

import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from refknn.exact.roots import rounded
from refknn.spec.distances import Distance
from refknn.spec.linear_scan import Points, distances_from, tied_groups

Labels = Sequence[Any]
Votes = dict[int, int | Fraction]  # the weight of each voter, by index, in order of nearness
Weights = str | Callable[[float], Any]  # "uniform", "distance", or a function of a distance


def classify(
    points: Points,
    labels: Labels,
    query: Any,
    k: int,
    distance: Distance,
    weights: Weights = "uniform",
    kth_tie: str = "share",
    vote_tie: str = "first",
) -> Any:
    """The label with the greatest total weight among the query's k nearest points."""
    voters = votes(points, query, k, distance, weights, kth_tie)
    totals = tally((labels[i], weight) for i, weight in voters.items())
    return winner(totals, vote_tie, labels)


def regress(
    points: Points,
    targets: Sequence[Any],
    query: Any,
    k: int,
    distance: Distance,
    weights: Weights = "uniform",
    kth_tie: str = "share",
) -> float:
    """The float nearest to the exact weighted mean of the k nearest points' targets."""
    voters = votes(points, query, k, distance, weights, kth_tie)
    total = sum(Fraction(targets[i]) * weight for i, weight in voters.items())
    return float(total / sum(voters.values()))


def votes(
    points: Points,
    query: Any,
    k: int,
    distance: Distance,
    weights: Weights = "uniform",
    kth_tie: str = "share",
) -> Votes:
    """Who votes, and with what weight: its share of a seat, times the weight of its distance."""
    distances = distances_from(query, points, distance)
    shares = seats(tied_groups(distances), k, kth_tie)
    if weights == "uniform":
        return shares
    factors = weights_of([rounded(distances[i]) for i in shares], weights)
    return {i: shares[i] * factor for i, factor in zip(shares, factors)}


def seats(groups: Iterable[list[int]], k: int, kth_tie: str = "share") -> Votes:
    """Each voter's share of a seat, given groups of equally far points, nearest first.

    Points that tie for the last seats share them equally, so no total depends on the order of the
    rows. With kth_tie="index", the lowest indices take those seats instead.
    """
    shares: Votes = {}
    for group in groups:
        free = k - len(shares)
        if free <= 0:
            break
        if len(group) <= free or kth_tie == "index":
            shares |= dict.fromkeys(group[:free], 1)
        else:
            shares |= dict.fromkeys(group, Fraction(free, len(group)))
    return shares


def weights_of(distances: Sequence[float], weights: Weights) -> Sequence[int | Fraction]:
    """The weight of each reported distance. "distance" means its exact reciprocal."""
    if callable(weights):
        return [Fraction(weights(distance)) for distance in distances]
    if weights == "uniform":
        return [1] * len(distances)
    least = min(distances)
    if least in (0, math.inf):  # Exact matches alone vote. If all are infinitely far, all do.
        return [int(distance == least) for distance in distances]
    return [1 / Fraction(distance) if distance < math.inf else 0 for distance in distances]


def tally(ballots: Iterable[tuple[Any, int | Fraction]]) -> dict[Any, int | Fraction]:
    """The exact total for each label, from (label, weight) pairs. Labels keep their order."""
    totals: dict[Any, int | Fraction] = {}
    for label, weight in ballots:
        totals[label] = totals.get(label, 0) + weight
    return totals


def winner(
    totals: Mapping[Any, int | Fraction], vote_tie: str = "first", labels: Labels = ()
) -> Any:
    """The label with the greatest total.

    A tie goes to the tied label that voted first, by distance and then by index, so names do not
    matter. With vote_tie="lowest", it goes to the first among the classes of the training `labels`.
    """
    candidates: Iterable[Any] = totals
    if vote_tie == "lowest":
        candidates = [label for label in classes_of([*labels, *totals]) if label in totals]
    return max(candidates, key=totals.__getitem__)  # Of equals, max returns the first.


def classes_of(labels: Labels) -> list[Any]:
    """The distinct labels: sorted, or in order of first appearance if they cannot be."""
    classes = list(dict.fromkeys(labels))
    with suppress(TypeError):
        ordered = sorted(classes)
        if all(a < b for a, b in pairwise(ordered)):  # Sets can be sorted but have no total order.
            return ordered
    return classes


def probabilities(totals: Mapping[Any, int | Fraction]) -> dict[Any, float]:
    """Each label's fraction of the whole vote, rounded once."""
    whole = sum(totals.values())
    return {label: float(total / whole) for label, total in totals.items()}


def centre_and_spread(training_column: Sequence[Any], scale: str) -> tuple[float, float]:
    """The mean and standard deviation, or for "minmax" the minimum and range. 0 counts as 1."""
    if scale == "minmax":
        low, high = Fraction(min(training_column)), Fraction(max(training_column))
        return float(low), float(high - low) or 1.0
    return float(statistics.mean(training_column)), statistics.pstdev(training_column) or 1.0


def scaled(column: Sequence[Any], centre: float, spread: float) -> list[float]:
    """A feature's scaled values. They are floats, and distances between them are then exact."""
    return [(float(value) - centre) / spread for value in column]
