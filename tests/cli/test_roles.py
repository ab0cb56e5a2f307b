"""Rows keep their numbers, and only coordinates are used as coordinates."""

from random import Random

import pytest

from refknn import knn, read_vectors, write_vectors
from tests.cli.helpers import write


def csv(rows, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("x,y\n,\n1,2\n3,4\n", 2),
        (",\n1,2\n3,4\n", 1),
        ("1\t2\n\t\n3\t4\n", 2),
        ("1 2\n \n3 4\n", 2),
        ('v\n"[None,1]"\n"[1,2]"\n"[3,4]"\n', 2),
        ("x\n1\n\n3\n4\n", 3),
        ("x\n\n1\n3\n", 2),
        ('v\n"[1,2]"\n\n"[3,4]"\n"[5,6]"\n', 3),
        ('name,v\na,"[1,2]"\nb,\nc,"[5,6]"\n', 3),
    ],
)
def test_a_missing_row_never_renumbers_the_rest(refknn, text, line):
    write(gap=text)
    options = {"ignore": "name"} if "name" in text else {}
    flags = "--ignore name" if options else ""
    run = refknn(f"search gap.csv self -k 1 {flags}")
    assert run.status == 2 and f"line {line}" in run.err and "--" not in run.err
    with pytest.raises(ValueError, match=f"line {line}"):
        read_vectors("gap.csv", **options)


@pytest.mark.parametrize(
    "text", [",\nx,y\n0,0\n\n5,5\n1,1\n,\n,\n", "x\n\n0\n\n5\n\n1\n\n", "\n0\n5\n1\n\n"]
)
def test_other_empty_lines_make_no_difference(refknn, text):
    write(points=text)
    assert refknn("search points.csv self -k 1").out == "2\n2\n0\n"


@pytest.mark.parametrize(
    ("name", "is_refused"),
    [(name, True) for name in ["label", "Target", "true_class", "classLabel", "userID", "cluster"]]
    + [(name, False) for name in ["y", "target_x", "classic", "humid", "distance to target"]],
)
def test_a_column_is_doubted_for_its_name(refknn, name, is_refused):
    write(points=f"x,{name}\n0.5,1\n3,0\n", found="1\n0\n")
    for command in "search points.csv self -k 1", "check points.csv self found.csv":
        assert refknn(command).status == (2 if is_refused else 0)
        assert refknn(f"{command} --keep 1").status == 0


@pytest.mark.parametrize(
    ("first", "second", "is_refused"),
    [(10**6, 10, True), (10**6, 7000, True), (10**6, 14000, False), (10**6, 1, False)],
)
def test_an_unnamed_first_column_is_doubted_for_its_spread(refknn, first, second, is_refused):
    source = Random(0)
    write(points=csv([source.randrange(first), source.randrange(second)] for _ in range(200)))
    assert refknn("search points.csv self -k 1").status == (2 if is_refused else 0)
    assert refknn("search points.csv self -k 1 --keep 0").status == 0


@pytest.mark.parametrize(
    "queries",
    ['id,v\n4,"[9,8]"', 'question,query\nwhy,"[9,8]"', "9,8", "a,b\n9,8", "[9, 8]", "1 2\nq 9 8"],
)
@pytest.mark.parametrize("points", ['id,v\n7,"[0,1]"\n3,"[9,9]"', "2 2\ncat 0 1\ndog 9 9"])
def test_queries_need_not_have_the_layout_of_the_points(refknn, points, queries):
    write(points=points, queries=queries)
    assert refknn("search points.csv queries.csv -k 1 --ignore 0").out == "1\n"


@pytest.mark.parametrize(("dtype", "offset"), [("uint8", 0), ("int8", 256)])
@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
def test_packed_bits_are_searched_as_bits(refknn, metric, dtype, offset):
    source = Random(0)
    packed = [[0, *source.randbytes(2)] for _ in range(30)]
    bits = [[byte >> 7 - i & 1 for byte in row for i in range(8)] for row in packed]
    stored = [[byte - offset if byte > 127 else byte for byte in row] for row in packed]
    write_vectors("base.npy", stored, dtype=dtype)
    write(queries=csv(packed[:4]))
    files = f"--metric {metric} base.npy queries.csv"
    assert "--no-packed-bits" in refknn(f"search {files} -k 3").err
    found = refknn(f"search {files} -k 3 --packed-bits --json -o found.npy").json
    assert (found["distances"], read_vectors("found.npy")) == knn(bits, bits[:4], 3, metric)
    assert refknn(f"check {files} found.npy").status == 2
    assert refknn(f"check {files} found.npy --packed-bits").status == 0


def test_only_bytes_above_one_may_be_packed_bits(refknn):
    write_vectors("bits.u8bin", [[0, 1], [1, 1]])
    write_vectors("bytes.u8bin", [[0, 1]] * 5000 + [[2, 1]])
    write_vectors("floats.fbin", [[0, 7], [1, 1]])
    for name, status in ("bits.u8bin", 0), ("bytes.u8bin", 2), ("floats.fbin", 0):
        assert refknn(f"search bits.u8bin {name} -k 1 --metric hamming").status == status
    assert refknn("search bytes.u8bin bits.u8bin -k 1").status == 0
    assert "is for bytes" in refknn("search floats.fbin self -k 1 --packed-bits").err


@pytest.mark.parametrize(
    ("sizes", "options", "is_refused"),
    [
        ([10, 10], "", True),
        ([40, 30, 1], "", True),
        ([5, 5], "", False),
        ([2, 2, 2], "", False),
        ([10, 10], "--keep code", False),
        ([10, 10], "--ignore 1", False),
        ([10, 10], "--regression", False),
    ],
)
def test_the_label_under_another_name_is_no_feature(refknn, sizes, options, is_refused):
    source = Random(0)
    labels = [label for label, size in enumerate(sizes) for _ in range(size)]
    write(table=csv(([source.random(), 7 - 2.5 * y, y] for y in labels), "x,code,kind\n"))
    run = refknn(f"evaluate table.csv -k 1 --cv 2 {options}")
    assert run.status == (2 if is_refused else 0)
    assert ("code is the label under another name" in run.err) == is_refused


def test_advice_names_the_file_that_it_is_for(refknn):
    write(points="1,2\n3,4\n5,7\n", queries="x,label\n1,2\n", pairs="query,found\n0,1\n1,0\n2,1\n")
    assert "--for queries.csv --ignore label" in refknn("search points.csv queries.csv -k 1").err
    assert refknn("check points.csv self pairs.csv").err.endswith("--for pairs.csv --ignore\n")
    assert refknn("check points.csv self pairs.csv --for pairs.csv --ignore query").status == 0


def test_a_model_learns_from_a_column_of_vectors(refknn):
    write(known=csv([[f'"[{i % 2},0.{i}]"', "ab"[i % 2]] for i in range(6)], "v,kind\n"))
    write(new='note,v\nhm,"[1,0.2]"\n')
    found = refknn("evaluate known.csv -k 1 --cv 2 --predict new.csv --json").json
    assert (found["features"], found["predictions"]) == (["v[0]", "v[1]"], ["b"])
