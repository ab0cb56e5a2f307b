"""Whether some `count` of a list of intervals have a sum that holds a given value.

This is the subset sum problem, which is NP-hard. Bounds and a greedy choice settle most questions.
The rest are met in the middle: a choice is its middle term, with half of the others on each side,
so the sums on one side can be looked up among those on the other.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

from refknn.exact.denominators import Rational

Bounds = tuple[Rational, Rational]  # the least and the greatest value
_Term = tuple[int, int]

MAX_SUMS = 2_000_000  # that a search may list for each side, in about a second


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
    if sum(highs[place] for place in _greedy(lows, count, most)) >= least:
        return True
    return _met_in_the_middle(terms, count, least, most)


def _greedy(lows: list[int], count: int, most: int) -> Iterator[int]:
    """The places of the lowest terms, once each has been raised as far as `most` allows."""
    room, end = most - sum(lows[:count]), len(lows)
    for place in reversed(range(count)):
        end = bisect_right(lows, lows[place] + room, place, end) - 1
        room -= lows[end] - lows[place]
        yield end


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
        for skipped, (low, high) in enumerate(terms[taken : taken + spare + 1]):
            found = _merged(found + [(a + low, b + high) for a, b in sums[skipped]])
            sums[skipped] = found
            if (listed := listed + len(found)) > MAX_SUMS:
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
