"""Tables and vector files: read as they were meant or refused, written whole or not at all."""

from refknn import migrations
from refknn.files.binary import BinaryFile, VectorFile
from refknn.files.columns import Table
from refknn.files.output import whole_file, write_spreadsheet, write_together
from refknn.files.tables import read_table
from refknn.files.vectors import TextFile, open_vectors, printing_errors, read_vectors
from refknn.files.writers import write_vectors

__all__ = [
    "BinaryFile",
    "Table",
    "TextFile",
    "VectorFile",
    "open_vectors",
    "printing_errors",
    "read_table",
    "read_vectors",
    "whole_file",
    "write_spreadsheet",
    "write_together",
    "write_vectors",
]

migrations.publish(__name__)
