"""The shrinker, on faults whose smallest input is known."""

from itertools import chain

from refknn.testing import Finding
from refknn.testing.claims import Claim
from refknn.testing.run import shrinker
from refknn.testing.run.options import planned
from refknn.testing.tasks.neighbors import Neighbors
from refknn.testing.tasks.pasted import literal
from tests.testing.suites import cases_of


def shrunk(case, fails, options):
    finding = Finding("kind", "message")
    return shrinker.Shrinker(
        case, finding, lambda c: fails(c) and finding, planned(options)[1]
    ).shrunk()


def case_named(name, **options):
    return next(case for case in cases_of(name.rsplit("-n", 1)[0], **options) if case.name == name)


def uniform(**options):
    return case_named("uniform-n40-d3-q12-k5-p3", **options)


def test_what_does_not_matter_goes():
    case = shrunk(uniform(), lambda _: True, {})
    assert (case.points, case.queries, case.k, case.p) == ([[0.0]], [[0.0]], 1, 2)


def test_what_matters_stays():
    def fails(case):
        sizes = len(case.points) >= 7, len(case.queries) >= 2, case.dimension >= 2, case.k >= 3
        return all(sizes) and case.p == 3

    case = shrunk(uniform(), fails, {})
    assert (len(case.points), len(case.queries), case.dimension, case.k, case.p) == (7, 2, 2, 3, 3)


def test_digits_are_dropped():
    case = shrunk(uniform(), lambda case: any(2.2 < x < 2.9 for x in chain(*case.points)), {})
    assert len(repr(case.points)) == len("[[2.5]]")


def test_a_cosine_case_gains_no_zero_vector():
    start = case_named("uniform-n40-d3-q12-k5-cosine", metric="cosine", storage="int8")
    case = shrunk(start, lambda _: True, {"metric": "cosine"})
    assert [abs(x) in (1, 2) for (x,) in case.rows()] == [True, True]


def test_labels_follow_their_points():
    start = case_named("uniform-n12-d2-q36-k2-p2", task="labels")
    pair = start.points[5], start.labels[5]
    case = shrunk(start, lambda case: pair in zip(case.points, case.labels), {})
    assert (case.points, case.labels) == ([pair[0]], [pair[1]])


def test_every_case_tried_keeps_the_limits_and_the_type():
    limits = {"dimension": 3, "max_k": 2, "max_queries": 3, "dtype": "bfloat16", "p": 3}
    tried = []

    def fails(case):
        tried.append(case)
        return len({x for x in chain(*case.points) if x % 1}) > 9

    shrunk(case_named("uniform-n12-d3-q3-k2-p3", max_points=12, **limits), fails, limits)
    assert len(tried) > 50
    for case in tried:
        assert (case.dimension, case.p) == (3, 3)
        assert 1 <= case.k <= min(2, len(case.points))
        assert 1 <= len(case.queries) <= 3
        assert all(case.claim.floats.rounded(x) == x for x in chain(*case.points, *case.queries))


def test_a_long_input_becomes_short_to_print():
    case = shrunk(case_named("large-k-n300-d2-q6-k65-p2"), lambda case: len(case.points) > 256, {})
    assert literal(case.points) == "[[0.0]] * 257"


def test_shrinking_ends_with_its_budget(monkeypatch):
    monkeypatch.setattr(shrinker, "_WORK", 0)
    monkeypatch.setattr(shrinker, "_TRIES", 0)
    assert shrunk(uniform(), lambda _: True, {}) == uniform()


def test_a_fault_in_one_late_query_or_coordinate_shrinks_from_a_large_case():
    rows = tuple((float(i),) * 9 for i in range(60))
    case = Neighbors("large", "", Claim(), 2, rows[:3], rows)

    def fails(case):
        return case.dimension == 9 and case.query_rows[-1][-1] > 50

    small = shrunk(case, fails, {})
    assert small.points == [[0.0] * 9]
    assert literal(small.queries) == "[[51.0] * 9]"
