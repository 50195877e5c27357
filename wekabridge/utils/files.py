"""Atomic writes, temporary files, and the paths of cache directories and labels files."""

import errno
import math
import os
import platform
import re
import secrets
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from wekabridge.utils.errors import ResourceError

PathLike = str | os.PathLike[str]

_CLEANUP_INTERVAL_SECONDS = 1
_REPLACE_TIMEOUT_SECONDS = 2 if os.name == "nt" else 0
_MAX_REMOTE_FILE_AGE_SECONDS = 7 * 86_400
_last_cleanup_times: dict[Path, float] = {}  # by directory
# Within `write_in_transaction`: the paths that it covers, and the staged temporary file of each target.
_transaction: ContextVar[tuple[list[Path], dict[Path, Path]] | None] = ContextVar("transaction", default=None)


def get_cache_directory(name: str) -> Path:
    """Return a directory, which may not exist yet, for files that can be rebuilt or downloaded again."""
    return Path(os.environ.get("WEKABRIDGE_CACHE") or user_cache_path("wekabridge", appauthor=False)) / name


def get_labels_path(data_path: Path) -> Path:
    """Return m.labels.csv for m.arff, and m.csv.labels.csv for m.csv, whose rows may be in another order."""
    return data_path.with_name(data_path.name.removesuffix(".arff") + ".labels.csv")


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` when the block, or its transaction, succeeds."""
    target = Path(path)
    target = target.resolve() if target.is_symlink() else target
    mode = target.stat().st_mode if target.exists() else None
    if mode is not None and not stat.S_ISREG(mode):
        raise ResourceError(f"Cannot write {path}: it is a directory or a device. Specify a regular file.")
    temp_path = _make_temp_path(target)
    covered_paths, staged = _transaction.get() or ([], {})
    with _translate_write_errors(path), ExitStack() as cleanup:
        if mode is None:
            target.parent.mkdir(parents=True, exist_ok=True)
        _clean_up_periodically(target.parent.absolute())
        cleanup.callback(temp_path.unlink, missing_ok=True)
        yield temp_path
        if mode is not None:
            temp_path.chmod(mode)
        if any(map(Path(path).absolute().is_relative_to, covered_paths)):
            temp_path.replace(staged.setdefault(target, temp_path))
            cleanup.pop_all()
        else:
            _replace_file(temp_path, target)


@contextmanager
def write_in_transaction(*paths: PathLike | None) -> Iterator[None]:
    """Replace all of the files that this thread writes at or below `paths` when the block succeeds, or else none."""
    staged: dict[Path, Path] = {}
    backups: list[Path] = []
    token = _transaction.set(([Path(path).absolute() for path in paths if path is not None], staged))
    try:
        yield
        # A rename can fail too, as when a spreadsheet program has locked its target.
        with ExitStack() as rollback:
            for target, temp_path in staged.items():
                with _translate_write_errors(target):
                    backups.append(backup := _make_temp_path(target))
                    is_new = not target.exists()
                    with suppress(OSError):  # Some file systems have no hard links.
                        backup.hardlink_to(target)
                    _replace_file(temp_path, target)
                    if is_new:
                        rollback.callback(target.unlink)
                    elif backup.exists():
                        rollback.callback(backup.replace, target)
            rollback.pop_all()
    finally:
        _transaction.reset(token)
        for temp_path in (*staged.values(), *backups):
            temp_path.unlink(missing_ok=True)


def _replace_file(source: Path, target: Path) -> None:
    """Retry on Windows, which cannot replace a file while another shard or a virus scanner is reading it."""
    deadline = time.monotonic() + _REPLACE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.01)
    source.replace(target)


@contextmanager
def _translate_write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = " Free some space and run the same command again." if error.errno == errno.ENOSPC else ""
        raise ResourceError(f"Cannot write {path}: {error.strerror or error}.{hint}") from error


def _make_temp_path(target: Path) -> Path:
    return target.with_name(f"{_get_temp_prefix()}{secrets.token_hex(4)}{target.suffix}")


def create_temp_directory(parent: Path | None = None) -> Path:
    """Create a directory that the caller deletes. If this process is killed, the next one to use `parent` does."""
    parent = Path(parent or tempfile.gettempdir()).absolute()
    _clean_up_periodically(parent)
    return Path(tempfile.mkdtemp(prefix=_get_temp_prefix(), dir=parent))


@contextmanager
def use_temp_directory(parent: Path | None = None) -> Iterator[Path]:
    directory = create_temp_directory(parent)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _get_temp_prefix() -> str:
    return f".part-{os.getpid()}-{_get_host_tag()}"


def _get_host_tag() -> str:
    """Identify this machine, since process ids are local to it and a directory may be on a network file system."""
    return f"at{zlib.crc32(platform.node().encode()):08x}-"


def remove_process_temp_files() -> None:
    """Delete this process's temporary files, before an exit that does not wait for other threads."""
    for directory in list(_last_cleanup_times):
        for path in directory.glob(f"{_get_temp_prefix()}*"):
            _remove_path(path)


def _remove_path(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def remove_stale_temp_files(directory: Path) -> None:
    """Delete the temporary files and directories that killed processes left in `directory`."""
    for path in directory.glob(".part-*-*"):
        import psutil

        match = re.fullmatch(r"\.part-([0-9]{1,9})-(at[0-9a-f]{8}-)?.*", path.name)
        with suppress(OSError):
            if match and match[2] not in (None, _get_host_tag()):
                is_stale = time.time() - path.stat().st_mtime > _MAX_REMOTE_FILE_AGE_SECONDS
            else:
                is_stale = match is not None and not psutil.pid_exists(int(match[1]))
            if is_stale:
                _remove_path(path)


def _clean_up_periodically(directory: Path) -> None:
    """Rate-limit `remove_stale_temp_files`, since a run may write thousands of files into one directory."""
    if time.monotonic() - _last_cleanup_times.get(directory, -math.inf) > _CLEANUP_INTERVAL_SECONDS:
        remove_stale_temp_files(directory)
        _last_cleanup_times[directory] = time.monotonic()


def write_text(path: PathLike, text: str) -> None:
    """Write `text` atomically, as UTF-8 and without newline translation."""
    with write_atomically(path) as temp_path:
        temp_path.write_bytes(text.encode())
