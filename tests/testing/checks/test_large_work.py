"""Samples, executors and files in blocks change no result; and no search is made in vain."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import refknn
from refknn.files import open_vectors, write_vectors
from refknn.search import batches
from refknn.testing import check_labels, check_neighbors, check_radius, recall

SOURCE = random.Random(0)
POINTS = [[float(SOURCE.randrange(5)) for _ in range(2)] for _ in range(30)]
LABELS = [SOURCE.randrange(3) for _ in POINTS]
QUERIES = POINTS[:6]
DISTANCES, BACKWARDS = refknn.knn(POINTS[::-1], QUERIES, 4)
RIGHT = [[29 - index for index in row] for row in BACKWARDS]
WRONG = [*RIGHT[:4], [0, 1, 2, 3], RIGHT[5][::-1]]
CHECKS = [
    partial(check_neighbors, k=4, indices=RIGHT, distances=DISTANCES, dtype="exact"),
    partial(check_neighbors, k=4, indices=RIGHT, canonical=True),
    partial(check_neighbors, k=4, indices=WRONG, dtype="float32", formula="expansion"),
    partial(check_neighbors, k=4, indices=refknn.knn(POINTS, None, 4)[1][:6]),
    partial(check_radius, radius=1, indices=RIGHT),
    partial(check_labels, labels=LABELS, k=4, predictions=[0] * 6, dtype="float32"),
    partial(recall, k=4, indices=WRONG),
]


@pytest.mark.parametrize("check", CHECKS)
def test_an_executor_gives_the_same_result(check):
    steps = []
    with ThreadPoolExecutor(2) as pool:
        submit, pool.submit = pool.submit, lambda *task: steps.append("sent") or submit(*task)
        found = check(POINTS, queries=QUERIES, executor=pool, progress=lambda *s: steps.append(s))
    assert found == check(POINTS, queries=QUERIES)
    assert {"sent", (6, 6)} <= set(steps)


@pytest.mark.parametrize("check", CHECKS)
def test_a_file_in_blocks_gives_the_same_result(check, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_BLOCK_POINTS", 7)
    write_vectors(tmp_path / "points.fvecs", POINTS)
    file = open_vectors(tmp_path / "points.fvecs")
    assert check(file, queries=QUERIES) == check(POINTS, queries=QUERIES)


def test_a_sample_is_fixed_by_its_seed():
    def sampled(sample, **options):
        report = check_neighbors(POINTS, QUERIES, 1, [[-1]] * 6, sample=sample, **options)
        numbers = [finding.query for finding in report.findings]
        assert report.checked == len(numbers)
        assert recall(POINTS, QUERIES, 1, [[-1]] * 6, sample=sample, **options).queries == numbers
        return numbers

    assert (sampled(3), sampled(3, seed=1), sampled(1)) == ([2, 3, 5], [0, 3, 5], [3])
    assert sampled(99) == [0, 1, 2, 3, 4, 5]


def searches(check, *arguments, **options):
    """The verdict, and how many queries each search was for."""
    sizes = []
    report = check(
        *arguments, progress=lambda done, of: sizes.extend([of] * (done == 1)), **options
    )
    return report.verdict, sizes


@pytest.mark.parametrize("dtype", ["exact", "float64", "float32"])
def test_another_tie_order_takes_one_search(dtype):
    assert searches(check_neighbors, POINTS, QUERIES, 4, RIGHT, dtype=dtype) == ("pass", [6])


def test_a_vote_among_other_copies_takes_one_search():
    points, labels = [[0]] * 8, list("cccaabbb")
    assert searches(check_labels, points, labels, None, 3, ["b"] * 8) == ("pass", [8])


def test_a_small_swap_takes_one_search():
    for far in 1 + 2**-52, 1 + 4 * 2**-52:
        assert searches(check_neighbors, [[1], [far], [9]], [[0]], 1, [[1]]) == ("pass", [1])
        assert searches(check_neighbors, [[0], [1], [far]], [[0]], 2, [[0, 2]]) == ("pass", [1])


def test_a_diagnosis_that_is_false_takes_no_search():
    assert searches(check_neighbors, POINTS, QUERIES, 4, WRONG) == ("fail", [6])
