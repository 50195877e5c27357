"""Writing a table in the format that its extension names."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wekabridge.tables.formats import DELIMITED_SUFFIXES, JSON_LINES_SUFFIXES, WRITABLE_SUFFIXES, validate_output_format
from wekabridge.tables.options import parse_delimiter
from wekabridge.utils.csv_cells import format_csv_cell
from wekabridge.utils.encoding import parse_encoding
from wekabridge.utils.errors import InputError, ParameterError, format_option
from wekabridge.utils.files import PathLike, write_atomically
from wekabridge.utils.forking import check_polars_usable
from wekabridge.utils.messages import log_note

if TYPE_CHECKING:
    import polars as pl

    from wekabridge.arff import Table

_NEVER_QUOTED = r"^-?[0-9]+(\.[0-9]+)?$|^\w[\w .:-]{2,}\w$"
_EMPTY_ROW = "?"  # A row of empty cells would not be read back.


@dataclass(frozen=True)
class CsvStyle:
    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    bare: bool = False

    @classmethod
    def from_options(
        cls,
        path: PathLike,
        delimiter: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        bare: bool = False,
    ) -> "CsvStyle":
        default = "\t" if Path(path).suffix.lower() == ".tsv" else ";" if decimal == "," else ","
        style = cls(parse_delimiter(delimiter) if delimiter else default, decimal or ".", encoding or "utf-8", bare)
        if style.decimal == style.delimiter:
            raise ParameterError(
                f"{format_option('decimal')} must differ from {format_option('delimiter')}.", parameter="decimal"
            )
        return style

    def quote_cells(self, texts: Any) -> Any:
        """Apply `format_csv_cell` to a list, or to those texts of a Polars series that may need quoting."""
        if isinstance(texts, list):
            return [format_csv_cell(text, self.delimiter, self.bare) for text in texts]
        is_plain = texts.str.contains(_NEVER_QUOTED) & ~texts.str.contains(self.delimiter, literal=True)
        special = texts.filter(~is_plain).unique().to_list()
        return texts.replace(special, self.quote_cells(special)) if special else texts


def write_table(path: PathLike, data: "pl.DataFrame | Table", bare: bool = False) -> None:
    """Write `data` with exact numbers and literal text. With `bare`, CSV has no apostrophe before a formula."""
    import polars as pl

    from wekabridge.tables.workbooks import serialize_workbook

    check_polars_usable()
    validate_output_format(path, WRITABLE_SUFFIXES)
    validate_bare(path, bare)
    suffix, style = Path(path).suffix.lower(), CsvStyle.from_options(path, bare=bare)
    if suffix in DELIMITED_SUFFIXES and not isinstance(data, pl.DataFrame):
        return write_csv_batches(path, iter([data]), style)
    frame = data if isinstance(data, pl.DataFrame) else to_plain_frame(data)
    if suffix not in (".parquet", *JSON_LINES_SUFFIXES):
        _reject_nested_columns([name for name, dtype in frame.schema.items() if dtype.is_nested()], suffix)
    if suffix in DELIMITED_SUFFIXES:
        return _write_csv(path, frame.columns, [_format_frame(frame, style)], style)
    # Polars is given no file, since it reports a full disk as its own exception type.
    buffer = io.BytesIO()
    if suffix == ".xlsx":
        buffer.write(serialize_workbook(frame, Path(path)))
    elif suffix == ".parquet":
        frame.write_parquet(buffer)
    else:
        # JSON has no infinity, and Polars would write null.
        infinite = {series.name for series in frame if series.dtype.is_float() and series.alias("").is_infinite().any()}
        texts = {series.name: series.cast(pl.String) if series.name in infinite else series for series in frame}
        pl.DataFrame(texts).write_ndjson(buffer)
    with write_atomically(path) as temp_path:
        temp_path.write_bytes(buffer.getbuffer())


def validate_bare(path: PathLike, bare: bool) -> None:
    if bare and Path(path).suffix.lower() not in DELIMITED_SUFFIXES:
        raise ParameterError(
            f"{format_option('bare')} applies only to a .csv or .tsv output. Remove it.", parameter="bare"
        )


def _reject_nested_columns(names: list[str], suffix: str) -> None:
    if names:
        raise InputError(f"{names[0]!r} holds tables or lists, which {suffix} cannot. Write .jsonl or .parquet.")


def _format_frame(frame: "pl.DataFrame", style: CsvStyle) -> str:
    import polars as pl

    def format_column(cells: "pl.Series") -> "pl.Series":
        is_text = cells.dtype in (pl.String, pl.Enum, pl.Categorical)
        return style.quote_cells(cells.cast(pl.String)) if is_text else cells

    columns = pl.DataFrame({str(index): format_column(cells.alias("")) for index, cells in enumerate(frame)})
    if columns.width and all(cells.has_nulls() for cells in columns):
        first = pl.when(pl.all_horizontal(pl.all().is_null())).then(pl.lit(_EMPTY_ROW))
        columns = columns.with_columns(pl.coalesce(pl.first().cast(pl.String), first))
    return columns.write_csv(include_header=False, separator=style.delimiter, quote_style="never")


def write_csv_batches(path: PathLike, batches: Iterator["Table"], style: CsvStyle) -> None:
    """Write a table that arrives as one or more tables with the same attributes. Weights become a last column."""
    from wekabridge.arff.dates import get_iso_format
    from wekabridge.arff.formatting import CellFormatter, FormatOptions, format_in_blocks

    first_batch = next(batches)
    relational_names = [attribute.name for attribute in first_batch.attributes if attribute.kind == "relational"]
    _reject_nested_columns(relational_names, Path(path).suffix)
    weight_names = _name_weight_column(first_batch)
    missing = "?" if style.delimiter == " " else ""  # A run of spaces is one delimiter.
    cell_style = FormatOptions(
        style.delimiter, missing, style.quote_cells, get_iso_format, decimal=style.decimal, keep_decimal_point=True
    )

    def format_table(table: "Table") -> Iterator[str]:
        table = _add_weight_column(table, weight_names)
        formatter, empty_line = CellFormatter(table, cell_style), style.delimiter * (len(table.attributes) - 1)

        def format_block(rows: slice) -> str:
            lines = formatter.format_lines(table.matrix[rows].toarray() if table.sparse else table.matrix[rows])
            return "".join([f"{_EMPTY_ROW}{line}\n" if line == empty_line else f"{line}\n" for line in lines])

        return format_in_blocks(format_block, len(table), len(table) * len(table.attributes))

    body = chain.from_iterable(map(format_table, chain([first_batch], batches)))
    _write_csv(path, [*first_batch.names, *weight_names], body, style)


class LateWeightsError(Exception):
    """A later batch has weights, but the header was written without a weight column."""


def _write_csv(path: PathLike, names: list[str], body: Iterable[str], style: CsvStyle) -> None:
    codec, errors = parse_encoding(style.encoding)
    encode = codecs.getincrementalencoder(codec)(errors).encode
    try:
        with write_atomically(path) as temp_path, temp_path.open("wb") as file:
            file.writelines(map(encode, chain([style.delimiter.join(style.quote_cells(names)) + "\n"], body)))
    except UnicodeEncodeError as error:
        raise ParameterError(
            f"{style.encoding} cannot encode {error.object[error.start : error.end][:20]!a}. "
            f"Name another {format_option('encoding')}, such as utf-8-sig for Excel.",
            parameter="encoding",
        ) from None


def _name_weight_column(table: "Table") -> list[str]:
    """Return the name of the column for `table`'s weights, or no name if they are all 1."""
    from wekabridge.arff.table import make_unique_name

    if (table.weights == 1).all():
        return []
    name = make_unique_name("weight", table.names)
    log_note(
        f"The rows' weights are in the column {name!r}. "
        f"{format_option('weight_column', name)} makes them weights again."
    )
    return [name]


def _add_weight_column(table: "Table", names: list[str]) -> "Table":
    from wekabridge.arff import as_table

    if not names and (table.weights != 1).any():
        raise LateWeightsError
    return table.merge_columns(as_table(table.weights, names=names)) if names else table


def to_plain_frame(table: "Table") -> "pl.DataFrame":
    """Return a frame with any weights as a column, and with 25 and 2024-03-01, not 25.0 and 2024-03-01T00:00:00.000."""
    import numpy as np
    import polars as pl

    from wekabridge.arff.encoders import MAX_EXACT_INTEGER

    table = _add_weight_column(table, _name_weight_column(table))
    numbers = np.nan_to_num(table.to_numpy())
    is_integer = ((numbers == np.rint(numbers)) & (np.abs(numbers) < MAX_EXACT_INTEGER)).all(axis=0)
    columns = table.to_polars().to_dict()
    for index, (name, series) in enumerate(columns.items()):
        if series.dtype == pl.Float64 and is_integer[index]:
            columns[name] = series.cast(pl.Int64)
        elif series.dtype == pl.Datetime("ms", None) and not (numbers[:, index] % 86_400_000).any():
            columns[name] = series.cast(pl.Date)
    return pl.DataFrame(columns)
