"""The rule of `engine="auto"`: the fast engine, unless it rejects the job or compiling it would not pay."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import validate_engine
from wekabridge.java.runtime import find_runtime
from wekabridge.utils.errors import InputError, ParameterError
from wekabridge.utils.messages import log_note
from wekabridge.utils.resources import get_job_count

T = TypeVar("T")

_REPRODUCED_WEKA_VERSION = "3.9.7"
# Only the ratios between these durations matter. A term is one cell's part of the distance to one centroid.
_COMPILE_SECONDS, _JVM_START_SECONDS, _SECONDS_PER_TERM = 20, 2, 35e-9


def estimate_bridge_seconds(
    shapes: Sequence[tuple[int, int]], clusterers: Sequence[Clusterer], seed_count: int, jobs: int | None
) -> float:
    """Estimate SimpleKMeans's time on the bridge, where each of `clusterers` has a table with one of `shapes`."""
    term_count = 0.0
    for (row_count, column_count), clusterer in zip(shapes, clusterers, strict=True):
        iteration_count = min(row_count ** (1 / 3), (clusterer.max_iterations or row_count) + 1)
        term_count += row_count * column_count * min(clusterer.clusters or 2, row_count) * iteration_count
    return _JVM_START_SECONDS + _SECONDS_PER_TERM * term_count * max(1, seed_count / get_job_count(jobs))


def run_on_selected_engine(run: Callable[[str], T], clusterer: Clusterer, bridge_seconds: float) -> T:
    """Return `run("fast")` or `run("bridge")`, and log which engine it was."""
    try:
        validate_engine(clusterer, "fast")
        if os.environ.get("WEKA_JAR") and (version := find_runtime().weka_version) != _REPRODUCED_WEKA_VERSION:
            reason = f"WEKA_JAR is WEKA {version}, and the fast engine reproduces {_REPRODUCED_WEKA_VERSION}"
        elif (result := _run_fast_if_profitable(run, bridge_seconds)) is None:
            reason = "the job is too small to repay compiling the fast engine"
        else:
            log_note(f"The engine is fast, which gives the same clusters as WEKA {_REPRODUCED_WEKA_VERSION}.")
            return result
    except (ParameterError, InputError):  # If the input is invalid, WEKA reports that too.
        reason = "the fast engine does not support this clusterer or data"
    log_note(f"The engine is bridge, because {reason}.")
    return run("bridge")


def _run_fast_if_profitable(run: Callable[[str], T], bridge_seconds: float) -> T | None:
    """Return None if a kernel is not cached, and the bridge's jobs have so far cost less than compiling it.

    Their total is stored in Numba's cache directory, so that a series of small jobs compiles too.
    """
    from wekabridge.clustering.fast.iteration import run_seed
    from wekabridge.utils.compile_guard import CacheMissError, forbid_compilation

    with suppress(CacheMissError), forbid_compilation():
        return run("fast")
    total_path = Path(run_seed.stats.cache_path or os.devnull) / "bridge-seconds.txt"
    with suppress(OSError, ValueError):
        bridge_seconds += float(total_path.read_text("ascii"))
    is_profitable = bridge_seconds >= _COMPILE_SECONDS
    with suppress(OSError):  # Without a writable cache, each job must repay compiling by itself.
        total_path.write_text("0" if is_profitable else str(bridge_seconds), "ascii")
    return run("fast") if is_profitable else None
