"""NumPy's chains on standardised iris, where rounding makes and breaks many ties."""

import pytest

from refknn import chain, testing

np = pytest.importorskip("numpy")
datasets = pytest.importorskip("sklearn.datasets")
model_selection = pytest.importorskip("sklearn.model_selection")


def numpy_chain(points, origin, k, moves_on):
    links = []
    for _ in range(k):
        distances = np.linalg.norm(points - origin, axis=1)
        distances[links] = np.inf
        links.append(int(distances.argmin()))
        origin = points[links[-1]] if moves_on else origin
    return links


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("is_right", [True, False])
def test_right_code_passes_and_a_planted_bug_fails(dtype, is_right):
    X, y = datasets.load_iris(return_X_y=True)
    X = ((X - X.mean(0)) / X.std(0)).astype(dtype)
    points, queries, labels, _ = model_selection.train_test_split(X, y, random_state=0)
    random = np.random.default_rng(0)
    draws = [
        (random.integers(len(points), size=len(points)), random.permutation(4)[:2])
        for _ in range(20)
    ]
    votes, differing = [], 0
    for rows, features in draws:
        sample, asked = points[rows][:, features], queries[:, features]
        chains = [numpy_chain(sample, query, 5, is_right) for query in asked]
        differing += sum(links != chain(sample, query, 5) for links, query in zip(chains, asked))
        assert bool(testing.check_chains(sample, asked, 5, chains, dtype=dtype)) == is_right
        votes.append([np.bincount(labels[rows][links]).argmax() for links in chains])
    report = testing.check_exnrule(
        points, labels, queries, 5, draws, np.transpose(votes), dtype=dtype
    )
    assert differing and report.verdict == ("pass" if is_right else "fail")


def test_scikit_learns_splitters_are_judged():
    rows = np.zeros((9, 1))
    assert testing.check_splits(9, model_selection.RepeatedKFold(n_splits=4).split(rows))
    shuffles = list(model_selection.ShuffleSplit(3, random_state=0).split(rows))
    assert not testing.check_splits(9, shuffles)
    assert testing.check_splits(9, shuffles, hold_out=True)
