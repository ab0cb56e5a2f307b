import math
import struct
from pathlib import Path
from unittest.mock import Mock

import pytest

from refknn import knn, write_vectors
from refknn.search.batches import Batch
from tests.cli.helpers import write
from tests.search.helpers import grid_points

CHECK = "check points.csv queries.csv"


@pytest.fixture(autouse=True)
def files(refknn):
    write(points="1,1\n-1,1\n2,1\n9,9\n", queries="0,0\n", right="1,0,2\n")


def test_a_pass_says_what_was_assumed(refknn):
    status, out, _ = refknn(f"{CHECK} right.csv")
    assert status == 0
    assert out.startswith("pass") and "assumed --dtype float64 and --formula direct" in out
    assert "assumed -k 3" in out
    assert "assumed" not in refknn(f"{CHECK} right.csv -k 3 --dtype exact --formula direct").out


@pytest.mark.parametrize(
    "text",
    [
        "query,neighbor,distance\n0,1,2\n1,0,2\n2,0,1\n3,2,11\n",
        "0,1,2.0\n1,0,2.5\n2,0,1.5\n3,2,10.6\n",
        "0,2\n0,1\n1,0\n1,2\n2,0\n2,1\n3,2\n3,0\n",
        "queryId,pointId\n0,2\n1,0\n2,0\n3,2\n",
        "1.5\n2.5\n1\n10.6\n",
    ],
)
def test_pairs_or_distances_are_not_judged_as_indices(refknn, text):
    write(found=text)
    run = refknn("check points.csv self found.csv")
    assert run.status == 2 and "not a table of indices" in run.err


@pytest.mark.parametrize(
    "text",
    [
        "id_1,label\n2,1\n0,2\n0,1\n2,0\n",
        "id,neighbor_id\n2,1\n0,2\n0,1\n2,0\n",
        "4 1\n2\n0\n0\n2\n",
        "[2, 1]\n[0, 2]\n[0, 1]\n[2, 0]\n",
        ',ids\n0,"[2, 1]"\n1,[0 2]\n2,"[0, 1]"\n3,"[2, 0]"\n',
    ],
)
def test_results_are_read_whatever_their_columns_are_called(refknn, text):
    write(found=text)
    assert refknn("check points.csv self found.csv").status == 0


def test_a_failure_shows_the_fault(refknn):
    write(wrong="0,1,3\n")
    assert "missed a neighbour: point 2" in refknn(f"{CHECK} wrong.csv").out
    run = refknn(f"{CHECK} wrong.csv --json")
    (finding,) = run.json["findings"]
    assert (run.status, run.json["verdict"], finding["kind"]) == (1, "fail", "missed")
    assert finding["expected"]["indices"] == [0, 1, 2]
    assert refknn(f"{CHECK} wrong.csv -k 2").status == 0


def test_stated_conventions_are_held_and_diagnosed_as_flags(refknn):
    write(one="2,1,3\n", squares="2,2,5\n")
    assert refknn(f"{CHECK} right.csv --canonical").status == 1
    out = refknn(f"{CHECK} one.csv --distances squares.csv").out
    assert "--index-base 1" in out and "--squared" in out
    assert refknn(f"{CHECK} one.csv --distances squares.csv --index-base 1 --squared").status == 0


@pytest.mark.parametrize("form", ["%f", "%g", "%.3e", "%.2f", "%r"])
def test_dropped_digits_are_allowed_for_and_no_more(refknn, form):
    for scale, status in (1, 0), (1.01, 1):
        write(distances=",".join(form % (math.sqrt(x) * scale) for x in (2, 2, 5)))
        run = refknn(f"{CHECK} right.csv --distances distances.csv")
        assert run.status == status
        assert "allowed for what printing dropped" in run.out


def test_our_own_float32_distances_pass_as_exact_and_a_wrong_one_does_not(refknn):
    refknn("search points.csv queries.csv -k 3 -o i.ivecs --distances d.fvecs")
    check = f"{CHECK} i.ivecs --distances d.fvecs --dtype exact --canonical"
    assert refknn(check).status == 0
    write_vectors("d.fvecs", [[math.sqrt(2), math.sqrt(2), math.sqrt(5) * (1 + 2**-22)]])
    assert refknn(check).status == 1


