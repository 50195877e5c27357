"""Splitting text into words.

There are two steps, so that the slow one runs once per distinct token, not once per occurrence. `normalise_text`
separates tokens at ASCII punctuation, and `split_token` splits a token into words by Unicode character categories.
"""

import re
import string
import unicodedata

_LETTERS = string.ascii_letters + "".join(filter(str.isalpha, map(chr, range(0xC0, 0x250))))
_URL_TAIL = r'[^\s<>"\u3000-\uffff]+'  # Chinese and Japanese text follows a URL without a space

# (marker, pattern, prefix characters). Each pattern matches a URL or e-mail address from its marker on, and its prefix
# is then stripped from the preceding text. A pattern for the whole address would be tried at every letter.
_ADDRESS_PATTERNS = (
    ("/", re.compile(rf"://{_URL_TAIL}"), string.ascii_letters),
    ("@", re.compile(r"@(?<=\w@)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"), _LETTERS + string.digits + "._%+-!:"),
    ("www.", re.compile(rf"www\.(?<!\wwww\.)\w{_URL_TAIL}"), ""),
)
_ASCII_TRANSLATION = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_INVISIBLE_CHARACTERS = "\u00ad\u2060\ufeff\u200d"  # soft hyphen and joiners, which occur inside words


class _UnicodeTranslation(dict[int, str]):
    """A lazily filled table for `str.translate` that keeps letters, digits and combining marks."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        is_accent = unicodedata.category(character) in ("Mn", "Mc") and not 0xFE00 <= code_point <= 0xFE0F
        self[code_point] = (
            character if character.isalnum() or is_accent else "" if character in _INVISIBLE_CHARACTERS else " "
        )
        return self[code_point]


_UNICODE_TRANSLATION = _UnicodeTranslation(
    {code_point: unicodedata.normalize("NFKC", chr(code_point)) for code_point in range(0xFB00, 0xFB07)}
)


def normalise_text(text: str, language: str = "english") -> bytes:
    """Return lower-case UTF-8 without URLs and e-mail addresses, with ASCII punctuation replaced by spaces."""
    if language == "turkish":  # I and İ are distinct letters, with a dotless and a dotted lower case
        text = text.replace("I\u0307", "i").replace("İ", "i").replace("I", "\u0131")
    text = text.lower()
    for marker, pattern, prefix_characters in _ADDRESS_PATTERNS:
        if marker in text:
            *leading_parts, last_part = pattern.split(text)
            text = " ".join([*[part.rstrip(prefix_characters) for part in leading_parts], last_part])
    return text.encode(errors="replace").translate(_ASCII_TRANSLATION)


def split_token(token: str) -> list[str]:
    words = unicodedata.normalize("NFC", token.translate(_UNICODE_TRANSLATION)).split()
    return [word for word in words if any(map(str.isalnum, word))]


def tokenize_text(text: str, language: str = "english") -> list[str]:
    """Return the lower-case runs of letters and digits in `text`, excluding URLs and e-mail addresses."""
    return split_token(normalise_text(text, language).decode())
