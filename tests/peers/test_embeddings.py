"""`refknn check --metric cosine` on what FAISS and USearch find among real embeddings."""

import pytest

np = pytest.importorskip("numpy")

K = 10


def by_faiss(points, queries):
    faiss = pytest.importorskip("faiss")
    points, queries = points.copy(), queries.copy()
    faiss.normalize_L2(points)
    faiss.normalize_L2(queries)
    index = faiss.IndexFlatIP(points.shape[1])
    index.add(points)
    return *index.search(queries, K), "similarity"


def by_usearch(points, queries):
    usearch = pytest.importorskip("usearch.index")
    found = usearch.search(points, queries, K, usearch.MetricKind.Cos, exact=True)
    return found.distances, found.keys, "distance"


@pytest.mark.parametrize("search", [by_faiss, by_usearch])
def test_exact_results_pass_and_one_changed_id_fails(refknn, data, search):
    base = data / "minilm-docstrings.npy"
    points = np.load(base)
    np.save("queries.npy", points[::60])
    scores, ids, score = search(points, points[::60])
    np.save("ids.npy", ids)
    np.save("scores.npy", scores)
    check = "check --metric cosine --json"
    files = base, "queries.npy", "ids.npy"
    found = refknn(f"{check} --score {score} --distances scores.npy", *files).json
    assert (found["verdict"], found["checked"], found["dtype"]) == ("pass", 100, "float32")

    # The least change: the last neighbour gives way to a point that is only slightly farther.
    unit = points / np.linalg.norm(points, axis=1, keepdims=True)
    cosines = unit @ unit[7 * 60]
    ids[7, -1] = np.argmax(np.where(cosines < cosines[ids[7, -1]] - 1e-3, cosines, -1))
    np.save("ids.npy", ids)
    (finding,) = refknn(check, *files).json["findings"]
    assert (finding["kind"], finding["query"]) == ("missed", 7)
