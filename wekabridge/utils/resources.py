"""The cores, memory and disk space that are available to this process."""

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from wekabridge.utils.errors import ParameterError, ResourceError, format_option

# batch/templates/limits.sh.j2 reads the same limits on machines that have no Python.
_CGROUP_MEMBERSHIP_FILE = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the limit file, the usage file, and the keys of memory.stat that count the page cache.
_CGROUP_MEMORY_NAMES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
)


def get_job_count(jobs: int | None = None) -> int:
    """Return `jobs`, or by default the number of cores that this process may use."""
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, _get_slurm_cores() or cores, *_read_cpu_quotas())
    if jobs < 1:
        raise ParameterError(f"{format_option('jobs')} must be 1 or more, not {jobs}.", parameter="jobs")
    return jobs


def get_available_memory() -> int:
    """Return the bytes that this process can still allocate within the limits of its machine, cgroups and Slurm job."""
    return max(0, min([psutil.virtual_memory().available, *_read_cgroup_free_memory(), *_get_slurm_free_memory()]))


def _read_tokens(path: Path) -> list[str]:
    try:
        return path.read_text("latin-1").split()
    except OSError:
        return []


def _read_integers(*paths: Path) -> list[int]:
    """Skip "max" and -1, which mean that no limit is set."""
    return [int(token) for path in paths for token in _read_tokens(path) if token.isdigit()]


def _find_cgroups(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's cgroup and of its ancestors, since all of their limits apply."""
    for line in _read_tokens(_CGROUP_MEMBERSHIP_FILE):
        controllers, _, cgroup = line.partition(":")[2].partition(":")
        if cgroup and (not controllers or controller in controllers.split(",")):
            root, path = _CGROUP_ROOT / (controller if controllers else ""), PurePosixPath(cgroup.lstrip("/"))
            yield from (root / directory for directory in (path, *path.parents))


def _read_cpu_quotas() -> list[int]:
    file_names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    quotas = (_read_integers(*(cgroup / name for name in file_names)) for cgroup in _find_cgroups("cpu"))
    return [math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2]


def _read_cgroup_free_memory() -> Iterator[int]:
    for cgroup in _find_cgroups("memory"):
        for limit_file, usage_file, cache_keys in _CGROUP_MEMORY_NAMES:
            if limit := _read_integers(cgroup / limit_file):
                tokens = _read_tokens(cgroup / "memory.stat")
                cache_size = sum(int(tokens[tokens.index(key) + 1]) for key in cache_keys if key in tokens)
                yield limit[0] - max(0, sum(_read_integers(cgroup / usage_file)) - cache_size)


def _get_slurm_value(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _get_slurm_cores() -> int:
    return _get_slurm_value("CPUS_PER_TASK") or _get_slurm_value("CPUS_ON_NODE")


def _get_slurm_free_memory() -> Iterator[int]:
    """Yield the job's remaining memory, if it is limited. Some clusters enforce the limit without cgroups."""
    cores = _get_slurm_value("CPUS_ON_NODE") or _get_slurm_cores() or 1
    if megabytes := _get_slurm_value("MEM_PER_NODE") or _get_slurm_value("MEM_PER_CPU") * cores:
        yield (megabytes << 20) - psutil.Process().memory_info().rss


def format_size(size: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{math.ceil(size / 1e3)} kB"


def check_memory(size: float, subject: str, hint: str) -> None:
    """Raise if fewer than `size` bytes are available. The message begins with `subject` and ends with `hint`."""
    # Querying the system takes longer than a small job does.
    if size > 50e6 and size > (free := get_available_memory()):
        raise ResourceError(
            f"{subject} needs about {format_size(size)} of memory, and {format_size(free)} is free. {hint}"
        )


def check_disk_space(size: float, directory: Path, subject: str, hint: str) -> None:
    """Like `check_memory`, for the file system of `directory`, which need not exist yet."""
    existing_parent = next(path for path in (directory.absolute(), *directory.absolute().parents) if path.exists())
    if size > (free := shutil.disk_usage(existing_parent).free):
        raise ResourceError(
            f"{subject} needs about {format_size(size)} of disk space, and {format_size(free)} is free. {hint}"
        )
