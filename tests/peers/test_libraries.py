"""No false alarm on real libraries, and their known faults are found for as long as they last."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from refknn import testing
from refknn.testing.reports import Wrong
from tests.peers.libraries import postgres
from tests.peers.libraries.__main__ import PAGE, PUBLISHED
from tests.peers.libraries.confirmation import confirmed
from tests.peers.libraries.faults import (
    FAULTS,
    LOW_RECALL,
    REOPEN,
    Fault,
    add,
    call,
    history,
    remove,
    search,
    upsert,
)
from tests.peers.libraries.results import Bench, Missing
from tests.peers.libraries.runs import LIBRARIES, RUNS

pytest.importorskip("threadpoolctl")

LIMITS = {"max_points": 40, "max_queries": 8, "max_dimension": 20}
QUICK = [
    "scikit-learn brute neighbours",
    "scikit-learn kd_tree distance",
    "scikit-learn kneighbors_graph L2",
    "scikit-learn haversine",
    "SciPy kd-tree radius",
    "SciPy cdist",
    "kdtree neighbours",
    "FAISS batches",
    "FAISS flat neighbours jaccard",
    "FAISS flat store cosine",
    "FAISS HNSW store dot",
    "hnswlib HNSW cosine",
    "hnswlib BFIndex neighbours dot",
    "USearch bf16 exact cosine",
    "USearch u8 exact cosine",
    "USearch HNSW hamming",
    "USearch f32 HNSW dot",
    "sqlite-vec store L2",
    "sqlite-vec bit store",
    "DuckDB FLOAT cosine",
    "Annoy",
    "pgvector sparsevec scan cosine",
    "pgvector HNSW jaccard",
    "pgvector vector index L2",
    "Qdrant cosine",
    "Chroma L2",
    "LanceDB store dot",
    "Voyager store cosine",
    "pynanoflann float32 L2",
]


@pytest.fixture(scope="module")
def shared_bench():
    with Bench() as bench:
        yield bench


@pytest.fixture
def bench(shared_bench, run):
    try:
        shared_bench.versions(run.library)
    except Missing as reason:
        pytest.skip(str(reason))
    return shared_bench


@pytest.mark.parametrize("run", [run for run in RUNS if any(map(run.has, QUICK))], ids=str)
def test_right_code_passes(bench, run):
    files = set(Path(bench.folder).iterdir())
    report = bench.result(run, **LIMITS).report
    assert report, report
    assert set(Path(bench.folder).iterdir()) == files


@pytest.mark.parametrize(
    ("run", "fault"), [pytest.param(f.run, f, id=f"{f.run.library}: {f.name}") for f in FAULTS]
)
def test_a_known_fault_is_found_and_confirmed(bench, run, fault):
    if not bench.shown(fault):
        pytest.skip("this version does not have the fault")
    result = bench.result(run, **LIMITS)
    assert (result.report.verdict, result.doubt()) == ("fail", None), result.report


def test_the_words_each_choose_a_run_and_the_page_has_every_row():
    listed = QUICK + PUBLISHED + LOW_RECALL
    assert [words for words in listed if not any(run.has(words) for run in RUNS)] == []
    page = PAGE.read_text("utf-8")
    shown = [run for run in RUNS if any(map(run.has, PUBLISHED + LOW_RECALL))]
    assert [run for run in shown if f"| {run} |" not in page] == []
    assert [fault for fault in FAULTS if f"`{fault.as_text()}`" not in page] == []
    faulty = {fault.run.library for fault in FAULTS}
    assert f"{len(FAULTS)} faults in {len(faulty)} of {len(LIBRARIES)} libraries" in page


def test_swapped_latitude_and_longitude_fail(monkeypatch):
    pytest.importorskip("sklearn")
    from examples.adapters import for_latitude_longitude as adapter

    def swapped(places, queries, k, nearest=adapter.nearest_places):
        return nearest([place[::-1] for place in places], [query[::-1] for query in queries], k)

    monkeypatch.setattr(adapter, "nearest_places", swapped)
    report = testing.conformance(adapter.knn, metric="cosine", dimension=3, max_points=10)
    assert report.verdict == "fail"
    assert {failure.kind for failure in report.failures} <= {"distance", "missed", "order"}


def test_the_server_has_no_tcp_and_is_stopped_after_an_error():
    if not (programs := postgres.installation()):
        pytest.skip("no PostgreSQL with pgvector is installed")
    with pytest.raises(ZeroDivisionError), postgres.running(programs) as address:
        assert postgres.asked(programs, address, "SHOW listen_addresses") == ""
        data = Path(postgres.asked(programs, address, "SHOW data_directory"))
        server = int((data / "postmaster.pid").read_text().split()[0])
        raise ZeroDivisionError
    assert not data.parent.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


LINE = Fault("", "kdtree neighbours", call([[0], [2], [4]], [1], k=3)).case()
CHANGED = history(add([5, 6, 7], [[0], [1], [2]]), remove([5]), search([0], 2, [5, 7]))
STORE = Fault("", "sqlite-vec store L2", CHANGED).case()
MOVED = history(add([5, 6], [[0], [1]]), upsert([5], [[2]]), REOPEN, search([0], 1))
UPSERT = Fault("", "sqlite-vec store L2", MOVED).case()
ANGLES = Fault("", "SciPy cosine", call([[0, 0], [3, 4], [-1, 0]], [1, 0], k=2)).case()
BALL = Fault("", "kdtree radius", call([[0], [2], [4]], [1], radius=3)).case()


@pytest.mark.parametrize(
    ("case", "right", "wrong"),
    [
        (LINE, ([1, 0, 2], [1, 1, 9]), ([1, 0, 2], [1, 1, 3])),
        (LINE, ([0, 1, 2], None), ([0, 2, 1], None)),
        (replace(LINE, k=2), ([1, 0], None), ([0, 2], None)),
        (replace(LINE, k=2), ([0, 1], None), ([0, 0], None)),
        (replace(LINE, k=2), ([0, 1], None), ([0], None)),
        (STORE, ([7], [2]), ([5, 7], [0, 2])),
        (STORE, ([7], None), ([6], None)),
        (ANGLES, ([1, 0], [0.4, 1]), ([1, 0], [0.4 + 1e-14, 1])),
        (ANGLES, ([1, 2], [0.4, 2]), ([1, 0], [0.4, None])),
        (UPSERT, ([6], [1]), ([5], [0])),
        (BALL, ([1, 0], None), ([0, 2], None)),
        (replace(BALL, radius=2), ([1, 0], None), ([0, 1, 2], None)),
    ],
)
def test_plain_fractions_confirm_only_what_is_wrong(case, right, wrong):
    found = [confirmed(case, ([ids], scores and [scores])) for ids, scores in (right, wrong)]
    assert [bool(each) for each in found] == [False, True]


def test_only_a_known_error_is_confirmed():
    known = ["Label not found"]
    assert confirmed(STORE, Wrong("RuntimeError", "raised RuntimeError: Label not found"), known)
    assert not confirmed(STORE, Wrong("ImportError", "raised ImportError: no libgomp"), known)
