import math
import pickle
import struct
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.files import open_vectors, read_vectors, write_vectors

BINARY = [".npy", ".fvecs", ".ivecs", ".bvecs", ".fbin", ".ibin", ".u8bin", ".u8bin.crop_nb_4"]
TEXT = [".csv", ".tsv", ".txt"]
ROWS = [[3, 1, 4], [1, 5, 9], [2, 6, 255], [0, 0, 7]]


def npy(header, payload=b"", version=b"\x01\x00"):
    return b"\x93NUMPY" + version + struct.pack("<H", len(header)) + header.encode() + payload


def npy_of(descr, shape, payload=b"", fortran=False):
    return npy(f"{{'descr': {descr!r}, 'fortran_order': {fortran}, 'shape': {shape}}}", payload)


@pytest.mark.parametrize("suffix", [*BINARY, *TEXT, ".FVECS"])
def test_every_format_round_trips_and_reads_in_blocks(tmp_path, suffix):
    path = tmp_path / f"v{suffix}"
    write_vectors(path, iter(ROWS))
    assert read_vectors(path) == ROWS
    file = pickle.loads(pickle.dumps(open_vectors(path)))
    assert (len(file), file.dimension) == (4, 3)
    for start, stop in [(0, 1), (1, 3), (3, 99), (4, 9), (2, 2), (-1, None)]:
        assert file.rows(start, stop) == list(map(tuple, ROWS[start:stop]))


@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=1), st.sampled_from([".npy", *TEXT]))
def test_floats_round_trip(tmp_path, rows, suffix):
    write_vectors(tmp_path / f"v{suffix}", rows)
    assert repr(open_vectors(tmp_path / f"v{suffix}").rows()) == repr(rows)


def test_float32_formats_round_to_nearest(tmp_path):
    write_vectors(tmp_path / "v.fvecs", [[0.1, math.inf]])
    assert read_vectors(tmp_path / "v.fvecs") == [[13421773 / 2**27, math.inf]]


def test_big_endian_fortran_order_from_python_2(saved):
    path = saved(npy_of(">i2", "(3L, 2L)", struct.pack(">6h", 1, 2, 3, 4, 5, -6), True), "v.npy")
    assert open_vectors(path).rows(1, 3) == [(2, 5), (3, -6)]
    assert open_vectors(path).block(1, 3) == (struct.pack(">4h", 2, 5, 3, -6), ">h")


@pytest.mark.parametrize("suffix", BINARY)
def test_a_block_is_the_values_alone(tmp_path, suffix):
    write_vectors(tmp_path / f"v{suffix}", ROWS)
    data, value = open_vectors(tmp_path / f"v{suffix}").block(1, 3)
    assert [x for (x,) in struct.iter_unpack(value, data)] == ROWS[1] + ROWS[2]


def test_ground_truth_carries_distances(saved):
    path = saved(struct.pack("<II2i2f", 1, 2, 7, -1, 0.5, 2), "truth.ibin")
    assert open_vectors(path).has_distances
    assert (read_vectors(path), read_vectors(path, distances=True)) == ([[7, -1]], [[0.5, 2.0]])
    with pytest.raises(ValueError, match="with distances"):
        read_vectors(saved(struct.pack("<II2i", 1, 2, 7, -1), "ids.ibin"), distances=True)


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".fbin", struct.pack("<II", 2**32 - 1, 2**32 - 1), "cut short"),
        (".fbin", struct.pack("<II", 2**32 - 1, 0), "at least one"),
        (".u8bin", struct.pack("<II", 1, 1) + b"ab", "left over"),
        (".ibin", struct.pack("<II8q", 2, 4, *range(8)), "64-bit"),
        (".fvecs", struct.pack("<i", 2**31 - 1), "cut short"),
        (".fvecs", struct.pack("<i", -1), "at least one"),
        (".ivecs", struct.pack("<4i", 1, 5, 2, 5), "row 1 claims 2 values"),
        (".bvecs", b"", "within its header"),
        (".npy", npy_of("<f8", (10**15, 10**15)), "cut short"),
        (".npy", npy_of("|O", (1,), pickle.dumps([1])), "never pickled"),
        (".npy", npy_of([("x", "<f8")], (1,)), "only bool"),
        (".npy", npy_of("<f8", (1, 1, 1), bytes(8)), "1 or 2 dimensions"),
        (".npy", npy_of("<f8", (-1, -1), bytes(8)), "valid 'shape'"),
        (".npy", npy("{}", version=b"\x04\x00"), "version 4.0"),
        (".npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "claims a header"),
        (".npy", b"1,2,3\n4,5,6\n", "does not start"),
    ],
)
def test_a_lying_file_is_refused(saved, suffix, content, message):
    with pytest.raises(ValueError, match=message):
        read_vectors(saved(content, f"v{suffix}"))


