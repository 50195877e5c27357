"""Parsing columns of dates with Polars."""

import re

import polars as pl

from wekabridge.tables.grid import set_null
from wekabridge.tables.numerals import PLACEHOLDER
from wekabridge.tables.options import TableOptions

DEFAULT_FIRST_YEAR = 1969
ZONE = r"(?i):[0-9]{2}.*(z|utc|gmt|[-+][0-9:]+)\s*$"
SUBMILLISECOND = r":[0-9]{2}[.,][0-9]{3}0*[1-9]"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
DATE = rf"""(?ix)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s)?
    (?P<first>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?P<separator>[-/.\s])\s?
    (?P<second>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/.,\s]\s?
    (?P<third>[0-9]{{1,4}})
    (?:(?:t|,?\s+)(?P<time>[0-9]{{1,2}}:[0-9]{{2}})(?P<seconds>:[0-9]{{2}}(?:[.,][0-9]+)?)?
       \s?(?P<meridiem>[ap]m)?\s?(?:z|utc|gmt|(?P<offset>[-+][0-9]{{2}}(?::?[0-9]{{2}})?))?)?$"""
_ISO_DATE = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?)?$"
_SERIAL_DATE, _SERIAL_OF_1970 = r"^[0-9]{5}([.,][0-9]+)?$", 25_569

is_date = re.compile(DATE).match


def parse_dates(cells: pl.Series, order: str, options: TableOptions) -> pl.Series:
    """Return naive datetimes, in UTC for cells with a zone, and null for cells that are not dates.

    `order` applies only where neither a four-digit first field nor a month's name determines it.
    """
    cells = cells.str.strip_chars()
    cells = set_null(cells, cells.str.contains(PLACEHOLDER))
    if cells.str.contains(_ISO_DATE).all():
        cells = cells.str.replace(" ", "T", literal=True).str.replace("^.{10}$", "${0}T00:00:00")
        return cells.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="ms", strict=False)
    if cells.str.contains(_SERIAL_DATE).all():
        seconds = (cells.str.replace(",", ".").cast(pl.Float64) - _SERIAL_OF_1970) * 86_400
        return (seconds.round().cast(pl.Int64) * 1000).cast(pl.Datetime("ms"))
    distinct = cells.drop_nulls().unique()
    texts = distinct.str.to_lowercase().str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
    fields = texts.str.replace(r"\bsept\b", "sep").str.extract_groups(DATE).struct.unnest()
    formats = [f"%Y-{month}-%d {time} %#z" for month in ("%m", "%B") for time in ("%H:%M:%S%.f", "%I:%M:%S%.f%p")]
    parsed = (pl.first().str.to_datetime(format, time_unit="ms", strict=False) for format in formats)
    dates = fields.select(_reorder_fields(order, options)).select(pl.coalesce(parsed)).to_series()
    return cells.replace_strict(distinct, dates.dt.replace_time_zone(None), default=None)


def _reorder_fields(order: str, options: TableOptions) -> pl.Expr:
    """Format the groups of `DATE` with the year first, and with a time and an offset."""
    first, second, third, separator = map(pl.col, ("first", "second", "third", "separator"))
    # Dots always put the day first. With few digits or with spaces, the text is a version or a telephone number.
    is_dotted_date = (third.str.len_chars() == 4) | ((first + second + third).str.len_chars() == 6)
    is_possible = separator.is_in(["-", "/"]) | ((separator == ".") & is_dotted_date & (order == "dmy"))
    field_order = pl.coalesce(
        pl.when(first.str.contains("^[0-9]{4}")).then(pl.lit("ymd")),
        pl.when(first.str.contains("^[a-z]")).then(pl.lit("mdy")),
        pl.when(second.str.contains("^[a-z]")).then(pl.lit("ymd" if options.date_order == "ymd" else "dmy")),
        pl.when(is_possible | (options.date_order is not None)).then(pl.lit(order)),
    )
    year = pl.when(field_order == "ymd").then(first).when(field_order.is_not_null()).then(third)
    month = pl.when(field_order == "mdy").then(first).otherwise(second)
    day = pl.when(field_order == "ymd").then(third).when(field_order == "mdy").then(second).otherwise(first)
    first_year = options.first_year or DEFAULT_FIRST_YEAR
    expanded_year = (first_year + (year.cast(pl.Int32, strict=False) - first_year) % 100).cast(pl.String)
    full_year = pl.when(year.str.len_chars() == 2).then(expanded_year).when(year.str.len_chars() == 4).then(year)
    time = pl.col("time").fill_null("0:00") + pl.col("seconds").fill_null(":00").str.replace(",", ".")
    suffix = pl.col("meridiem").fill_null("") + " " + pl.col("offset").fill_null("+00")
    return pl.format("{}-{}-{} {}{}", full_year, month, day, time, suffix)
