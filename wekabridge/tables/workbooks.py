"""Reading and writing spreadsheets."""

import io
import math
import re
import zipfile
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wekabridge.tables.cell_formats import apply_cell_formats
from wekabridge.tables.grid import Grid, set_null
from wekabridge.tables.names import format_quoted_list
from wekabridge.utils.csv_cells import MISSING_MARKERS
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    ResourceError,
    build_question,
    format_option,
)
from wekabridge.utils.messages import emit_warning

MAX_UNPACKED_SIZE = 4 << 30
_MAX_NOTE_ROWS = 10
_INVALID_DATE = "\0invalid date"  # A placeholder until cell formats are applied: the cell may be a duration.
_MAX_ROWS, _MAX_COLUMNS, _MAX_TEXT_LENGTH = 1_048_575, 16_384, 32_767
_MAX_SPARSE_CELLS = 26 * (_MAX_ROWS + 1)
_VALUE_CELL = rb'c r="%s"[^>/]*>'
_has_formula_without_result = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>').search
# The record in which .xls stores a number format, with a format such as 00000 or 000-00-0000.
_has_xls_code_format = re.compile(rb"\x1e\x04.\x00...\x00[\x00\x01](?:0\x00?){2}", re.S).search


def read_workbook(data: bytes, sheet: str | int | None) -> Grid:
    import fastexcel

    try:
        if data.startswith(b"PK"):
            _validate_archive(data)
        elif _has_xls_code_format(data):
            raise InputError("it shows numbers with leading zeros, which would be lost. Save it as .xlsx or CSV.")
        workbook = fastexcel.read_excel(data)
        columns = _read_columns(
            workbook, name := _choose_sheet(workbook, sheet), has_cell_formats=data.startswith(b"PK")
        )
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InputError(
            "this is not a workbook, or it is damaged or has a password. Save it again as .xlsx or CSV."
        ) from None
    if not columns or columns[0].is_empty():
        raise InputError("the file holds no table.")
    row_major_order = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel()
    cells = pl.concat(columns, rechunk=True).gather(row_major_order)
    grid = apply_cell_formats(Grid.from_cells(cells, len(columns)), data, name)
    if (index := grid.cells.index_of(_INVALID_DATE)) is not None:
        line = index // len(columns) + 1
        raise InputError(
            f"row {line:,} has a date cell before 1900 or on the nonexistent 1900-02-29. "
            "Spreadsheet programs disagree on such dates by one day. Store it as text, or save the sheet as CSV.",
            line=line,
        )
    if grid.cells.str.contains("\0", literal=True).any():  # fastexcel misreads some Excel 95 files.
        raise InputError("its text cannot be decoded, as in some Excel 95 files. Save it again as .xlsx or CSV.")
    cells = grid.cells.str.strip_chars().zip_with(pl.Series(~grid.is_quoted), grid.cells)
    return grid._replace(cells=set_null(cells, cells == ""))


def _validate_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_SIZE:
            raise ResourceError(f"it unpacks to over {MAX_UNPACKED_SIZE >> 30} GiB. Save it as CSV.")
        has_missing_results = False
        for xml in (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")):
            has_missing_results |= bool(b"</f>" in xml and _has_formula_without_result(xml))
            # fastexcel allocates the rectangle that spans all values. Up to column Z, that is always feasible.
            if columns := set(re.findall(_VALUE_CELL % rb"([A-Z]{2,3})[0-9]+", xml)):
                row_count = max(map(int, re.findall(_VALUE_CELL % rb"[A-Z]+([0-9]+)", xml)))
                last_column = max(columns, key=lambda letters: (len(letters), letters))
                column_count = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last_column)))
                if row_count * column_count > max(_MAX_SPARSE_CELLS, len(xml)):
                    raise ResourceError(
                        f"a sheet's values extend to column {last_column.decode()} and row {row_count:,}, but nearly "
                        "all its cells are empty. Delete the values outside the table."
                    )
    if has_missing_results:
        hint = "Open it in a spreadsheet program, and save it."
        emit_warning(
            f"Some formulas in the workbook were never calculated, so their cells are missing. {hint}", LeftOutWarning
        )


def _choose_sheet(workbook: Any, selection: str | int | None) -> str:
    names = workbook.sheet_names
    if selection is None:
        if len(names) > 1:
            sheets = [workbook.load_sheet(name, header_row=None, n_rows=1, dtypes="string") for name in names]
            sheets = [sheet for sheet in sheets if sheet.total_height and sheet.visible == "visible"] or sheets[:1]
            tables = [sheet for sheet in sheets if sheet.width > 1 or sheet.total_height > _MAX_NOTE_ROWS]
            names = [sheet.name for sheet in tables or sheets]
            if len(tables) == 1 < len(sheets):
                cause = f"Only the sheet {names[0]!r} is read, since the others hold just a few notes."
                emit_warning(f"{cause} {format_option('sheet')} chooses another.", LeftOutWarning)
        if len(names) == 1:
            return names[0]
        raise build_question(
            "several sheets hold data.", {format_option("sheet", name): "for that one" for name in names[:10]}
        )
    lookup = {str(position): name for position, name in enumerate(names, 1)}
    lookup |= {name.strip().casefold(): name for name in names}
    if (key := str(selection).strip().casefold()) not in lookup:
        message = f"there is no sheet {selection!r}. The sheets are: {format_quoted_list(names, 30)}."
        raise ParameterError(message, parameter="sheet")
    return lookup[key]


