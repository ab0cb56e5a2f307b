"""The conformance suite on real libraries, each held to its own conventions.

`python -m tests.peers.libraries` rewrites the part of docs/evidence.md that is between its marks.
"""

import math
import operator
import platform
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from refknn import testing
from refknn.testing.pasted import literal
from refknn.testing.suite.cases import planned
from refknn.testing.suite.shrinker import shrunk

PAGE = Path(__file__).parents[2] / "docs" / "evidence.md"
START, END = "<!-- libraries -->", "<!-- end of libraries -->"
MODULES = {"scikit-learn": "sklearn", "scipy": "scipy", "faiss-cpu": "faiss", "kdtree": "kdtree"}


def sklearn_model(name, p, **settings):
    from sklearn import neighbors

    metric = {"metric": "chebyshev"} if p == math.inf else {"p": p}
    return getattr(neighbors, name)(**metric, **settings)


def sklearn_knn(points, queries, k, p, **settings):
    model = sklearn_model("NearestNeighbors", p, n_neighbors=k, **settings)
    return model.fit(points).kneighbors(queries)


def sklearn_indices(points, queries, k, p):
    return None, sklearn_knn(points, queries, k, p)[1]


def sklearn_within(points, queries, radius, p, **settings):
    model = sklearn_model("NearestNeighbors", p, radius=radius, **settings)
    return model.fit(points).radius_neighbors(queries)


def sklearn_predict(points, labels, queries, k, p, **settings):
    model = sklearn_model("KNeighborsClassifier", p, n_neighbors=k, **settings)
    return model.fit(points, labels).predict(queries)


def scipy_knn(points, queries, k, p):
    from scipy.spatial import KDTree

    return KDTree(points).query(queries, range(1, k + 1), p=p)


def scipy_within(points, queries, radius, p):
    from scipy.spatial import KDTree

    return None, KDTree(points).query_ball_point(queries, radius, p=p)


def faiss_call(method, points, queries, argument, p, large):
    """FAISS changes formula at a size of batch. Moving that size gives either at every size."""
    import faiss
    import numpy

    metric = {1: faiss.METRIC_L1, 2: faiss.METRIC_L2, math.inf: faiss.METRIC_Linf}[p]
    faiss.omp_set_num_threads(1)  # with more, a large base may get the expansion at any batch size
    index = faiss.IndexFlat(len(points[0]), metric)
    index.add(numpy.array(points, "float32"))
    usual = faiss.cvar.distance_compute_blas_threshold
    faiss.cvar.distance_compute_blas_threshold = 0 if large else 2**30
    try:
        return getattr(index, method)(numpy.array(queries, "float32"), argument)
    finally:
        faiss.cvar.distance_compute_blas_threshold = usual


def faiss_knn(points, queries, k, p, large=False):
    return faiss_call("search", points, queries, k, p, large)


def faiss_within(points, queries, radius, p, large=False):
    ends, *found = faiss_call("range_search", points, queries, radius**2, p, large)
    return [[part[a:b] for a, b in pairwise(ends)] for part in found]


class Numbered(tuple):
    """A point that knows its index, which PyPI's kdtree does not keep."""


def kdtree_of(points):
    import kdtree

    numbered = list(map(Numbered, points))
    for number, point in enumerate(numbered):
        point.number = number
    return kdtree.create(numbered)


def kdtree_knn(points, queries, k, p):
    tree = kdtree_of(points)
    rows = [tree.search_knn(query, k) for query in queries]
    indices = [[node.data.number for node, _ in row] for row in rows]
    return [[square for _, square in row] for row in rows], indices


def kdtree_within(points, queries, radius, p):
    tree = kdtree_of(points)
    return None, [[point.number for point in tree.search_nn_dist(q, radius**2)] for q in queries]


class Entry(NamedTuple):
    library: str
    what: str
    function: Callable
    stated: dict

    def report(self, **limits):
        return testing.conformance(self.function, **self.stated | limits)

    def cases(self, **limits):
        return {case.name: case for case in testing.cases(**self.stated | limits)}

    def terms(self):
        return ", ".join(f"{name}={literal(value)}" for name, value in self.stated.items())

    def __str__(self):
        return f"{self.library} {self.what}"


def sklearn_entries(algorithm):
    stated = {"formula": "expansion"} if algorithm == "brute" else {}
    weighted = partial(sklearn_predict, weights="distance")
    for what, function, more in [
        ("neighbours", sklearn_knn, {}),
        ("radius", sklearn_within, {"task": "radius"}),
        ("classifier", sklearn_predict, {"task": "labels"}),
        ("classifier", weighted, {"task": "labels", "weights": "distance"}),
        ("neighbours", sklearn_knn, {"p": 200}),
    ]:
        function = partial(function, algorithm=algorithm)
        yield Entry("scikit-learn", f"{algorithm}, {what}", function, stated | more)


