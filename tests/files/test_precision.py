import struct
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.files import printing_errors
from refknn.files.precision import error_bounds


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("1.414 12.000 0.000", [5e-4, 5e-4, 5e-4]),
        ("1.4 2.0", [0.05, 0.05]),
        ("2.50 1.00", [0.005, 0.005]),
        ("1.41e+00 2.00e+03 0.00e+00", [5e-3, 5, 5e-3]),
        ("1.41421 5 0.5 120 1e+07 0", [5e-6, 5e-6, 5e-6, 5e-4, 50, 5e-6]),
        ("0.37 0.4 0.91 0.0", [5e-3] * 4),
        ("1 2.5", [5e-6, 5e-6]),
        ("1.0 2.5", [5e-6, 5e-6]),
        ("1.414 17.32 2.236 5", [5e-4, 5e-3, 5e-4, 5e-4]),
        ("1.414 17.321 0.5 0.012", [5e-4, 5e-4, 5e-4, 5e-4]),
        ("1.41421356237 nan inf", [5e-12, 0, 0]),
        ("1,41;2,00", [0.005, 0.005]),
    ],
)
def test_the_bound_is_half_a_unit_in_the_last_place_kept(saved, text, bounds):
    assert printing_errors(saved(text)) == [pytest.approx(bounds, rel=1e-4, abs=0)]


def float32(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def shortest_float32(x):
    return next(text for n in range(1, 10) if float32(float(text := f"{x:.{n}g}")) == x)


FORMATS = [
    "%f",
    "%.1f",
    "%.3f",
    "%.20f",
    "%e",
    "%.2e",
    "%.18e",
    "%g",
    "%.4g",
    "%.9g",
    "%.15g",
    "%r",
]
VALUES = st.lists(st.floats(0, 1e30) | st.floats(0, 100) | st.integers(0, 99).map(float))
TELLING = [2**0.5, 3**0.5, 7**0.5, 130**0.5]


def assert_bounded(values, printed):
    bounds = error_bounds(set(map(printed, values)))
    for value in values:
        cell = printed(value)
        assert abs(Fraction(float(cell)) - Fraction(value)) <= bounds[cell]


@given(VALUES, st.sampled_from(FORMATS))
def test_no_format_drops_more_than_the_bound(values, spec):
    assert_bounded(values + TELLING, lambda x: spec % x)


@given(st.lists(st.floats(0, 1) | st.floats(0, 1000), min_size=1), st.integers(1, 8))
def test_rounding_to_some_places_drops_no_more_whatever_the_sizes(values, places):
    assert_bounded([*values, 0.3], lambda x: repr(round(x + 0.0, places)))


@given(VALUES)
def test_the_shortest_form_of_a_float32_drops_no_more(values):
    assert_bounded([float32(x) for x in values + TELLING], shortest_float32)
