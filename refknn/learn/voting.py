"""Who votes, with what weight, and who wins. Classes are numbers, and totals are exact."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any

from refknn.exact.denominators import Rational
from refknn.inputs.points import as_fraction

Weights = str | Callable[[float], Any]
Totals = dict[int, Rational]  # each class's weight, in the order in which the classes first voted


def seats(tiers: list[list[int]], k: int, kth_tie: str) -> tuple[list[int], list[int]]:
    """The voters, nearest first, and numbers in proportion to their shares of the k seats.

    Here three points share the last two seats, so each has 2/3 of the first point's share:

    >>> seats([[7], [1, 4, 5], [0]], 3, "share"), seats([[7], [1, 4, 5], [0]], 3, "index")
    (([7, 1, 4, 5], [3, 2, 2, 2]), ([7, 1, 4], [2, 2, 2]))
    """
    *nearer, last = tiers[: bisect_left(list(accumulate(map(len, tiers))), k) + 1]
    seated = [index for tier in nearer for index in tier]
    free = k - len(seated)
    if kth_tie == "index":
        last = last[:free]
    return seated + last, [len(last)] * len(seated) + [free] * len(last)


def weights_of(distances: Sequence[float], rule: Weights) -> Sequence[Rational]:
    """The weight of a voter at each reported distance, by "distance" or by a function.

    >>> weights_of([2.0, math.inf], "distance"), weights_of([0.0, 0.0, 2.0], "distance")
    ([Fraction(1, 2), 0], [1, 1, 0])
    """
    if callable(rule):
        return _callers_weights(distances, rule)
    if (least := min(distances)) in (0, math.inf):
        return [int(distance == least) for distance in distances]
    return [1 / Fraction(distance) if distance < math.inf else 0 for distance in distances]


def _callers_weights(distances: Sequence[float], rule: Callable[[float], Any]) -> list[Fraction]:
    weights = [as_fraction(rule(distance), f"weights({distance})") for distance in distances]
    if min(weights) < 0 or max(weights) == 0:
        raise ValueError(
            f"weights gives {[float(weight) for weight in weights]} for the distances "
            f"{distances}; none may be negative, and one must be positive"
        )
    return weights


def tally(classes: Iterable[int], weights: Iterable[Rational]) -> Totals:
    """Each class's total weight."""
    totals: Totals = {}
    for voted, weight in zip(classes, weights):
        totals[voted] = totals.get(voted, 0) + weight
    return totals


def winner(totals: Totals, vote_tie: str) -> int:
    """The class with the greatest total; of several, the "first" to vote or the "lowest".

    >>> winner({2: 5, 0: 1, 1: 5}, "first"), winner({2: 5, 0: 1, 1: 5}, "lowest")
    (2, 1)
    """
    in_order = totals if vote_tie == "first" else sorted(totals)
    return max(in_order, key=totals.__getitem__)  # max keeps the first of equals


def lead(totals: Totals) -> Rational:
    """How far the greatest total is ahead of the next."""
    *_, second, first = 0, 0, *sorted(totals.values())
    return first - second


def probabilities(totals: Totals, class_count: int) -> list[float]:
    """Each class's share of the whole weight, rounded once."""
    whole = sum(totals.values())
    return [float(totals.get(voted, 0) / whole) for voted in range(class_count)]


def weighted_mean(values: Iterable[Rational], weights: Sequence[Rational]) -> float:
    """The float nearest to the weighted mean."""
    return float(sum(value * weight for value, weight in zip(values, weights)) / sum(weights))
