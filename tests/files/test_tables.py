"""Each way of saving a table gives the clean file's result, or a message with the cause."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.files import read_table

CLEAN = "x,y,kind\n1.5,2,a\n-3,4.25,b\n5,6,a\n"
POINTS = [[1.5, 2], [-3, 4.25], [5, 6]]
SEMICOLONS = CLEAN.replace(",", ";")
COUNTED = "n,x,kind\n" + "".join(f"{i},{i * i},a\n" for i in range(1, 7))

FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": " " + CLEAN.replace(",", "   "),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "title": "Trial 7, 2024\n\n" + CLEAN,
    "padded title": "Trial,,\nRows,3,\n" + CLEAN,
    "comment": "# by hand\n" + CLEAN,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ",").replace("6", "60,0e-1"),
    "quoted decimal commas": 'x,y,kind\n"1,5",2,a\n-3,"4,25",b\n5,6,a',
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"x" , "y","kind"\n"1.5","2","a" \n"-3","4.25","b"\n"5","6","a"',
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_like_the_clean_file(saved, form):
    table = read_table(saved(FORMS[form]))
    assert table[:4] == (POINTS, ["a", "b", "a"], ["x", "y"], "kind")
    assert list(map(type, table.points[0])) == [float, int]


# The text, part of the message, the options that settle it, and the points that they give.
DOUBTS = [
    ("x;k\n1,234;a\n5;b", "line 2, column 0 .*thousands", {"decimal": ","}, [[1.234], [5]]),
    ("x;k\n1.234;a\n5;b", "line 2, column 0 .*thousands", {"decimal": ","}, [[1234], [5]]),
    ('x,k\n"1,234",a\n0.5,b', "line 2, .*decimal='.'", {"decimal": "."}, [[1234], [0.5]]),
    ("x;k\n1 234;a\n5;b", "thousands", {"decimal": "."}, [[1234], [5]]),
    ("x;k\n1,5;a\n2.5;b", "line 3, .*decimal mark", {"skip_lines": 3}, [[1.5]]),
    ("1,5 a\n2,5 b", "may separate two cells", {"decimal": ","}, [[1.5], [2.5]]),
    ("1,2.O,a\n3,4,b", "line 1: .*'2.O'", {"skip_lines": 1}, [[3, 4]]),
    ("1.O,a\n3,b", "line 1: .*'1.O'", {"header": True}, [[3]]),
    ("oops,a\n3,a", "line 1: .*'oops'", {"header": True}, [[3]]),
    ("?,?,a\n3,4,b", "line 1, column 0: .*missing", {"missing": "drop_rows"}, [[3, 4]]),
    (",2,a\n3,4,b", "line 1, column 0: .*missing", {"missing": "drop_columns"}, [[2], [4]]),
    ("7\n1,2,a\n3,4,b", "line 1: '7' has 1 cell", {"skip_lines": [1]}, [[1, 2], [3, 4]]),
    ("Title,,\n1,2,a\n3,4,b", "line 1", {"skip_lines": 1}, [[1, 2], [3, 4]]),
    ("0,1,2\n5,6,1\n7,8,0", "numbers of the columns", {"header": True}, [[5, 6], [7, 8]]),
    ("0,1,2\n5,6,1", "numbers of the columns", {"header": False}, [[0, 1], [5, 6]]),
    ("400,410,class\n.5,.6,a", "'class'", {"header": True}, [[0.5, 0.6]]),
    ("1990,1991\n" + ".5,.6\n" * 3, "numbers of the columns", {"header": True}, [[0.5]] * 3),
    (",0,1\n0,5,1\n1,7,0", "line 2, column 0: .*no name", {"ignore": 0}, [[5], [7]]),
    (",x,k\n8,5,a\n3,7,b", "no name", {"ignore": 0}, [[5], [7]]),
    ("PassengerId,x,k\n8,5,a", "named like an ID", {"keep": "PassengerId"}, [[8, 5]]),
    (COUNTED, "counts the rows", {"ignore": "n"}, [[i * i] for i in range(1, 7)]),
    ("x,k\n1,a\nx,k\n2,b", "line 3: the header is repeated", {"skip_lines": 3}, [[1], [2]]),
    ("x,y,k\ncm,kg,\n1,2,a", "line 2", {"skip_lines": 2}, [[1, 2]]),
    ("x,s,k\n1,m,a\n2,f,b", r"line 2, column 1 \('s'\).* text", {"drop_text": True}, [[1], [2]]),
    ("x,k\n1,a\n2,\n3,b", "line 3, .*label is missing", {"missing": "drop_rows"}, [[1], [3]]),
    ("x,k\n1,EU\n2,NA", "label is missing", {"keep": "k"}, [[1], [2]]),
    ("x,k\n1,a\n2,b,c\n3,a", "line 3: .*3 cell", {"skip_lines": 3}, [[1], [3]]),
    ("x in m\n1\n\n2", "label=None", {"label": None}, [[1], [2]]),
    ("x,k\n1,a".encode("utf-16"), "line 1: .*encoding=", {"encoding": "utf-16"}, [[1]]),
    ("x,k\n1,a".encode("utf-16-le"), "zero byte", {"encoding": "utf-16-le"}, [[1]]),
    ("x,k\n1,é".encode("cp1252"), "line 2: byte 0xe9", {"encoding": "cp1252"}, [[1]]),
    ('x,k\n1,"a\n2,b', "line 2: .*quotes", {"skip_lines": 2}, [[2]]),
]


@pytest.mark.parametrize(("text", "message", "options", "points"), DOUBTS)
def test_a_doubt_is_refused_until_an_option_settles_it(saved, text, message, options, points):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text))
    assert read_table(saved(text), **options).points == points


@pytest.mark.parametrize("cell", ["1_000", "inf", "1e999", "0x10", "\uff17", "5%", "9" * 5000])
def test_a_bad_number_is_refused_even_when_dropping_is_allowed(saved, cell):
    path = saved(f"x,y,k\n1,2,a\n3,{cell},b\n5,6,a\n")
    with pytest.raises(ValueError, match=r"line 3, column 1 \('y'\)"):
        read_table(path, missing="drop_rows", drop_text=True)


@pytest.mark.parametrize(
    ("cells", "kind", "labels"),
    [
        ("1 2 1", None, [1, 2, 1]),
        ("+1 -1 2.5", None, [1, -1, 2.5]),
        ("01 02 10", None, ["01", "02", "10"]),
        ("+ - none", None, ["+", "-", "none"]),
        ("01 1 2", "text", ["01", "1", "2"]),
        ("1 1.0 2", "number", [1, 1, 2]),
        ("1 2 3 1 2 3x", "text", ["1", "2", "3", "1", "2", "3x"]),
        ("Aa AA a A", None, ["Aa", "AA", "a", "A"]),
        ("ash Ash elm", "text", ["ash", "Ash", "elm"]),
        (">50K >50K. elm", "text", [">50K", ">50K.", "elm"]),
        ("caf\xe9 cafe\u0301", "text", ["caf\xe9", "cafe\u0301"]),
    ],
)
def test_labels_are_neither_merged_nor_split_unasked(saved, cells, kind, labels):
    path = saved("x,k\n" + "".join(f"0.5,{cell}\n" for cell in cells.split()))
    assert read_table(path, labels=kind).labels == labels
    if kind:
        with pytest.raises(ValueError, match="labels='text'"):
            read_table(path)


def test_columns_go_by_name_or_position_and_drops_are_recorded(saved):
    path = saved("k,id,body mass index,s,y\na,7,1,m,2\nb,9,?,f,4\n\na,3,5,f,6\n")
    table = read_table(path, label="K", ignore=["id", -1], missing="drop_rows", drop_text=True)
    assert table[:7] == ([[1], [5]], ["a", "a"], ["body mass index"], "k", [3], ["s"], [2, 5])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"label": "z"}, ValueError, "has only 'x', 'y', 'kind'"),
        ({"label": 3}, ValueError, "columns 0 to 2"),
        ({"label": True}, TypeError, "name or a position"),
        ({"ignore": -1}, ValueError, "both the label and ignored"),
        ({"missing": "drop"}, ValueError, "drop_rows"),
        ({"header": 0}, ValueError, "header is 0"),
        ({"delimiter": "tab"}, ValueError, "one character"),
        ({"encoding": "klingon"}, ValueError, "no such text encoding"),
        ({"skip_lines": [2, -1]}, ValueError, "skip_lines is -1"),
        ({"sep": ","}, TypeError, "no option 'sep'"),
    ],
)
def test_bad_options_are_named(saved, options, error, message):
    with pytest.raises(error, match=message):
        read_table(saved(CLEAN), **options)


@pytest.mark.parametrize(
    "text", ["x,y\n7,8", "y,note,x\n8,hm,7", "id,x,y,k\n1,7,8,", "7,8", "1,7,8,?", "Y;X\n8;7"]
)
def test_a_second_table_has_the_features_of_the_first(saved, text):
    first = read_table(saved("id,x,y,k\n1,2,3,a"), ignore="id")
    assert read_table(saved(text), like=first).points == [[7, 8]]


@pytest.mark.parametrize(
    ("text", "message"), [("x,z\n7,8", "column 'y'"), ("6,7,8", "has 3 column")]
)
def test_a_second_table_that_does_not_match_is_refused(saved, text, message):
    first = read_table(saved("id,x,y,k\n1,2,3,a"), ignore="id")
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), like=first)


def test_a_second_table_loses_no_column_unseen(saved):
    first = read_table(saved("x,y,k\n2,3,a"))
    assert read_table(saved("id,y,x,note\n1,8,7,hm"), like=first).dropped_columns == ["id", "note"]
    with pytest.raises(ValueError, match=r"no such column.*ignore='z'"):
        read_table(saved("x,y,z\n7,8,9"), like=first)


def test_true_and_false_are_numbers_only_in_a_column_of_their_own(saved):
    table = read_table(
        saved("a,b,k\nTRUE,false,True\nFALSE,?,False\nFALSE,true,False"), missing="drop_rows"
    )
    assert table[:2] == ([[1, 0], [0, 1]], ["True", "False"])
    with pytest.raises(ValueError, match="'True' is not a number"):
        read_table(saved("a,k\n1.5,u\nTrue,v\n2,u"))


def test_a_quoted_cell_may_span_lines_but_not_rows(saved):
    assert read_table(saved('x,k\n1,"a\n12 b"\n2,c')).labels == ["a\n12 b", "c"]
    with pytest.raises(ValueError, match=r"line 2: .*down to line 4"):
        read_table(saved('x,k\n1,"a\n2,b\n3,12"\n4,c'))


def test_a_table_pickles_under_its_public_name_and_older_pickles_open(saved):
    table = read_table(saved(CLEAN))
    assert b"refknn.files\nTable" in pickle.dumps(table, 0)
    fields = pickle.dumps(table[:11], 2)[2:-1]  # the releases had no twelfth
    old = pickle.loads(b"\x80\x02crefknn.files.tables\nTable\n" + fields + b"\x81.")
    assert old[:11] == table[:11] and read_table(saved("y,x\n8,7"), like=old).points == [[7, 8]]


@pytest.mark.parametrize("row", ["1,2,'a b'", "1\t2 'a b' % hm", '1, 2,\t"a b"%', "1,2,a b"])
def test_arff_has_comments_and_several_separators(saved, row):
    top = "@relation r\n@attribute x real % one\n@attribute y real\n@attribute k string\n@data\n"
    table = read_table(saved(f"{top}{row}\n3,4,'5%'\n"))
    assert table[:3] == ([[1, 2], [3, 4]], ["a b", "5%"], ["x", "y"])


def test_a_table_prints_in_a_line(saved):
    assert repr(read_table(saved(CLEAN))) == "<Table: 3 × 2 ('x', 'y'), label 'kind'>"


def test_a_second_table_may_repeat_a_header_of_numbers(saved):
    first = read_table(saved("400,410,k\n1,2,a"), header=True)
    assert read_table(saved("410,400\n8,7"), like=first).points == [[7, 8]]


NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from(["a", "b c", "d;e,1"])), min_size=1),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(".,"),
    st.sampled_from([[], ["x", "y", "k"]]),
)
def test_a_table_is_read_exactly_or_a_doubt_is_raised(saved, rows, delimiter, mark, header):
    def cell(value):
        text = value if isinstance(value, str) else repr(value).replace(".", mark)
        return f'"{text}"' if delimiter[0] in text or ";" in text else text

    path = saved("\n".join(delimiter.join(map(cell, row)) for row in [header, *rows]))
    try:
        table = read_table(path, keep=[0, 1])
    except ValueError as error:
        assert "decimal=" in str(error) or "header=" in str(error)
        table = read_table(path, keep=[0, 1], decimal=mark, header=bool(header))
    assert repr([(*point, label) for point, label in zip(table.points, table.labels)]) == repr(rows)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("winequality-red.uci.csv", {}, (1599, 11)),
        ("winequality-red.noheader.csv", {}, (1599, 11)),
        ("winequality-red.csv", {"label": "quality"}, (1599, 11)),
        ("winequality-red.bom.csv", {"ignore": "fixed acidity"}, (1599, 10)),
        ("wine.data", {"label": 0}, (178, 13)),
        ("wdbc.data", {"label": 1, "ignore": 0}, (569, 30)),
        ("breast-cancer-wisconsin.data", {"ignore": 0, "missing": "drop_rows"}, (683, 9)),
        ("ecoli.data", {"ignore": 0}, (336, 7)),
        ("ilpd.csv", {"drop_text": True}, (583, 9)),
        ("sonar.csv", {}, (208, 60)),
    ],
)
def test_published_tables(data, name, options, shape):
    table = read_table(data / name, **options)
    assert (len(table.labels), len(table.points[0])) == shape
