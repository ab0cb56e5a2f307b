"""The bounds of docs/rounding.md hold for what real libraries compute, and are not far too wide."""

import pytest

from refknn.testing import check_neighbors

np = pytest.importorskip("numpy")

K = 5


def ranked(table):
    indices = np.argsort(table, axis=1, kind="stable")[:, :K]
    return indices, np.take_along_axis(table, indices, axis=1)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def scipy_cdist(points, queries, metric):
    return ranked(pytest.importorskip("scipy.spatial.distance").cdist(queries, points, metric))


def sklearn_brute(points, queries, metric):
    neighbors = pytest.importorskip("sklearn.neighbors")
    return neighbors.NearestNeighbors(metric=metric).fit(points).kneighbors(queries, K)[::-1]


def faiss_products(points, queries, metric):
    faiss = pytest.importorskip("faiss")
    if metric == "cosine":
        points, queries = unit(points), unit(queries)
    return faiss.knn(queries, points, K, faiss.METRIC_INNER_PRODUCT)[::-1]


def faiss_unit_l2(points, queries, metric):
    return pytest.importorskip("faiss").knn(unit(queries), unit(points), K)[::-1]


def faiss_half(points, queries, metric):
    faiss = pytest.importorskip("faiss")
    if metric == "cosine":
        points, queries = unit(points), unit(queries)
    kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_INNER_PRODUCT
    index = faiss.IndexScalarQuantizer(points.shape[1], faiss.ScalarQuantizer.QT_fp16, kind)
    index.add(points)
    return index.search(queries, K)[::-1]


def hnswlib_brute(points, queries, metric):
    index = pytest.importorskip("hnswlib").BFIndex(
        {"dot": "ip"}.get(metric, metric), len(points[0])
    )
    index.init_index(len(points))
    index.add_items(points)
    # This index normalises its points but not its queries.
    return index.knn_query(unit(queries) if metric == "cosine" else queries, K)


def usearch_exact(points, queries, metric, storage="f32"):
    name = {"cosine": "cos", "dot": "ip", "euclidean": "l2sq"}[metric]
    index = pytest.importorskip("usearch.index").Index(
        ndim=len(points[0]), metric=name, dtype=storage
    )
    index.add(np.arange(len(points)), points, threads=1)
    found = index.search(queries, K, exact=True, threads=1)
    return found.keys, found.distances


def usearch_half(points, queries, metric):
    return usearch_exact(points, queries, metric, "f16")


def annoy_all(points, queries, metric):
    index = pytest.importorskip("annoy").AnnoyIndex(len(points[0]), "angular")
    for item in enumerate(points):
        index.add_item(*item)
    index.build(1)
    return zip(*(index.get_nns_by_vector(query, K, 10**6, True) for query in queries))


def duckdb_arrays(points, queries, metric):
    function = {"cosine": "array_cosine_distance", "dot": "array_negative_inner_product"}[metric]
    kind = f"FLOAT[{len(points[0])}]"
    sql = f"SELECT {function}(unnest(?::{kind}[]), ?::{kind})"
    with pytest.importorskip("duckdb").connect() as db:
        rows = [db.execute(sql, [points.tolist(), q]).fetchall() for q in queries.tolist()]
    return ranked(np.array(rows)[:, :, 0])


def sqlite_vec_function(points, queries, metric):
    db = pytest.importorskip("sqlean").connect(":memory:")
    db.enable_load_extension(True)
    pytest.importorskip("sqlite_vec").load(db)
    sql = "SELECT vec_distance_cosine(?, ?)"
    table = [
        [db.execute(sql, (q.tobytes(), x.tobytes())).fetchone()[0] for x in points] for q in queries
    ]
    db.close()
    return ranked(np.array(table))


HALF, SIMILARITY = {"storage": "float16"}, {"score": "similarity"}
LIBRARIES = [
    (scipy_cdist, "cosine", {"dtype": "float64"}),
    (scipy_cdist, "hamming", {"dtype": "float64", "score": "fraction"}),
    (scipy_cdist, "jaccard", {"dtype": "float64"}),
    (sklearn_brute, "cosine", {}),
    (faiss_products, "cosine", SIMILARITY),
    (faiss_products, "dot", SIMILARITY),
    (faiss_unit_l2, "cosine", {"score": "chord", "squared": True}),
    (faiss_half, "cosine", HALF | SIMILARITY),
    (faiss_half, "dot", HALF | SIMILARITY),
    (faiss_half, "euclidean", HALF | {"squared": True}),
    (hnswlib_brute, "cosine", {}),
    (hnswlib_brute, "dot", {"score": "1-dot"}),
    (usearch_exact, "cosine", {}),
    (usearch_exact, "dot", {"score": "1-dot"}),
    (usearch_half, "cosine", HALF),
    (usearch_half, "dot", HALF | {"score": "1-dot"}),
    (annoy_all, "cosine", {"score": "chord"}),
    (duckdb_arrays, "cosine", {}),
    (duckdb_arrays, "dot", {}),
    (sqlite_vec_function, "cosine", {}),
]
SHAPES = {
    "normal": lambda x: x,
    "nearly parallel": lambda x: 1 + x / 1000,
    "many lengths": lambda x: x * 2.0 ** (np.arange(len(x)) % 9 - 4)[:, None],
}


@pytest.mark.parametrize(("search", "metric", "claims"), LIBRARIES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dimension", [2, 17, 384])
def test_a_library_stays_within_the_bounds(search, metric, claims, shape, dimension):
    vectors = SHAPES[shape](np.random.default_rng(dimension).normal(size=(60, dimension)))
    vectors = (vectors > vectors.mean() if metric in ("hamming", "jaccard") else vectors).astype(
        "f4"
    )
    points, queries = vectors[20:], vectors[:24]
    indices, scores = search(points, queries, metric)
    options = {"metric": metric, "dtype": "float32"} | claims
    report = check_neighbors(points, queries, K, indices, scores, **options)
    assert report.verdict != "fail", report
    # In these two, rounding is too coarse to rank the points, so the answer may be inconclusive.
    is_narrow_cone = shape == "nearly parallel" and metric in ("cosine", "dot")
    assert report or is_narrow_cone or (metric == "euclidean" and "storage" in claims), report
    if shape == "normal" and dimension > 2:
        too_large = np.array(scores) * 1.05
        assert check_neighbors(points, queries, K, indices, too_large, **options).verdict == "fail"


@pytest.mark.parametrize(
    ("search", "claims"),
    [(faiss_products, SIMILARITY), (usearch_exact, {})],
    ids=["faiss", "usearch"],
)
def test_real_embeddings_pass_and_fail_with_one_id_changed(search, claims, data):
    vectors = np.load(data / "minilm-docstrings.npy")
    question = vectors[100:], vectors[:100], K
    indices, scores = search(*question[:2], "cosine")
    options = {"metric": "cosine", "dtype": "float32"} | claims
    assert check_neighbors(*question, indices, scores, **options)
    assert check_neighbors(*question, indices, scores).changes == options
    indices[7, -1] += 1
    assert [
        finding.query for finding in check_neighbors(*question, indices, **options).findings
    ] == [7]
