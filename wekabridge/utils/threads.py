"""Parallel maps on threads that Ctrl-C does not wait for."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from wekabridge.utils.resources import get_job_count

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# Ctrl-C does not interrupt a wait without a timeout on Windows, nor anywhere once Polars has set its signal handler.
_POLL_INTERVAL_SECONDS = 0.1
_CELLS_PER_BLOCK = 1_000_000
_blas_lock = threading.Lock()  # Overlapping limits could restore the wrong thread count.


@cache
def _get_threadpool_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. Its threads would compete with `map_in_threads`, and busy-wait afterwards."""
    with _blas_lock, _get_threadpool_controller().limit(limits=1, user_api="blas"):
        yield


def map_in_threads(
    function: Callable[[T], R],
    items: Iterable[T],
    jobs: int | None = None,
    *,
    interruptible: bool = False,
    max_pending: int | None = None,
) -> Generator[R, None, None]:
    """Yield `function(item)` in order. Calls that have not started are cancelled when the caller stops or raises.

    At most `max_pending` calls are submitted before the caller has consumed their results. One job runs on the
    caller's thread, unless `interruptible` is set because a long call would delay Ctrl-C there. Either way, a call
    sees the caller's context variables.

    Compiled kernels use this instead of Numba's `prange`, whose pool is global and is not fork-safe.
    """
    items = list(items)
    worker_count = min(get_job_count(jobs), len(items))
    if worker_count <= 1 and not interruptible:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(max(worker_count, 1))
    try:
        submissions = (pool.submit(copy_context().run, function, item) for item in items)
        pending = deque(islice(submissions, max_pending))
        while pending:
            if pending[0].done() or wait([pending[0]], _POLL_INTERVAL_SECONDS).done:
                yield pending.popleft().result()
                pending.extend(islice(submissions, 1))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def map_row_blocks(function: Callable[[slice], R], matrix: "np.ndarray", jobs: int | None = None) -> list[R]:
    """Call `function` on consecutive row slices of `matrix`. A small matrix is one slice, on the caller's thread."""
    block_size = max(1, _CELLS_PER_BLOCK // matrix.shape[1])
    blocks = (slice(start, start + block_size) for start in range(0, len(matrix), block_size))
    return list(map_in_threads(function, blocks, jobs))
