"""Points with many ties, points in a file, and `knn`'s answer as pairs."""

import random

from refknn import open_vectors, write_vectors


def grid_points(count, dimension=3, seed=0):
    """Points with many ties and copies."""
    source = random.Random(seed)
    return [[source.randrange(5) / 10 for _ in range(dimension)] for _ in range(count)]


def in_file(folder, points, suffix=".npy"):
    write_vectors(path := folder / f"points{suffix}", points)
    return open_vectors(path)


def paired(answer):
    return [list(zip(indices, distances)) for distances, indices in zip(*answer)]
