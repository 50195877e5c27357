"""Geometries that store each cluster sum's dot products with all rows, and update them incrementally.

The products of one row with all rows form a row of the Gram matrix. For dense data that matrix is computed once for
all seeds. For sparse data it is never materialised: only the columns stored in the moved rows are visited.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from wekabridge.clustering.fast.spaces import interface
from wekabridge.clustering.fast.spaces.interface import Clusters, Moves, allocate_aligned
from wekabridge.utils.jit import jit_helper, jit_overload
from wekabridge.utils.threads import limit_blas_threads, map_in_threads

_QUEUE_COUNT = 256
_FULL_UPDATE_FRACTION = 0.005  # Above this fraction, moved rows cover most frequent columns, so visit every row.


class Gram(NamedTuple):
    values: np.ndarray

    @classmethod
    def from_points(cls, points: np.ndarray, jobs: int | None) -> Self:
        row_count = len(points)
        gram = allocate_aligned(row_count, row_count + -row_count % 8)  # Aligned rows sum faster.
        band_size = min(512, max(128, row_count // 8))

        def fill_band(start: int) -> None:
            end = min(start + band_size, row_count)
            np.matmul(points[start:end], points[:end].T, out=gram[start:end, :end])
            gram[:start, start:end] = gram[start:end, :start].T

        with limit_blas_threads():
            list(map_in_threads(fill_band, reversed(range(0, row_count, band_size)), jobs if row_count > 400 else 1))
        return cls(gram)


class CompressedMatrix(NamedTuple):
    """The arrays of a CSR or CSC matrix. Unsigned indices avoid Numba's check for negative indices."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)


class SparsePoints(NamedTuple):
    rows: CompressedMatrix
    columns: CompressedMatrix


class GramState(NamedTuple):
    products: np.ndarray  # [cluster, row]
    queues: np.ndarray
    headers: np.ndarray  # [queue]: length, source cluster, target cluster


class SparseState(NamedTuple):
    products: np.ndarray
    delta: np.ndarray  # the change to one cluster's sum; all zeros between uses
    moved_rows: np.ndarray


@jit_overload(interface.allocate_state, Gram)
def _allocate_gram_state(gram: Gram, n_clusters: int) -> GramState:
    queues, headers = np.empty((_QUEUE_COUNT, 4), np.uint32), np.zeros((_QUEUE_COUNT, 3), np.int64)
    return GramState(allocate_aligned(n_clusters, gram.values.shape[1]), queues, headers)


@jit_overload(interface.allocate_state, SparsePoints)
def _allocate_sparse_state(points: SparsePoints, n_clusters: int) -> SparseState:
    row_count, column_count = len(points.rows.indptr) - 1, len(points.columns.indptr) - 1
    return SparseState(np.zeros((n_clusters, row_count)), np.zeros(column_count), np.empty(row_count, np.uint32))


@jit_helper(fastmath={"contract"})
def _transfer_rows(
    products: np.ndarray, gram: np.ndarray, weights: np.ndarray, rows: np.ndarray, size: int, source: int, target: int
) -> None:
    """Move `size` rows, at most four, from cluster `source` to `target`. `source` is negative for unassigned rows."""
    row0, row1, row2, row3 = rows[0], rows[min(1, size - 1)], rows[min(2, size - 1)], rows[size - 1]
    w0, w1, w2, w3 = weights[row0], weights[row1] * (size > 1), weights[row2] * (size > 2), weights[row3] * (size > 3)
    if source < 0:
        for j in range(products.shape[1]):
            products[target, j] += w0 * gram[row0, j] + w1 * gram[row1, j] + w2 * gram[row2, j] + w3 * gram[row3, j]
    else:
        for j in range(products.shape[1]):
            value = w0 * gram[row0, j] + w1 * gram[row1, j] + w2 * gram[row2, j] + w3 * gram[row3, j]
            products[source, j] -= value
            products[target, j] += value