def faiss_entries(batches):
    large = batches == "large"
    stated = {"p": 2, "dtype": "float32", "squared": True}
    if large:
        stated["formula"] = "expansion"
    for what, function, more in [
        ("neighbours", faiss_knn, {}),
        ("radius", faiss_within, OPEN_BALL),
    ]:
        function = partial(function, large=large)
        yield Entry("faiss-cpu", f"flat, {batches} batches, {what}", function, stated | more)


OPEN_BALL = {"task": "radius", "closed": False}
DEFAULTS = Entry("scikit-learn", "default settings, indices", sklearn_indices, {"p": 2})
ENTRIES = [
    *(entry for name in ("brute", "kd_tree", "ball_tree") for entry in sklearn_entries(name)),
    DEFAULTS,
    Entry("scipy", "KDTree, neighbours", scipy_knn, {}),
    Entry("scipy", "KDTree, radius", scipy_within, {"task": "radius"}),
    Entry("scipy", "KDTree, neighbours", scipy_knn, {"p": 200}),
    *faiss_entries("small"),
    *faiss_entries("large"),
    Entry("faiss-cpu", "flat, neighbours", faiss_knn, {"p": [1, math.inf], "dtype": "float32"}),
    Entry("kdtree", "neighbours", kdtree_knn, {"p": 2, "squared": True}),
    Entry("kdtree", "radius", kdtree_within, {"p": 2} | OPEN_BALL),
]


def confirmed(function, case):
    """What plain fractions find wrong with the indices, or None. It takes a whole p."""
    arguments = case.arguments()
    _, rows = function(*case.arguments().values(), case.p)
    for query, row in zip(arguments["queries"], rows, strict=True):
        row = [int(index) for index in row]
        powers = [
            sum(abs(Fraction(a) - Fraction(b)) ** case.p for a, b in zip(point, query))
            for point in arguments["points"]
        ]
        order = sorted(range(len(powers)), key=powers.__getitem__)
        if case.task == "radius":
            is_within = operator.le if case.claim.closed else operator.lt
            right = [i for i in order if is_within(powers[i], Fraction(case.radius) ** case.p)]
            is_right = set(right) <= set(row)
        else:
            right = order[: case.k]
            is_legal = len(set(row) & set(order)) == len(row)
            is_right = is_legal and sorted(powers[i] for i in row) == [powers[i] for i in right]
        if not is_right:
            return f"returns {row}, not {right}"
    return None


def on_timestamps():
    """A small input that the default settings get wrong, still with timestamps and 15 columns."""

    def fails(case):
        is_recent = all(row[0] > 1e9 for row in case.points + case.queries)
        return is_recent and confirmed(DEFAULTS.function, case) is not None

    case = DEFAULTS.cases(max_points=30)["timestamps-n30-d16-q4-k3-p2"]
    return shrunk(case, fails, planned({"p": 2, "dimension": 16})[1]) if fails(case) else None


def unconfirmed(entry, report, **limits):
    """The failures, shrunk or not, that plain fractions do not bear out."""
    named = entry.cases(**limits) if report.failures else {}
    failed = [[each.case, *map(named.get, each.failed)] for each in report.failures]
    return [case for cases in failed for case in cases if not confirmed(entry.function, case)]


def tables():
    """The results, and the smallest input for each fault, as lines of Markdown."""
    versions = ", ".join(f"{name} {version(name)}" for name in [*MODULES, "numpy"])
    results = [
        f"Python {platform.python_version()} on {platform.machine()}; {versions}.",
        "",
        "| Library | Stated | Passed | Too fine | Failed | Not run |",
        "|---|---|--:|--:|--:|--:|",
    ]
    faults = ["| Fault in | Smallest input | The library |", "|---|---|---|"]
    for entry in ENTRIES:
        report = entry.report()
        if doubtful := unconfirmed(entry, report):
            raise SystemExit(f"{entry}: plain fractions do not confirm {doubtful}")
        failed = sum(len(failure.failed) for failure in report.failures)
        counts = len(report.passed), len(report.too_fine), failed, len(report.not_run)
        terms = entry.terms() and f"`{entry.terms()}`"
        results.append(f"| {entry} | {terms} | {' | '.join(str(n or '') for n in counts)} |")
        print(results[-1], flush=True)
        smallest = [failure.case for failure in report.failures]
        if entry is DEFAULTS:
            smallest.append(on_timestamps())
        for case in filter(None, smallest):
            given = (f"{name}={literal(value)}" for name, value in case.arguments().items())
            wrong = confirmed(entry.function, case)
            faults.append(f"| {entry} | `{', '.join(given)}, p={case.p}` | {wrong} |")
    return [*results, "", *faults]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    lines = tables()
    before, rest = PAGE.read_text().split(START)
    PAGE.write_text("\n".join([before + START, "", *lines, "", END + rest.split(END)[1]]))
