"""Applying a workbook's number formats where they carry data: in a code such as 02134, or a time of day."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import time, timedelta
from itertools import product
from typing import NamedTuple
from xml.etree import ElementTree

from wekabridge.tables.grid import Grid

# Reading every cell's format is slow, so it is skipped unless the workbook defines such a format.
_RELEVANT_FORMAT = re.compile(
    rb"""formatCode="(?:[^"#.]*0[^"#.]*0[^"#.]*|[^"yd]*[hm]\]?:[^"yd]*)"|numFmtId="(?:1[89]|2[01]|4[5-7])\""""
    rb"""|quotePrefix="(?:1|true)\"""",
    re.I,
)
_FORMAT_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^]]*\]|[_*].|(.)')
_ODS_TABLE, _ODS_OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))


class DisplayedCell(NamedTuple):
    row: int
    column: int
    text: str | None
    """None if the stored value needs no formatting."""
    is_marked_as_text: bool = False


def apply_cell_formats(grid: Grid, data: bytes, sheet: str) -> Grid:
    """Return `grid`, which begins at the sheet's first row and first non-empty column, with formatted cells."""
    displayed: list[DisplayedCell] = []
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/styles.xml" in archive.namelist() and _RELEVANT_FORMAT.search(archive.read("xl/styles.xml")):
                displayed = list(_read_xlsx_cells(data, sheet))
            elif "content.xml" in archive.namelist():
                displayed = list(_read_ods_cells(archive.read("content.xml"), sheet))
    first_column = min((cell.column for cell in displayed), default=0)
    by_index = {cell.row * int(grid.row_lengths[0]) + cell.column - first_column: cell for cell in displayed}
    grid.is_quoted[[index for index, cell in by_index.items() if cell.is_marked_as_text]] = True
    texts = {index: cell.text for index, cell in by_index.items() if cell.text}
    return grid._replace(cells=grid.cells.scatter(list(texts), list(texts.values()))) if texts else grid


def _read_xlsx_cells(data: bytes, sheet: str) -> Iterator[DisplayedCell]:
    """Yield the first cell of each row, and every cell whose format carries data."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about parts of the workbook that are not needed
        worksheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[sheet]
        worksheet.reset_dimensions()
        for row in worksheet.iter_rows():
            for index, cell in enumerate(cell for cell in row if cell.value is not None):
                text = None
                if isinstance(cell.value, time | timedelta) and not _has_date_fields(cell.number_format):
                    text = _format_time(cell.value, cell.number_format.lower())
                elif cell.data_type == "n" and cell.value >= 0 and cell.value == int(cell.value):
                    text = _format_code(int(cell.value), cell.number_format)
                is_marked = cell.data_type == "s" and bool(cell.style_array.quotePrefix)
                if text or is_marked or index == 0:
                    yield DisplayedCell(cell.row - 1, cell.column - 1, text, is_marked)


def _has_date_fields(pattern: str) -> bool:
    return any(match[3] in ("y", "d") for match in _FORMAT_TOKEN.finditer(pattern.lower()))


def _format_code(number: int, pattern: str) -> str | None:
    """Format `number` with a `pattern` such as 00000 or 000-00-0000. Return None for any other pattern."""
    tokens = [match for match in _FORMAT_TOKEN.finditer(pattern.partition(";")[0]) if match.lastindex]
    symbols = "".join(match[3] or "" for match in tokens)
    if (digit_count := symbols.count("0")) < 2 or re.search("[#.,%?Ee/]", symbols):
        return None
    text = str(number).zfill(digit_count)
    digits = [text[: 1 - digit_count], *text[1 - digit_count :]]  # The first 0 takes any excess digits.
    return "".join(digits.pop(0) if match[3] == "0" else match[match.lastindex or 0] for match in tokens)


def _format_time(value: time | timedelta, pattern: str) -> str:
    """Format `value` with `pattern`, adding seconds if they would be lost."""
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    minutes, milliseconds = divmod(round(value.total_seconds() * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    seconds = f":{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".") if milliseconds or "s" in pattern else ""
    meridiem = ""
    if "am/pm" in pattern:
        hours, meridiem = (hours - 1) % 12 + 1, " PM" if hours >= 12 else " AM"
    if "h" not in pattern and seconds:
        return f"{60 * hours + minutes:02}{seconds}"
    return f"{hours:0{2 if 'hh' in pattern else 1}}:{minutes:02}{seconds}{meridiem}"


def _read_ods_cells(content: bytes, sheet: str) -> Iterator[DisplayedCell]:
    """Yield the non-empty cells, with the displayed text that OpenDocument stores for a code or a time."""
    tables = ElementTree.fromstring(content).iter(f"{_ODS_TABLE}table")
    table = next(table for table in tables if table.get(f"{_ODS_TABLE}name") == sheet)
    rows = range(0)
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        rows, columns = range(rows.stop, rows.stop + int(row.get(f"{_ODS_TABLE}number-rows-repeated", 1))), range(0)
        for cell in row:
            columns = range(columns.stop, columns.stop + int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)))
            kind, text = cell.get(f"{_ODS_OFFICE}value-type"), "".join(cell.itertext()).strip()
            if kind == "time" or (kind == "float" and re.fullmatch(r"0[0-9][-0-9 ]*", text)):
                yield from (DisplayedCell(*position, text) for position in product(rows, columns))
            elif kind:
                yield DisplayedCell(rows.start, columns.start, None)
