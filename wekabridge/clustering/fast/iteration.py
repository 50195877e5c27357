"""The k-means loop for one seed: estimate every distance, and use WEKA's arithmetic only where that is ambiguous.

`spaces` computes the estimates, and `error_bound` bounds their error.

WEKA renumbers the clusters when one becomes empty, and counts that as a change. Its extra iteration moves no row, so
clusters here keep their indices and are renumbered once, at the end.
"""

from typing import Any, NamedTuple

import numpy as np

from wekabridge.clustering.fast import error_bound, ranking
from wekabridge.clustering.fast import weka_arithmetic as weka
from wekabridge.clustering.fast.spaces import interface, nominal
from wekabridge.clustering.fast.spaces.interface import Clusters, Moves, OrderedRows
from wekabridge.clustering.fast.spaces.space import Space
from wekabridge.utils.jit import jit_helper, jit_kernel


class ExactState(NamedTuple):
    """The inputs of WEKA's exact arithmetic, and a cache of the centroids computed with it."""

    table: weka.RawTable
    metric: weka.Metric
    order: np.ndarray
    initial_rows: np.ndarray
    centroids: weka.Centroids
    is_computed: np.ndarray
    candidates: np.ndarray
    distances: np.ndarray


class RunState(NamedTuple):
    """The mutable state of one seed's run."""

    clusters: Clusters
    moves: Moves
    ordered_rows: OrderedRows
    state: Any
    modes: nominal.Modes | None
    errors: error_bound.ClusterErrors
    block: ranking.Block


@jit_kernel
def run_seed(
    table: weka.RawTable,
    metric: weka.Metric,
    space: Space,
    order: np.ndarray,
    initial_rows: np.ndarray,
    max_iterations: int,
    stop_flag: np.ndarray,
    out: np.ndarray,
    centroids_out: np.ndarray,
) -> int:
    """Write each row's cluster to `out`, and the centroids to `centroids_out` if it has rows. Return the cluster count.

    `order` is WEKA's row order. The run ends early when another thread sets `stop_flag[0]`.
    """
    n_clusters = len(initial_rows)
    centroids = weka.allocate_centroids(n_clusters, len(metric.minimum))
    exact = ExactState(table, metric, order, initial_rows, centroids, *_allocate_exact_buffers(n_clusters))
    clusters, moves, ordered_rows = _initialise_clusters(
        table, order, initial_rows, len(space.norms), space.has_integer_weights
    )
    state, modes = (
        interface.allocate_state(space.geometry, n_clusters),
        nominal.allocate_modes(space.nominal, n_clusters),
    )
    run = RunState(
        clusters, moves, ordered_rows, state, modes, error_bound.allocate_errors(n_clusters), ranking.allocate_block()
    )
    return _iterate(space, run, exact, max_iterations, stop_flag, out, centroids_out)


