"""Real numbers that compare exactly, with each other and with rationals, and round correctly."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from fractions import Fraction
from functools import total_ordering
from itertools import repeat
from typing import Any

from refknn.exact.denominators import Rational
from refknn.exact.power_sums import PowerSum
from refknn.exact.roots import nearest_float, nearest_root, nearest_root_plus

MAX_EXPANDED_P = 16  # higher powers have so many digits that a PowerSum compares them sooner


def sum_of_powers(bases: Iterable[Rational], p: float | Rational) -> Rational | PowerSum:
    """The exact sum of base**p over some non-negative bases."""
    if p <= MAX_EXPANDED_P and p == int(p):
        total: Rational = sum(map(pow, bases, repeat(int(p))))
        return total
    return PowerSum(bases, Fraction(p))


class Ratio(Fraction):
    """A Fraction whose float is infinite past the float range, where a Fraction's is an error."""

    def __float__(self) -> float:
        return nearest_float(self.numerator, self.denominator)


@total_ordering
class _Irrational(ABC):
    """A number that is held as a key, which rises with it, among numbers of the same form."""

    key: Any
    form: Any

    @abstractmethod
    def _key_of(self, number: Fraction) -> Any:
        """The key of a rational number in this form, or None if all of this form are greater."""

    @abstractmethod
    def __float__(self) -> float: ...

    def _keys(self, other: Any) -> tuple[Any, Any]:
        """Two values that compare as this number and the other do."""
        if isinstance(other, _Irrational):
            if type(other) is type(self) and other.form == self.form:
                return self.key, other.key
            raise TypeError("values of different distances cannot be compared exactly")
        if isinstance(other, float) and not math.isfinite(other):
            return 0, other
        key = self._key_of(Fraction(other))
        return (1, 0) if key is None else (self.key, key)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Irrational | int | float | Fraction):
            return NotImplemented
        mine, theirs = self._keys(other)
        return bool(mine == theirs)

    def __lt__(self, other: Any) -> bool:
        mine, theirs = self._keys(other)
        return bool(mine < theirs)

    def __hash__(self) -> int:
        return hash(float(self))

    def __repr__(self) -> str:
        return f"<exact, about {float(self)!r}>"


class Root(_Irrational):
    """The p-th root of a `sum_of_powers`.

    >>> 1.4 < Root(2, 2) < 1.5, Root(25, 2) == 5, float(Root(2, 2))
    (True, True, 1.4142135623730951)
    """

    def __init__(self, total: Rational | PowerSum, p: float | Rational) -> None:
        self.key, self.form = total, p

    def _key_of(self, number: Fraction) -> Any:
        return sum_of_powers([number], self.form) if number >= 0 else None

    def __float__(self) -> float:
        if isinstance(self.key, PowerSum):
            return self.key.nearest_root(1)
        return nearest_root(self.key.numerator, self.key.denominator, int(self.form))


class SquareRoot(_Irrational):
    """An integer plus a square root. A negative square stands for minus the root of its size.

    It has just the arithmetic that a cosine needs.

    >>> 1 - 3 / SquareRoot(25) == Fraction(2, 5)
    True
    """

    def __init__(self, square: Rational, plus: int = 0) -> None:
        self.key, self.form = Fraction(square), plus

    def _key_of(self, number: Fraction) -> Any:
        return (number - self.form) * abs(number - self.form)

    def __rtruediv__(self, number: Rational) -> "SquareRoot":
        square = Fraction(number) * abs(Fraction(number)) / self.key
        return NotImplemented if self.form else SquareRoot(square)

    def __rsub__(self, number: int) -> "SquareRoot":
        if not isinstance(number, int):
            return NotImplemented
        return SquareRoot(-self.key, number - self.form)

    def __float__(self) -> float:
        return nearest_root_plus(self.key.numerator, self.key.denominator, self.form)
