"""From a file's bytes to its lines. A format that is not read is named instead."""

import codecs
import io
import re

from refknn.inputs.errors import InvalidValue, Message, Option

SAVE_AS_CSV = "save it as CSV, with one row for each point"
_LIBSVM = (
    rb"(?:#.*\n|[-+\d.]+ *\r?\n)*+[-+\d.,e]+(?: +(?:qid|\d+):[-+\d.eE]+)+ *(?:#.*)?\r?(?:\n|$)"
)
# Each format is known by how it starts.
_COMPRESSED = {"gzip": rb"\x1f\x8b", "bzip2": rb"BZh\d1AY", "xz": rb"\xfd7zXZ", "zstd": rb"\(\xb5/"}
_NOT_READ = {
    "HDF5": rb"\x89HDF",
    "Parquet": rb"PAR1[\0-\x1f]",
    "Arrow": rb"ARROW1\0",
    "an Excel workbook": rb"(?s)PK\x03\x04.*xl/workbook|\xd0\xcf\x11\xe0",
    "a zip archive, such as .npz": rb"PK\x03\x04",
    "a Python pickle": rb"\x80[\x02-\x05](?!\0)",
    "Matrix Market": rb"%%MatrixMarket",
    "JSON": rb'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"[^\n]*",',
    "JSON or another nested list": rb"\s*\[\s*\[\s*[-+.\d\"\[]",
    "libsvm text": _LIBSVM,
    "word2vec's binary format": rb"(?s)\d+ \d+\n\S+ .{0,999}[\0-\x08]",
}


def refuse_other_formats(path: str, data: bytes) -> None:
    """Refuse a file that starts with these bytes, if they show a format that is not read."""
    data = data.removeprefix(codecs.BOM_UTF8)
    for name, signature in _COMPRESSED.items():
        if re.match(signature, data):
            raise InvalidValue(f"{path} is compressed with {name}; decompress it first")
    for name, signature in _NOT_READ.items():
        if re.match(signature, data):
            raise InvalidValue(
                f"{path} is {name}, which refknn does not read; {SAVE_AS_CSV} "
                "(vectors without labels can also be saved as .npy)"
            )


def text_lines(path: str, data: bytes, encoding: str | None) -> list[str]:
    """The lines of a text file, which is UTF-8 unless its encoding is named."""
    refuse_other_formats(path, data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8").read()
        if "\0" not in text:
            return text.removeprefix("\ufeff").removesuffix("\n").split("\n")
        offset, fault = data.index(0), "there is a zero byte"
    except LookupError:
        raise InvalidValue.of("encoding", encoding, "Python has no such text encoding") from None
    except UnicodeDecodeError as error:
        offset, fault = error.start, f"byte {data[error.start]:#04x} is not {encoding or 'utf-8'}"
    if encoding:
        advice = Message("name another ", Option("encoding"))
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        advice = Message("the file starts as UTF-16 does, so pass ", Option("encoding", "utf-16"))
    elif re.search(rb"[\0-\x08]", data):
        binary = "binary vectors are known by a suffix such as .npy, .fvecs or .ibin, so rename "
        advice = Message(binary, "the file or, if it is text, name its ", Option("encoding"))
    else:
        advice = Message("name the file's encoding, such as ", Option("encoding", "cp1252"))
    line = data.count(b"\n", 0, offset) + 1
    raise InvalidValue(f"{path}, line {line}: {fault}; ", advice)
