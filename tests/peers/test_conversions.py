"""What pandas and NumPy write is read, and a format that is not read is named."""

from pathlib import Path

import pytest

from refknn import read_table, read_vectors

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
needs = pytest.importorskip

# NumPy prints these with all their digits, and wraps each row over several lines.
POINTS = (np.random.default_rng(0).integers(-999, 999, (6, 40)) / 8).tolist()
FRAME = pd.DataFrame(POINTS).add_prefix("x")


def hdf5(path):
    with needs("h5py").File(path, "w") as file:
        file["train"] = POINTS


FORMATS = {
    "a.hdf5": (hdf5, "HDF5"),
    "a.npz": (lambda path: np.savez_compressed(path, base=POINTS), "a zip archive"),
    "a.parquet": (lambda path: needs("pyarrow") and FRAME.to_parquet(path), "Parquet"),
    "a.feather": (lambda path: needs("pyarrow") and FRAME.to_feather(path), "Arrow"),
    "a.xlsx": (lambda path: needs("openpyxl") and FRAME.to_excel(path), "an Excel workbook"),
    "a.pkl": (FRAME.to_pickle, "a Python pickle"),
    "a.jsonl": (lambda path: FRAME.to_json(path, orient="records", lines=True), "JSON"),
    "a.json": (FRAME.to_json, "JSON"),
    "a.txt": (lambda path: Path(path).write_text(str(np.array(POINTS))), "JSON or another"),
    "a.mtx": (lambda path: needs("scipy.io").mmwrite(path, POINTS), "Matrix Market"),
    "a.svm": (lambda p: needs("sklearn.datasets").dump_svmlight_file(POINTS, [1] * 6, p), "libsvm"),
    "a.csv.bz2": (FRAME.to_csv, "compressed with bzip2"),
    "a.csv.xz": (FRAME.to_csv, "compressed with xz"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_another_format_is_named(tmp_path, name):
    save, kind = FORMATS[name]
    save(path := str(tmp_path / name))
    with pytest.raises(ValueError, match=f"{name} is {kind}"):
        read_vectors(path)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("kind", [list, tuple, np.array, lambda row: list(np.float32(row))])
def test_a_frame_with_a_vector_in_each_cell(tmp_path, kind, delimiter):
    texts = [f'Part {i}, "new";\n\nsee [{i}]' for i in range(6)]
    frame = pd.DataFrame({"text": texts, "vector": list(map(kind, POINTS)), "kind": [0, 1] * 3})
    frame.to_csv(path := tmp_path / "frame.csv", sep=delimiter)
    assert read_table(path, ignore=[0, "text"])[:2] == (POINTS, [0, 1] * 3)
    frame["vector"].to_csv(path, sep=delimiter, index=False)
    assert read_vectors(path) == POINTS


def test_an_array_that_numpy_abbreviated_is_refused(tmp_path):
    pd.DataFrame({"vector": list(np.ones((3, 1536)))}).to_csv(tmp_path / "v.csv", index=False)
    with pytest.raises(ValueError, match=r"line 2, .*NumPy has printed \.\.\."):
        read_vectors(tmp_path / "v.csv")
