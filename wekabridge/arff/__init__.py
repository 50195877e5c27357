"""Read and write ARFF files with the same values as WEKA."""

from wekabridge.arff.columns import read_columns
from wekabridge.arff.reading import read_arff, read_attributes, read_header
from wekabridge.arff.sources import as_table
from wekabridge.arff.table import Attribute, Table
from wekabridge.arff.writing import write_arff, write_numeric_blocks

__all__ = [
    "Attribute",
    "Table",
    "as_table",
    "read_arff",
    "read_attributes",
    "read_columns",
    "read_header",
    "write_arff",
    "write_numeric_blocks",
]
