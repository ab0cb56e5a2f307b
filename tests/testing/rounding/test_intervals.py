"""Spans against docs/rounding.md, worked out again in long decimals, and the shortcuts to them."""

import math
import random
import sys
from decimal import Decimal, localcontext

import pytest

import refknn
from refknn.metrics import Lp
from refknn.testing import check_neighbors, check_radius
from refknn.testing.claims import Claim
from refknn.testing.rounding.minkowski import Profile
from tests.testing.arithmetic import TYPES, nearest

ORIGIN = Profile(0.0, 0.0)
OWN = Decimal(2) ** -53
LARGEST = sys.float_info.max


def tolerance(dtype, p, dimension, formula="direct"):
    return Claim(dtype, formula, squared=True).tolerance(Lp(p), dimension)


def widened(low, high, by, p):
    power = (by * (1 + Decimal(2) ** -30)) ** p
    padding = (6 + 2 / p) * OWN
    ends = (low**p - power, -1), (high**p + power, 1)
    return [abs(x) ** (1 / p) * (Decimal(1).copy_sign(x) + way * padding) for x, way in ends]


def documented(dtype, p, d, distance, shift, norms):
    """The interval, where `norms` is 0 for the direct formula."""
    bits, least, _ = TYPES[dtype]
    u, t = Decimal(2) ** -bits, Decimal(2) ** least
    eta, m = u / (1 - 2 * u), 1 if nearest(p, dtype) == p else 3
    p, d, distance, shift, norms = map(Decimal, (p, d, distance, shift, norms))

    def stretched(x, way):
        if not x:
            return x
        c = {1: d + 2, 2: d / 2 + 4}.get(p) or 5 + (d + 1) / p + m * (abs(abs(x).ln()) + d.ln() / p)
        return x * ((c * eta + OWN * 101 / 100) * (way if x > 0 else -way)).exp()

    low = high = distance
    if shift and p >= 1:
        low, high = max(low - shift, 0 * u), high + shift
    elif shift:  # adding the query's shift, even of 0, is such a root too
        low, high = widened(low, high, widened(shift, shift, 0, p)[1], p)
        low = max(low, 0 * u)
    noise = 0
    if p != 1 and t**p < t / (2 * u):
        noise = stretched((d * max(p, 2) * t) ** (1 / p), 1)
    if norms:
        noise = (noise**2 + (((d + 2) * eta).exp() - 1) * norms**2).sqrt()
    if noise**p * 2**64 >= low**p and noise:
        low, high = widened(low, high, noise, p)
    low, high = stretched(low, -1) - 2 * t, stretched(high, 1) + 2 * t
    return float(low if norms else max(low, 0)), float(high)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("p", [0.125, 0.5, 0.99, 1, 1.1, 1.5, 2, 3, 200])
def test_a_interval_is_the_documented_one(dtype, p):
    source = random.Random(f"{dtype} {p}")
    tiny = max(2.0 ** (TYPES[dtype][1] / max(p, 1)), 1e-300)
    for _ in range(16):
        d, distance = source.choice([1, 3, 40]), source.choice([1, tiny]) * source.uniform(1, 4)
        shift = source.choice([0, 0, 0.01, 2]) * distance
        norms = source.choice([0, 1, 3]) * 2 ** (TYPES[dtype][0] / 2) * distance * (p == 2)
        bounds = tolerance(dtype, p, d, "expansion" if norms else "direct")
        found = bounds.interval_between(
            distance, Profile(shift, norms / 4), Profile(0.0, norms * 3 / 4)
        )
        with localcontext(prec=30):
            expected = documented(dtype, p, d, distance, shift, norms)
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-13 * distance)


@pytest.mark.parametrize("p", [0.125, 0.25, 0.5])
def test_a_root_is_padded_by_the_documented_amount(p):
    # This shift is too small to count, and the stretch is a whole number of units at 1.
    low, _ = tolerance("float64", p, 1).interval_between(1.0, Profile(1e-300, 0.0), ORIGIN)
    assert (1 - low) * 2**53 == (6 + 2 / p) + (5 + 2 / p) + 1


def test_a_root_is_padded_outwards():
    bounds, units = tolerance("float64", 2, 2, "expansion"), 2**-53
    _, high = bounds.interval_between(1.0, Profile(0.0, 2**-6), ORIGIN)  # too little noise to count
    assert high == 1 + (8 + 6) * units  # 1 + 7 units is no float
    cancellation = math.sqrt(4 * 2**-53 / (1 - 2**-52)) * (1 + 2**-30)
    low, high = bounds.interval_between(0.0, Profile(0.0, 1 / cancellation), ORIGIN)
    assert low == -high == pytest.approx(-1, abs=20 * units)


def test_a_shift_and_the_reported_distance_are_rounded_outwards():
    bounds, ulp = tolerance("float64", math.inf, 1), 2**-52
    assert bounds.interval_between(1.875, ORIGIN, ORIGIN) == (1.875 - 2 * ulp, 1.875 + 2 * ulp)
    shifted = bounds.interval_between(1.875, Profile(1e-300, 0.0), ORIGIN)
    assert shifted == (1.875 - 3 * ulp, 1.875 + 3 * ulp)


