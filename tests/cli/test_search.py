import math
import os
from concurrent.futures import BrokenExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from refknn import knn, read_vectors, write_vectors
from refknn.cli import search
from refknn.search import batches
from tests.cli.helpers import write
from tests.search.helpers import grid_points


@pytest.fixture(autouse=True)
def files(refknn):
    write(points="x,y\n0,0\n3,4\n1,0\n", queries="x,y\n0,0\n3,3\n")


def test_indices_are_printed(refknn):
    assert refknn("search points.csv queries.csv -k 2") == (0, "0 2\n1 2\n", "")
    assert refknn("search points.csv self -k 1 --index-base 1").out == "3\n3\n1\n"


def test_json_has_what_no_file_got(refknn):
    found = refknn("search points.csv queries.csv -k 2 -p inf --json -o i.txt").json
    assert found == {
        "queries": 2,
        "k": 2,
        "p": "Infinity",
        "files": {"indices": "i.txt"},
        "distances": [[0.0, 1.0], [1.0, 3.0]],
    }


@pytest.mark.parametrize("suffix", [".npy", ".ivecs", ".ibin", ".csv", ".tsv", ".txt"])
def test_results_go_to_files(refknn, suffix):
    assert refknn(f"search points.csv queries.csv -k 2 -o i{suffix} --distances d.txt") == (
        0,
        "",
        "",
    )
    assert read_vectors(f"i{suffix}", results=True) == [[0, 2], [1, 2]]
    assert read_vectors("d.txt", results=True) == [[0, 1], [1, math.sqrt(13)]]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_in_blocks_gives_the_same_answer(refknn, monkeypatch, jobs):
    monkeypatch.setattr(batches, "_MAX_BLOCK_POINTS", 64)
    points = grid_points(300)
    write_vectors("base.npy", points)
    write_vectors("some.npy", points[:9])
    found = refknn(f"search base.npy some.npy -k 7 -p 1.5 --json --jobs {jobs}").json
    assert (found["distances"], found["indices"]) == knn(points, points[:9], 7, 1.5)


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "dot", "hamming", "jaccard"])
def test_each_metric(refknn, metric):
    found = refknn(f"search points.csv queries.csv -k 2 --json --metric {metric}").json
    expected = knn([[0, 0], [3, 4], [1, 0]], [[0, 0], [3, 3]], 2, metric=metric)
    assert (found["distances"], found["indices"]) == expected


@pytest.mark.parametrize(
    ("among", "options", "printed"),
    [
        ("1\n0,2\n", "", "1 -1\n2 0\n"),
        ("\n2 1\n", "", "-1 -1\n1 2\n"),
        ("1,-1\n-1,-1\n", "", "1 -1\n-1 -1\n"),
        (",0,1\n0,1.0,\n1,0.0,2.0\n", "", "1 -1\n2 0\n"),
        ("1,2\n", "", "2 1\n1 2\n"),
        ("3\n1,2\n", "--index-base 1", "3 -1\n2 1\n"),
        ("5,70,999\n", "--ids ids.csv", "70 5\n5 70\n"),
    ],
)
def test_a_filter_leaves_short_rows_padded(refknn, among, options, printed):
    write(among=among, ids="id\n70\n5\n8\n")
    assert refknn(f"search points.csv queries.csv -k 2 --among among.csv {options}").out == printed


def test_queries_take_the_columns_of_the_points_by_name(refknn):
    write(points="id,x,y\n7,0,9\n8,9,0\n", queries="y;x\n8,5;0\n")
    assert refknn("search points.csv queries.csv -k 1 --ignore id").out == "0\n"


def test_a_lone_column_may_count(refknn):
    write(line="0\n1\n2\n3\n4\n5\n", query="3.9\n")
    assert refknn("search line.csv query.csv -k 2").out == "4 3\n"


