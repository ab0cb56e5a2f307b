"""`knn` gives one answer: alone or on an executor, from memory or from a file in blocks."""

import math
import operator
import random
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn import KDTree, LinearScan, knn
from refknn.inputs.points import as_points
from refknn.search import batches, choice
from refknn.search.batches import Batch, Question, best_index
from refknn.search.executors import Once, results, shares
from tests import by_spec, oracle
from tests.generators import problems
from tests.search.helpers import grid_points, in_file, paired


@pytest.fixture(scope="module", params=["threads", "processes"])
def executor(request):
    is_threads = request.param == "threads"
    pool = ThreadPoolExecutor(3) if is_threads else ProcessPoolExecutor(2, get_context("spawn"))
    with pool:
        yield pool


@pytest.fixture
def blocks_of_seven(monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BLOCK_POINTS", 7)


@given(problems(max_points=8), st.data())
def test_knn_equals_the_spec(problem, data):
    points, query, p = problem
    queries = [query, points[0], query]
    k = data.draw(st.integers(1, len(points)))
    assert paired(knn(points, queries, k, p)) == [by_spec.nearest(points, q, k, p) for q in queries]
    if k < len(points):
        expected = [by_spec.nearest(points, x, k, p, exclude=i) for i, x in enumerate(points)]
        assert paired(knn(points, None, k, p)) == expected


def test_a_point_is_not_available_to_itself():
    with pytest.raises(ValueError, match="k is 3; it must be from 1 to 2"):
        knn([[0], [1], [2]], None, 3)


def test_no_queries_have_no_answers_but_k_is_checked():
    assert knn([[0]], [], 1) == ([], [])
    with pytest.raises(ValueError, match="k is 2"):
        knn([[0]], [], 2)


def within(batch, radii):
    asked = [Question(batch.queries[i], batch.excluded(i), None, radius=radii[i]) for i in radii]
    return dict(zip(radii, batch.answers(asked)))


def test_a_radius_for_some_queries():
    batch = Batch([[0], [0], [1], [3]], None, 2)
    assert within(batch, {3: 2.0, 0: 0.0}) == {3: [(2, 2.0)], 0: [(1, 0.0)]}


@pytest.mark.parametrize(
    ("dimension", "queries", "kind"), [(2, 1, LinearScan), (2, 500, KDTree), (30, 500, LinearScan)]
)
def test_a_tree_is_built_only_when_it_repays(dimension, queries, kind):
    assert type(best_index(as_points(grid_points(2000, dimension)), 2, queries)) is kind


def test_sparse_axes_count_against_a_tree_and_constant_ones_do_not():
    source = random.Random(0)
    sparse = [[int(source.random() < 0.03) for _ in range(24)] for _ in range(2000)]
    assert type(best_index(as_points(sparse), 2, 500)) is LinearScan
    padded = [[*point, *[0] * 22] for point in grid_points(2000, 2)]
    assert type(best_index(as_points(padded), 2, 500)) is KDTree


@pytest.mark.parametrize("p", [2, 1.5, math.inf])
@pytest.mark.parametrize("queries", [None, grid_points(37, seed=1)], ids=["self", "others"])
def test_an_executor_changes_nothing(executor, queries, p):
    points = grid_points(300)
    assert knn(points, queries, 4, p, executor=executor) == knn(points, queries, 4, p)


def test_an_executor_changes_nothing_for_a_file(executor, tmp_path, blocks_of_seven):
    points, queries = grid_points(60), grid_points(5, seed=1)
    assert knn(in_file(tmp_path, points), queries, 9, executor=executor) == knn(points, queries, 9)


@pytest.mark.parametrize("has_executor", [False, True])
@pytest.mark.parametrize("is_file", [False, True])
def test_progress_rises_to_its_total(is_file, has_executor, tmp_path, blocks_of_seven):
    points, calls = grid_points(50), []
    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool if has_executor else None}
        source = in_file(tmp_path, points) if is_file else points
        knn(source, points, 2, progress=lambda *call: calls.append(call), **options)
    assert len(calls) > 1
    assert calls == [(done + 1, len(calls)) for done in range(len(calls))]


class Stalled:
    """An executor that runs its first task and never starts another."""

    def __init__(self):
        self.futures = []

    def submit(self, function, *arguments):
        self.futures.append(future := Future())
        if len(self.futures) == 1:
            try:
                future.set_result(function(*arguments))
            except ValueError as error:
                future.set_exception(error)
        return future

    def has_cancelled_the_rest(self):
        return len(self.futures) > 1 and all(future.cancelled() for future in self.futures[1:])


def test_an_error_in_a_task_cancels_the_rest(tmp_path, blocks_of_seven):
    file, stalled = in_file(tmp_path, [[0], [math.inf], *[[1]] * 30]), Stalled()
    with pytest.raises(ValueError, match=r"points\[1\]\[0\] is inf"):
        knn(file, [[0]], 1, executor=stalled)
    assert stalled.has_cancelled_the_rest()


def test_an_interruption_cancels_the_rest():
    def interrupt(done, total):
        raise KeyboardInterrupt

    stalled = Stalled()
    with pytest.raises(KeyboardInterrupt):
        knn(grid_points(50), None, 1, executor=stalled, progress=interrupt)
    assert stalled.has_cancelled_the_rest()


