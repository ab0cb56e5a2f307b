"""Long work runs unchanged on a Dask cluster of two local processes."""

import pytest

import refknn
from refknn import ExNRuleClassifier, KNeighborsClassifier, testing
from refknn.search import batches
from tests.search.helpers import grid_points, in_file

distributed = pytest.importorskip("distributed")

POINTS = grid_points(300)
LABELS = ["low" if x + y < 0.45 else "high" for x, y, _ in POINTS]


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health checks listen here
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, distributed.Client(cluster) as client:
        yield client.get_executor()


@pytest.mark.parametrize("queries", [None, POINTS[:40]], ids=["self", "others"])
def test_knn(executor, queries):
    assert refknn.knn(POINTS, queries, 5, executor=executor) == refknn.knn(POINTS, queries, 5)


def test_knn_on_a_file_in_blocks(executor, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BLOCK_POINTS", 64)
    found = refknn.knn(in_file(tmp_path, POINTS), POINTS[:9], 5, executor=executor)
    assert found == refknn.knn(POINTS, POINTS[:9], 5)


def test_the_checks(executor):
    distances, indices = refknn.knn(POINTS, None, 5)
    indices[7][-1] = refknn.knn(POINTS, None, 200)[1][7][-1]
    for check, *arguments in [
        (testing.check_neighbors, POINTS, None, 5, indices, distances),
        (testing.check_radius, POINTS, None, 0.1, indices),
        (testing.check_labels, POINTS, LABELS, None, 5, LABELS[::-1]),
        (testing.recall, POINTS, None, 5, indices),
    ]:
        assert check(*arguments, executor=executor) == check(*arguments)


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        KNeighborsClassifier(scale="standard"),
        ExNRuleClassifier(n_estimators=5),
    ],
    ids=["one search", "a search a fold", "refitted"],
)
def test_cross_validate(executor, model):
    there = refknn.cross_validate(model, POINTS, LABELS, executor=executor)
    here = refknn.cross_validate(model, POINTS, LABELS)
    assert (there.accuracy, there.predictions) == (here.accuracy, here.predictions)