@pytest.mark.parametrize("suffix", BINARY)
def test_a_file_cut_short_is_refused_even_after_opening(tmp_path, suffix):
    path = tmp_path / f"v{suffix}"
    write_vectors(path, ROWS)
    file = open_vectors(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short"):
        open_vectors(path)
    with pytest.raises(ValueError, match="become shorter"):
        file.rows(3, 4)


def test_results_in_text_come_through_as_they_are(saved):
    rows = [[i, i + 1, i + 2] for i in range(6)] + [[6, -1, -1]]
    assert read_vectors(saved("\n".join(",".join(map(str, row)) for row in rows))) == rows
    odd = read_vectors(saved("nan -nan(ind) inf\n-1 1.5 -Infinity"))
    assert repr(odd) == "[[nan, nan, inf], [-1, 1.5, -inf]]"
    assert read_vectors(saved("0 1 2\n0 1.5 2"), results=True) == [[0, 1, 2], [0, 1.5, 2]]


@pytest.mark.parametrize(
    ("header", "cell", "options"),
    [(",0\n", "7", {}), ("n,x\n", "7", {}), ("", "0.5", {}), ("", "7", {"results": False})],
)
def test_an_index_column_is_not_a_coordinate(saved, header, cell, options):
    path = saved(header + "".join(f"{i},{cell}\n" for i in range(6)))
    with pytest.raises(ValueError, match=r"ignore=(0|'n')"):
        read_vectors(path, **options)
    assert read_vectors(path, ignore=0) == [[float(cell)]] * 6


def test_a_comment_above_bare_numbers_is_passed_over(saved):
    assert read_vectors(saved("# x y\n1 2\n3 4")) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("v.bvecs", [[0, 256]], r"rows\[0\]\[1\] is 256, which uint8"),
        ("v.ivecs", [[1.0], [1.5]], r"rows\[1\]\[0\] is 1.5"),
        ("v.ibin", [[math.nan]], "int32 cannot hold"),
        ("v.fbin", [[1e39]], "float32 cannot hold"),
        ("v.fvecs", [[10**400]], "float32 cannot hold"),
        ("v.npy", [[2**63]], "int64 cannot hold"),
        ("v.csv", [[Decimal("1e999")]], "too large"),
        ("v.csv", [["1"]], "real numbers"),
        ("v.csv", [1, 2], "sequence"),
        ("v.csv", [{0: 1.5, 1: 2.5}], "sequence"),
        ("v.csv", [{3, 1, 2}], "sequence"),
        ("v.csv", [[1, 2], [3]], r"rows\[1\] has 1"),
        ("v.csv", [], "empty"),
        ("v.npz", [[1]], "suffix"),
    ],
)
def test_a_refused_write_leaves_nothing(tmp_path, name, rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        write_vectors(tmp_path / name, rows)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("bigann10k_query.bvecs", (100, 128, "uint8")),
        ("bigann10k_groundtruth.ivecs", (100, 100, "int32")),
        ("siftsmall_query.fvecs", (100, 128, "float32")),
        ("siftsmall_learn_256pts.fbin", (256, 128, "float32")),
    ],
)
def test_published_files_are_written_back_byte_for_byte(data, tmp_path, name, shape):
    file = open_vectors(data / name)
    assert (len(file), file.dimension, file.dtype) == shape
    write_vectors(tmp_path / name, file.rows())
    assert (tmp_path / name).read_bytes() == (data / name).read_bytes()


def test_a_data_frame_that_iterates_over_its_columns_is_written_by_rows(tmp_path):
    class Frame(list):  # as Polars' does
        def iter_rows(self):
            return zip(*self)

    write_vectors(tmp_path / "v.npy", Frame([[1, 2, 3], [4, 5, 6]]))
    assert read_vectors(tmp_path / "v.npy") == [[1, 4], [2, 5], [3, 6]]