def test_float64_distances_get_no_allowance(refknn):
    write_vectors("d.npy", [[math.sqrt(2), math.sqrt(2), math.sqrt(5) * (1 + 2**-45)]])
    run = refknn(f"{CHECK} right.csv --distances d.npy")
    assert run.status == 1 and "allowed for" not in run.out


def test_distances_may_follow_the_indices(refknn):
    for last, status in (5, 0), (6, 1):
        Path("truth.ibin").write_bytes(struct.pack("<2I3i3f", 1, 3, 0, 1, 2, 2, 2, last))
        for indices in "truth.ibin", "right.csv":
            run = refknn(f"{CHECK} {indices} --squared --distances", Path("truth.ibin").resolve())
            assert run.status == status


def test_results_as_pandas_and_numpy_save_them(refknn):
    write(headed="0,1,2\n1,0,2\n", flat="1\n0\n2\n", near="0,1,2\n1.41,1.41,2.24\n")
    assert refknn(f"{CHECK} headed.csv --distances near.csv").status == 0
    assert refknn(f"{CHECK} flat.csv --distances near.csv").status == 0
    assert refknn(f"{CHECK} flat.csv -k 1").status == 1
    assert refknn(f"{CHECK} headed.csv --for headed.csv --no-header").status == 1


@pytest.mark.parametrize("found", ["0,1,2\n\n", "0\n1\n", "1 3\n0 1 2\n"])
def test_only_a_surplus_first_row_is_dropped(refknn, found):
    write(found=found)
    run = refknn(f"{CHECK} found.csv --json")
    assert run.status == 0 and run.json["k"] > 1


@pytest.mark.parametrize("how", ["", "--min-recall 1"])
def test_a_row_index_is_pointed_out(refknn, how):
    write(numbered="0,2\n1,0\n2,0\n3,2\n")
    check = f"check points.csv self numbered.csv {how}"
    assert "add --for numbered.csv --ignore 0" in refknn(check).out
    assert refknn(f"{check} --for numbered.csv --ignore 0").status == 0
    assert "numbers the rows" not in refknn(f"check points.csv points.csv numbered.csv {how}").out


def test_no_distance_goes_unjudged(refknn):
    write(long="1.41421,1.41421,2.23607,-1\n")
    assert refknn(f"{CHECK} right.csv --distances long.csv").status == 1
    assert refknn(f"{CHECK} right.csv --distances", "").status == 2


def test_float32_is_assumed_for_float32_input_and_may_be_too_coarse(refknn):
    write_vectors("base.fvecs", [[10_000], [10_001]])
    write_vectors("query.fvecs", [[10_000.25]])
    write(second="1\n")
    run = refknn("check base.fvecs query.fvecs second.csv")
    assert run.status == 1 and "assumed --dtype float32 (the input holds float32)" in run.out
    assert refknn("check base.fvecs query.fvecs second.csv --formula expansion").status == 3


@pytest.mark.parametrize("row", ["0,1,-1", "0,1,nan", "0,0,1", "0,1,2.5", "1,0,2\n1,0,2"])
def test_a_malformed_answer_is_a_failure(refknn, row):
    write(found=row)
    run = refknn(f"{CHECK} found.csv --json")
    assert (run.status, run.json["verdict"]) == (1, "fail")


def test_a_sample_and_jobs(refknn):
    points = grid_points(60)
    write_vectors("base.npy", points)
    write_vectors("found.npy", knn(points, None, 3)[1])
    found = refknn("check base.npy self found.npy --sample 7 --jobs 2 --json").json
    assert (found["verdict"], found["checked"]) == ("pass", 7)


def test_float32_is_not_assumed_where_it_would_change_a_coordinate(refknn):
    write_vectors("base.npy", [[1_000_000.09375], [1_000_005]])
    write_vectors("query.fvecs", [[1_000_000]])
    write(first="0\n", off="0.125000\n")
    run = refknn("check base.npy query.fvecs first.csv --distances off.csv")
    assert run.status == 1 and "float64 (the input holds float32 and float64)" in run.out


