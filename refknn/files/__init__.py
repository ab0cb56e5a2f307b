"""Tables and vector files: read as they were meant or refused, written whole or not at all."""

from .binary import VectorFile
from .output import whole_file, write_spreadsheet
from .precision import printing_errors
from .tables import Table, read_table
from .vectors import open_vectors, read_vectors
from .writers import write_vectors

__all__ = [
    "Table",
    "VectorFile",
    "open_vectors",
    "printing_errors",
    "read_table",
    "read_vectors",
    "whole_file",
    "write_spreadsheet",
    "write_vectors",
]
