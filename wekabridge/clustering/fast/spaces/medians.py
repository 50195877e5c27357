"""The geometry for Manhattan distance, where a centroid is the unweighted median of its members.

The distance from y to m is `sum|y| + sum|m| - 2 * overlap`, where the overlap is the sum of min(|y|, |m|) over the
columns in which they have the same sign. Zeros contribute nothing, so dense and sparse rows share this code.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from wekabridge.clustering.fast.spaces import interface
from wekabridge.clustering.fast.spaces.gram import CompressedMatrix, fill_consecutive_block, skip_margins
from wekabridge.clustering.fast.spaces.interface import Clusters, Moves
from wekabridge.utils.jit import jit_helper, jit_overload


class SortedColumns(NamedTuple):
    columns: CompressedMatrix  # the non-zero raw values, in ascending order within each column
    widths: np.ndarray
    column_repeats: np.ndarray  # the number of occurrences of each distinct column
    row_repeats: np.ndarray  # the number of occurrences of each distinct row

    @classmethod
    def from_csc(cls, matrix: Any, widths: np.ndarray, column_repeats: np.ndarray, row_repeats: np.ndarray) -> Self:
        order = np.lexsort((matrix.data, np.repeat(np.arange(len(widths)), np.diff(matrix.indptr))))
        columns = CompressedMatrix.from_scipy(matrix)
        return cls(
            CompressedMatrix(columns.indptr, columns.indices[order], columns.values[order]),
            widths,
            column_repeats,
            row_repeats,
        )


class MedianState(NamedTuple):
    products: np.ndarray  # the overlaps
    values: np.ndarray
    has_changed: np.ndarray
    counts: np.ndarray  # work buffer, as is `middle_values`
    middle_values: np.ndarray


@jit_overload(interface.allocate_state, SortedColumns)
def _allocate_state(geometry: SortedColumns, n_clusters: int) -> MedianState:
    overlaps, values = (np.zeros((n_clusters, len(geometry.row_repeats))), np.zeros((n_clusters, len(geometry.widths))))
    return MedianState(
        overlaps, values, np.zeros(n_clusters, np.bool_), np.zeros((2, n_clusters), np.int64), np.zeros((2, n_clusters))
    )


@jit_overload(interface.move_rows, SortedColumns)
def _move_rows(geometry: SortedColumns, state: MedianState, weights: np.ndarray, moves: Moves, move_count: int) -> None:
    for move in range(move_count):
        state.has_changed[moves.targets[move]] = True
        if moves.sources[move] >= 0:
            state.has_changed[moves.sources[move]] = True


@jit_helper
def _compute_medians(geometry: SortedColumns, clusters: Clusters, state: MedianState) -> None:
    """Scan each sorted column for each cluster's two middle values, which coincide if its size is odd."""
    (indptr, rows, values), sizes, out = geometry.columns, clusters.sizes, state.values
    zero_counts, visited_counts, lower, upper = (
        state.counts[0],
        state.counts[1],
        state.middle_values[0],
        state.middle_values[1],
    )
    n_clusters, column_count = out.shape
    for column in range(column_count):
        for cluster in range(n_clusters):
            zero_counts[cluster], visited_counts[cluster], lower[cluster], upper[cluster] = sizes[cluster], 0, 0.0, 0.0
        for entry in range(indptr[column], indptr[column + 1]):
            cluster = clusters.labels[rows[entry]]
            if cluster >= 0:
                zero_counts[cluster] -= np.int64(geometry.row_repeats[rows[entry]])
        for entry in range(indptr[column], indptr[column + 1]):
            cluster = clusters.labels[rows[entry]]
            if cluster >= 0:
                rank, repeat_count = (
                    visited_counts[cluster] + zero_counts[cluster] * (values[entry] > 0),
                    np.int64(geometry.row_repeats[rows[entry]]),
                )
                visited_counts[cluster] += repeat_count
                if rank <= (sizes[cluster] - 1) // 2 < rank + repeat_count:
                    lower[cluster] = values[entry]
                if rank <= sizes[cluster] // 2 < rank + repeat_count:
                    upper[cluster] = values[entry]
        for cluster in range(n_clusters):
            out[cluster, column] = (lower[cluster] + upper[cluster]) / 2


@jit_overload(interface.update_centroids, SortedColumns)
def _update_centroids(
    geometry: SortedColumns, state: MedianState, weights: np.ndarray, clusters: Clusters, tolerance: float
) -> None:
    _compute_medians(geometry, clusters, state)
    indptr, rows, values = geometry.columns
    for cluster in range(len(state.values)):
        overlaps, norm = state.products[cluster], 0.0
        if state.has_changed[cluster]:
            overlaps[:] = 0.0
        for column in range(len(geometry.widths)):
            median = state.values[cluster, column]
            if median:
                magnitude, sign = abs(median), 1.0 if median > 0 else -1.0
                width, repeat_count = geometry.widths[column], geometry.column_repeats[column]
                norm += magnitude / width * repeat_count
                if state.has_changed[cluster]:
                    for entry in range(indptr[column], indptr[column + 1]):
                        overlaps[rows[entry]] += min(max(sign * values[entry], 0.0), magnitude) / width * repeat_count
        clusters.offset[cluster], clusters.scale[cluster], state.has_changed[cluster] = norm, 2.0, False


jit_overload(interface.fill_block, SortedColumns)(fill_consecutive_block)
jit_overload(interface.update_margins, SortedColumns)(skip_margins)


@jit_overload(interface.write_exact_centroid, SortedColumns)
def _write_median(
    geometry: SortedColumns,
    state: MedianState,
    table: Any,
    order: np.ndarray,
    labels: np.ndarray,
    cluster: int,
    out: np.ndarray,
) -> None:
    for column in range(len(out)):
        out[column] = state.values[cluster, column]
