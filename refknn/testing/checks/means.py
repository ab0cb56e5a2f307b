"""What rounding may make of a weighted mean, such as a regressor's prediction or a probability."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from refknn.exact.denominators import Rational
from refknn.inputs.labels import checked_weights
from refknn.testing.checks.judge import Measure
from refknn.testing.checks.predictions import UNBOUNDED, PredictionCheck, callers_weight
from refknn.testing.checks.subset_sums import Bounds
from refknn.testing.rounding.tolerance import MATERIAL, grown

_NEGLIGIBLE = 1 / UNBOUNDED  # stands for a weight of 0, so that a total is never 0


@dataclass(frozen=True)
class MeanCheck(PredictionCheck):
    """The check of predictions that are weighted means of the neighbours' values."""

    @cached_property
    def _error(self) -> float:
        # Code computes sum(w * t) / sum(w), in any order, or divides the weights first. A term of
        # the top is rounded at most k + 5 times: 1 for its target, 4 for a weight that may be
        # subnormal, 1 for the product and k - 1 in sums. The bottom's terms are positive, so it
        # is off by at most 4 + k - 1 roundings. Dividing takes 2, if by a reciprocal. Our own
        # reciprocals take 2, and 2 more cover exp and a stored result. Each of those 2k + 14
        # changes a logarithm by under one step, so each term is off by under this part of itself.
        step = 0 if self.claim.is_exact else self.judge.tolerance.arithmetic.step
        return grown((2 * self.truth.ks[0] + 14) * step)

    def error(self, strict: bool) -> Fraction:
        """How far rounding may move a mean, as a part of the mean of its terms' sizes."""
        return Fraction(min(self._error, MATERIAL) if strict else self._error)

    def float_shares(self, number: int) -> dict[int, float]:
        """Each of the k nearest points' part of the whole weight, to within 4 roundings."""
        if self.claim.weights == "distance":
            nearest = self.truth.neighbors(number)
            if 1e-100 < min(nearest.values()) <= max(nearest.values()) < 1e100:
                whole = math.fsum(1 / distance for distance in nearest.values())
                return {index: 1 / distance / whole for index, distance in nearest.items()}
        votes = self.votes(number)
        total = sum(votes.values())
        return {index: float(weight / total) for index, weight in votes.items()}

    def weight_bounds(
        self, number: int, contenders: list[Measure], strict: bool
    ) -> dict[int, Bounds]:
        """The least and the greatest weight that each contender may get."""
        rule = self.claim.weights
        if self.claim.is_exact or rule == "uniform":
            weights = checked_weights([m.distance for m in contenders], rule)
            return {m.index: (weight, weight) for m, weight in zip(contenders, weights)}
        matches = [m.index for m in contenders if (m.distance if strict else m.high) <= 0]
        if rule == "distance" and matches:
            # Exact matches alone vote. A formula that may put them just above 0 leaves the others
            # a little weight, and in any case no more than that of a match.
            above = max(m.high for m in self.judge.measures(number, matches))
            most = MATERIAL / self.truth.ks[number] if strict else 1.0
            heaviest = {
                m.index: min(above / m.low, most) if m.low > 0 else most for m in contenders
            }
            others = {i: (_NEGLIGIBLE, Fraction(w) or _NEGLIGIBLE) for i, w in heaviest.items()}
            return {**others, **dict.fromkeys(matches, (1, 1))}
        least = -math.inf if self.truth.batch.metric.can_be_negative else 0.0
        return {
            m.index: (self._weight(m.high, m.distance), self._weight(max(m.low, least), m.distance))
            for m in contenders
        }

    def _weight(self, end: float, distance: float) -> Rational:
        if callable(rule := self.claim.weights):
            return callers_weight(rule, end, distance) or _NEGLIGIBLE
        if end in (0, math.inf):
            return _NEGLIGIBLE if end else UNBOUNDED
        # The reciprocal is rounded, since sums of exact ones have huge denominators.
        mantissa, exponent = math.frexp(end)
        return Fraction(1 / mantissa) / Fraction(2) ** exponent


def rounding_to(value: float) -> Bounds:
    """The numbers to which this finite float is a nearest one."""
    size = abs(value)
    inner, outer = Fraction(math.ulp(math.nextafter(size, 0))) / 2, Fraction(math.ulp(size)) / 2
    low, high = Fraction(size) - inner, Fraction(size) + outer
    return (low, high) if value >= 0 else (-high, -low)