def _read_columns(workbook: Any, sheet: str, has_cell_formats: bool) -> list[pl.Series]:
    """Return the cells as text. fastexcel's text is lossy for numbers and dates, so those are read a second time."""

    def load_frame(dtype: str) -> pl.DataFrame:
        return workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

    texts = load_frame("string")
    columns, numbers = texts.get_columns(), texts.select(pl.all().cast(pl.Float64, strict=False))
    if any(column.count() for column in numbers):
        columns = [
            exact.cast(pl.String).zip_with((exact != rounded).fill_null(False), text)
            for text, rounded, exact in zip(columns, numbers, load_frame("float"), strict=True)
        ]
    if columns and pl.concat(columns).str.contains(r"^(?:-?[01]?[0-8]\d\d|190[04])-\d\d-\d\d ").any():
        columns = [
            _correct_dates(*pair, has_cell_formats) for pair in zip(columns, load_frame("duration"), strict=True)
        ]
    return columns


def _correct_dates(texts: pl.Series, since_epoch: pl.Series, has_cell_formats: bool) -> pl.Series:
    """Correct times of day, and mark invalid dates. `since_epoch` is null for text cells, which stay unchanged."""
    serials = since_epoch.dt.total_days(fractional=True)
    # A serial below 1 is a time of day. In the 1904 date system it is also a date, so the cell's format decides.
    is_time = texts.str.starts_with("1899-12-31") | (not has_cell_formats and bool((serials < 1).all()))
    is_time &= serials.is_between(0, 1, closed="left")
    is_invalid = (texts < "1900-03") & ((serials < 0) | (serials.floor() == 60))
    texts = texts.str.replace(r"^\S+ (\d\d:\d\d)(?::00$)?", "$1").zip_with(is_time.fill_null(False), texts)
    return texts.set(is_invalid.fill_null(False), _INVALID_DATE)


class _FullPrecisionFloat(float):
    """XlsxWriter formats numbers to 16 digits, and a float needs up to 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).upper()


def _validate_single_sheet(path: Path) -> None:
    import fastexcel

    with suppress(fastexcel.FastExcelError, OSError):
        if len(names := fastexcel.read_excel(path.read_bytes()).sheet_names) > 1:
            raise ParameterError(
                f"{path} has the sheets {format_quoted_list(names)}, which would be lost. Name another file."
            )


def serialize_workbook(frame: pl.DataFrame, target: Path) -> bytes:
    """Return the bytes of a workbook that holds `frame` and may replace `target`."""
    import xlsxwriter

    if frame.height > _MAX_ROWS or frame.width > _MAX_COLUMNS:
        raise ResourceError(
            f"A sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and the table is {frame.height:,} by "
            f"{frame.width:,}. Write CSV or Parquet."
        )
    _validate_single_sheet(target)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        styles = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
        formats = {kind: workbook.add_format({"num_format": style}) for kind, style in styles.items()}
        marked_as_text = workbook.add_format({"quote_prefix": True})
        for row in frame.select(pl.all_horizontal(pl.all().is_null()).arg_true()).to_series():
            sheet.write_string(row + 1, 0, "?")  # An empty row would not be read back.
        for column, series in enumerate(frame):
            if series.dtype.is_temporal():
                sheet.set_column(column, column, 20)
            for row, value in enumerate([series.name, *series.to_list()]):
                if value is None or value != value:
                    continue
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, int | float) and math.isfinite(value) and float(value) == value:
                    sheet.write_number(row, column, _FullPrecisionFloat(value))
                elif isinstance(value, date) and value.year > 1900 and not getattr(value, "tzinfo", None):
                    sheet.write_datetime(row, column, value, formats[type(value)])
                elif len(text := str(value)) > _MAX_TEXT_LENGTH:
                    raise ResourceError(
                        f"Row {row:,} of {series.name!r} is longer than a cell's {_MAX_TEXT_LENGTH:,} characters. "
                        "Write CSV or Parquet."
                    )
                elif text.startswith("<r>") and text.endswith("</r>"):
                    # XlsxWriter would treat this as rich-text markup, and not escape it.
                    sheet.write_rich_string(row, column, text[0], text[1], text[2:])
                else:
                    is_marked = text in MISSING_MARKERS or text != text.strip()
                    # `write` would create formulas and links.
                    sheet.write_string(row, column, text, marked_as_text if is_marked else None)
    return buffer.getvalue()
