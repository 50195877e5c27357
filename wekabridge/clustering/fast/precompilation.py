"""Compilation of the kernels for a similarity matrix in a child process, which leaves them in Numba's cache."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.fast.engine import FastKMeans
from wekabridge.clustering.fast.iteration import run_seed
from wekabridge.clustering.fast.preprocessing import PreparedData
from wekabridge.utils.compile_guard import CacheMissError, forbid_compilation

_TINY_MATRIX = CompactMatrix.from_array(np.eye(2))


def _cluster_tiny_matrix() -> None:
    list(FastKMeans(_TINY_MATRIX).iter_assignments(Clusterer(2), [1], 1))


def needs_compilation() -> bool:
    """Return whether the cache lacks these kernels, and is writable."""
    try:
        with forbid_compilation():
            _cluster_tiny_matrix()
    except CacheMissError:
        return run_seed.stats.cache_path is not None
    return False


@contextmanager
def compile_in_child_process() -> Iterator["subprocess.Popen[bytes]"]:
    """Yield the process, and wait for it after the block. If it fails, the caller compiles on first use, as usual."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command, null = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null, env=environment) as process:
        try:
            PreparedData(_TINY_MATRIX, 1)  # Cache the child's first kernels while it is still importing.
            yield process
            process.wait()
        finally:
            process.kill()


if __name__ == "__main__":
    gc.disable()
    _cluster_tiny_matrix()
    os._exit(0)  # The parent is waiting, and finalising the interpreter is slow.
