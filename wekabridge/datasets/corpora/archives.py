"""Reading the members of a tar archive, a zip archive or a compressed file into memory."""

import bz2
import gzip
import io
import lzma
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from wekabridge.utils.errors import InputError, ResourceError
from wekabridge.utils.resources import check_memory, format_size

MAX_FILES = 5_000_000
MAX_BYTES = 20_000_000_000
# Text compresses to about a fifth of its size. A much higher ratio indicates a decompression bomb.
MAX_RATIO = 200
MIN_BYTE_LIMIT = 250_000_000

_SUFFIX = re.compile(r"\.(zip|g?tar|tgz|tbz2?|txz|(g?tar\.)?(gz|bz2|xz))$", re.IGNORECASE)
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_CHUNK_SIZE = 1 << 20


def is_archive(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name)) and not path.name.lower().endswith(".arff.gz")  # handled by the ARFF reader


def strip_archive_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def read_archive(path: Path) -> dict[str, bytes | None]:
    """Return each member's bytes by path, or None for a device or a link to a target outside the archive."""
    try:
        with path.open("rb") as file:
            signature = file.read(8)
        if signature.startswith(b"PK"):
            return _read_zip(path)
        opener = next((opener for magic, opener in _OPENERS.items() if signature.startswith(magic)), open)
        with opener(path, "rb") as stream:
            limited = _LimitedStream(io.BufferedReader(stream, _CHUNK_SIZE), path)
            if re.search(r"\.(g?tar|t[gbx]z2?|zip)\b", path.name, re.IGNORECASE):
                return _read_tar(limited, path)
            return {strip_archive_suffix(path.name): b"".join(iter(lambda: limited.read(_CHUNK_SIZE), b""))}
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot read the archive {path}: {error}. If it is damaged, download it again; otherwise extract it."
        ) from error


def _check_limits(path: Path, size: int, file_count: int = 0) -> None:
    hint = "If it is a corpus, extract it and specify the directory."
    if file_count > MAX_FILES:
        raise ResourceError(f"{path} contains more than the limit of {MAX_FILES:,} files. {hint}")
    if size > MIN_BYTE_LIMIT:
        limit = min(MAX_BYTES, max(MIN_BYTE_LIMIT, MAX_RATIO * path.stat().st_size))
        if size > limit:
            raise ResourceError(f"{path} expands to more than its limit of {format_size(limit)}. {hint}")


class _LimitedStream:
    """Enforces the size limit on the decompressed bytes, regardless of the sizes that tar headers declare."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._path, self._position = stream, path, 0

    def read(self, size: int) -> bytes:
        _check_limits(self._path, self._position + size)
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        _check_limits(self._path, position)
        self._position = self._stream.seek(position)


def _read_tar(stream: Any, path: Path) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    links, size = {}, 0
    with tarfile.TarFile(fileobj=stream, encoding="utf-8") as archive:
        for number, member in enumerate(archive, 1):
            size += member.size
            _check_limits(path, size, number)
            name = _normalize_path(member.name)
            if member.isreg():
                check_memory(member.size, f"{name} in {path}", "Use a smaller corpus.")
                file = archive.extractfile(member) if member.issparse() else stream
                files[name] = file.read(member.size)  # type: ignore[union-attr]
            elif not member.isdir():
                links[name] = posixpath.join(posixpath.dirname(name) if member.issym() else "", member.linkname)
    # tarfile treats a damaged or missing header as the end. Require the zero block, and read on to verify the checksum.
    trailer = stream.read(tarfile.BLOCKSIZE)
    if not trailer or trailer.strip(b"\0"):
        raise tarfile.ReadError("it is damaged or truncated")
    while stream.read(_CHUNK_SIZE):
        pass
    files |= {name: files.get(posixpath.normpath(target)) for name, target in links.items()}
    _check_limits(path, sum(len(data or b"") for data in files.values()))
    return files


def _read_zip(path: Path) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        size = sum(member.file_size for member in members)
        _check_limits(path, size, len(members))
        check_memory(size, str(path), "Use a smaller corpus.")
        for member in members:
            # macOS writes UTF-8 names without the UTF-8 flag, so restore the bytes, as for a name on disk.
            encoding = "utf-8" if member.flag_bits & 0x800 else "cp437"
            name = member.filename.encode(encoding).decode(errors="surrogateescape")
            is_link = member.external_attr >> 28 == 0xA
            with archive.open(member) as file:
                files[_normalize_path(name.replace("\\", "/"))] = None if is_link else file.read(member.file_size + 1)
    return files


def _normalize_path(name: str) -> str:
    """Remove "./" and "../", which would count as hidden directories, and a leading "/"."""
    return posixpath.normpath(f"/{name}").lstrip("/")
