"""Copies of a point tie, so they come in index order and only the first few can be neighbours.

A point with k + 1 earlier copies has k before it even when one is excluded. So it is not among
the k nearest to any query, unless ties are asked for.
"""

from collections.abc import Iterable, Sequence

from refknn.inputs.points import Point


def first_copies(points: Sequence[Point], indices: Iterable[int], most: int) -> list[int]:
    """The rising indices, without those whose point has already come up `most` times."""
    seen: dict[Point, int] = {}
    first = []
    for index in indices:
        if (count := seen.get(point := points[index], 0)) < most:
            seen[point] = count + 1
            first.append(index)
    return first


def has_many_copies(points: Sequence[Point], most: int) -> bool:
    """Whether a sample suggests that `first_copies` would drop much. Either answer is safe."""
    sample = points[::most]
    return 2 * len(set(sample)) < len(sample)
