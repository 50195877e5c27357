"""Decoding documents, whose encoding can differ from file to file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from wekabridge.arff.lines import normalize_newlines
from wekabridge.utils.encoding import decode_text
from wekabridge.utils.errors import ChangedWarning, format_option
from wekabridge.utils.messages import emit_warning, format_count

WESTERN_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "latin-1")
_BINARY_SIGNATURE = re.compile(rb"%PDF-|PK\x03\x04|\x89PNG|\xff\xd8\xff|GIF8|\x1f\x8b|\xd0\xcf\x11|\{\\rtf")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


def detect_encoding(data: bytes, candidates: Sequence[str] | None = None) -> str:
    # chardet is slow on thousands of ASCII files, and takes UTF-8 with one damaged byte for a legacy encoding.
    text = data.decode(errors="replace")
    invalid_count, non_ascii_count = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    if b"\0" not in data and not text.startswith("\ufeff") and 3 * invalid_count <= non_ascii_count:
        return "utf-8"
    from chardet import EncodingEra, detect

    era = EncodingEra.ALL if candidates else EncodingEra.MODERN_WEB
    result = detect(data, encoding_era=era, include_encodings=candidates, max_bytes=len(data), prefer_superset=True)
    return (result["encoding"] or "latin-1").lower()  # None for text with many control characters


def decode_files(
    files: Iterable[tuple[str, bytes]], encoding: str | None, candidates: Sequence[str] | None, excluded: Counter[str]
) -> dict[str, str]:
    """Return the text of each file by name. Binary files are counted in `excluded`."""
    texts, uncertain = {}, {}
    for name, data in files:
        if not _BINARY_SIGNATURE.match(data):
            codec = encoding or detect_encoding(data, candidates)
            text = decode_text(data, encoding, name) if encoding else data.decode(codec, "replace")
            # Real pages contain stray NUL bytes, so only many control characters at the start make a file binary.
            if b"\0" not in data or len(_CONTROL_CHARACTER.findall(text, 0, 200)) <= 5:
                texts[name] = normalize_newlines(text)
                if not encoding and not codec.startswith("utf"):
                    uncertain[name] = codec
                elif not encoding and "\ufffd" in text and "\ufffd".encode(codec) not in data:
                    uncertain[name] = f"{codec}:replace"
                continue
        excluded["files that are not plain text, such as PDF, Word and images"] += 1
    if uncertain:
        counts = ", ".join(
            f"{format_count(count, 'file')} as {key}" for key, count in Counter(uncertain.values()).items()
        )
        emit_warning(
            f"Files such as {next(iter(uncertain))} are not valid Unicode, so their encoding was detected: {counts}. "
            f"If characters are wrong, specify {format_option('encoding')}.",
            ChangedWarning,
        )
    return texts
