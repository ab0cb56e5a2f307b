"""Each line that converts another format is run, and gives a file with the same points."""

import json
from pathlib import Path

import pytest

from refknn import read_table, read_vectors
from tests.cli.conftest import refknn  # noqa: F401
from tests.cli.test_layouts import POINTS, converted

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
needs = pytest.importorskip

FRAME = pd.DataFrame(POINTS, columns=["x", "y"])
LISTS = pd.DataFrame({"embedding": POINTS})


def hdf5(name):
    with needs("h5py").File(name, "w") as file:
        file["train"] = POINTS


def libsvm(name):
    needs("sklearn.datasets").dump_svmlight_file(POINTS, [1, 0, 1, 0], name)


FORMATS = {
    "a.hdf5": (hdf5, "a-train.npy"),
    "a.npz": (lambda name: np.savez_compressed(name, base=POINTS), "a/base.npy"),
    "a.parquet": (lambda name: needs("pyarrow") and FRAME.to_parquet(name), "a.csv"),
    "b.parquet": (lambda name: needs("pyarrow") and LISTS.to_parquet(name), "b.csv"),
    "a.feather": (lambda name: needs("pyarrow") and FRAME.to_feather(name), "a.csv"),
    "a.xlsx": (lambda name: needs("openpyxl") and FRAME.to_excel(name, index=False), "a.csv"),
    "a.jsonl": (lambda name: LISTS.to_json(name, orient="records", lines=True), "a.csv"),
    "a.json": (FRAME.to_json, "a.csv"),
    "b.json": (lambda name: Path(name).write_text(json.dumps(FRAME.to_dict("records"))), "b.csv"),
    "a.txt": (lambda name: Path(name).write_text(str(np.array(POINTS))), "a.csv"),
    "a.mtx": (lambda name: needs("scipy.io").mmwrite(name, POINTS), "a.npy"),
    "a.svm": (libsvm, "a.npy"),
    "a.csv.bz2": (lambda name: FRAME.to_csv(name, index=False), "a.csv"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_vectors(refknn, name):  # noqa: F811
    save, new = FORMATS[name]
    save(name)
    converted(refknn, "search -k 1", name)
    assert read_vectors(f"converted-{new}") == POINTS


def test_tables_keep_their_labels(refknn):  # noqa: F811
    libsvm("a.svm")
    np.save("b.npy", np.c_[POINTS, [1, 0, 1, 0]])
    for name, new in ("a.svm", "a.txt"), ("b.npy", "b.csv"):
        converted(refknn, "evaluate", name)
        assert read_table(f"converted-{new}")[:2] == (POINTS, [1, 0, 1, 0])
