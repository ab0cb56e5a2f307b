"""FAISS's approximate indexes pass where they are sound, and fail where they are not."""

import pytest

from refknn import testing

faiss = pytest.importorskip("faiss")
np = pytest.importorskip("numpy")
threadpoolctl = pytest.importorskip("threadpoolctl")

from examples.adapters import for_faiss  # noqa: E402

L2 = {"p": 2, "squared": True}
APPROXIMATE = {"dtype": "float32", "min_recall": 0.9, "max_points": 300, "max_dimension": 40}


@pytest.fixture(autouse=True)
def one_thread():
    """More threads build another graph each time, and are slow on a busy machine."""
    with threadpoolctl.threadpool_limits(1):
        yield


def sq8(points, queries, k, p):
    return for_faiss.knn(points, queries, k, p, "SQ8")


@pytest.mark.parametrize(
    "metric",
    [L2, {"metric": "cosine", "score": "similarity"}, {"metric": "dot", "score": "similarity"}],
    ids=["L2", "cosine", "dot"],
)
def test_sq8_passes_as_quantized_and_is_told_so_otherwise(metric):
    report = testing.conformance(sq8, quantized=True, **APPROXIMATE, **metric)
    assert report, report
    report = testing.conformance(sq8, **APPROXIMATE, **metric)
    assert report.verdict == "fail"
    assert "quantized=True" in str(report), report


def test_sq8_is_told_so_when_it_claims_to_be_exact():
    report = testing.conformance(sq8, dtype="float32", **L2)
    assert report.verdict == "fail"
    assert "quantized=True" in str(report), report


def trained_on(sample, points, queries, k):
    index = faiss.index_factory(len(points[0]), "SQ8")
    index.train(np.float32(sample))
    index.add(np.float32(points))
    return index.search(np.float32(queries), k)


def trained_on_two_points(points, queries, k, p):
    return trained_on(points[:2], points, queries, k)


def trained_on_another_scale(points, queries, k, p):
    return trained_on(np.multiply(points, 100), points, queries, k)


def ranks_by_another_metric(points, queries, k, p):
    scores, indices = sq8(points, queries, k, "dot")
    return -scores, indices


def drops_half_the_axes(points, queries, k, p):
    return sq8(np.array(points)[:, ::2], np.array(queries)[:, ::2], k, p)


def loses_the_last_quarter(points, queries, k, p):
    return sq8(points[: max(k, len(points) * 3 // 4)], queries, k, p)


def reverses_its_rows(points, queries, k, p):
    return [part[:, ::-1] for part in sq8(points, queries, k, p)]


def repeats_an_index(points, queries, k, p):
    scores, indices = sq8(points, queries, k, p)
    if k > 10:  # which costs too little recall to fail by that
        indices[:, -1] = indices[:, -2]
    return scores, indices


@pytest.mark.parametrize(
    ("broken", "kind"),
    [
        (trained_on_two_points, "recall"),
        (trained_on_another_scale, "recall"),
        (ranks_by_another_metric, "recall"),
        (drops_half_the_axes, "recall"),
        (loses_the_last_quarter, "recall"),
        (reverses_its_rows, "unsorted"),
        (repeats_an_index, "repeated"),
    ],
)
def test_a_broken_sq8_fails(broken, kind):
    report = testing.conformance(broken, quantized=True, **APPROXIMATE, **L2)
    assert [failure.kind for failure in report.failures] == [kind], report


@pytest.mark.slow
def test_hnsw_fails_on_the_selective_filters_of_real_embeddings(data):
    embeddings = np.load(data / "minilm-docstrings.npy")[:5000]
    claims = {"metric": "cosine", "score": "similarity", "dtype": "float32", "min_recall": 0.9}
    report = testing.conformance(for_faiss.Graph, task="store", data=embeddings, **claims)
    assert [failure.kind for failure in report.failures] == ["recall"]
    assert report.recall > 0.9
    assert any("selective" in kind and x < 0.8 for kind, x in report.recall_by_kind.items())
