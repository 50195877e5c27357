"""Estimates of the JVM heap size that WEKA needs, in bytes."""

from functools import partial

from wekabridge.utils.errors import format_option
from wekabridge.utils.resources import check_memory, get_available_memory

_HEAP_INCREMENT = 256 << 20
_BYTES_PER_ROW = 100
_BYTES_PER_COLUMN = 200
_BYTES_PER_CENTROID_CELL = 40  # Centroids are dense, and WEKA keeps counts for each cell.


def estimate_clusterer_heap(
    shape: tuple[int, int],
    threads: int = 1,
    is_kmeans: bool = True,
    stored_count: int | None = None,
    n_clusters: int | None = None,
) -> int:
    """Estimate the heap for the loaded table and two copies per thread, with a margin for the garbage collector.

    `stored_count` is the number of stored values, if the rows are sparse. `n_clusters` defaults to 20.
    """
    row_count, column_count = shape
    copy_count = 1.5 * (1 + 2 * threads)
    size = dense_size = copy_count * row_count * (8 * column_count + _BYTES_PER_ROW)
    if stored_count is not None:
        size = copy_count * (12 * stored_count + _BYTES_PER_ROW * row_count + _BYTES_PER_COLUMN * column_count)
        size += 3 * threads * _BYTES_PER_CENTROID_CELL * min(n_clusters or 20, row_count) * column_count
    if not is_kmeans:
        # Other clusterers may densify the rows, or store every pair. The JVM allocates only the heap that it uses.
        size = max(size, min(max(dense_size, 100 * threads * row_count**2), get_available_memory() / 2))
    return (2 + int(size // _HEAP_INCREMENT)) * _HEAP_INCREMENT


def estimate_classifier_heap() -> int:
    """Return a large share of the available memory, since no formula fits every classifier.

    The JVM allocates only the heap that it uses. A power of two rarely changes, so it rarely forces a restart.
    """
    return 1 << (max(get_available_memory() * 3 // 4, 1).bit_length() - 1)


def limit_thread_count(
    shape: tuple[int, int],
    max_threads: int,
    shares_jvm: bool,
    stored_count: int | None = None,
    n_clusters: int | None = None,
) -> int:
    """Return how many concurrent runs, up to `max_threads`, fit in the available memory. Raise if none does."""
    estimate_heap = partial(estimate_clusterer_heap, shape, stored_count=stored_count, n_clusters=n_clusters)
    hint = f"Use {format_option('engine', 'fast')}, which needs far less, or fewer rows."
    check_memory(estimate_heap(1), f"WEKA, on a table of {shape[0]:,} by {shape[1]:,},", hint)
    available = get_available_memory()
    counts = (
        count
        for count in range(1, max_threads + 1)
        if (estimate_heap(count) if shares_jvm else count * estimate_heap(1)) <= available
    )
    return max(counts, default=1)