@jit_helper  # Numba would compile `np.zeros` again for a kernel's own calls.
def _allocate_exact_buffers(n_clusters: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.zeros(n_clusters, np.int64), np.zeros(n_clusters, np.int64), np.zeros(n_clusters)


@jit_helper
def _initialise_clusters(
    table: weka.RawTable, order: np.ndarray, initial_rows: np.ndarray, row_count: int, has_integer_weights: bool
) -> tuple[Clusters, Moves, OrderedRows]:
    """Return empty clusters, and the moves that assign each initial row to its cluster."""
    n_clusters, ordered_count = len(initial_rows), 0 if has_integer_weights else len(order)
    labels = np.empty(row_count, np.int32)
    labels[:] = -1
    moves = Moves(np.empty(row_count, np.uint32), np.empty(row_count, np.int32), np.empty(row_count, np.int32))
    for cluster in range(n_clusters):
        moves.rows[cluster], moves.sources[cluster], moves.targets[cluster] = initial_rows[cluster], -1, cluster
    ordered_rows = OrderedRows(np.empty(ordered_count, np.uint32), np.zeros(ordered_count))
    for index in range(ordered_count):
        ordered_rows.rows[index], ordered_rows.weights[index] = table.rows[order[index]], table.weights[order[index]]
    clusters = Clusters(
        labels,
        np.zeros(n_clusters, np.int64),
        np.zeros(n_clusters),
        np.zeros(n_clusters + 3),
        np.zeros(n_clusters + 3),
        np.zeros(n_clusters),
    )
    return clusters, moves, ordered_rows


@jit_helper(_nrt=False)  # Without reference counting, passing arrays costs nothing, but no callee may allocate.
def _iterate(
    space: Space,
    run: RunState,
    exact: ExactState,
    max_iterations: int,
    stop_flag: np.ndarray,
    out: np.ndarray,
    centroids_out: np.ndarray,
) -> int:
    move_count, error = len(exact.initial_rows), 0.0
    # The last iteration is AddCluster's: it assigns the rows and updates no centroid.
    for iteration in range(max_iterations + 1):
        _apply_moves(space, run.clusters, run.moves, move_count, run.ordered_rows, exact.is_computed)
        error = _update_centroids(space, run, move_count, error)
        move_count = _assign_rows(space, run, exact, error, iteration == 0, stop_flag)
        if iteration == 0:  # Rounding can make the mean of one row differ from that row.
            exact.is_computed[:] = 0
        if stop_flag[0] or (iteration and not move_count):
            break

    labels, cluster_numbers, cluster_count = run.clusters.labels, exact.candidates, 0
    for cluster in range(len(cluster_numbers)):
        cluster_numbers[cluster] = cluster_count
        if run.clusters.sizes[cluster] and len(centroids_out):
            _write_centroid(space, run, exact, cluster, centroids_out[cluster_count])
        cluster_count += run.clusters.sizes[cluster] > 0
    for move in range(move_count):
        labels[run.moves.rows[move]] = run.moves.targets[move]
    for index in range(len(out)):
        out[index] = cluster_numbers[labels[exact.table.rows[index]]]
    return cluster_count


@jit_helper
def _apply_moves(
    space: Space, clusters: Clusters, moves: Moves, move_count: int, ordered_rows: OrderedRows, is_computed: np.ndarray
) -> None:
    for move in range(move_count):
        row = moves.rows[move]
        clusters.labels[row] = moves.targets[move]
        for cluster, sign in ((moves.sources[move], -1), (moves.targets[move], 1)):
            if cluster >= 0:
                clusters.weight[cluster] += sign * space.weights[row]
                clusters.sizes[cluster] += sign * np.int64(space.row_repeats[row])
                is_computed[cluster] = 0
    if len(ordered_rows.rows):
        clusters.weight[:] = 0.0
        for index in range(len(ordered_rows.rows)):
            cluster = clusters.labels[ordered_rows.rows[index]]
            if cluster >= 0:
                clusters.weight[cluster] += ordered_rows.weights[index]


@jit_helper
def _update_centroids(space: Space, run: RunState, move_count: int, previous_error: float) -> float:
    """Update the estimated centroids, and return the bound on their distance from WEKA's."""
    interface.move_rows(space.geometry, run.state, space.weights, run.moves, move_count)
    nominal.update_modes(space.nominal, run.modes, run.clusters, space.weights, run.moves, move_count, run.ordered_rows)
    error_bound.accumulate_drift(space, run.errors, run.moves, move_count)
    error = error_bound.compute_centroid_error(run.clusters, run.errors, space.condition_number)
    tolerance = 2 * (previous_error + error) + 8 * space.kappa * (space.max_norm + error) + space.absolute_error
    interface.update_centroids(space.geometry, run.state, space.weights, run.clusters, tolerance)
    error_bound.subtract_slack(space, run.clusters, run.errors, error)
    return error


@jit_helper
def _assign_rows(
    space: Space, run: RunState, exact: ExactState, error: float, is_first_iteration: bool, stop_flag: np.ndarray
) -> int:
    """Find each row's nearest centroid, block by block. Record the moves in `run.moves`, and return their count."""
    clusters, block, moves, labels = run.clusters, run.block, run.moves, run.clusters.labels
    move_count = start = 0
    while start < len(labels) and not stop_flag[0]:
        products, first_column, row_count, start = interface.fill_block(
            space.geometry, run.state, labels, start, block.rows
        )
        rows = block.rows[:row_count]
        products, first_column = nominal.add_mismatches(
            space.nominal, run.modes, clusters.scale, rows, products, first_column
        )
        ranking.find_two_nearest(products, first_column, row_count, clusters.offset, clusters.scale, block)
        if ranking.bound_distances(space, run.errors, error, block, row_count):
            for index in range(row_count):
                if not block.second[index] > block.best[index]:
                    norm = space.norms[rows[index]]
                    limit = block.best[index] - norm * norm + error_bound.compute_slack(space, norm, error)
                    candidate_count = ranking.find_candidates(
                        clusters, products, first_column + index, limit, exact.candidates
                    )
                    block.nearest[index] = _assign_exactly(
                        space, run, exact, rows[index], exact.candidates[:candidate_count], is_first_iteration
                    )
        interface.update_margins(space.geometry, run.state, rows, block.nearest, block.best, block.second)
        for index in range(row_count):
            row, nearest_cluster = rows[index], block.nearest[index]
            if nearest_cluster != labels[row]:
                moves.rows[move_count], moves.sources[move_count], moves.targets[move_count] = (
                    row,
                    labels[row],
                    nearest_cluster,
                )
                move_count += 1
    return move_count


@jit_helper
def _assign_exactly(
    space: Space, run: RunState, exact: ExactState, row: int, candidates: np.ndarray, is_first_iteration: bool
) -> int:
    """Return the cluster among `candidates` that WEKA's arithmetic selects for `row`."""
    raw_values = exact.centroids.buffer
    for cluster in candidates:
        if not exact.is_computed[cluster]:
            if is_first_iteration:
                weka.copy_row(exact.table, exact.initial_rows[cluster], raw_values)
            else:
                _write_centroid(space, run, exact, cluster, raw_values)
            weka.store_centroid(exact.table, exact.metric, raw_values, exact.centroids, cluster)
            exact.is_computed[cluster] = 1
    weka.compute_row_distances(exact.table, exact.metric, row, exact.centroids, candidates, exact.distances)
    first_nonempty = 0
    while not run.clusters.sizes[first_nonempty]:
        first_nonempty += 1
    return weka.find_nearest(candidates, exact.distances, first_nonempty)


@jit_helper
def _write_centroid(space: Space, run: RunState, exact: ExactState, cluster: int, out: np.ndarray) -> None:
    interface.write_exact_centroid(
        space.geometry, run.state, exact.table, exact.order, run.clusters.labels, cluster, out
    )
    nominal.write_modes(space.nominal, run.modes, cluster, out)
