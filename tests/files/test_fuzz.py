"""A sound file is read exactly, a damaged line is named, and no bytes at all crash a reader."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.files import printing_errors, read_table, read_vectors, write_vectors
from refknn.files.cells import number_parser, plain_column

PIECES = [*'\n\n\n\n,,,;;\t  |"".-#?e\r\ufeff\xa00012', "3.5", "1,234", "1e999", "1e-999", "nan"]
WORDS = [
    "[1,2]",
    "[",
    "]",
    '"[',
    "2 2\n",
    "@relation\n",
    "@data\n",
    "x",
    "id",
    "class",
    "sep=",
    "\u0663",
    "\u0130nf",
]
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


# With a decimal point and a sign or two digits, a number looks like no count, name or index.
VALUES = st.floats(10, 1e15) | st.floats(-1e15, -1)
WORDS_OF_A_VOCABULARY = ["the", "#", ",", ";", "|", '"', '12"', "#fff", "[", "{", "%"]
DAMAGE = ["", "?", "NA", "1.O", "#DIV/0!", "1_0", "5%", "--1"]


@st.composite
def sound_files(draw):
    """Rows of numbers, the lines above them, their cells, a delimiter, and what to ignore."""
    width, delimiter = draw(st.integers(2, 4)), draw(st.sampled_from(",;\t "))
    row = st.lists(VALUES, min_size=width, max_size=width)
    rows = draw(st.lists(row, min_size=4, max_size=8))
    cells = [[f"{value:.17e}" for value in row] for row in rows]
    names, ignore = [f"x{j}" for j in range(width)], []
    if delimiter == " " and draw(st.booleans()):
        cells = [[draw(st.sampled_from(WORDS_OF_A_VOCABULARY)), *row] for row in cells]
        names, ignore = ["word", *names], [0]
    header = delimiter.join(names)
    tops = [[], [header], [f"# {header}"], ["Title", "", header], ["# rows: 4", "# type: real"]]
    return rows, draw(st.sampled_from(tops)), cells, delimiter, ignore


READERS = [read_vectors, lambda path, **options: read_table(path, label=None, **options).points]


@given(sound_files(), st.sampled_from(["\n", "\r\n", "\n\n"]), st.sampled_from(READERS))
def test_a_sound_file_is_read_exactly(saved, file, end, read):
    rows, top, cells, delimiter, ignore = file
    assert read(saved(end.join([*top, *map(delimiter.join, cells)])), ignore=ignore) == rows


@given(sound_files(), st.data(), st.sampled_from(DAMAGE), st.sampled_from(READERS))
def test_a_damaged_line_is_named_and_never_dropped(saved, file, data, damage, read):
    _, top, cells, delimiter, ignore = file
    i = data.draw(st.integers(0, len(cells) - 1))
    cells[i][data.draw(st.integers(len(ignore), len(cells[i]) - 1))] = damage
    with pytest.raises(ValueError, match=rf", line {len(top) + i + 1}\b"):
        read(saved("\n".join([*top, *map(delimiter.join, cells)])), ignore=ignore)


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
    if path.read_bytes() == content:
        assert rows == [[1, 2, 3], [4, 5, 6]]


@given(st.lists(st.text("019+-.eE_ ", max_size=5) | st.floats().map(repr), min_size=1, max_size=3))
def test_a_column_read_at_once_equals_its_cells_read_singly(cells):
    singly = list(map(number_parser(".", grouped=False), cells))
    at_once = plain_column(cells)
    assert repr(at_once) == repr(singly) or (
        at_once is None and (None in singly or max(map(abs, singly)) > 1e307)
    )
