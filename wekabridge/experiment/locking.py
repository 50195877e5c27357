"""The file lock shared by all processes that write to one results directory."""

from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wekabridge.utils.errors import ResourceError

# In seconds. The lock is held only briefly, while a file that shards share is read and replaced.
LOCK_TIMEOUT = 60


class DirectoryLock:
    """A lock that raises an error, and does not block forever, if the file system cannot provide it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, FileLock(path, fallback_to_soft=False)

    def __enter__(self) -> None:
        try:
            self._lock.acquire(timeout=LOCK_TIMEOUT)
        except (Timeout, OSError, NotImplementedError) as error:
            cause = "another process holds it" if isinstance(error, Timeout) else str(error)
            raise ResourceError(
                f"Cannot lock {self._path}: {cause}. If no other process uses the directory, its file system does not "
                "support locks: use a local disk, or mount it with flock."
            ) from None

    def __exit__(self, *_: Any) -> None:
        self._lock.release()
