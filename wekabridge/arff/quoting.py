"""Quote and unquote ARFF values, and define the value syntax that is parsed without WEKA."""

import re
from typing import Any

_NAMED_ESCAPES = {"'": "\\'", "%": "\\%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {escape: character for character, escape in _NAMED_ESCAPES.items()} | {'\\"': '"'}
# The backslash comes first, so that the backslashes of other escapes are not escaped again.
_ESCAPES = {"\\": "\\\\"} | {chr(code): f"\\{code:03o}" for code in range(32)} | _NAMED_ESCAPES
_OCTAL_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")

# Only the escapes that WEKA and liac-arff interpret identically.
_ESCAPE_PATTERN = r"""\\(?:[\\'"%nrt]|[0-3][0-7]{2})"""
QUOTED_PATTERN = rf"""'(?:[^'\\\n]++|{_ESCAPE_PATTERN})*+'|"(?:[^"\\\n]++|{_ESCAPE_PATTERN})*+\""""
VALUE_PATTERN = rf"""(?:[^\s\x00-\x1f,'"%{{}}]++|{QUOTED_PATTERN})"""
_is_value = re.compile(VALUE_PATTERN).fullmatch
_NEEDS_QUOTES_PATTERN = r"""[\s\x00-\x1f,'"%{}\\\ufeff]|^\??$"""
_needs_quotes = re.compile(_NEEDS_QUOTES_PATTERN).search


class UnsupportedSyntaxError(ValueError):
    """The input is malformed, or valid but unsupported by the Python parsers. WEKA's loader determines which."""


def quote_value(text: str) -> str:
    if not _needs_quotes(text):
        return text
    for character in _ESCAPES:
        if character in text:
            text = text.replace(character, _ESCAPES[character])
    return f"'{text}'"


def quote_values(texts: Any) -> Any:
    """Apply `quote_value` to each element of a list or a Polars series."""
    if isinstance(texts, list):
        return list(map(quote_value, texts))
    if not (needs_quotes := texts.str.contains(_NEEDS_QUOTES_PATTERN)).any():
        return texts
    return ("'" + texts.str.replace_many(_ESCAPES) + "'").zip_with(needs_quotes, texts)


def unquote_value(value: str) -> str:
    """Remove the quotes and escapes from a `value` that matches VALUE_PATTERN."""
    if value[0] not in "'\"":
        return value
    return "\\".join(map(_unescape_text, value[1:-1].split("\\\\"))) if "\\" in value else value[1:-1]


def _unescape_text(text: str) -> str:
    for escape, character in _UNESCAPES.items():
        text = text.replace(escape, character)
    return _OCTAL_ESCAPE.sub(lambda match: chr(int(match[1], 8)), text) if "\\" in text else text


def parse_cell(cell: str) -> str | None:
    """Return the unquoted value of the text between two commas, or None for a missing value."""
    if not _is_value(value := cell.strip(" \t")):
        raise UnsupportedSyntaxError(value)
    return None if value == "?" else unquote_value(value)
