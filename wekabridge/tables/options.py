"""Options for reading a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from wekabridge.utils.encoding import parse_encoding
from wekabridge.utils.errors import ParameterError, format_option, get_choice
from wekabridge.utils.options import Flag, OptionGroup

Columns = str | Sequence[str]
"""Columns by name, or by position as WEKA writes them, such as "1-3,last"."""

KINDS = ("numeric", "nominal", "string", "date")
TYPE_OPTIONS = (*KINDS, "missing", "decimal", "date_order", "first_year", "label_order")
"""The options that apply to data of any format."""
DATE_ORDERS = ("dmy", "mdy", "ymd")
LAST_LINE = 10**18
"""The line number that represents "last" in `skip_rows`."""


@dataclass(frozen=True)
class TableOptions(OptionGroup):
    r"""How to read a table. An option that is None is inferred from the file.

    Select a column by its name, in any letter case, or by its position from 1. Select several by a list, or by a
    range as in WEKA, such as "1-3,last".

    Args:
        encoding: The text's encoding, such as "cp1251". "utf-8:replace" substitutes U+FFFD for invalid bytes. The
            default is UTF-8, or the Unicode form that a byte-order mark names.
        delimiter: The cell separator: a character, "tab" or "space".
        sheet: A workbook's sheet, by name or by number from 1.
        header_row: The line of the column names, or 0 if there is none. The columns are then column1, column2 and
            so on.
        quote: The quoting: "double", "single", "backslash" or "none".
        missing: The texts that mean a missing value, such as "?,-99", or "none". By default they are `?`, `NA`,
            `N/A`, `NaN`, `n/a`, `nan` and `#N/A` without quotes.
        skip_rows: The lines that are not data, such as "2,7-9,last", or "none".
        decimal: The decimal mark: "." or ",".
        date_order: How to read a date such as 01/02/03: "dmy", "mdy" or "ymd".
        first_year: The earliest year that two digits can mean. By default they mean 1969 to 2034, and 35 to 68
            are ambiguous.
        numeric: The columns to read as numeric.
        nominal: The columns to read as nominal.
        string: The columns to read as strings.
        date: The columns to read as dates.
        label_order: The order of nominal labels: "sorted" (the default), or "appearance" as in WEKA's CSV loader.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("prices.csv").write_text("item;price\ntea;1,250\nrye;-99\n")
        >>> options = wb.TableOptions(decimal=",", missing="-99")
        >>> wb.convert("prices.csv", "prices.arff", options=options).column("price")
        [1.25, None]
    """

    encoding: Annotated[
        str | None, Flag("The file encoding, such as cp1251. utf-8:replace substitutes U+FFFD for invalid bytes.")
    ] = None
    delimiter: Annotated[str | None, Flag("The cell separator: a character, tab or space.  [default: detected]")] = None
    sheet: Annotated[str | int | None, Flag("A workbook's sheet, by name or by number from 1.")] = None
    header_row: Annotated[
        int | None, Flag("The line of the column names, or 0 if there is none.  [default: detected]", type=int)
    ] = None
    quote: Annotated[str | None, Flag("The quoting: double, single, backslash or none.  [default: detected]")] = None
    missing: Annotated[
        str | Sequence[str] | None,
        Flag("The missing-value markers, or none.  [default: ?,NA,N/A,NaN]", "TEXTS", list[str]),
    ] = None
    skip_rows: Annotated[
        str | Sequence[int] | None, Flag("The lines that are not data, such as 2,last, or none.", "LINES")
    ] = None
    decimal: Annotated[str | None, Flag("The decimal mark.  [default: detected]", ".|,")] = None
    date_order: Annotated[
        str | None, Flag("The field order of dates such as 01/02/03.  [default: detected]", "dmy|mdy|ymd")
    ] = None
    first_year: Annotated[int | None, Flag("The earliest year that a two-digit year maps to.", type=int)] = None
    numeric: Annotated[Columns | None, Flag("Read these columns as numeric.", "COLUMNS", list[str])] = None
    nominal: Annotated[Columns | None, Flag("Read these columns as nominal.", "COLUMNS", list[str])] = None
    string: Annotated[Columns | None, Flag("Read these columns as strings.", "COLUMNS", list[str])] = None
    date: Annotated[Columns | None, Flag("Read these columns as dates.", "COLUMNS", list[str])] = None
    label_order: Annotated[
        str | None,
        Flag("The order of nominal labels. WEKA's CSV loader uses appearance.  [default: sorted]", "sorted|appearance"),
    ] = None

    def __post_init__(self) -> None:
        choices = {"decimal": (".", ","), "date_order": DATE_ORDERS, "label_order": ("sorted", "appearance")}
        for name, values in choices.items():
            if (value := getattr(self, name)) not in (None, *values):
                message = f"{format_option(name)} must be {' or '.join(map(repr, values))}, not {value!r}."
                raise ParameterError(message, parameter=name)
        for name, (minimum, maximum) in {"header_row": (0, 100_000), "first_year": (1000, 9900)}.items():
            if (value := getattr(self, name)) is not None and value not in range(minimum, maximum + 1):
                message = f"{format_option(name)} must be an integer from {minimum} to {maximum}, not {value!r}."
                raise ParameterError(message, parameter=name)
        for name, parse in {"encoding": parse_encoding, "delimiter": parse_delimiter, "quote": parse_quote}.items():
            if (value := getattr(self, name)) is not None:
                parse(str(value))
        parse_line_ranges(self.skip_rows)


def parse_delimiter(text: str) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if not re.fullmatch(r"[ \t]|[^\w\s\"']+|\w", delimiter):
        raise ParameterError(
            f"{format_option('delimiter')} must be a character such as ';', tab or space, not {text!r}.",
            parameter="delimiter",
        )
    return delimiter


def parse_quote(text: str) -> str:
    names = {name: name for name in ("double", "single", "backslash", "none")}
    return get_choice("quote", {'"': "double", "'": "single", "": "none"}.get(text, text), names)


def parse_line_ranges(lines: str | Sequence[int] | None) -> list[range]:
    texts = str(lines).split(",") if isinstance(lines, str | int | None) else map(str, lines)
    spans = [parse_range(text, LAST_LINE) or range(0) for text in texts if text.strip().lower() != "none"]
    if not all(0 < span.start < span.stop for span in spans):
        raise ParameterError(
            f"{format_option('skip_rows')} must be lines such as 2,7-9,last, or none, not {lines!r}.",
            parameter="skip_rows",
        )
    return spans


def parse_range(text: str, last: int) -> range | None:
    """Return the numbers that "3", "2-5" or "first-last" denotes, or None for any other text."""
    if not (match := re.fullmatch(r"(first|last|[0-9]{1,18})(?: *- *(first|last|[0-9]{1,18}))?", text.strip().lower())):
        return None
    start, end = (int({"first": 1, "last": last}.get(bound, bound)) for bound in (match[1], match[2] or match[1]))
    return range(start, end + 1)
