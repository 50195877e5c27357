"""Convert, parse and format WEKA's timestamps: milliseconds since 1970, with Java's date patterns and calendar."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from wekabridge.java.date_patterns import has_zone, strip_literals
from wekabridge.utils.errors import InputError

ISO_DAYS = "yyyy-MM-dd"
ISO_SECONDS = "yyyy-MM-dd'T'HH:mm:ss"
ISO_MILLISECONDS = f"{ISO_SECONDS}.SSS"
ISO_ZONED = f"{ISO_MILLISECONDS}Z"

_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)
_GREGORIAN_REFORM = datetime(1582, 10, 15)
MIN_GREGORIAN_TIMESTAMP = (_GREGORIAN_REFORM - _EPOCH) // _MILLISECOND
_MAX_TIMESTAMP = (datetime.max - _EPOCH) // _MILLISECOND
_FIELD_DEFAULTS = {"yyyy": 1970, "MM": 1, "dd": 1, "HH": 0, "mm": 0, "ss": 0, "SSS": 0}


def _get_julian_offset(date: datetime) -> timedelta:
    """Return the difference between the calendars. Before the reform, Java uses the Julian one and Python does not."""
    year = date.year - (date.month <= 2)
    return timedelta(days=year // 100 - year // 400 - 2)


def to_milliseconds(date: datetime) -> int:
    if date >= _GREGORIAN_REFORM:
        return (date - _EPOCH) // _MILLISECOND
    if date >= datetime(1582, 10, 5):
        raise InputError(f"{date:%Y-%m-%d} does not exist in WEKA's calendar. Convert its column to strings.")
    return (date - _EPOCH + _get_julian_offset(date)) // _MILLISECOND


def to_datetime(milliseconds: float) -> datetime:
    elapsed = timedelta(0, 0, 0, milliseconds)
    if MIN_GREGORIAN_TIMESTAMP <= milliseconds <= _MAX_TIMESTAMP:
        return _EPOCH + elapsed
    for offset_days in range(-2, 11):
        shifted = elapsed - timedelta(days=offset_days)
        if (
            datetime.min - _EPOCH <= shifted < _GREGORIAN_REFORM - _EPOCH
            and _get_julian_offset(_EPOCH + shifted).days == offset_days
        ):
            return _EPOCH + shifted
    raise InputError(f"Python's calendar has no date for WEKA's timestamp {milliseconds:.0f} ms. Use to_numpy().")


class DateCodec:
    """Parser and formatter for a date pattern of fixed-width numeric fields. WEKA parses all other patterns."""

    def __init__(self, tokens: list[str]) -> None:
        self._is_iso = "".join(tokens).replace(" ", "'T'") in (ISO_DAYS, ISO_SECONDS, ISO_MILLISECONDS)
        literals = {"'T'": "T", "Z": "+0000"}
        placeholders = {field: f"{{{index}:0{len(field)}}}" for index, field in enumerate(_FIELD_DEFAULTS)}
        groups = {field: f"(?P<{field}>[0-9]{{{len(field)}}})" for field in _FIELD_DEFAULTS}
        directives = dict(zip(_FIELD_DEFAULTS, ("%Y", "%m", "%d", "%H", "%M", "%S", "%3f"), strict=True))
        tokens = [literals.get(token, token) for token in tokens]
        self._template = "".join(placeholders.get(token, token) for token in tokens)
        self._strftime_format = "".join(directives.get(token, token) for token in tokens)
        self._regex = re.compile("".join(groups.get(token) or re.escape(token) for token in tokens))

    def parse_date(self, text: str) -> int:
        if not (match := self._regex.fullmatch(text)):
            raise ValueError(text)
        if self._is_iso:
            return to_milliseconds(datetime.fromisoformat(text))
        year, month, day, hour, minute, second, millisecond = map(int, (_FIELD_DEFAULTS | match.groupdict()).values())
        return to_milliseconds(datetime(year, month, day, hour, minute, second, 1000 * millisecond))

    def format_date(self, milliseconds: float) -> str:
        date = to_datetime(milliseconds)
        return self._template.format(
            date.year, date.month, date.day, date.hour, date.minute, date.second, date.microsecond // 1000
        )

    def format_dates(self, milliseconds: np.ndarray) -> Any:
        """Return a Polars series of strings, or a list if any timestamp is outside the Gregorian range."""
        import polars as pl

        if not MIN_GREGORIAN_TIMESTAMP <= milliseconds.min() <= milliseconds.max() <= _MAX_TIMESTAMP:
            return list(map(self.format_date, milliseconds.tolist()))
        return pl.Series(milliseconds.astype(np.int64)).cast(pl.Datetime("ms")).dt.to_string(self._strftime_format)


@lru_cache(maxsize=64)
def get_codec(pattern: str) -> DateCodec | None:
    """Return the codec for a Java date `pattern`, or None if only WEKA supports the pattern."""
    tokens = re.findall(r"y+|M+|d+|H+|m+|s+|S+|'T'|.", pattern, re.S)
    fields = [token for token in tokens if token not in ("'T'", *"-/.:_ ")]
    is_supported = fields and len(set(fields)) == len(fields) and set(fields) <= {*_FIELD_DEFAULTS, "Z"}
    return DateCodec(tokens) if is_supported and "'T''T'" not in pattern else None


def get_iso_format(attribute: Any) -> str:
    """Return the ISO 8601 pattern with the same precision as the pattern of the date `attribute`."""
    if has_zone(attribute.date_format):
        return ISO_ZONED
    fields = set(strip_literals(attribute.date_format))
    return ISO_MILLISECONDS if "S" in fields else ISO_SECONDS if fields & set("HhKkmsa") else ISO_DAYS
