"""Reading and writing tables: CSV, TSV, workbooks, Parquet and JSON Lines. Polars is imported on first use."""

from wekabridge.tables.formats import TABLE_SUFFIXES
from wekabridge.tables.options import TableOptions
from wekabridge.tables.writing import write_table

__all__ = ["TABLE_SUFFIXES", "TableOptions", "write_table"]
