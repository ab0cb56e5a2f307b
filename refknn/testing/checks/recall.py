"""Recall, for approximate indexes: the share of an exact answer that came back."""

from typing import Any

from refknn.inputs.points import as_integer
from refknn.search.batches import Batch
from refknn.search.executors import Executor, Progress
from refknn.search.neighbors import Neighbor
from refknn.testing.checks.judge import chosen_queries, tier_of, true_nearest
from refknn.testing.checks.rows import Wrong, as_rows, whole_number
from refknn.testing.reports import Recall


def recall(
    points: Any,
    queries: Any,
    k: int,
    indices: Any,
    *,
    p: Any = 2,
    index_base: int = 0,
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Recall:
    """How many of each row's first k indices belong to one exact answer, as a share of k.

    Order does not matter. Padding, repeats and the ends of short rows are misses.

    >>> recall([[0], [1], [-1], [7]], [[0], [7]], 2, [[0, 2], [3, -1]])
    recall 0.75 over 2 queries; worst: query 1 (0.5)
    """
    base = as_integer(index_base, "index_base", 0, 1)
    batch = Batch(points, queries, p, executor, progress)
    k = batch.legal_k(k)
    numbers = chosen_queries(batch, sample, seed)
    if not numbers:
        raise ValueError("queries is empty; recall needs at least one")
    try:
        rows = as_rows(len(batch.queries), indices)
    except Wrong as wrong:
        raise ValueError(wrong.finding.message) from None
    hits = []
    for number, right in true_nearest(batch, k, numbers).items():
        given = {n - base for n in map(whole_number, rows[number].indices[:k]) if n is not None}
        legal = {i for i in given if 0 <= i < batch.count and i != batch.excluded(number)}
        hits.append(_hits(batch, number, legal, right))
    return Recall(sum(hits), k * len(hits), [count / k for count in hits], list(numbers))


def _hits(batch: Batch, number: int, returned: set[int], right: list[Neighbor]) -> int:
    """Points that tie with the k-th may stand in for each other, but not for a nearer point."""
    best = {index for index, _ in right}
    if returned <= best:
        return len(returned)
    last = [index for index, distance in right if distance == right[-1].distance]
    tier = tier_of(batch, number, [*last, *(returned - best)])
    tied = {index for index in tier if tier[index] == tier[last[-1]]}
    return len(returned & (best - tied)) + min(len(returned & tied), len(best & tied))
