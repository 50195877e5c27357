"""Numbers with a decimal point or comma, and optional thousands separators."""

import re

import polars as pl

DECIMAL_MARKS = (".", ",")
CURRENCIES = "$€£¥₹"
PLACEHOLDER = (
    r"^(?i:|[?.\u2013\u2014]|--?|n/?a|n\.a\.|<na>|nan|null|none|\\N|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$"
)
"""A missing value among numbers and dates. Among labels, it may be a label."""
PLAIN_INTEGER = r"^-?(0|[1-9][0-9]{0,14})$"
PLAIN_NUMBER = PLAIN_INTEGER[:-1] + r"(\.[0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?$"
"""A number as a program writes it."""
_GROUP_SEPARATORS = " \u00a0\u202f'\u2019"


def build_number_pattern(mark: str) -> str:
    separators = ("," if mark == "." else ".") + _GROUP_SEPARATORS
    indian_grouping = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    integer = rf"([0-9]+|[1-9][0-9]{{0,2}}([{separators}][0-9]{{3}})+{indian_grouping})"
    return rf"^[-+\u2212]?(({integer}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


is_placeholder = re.compile(PLACEHOLDER).match
_match_number = re.compile("|".join(map(build_number_pattern, DECIMAL_MARKS))).match


def is_number(text: str) -> bool:
    """Accept either decimal mark, and a currency or percent sign."""
    return bool(_match_number(text.strip(CURRENCIES + "% \u00a0")))


def parse_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Return floats, with null for each cell that is not a number with the decimal mark `mark`."""
    if mark == "." and (numbers := cells.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
        return numbers.fill_nan(None)
    replacements = dict.fromkeys((*_GROUP_SEPARATORS, *DECIMAL_MARKS), "") | {mark: ".", "\u2212": "-"}
    is_valid = cells.str.contains(build_number_pattern(mark))
    return cells.str.replace_many(replacements).cast(pl.Float64, strict=False).set(~is_valid.fill_null(False), None)
