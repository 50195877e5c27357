"""Writing new columns, such as clusters or predictions, after the input columns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wekabridge.arff import Table, as_table, write_arff
from wekabridge.arff.table import make_unique_name
from wekabridge.datasets.source_table import SourceTable
from wekabridge.tables import write_table
from wekabridge.tables.formats import DELIMITED_SUFFIXES, has_arff_suffix
from wekabridge.tables.writing import CsvStyle, to_plain_frame, write_csv_batches
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import log_note

_SAMPLE_CELL_COUNT = 100


def write_annotated(
    out: PathLike,
    source: SourceTable,
    added: Table,
    ids: list[str] | None = None,
    labels: Sequence[str | None] | None = None,
) -> None:
    """Write every column of `source`, then `labels` unless `out` is ARFF, and then the columns of `added`."""
    if has_arff_suffix(out):
        write_arff(out, source.table.merge_columns(_rename_conflicts(added, source.table.names)))
        return
    cells = read_original_cells(source) if Path(out).suffix.lower() in DELIMITED_SUFFIXES else None
    rows = get_rows(source, ids) if cells is None else cells
    if labels:
        rows = rows.hstack([pl.Series(make_unique_name("label", rows.columns), labels, pl.String)])
    numeric = [attribute.name for attribute in source.table.attributes if attribute.kind == "numeric"]
    if cells is not None and any(_has_decimal_comma(cells[name], source.get_numbers(name)) for name in numeric):
        table = (
            as_table(rows)
            .merge_columns(source.table.select(numeric))
            .merge_columns(_rename_conflicts(added, rows.columns))
        )
        write_csv_batches(out, iter([table]), CsvStyle.from_options(out, decimal=","))
    else:
        write_table(out, append_columns(rows, added))


def get_rows(source: SourceTable, ids: list[str] | None) -> pl.DataFrame:
    """Return the input rows. `ids` replace term vectors and matrices, which are too wide to repeat."""
    if not source.has_term_columns:
        return to_plain_frame(source.table)
    return pl.DataFrame({"id": ids} if ids else {"row": range(1, len(source.table) + 1)})


def append_columns(rows: pl.DataFrame, added: Table) -> pl.DataFrame:
    return rows.hstack(_rename_conflicts(added, rows.columns).to_polars()).cast({pl.Enum: pl.String})


def _rename_conflicts(added: Table, used_names: list[str]) -> Table:
    if conflicts := sorted(set(used_names).intersection(added.names)):
        new_name = make_unique_name(conflicts[0], {*used_names, *added.names})
        log_note(f"The data already has a column {conflicts[0]!r}, so the new column is named {new_name!r}.")
    return added.reserve_names(*used_names) if conflicts else added


def read_original_cells(source: SourceTable) -> pl.DataFrame | None:
    """Return the cells of a delimited file as unparsed strings, or None for any other source."""
    if source.reader.format != "delimited" or source.has_term_columns:
        return None
    # A column that was renamed to make room for a new one has trailing underscores.
    original_names = set(source.reader.names)
    names = {name if name in original_names else name.rstrip("_"): name for name in source.table.names}
    return source.reader.read_strings(list(names)).rename(names)


def _has_decimal_comma(cells: pl.Series, numbers: np.ndarray) -> bool:
    """Whether a cell, such as 2,5 or 1.250, would parse as a different number with a decimal point."""
    rows = cells.str.contains("[.,]").arg_true().head(_SAMPLE_CELL_COUNT)
    parsed = cells[rows].str.replace_all(r"[^0-9.eE+-]", "").cast(pl.Float64, strict=False)
    return not np.allclose(parsed.to_numpy(), numbers[rows.to_numpy()])