@jit_overload(interface.move_rows, Gram)
def _move_gram_rows(gram: Gram, state: GramState, weights: np.ndarray, moves: Moves, move_count: int) -> None:
    """Batch the rows that have the same source and target, in a queue selected by a hash of that pair."""
    (products, queues, headers), gram_values = state, gram.values
    for move in range(move_count):
        source, target = moves.sources[move], moves.targets[move]
        queue = (source * 37 + target) & (_QUEUE_COUNT - 1)
        size = headers[queue, 0]
        if size == 4 or (size and (headers[queue, 1] != source or headers[queue, 2] != target)):
            _transfer_rows(products, gram_values, weights, queues[queue], size, headers[queue, 1], headers[queue, 2])
            size = 0
        queues[queue, size] = moves.rows[move]
        headers[queue, 0], headers[queue, 1], headers[queue, 2] = size + 1, source, target
    for queue in range(_QUEUE_COUNT):
        if headers[queue, 0]:
            _transfer_rows(
                products, gram_values, weights, queues[queue], headers[queue, 0], headers[queue, 1], headers[queue, 2]
            )
            headers[queue, 0] = 0


@jit_helper(fastmath={"contract"})
def _add_scaled_vector(matrix: CompressedMatrix, index: int, factor: float, out: np.ndarray) -> None:
    for entry in range(matrix.indptr[index], matrix.indptr[index + 1]):
        out[matrix.indices[entry]] += factor * matrix.values[entry]


@jit_helper(fastmath={"contract", "reassoc"})
def _add_products(rows: CompressedMatrix, vector: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        total = 0.0
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            total += rows.values[entry] * vector[rows.indices[entry]]
        out[row] += total


@jit_overload(interface.move_rows, SparsePoints)
def _move_sparse_rows(
    points: SparsePoints, state: SparseState, weights: np.ndarray, moves: Moves, move_count: int
) -> None:
    rows, delta = points.rows, state.delta
    for cluster in range(len(state.products)):
        products, moved_count = state.products[cluster], 0
        for move in range(move_count):
            if moves.sources[move] == cluster or moves.targets[move] == cluster:
                row = moves.rows[move]
                state.moved_rows[moved_count] = row
                moved_count += 1
                _add_scaled_vector(rows, row, weights[row] if moves.targets[move] == cluster else -weights[row], delta)
        if moved_count > _FULL_UPDATE_FRACTION * len(products):
            _add_products(rows, delta, products)
            delta[:] = 0.0
            continue
        for row in state.moved_rows[:moved_count]:
            for entry in range(rows.indptr[row], rows.indptr[row + 1]):
                column = rows.indices[entry]
                if delta[column]:
                    _add_scaled_vector(points.columns, column, delta[column], products)
                    delta[column] = 0.0


@jit_overload(interface.update_centroids, Gram, SparsePoints)
def _update_centroids(geometry: Any, state: Any, weights: np.ndarray, clusters: Clusters, tolerance: float) -> None:
    """Compute the squared norm of each cluster's sum as the weighted sum of its products with the members."""
    clusters.offset[:] = 0.0
    for row in range(len(weights)):
        cluster = clusters.labels[row]
        if cluster >= 0:
            clusters.offset[cluster] += weights[row] * state.products[cluster, row]
    for cluster in range(len(clusters.weight)):
        clusters.offset[cluster] /= clusters.weight[cluster] * clusters.weight[cluster]
        clusters.scale[cluster] = 2 / clusters.weight[cluster]


@jit_overload(interface.fill_block, Gram, SparsePoints)
def fill_consecutive_block(
    geometry: Any, state: Any, labels: np.ndarray, start: int, block: np.ndarray
) -> tuple[np.ndarray, int, int, int]:
    row_count = min(len(block), len(labels) - start)
    for index in range(row_count):
        block[index] = start + index
    return state.products, start, row_count, start + row_count


@jit_overload(interface.update_margins, Gram, SparsePoints)
def skip_margins(
    geometry: Any,
    state: Any,
    block: np.ndarray,
    nearest: np.ndarray,
    upper_bounds: np.ndarray,
    lower_bounds: np.ndarray,
) -> None:
    """Do nothing: these geometries estimate every row in every iteration."""
