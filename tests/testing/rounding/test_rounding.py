"""Spans hold whatever real arithmetic computes, and little else."""

import math
import sys
from contextlib import contextmanager
from fractions import Fraction

import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import refknn
from refknn.inputs.points import as_point
from refknn.metrics import Lp, as_metric
from refknn.search.batches import Batch
from refknn.testing import check_labels, check_neighbors, check_radius
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.rounding import rounding_of
from refknn.testing.rounding.floats import FLOAT_TYPES
from refknn.testing.rounding.minkowski import Profile
from tests.testing.arithmetic import TYPES, Machine, nearest, problems, vector_problems

ORIGIN = Profile(0.0, 0.0)
U32, TINIEST32 = 2.0**-24, 2.0**-149
MANY = settings(max_examples=3 * settings.default.max_examples)


def tolerance(dtype, p, dimension, formula="direct"):
    return Claim(dtype, formula, squared=True).tolerance(Lp(p), dimension)


def claim(machine, **options):
    return Claim(machine.dtype, machine.formula, storage=machine.storage, **options)


def interval(machine, x, y):
    bounds = claim(machine).tolerance(as_metric(machine.p), len(x))
    return bounds.interval(refknn.distance(x, y, machine.p), as_point(x, "x"), as_point(y, "y"))


@contextmanager
def no_overflow():
    try:
        yield
    except (OverflowError, ZeroDivisionError):  # 0/0 has a rule of its own
        reject()


def computed(machine, points, query):
    with no_overflow():
        return [machine.distance(query, point) for point in points]


def terms(machine):
    return {name: getattr(machine, name) for name in ("p", "dtype", "formula", "storage")}


def any_problems(count):
    return problems(count) | vector_problems(count)


def close(expected, relative=1e-3):
    return pytest.approx(expected, rel=relative, abs=0)


