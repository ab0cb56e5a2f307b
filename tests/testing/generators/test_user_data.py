"""Cases drawn from the user's own vectors."""

import math
from itertools import chain

import pytest

from refknn.files import BinaryFile, open_vectors, write_vectors
from refknn.testing.generators import user_data
from refknn.testing.generators.distributions import Shape
from refknn.testing.run.options import planned

ROWS = [(float(i), i % 7 / 4, -i / 8) for i in range(400)]


def plan_for(data, **options):
    return planned({"p": 2, "data": data, **options})[1]


def inputs(plan):
    return [plan.input(draft) for draft in plan.drafts()]


def test_cases_go_from_one_row_to_all_of_them():
    cases = inputs(plan_for(ROWS))
    for case in cases:
        assert {*case.points, *case.queries} <= set(ROWS)
        assert case.k <= len(set(case.points)) == len(case.points)
    assert {1, 5, 20, 400} <= {len(case.points) for case in cases}
    assert {1, 10, 100} <= {case.k for case in cases}


def test_a_large_case_has_many_stored_and_many_held_out_queries():
    case = max(inputs(plan_for(ROWS)), key=lambda case: len(case.queries))
    stored = [query in case.points for query in case.queries]
    assert (len(case.points), stored.count(True), stored.count(False)) == (360, 60, 40)


def test_the_seed_and_the_round_choose_the_rows():
    def points(**options):
        return [case.points for case in inputs(plan_for(ROWS, **options))]

    assert points(seed=1) != points() == points() != points(round=1)


@pytest.mark.parametrize("count", [1, 2, 3, 11])
@pytest.mark.parametrize("shape", [Shape(1, 1, 1, 1), Shape(2, 9, 7, 2), Shape(9000, 2, 12, 5)])
def test_any_shape_can_be_drawn_from_any_number_of_rows(count, shape):
    plan = plan_for(ROWS[:count], metric="hamming")
    (recipe,) = plan.recipes("hamming")
    case = plan.input(plan.draft(recipe, plan.fitted(shape), plan.metrics[0]))
    assert (len(case.points), len(case.queries)) == (min(count, shape.points), shape.queries)
    assert {*case.points, *case.queries} <= set(ROWS[:count])


def test_many_dimensions_do_not_reduce_the_points():
    plan = plan_for([[0.5] * 3000] * 300)
    assert plan.fitted(Shape(300, 2, 12, 5)) == (300, 3000, 12, 5)


def test_max_points_takes_the_place_of_the_default_limit(monkeypatch):
    monkeypatch.setattr(user_data, "MOST_POINTS", 150)
    for limit, largest in (None, 150), (30, 30), (390, 390), (1000, 400):
        assert max(d.shape.points for d in plan_for(ROWS, max_points=limit).drafts()) == largest


def test_a_large_file_is_not_read_whole_and_gives_the_same_cases(tmp_path, monkeypatch):
    rows = [(float(i), 1.0) for i in range(20_000)]
    write_vectors(tmp_path / "base.fvecs", rows)
    monkeypatch.setattr(user_data, "MOST_POINTS", 100)
    read, block = [], BinaryFile.block

    def recorded(file, start=0, stop=None):
        read.extend(range(len(file))[start:stop])
        return block(file, start, stop)

    monkeypatch.setattr(BinaryFile, "block", recorded)
    from_file = inputs(plan_for(open_vectors(tmp_path / "base.fvecs")))
    assert [case[:6] for case in from_file] == [case[:6] for case in inputs(plan_for(rows))]
    assert 0 < len(read) < 1000


def test_values_are_rounded_to_the_claimed_type():
    for rows, storage, held in ([[0.1]], "float16", 0.0999755859375), ([[7.0]], "uint8", 7):
        cases = inputs(plan_for(rows, storage=storage))
        assert {repr(x) for case in cases for x in chain(*case.points)} == {repr(held)}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "data is empty"),
        ([[1, 2], [3]], {}, r"data\[1\] has 1 coordinates"),
        ([[1, 2], [3, math.nan]], {}, r"data\[1\]\[1\] is nan"),
        (ROWS, {"dimension": 4}, "data has 3 dimensions, but the options ask for 4"),
        (ROWS, {"max_dimension": 2}, "data has 3 dimensions, but the options ask for 2"),
        ([[1, 0.5, 0]], {"storage": "int8"}, "0.5, but int8 holds only whole numbers"),
        ([[1, -1]], {"storage": "uint8"}, "-1, but uint8 holds only whole numbers from 0 to 255"),
        ([[1, 70_000]], {"dtype": "float16"}, "only values from -65504 to 65504"),
    ],
)
def test_data_that_cannot_be_used_is_refused_at_once(data, options, message):
    with pytest.raises(ValueError, match=message):
        plan_for(data, **options)
