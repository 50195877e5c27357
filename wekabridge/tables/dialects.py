"""Detecting a text file's delimiter and quoting, and validating its quotes, which pyarrow does not."""

import re
from collections import Counter
from typing import NamedTuple

import polars as pl

from wekabridge.tables.numerals import is_number
from wekabridge.tables.options import parse_delimiter
from wekabridge.utils.errors import build_question, format_option

_SAMPLE_LINE_COUNT = 200
_QUOTED_FIELD = re.compile(
    r"""(?<![^\n\t;,| ])(?:"(?:[^"]++|"")*+(?:"|\Z)|'(?:[^'\\\n]++|\\.)*+')(?= *[\r\n\t;,|]| |\Z)"""
)
# The quotation mark, and the pattern of a quoted field's content.
_QUOTINGS = {
    "double": ('"', '(?:[^"]|"")*'),
    "single": ("'", r"(?:[^'\\]|\\(?s:.)|'')*"),
    "backslash": ('"', r'(?:[^"\\]|\\(?s:.))*'),
    "none": ("", ""),
}


class Dialect(NamedTuple):
    delimiter: str
    """One ASCII character. A space stands for any run of spaces and tabs."""
    quote: str

    @property
    def mark(self) -> str:
        return _QUOTINGS[self.quote][0]

    @property
    def content_pattern(self) -> str:
        return _QUOTINGS[self.quote][1]

    @property
    def terminators(self) -> str:
        """The characters that end a field, for use in a character class."""
        return (r" \t" if self.delimiter == " " else rf"\x{ord(self.delimiter):02x}") + r"\r\n"

    def has_quoted_field(self, text: str) -> bool:
        return (
            bool(self.mark)
            and self.mark in text
            and contains_pattern(text, rf"(?:\A|[{self.terminators}]) *{self.mark}")
        )

    def find_remainder(self, text: str) -> tuple[str, bool]:
        """Return what follows the well-formed rows of `text`, and whether more text could complete it."""
        if not self.mark or self.mark not in text:
            return "", True
        mark, terminators, open_field = self.mark, self.terminators, self.mark + self.content_pattern
        field = f" *(?:{open_field}{mark} *|[^ {mark}{terminators}][^{terminators}]*)?"
        remainder = pl.Series([text]).str.replace(rf"\A(?:(?:{field}[{terminators}])*{field}\n)?", "").item()
        return remainder, not remainder or contains_pattern(
            remainder, rf"\A(?:{field}[{terminators}])* *{open_field}\z"
        )

    def has_equal_widths(self, text: str) -> bool:
        """Return whether all lines have the same number of delimiters, if quotes are ignored."""
        return len({line.count(self.delimiter) for line in text.split("\n") if line.strip()}) == 1


def contains_pattern(text: str, pattern: str) -> bool:
    """Search with Polars's regex engine, which scans megabytes far faster than `re`."""
    return pl.Series([text]).str.contains(pattern).item()


def replace_all(text: str, pattern: str, replacement: str) -> str:
    return pl.Series([text]).str.replace_all(pattern, replacement).item()


def get_sample_lines(text: str) -> list[str]:
    """Return the first non-empty lines, with each quoted field emptied."""
    text = "\n".join(
        text.split("\n", 10 * _SAMPLE_LINE_COUNT)[: 10 * _SAMPLE_LINE_COUNT]
    )  # A row may have several lines.
    return [line for line in _QUOTED_FIELD.sub('""', text).split("\n")[:_SAMPLE_LINE_COUNT] if line.strip("\r")]


def split_line(line: str, delimiter: str) -> list[str]:
    return line.split(None if delimiter == " " else delimiter)


def detect_delimiter(lines: list[str], default: str) -> str:
    def count_consistent_lines(delimiter: str) -> int:
        count = max(Counter(filter(None, (line.count(delimiter) for line in lines))).values(), default=0)
        # Another delimiter must occur in most lines, or it is only punctuation in a column of text.
        return count if delimiter == default or 2 * count >= len(lines) else 0

    # The comma has the lowest priority in a tie, because it also occurs in numbers and in prose.
    delimiter = max("\t;,|", key=count_consistent_lines)
    if 2 * (count := count_consistent_lines(delimiter)) >= len(lines):
        return delimiter
    lines = [line for line in lines if not line.startswith("#")]
    for name in ("space", "::", ":", "~", "^", "\x01") if len(lines) > 1 else ():
        first, *rows = (split_line(line, parse_delimiter(name)) for line in lines)
        width = Counter(map(len, rows)).most_common(1)[0][0]
        regular_rows = [row for row in rows if len(row) == width]
        # R omits the first column's name.
        if len(first) > 1 and len(first) in (width, width - 1) and len(regular_rows) >= 0.9 * len(rows):
            columns = list(zip(*regular_rows, strict=True))
            numeric = [column for column in columns if all(map(is_number, column))]
            has_fractions = any("." in "".join(cells) for cells in numeric)
            if name == "space" and len(numeric) >= max(2, width - 1) and has_fractions:
                return " "
            if numeric or all(set(column) == {'""'} for column in columns):
                answers = {
                    format_option("delimiter", name): f"for {width:,} cells",
                    format_option("delimiter", "tab"): "for one text",
                }
                raise build_question(f"each line may hold {width:,} cells or one text.", answers)
    return delimiter if count else default


def detect_quote(text: str, delimiter: str, is_last: bool) -> str | None:
    """Return the quoting of `text`, or None if it has no quoted field."""

    def is_valid(dialect: Dialect) -> bool:
        remainder, is_open = dialect.find_remainder(text)
        return not remainder or (is_open and not is_last)

    double, single, backslash = (Dialect(delimiter, quote) for quote in ("double", "single", "backslash"))
    if (has_double := double.has_quoted_field(text)) and is_valid(double):
        return "double"
    if single.has_quoted_field(text) and is_valid(single):
        terminators = single.terminators
        unquoted = replace_all("\n" + text, f"([{terminators}]) *'{single.content_pattern}'", "${1}x")[1:]
        # WEKA quotes every text that has a space or a quotation mark. Otherwise the row lengths must require quoting.
        is_weka = not contains_pattern(unquoted, rf"""["']|[^\s{terminators}] +[^\s{terminators}]""")
        is_required = single.has_equal_widths(unquoted) and not single.has_equal_widths(text)
        if (is_weka or is_required) and unquoted.count("\n") == text.count("\n"):
            return "single"
    if has_double and is_valid(backslash):
        return "backslash"
    # Most programs write TSV without quoting, so a cell may begin with a quotation mark.
    return None if not has_double else "none" if delimiter == "\t" else "double"
