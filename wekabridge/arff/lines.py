"""Read a file in blocks of complete lines."""

import gzip
import os
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Self

from wekabridge.utils.encoding import decode_blocks
from wekabridge.utils.errors import InputError, ResourceError
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import get_listener

BLOCK_SIZE = 1 << 20
MAX_DECOMPRESSED_SIZE = 32 << 30
MAX_LINE_LENGTH = 1 << 28
_MIN_PROGRESS_BAR_SIZE = 32 << 20

_INCOMPLETE_UTF8_SUFFIX = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_COMMENT_LINE = re.compile(rb"^[ \t]*%[^\r\n\0]*", re.M)


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or the name and `content` of a pipe or an archive member."""

    path: Path
    content: bytes | None = None

    @classmethod
    def from_path(cls, path: Path, content: bytes | None = None) -> Self:
        # A pipe can be read only once, so its content is buffered.
        return cls(path, content if content is not None or path.is_file() else path.read_bytes())

    def open(self) -> BufferedReader:
        return self.path.open("rb") if self.content is None else BufferedReader(BytesIO(self.content))

    def read_bytes(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


def read_text_blocks(path: PathLike, encoding: str | None = None) -> Generator[str, None, None]:
    """Decode an ARFF file, which may be gzipped. Every line ends in "\\n", except possibly the file's last."""
    try:
        with (path if isinstance(path, InputFile) else InputFile(Path(path))).open() as stream:
            blocks = read_byte_blocks(stream, path, decompress=True)
            texts = decode_blocks(blocks if encoding else map(_sanitize_comments, blocks), encoding, path)
            yield from map(normalize_newlines, align_to_lines(texts, path))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a corrupt or incomplete gzip file. Copy or write it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def decompress_if_gzipped(stream: BufferedReader) -> BufferedReader | gzip.GzipFile:
    return gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream


def read_byte_blocks(stream: BufferedReader, name: object, decompress: bool = False) -> Iterator[bytes]:
    """Yield blocks that end at a newline if one is within BLOCK_SIZE, and never inside a UTF-8 sequence."""
    file = decompress_if_gzipped(stream) if decompress else stream
    total_size = reported_offset = 0
    while block := file.read(BLOCK_SIZE):
        block += file.readline(BLOCK_SIZE)
        for _ in range(3):
            if _INCOMPLETE_UTF8_SUFFIX.search(block[-3:]):
                block += file.read(1)
        total_size += len(block)
        if total_size > _MIN_PROGRESS_BAR_SIZE and isinstance(stream.raw, FileIO) and stream.seekable():
            if not reported_offset:
                get_listener().begin(f"Reading {name}", os.fstat(stream.fileno()).st_size)
            get_listener().advance(stream.tell() - reported_offset)
            reported_offset = stream.tell()
        if file is not stream and total_size > MAX_DECOMPRESSED_SIZE:
            raise ResourceError(f"{name} decompresses to over {MAX_DECOMPRESSED_SIZE >> 30} GiB. Decompress it first.")
        yield block


def align_to_lines(texts: Iterable[str], name: object) -> Iterator[str]:
    pending: list[str] = []
    for text in texts:
        if end := text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1:
            yield "".join([*pending, text[:end]])
            pending.clear()
        if end < len(text):
            pending.append(text[end:])
        if sum(map(len, pending)) > MAX_LINE_LENGTH:
            raise ResourceError(f"{name} has a line that exceeds the limit of {MAX_LINE_LENGTH >> 20} MiB.")
    if pending:
        yield "".join(pending)


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _sanitize_comments(block: bytes) -> bytes:
    """Drop invalid UTF-8 from comments: an author's name in a legacy encoding does not imply the data's encoding."""
    if block.isascii() or b"\0" in block:
        return block
    return _COMMENT_LINE.sub(lambda match: match[0].decode(errors="ignore").encode(), block)
