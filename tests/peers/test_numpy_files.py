"""Files that NumPy writes are read exactly, and NumPy reads ours."""

import pytest

from refknn.files import open_vectors, printing_errors, read_vectors, write_vectors

np = pytest.importorskip("numpy")

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def sample(code):
    dtype = np.dtype(code)
    if dtype.kind == "b":
        return np.array([[1, 0], [0, 0], [1, 1]], dtype)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return np.array([[limits.min, limits.max], [0, 1], [2.7, 100]], object).astype(dtype)


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_type_order_and_version(tmp_path, code, byte_order, order):
    array = sample(code).astype(byte_order + code, order=order)
    for version in [(1, 0), (2, 0), (3, 0)]:
        with (tmp_path / "a.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        vectors = open_vectors(tmp_path / "a.npy")
        assert vectors.dtype == array.dtype.name
        assert read_vectors(tmp_path / "a.npy") == array.tolist()
        assert vectors.rows(1, 2) == [tuple(array[1].tolist())]


def test_one_dimension_is_one_column(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(3))
    assert read_vectors(tmp_path / "a.npy") == [[0], [1], [2]]


@pytest.mark.parametrize("dtype", [object, complex, str, "M8[s]", [("é", "f8")]])
def test_other_types_are_refused(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.zeros((2, 2), dtype))
    with pytest.raises(ValueError, match="holds the type"):
        read_vectors(tmp_path / "a.npy")


@pytest.mark.parametrize("code", TYPES)
def test_numpy_loads_what_is_written(tmp_path, code):
    array = sample(code)
    write_vectors(tmp_path / "a.npy", array, dtype=array.dtype.name)
    loaded = np.load(tmp_path / "a.npy")
    assert (loaded.dtype, loaded.tolist()) == (array.dtype, array.tolist())


@pytest.mark.parametrize("spec", ["%.18e", "%g", "%.3f"])
def test_savetxt_loses_no_more_than_the_bounds(tmp_path, spec):
    array = np.random.default_rng(0).exponential(size=(20, 5))
    path = tmp_path / "a.txt"
    np.savetxt(path, array, fmt=spec, header="distances")
    assert read_vectors(path) == np.loadtxt(path).tolist()
    assert (abs(array - read_vectors(path)) <= printing_errors(path)).all()


def test_a_complex_number_is_not_written_without_its_imaginary_part(tmp_path):
    with pytest.raises(TypeError, match="real numbers"):
        write_vectors(tmp_path / "v.npy", [[np.complex64(1 + 2j)]])
