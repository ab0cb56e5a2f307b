"""Whatever the bytes, a parser gives a rectangle of numbers or an error that names the file."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.files import printing_errors, read_table, read_vectors, write_vectors
from refknn.files.cells import number_parser, plain_column

PIECES = [*'\n\n\n\n,,,;;\t  |"".-#?e\r\ufeff\xa00012', "3.5", "1,234", "1e999", "1e-999", "nan"]
WORDS = ["x", "id", "class", "sep=", "\u0663", "\u0130nf"]
TEXTS = st.lists(st.sampled_from(PIECES + WORDS), min_size=4, max_size=40).map("".join)
DIALECTS = st.fixed_dictionaries(
    {},
    optional={
        "header": st.booleans(),
        "delimiter": st.sampled_from(",; .e\\"),
        "decimal": st.sampled_from(".,"),
    },
)


def rows_or_refusal(read, path):
    try:
        rows = read()
    except ValueError as error:
        assert str(path) in str(error)
        return []
    assert rows and rows[0] and len(set(map(len, rows))) == 1
    assert {type(value) for row in rows for value in row} <= {int, float}
    return rows


@given(TEXTS | st.binary(), DIALECTS, st.sampled_from(["refuse", "drop_rows", "drop_columns"]))
def test_tables(saved, content, dialect, missing):
    path = saved(content)
    rows = rows_or_refusal(lambda: read_table(path, missing=missing, **dialect).points, path)
    assert all(map(math.isfinite, (value for row in rows for value in row)))


@given(TEXTS, DIALECTS)
def test_vectors_in_text(saved, text, dialect):
    path = saved(text)
    rows = rows_or_refusal(lambda: read_vectors(path, **dialect), path)
    errors = rows_or_refusal(lambda: printing_errors(path, **dialect), path)
    assert list(map(len, errors)) == list(map(len, rows))


@pytest.mark.parametrize("suffix", [".npy", ".fvecs", ".bvecs", ".ibin"])
@given(start=st.integers(0, 80), length=st.integers(0, 4), patch=st.binary(max_size=4))
def test_damaged_binary_files(tmp_path, saved, suffix, start, length, patch):
    whole = tmp_path / f"whole{suffix}"
    if not whole.exists():
        write_vectors(whole, [[1, 2, 3], [4, 5, 6]])
    content = whole.read_bytes()
    start %= len(content)
    path = saved(content[:start] + patch + content[start + length :], f"damaged{suffix}")
    rows = rows_or_refusal(lambda: read_vectors(path), path)
    assert sum(map(len, rows)) <= path.stat().st_size


@given(st.lists(st.text("019+-.eE_ ", max_size=5) | st.floats().map(repr), min_size=1, max_size=3))
def test_a_column_read_at_once_equals_its_cells_read_singly(cells):
    singly = list(map(number_parser(".", grouped=False), cells))
    assert repr(plain_column(cells)) in ("None", repr(singly))
