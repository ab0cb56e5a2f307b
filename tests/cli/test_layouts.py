"""Files as real tools write them give the right result, at once or by following the advice."""

import gzip
import re
import shlex
import shutil
import struct
from pathlib import Path

import pytest

from refknn import knn, read_table, write_vectors

SAMPLES = Path(__file__).with_name("samples")
POINTS = [[0.5, 0.25], [3.5, 4.5], [1.5, 1.25], [9.5, 9.25]]
ADVICE = r"(?:--for \S+ )?--(?:no-header|header|drop-text|[a-z-]+ [^\s;]*[^\s,;]|decimal ,)"


@pytest.fixture(autouse=True)
def samples(refknn):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def following_advice(refknn, command):
    """Run the command, adding the first advice of each refusal until there is no refusal."""
    words = shlex.split(command)
    for _ in range(6):
        run = refknn("", *words)
        if run.status != 2:
            return run
        advice = re.search(f"({ADVICE})(?: and ({ADVICE}))?", run.err)
        assert advice, run.err
        words += shlex.split(" ".join(advice.groups("")))
    pytest.fail(f"the advice goes round in circles: {words}")


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [
        ("savetxt-header.txt self --header", "2 2 0 1"),
        ("savetxt-header.txt self --ignore id,label", "3 3 3 0"),
        ("r-write-table.txt self --header --ignore 0,3", "4 2 3 2 0 4"),
        ("quote-tokens.txt self --ignore 0", "4 5 5 4 0 1"),
        ("glove.txt self --ignore 0", "1 0 1 2 1 0"),
        ("labelled.csv self --ignore label", "1 0 3 2"),
        ("labelled.csv self --keep label", "2 3 0 1"),
        ("ids-no-header.csv self --ignore 0", " ".join(str(i ^ 1) for i in range(24))),
        ("bits.u8bin bitsq.u8bin --metric hamming --packed-bits", "1"),
        ("bits.u8bin bitsq.u8bin --metric hamming --no-packed-bits", "0"),
        ("pgvector.csv self --ignore id", "1 2 1"),
        ("rows.jsonl self", "2 0 0"),
        ("words.vec self", "1 0 3 2"),
        ("octave3.txt self", "1 0 3 2"),
        ("small.arff self --ignore class", "1 0 0 1"),
    ],
)
def test_a_sample_is_read_at_once(refknn, arguments, nearest):
    assert refknn(f"search {arguments} -k 1").out.split() == nearest.split()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("search count-line.txt self -k 1", "line 1: '4 2' may give the numbers of rows"),
        ("search points-xy.csv queries-xyz.csv -k 1", "('z'): the first table has no such column"),
        ("search nan-row.csv q.csv -k 1", "line 3: every value is missing"),
        ("search labelled.csv self -k 1", "named like a label; leave it out with --ignore label"),
        ("search ids-no-header.csv self -k 1", "looks like IDs"),
        ("search bits.u8bin bitsq.u8bin -k 2 --metric hamming", "add --packed-bits"),
        ("search words.json self -k 1", "words.json is JSON"),
        ("check two-pairs.csv self long-results.csv", "not a table of indices"),
        ("evaluate label-twice.txt --label kind_name", "kind_label is the label under another"),
        ("evaluate train.csv -k 1 --cv 2 --predict test-with-counter.csv", "counts the rows"),
        ("evaluate mixed-column.csv -k 1 --cv 2 --drop-text", "out with --ignore ticket"),
        ("evaluate savetxt-header.csv -k 1 --cv 2", "('id'): this column is named like an ID"),
    ],
)
def test_a_sample_is_refused_with_the_cause(refknn, command, cause):
    run = refknn(command)
    assert run.status == 2 and cause in run.err


def test_the_sample_tables_and_results(refknn):
    assert read_table("savetxt-header.csv", ignore="id").feature_names == ["x", "y"]
    assert read_table("dummies.csv").points[:2] == [[1.5, 1, 0], [2.0, 0, 1]]
    assert read_table("comment.arff").labels == list("ababab")
    assert read_table("tabs.arff")[:2] == ([[1, 2], [2, 2], [3, 1], [1, 5]], list("abab"))
    assert read_table("small.arff", header=True).labels == ["u", "v", "u", "v"]
    predict = "evaluate train.csv -k 1 --cv 2 --json --predict test-with-counter.csv"
    assert following_advice(refknn, predict).json["predictions"] == [0, 1, 1, 0, 1, 0]
    assert refknn("check points.csv self r-results.txt --index-base 1").status == 0
    assert "--index-base 1" in refknn("check points.csv self one-based.csv --min-recall 0.9").out


def laid_out(top, row, words="abcd", bottom=""):
    rows = (row.format(*point, n=i + 1, word=words[i]) for i, point in enumerate(POINTS))
    return top + "".join(f"{line}\n" for line in rows) + bottom


