"""Formats that are not read: how each starts, its name, and a shell command that converts it."""

import codecs
import re
import shlex
from pathlib import Path

from refknn.inputs.errors import InvalidValue


def _python(imports: str, code: str, suffix: str) -> str:
    # File names go in as arguments, so that no name can become code.
    program = f"import sys, {imports}; _, old, new = sys.argv; {code}"
    return f"python -c '{program}' OLD NEW{suffix}"


def _pandas(call: str) -> str:
    """The command for a data frame, in which one column may hold whole vectors."""
    spread = 'pd.DataFrame(t[c].tolist()).rename(columns=lambda j: f"{c}{j or str()}")'
    code = f"t = pd.{call}; pd.concat([{spread} for c in t], axis=1).to_csv(new, index=False)"
    return _python("pandas as pd", code, ".csv")


def _libsvm(save: str, suffix: str) -> str:
    code = f"X, y = d.load_svmlight_file(old); numpy.{save}"
    return _python("numpy, sklearn.datasets as d", code, suffix)


_ARRAYS = '[numpy.save(f"{new}-{k}.npy", v) for k, v in h5py.File(old).items()]'
_BRACKETS = r'print(*re.findall(r"\[([^][]*)\]", " ".join(open(old).read().split())), sep="\n"'
_MATRIX = "numpy.save(new, scipy.sparse.coo_array(scipy.io.mmread(old)).toarray())"
_TO_TEXT = _python("refknn", "refknn.write_vectors(new, refknn.read_vectors(old))", ".csv")
_LIBSVM = (
    rb"(?:#.*\n|[-+\d.]+ *\r?\n)*+[-+\d.,e]+(?: +(?:qid|\d+):[-+\d.eE]+)+ *(?:#.*)?\r?(?:\n|$)"
)

_FORMATS = [
    (rb"\x89HDF", "HDF5", _python("h5py, numpy", _ARRAYS, "")),
    (rb"PAR1[\0-\x1f]", "Parquet", _pandas("read_parquet(old)")),
    (rb"ARROW1\0", "Arrow", _pandas("read_feather(old)")),
    (rb"(?s)PK\x03\x04.*xl/workbook", "an Excel workbook", _pandas("read_excel(old)")),
    (rb"PK\x03\x04", "a zip archive, as .npz is", "python -m zipfile -e OLD NEW"),
    (rb"\x1f\x8b", "compressed with gzip", "gzip -dc < OLD > NEW.*"),
    (rb"BZh\d1AY", "compressed with bzip2", "bzip2 -dc < OLD > NEW.*"),
    (rb"\xfd7zXZ", "compressed with xz", "xz -dc < OLD > NEW.*"),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc < OLD > NEW.*"),
    (rb"%%MatrixMarket", "Matrix Market", _python("numpy, scipy.io", _MATRIX, ".npy")),
    (
        rb'\s*\{\s*".*\}\r?\n\s*\{',
        "JSON Lines",
        _pandas("read_json(old, lines=True, precise_float=True)"),
    ),
    (rb'\s*(?:\[\s*)?\{\s*"', "JSON", _pandas("read_json(old, precise_float=True)")),
    (
        rb'(?s)\s*\[[\s\[]*[-+.\d"].*\][,\s]*$',
        "JSON, or other rows in brackets",
        _python("re", _BRACKETS + ', file=open(new, "w"))', ".csv"),
    ),
]
_AS_VECTORS = [(_LIBSVM, "libsvm text", _libsvm("save(new, X.toarray())", ".npy"))]
_AS_TABLE = [(_LIBSVM, "libsvm text", _libsvm("savetxt(new, numpy.c_[X.toarray(), y])", ".txt"))]


def refuse_other_formats(path: str, data: bytes, *, as_table: bool = False) -> None:
    """Refuse a file that starts with these bytes, if they show a format that is not read."""
    for signature, name, command in _FORMATS + (_AS_TABLE if as_table else _AS_VECTORS):
        if re.match(signature, data.removeprefix(codecs.BOM_UTF8)):
            raise _refusal(path, f"{name}, which refknn does not read", command)


def binary_table_refusal(path: str) -> InvalidValue:
    """The error for binary vectors where a table is needed."""
    return _refusal(path, "binary, and a table must be text", _TO_TEXT)


def _refusal(path: str, what: str, command: str) -> InvalidValue:
    # NEW is the name to write, without a suffix; NEW.* keeps the one that compression hid.
    old = Path(path).absolute() if path.startswith("-") else Path(path)
    new = old.with_name("converted-" + re.sub(r"\.(gz|bz2|xz|zst)$", "", old.name))
    names = {"OLD": old, "NEW.*": new, "NEW": new.with_suffix("")}
    line = re.sub(r"OLD|NEW(\.\*)?", lambda word: shlex.quote(str(names[word[0]])), command)
    return InvalidValue(f"{path} is {what}; convert it with\n  {line}")
