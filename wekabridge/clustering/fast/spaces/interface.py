"""The cluster state of the loop in `iteration`, and the generic functions that each geometry implements.

A geometry is a representation of the rows that estimates a distance as
`norm[row]^2 + offset[cluster] - scale[cluster] * product[cluster, row]`. Its mutable data for one seed is its `state`.
"""

from typing import Any, NamedTuple

import numpy as np

from wekabridge.utils.jit import jit_helper

EPSILON = float(np.finfo(float).eps)
UNDERFLOW_TOLERANCE = 1e-150  # upper bound on the error from underflow
BLOCK_SIZE = 256  # rows per block of estimates


class Clusters(NamedTuple):
    labels: np.ndarray  # the cluster of each distinct row, or -1 if it is unassigned
    sizes: np.ndarray  # counts of original rows; a cluster of size 0 has been dropped
    weight: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    changed_mode_counts: np.ndarray  # nominal values of each centroid that the last iteration changed


class Moves(NamedTuple):
    """The distinct rows that change cluster. A source of -1 means that the row was unassigned."""

    rows: np.ndarray
    sources: np.ndarray
    targets: np.ndarray


class OrderedRows(NamedTuple):
    """The original rows and their weights in WEKA's order. Empty for integer weights, whose sums are exact."""

    rows: np.ndarray
    weights: np.ndarray


def allocate_state(geometry: Any, n_clusters: int) -> Any:
    raise NotImplementedError


def move_rows(geometry: Any, state: Any, weights: np.ndarray, moves: Moves, move_count: int) -> None:
    """Update `state` for the first `move_count` moves."""
    raise NotImplementedError


def update_centroids(geometry: Any, state: Any, weights: np.ndarray, clusters: Clusters, tolerance: float) -> None:
    """Set each non-empty cluster's `offset` and `scale`. `tolerance` bounds the error of a centroid's displacement."""
    raise NotImplementedError


def fill_block(
    geometry: Any, state: Any, labels: np.ndarray, start: int, block: np.ndarray
) -> tuple[np.ndarray, int, int, int]:
    """Fill `block` with the rows from `start` on that may change cluster.

    Return the products, the column of their first row, the number of rows in `block`, and the next `start`.
    """
    raise NotImplementedError


def update_margins(
    geometry: Any,
    state: Any,
    block: np.ndarray,
    nearest: np.ndarray,
    upper_bounds: np.ndarray,
    lower_bounds: np.ndarray,
) -> None:
    """Record each row's upper bound for its nearest centroid, and its lower bound for all other centroids."""
    raise NotImplementedError


def write_exact_centroid(
    geometry: Any, state: Any, table: Any, order: np.ndarray, labels: np.ndarray, cluster: int, out: np.ndarray
) -> None:
    """Write the numeric columns of a cluster's centroid exactly as WEKA computes them."""
    raise NotImplementedError


@jit_helper
def allocate_aligned(row_count: int, column_count: int) -> np.ndarray:
    """Return a zero matrix that is aligned to a 64-byte cache line."""
    buffer = np.zeros(row_count * column_count + 8)
    offset = -np.int64(buffer.ctypes.data) % 64 // 8
    return buffer[offset : offset + row_count * column_count].reshape(row_count, column_count)