def test_a_reading_option_applies_to_one_file(refknn):
    write(points="x,y\nm,m\n0,0\n3,4\n", queries="x,y\n3,3\n0,0\ntotal\n")
    command = "search points.csv queries.csv -k 1 --skip-lines 2"
    error = refknn(command).err
    assert "--for queries.csv --skip-lines 4" in error
    assert refknn(f"{command} --for ./queries.csv --skip-lines 4").out == "1\n0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv self -k 1", "absent.csv: No such file"),
        (". self -k 1", ".: "),
        ("points.csv self -k 3", "k is 3; it must be from 1 to 2"),
        ("points.csv self -k 0", "0 is less than 1"),
        ("points.csv self", "required: -k"),
        ("points.csv self -k 1 --skip-lines -1", "-1 is less than 1"),
        ("points.csv self -k 1 -p 1 --metric dot", "-p is 1; it does not go with --metric dot"),
        ("points.csv self -k 1 --among wide.csv", "has 7, which is not an index from 0 to 2"),
        ("points.csv self -k 1 --among far.csv", "has 2 rows for 3 queries"),
        ("points.csv self -k 1 --among mask.csv", "not be a mask"),
        ("points.csv self -k 1 --ids mask.csv", "3 different ids"),
        ("points.csv self -k 1 --ids wide.csv --index-base 1", "give only one"),
        ("points.csv self -k 1 -p nan", "p is nan"),
        ("points.csv self -k 1 -p two", "invalid number value: 'two'"),
        (
            "points.csv self -k 1 --for other.csv --header",
            "other.csv, which is not a file that is read",
        ),
        ("points.csv self -k 1 --encoding klingon", "klingon"),
        ("points.csv self -k 1 -o i.fvecs", "the suffix for the indices is '.fvecs'"),
        ("points.csv self -k 1 --distances d.ibin", "the suffix for the distances is '.ibin'"),
        ("points.csv self -k 1 -o ./points.csv", "already an input"),
        ("points.csv self -k 1 -o a.txt --distances a.txt", "already an input or an output"),
        ("points.csv self -k 1 -o a.txt --distances no/d.txt", "d.txt: No such file"),
        ("gap.csv self -k 1", "line 2, column 1: the value is missing ('nan'); correct it\n"),
        ("points.csv wide.csv -k 1", "wide.csv has 3 column(s) for the 2 features"),
        ("far.csv self -k 1 -o a.txt --distances d.fvecs", "which float32 cannot hold"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(refknn, arguments, message):
    write(gap="1,2\n3,nan\n5,6\n", wide="1,2,7\n", far="1e300\n0\n", mask="1,0,1\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = refknn(f"search {arguments}")
    assert (status, out) == (2, "")
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("error", "jobs"), [(MemoryError, 1), (BrokenExecutor, 2)])
def test_running_out_of_memory_is_no_verdict(refknn, monkeypatch, error, jobs):
    monkeypatch.setattr(search, "knn", Mock(side_effect=error))
    status, _, err = refknn(f"search points.csv self -k 1 --jobs {jobs}")
    assert status == 2 and "memory ran out" in err


def test_a_tab_has_a_name(refknn):
    write(tabs="0\t0\n3\t4\n")
    assert refknn("search tabs.csv self -k 1 --delimiter tab").out == "1\n0\n"


def test_an_error_is_json_too(refknn):
    assert "k is 9" in refknn("search points.csv self -k 9 --json").json["error"]
    assert "less than 1" in refknn("search points.csv self -k 0 --json").json["error"]


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes and /dev/stdout")
def test_text_may_be_piped_and_binary_may_not(refknn):
    os.mkfifo("pipe.npy")
    assert "is a pipe" in refknn("search pipe.npy self -k 1").err
    assert refknn("search points.csv self -k 1 -o -").out == "2\n2\n0\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "outputs", ["-o /dev/full --distances d.txt", "-o d.txt --distances /dev/full"]
)
def test_if_one_output_fails_the_other_does_not_appear(refknn, outputs):
    assert refknn(f"search points.csv self -k 1 {outputs}").status == 2
    assert not Path("d.txt").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_loop_of_links_is_bad_input(refknn):
    Path("loop.txt").symlink_to("loop.txt")
    for arguments in "points.csv self -o loop.txt", "loop.txt self -o found.txt":
        run = refknn(f"search -k 1 {arguments}")
        assert run.status == 2 and "loop.txt: Too many levels" in run.err
