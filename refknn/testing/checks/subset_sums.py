"""Whether some `count` of a list of intervals have a sum that holds a given value.

This is the subset sum problem, which is NP-hard. Bounds and a few likely choices settle most
questions. The rest are met in the middle: a choice is its middle term, with half of the others on
each side, so the sums on one side can be looked up among those on the other.
"""

import math
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from refknn.exact.denominators import Rational

Bounds = tuple[Rational, Rational]  # the least and the greatest value
_Term = tuple[int, int]

MAX_SUMS = 2_000_000  # that a search may list for each side, in about a second
_MAX_LIKELY_CHOICES = 1_000


def has_sum(intervals: Sequence[Bounds], count: int, wanted: Bounds) -> bool | None:
    """Whether the sum of some `count` intervals meets `wanted`; None if there are too many sums.

    >>> [has_sum([(1, 1), (2, 2), (4, 5)], 2, (x, x)) for x in (3, 4, 7, 8)]
    [True, False, True, False]
    """
    # Integers are much quicker than fractions, and no term is needed over `count` times.
    scale = math.lcm(*{end.denominator for interval in intervals for end in interval})
    copies = Counter((int(low * scale), int(high * scale)) for low, high in intervals)
    terms = sorted(term for term, n in copies.items() for _ in range(min(n, count)))
    least, most = math.ceil(wanted[0] * scale), math.floor(wanted[1] * scale)
    lows, highs = [low for low, _ in terms], [high for _, high in terms]
    if sum(lows[:count]) > most or sum(sorted(highs)[-count:]) < least:
        return False
    for places in _likely_choices(lows, count, most):
        if sum(highs[place] for place in places) >= least:
            return True
    return _met_in_the_middle(terms, count, least, most)


def _likely_choices(lows: list[int], count: int, most: int) -> Iterator[list[int]]:
    """The places of some choices whose sums are at most `most`, and near it.

    Each chosen term in turn is exchanged for the greatest that `most` allows. The first choice
    starts from the lowest terms, and each later one from the last, with a few terms lowered.
    """
    chosen, others = list(range(count)), list(range(count, len(lows)))
    room, random = most - sum(lows[:count]), Random(0)

    def exchange(seat: int, other: int) -> int:
        old, chosen[seat] = chosen[seat], others.pop(other)
        insort(others, old)
        return lows[chosen[seat]] - lows[old]

    for _ in range(min(count * len(others), _MAX_LIKELY_CHOICES)):
        for seat in reversed(range(count)):
            other = bisect_right(others, lows[chosen[seat]] + room, key=lows.__getitem__) - 1
            if other >= 0 and others[other] > chosen[seat]:
                room -= exchange(seat, other)
        yield chosen
        random.shuffle(chosen)
        for seat in range(min(count, 3)):
            if lower := bisect_right(others, chosen[seat]):
                room -= exchange(seat, random.randrange(lower))


def _met_in_the_middle(terms: list[_Term], count: int, least: int, most: int) -> bool | None:
    spare, half = len(terms) - count, count // 2
    before, after = _sums(terms, count - 1 - half, spare), _sums(terms[::-1], half, spare)
    if before is None or after is None:
        return None
    for (low, high), lefts, rights in zip(terms[count - 1 - half :], before, reversed(after)):
        starts = [start for start, _ in rights]
        for left_low, left_high in lefts:
            place = bisect_right(starts, most - low - left_low)
            if place and rights[place - 1][1] >= least - high - left_high:
                return True
    return False


def _sums(terms: list[_Term], count: int, spare: int) -> list[list[_Term]] | None:
    """Item i has the sums of `count` of the first `count` + i terms, for i up to `spare`."""
    sums, listed = [[(0, 0)]] * (spare + 1), 0
    for taken in range(count):
        found: list[_Term] = []
        expected = listed
        for skipped, (low, high) in enumerate(terms[taken : taken + spare + 1]):
            found = _merged(found + [(a + low, b + high) for a, b in sums[skipped]])
            sums[skipped] = found
            listed += len(found)
            # A further term leaves as many sums or more, unless they run together.
            expected += len(found) * (count - taken)
            if expected > MAX_SUMS:
                return None
    return sums


def _merged(intervals: list[_Term]) -> list[_Term]:
    """The same values, as disjoint intervals in order."""
    intervals.sort()
    merged = intervals[:1]
    for interval in intervals:
        if interval[0] > merged[-1][1]:
            merged.append(interval)
        elif interval[1] > merged[-1][1]:
            merged[-1] = merged[-1][0], interval[1]
    return merged
