"""The geometry that stores each cluster as the sum of its dense points, and skips rows that cannot change cluster.

A row's margin is the difference between its distances to the second-nearest and the nearest centroid. The row is
skipped until the centroids' total displacement, errors included, reaches that margin (Hamerly's bound).
"""

from typing import NamedTuple

import numpy as np

from wekabridge.clustering.fast.spaces import interface
from wekabridge.clustering.fast.spaces.interface import (
    BLOCK_SIZE,
    EPSILON,
    UNDERFLOW_TOLERANCE,
    Clusters,
    Moves,
    allocate_aligned,
)
from wekabridge.clustering.fast.spaces.products import (
    MIN_WIDE_COLUMNS,
    Points,
    compute_narrow_products,
    compute_wide_products,
    write_direction,
)
from wekabridge.utils.jit import jit_helper, jit_kernel, jit_overload


@jit_helper
def _write_point(points: Points, row: int, out: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] = (points.values[row, j] - points.centre[j]) * points.scale[j]


@jit_kernel(fastmath={"reassoc"})
def compute_squared_norms(points: Points, out: np.ndarray, directions: np.ndarray) -> None:
    """Also write the points' `directions`, if that array has columns."""
    point = np.empty(len(points.centre))
    for row in range(len(out)):
        _write_point(points, row, point)
        total = 0.0
        for j in range(len(point)):
            total += point[j] * point[j]
        out[row] = total
        if directions.shape[1]:
            write_direction(point, np.sqrt(total), directions[row])


class PointState(NamedTuple):
    totals: np.ndarray
    factors: np.ndarray
    previous: np.ndarray  # the centroids of the previous iteration
    displacements: np.ndarray  # of each centroid since the previous iteration
    margin_losses: np.ndarray  # [cluster + 1]: cumulative loss of margin; index 0 is for unassigned rows
    thresholds: np.ndarray  # [row]: the margin loss at which the row must be estimated again
    packed: np.ndarray
    products: np.ndarray


@jit_overload(interface.allocate_state, Points)
def _allocate_state(points: Points, n_clusters: int) -> PointState:
    row_count, column_count = points.values.shape
    padded_count = column_count + -column_count % 8
    totals, factors, previous = (
        np.zeros((n_clusters, column_count)),
        allocate_aligned(n_clusters, padded_count),
        np.zeros((n_clusters, column_count)),
    )
    packed, products = (
        allocate_aligned(padded_count * (column_count < MIN_WIDE_COLUMNS), BLOCK_SIZE + 8),
        allocate_aligned(n_clusters, BLOCK_SIZE + 8),
    )
    return PointState(
        totals, factors, previous, np.zeros(n_clusters), np.zeros(n_clusters + 1), np.zeros(row_count), packed, products
    )


@jit_overload(interface.move_rows, Points)
def _move_rows(points: Points, state: PointState, weights: np.ndarray, moves: Moves, move_count: int) -> None:
    (values, centre, scale), totals = points, state.totals
    for move in range(move_count):
        row, source, target = moves.rows[move], moves.sources[move], np.uint32(moves.targets[move])
        weight = weights[row]
        for j in range(len(centre)):
            totals[target, j] += (values[row, j] - centre[j]) * scale[j] * weight
        for j in range(len(centre) if source >= 0 else 0):
            totals[source, j] -= (values[row, j] - centre[j]) * scale[j] * weight


@jit_overload(interface.update_centroids, Points)
def _update_centroids(
    points: Points, state: PointState, weights: np.ndarray, clusters: Clusters, tolerance: float
) -> None:
    n_clusters, column_count = state.totals.shape
    displacements, largest, second_largest = state.displacements, 0.0, 0.0
    for cluster in range(n_clusters):
        displacements[cluster] = 0.0
        if clusters.sizes[cluster]:
            squared_norm, squared_displacement = 0.0, clusters.changed_mode_counts[cluster] + UNDERFLOW_TOLERANCE
            for column in range(column_count):
                mean = state.totals[cluster, column] / clusters.weight[cluster]
                state.factors[cluster, column] = state.totals[cluster, column] * points.scale[column]
                squared_norm += mean * mean
                squared_displacement += (mean - state.previous[cluster, column]) * (
                    mean - state.previous[cluster, column]
                )
                state.previous[cluster, column] = mean
            clusters.offset[cluster], clusters.scale[cluster] = squared_norm, 2 / clusters.weight[cluster]
            displacements[cluster] = np.sqrt(squared_displacement) + tolerance
            largest, second_largest = (
                max(largest, displacements[cluster]),
                max(second_largest, min(largest, displacements[cluster])),
            )
    for cluster in range(n_clusters):
        largest_other = second_largest if displacements[cluster] == largest else largest
        state.margin_losses[cluster + 1] = (
            state.margin_losses[cluster + 1] + displacements[cluster] + largest_other
        ) * (1 + 4 * EPSILON)


@jit_overload(interface.fill_block, Points)
def _fill_block(
    points: Points, state: PointState, labels: np.ndarray, start: int, block: np.ndarray
) -> tuple[np.ndarray, int, int, int]:
    row_count, thresholds, margin_losses = np.uint64(0), state.thresholds, state.margin_losses
    while start < len(labels) and row_count < BLOCK_SIZE - 8:
        end = min(start + BLOCK_SIZE - int(np.int64(row_count)), len(labels))
        for row in range(np.uint64(start), np.uint64(end)):
            block[row_count] = row
            row_count += np.uint64(not thresholds[row] > margin_losses[np.uint32(labels[row] + 1)])
        start = end
    if len(points.centre) < MIN_WIDE_COLUMNS:
        compute_narrow_products(points, block[:row_count], state.factors, state.packed, state.products)
    else:
        compute_wide_products(points, block[:row_count], state.factors, state.products)
    return state.products, 0, int(np.int64(row_count)), start


@jit_overload(interface.update_margins, Points)
def _update_margins(
    points: Points,
    state: PointState,
    block: np.ndarray,
    nearest: np.ndarray,
    upper_bounds: np.ndarray,
    lower_bounds: np.ndarray,
) -> None:
    for index in range(len(block)):
        lower_bounds[index] = np.sqrt(max(lower_bounds[index], 0.0)) - np.sqrt(upper_bounds[index])
    for index in range(len(block)):
        state.thresholds[block[index]] = state.margin_losses[np.uint64(nearest[index] + 1)] + lower_bounds[index]
