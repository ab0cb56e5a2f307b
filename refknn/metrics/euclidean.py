"""Correctly rounded Euclidean distances from floats alone, wherever a bound proves them.

Splitting. Choose a power of two g such that every distance D is at most about 2**25·g. Adding
1.5·2**52·g to a coordinate rounds it to a multiple of g, and what it lost is a float too. So each
gap is high + low, where high is a multiple of g and |low| ≤ g. Then Σhigh² is under 2**52·g², and
is computed exactly. The rest of D² is Σlow·(2·high + low), whose terms have a total size of at most
B = 2**27·√d·g² by Cauchy–Schwarz. With u = 2**-53, computing it costs at most (d + 5)·u·B.

The root. Let r be the estimate of D, rounded to a multiple of g, so that r² is exact. Then

    D = r + (D² − r²) / (D + r).

The numerator is under B. The estimate stands in for D in the denominator, and with the remaining
roundings that costs under 27·u·B. So moving the numerator by (d + 32)·u·B each way encloses D, and
if both ends round to one float, then so does D.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, repeat
from math import dist, frexp, hypot
from typing import Any


def proved_distances(query: Any, points: Sequence[Any]) -> list[float | None]:
    """The float nearest to each distance, or None where the bound leaves doubt."""
    if Fraction in set(map(type, chain(query, *points))):
        return [None] * len(points)
    estimates, d = list(map(dist, points, repeat(query))), len(query)
    farthest = max(estimates)
    # Out of this range, squares may overflow or underflow, or coordinates are too large to split.
    if not (2.0**-400 < farthest < 2.0**400 and hypot(*query) < 2.0**25 * farthest):
        return [None] * len(points)
    g = 2.0 ** (frexp(farthest)[1] - 25)
    rounder, error = 1.5 * 2.0**52 * g, (d + 32) * d**0.5 * 2.0**-26 * g * g
    axes = [(axis, q + rounder, q - (q + rounder - rounder)) for axis, q in enumerate(query)]
    found: list[float | None] = []
    for point, estimate in zip(points, estimates):
        squares = rest = 0.0
        for axis, query_high, query_low in axes:
            x = point[axis]
            high = x + rounder
            low = x - (high - rounder) - query_low
            high -= query_high
            squares += high * high
            rest += low * (high + high + low)
        if estimate > 0.0:
            r = estimate + rounder - rounder
            numerator, denominator = squares - r * r + rest, estimate + r
            least = r + (numerator - error) / denominator
            found.append(least if least == r + (numerator + error) / denominator else None)
        else:
            found.append(0.0)
    return found