LAYOUTS = {
    "count line": laid_out("4 2\n", "{} {}"),
    "count line, with commas": laid_out("4,2\n", "{},{}"),
    "count line, columns first": laid_out("2 4\n", "{} {}"),
    "count alone": laid_out("4\n", "{} {}"),
    "word2vec": laid_out("4 2\n", "{word} {} {}", ["</s>", ",", '"', "'s"]),
    "word2vec, with numbers for words": laid_out("4 2\n", "{word} {} {} ", "7391"),
    "word2vec, shortened": laid_out("900 2\n", "{word} {} {}"),
    "word2vec, with odd words": laid_out("4 2\n", "{word} {} {}", ["#", "\xa0", "[1]", "(1,2)"]),
    "pgvector": laid_out("id,embedding\n", '{n},"[{},{}]"'),
    "pgvector, as COPY's text": laid_out("", "{word}\t[{},{}]"),
    "pgvector, as psql prints it": laid_out(" v \n---\n", " [{},{}]", bottom="(4 rows)\n\n"),
    "a PostgreSQL array": laid_out("v\n", '"{{{},{}}}"'),
    "pandas, with lists": laid_out(",text,v\n", '{n},"a, b\n\n{word}","[{}, {}]"'),
    "pandas, with arrays": laid_out("v,year\n", '"[ {}\n  {} ]",199{n}'),
    "lists of NumPy's floats": laid_out("v\n", '"[np.float32({}), np.float32({})]"'),
    "tuples": laid_out("", "({}, {})"),
    "bare vectors after a comma": laid_out("", "{n},[{},{}]"),
    "a label": laid_out("x,y,Class\n", "{},{},{word}", "0110"),
    "IDs without a name": laid_out("", "{word},{},{}", ["7.1e5", "13", "440021", "90210"]),
    "a vocabulary that starts with #": laid_out("", "{word} {} {}", ["#", "1,000", ";", "|"]),
    "quotes among tabs": laid_out("", "{word}\t{}\t{}", ['"', "a", '12"', '"b']),
    "words that end rows": laid_out("", "{} {} {word}", ['"', "a", 'b"', "c"]),
    "colours": laid_out("", "{word},{},{}", ["#ff0000", "#00ff00", "#0000ff", "#aaa"]),
    "Octave": laid_out("# name: X\n# type: matrix\n# rows: 4\n# columns: 2\n", " {} {}"),
    "savetxt": laid_out("# x y\n", "{} {}"),
    "savetxt, with another delimiter above": laid_out("# x,y\n", "{} {}"),
    "savetxt, with prose and a footer": laid_out("# four points in all\n", "{} {}", bottom="# end"),
    "R": laid_out('"x" "y"\n', '"{n}" {} {}'),
    "R, unquoted": laid_out("x y\n", "{n} {} {}"),
    "R, with tabs and named rows": laid_out("x\ty\n", "{word}\t{}\t{}"),
    "R, a subset": laid_out('"x","y"\n', '"{word}",{},{}', ["17", "3", "40", "8"]),
    "R, unquoted, with commas": laid_out("x,y\n", "{n},{},{}"),
    "R's write.csv": laid_out('"","x","y"\n', '"{n}",{},{}'),
    "names with spaces": laid_out("x position y position\n", "{} {}"),
    "a title": laid_out("Points\n", "{},{}"),
    "a padded title": laid_out("Points,\n", "{},{}"),
    "units and a total": laid_out("x,y\ncm,cm\n", "{},{}", bottom="total,15.25\n"),
    "a mixed column": laid_out("x,y,seat\n", "{},{},{word}", ["12", "A 3", "B7", "40"]),
    "an empty column": laid_out("x,,y\n", "{},,{}"),
    "an ID and notes": laid_out("id,x,y,note\n", "{n},{},{},{word}"),
    "ARFF": laid_out(
        "% hm\n@RELATION r\n@ATTRIBUTE 'x y' REAL\n@attribute z real\n@attribute k{a,b}\n@DATA\n",
        "{}, {}, {word}\n% a comment",
        ["'a, b'", "b", r"'it\'s'", '"d"'],
    ),
}
WITHOUT_A_HEADER_LINE = [name for name, text in LAYOUTS.items() if text.count("\n") == 4]
WITHOUT_A_HEADER_LINE.append("word2vec, shortened")


@pytest.mark.parametrize(
    ("layout", "options"),
    [(name, "") for name in LAYOUTS]
    + [(name, "--header") for name in LAYOUTS if name not in WITHOUT_A_HEADER_LINE],
)
def test_following_the_advice_gives_the_right_points(refknn, layout, options):
    Path("laid.txt").write_text(LAYOUTS[layout])
    found = following_advice(refknn, f"search laid.txt self -k 3 --json {options}").json
    assert (found["distances"], found["indices"]) == knn(POINTS, None, 3)


