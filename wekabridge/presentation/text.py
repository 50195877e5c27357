"""Formatting of lists, paragraphs and user-supplied text."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def sanitize_line(text: str) -> str:
    """Replace line breaks with spaces, and other control characters and surrogates with U+FFFD."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def wrap_paragraph(text: str) -> str:
    """Wrap a paragraph for a terminal, without breaking hyphenated names such as ts-ss."""
    return textwrap.fill(sanitize_line(text), 100, break_on_hyphens=False, break_long_words=False)


def format_list(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def get_display_width(text: str) -> int:
    """Count terminal columns: 2 for an East Asian wide character, and 0 for a combining or format character."""
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in visible)


def truncate_middle(text: str, max_width: int) -> str:
    """Truncate to one line of `max_width` columns. Keep both ends, where similar names tend to differ."""
    truncated = text = sanitize_line(text)
    end_length = max_width // 2
    while get_display_width(truncated) > max_width:
        truncated, end_length = f"{text[:end_length]}…{text[-end_length:]}", end_length - 1
    return truncated
