"""Published ground truth, and the example on real wine."""

from refknn import knn, open_vectors, read_vectors
from tests.examples import run


def test_bigann_top_100_differs_from_the_published_only_in_the_order_of_four_ties(data):
    base, queries = (open_vectors(data / f"bigann10k_{part}.bvecs") for part in ("base", "query"))
    published = read_vectors(data / "bigann10k_groundtruth.ivecs")
    distances, indices = knn(base, queries, 100)
    differing = [number for number in range(100) if indices[number] != published[number]]
    assert differing == [1, 56, 82, 86]
    for number in differing:
        ours, theirs = indices[number], published[number]
        a, b = (rank for rank in range(100) if ours[rank] != theirs[rank])
        assert distances[number][a] == distances[number][b]
        assert ours[a] == theirs[b] < ours[b] == theirs[a]


def test_the_wine_example_shows_where_floats_err():
    result = run("examples/exact_wine.py")
    assert (result.returncode, result.stderr) == (0, "")
    assert "p = 2: floats get the 5 nearest wrong for 0 of 1599 wines." in result.stdout
    assert "p = inf: floats get the 5 nearest wrong for 2 of 1599 wines." in result.stdout
    assert "give [147, 1243, 120, 633, 39], but it is [147, 1243, 120, 633, 304]" in result.stdout
    assert "from 1.9 to 5.9 comes out as 4.0, short by 4.4e-16" in result.stdout
