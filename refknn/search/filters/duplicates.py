"""Duplicates of a point tie, so they come in index order and only the first few can be neighbours.

A point with k + 1 earlier duplicates has k before it even when one is excluded. So it is not among
the k nearest to any query, unless ties are asked for or the search is limited by `among`.
"""

from collections.abc import Iterable, Sequence

from refknn.inputs.points import Point
from refknn.search.filters.shortlist import Question


def duplicates_needed(question: Question) -> int | None:
    """How many duplicates of a point to keep for this question. None means all."""
    return question.k + 1 if question.k and not question.ties and question.among is None else None


def first_duplicates(points: Sequence[Point], indices: Iterable[int], most: int) -> list[int]:
    """The rising indices, without those whose point has already come up `most` times."""
    seen: dict[Point, int] = {}
    first = []
    for index in indices:
        if (count := seen.get(point := points[index], 0)) < most:
            seen[point] = count + 1
            first.append(index)
    return first


def has_many_duplicates(points: Sequence[Point], most: int) -> bool:
    """Whether a sample suggests that `first_duplicates` would drop much. Either answer is safe."""
    sample = points[:: max(most, len(points) * len(points[0]) >> 15)]
    return 2 * len(set(sample)) < len(sample)
