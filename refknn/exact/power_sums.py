"""Sums of rational powers of rationals, compared and rounded exactly.

Write p = a/b in lowest terms. x**p and y**p are rational multiples of each other exactly when
x/y is the b-th power of a rational. Terms from different such families are linearly independent
over the rationals (Besicovitch 1940, Mordell 1953). So two sums tie exactly when every family
cancels. Otherwise they differ, and rising precision finds the sign.

Floats decide most comparisons first. They work on logarithms, so that nothing overflows.
"""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from functools import cached_property, lru_cache, total_ordering
from itertools import zip_longest

from refknn.exact.denominators import Rational
from refknn.exact.roots import floor_root, nearest_float

Terms = dict[Rational, int]  # base: how many times its power is added (or, below 0, subtracted)

_DIGITS = 24  # the first precision tried
# A term's logarithm is below 10**8 for legal input, and a few roundings leave it right to 10**-7.
_LOG_ERROR = 1e-6


@total_ordering
class PowerSum:
    """The sum of base**p over some non-negative bases.

    >>> PowerSum([2, 8], Fraction(1, 2)) == PowerSum([18], Fraction(1, 2))
    True
    """

    def __init__(self, bases: Iterable[Rational], p: Rational) -> None:
        self.bases, self.p = sorted(filter(None, bases), reverse=True), p

    @cached_property
    def _logarithm(self) -> float:
        p = float(self.p)
        return _log_of_sum([p * _log(base) for base in self.bases])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PowerSum) and self._compare(other) == 0

    def __lt__(self, other: "PowerSum") -> bool:
        return self._compare(other) < 0

    def _compare(self, other: "PowerSum") -> int:
        if sign := _apart(self._logarithm, other._logarithm):
            return sign
        if self.bases == other.bases:
            return 0
        # A huge term hides the others, but not from the differences between like terms.
        p, gains, losses = float(self.p), [], []
        for mine, theirs in zip_longest(self.bases, other.bases, fillvalue=0):
            if mine > theirs:
                gains.append(_log_of_difference(mine, theirs, p))
            elif theirs > mine:
                losses.append(_log_of_difference(theirs, mine, p))
        if sign := _apart(_log_of_sum(gains), _log_of_sum(losses)):
            return sign
        difference = Counter(self.bases)
        difference.subtract(other.bases)
        return _sign({base: count for base, count in difference.items() if count}, self.p)

    def nearest_root(self, scale: int) -> float:
        """The float nearest to this sum's p-th root divided by scale."""
        if not self.bases:
            return 0.0
        low, _ = _bounds(Counter(self.bases), self.p, _DIGITS)
        with localcontext(_context(_DIGITS)):
            # low is right to 23 digits, and 1/p is at most 10, so root is right to 21.
            root = (low.ln() * self.p.denominator / self.p.numerator).exp() / scale
            below, above = float(root - root.scaleb(-20)), float(root + root.scaleb(-20))
        if below == above:
            return below
        midpoint = Fraction(below) + Fraction(math.ulp(below)) / 2
        side = self._compare(PowerSum([midpoint * scale], self.p))
        if side == 0:
            return nearest_float(midpoint.numerator, midpoint.denominator)
        return below if side < 0 else above


def _log(x: Rational) -> float:
    return math.log(x) if isinstance(x, int) else math.log(x.numerator) - math.log(x.denominator)


def _log_of_sum(logarithms: list[float]) -> float:
    if not logarithms:
        return -math.inf
    largest = max(logarithms)
    return largest + math.log(sum([math.exp(each - largest) for each in logarithms]))