def test_a_norm_includes_the_shift_and_stays_finite():
    bounds = tolerance("bfloat16", 2, 1, "expansion")
    assert bounds.profile((257.0,)) == (1 + 2**-11, 258 + 2**-11)
    assert bounds.profile((LARGEST,)).norm == LARGEST / 2


def test_an_infinite_shift_of_an_infinite_distance_is_not_nan():
    bounds = tolerance("float32", 0.1, 99)
    assert bounds.interval_between(math.inf, ORIGIN, bounds.profile((1e308,) * 99)) == (0, math.inf)


def test_nothing_below_the_tiniest_number_is_exact():
    bounds = tolerance("float16", 1, 1)
    assert [bounds.never_rounds((0,), (0,), 2.0**n) for n in (-24, -25)] == [True, False]


@pytest.mark.parametrize(
    ("formula", "p", "query", "distance"),
    [
        ("direct", 1, (8.0,), 0.5),
        ("direct", 1, (257.0,), 2.0),
        ("direct", 0.5, (257.0,), 2.0),
        ("direct", 2, (257.0,), 0.5),
        ("expansion", 2, (8.0,), 0.5),
        ("expansion", 2, (8.0,), 4.0),
        ("expansion", 2, (0.25,), 0.5),
        ("expansion", 2, (257.0,), 100.0),
    ],
)
def test_the_quick_test_covers_much_of_the_narrowest_interval_and_no_more(
    formula, p, query, distance
):
    bounds = tolerance("bfloat16", p, 1, formula)
    profile = bounds.profile(query)
    low, high = bounds.interval_between(distance, profile, Profile(0.0, abs(query[0] - distance)))
    for edge in max(low, 0.0), high:
        for part, expected in (0.7 if p >= 1 else 0.2, True), (1.001, False):
            value = distance + part * (edge - distance)
            assert bounds.surely_allows(value, distance, query) is expected
    assert bounds.surely_allows(0.0, distance, query) is (low <= 0)


def test_the_quick_test_never_allows_infinity():
    bounds = tolerance("bfloat16", 2, 999, "expansion")
    assert not bounds.surely_allows(math.inf, 1.0, (LARGEST,) * 999)


def test_the_quick_test_allows_no_more_noise_than_the_least_norm_gives():
    bounds = tolerance("bfloat16", 2, 80, "expansion")
    query = (257.0,) * 80
    for distance in range(1700, 1900):  # about where the interval stops holding 0
        low, _ = bounds.interval_between(
            distance, bounds.profile(query), Profile(0.0, 257 * 80**0.5 - distance)
        )
        assert low <= 0 or not bounds.surely_allows(0.0, distance, query)
    assert not tolerance("bfloat16", 2, 999, "expansion").surely_allows(0.5, 0.001, (0.0,) * 999)


@pytest.mark.parametrize(
    ("dtype", "formula", "p", "dimension", "coordinates"),
    [
        ("float32", "direct", math.inf, 1, range(11182700, 11182900)),
        ("bfloat16", "expansion", 2, 100, range(0, 256, 8)),
    ],
)
def test_no_point_beyond_the_search_radius_can_be_computed_so_near(
    dtype, formula, p, dimension, coordinates
):
    bounds = tolerance(dtype, p, dimension, formula)
    point = (2.0 ** TYPES[dtype][0] + 1,) * dimension  # rounding moves none by a greater fraction
    for x in coordinates:
        query = (float(x),) * dimension
        distance = refknn.distance(query, point, p)
        low, _ = bounds.interval_between(distance, bounds.profile(query), bounds.profile(point))
        assert bounds.search_radius(max(low, 0.0), query) >= distance


def test_the_search_radius_is_near_unless_the_noise_outgrows_the_distance():
    assert (
        100 < tolerance("float32", 2, 2).search_radius(100.0, (0.0, 0.0)) < 100 * (1 + 20 * 2**-24)
    )
    assert tolerance("bfloat16", 2, 999, "expansion").search_radius(1.0, (0.0,) * 999) == math.inf


@pytest.mark.parametrize(("units", "verdict"), [(3.9, "pass"), (4.1, "fail")])
@pytest.mark.parametrize("way", [-1, 1])
def test_a_square_is_allowed_two_more_roundings(units, verdict, way):
    answer = [[0]], [[9 * (1 + way * units * 2**-24)]]  # the one in its root counts twice
    options = {"p": math.inf, "dtype": "float32", "squared": True}
    assert check_neighbors([[3]], [[0]], 1, *answer, **options).verdict == verdict


@pytest.mark.parametrize(("ulps", "verdict"), [(2, "pass"), (3, "fail")])
def test_intervals_that_touch_overlap(ulps, verdict):
    near, far = 1.25, 1.25 + ulps * 2**-52  # each interval reaches one float either way
    assert check_radius([[near]], [[0]], far, [[]], p=math.inf).verdict == verdict
    assert check_radius([[far]], [[0]], near, [[0]], p=math.inf).verdict == verdict
    assert check_neighbors([[near], [far], [9]], [[0]], 1, [[1]], p=math.inf).verdict == verdict
