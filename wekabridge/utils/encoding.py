"""Decoding text as Unicode, or in the encoding that the user named. No detector is reliable on short tables."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from wekabridge.utils.errors import AmbiguityError, ParameterError, build_question, format_option

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SUGGESTED_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp850": "DOS",
    "mac-roman": "old Macintosh",
    "utf-8:replace": "damaged UTF-8",
}
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]{0,12}")


def decode_text(data: bytes, encoding: str | None, name: object) -> str:
    """Decode the file `name` in `encoding`, or else as UTF-8 or the encoding of its byte-order mark."""
    return "".join(decode_blocks([data], encoding, name))


def decode_blocks(
    blocks: Iterable[bytes],
    encoding: str | None,
    name: object,
    on_question: Callable[[AmbiguityError], None] | None = None,
) -> Iterator[str]:
    """Stream `decode_text` over a file's blocks. With `on_question`, pass it the error, and replace invalid bytes."""
    blocks = iter(blocks)
    first_block = next(blocks, b"")
    bom_codec = next((codec for mark, codec in _BYTE_ORDER_MARKS.items() if first_block.startswith(mark)), None)
    codec, errors = parse_encoding(encoding or bom_codec or "utf-8")
    if bom_codec and not codec.startswith("utf"):
        message = f"{name} has a {bom_codec} byte-order mark. Remove {format_option('encoding', encoding)}."
        raise ParameterError(message, parameter="encoding")
    decoder, line = codecs.getincrementaldecoder(codec)(errors), 1
    for index, block in enumerate(chain([first_block], blocks, [b""])):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
            replacement = {format_option("encoding", f"{bom_codec}:replace"): "to replace the invalid bytes"}
            answers = replacement if bom_codec else _suggest_encodings(block or decoder.getstate()[0])
            question = build_question(f"{name}, line {line}: the text is not valid {codec}.", answers)
            question.line = line
            if on_question is None or encoding:
                raise question from None
            on_question(question)
            decoder.errors = "replace"
            text = decoder.decode(block, final=not block)
        line += text.count("\n")
        if text:
            yield text if index else text.removeprefix("\ufeff")


def parse_encoding(encoding: str) -> tuple[str, str]:
    """Return the codec's canonical name and the error handler, for a value such as "cp1252" or "utf-8:replace"."""
    codec, _, errors = encoding.partition(":")
    try:
        codecs.lookup_error(errors or "strict")
        "a".encode(codec)  # Rejects binary codecs, such as hex.
    except (LookupError, UnicodeError):
        raise ParameterError(
            f"Unknown encoding {encoding!r}. Try utf-8, utf-16 or cp1252.", parameter="encoding"
        ) from None
    return codecs.lookup(codec).name, errors or "strict"


def _suggest_encodings(data: bytes) -> dict[str, str]:
    """Return an answer, with sample words, for each encoding that decodes `data` to a different text."""
    sample = b" ".join(match[0] for match in islice(_NON_ASCII_WORD.finditer(data), 3))
    answers: dict[int, tuple[str, str]] = {}
    for encoding, description in _SUGGESTED_ENCODINGS.items():
        with suppress(UnicodeError):
            codec = parse_encoding(encoding)
            answer = format_option("encoding", encoding), f"for {description} ({sample.decode(*codec)!r})"
            answers.setdefault(hash(data.decode(*codec)), answer)
    return dict(answers.values())