def _log_of_difference(larger: Rational, smaller: Rational, p: float) -> float:
    """The logarithm of larger**p - smaller**p, however nearly they cancel."""
    log = _log(larger)
    if not smaller:
        return p * log
    log_gap = _log(larger - smaller) - log  # of 1 - smaller / larger
    if log_gap < -50:  # Then 1 - (1 - gap)**p is p * gap, to 18 digits.
        return p * log + math.log(p) + log_gap
    log_ratio = math.log1p(-math.exp(log_gap)) if log_gap < -1 else _log(smaller) - log
    return p * log + math.log(-math.expm1(p * log_ratio))


def _apart(a: float, b: float) -> int:
    """The sign of the difference between two logarithms if their errors cannot change it, or 0."""
    return (a > b + _LOG_ERROR) - (b > a + _LOG_ERROR)


def _sign(terms: Terms, p: Rational) -> int:
    """The sign of a sum of signed terms: -1, 0 or 1."""
    if sign := _evident_sign(terms, p, 2 * _DIGITS):
        return sign
    uneven = [(family, net) for family in _families(terms, p) if (net := _net_sign(family, p))]
    signs = {net for _, net in uneven}
    if len(signs) < 2:
        return sum(signs)
    terms = {base: count for family, _ in uneven for base, count in family.items()}
    digits = 4 * _DIGITS
    while not (sign := _evident_sign(terms, p, digits)):
        digits *= 2
    return sign


def _families(terms: Terms, p: Rational) -> Iterable[Terms]:
    """The terms, in groups whose powers are rational multiples of each other."""
    families: dict[Rational, Terms] = {}
    for base, count in terms.items():
        kin = (head for head in families if _rational_root(Fraction(base, head), p.denominator))
        families.setdefault(next(kin, base), {})[base] = count
    return families.values()


def _net_sign(family: Terms, p: Rational) -> int:
    """The sign of one family's sum, from the rational multiples of its first term."""
    head = next(iter(family))
    roots = [_rational_root(Fraction(base, head), p.denominator) for base in family]
    common = math.lcm(*(root.denominator for root in roots))
    net: int = sum(n * int(root * common) ** p.numerator for root, n in zip(roots, family.values()))
    return (net > 0) - (net < 0)


def _rational_root(x: Fraction, degree: int) -> Fraction:
    """The root of a positive rational, or 0 if the root is irrational."""
    top, bottom = floor_root(x.numerator, degree), floor_root(x.denominator, degree)
    is_exact = (top**degree, bottom**degree) == (x.numerator, x.denominator)
    return Fraction(top, bottom) if is_exact else Fraction(0)


def _evident_sign(terms: Terms, p: Rational, digits: int) -> int:
    """The sign of a sum if this many digits prove it, else 0."""
    low, high = _bounds(terms, p, digits)
    return (low > 0) - (high < 0)


def _bounds(terms: Terms, p: Rational, digits: int) -> tuple[Decimal, Decimal]:
    """An interval around a sum: its radius is 10**-digits of the terms' total size."""
    a, b = p.numerator, p.denominator
    with localcontext(_context(digits)):
        powers = [count * _power(base, a, b, digits) for base, count in terms.items()]
        total = sum(powers, Decimal(0))
        error = sum(map(abs, powers), Decimal(0)).scaleb(-digits)
        return total - error, total + error


@lru_cache(maxsize=1 << 14)
def _power(base: Rational, a: int, b: int, digits: int) -> Decimal:
    """base**(a/b), with a relative error below half of 10**-digits."""
    # Each operation is correctly rounded, to within e = 5 * 10**-(digits + 10). The exponent y
    # is below 10**8 for legal input and is off by at most (3|y| + 1000) * e, which is also the
    # relative error of exp(y). The other half of the allowance covers adding 10**8 terms.
    with localcontext(_context(digits)):
        x = Decimal(base.numerator) / base.denominator
        return x.sqrt() ** a if b == 2 else (x.ln() * a / b).exp()


@lru_cache
def _context(digits: int) -> Context:
    """Arithmetic with ten guard digits that owes nothing to the caller's decimal settings."""
    return Context(digits + 10, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX, 1, 0, [], [])
