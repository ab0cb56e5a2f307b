"""Ruling out most points by one pass of `math.dist`, which is far quicker than other estimates.

Each point gets a *score*, and a point within a radius r has a score of at most `limit(r)`. Almost
nothing is built in advance, so this filter serves a few queries, or a few points.

Lp. The score is the Euclidean distance, which by Hölder is at most d**max(0, 1/2 − 1/p) times r.

Cosine. Let M be the greatest length of a point, and stretch the query to that length. A point of
length n at a distance D from it has (D² − M²)/n − n = −2M·cos, which is the score. With u = 2**-53,
all the roundings together are like a change of under 128u·M² in D², and we take off twice as much.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat, starmap

from refknn.metrics.metric import Cutoff, Metric, Vector
from refknn.metrics.minkowski import Lp
from refknn.search.filters.shortlist import Shortlist


class EuclideanBounds:
    """Offers a shortlist the points of lowest score first, and stops when the rest are beyond."""

    def __init__(self, metric: Metric, vectors: Sequence[Vector]) -> None:
        self._metric, self._vectors = metric, vectors

    @staticmethod
    def are_close(metric: Metric, dimension: int) -> bool:
        """Whether this filter serves the metric, with bounds that rule out most points."""
        if isinstance(metric, Lp):
            return metric.p != 2 and dimension <= (100 if 2 < float(metric) <= 4 else 5)
        return metric.name == "cosine" and dimension > 1

    def offer(self, shortlist: Shortlist) -> bool:
        """Offer every point that may be in the answer. False if this is not the quick way."""
        vectors, k = self._vectors, shortlist.question.k or 0
        if 3 * k + 32 > len(vectors) or not (scored := self._scored(shortlist.query)):
            return False
        scores, limit = scored
        step = math.isqrt(len(scores)) // 8 + 1
        sample, rank, done = sorted(scores[::step]), 6 * k // step + 2, -math.inf
        while done < (most := limit(shortlist.cutoff)):
            if k and rank < len(sample):  # A few points first, so that the cutoff falls.
                most = min(most, sample[rank])
            chosen = [i for i, score in enumerate(scores) if score <= most and score > done]
            chosen.sort(key=scores.__getitem__)
            shortlist.offer(chosen[:k], map(vectors.__getitem__, chosen[:k]))
            rest = chosen[k : bisect_right(chosen, limit(shortlist.cutoff), key=scores.__getitem__)]
            shortlist.offer(rest, map(vectors.__getitem__, rest))
            done, rank = most, 8 * rank
        return True

    def _scored(self, query: Vector) -> tuple[list[float], Cutoff] | None:
        """The scores and their limit, unless the lengths are out of range."""
        metric, vectors = self._metric, self._vectors
        if isinstance(metric, Lp):
            factor = len(query) ** max(0, 1 / 2 - 1 / float(metric)) * (1 + 2.0**-40)
            return list(map(math.dist, vectors, repeat(query))), lambda r: r * factor
        lengths, longest = self._lengths
        if not (2.0**-400 < longest < 2.0**400 and any(query)):
            return None
        distances = map(math.dist, vectors, repeat(tuple([x * longest for x in query])))
        square = longest * longest * (1 + 2.0**-45)
        scores = [(d * d - square) / n - n for d, n in zip(distances, lengths)]
        return scores, lambda r: 2 * longest * (r - 1)

    @cached_property
    def _lengths(self) -> tuple[list[float], float]:
        longest = max(lengths := list(starmap(math.hypot, self._vectors)))
        least = 2.0**-60 * longest  # far within the margin, and it prevents a division by zero
        return [max(n, least) for n in lengths] if min(lengths) < least else lengths, longest
