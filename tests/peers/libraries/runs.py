"""Every run of the suite: a library, a way of using it, a metric, and the claims that it meets."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

SMALL = {"max_points": 300, "max_queries": 40, "max_dimension": 130}
SMALLER = {"max_points": 60, "max_queries": 12, "max_dimension": 20}
SLOW = "DuckDB", "Qdrant", "Chroma", "LanceDB"  # they write files, and so get SMALLER


@dataclass(frozen=True)
class Run:
    library: str
    use: str  # how the library is used
    adapter: str  # a name in the library's file under examples/adapters, or "module:name"
    stated: dict = field(default_factory=dict)  # options of the suite
    settings: dict = field(default_factory=dict)  # keywords of the adapter
    declined: tuple = ()  # operations that are left out, so that one fault does not hide another
    is_whole: bool = False  # or the suite is cut to `limits`

    def under(self, *metrics, whole=()):
        """A run for each metric. Those in `whole` get the whole suite."""
        return [replace(self, stated=m | self.stated, is_whole=m in whole) for m in metrics]

    @property
    def function(self):
        module = f"examples.adapters.for_{self.library.lower().replace('-', '_')}"
        return self.adapter if ":" in self.adapter else f"{module}:{self.adapter}"

    @property
    def metric(self):
        p = self.stated.get("p", [])
        return self.stated.get("metric") or ("Lp" if isinstance(p, list) else f"L{p}")

    @property
    def limits(self):
        if self.is_whole:
            return {}
        if self.stated.get("storage") in ("int8", "uint8", "bit"):
            return SMALL | {"max_dimension": None}  # their totals overflow only in many dimensions
        return SMALLER if self.library in SLOW else SMALL

    def has(self, words):
        """Whether its name has each of these words."""
        return set(words.lower().split()) <= set(str(self).lower().replace(",", "").split())

    def __str__(self):
        return f"{self.library} {self.use}, {self.metric}"


L1, L2, LP = {"p": 1}, {"p": 2}, {"p": [1, 1.5, 2, 3, math.inf]}
L200 = {"p": 200, "max_points": 20, "max_queries": 8, "max_dimension": 8}  # its powers are costly
COSINE, DOT, HAMMING, JACCARD = ({"metric": m} for m in ("cosine", "dot", "hamming", "jaccard"))
SQUARED, ONE_MINUS_DOT = L2 | {"squared": True}, DOT | {"score": "1-dot"}
FRACTION, SIMILARITY = HAMMING | {"score": "fraction"}, {"score": "similarity"}
FLOAT32, EXPANSION, BITS = {"dtype": "float32"}, {"formula": "expansion"}, {"storage": "bit"}
RADIUS, GRAPH = {"task": "radius"}, {"task": "graph"}
OPEN_BALL = RADIUS | {"closed": False}
STORE, APPROXIMATE = FLOAT32 | {"task": "store"}, {"min_recall": 0.9}
EMBEDDINGS = {"data": "minilm-docstrings.npy", "max_points": 5000}  # a file in $REFKNN_DATA


def scikit_learn(run):
    for name in "brute", "kd_tree", "ball_tree":
        stated, settings = EXPANSION if name == "brute" else {}, {"algorithm": name}
        yield run(f"{name}, neighbours", "knn", stated, settings).under(LP)
        yield run(f"{name}, large p", "knn", stated, settings).under(L200)
        yield run(f"{name}, radius", "within", stated | RADIUS, settings).under(LP)
    for task, use, adapter in [
        ("labels", "classifier", "predict"),
        ("probabilities", "probabilities", "probabilities"),
        ("regression", "regressor", "regress"),
    ]:
        for name, stated in ("brute", EXPANSION), ("kd_tree", {}):
            for weights in {"weights": "uniform"}, {"weights": "distance"}:
                terms = stated | weights | {"task": task}, weights | {"algorithm": name}
                yield run(f"{name}, {use}, {weights['weights']}", adapter, *terms).under(L2)
    yield run("kneighbors_graph", "graph", EXPANSION | GRAPH).under(L2, L1)
    yield run("defaults, indices", "indices").under(L2)
    yield run("defaults, neighbours", "knn").under(COSINE, FRACTION, JACCARD)
    yield run("defaults, radius", "within", RADIUS).under(COSINE)
    places = "examples.adapters.for_latitude_longitude:knn"
    yield run("haversine, neighbours", places, {"dimension": 3}).under(COSINE)


def scipy(run):
    yield run("kd-tree, neighbours", "knn").under(L2, LP, whole=[L2])
    yield run("kd-tree, large p", "knn").under(L200)
    yield run("kd-tree, radius", "within", RADIUS).under(LP)
    yield run("cdist, neighbours", "scan").under(COSINE, FRACTION, JACCARD)


def kdtree(run):
    yield run("neighbours", "knn").under(SQUARED)
    yield run("radius", "within", OPEN_BALL).under(L2)


def faiss(run):
    variants = "tests.peers.libraries.faiss_variants"
    adapter = f"{variants}:with_threshold"
    for size, threshold, stated in ("small", 2**30, FLOAT32), ("large", 0, FLOAT32 | EXPANSION):
        for task, search, more in ("neighbours", "knn", {}), ("radius", "within", OPEN_BALL):
            name, settings = f"{size} batches, {task}", {"name": search, "threshold": threshold}
            yield run(f"flat, {name}", adapter, stated | more, settings).under(SQUARED)
    products, half = [COSINE | SIMILARITY, DOT | SIMILARITY], FLOAT32 | {"storage": "float16"}
    others = {"p": [1, 3, math.inf]}, *products, JACCARD | SIMILARITY | BITS
    yield run("flat, neighbours", "knn", FLOAT32).under(*others, whole=products[1:])
    yield run("float16, neighbours", "knn", half, {"factory": "SQfp16"}).under(SQUARED, *products)
    yield run("binary, neighbours", "binary_knn", FLOAT32 | BITS).under(HAMMING)
    yield run("HNSW, neighbours", "graph_knn", FLOAT32 | APPROXIMATE).under(SQUARED, *products)
    yield run("flat, store", "Store", STORE).under(SQUARED, *products, whole=[SQUARED])
    quantized = FLOAT32 | APPROXIMATE | {"quantized": True}
    yield run("SQ8, neighbours", "knn", quantized, {"factory": "SQ8"}).under(SQUARED, *products)
    lists = f"{variants}:InvertedLists"
    yield run("IVF, store", lists, STORE, {"factory": "IVF4,Flat"}).under(SQUARED, *products)
    yield run("IVF in IDMap, store", lists, STORE, {"factory": "IDMap,IVF4,Flat"}).under(SQUARED)
    graph = run("HNSW, store", "Graph", STORE | APPROXIMATE)
    yield graph.under(SQUARED, *products, whole=[SQUARED])
    real = run("HNSW, embeddings", "Graph", STORE | APPROXIMATE | EMBEDDINGS)
    yield real.under(products[0], whole=products)


def hnswlib(run):
    metrics, capped = [SQUARED, COSINE, ONE_MINUS_DOT], {"capped": True}
    yield run("BFIndex, neighbours", "knn", FLOAT32).under(*metrics)
    for name, settings, declined in [
        ("any k", {}, ("remove", "among", "reopen")),
        ("filters", capped, ("remove", "reopen")),
        ("removals", capped, ("among", "reopen")),
        ("upserts", capped, ("remove", "among", "reopen")),
        ("reopened", capped, ("remove", "among")),
    ]:
        store = run(f"BFIndex, store, {name}", "BruteForce", STORE, settings, declined)
        yield store.under(SQUARED, ONE_MINUS_DOT)
    graph = run("HNSW, store", "Graph", STORE | APPROXIMATE)
    yield graph.under(*metrics, whole=[SQUARED, ONE_MINUS_DOT])
    for use, declined in ("HNSW, reuse", ("reopen",)), ("HNSW, reuse, reopened", ()):
        yield run(use, "Graph", STORE | APPROXIMATE, {"reuse": True}, declined).under(SQUARED)


def usearch(run):
    products = SQUARED, COSINE, ONE_MINUS_DOT
    yield run("f64 as float64, neighbours", "knn", {}, {"kind": "f64"}).under(*products)
    long = {"storage": "uint8", "extreme": True, "max_points": 2, "max_dimension": 34_000}
    yield run("u8, long vectors", "knn", FLOAT32 | long, {"kind": "u8"}).under(COSINE)
    yield run("f32, exact, store", "Store", STORE).under(*products)
    for kind, storage, formula, metrics in [
        ("f64", "float64", "direct", products),
        ("f32", "float32", "direct", products),
        ("f16", "float16", "direct", products),
        ("bf16", "bfloat16", "expansion", products),
        ("i8", "int8", "direct", products),
        ("u8", "uint8", "direct", products),
        ("b1", "bit", "direct", (HAMMING, JACCARD)),
    ]:
        stated = FLOAT32 | {"storage": storage, "formula": formula}
        yield run(f"{kind}, exact, neighbours", "knn", stated, {"kind": kind}).under(*metrics)
        stated, settings = STORE | APPROXIMATE | stated, {"kind": kind, "exact": False}
        yield run(f"{kind}, HNSW, store", "Store", stated, settings).under(*metrics)


def sqlite_vec(run):
    for kind in "float32", "int8", "bit":
        metrics = [HAMMING] if kind == "bit" else [L2, L1, COSINE]
        stated, settings = FLOAT32 | {"storage": kind}, {"kind": kind}
        yield run(f"{kind}, neighbours", "knn", stated, settings).under(*metrics)
        declined = () if kind == "float32" else ("upsert",)
        yield run(f"{kind}, store", "Store", STORE | stated, settings, declined).under(*metrics)
    yield run("int8, upserts", "Store", STORE | {"storage": "int8"}, {"kind": "int8"}).under(L2)


def duckdb(run):
    for kind, dtype in ("FLOAT", "float32"), ("DOUBLE", "float64"):
        store = run(f"{kind}, store", "Store", STORE | {"dtype": dtype}, {"kind": kind})
        yield store.under(L2, COSINE, DOT)


def annoy(run):
    metrics = L2, L1, COSINE | {"score": "chord"}, DOT | SIMILARITY, HAMMING | BITS
    yield run("neighbours", "knn", FLOAT32 | APPROXIMATE).under(*metrics)


def pgvector(run):
    for kind, storage, in_ivfflat in [
        ("vector", "float32", [L2, COSINE, DOT]),
        ("halfvec", "float16", [L2, COSINE, DOT]),
        ("sparsevec", "float32", []),
        ("bit", "bit", [HAMMING]),
    ]:
        metrics = [HAMMING, JACCARD] if kind == "bit" else [L2, L1, COSINE, DOT]
        stated = STORE | {"storage": storage}
        yield run(f"{kind}, scan, store", "Store", stated, {"kind": kind}).under(*metrics)
        stated = stated | APPROXIMATE | {"min_dimension": 2}  # IVFFlat refuses one for an angle
        for name, each in ("HNSW", metrics), ("IVFFlat", in_ivfflat):
            settings = {"kind": kind, "index": name.lower()}
            yield run(f"{kind}, {name} index, store", "Store", stated, settings).under(*each)


def qdrant(run):
    yield run("local, store", "Store", STORE).under(L2, L1, COSINE | SIMILARITY, DOT | SIMILARITY)


def chroma(run):
    yield run("store", "Store", STORE | APPROXIMATE).under(SQUARED, COSINE, ONE_MINUS_DOT)


def lancedb(run):
    yield run("float32, store", "Store", STORE).under(SQUARED, COSINE, ONE_MINUS_DOT)
    yield run("float64, neighbours", "knn", {}, {"kind": "float64"}).under(SQUARED)


def voyager(run):
    yield run("store", "Store", STORE | APPROXIMATE).under(SQUARED, COSINE, ONE_MINUS_DOT)
    yield run("reopened empty", "Store", STORE | APPROXIMATE, {"reloads_empty": True}).under(
        SQUARED
    )


def pynanoflann(run):
    for dtype in "float32", "float64":
        kind = {"dtype": dtype}
        yield run(f"{dtype}, neighbours", "knn", kind, kind).under(L2, L1)
        yield run(f"{dtype}, radius", "within", kind | OPEN_BALL, kind).under(L2, L1)


# For each library: its runs, and the packages that its adapters need.
LIBRARIES = {
    "scikit-learn": (scikit_learn, ["scikit-learn"]),
    "SciPy": (scipy, ["scipy"]),
    "kdtree": (kdtree, ["kdtree"]),
    "FAISS": (faiss, ["faiss-cpu"]),
    "hnswlib": (hnswlib, ["hnswlib"]),
    "USearch": (usearch, ["usearch"]),
    "sqlite-vec": (sqlite_vec, ["sqlite-vec", "sqlean.py"]),
    "DuckDB": (duckdb, ["duckdb"]),
    "Annoy": (annoy, ["annoy"]),
    "pgvector": (pgvector, ["psycopg"]),
    "Qdrant": (qdrant, ["qdrant-client"]),
    "Chroma": (chroma, ["chromadb"]),
    "LanceDB": (lancedb, ["lancedb"]),
    "Voyager": (voyager, ["voyager"]),
    "pynanoflann": (pynanoflann, ["pynanoflann"]),
}
RUNS = [
    run
    for library, (uses, _) in LIBRARIES.items()
    for use in uses(partial(Run, library))
    for run in use
]