@pytest.mark.parametrize("columns", ["{}", "0,1,2\n{}", ",0,1,2\n0,{}"])
def test_distances_below_one_rounded_to_two_places(refknn, columns):
    write(points=".1,.1\n-.1,.1\n.2,.346\n9,9\n")
    for row, status in ("0.14,0.14,0.4", 0), ("0.14,0.15,0.4", 1), ("0.14,0.14,0.39", 1):
        write(rounded=columns.format(row))
        assert refknn(f"{CHECK} right.csv --distances rounded.csv").status == status


def test_another_metric_and_score_are_named_by_their_flags(refknn):
    write(queries="1,0\n", found="2,0,3\n", scores="0.894427,0.707107,0.707107\n")
    check = f"{CHECK} found.csv --distances scores.csv"
    assert "--score similarity" in refknn(f"{check} --metric cosine").out
    assert "--metric cosine" in refknn(f"{check}").out
    assert refknn(f"{check} --metric cosine --score similarity --storage int8").status == 0
    assert refknn(f"{check} --metric cosine --storage bit").status == 2


@pytest.mark.parametrize(
    ("indices", "distances"),
    [
        ("1\n\n0 2\n", "1\n\n1 2\n"),
        ("1,-1\n-1,-1\n0,2\n", "1,inf\ninf,inf\n1,2\n"),
        ("1 -1\n-1 -1\n0 2\n", "1 3.40282e+38\n3.40282e+38 3.40282e+38\n1 2\n"),
        ("0,1\n1.0,\n,\n0.0,2.0\n", "0,1\n1.0,\n,\n1.0,2.0\n"),
        ("1 NA\nNA NA\n0 2\n", "1 NA\nNA NA\n1 2\n"),
        ("1,-1\n-1,-1\n0,2\n", "1,\n,\n1,2\n"),
    ],
)
def test_short_rows_as_programs_write_them(refknn, indices, distances):
    write(points="1\n-1\n2\n", queries="0\n0\n0\n", found=indices, far=distances)
    check = f"{CHECK} found.csv --distances far.csv --dtype float32"
    for among, status in ("1\n\n0,2\n", 0), ("1\n2\n0,2\n", 1), ("1\n\n0,1\n", 1):
        write(among=among)
        assert refknn(f"{check} --among among.csv").status == status


def test_ids_stand_for_indices_in_every_file(refknn):
    write(ids="70\n5\n8\n6\n", among="6,8,70,999\n", wrong="5,8\n")
    both = "--ids ids.csv --among among.csv"
    refknn(f"search points.csv queries.csv -k 2 {both} -o found.npy")
    assert refknn(f"{CHECK} found.npy {both} --truth found.npy").status == 0
    assert "point 5 does not pass the filter" in refknn(f"{CHECK} wrong.csv {both}").out


def test_least_recall_is_one_verdict(refknn):
    write(found="1,2,3\n", backwards="3,2,1\n", far="1.41,2.24,12.73\n", near="1.41,2.24,2.25\n")
    assert refknn(f"{CHECK} found.csv --min-recall 0.66 --distances far.csv").status == 0
    assert refknn(f"{CHECK} found.csv --min-recall 0.66 --distances near.csv").status == 1
    assert refknn(f"{CHECK} backwards.csv --min-recall 0.66").status == 1
    run = refknn(f"{CHECK} found.csv --min-recall 0.67 --json")
    assert (run.status, run.json["worst"]) == (1, [{"query": 0, "recall": 2 / 3}])
    for misuse in "95", "nan":
        assert refknn(f"{CHECK} found.csv --min-recall {misuse}").status == 2


def test_saved_truth_takes_the_place_of_the_search(refknn, monkeypatch):
    write(found="1,2\n", other="3,2,0\n")
    refknn("search points.csv queries.csv -k 3 -o truth.ibin")
    monkeypatch.setattr(Batch, "pairs", Mock(side_effect=AssertionError))
    check = f"{CHECK} found.csv --min-recall 0.5 --json --truth"
    assert refknn(f"{check} truth.ibin").json["recall"] == 0.5
    assert "--truth does not fit" in refknn(f"{check} other.csv").err


def test_bigann_ground_truth_differs_only_in_four_ties(refknn, data):
    files = [data / f"bigann10k_{n}" for n in ("base.bvecs", "query.bvecs", "groundtruth.ivecs")]
    found = refknn("check --canonical --json", *files).json
    assert [finding["kind"] for finding in found["findings"]] == ["tie order"] * 4
