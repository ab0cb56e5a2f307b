"""`CheckedStore`, as it is used in someone's own tests."""

import inspect
from fractions import Fraction

import pytest

from refknn import testing
from tests.testing.tasks.subjects import durable, flat


def ids_in(store):
    return sorted(store.store.search([0.0], 9, None)[1])


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("add", ([6, 5], [[1.0], [2.0]]), "5 is live"),
        ("add", ([6, 6], [[1.0], [2.0]]), "6 is given twice"),
        ("add", ([6, 7], [[1.0]]), "2 ids came with 1 point"),
        ("add", ([6, 7], [[1.0], [float("nan")]]), r"points\[1\]\[0\]"),
        ("add", ([6], [[1.0, 2.0]]), "2 coordinates"),
        ("add", ([6, "7"], [[1.0], [2.0]]), r"ids\[1\]"),
        ("upsert", ([5, 5], [[1.0], [2.0]]), "5 is given twice"),
        ("remove", ([5, 6],), "6 is not live"),
        ("remove", ([5, 5],), "5 is given twice"),
        ("search", ([0.0], 0), "k is 0"),
    ],
)
def test_an_illegal_call_changes_nothing(method, arguments, words):
    store = testing.CheckedStore(durable.Store(1, 2))
    store.add([5], [[0.0]])
    with pytest.raises((TypeError, ValueError), match=words):
        getattr(store, method)(*arguments)
    assert ids_in(store) == [5] and store.search([1.0], 3)


def test_a_change_that_the_store_refuses_is_forgotten():
    class Full(flat.Store):
        def add(self, ids, points):
            if len(ids) > 1:
                raise MemoryError
            super().add(ids, points)

    store = testing.CheckedStore(Full(1, 2))
    with pytest.raises(MemoryError):
        store.add([1, 2], [[0.0], [1.0]])
    with pytest.raises(NotImplementedError, match="upsert"):
        store.upsert([1], [[0.0]])
    store.add([2], [[1.0]])
    store.close()  # which it lacks too
    assert store.search([0.0], 2)


def test_generators_and_sets_reach_the_store_whole():
    store = testing.CheckedStore(durable.Store(1, 2))
    store.add(iter(range(5)), (iter([Fraction(i, 2)]) for i in range(5)))
    store.upsert(iter([4, 5]), iter([[7], [8]]))
    store.remove(i for i in (0, 1))
    store.remove({2})
    store.reopen()
    assert ids_in(store) == [3, 4, 5]
    assert store.search(iter([0.0]), 2, iter([4, 5])) and store.search([0.0], 2, {4, 5})


def test_a_wrong_search_raises_with_its_cause():
    class Swapped(flat.Store):
        def search(self, *question):
            return super().search(*question)[::-1]

    store = testing.CheckedStore(Swapped(1, 2))
    store.add([7, 8], [[0.5], [2.25]])
    with pytest.raises(AssertionError, match="it must return the distances first"):
        store.search([0.0], 2)


@pytest.mark.parametrize("options", [{"dtpye": "float32"}, {"dtype": "float"}, {"score": "dot"}])
def test_a_wrong_option_is_refused_at_once(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        testing.CheckedStore(flat.Store(1, 2), **options)


def test_the_signature_shows_every_claim_of_a_store():
    claims = testing.cases(task="store", p=2, max_points=1, max_queries=1, dimension=1)[0].claims
    assert set(inspect.signature(testing.CheckedStore).parameters) == {
        *("store", "p", "metric"),
        *claims,
    }