def test_results_keep_the_order_of_their_tasks(executor):
    assert list(results(abs, range(-40, 0), executor, None)) == list(range(40, 0, -1))


@given(st.lists(st.integers(), max_size=100))
def test_shares_are_consecutive_and_not_empty(items):
    assert [item for share in shares(items) for item in share] == items
    assert all(shares(items))


@pytest.mark.parametrize("p", [1, 2, 1.5, math.inf])
@pytest.mark.parametrize("k", [1, 5, 7, 8, 50], ids="k={}".format)
@pytest.mark.parametrize("ties", [False, True])
def test_blocks_change_no_neighbour(k, p, ties, tmp_path, blocks_of_seven):
    points, queries = grid_points(50), grid_points(4, seed=1)
    found = Batch(in_file(tmp_path, points), queries, p).nearest(k, ties)
    assert found == [by_spec.nearest(points, query, k, p, ties=ties) for query in queries]


def test_blocks_are_merged_by_true_distance(tmp_path, blocks_of_seven):
    """Every reported distance is 1, and the nearest points are in the last block."""
    points = [[1, (20 - i) * 1e-20] for i in range(20)]
    assert knn(in_file(tmp_path, points), [[0, 0]], 3) == ([[1.0] * 3], [[19, 18, 17]])


def test_blocks_change_no_ball(tmp_path, blocks_of_seven):
    points, queries = grid_points(50), [*grid_points(3, seed=1), [9, 9, 9]]
    radii = {0: oracle.distance(queries[0], points[44]), 2: math.inf, 3: 1.0}
    found = within(Batch(in_file(tmp_path, points), queries, 2), radii)
    assert found == {i: by_spec.within(points, queries[i], radii[i]) for i in radii}


@pytest.mark.parametrize("suffix", [".npy", ".bvecs", ".fbin", ".csv"])
def test_points_and_queries_may_both_be_files(suffix, tmp_path, blocks_of_seven):
    points = [[i * 7 % 5, i * 3 % 4] for i in range(30)]
    file = in_file(tmp_path, points, suffix)
    assert knn(file, file, 3) == knn(points, points, 3)
    assert knn(file, None, 3) == knn(points, None, 3)


def test_no_more_than_a_block_is_read_at_once(tmp_path, blocks_of_seven, monkeypatch):
    file, sizes = in_file(tmp_path, grid_points(50)), []
    read = file.block
    monkeypatch.setattr(file, "block", lambda a, b: sizes.append(b - a) or read(a, b))
    knn(file, [[0, 0, 0]], 20)
    assert max(sizes) == 7


def test_a_nan_in_a_late_block_is_named_by_its_row_in_the_file(tmp_path, blocks_of_seven):
    points = grid_points(50)
    points[45][2] = math.nan
    with pytest.raises(ValueError, match=r"points\[45\]\[2\] is nan"):
        knn(in_file(tmp_path, points), [[0, 0, 0]], 1)


class Counted:
    """A function whose result is the number of times that its process has called one like it."""

    calls = 0

    def __call__(self):
        Counted.calls += 1
        return Counted.calls


def test_tasks_that_carry_one_function_make_its_result_once_in_each_worker(executor):
    assert set(results(operator.call, [Once(Counted())] * 20, executor, None)) == {1}


def test_a_worker_does_not_answer_from_earlier_points(executor):
    for points in [[0], [5]], [[5], [0]], [[0], [5]]:
        assert knn(points, [[1]] * 8, 1, executor=executor)[1] == [[points.index([0])]] * 8


@given(st.data(), st.integers(1, 4), st.booleans(), st.sampled_from([1, 2, math.inf]))
def test_dropping_surplus_copies_changes_no_answer(data, k, ties, p):
    values = st.sampled_from([0, 1, 1.0, -0.0, 2**60, 2**60 + 1])
    places = data.draw(st.lists(st.tuples(values, values), min_size=1, max_size=3))
    points = data.draw(st.lists(st.sampled_from(places), min_size=40, max_size=50))
    scan, batch = LinearScan(points, p), Batch(points, None, p)
    expected = [scan.nearest(x, k, exclude=i, ties=ties) for i, x in enumerate(points)]
    assert batch.nearest(k, ties) == expected
    # Questions of other kinds need more copies.
    other = data.draw(st.sampled_from([(20,), (1, True), (None, False, 1.0)]))
    asked = [*batch.questions(k), Question(batch.queries[0], None, *other)]
    assert batch.answers(asked)[-1] == batch.answers(asked[-1:])[0]


@given(problems(st.sampled_from([1, 2, math.inf]), 8), st.integers(1, 4), st.booleans())
def test_a_ranking_is_an_answer_without_its_distances(problem, k, ties):
    points, query, p = problem
    batch = Batch(points * 4, [query] * 6, p)
    expected = [index for index, _ in by_spec.nearest(points * 4, query, k, p, ties=ties)]
    assert batch.ranked(batch.questions(k, ties)) == [expected] * 6


def test_surplus_copies_are_not_indexed(monkeypatch):
    sizes = []
    monkeypatch.setattr(choice, "best_index", lambda x, *_: sizes.append(len(x)) or LinearScan(x))
    knn(grid_points(1000, 1), grid_points(10, 1), 3)
    assert sizes == [5 * (3 + 1)]
