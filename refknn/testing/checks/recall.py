"""Recall, for approximate indexes: the fraction of an exact answer that came back."""

from collections.abc import Mapping
from typing import Any

from refknn.inputs.errors import InvalidValue, Option
from refknn.metrics import as_metric
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks.judge import Judge, chosen_queries
from refknn.testing.checks.rows import Row, Wrong, as_rows
from refknn.testing.checks.saved_truth import with_truth
from refknn.testing.checks.scope import Scope, as_scope
from refknn.testing.claims import Claim
from refknn.testing.reports import Recall


def recall(
    points: Any,
    queries: Any,
    k: int,
    indices: Any,
    *,
    p: Any = 2,
    metric: Any = "minkowski",
    index_base: int = 0,
    among: Any = None,
    ids: Any = None,
    truth: Any = None,
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Recall:
    """How many of each row's first k indices belong to one exact answer, out of how many could.

    Order does not matter. Padding, repeats and the ends of short rows are misses, unless no more
    points are available.

    >>> recall([[0], [1], [-1], [7]], [[0], [7]], 2, [[0, 2], [3, -1]])
    recall 0.75 over 2 queries; worst: query 1 (0.5)
    """
    claim = Claim("exact", index_base=index_base)
    scope = as_scope(points, queries, k, as_metric(p, metric), executor, progress)
    scope = scope.named(ids, None, claim).filtered(among)
    numbers = chosen_queries(scope.batch, sample, seed)
    if not numbers:
        raise InvalidValue(Option("queries"), " is empty; recall needs at least one")
    try:
        table = as_rows(len(scope.batch.queries), indices)
    except Wrong as wrong:
        raise InvalidValue(wrong.finding.message) from None
    rows = {number: table[number] for number in numbers}
    if truth is not None:
        scope = with_truth(scope, truth, rows, claim.index_base)
    return pooled_recall(scope, rows, claim)


def pooled_recall(scope: Scope, rows: Mapping[int, Row], claim: Claim) -> Recall:
    """The recall of these rows, where the claim's rounding counts as a tie."""
    judge, hits, places = scope.judge(claim), [], []
    for number, near in scope.nearest(rows, claim.index_base).items():
        returned = scope.usable_indices(number, rows[number], claim.index_base)
        wanted = (n for n in near if n.index in returned or scope.is_defined(number, n))
        best = dict(list(wanted)[: scope.k])
        missed = [Neighbor(index, best[index]) for index in best if index not in returned]
        others = scope.distances(number, returned.difference(best)) if missed else {}
        hits.append(len(best) - len(missed) + _stand_ins(judge, number, others, missed))
        places.append(len(best))
    per_query = [found / wanted if wanted else 1.0 for found, wanted in zip(hits, places)]
    return Recall(sum(hits), sum(places), per_query, list(rows))


def _stand_ins(judge: Judge, number: int, others: dict[int, float], missed: list[Neighbor]) -> int:
    """How many of the missed points can each be paired with another point that ties with it."""
    if not others:
        return 0
    measures = judge.measures(number, dict(missed) | others)
    narrow = {index: judge.narrowed(number, measure) for index, measure in measures.items()}
    starts = sorted(narrow[index].earliest() for index in others)
    paired = 0
    for end in sorted(narrow[index].latest() for index, _ in missed):
        paired += paired < len(starts) and starts[paired] <= end
    return paired
