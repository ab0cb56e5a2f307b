"""Options and values that cannot be honoured are named."""

import os
from decimal import Decimal
from fractions import Fraction

import pytest

from refknn.files import open_vectors, printing_errors, read_table, read_vectors, write_vectors

TWINS = "x,x,kind\n1,2,a\n3,5,b\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TWINS, {"ignore": "x"}, "has that name in columns 0 and 1"),
        ("1,2,a\n3,5,b\n", {"label": "kind"}, "has no header; give a position"),
        ("x,y,kind\n1,?,a\n?,5,b\n", {"missing": "drop_rows"}, "every row .* has a missing cell"),
        (TWINS, {"like": [[1, 2]]}, "it must be a Table"),
        ("# 1\n# 2\n", {}, "has no rows of numbers"),
    ],
)
def test_a_tables_options(saved, text, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read_table(saved(text), **options)


def test_a_table_like_another(saved):
    first = read_table(saved(TWINS))
    with pytest.raises(ValueError, match="no column can be dropped"):
        read_table(saved(TWINS), like=first, drop_text=True)
    with pytest.raises(ValueError, match="two features of one name"):
        read_table(saved("x,y\n1,2\n"), like=first)


def test_options_for_text_are_refused_on_binary(tmp_path):
    write_vectors(path := tmp_path / "base.npy", [[1, 2]])
    assert repr(open_vectors(path)).endswith("base.npy': 1 × 2 int64>")
    with pytest.raises(ValueError, match="is binary, and ignore is only for text"):
        open_vectors(path, ignore=0)
    with pytest.raises(ValueError, match="only text drops digits"):
        printing_errors(path)


def test_vectors_need_a_column(saved):
    with pytest.raises(ValueError, match="ignore leaves no column"):
        read_vectors(saved("1\n2\n"), ignore=0)


def test_spaces_separate_numbers_with_decimal_commas(saved):
    assert read_vectors(saved("1,5 2,25\n3,5 4,75\n")) == [[1.5, 2.25], [3.5, 4.75]]


def test_a_printed_number_may_be_past_the_float32_range(saved):
    assert printing_errors(saved("1e+300 2.51234\n"))[0] == pytest.approx([5e294, 5e-6])


@pytest.mark.parametrize(
    ("value", "dtype", "message"),
    [
        (Decimal("1e400"), None, "too large for a float"),
        (Fraction(10**400, 3), None, "too large for a float"),
        (2, "bool", "which bool cannot hold"),
    ],
)
def test_a_value_that_cannot_be_written(tmp_path, value, dtype, message):
    with pytest.raises(ValueError, match=message):
        write_vectors(tmp_path / "out.npy", [[value]], dtype=dtype)
    assert list(tmp_path.iterdir()) == []


def test_a_read_only_file_is_not_replaced(saved, monkeypatch):
    path = saved("1\n")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write any real file
    with pytest.raises(PermissionError):
        write_vectors(path, [[2]])
    assert path.read_text() == "1\n"