@given(st.sampled_from(sorted(TYPES)), st.floats(-2, 2), st.floats(0, 1))
def test_a_type_rounds_as_the_simulation_does(dtype, fraction, place):
    _, least, top = TYPES[dtype]
    x = math.ldexp(fraction, round(least + place * (top - 2 - least)))
    assert FLOAT_TYPES[dtype].rounded(x) == nearest(x, dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_constants_of_a_type(dtype):
    (bits, least, top), floats = TYPES[dtype], FLOAT_TYPES[dtype]
    assert (floats.unit, floats.tiniest) == (2.0**-bits, 2.0**least)
    assert floats.least_normal == 2.0 ** (least + bits - 1)
    assert floats.largest == 2**top - 2 ** (top - bits)


@MANY
@given(any_problems(4))
def test_a_computed_distance_is_in_its_interval(problem):
    machine, points, query = problem
    for point, value in zip(points, computed(machine, points, query)):
        low, high = interval(machine, query, point)
        assert low <= value <= high


@given(problems(7), st.integers(1, 7), st.booleans())
def test_a_computed_answer_never_fails(problem, k, squared):
    machine, points, query = problem
    values = computed(machine, points, query)
    if squared and machine.method == "expansion":
        values = [machine.square(query, point) for point in points]
    row = sorted(range(7), key=lambda i: (values[i], -i))[:k]
    if squared and machine.method != "expansion":
        with no_overflow():
            values = [machine.round(value * value) for value in values]
    answer = [row], [[values[i] for i in row]]
    report = check_neighbors(points, [query], k, *answer, squared=squared, **terms(machine))
    assert report.verdict != "fail"


SCORES = {
    "distance": lambda distance, d: distance,
    "similarity": lambda distance, d: 1 - distance,
    "scaled-similarity": lambda distance, d: (2 - distance) / 2,
    "chord": lambda distance, d: math.sqrt(max(2 * distance, 0)),
    "1-dot": lambda distance, d: 1 + distance,
    "fraction": lambda distance, d: distance / d,
    "1-fraction": lambda distance, d: 1 - distance / d,
}


@MANY
@given(vector_problems(6), st.integers(1, 6), st.sampled_from([None, 0]), st.data())
def test_an_answer_that_is_sorted_by_computed_scores_never_fails(problem, k, min_recall, data):
    machine, points, query = problem
    score = data.draw(st.sampled_from(list(rounding_of(as_metric(machine.p)).forms(1))))
    shift = machine.p == "dot" and "similarity" in score  # x·y is 1 - (distance + 1)
    values = [Fraction(value) + shift for value in computed(machine, points, query)]
    scores = [machine.round(SCORES[score](value, len(query))) for value in values]
    sign = -1 if "similarity" in score or score == "1-fraction" else 1
    row = sorted(range(6), key=lambda i: (sign * scores[i], -i))[:k]
    answer, options = ([row], [[scores[i] for i in row]]), terms(machine)
    report = check_neighbors(
        points, [query], k, *answer, score=score, min_recall=min_recall, **options
    )
    assert report.verdict != "fail"


@given(any_problems(6), st.integers(0, 5), st.sampled_from([None, True, False]))
def test_a_computed_ball_never_fails(problem, edge, closed):
    machine, points, query = problem
    values = computed(machine, points, query)
    radius = refknn.distance(query, points[edge], machine.p)
    with no_overflow():
        limit = machine.round(radius)
    if machine.method in ("scaled", "mean"):
        closed = None  # dividing rounds even small integers
    row = [i for i, v in enumerate(values) if (v < limit if closed is False else v <= limit)]
    answer = [row], [[values[i] for i in row]]
    report = check_radius(points, [query], radius, *answer, closed=closed, **terms(machine))
    assert report.verdict != "fail"


@given(any_problems(7), st.integers(1, 7), st.sampled_from(["uniform", "distance"]))
def test_a_computed_vote_never_fails(problem, k, weights):
    machine, points, query = problem
    values, labels = computed(machine, points, query), [0, 1, 2, 0, 1, 2, 0]
    row = sorted(range(7), key=lambda i: (values[i], -i))[:k]
    assume(weights == "uniform" or (machine.p != "dot" and min(values) >= 0))
    votes = {label: [0] for label in (2, 1, 0)}
    with no_overflow():
        for i in row:
            if weights == "uniform" or values[row[0]] == 0:
                votes[labels[i]].append(weights == "uniform" or values[i] == 0)
            else:
                votes[labels[i]].append(machine.round(1 / values[i]))
        winner = max(votes, key=lambda label: machine.sum(votes[label]))
    report = check_labels(points, labels, [query], k, [winner], weights=weights, **terms(machine))
    assert report.verdict != "fail"


@given(any_problems(5), st.integers(1, 5))
def test_the_quick_tests_agree_with_the_intervals(problem, k):
    machine, points, query = problem
    batch = Batch(points, [query], machine.p)
    judge = Judge(Truth(batch, 5, [k]), claim(machine))
    measures = judge.measures(0, [index for index, _ in batch.nearest(5)[0]])
    top = max(measure.high for measure in measures[:k])
    assert judge.contenders([0]) == {0: [measure for measure in measures if measure.low <= top]}
    for index, distance, low, high, _ in measures:
        assert low <= distance <= high
        if rounding_of(batch.metric).conventions(batch.queries[0], batch.point(index)):
            continue
        for beyond in math.nextafter(low, -math.inf), math.nextafter(high, math.inf):
            assert math.isinf(beyond) or not judge.surely_allows(0, beyond, distance)
            assert judge.tolerance.doubted([beyond], batch.queries[0], [batch.point(index)]) == [0]


@pytest.mark.parametrize(
    ("p", "roundings"),
    [
        (math.inf, 1),
        (1, 8 + 2),
        (2, 8 / 2 + 4),
        (3, 5 + (9 + math.log(8)) / 3 + math.log(20)),
        (0.5, 5 + (9 + math.log(8)) / 0.5 + math.log(20)),
        (1.1, 5 + (9 + 3 * math.log(8)) / 1.1 + 3 * math.log(20)),
    ],
)
@pytest.mark.parametrize("distance", [20.0, 0.05])
def test_the_stretch_is_the_documented_one(p, roundings, distance):
    low, high = tolerance("float32", p, 8).interval_between(distance, ORIGIN, ORIGIN)
    assert (distance - low, high - distance) == close((roundings * U32 * distance,) * 2, 1e-5)


def test_a_coarse_stretch_is_exponential_and_capped():
    step = 2**-8 / (1 - 2**-7)
    low, high = tolerance("bfloat16", 1, 254).interval_between(1.0, ORIGIN, ORIGIN)
    assert (low, high) == close((math.exp(-256 * step), math.exp(256 * step)), 1e-9)
    low, high = tolerance("bfloat16", 1, 10**6).interval_between(1.0, ORIGIN, ORIGIN)
    assert (low, high) == close((0, math.exp(700)))


def test_float64_allows_for_the_rounding_of_the_reported_distance():
    assert tolerance("float64", math.inf, 3).interval_between(1.0, ORIGIN, ORIGIN) == (
        1 - 2**-52,
        1 + 2**-52,
    )


@pytest.mark.parametrize(("p", "units"), [(1.5, 2), (2, 2), (3, 3), (0.99, 2)])
def test_the_underflow_is_the_documented_one(p, units):
    noise = (1000 * units * TINIEST32) ** (1 / p)
    low, high = tolerance("float32", p, 1000).interval_between(3 * noise, ORIGIN, ORIGIN)
    assert (low / noise, high / noise) == close(
        ((3**p - 1) ** (1 / p), (3**p + 1) ** (1 / p)), 0.01
    )


@pytest.mark.parametrize(("p", "units"), [(math.inf, 0), (1, 2), (0.5, 2)])
def test_where_no_power_underflows_only_the_result_is_rounded(p, units):
    low, high = tolerance("float32", p, 4).interval_between(9 * TINIEST32, ORIGIN, ORIGIN)
    assert (low / TINIEST32, high / TINIEST32) == close((9 - units, 9 + units))


@pytest.mark.parametrize(
    ("dtype", "method", "p", "x", "y"),
    [
        ("float16", "plain", 0.9, [2.0**-24] * 64, [0] * 64),  # g**0.9 is subnormal
        ("bfloat16", "plain", 1000, [0.9140625], [-0.0017]),
        ("float16", "multiplied", 17, [0.39] * 4, [0] * 4),
    ],
)
def test_underflow_in_odd_places(dtype, method, p, x, y):
    machine = Machine(dtype, method, p, 0)
    low, high = interval(machine, x, y)
    assert low <= machine.distance(x, y) <= high


def test_the_expansion_is_the_documented_one():
    bounds = tolerance("float32", 2, 2, "expansion")
    query, point = bounds.profile((3000.0, 4000.0)), bounds.profile((0.0, 7000.0))
    assert (query, point) == ((0, 5000), (0, 7000))
    noise = 4 * U32 * 12000**2
    assert bounds.interval_between(10.0, query, point) == close(
        ((100 - noise) ** 0.5, (100 + noise) ** 0.5)
    )
    assert bounds.interval_between(1.0, query, point) == close(
        (-((noise - 1) ** 0.5), (1 + noise) ** 0.5)
    )
    assert bounds.interval_between(0.0, query, point) == close((-(noise**0.5), noise**0.5))


def test_the_expansion_is_for_p_2_and_for_floats():
    point = (1000.0, 1000.0)
    assert tolerance("float32", 1, 2, "expansion").profile(point) == ORIGIN
    exact = tolerance("exact", 2, 2, "expansion")
    assert exact.interval(1.5, point, (0.0, 0.0)) == (1.5, 1.5)


def test_the_direct_formula_gives_zero_for_a_copy_and_nothing_negative():
    assert tolerance("float16", 2, 3).interval_between(0.0, ORIGIN, ORIGIN) == (0, 0)
    assert tolerance("float16", 2, 3).interval_between(1e-9, ORIGIN, ORIGIN)[0] == 0


@pytest.mark.parametrize(("p", "shift"), [(1, 7), (2, 5), (math.inf, 4), (0.5, 7 + 2 * 12**0.5)])
def test_a_shift_is_how_far_rounding_moves_the_point(p, shift):
    point = (2.0**30 + 3, 2.0**30 - 4)
    assert tolerance("float32", p, 2).profile(point) == close((shift * (1 + 2**-11), 0), 1e-9)
    assert tolerance("float64", p, 2).profile(point) == ORIGIN
    point = as_point([2**60 + 3, 2**60 - 4, 1], "point")
    assert tolerance("float64", p, 3).profile(point).shift == close(shift)
    assert tolerance("float32", p, 1).profile((Fraction(2**60 + 512 + 3),)).shift == close(515)


def test_shifts_add_up_by_the_triangle_inequality():
    one, four = Profile(1.0, 0.0), Profile(4.0, 0.0)
    assert tolerance("float64", 1, 2).interval_between(100.0, one, four) == close((95, 105), 1e-9)
    assert tolerance("float64", 1, 2).interval_between(100.0, ORIGIN, four) == close(
        (96, 104), 1e-9
    )
    assert tolerance("float64", 2, 2).interval_between(3.0, one, four) == close((0, 8), 1e-9)
    assert tolerance("float64", 0.5, 2).interval_between(100.0, one, four) == close((49, 169), 1e-8)
    assert tolerance("float64", 0.5, 2).interval_between(4.0, four, ORIGIN) == close((0, 16), 1e-8)


def test_input_may_be_rounded_twice():
    x = 1 + 2**-11 + 2**-25  # nearer to the float16 above, but a tie once it is a float32
    assert nearest(nearest(x, "float32"), "float16") == 1 < nearest(x, "float16")
    assert tolerance("float16", 1, 1).profile((x,)).shift >= x - 1


@pytest.mark.parametrize("formula", ["direct", "expansion"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("far", [10**400, sys.float_info.max])
def test_a_point_past_the_range_is_no_excuse(far, dtype, formula):
    points = [[far, far], [1, 1]]
    assert (
        check_neighbors(points, [[0, 0]], 1, [[0]], dtype=dtype, formula=formula).verdict == "fail"
    )


@pytest.mark.parametrize("p", [1, 2, 3, 1.5, 0.5, 17, math.inf])
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_a_few_times_the_bound_fails(dtype, p):
    plain = {1: 3, 2: 3 / 2 + 2, math.inf: 1}
    distance = refknn.distance([1, 1.25, 0.5], [0, 0, 0], p)
    bound = plain.get(p, 3 + 4 / p + math.log(distance)) * 2.0 ** -TYPES[dtype][0]
    for times, verdict in (-4, "fail"), (-0.9, "pass"), (0.9, "pass"), (4, "fail"):
        answer = [[0]], [[distance * (1 + times * bound)]]
        report = check_neighbors([[1, 1.25, 0.5]], [[0, 0, 0]], 1, *answer, p=p, dtype=dtype)
        assert report.verdict == verdict


@pytest.mark.parametrize(
    ("dtype", "p", "values", "expected"),
    [
        ("bfloat16", 2, (7, -9), True),
        ("bfloat16", 2, (7, -10), False),
        ("bfloat16", 2, (3.5, 4.5), True),
        ("bfloat16", 2, (3.5, 5), False),
        ("bfloat16", 1, (200, 56), True),
        ("bfloat16", math.inf, (200, 57), False),
        ("float64", 3, (1, 1), False),
        ("float64", 1, (Fraction(1, 3), 1), False),
        ("float16", 2, (2.0**-12,), True),
        ("float16", 2, (2.0**-13,), False),
    ],
)
def test_where_nothing_rounds(dtype, p, values, expected):
    assert tolerance(dtype, p, 1).never_rounds(values, (), 0) is expected
