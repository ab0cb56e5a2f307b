"""An independent check on the exact arithmetic: Fractions, and long Decimals for fractional p."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

DIGITS = 120  # for fractional p; sums that agree to all but ten of these count as tied


@lru_cache(maxsize=100_000)
def power(x, p):
    if p.denominator == 1:
        return x**p.numerator
    with localcontext(prec=DIGITS):
        base, exponent = Decimal(x.numerator) / x.denominator, Decimal(p.numerator) / p.denominator
        return Fraction(base**exponent)


def size(x, y, p):
    """The distance before its root."""
    gaps = [abs(Fraction(a) - Fraction(b)) for a, b in zip(x, y, strict=True)]
    return max(gaps) if p == math.inf else sum(power(gap, Fraction(p)) for gap in gaps)


def compare(a, b, p):
    if p != math.inf and p != int(p) and abs(a - b) * 10 ** (DIGITS - 10) <= max(a, b):
        return 0
    return (a > b) - (a < b)


def reported(total, p):
    """The float whose two midpoints enclose the distance; on a midpoint, the even one."""

    def beyond(value):
        """Whether the distance rounds to more than this float."""
        step = Fraction(math.ulp(value))
        side = compare(total, size([Fraction(value) + step / 2], [0], p), p)
        return side > 0 or (side == 0 and Fraction(value) / step % 2 == 1)

    with localcontext(prec=40, Emax=10**9, Emin=-(10**9)):
        exponent = 1 if p == math.inf else Fraction(p).denominator / Decimal(Fraction(p).numerator)
        value = float((_roughly(total.numerator) / _roughly(total.denominator)) ** exponent)
    value = math.nextafter(value, 0)
    while value < math.inf and beyond(value):
        value = math.nextafter(value, math.inf)
    return value


def _roughly(n):
    shift = max(0, n.bit_length() - 200)
    return Decimal(n >> shift) * Decimal(2) ** shift


def cosine(x, y):
    """The reported cosine distance, by a formula that does not cancel, to 120 digits."""
    xy, xx, yy = (
        sum(Fraction(a) * Fraction(b) for a, b in zip(*pair)) for pair in [(x, y), (x, x), (y, y)]
    )
    if xy == 0:
        return 1.0
    with localcontext(prec=DIGITS):
        squared, rest = (
            Decimal(r.numerator) / r.denominator for r in (xy**2 / xx / yy, 1 - xy**2 / xx / yy)
        )
        return float(rest / (1 + squared.sqrt()) if xy > 0 else 1 + squared.sqrt())


def distance(x, y, p=2):
    return reported(size(x, y, p), p)