@pytest.mark.parametrize("layout", ["count line", "Octave", "savetxt", "R", "a title"])
def test_advice_for_the_queries_says_which_file_it_is_for(refknn, layout):
    Path("base.txt").write_text("# base points\n4 4\n0 1\n1 0\ntotal\n")
    Path("laid.txt").write_text(LAYOUTS[layout])
    run = following_advice(refknn, "search base.txt laid.txt -k 1")
    assert run.out.split() == ["2", "0", "2", "0"]


@pytest.mark.parametrize(
    "text", ["3\t2\n0\t0\n5\t5\n1\t1\n", "3,2\n0,0\n5,5.5\n1,1\n", "3\n0\n5.5\n1\n"]
)
def test_a_count_line_above_integers(refknn, text):
    Path("counted.txt").write_text(text)
    assert following_advice(refknn, "search counted.txt self -k 1").out == "2\n2\n0\n"


def test_a_single_column_with_decimal_commas(refknn):
    Path("line.csv").write_text("x\n1,5\n2,25\n3,125\n")
    assert following_advice(refknn, "search line.csv self -k 1 --json").json["distances"][0] == [
        0.75
    ]


@pytest.mark.parametrize("row", [",", '"",""', "NA,NA", "3,?", "3,oops", "3", "3,4,5", '"3,4'])
def test_no_advice_renumbers_the_points(refknn, row):
    Path("gap.csv").write_text(f"1,2\n{row}\n5,6\n7,8\n")
    run = refknn("search gap.csv self -k 1")
    assert "line 2" in run.err and "--" not in run.err


@pytest.mark.parametrize(
    "row",
    [
        "{}%,{},1",
        "np.float64({}),{}",
        "{word}\t{},{}",
        "{} kg,{}",
        "[{n},{},{}",
    ],
)
def test_no_advice_leaves_out_a_coordinate(refknn, row):
    Path("odd.csv").write_text(laid_out("", row))
    run = refknn("search odd.csv self -k 1")
    assert run.status == 2 and not re.search(ADVICE, run.err)


@pytest.mark.parametrize("first", [("1", "2", "3"), ("17", "40", "8")])
def test_ids_are_not_taken_for_a_feature_because_the_width_fits(refknn, first):
    Path("new.csv").write_text("{},3,4.5\n{},7,1\n{},1.5,2\n".format(*first))
    assert refknn("evaluate train.csv -k 1 --cv 2 --predict new.csv").status == 2


def test_a_files_name_is_never_reworded(refknn):
    for name in "random_state.csv", "header=True.csv", "n_neighbors math.inf.csv":
        Path(name).write_text("1,2\n3,?\n5,6\n")
        assert f"error: {name}, line 2" in refknn("search -k 1", name, "self").err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.hdf5", b"\x89HDF\r\n\x1a\n\0", "is HDF5"),
        ("a.csv.gz", gzip.compress(b"1,2", mtime=0), "gzip; decompress it"),
        ("a.json", str(POINTS).encode(), "JSON or another nested list, which"),
        ("a.jsonl", b'{"v": [1, 2]}\n{"v": [3, 4]}', "save it as CSV"),
        ("a.bin", b"1 2\nking " + struct.pack("<2f", 0.5, 1), "word2vec's binary"),
        ("a.arff", b"@relation r\n@attribute x real\n@data\n{0 1.5}", "sparse ARFF"),
        ("a.parquet", b"PAR1\x15\x04", "is Parquet"),
        ("a.npz", b"PK\x03\x04-\0", ".npz"),
        ("a.npy", b"PK\x03\x04-\0\0\0\0", ".npz"),
        ("a.txt", b"1 1:0.5 3:2\n-1 2:1\n", "is libsvm"),
        ("a.bin", struct.pack("<IIf", 1, 1, 0.1), "known by a suffix"),
    ],
)
def test_another_format_is_not_blamed_on_the_encoding(refknn, name, content, cause):
    Path(name).write_bytes(content)
    error = refknn(f"search {name} self -k 1").err
    assert cause in error and "cp1252" not in error


def test_big_ann_files_go_in_and_ground_truth_comes_out(refknn):
    write_vectors("queries.i8bin", [[-100, 0]])
    for rows in 3, 10**9:  # whether or not the header was cropped too
        values = struct.pack("<II6b", rows, 2, 127, 0, -128, 0, -97, 4)
        Path("base.i8bin.crop_nb_3").write_bytes(values)
        assert refknn("search base.i8bin.crop_nb_3 queries.i8bin -k 2 -o gt.ibin").status == 0
        assert Path("gt.ibin").read_bytes() == struct.pack("<II2i2f", 1, 2, 2, 1, 5, 28)
