"""CSV quoting and escaping, so that no spreadsheet or reader interprets a string as a formula or a missing value."""

import re
from collections.abc import Iterable

from wekabridge.utils.files import PathLike, write_text

MISSING_MARKERS = ("?", "NA", "N/A", "NaN", "n/a", "nan", "#N/A")
# The prefix that makes a spreadsheet evaluate a cell, after any escaping apostrophes. A signed number is harmless.
_FORMULA_PREFIX = r"'*\s*(?:[=@\uff1d\uff20\uff0b\uff0d]|[-+]+[^-+]|[\t\r])"
_is_formula = re.compile(rf"(?![-+][0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?\Z){_FORMULA_PREFIX}").match
# Every common delimiter is quoted, so that no reader detects it as the delimiter of the file.
_needs_quotes = re.compile(r"""[",;|\t\r\n]|\A['#\s\ufeff]|\s\Z""").search


def format_csv_cell(value: object, delimiter: str = ",", bare: bool = False) -> str:
    """Quote `value` if necessary. Unless `bare` is set, escape a formula with a leading apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if not bare and _is_formula(value):
        value = "'" + value
    if _needs_quotes(value) or delimiter in value or value in MISSING_MARKERS:
        return '"' + value.replace('"', '""') + '"'
    return value


def unescape_csv_cell(cell: str) -> str:
    """Remove the apostrophe that `format_csv_cell` adds. `cell` must already be unquoted."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def format_csv(rows: Iterable[Iterable[object]]) -> str:
    return "".join((",".join(map(format_csv_cell, row)) or '""') + "\n" for row in rows)


def write_csv_rows(path: PathLike, rows: Iterable[Iterable[object]]) -> None:
    write_text(path, format_csv(rows))
