"""The geometry for wide numeric rows, which keeps a lower bound for each row and cluster (Elkan's bounds).

Three steps discard clusters for a row: the stored bounds, int16 estimates that also renew those bounds, and last the
float64 products of `Points`, which only a row that may move receives.

The bounds are on D, the distance to the estimated centroid. WEKA's squared distance is within G = kappa R^2 + 4 E R of
D^2 (see `error_bound`), so a cluster is discarded only if its D exceeds another's by a `guard` above sqrt(2 G).
"""

from typing import NamedTuple

import numpy as np

from wekabridge.clustering.fast.spaces import interface
from wekabridge.clustering.fast.spaces.interface import BLOCK_SIZE, Clusters, Moves
from wekabridge.clustering.fast.spaces.points import PointState
from wekabridge.clustering.fast.spaces.products import (
    DIRECTION_NORM,
    Points,
    compute_cosine,
    compute_product,
    write_direction,
)
from wekabridge.utils.jit import jit_helper, jit_overload

_FLOAT32_ROUNDING = 2.0**-24
_FLOAT32_UNDERFLOW = 1e-15  # as a distance
_INFINITY_BITS = 0x7F800000
_DISCARDED = -1e300  # a product whose estimate exceeds every distance. An infinity could give NaN.


class BoundedPoints(NamedTuple):
    points: Points
    directions: np.ndarray  # from `write_direction`, padded with zeros
    norms: np.ndarray
    max_norm: float
    cosine_error: float

    @classmethod
    def from_points(cls, points: Points, directions: np.ndarray, norms: np.ndarray) -> "BoundedPoints":
        # Rounding moves each coordinate by at most 0.5, and the rest covers floating-point errors.
        direction_error = 0.51 * len(points.centre) ** 0.5 / DIRECTION_NORM
        return cls(points, directions, norms, float(norms.max()), (1 + direction_error) ** 2 - 1)


class BoundedState(NamedTuple):
    """The stored bounds are offset by `path_lengths`, so that a centroid's displacement loosens them with no write."""

    points: PointState
    centroid_directions: np.ndarray
    centroid_norms: np.ndarray
    path_lengths: np.ndarray  # each centroid's total displacement, or -inf if its cluster was dropped
    lower_bounds: np.ndarray  # [row, cluster]; between iterations, infinite for the row's own cluster
    upper_bounds: np.ndarray  # [row], for the row's own cluster
    guard: np.ndarray  # one value
    flags: np.ndarray  # [cluster]: whether it is a candidate
    flag_groups: np.ndarray  # a view of `flags`, eight at a time
    candidates: np.ndarray


@jit_overload(interface.allocate_state, BoundedPoints)
def _allocate_state(geometry: BoundedPoints, n_clusters: int) -> BoundedState:
    row_count, padded_count = geometry.directions.shape
    flags = np.zeros(n_clusters + -n_clusters % 8, np.uint8)
    return BoundedState(
        interface.allocate_state(geometry.points, n_clusters),
        np.zeros((n_clusters, padded_count), np.int16),
        np.zeros(n_clusters),
        np.zeros(n_clusters, np.float32),
        np.zeros((row_count, n_clusters), np.float32),
        np.zeros(row_count),
        np.zeros(1),
        flags,
        flags.view(np.uint64),
        np.zeros(n_clusters + 1, np.uint32),
    )


@jit_overload(interface.move_rows, BoundedPoints)
def _move_rows(
    geometry: BoundedPoints, state: BoundedState, weights: np.ndarray, moves: Moves, move_count: int
) -> None:
    interface.move_rows(geometry.points, state.points, weights, moves, move_count)


@jit_overload(interface.update_centroids, BoundedPoints)
def _update_centroids(
    geometry: BoundedPoints, state: BoundedState, weights: np.ndarray, clusters: Clusters, tolerance: float
) -> None:
    interface.update_centroids(geometry.points, state.points, weights, clusters, tolerance)
    means, longest_path = state.points.previous, 0.0
    for cluster in range(len(means)):
        path_length = -np.inf
        if clusters.sizes[cluster]:
            state.centroid_norms[cluster] = np.sqrt(clusters.offset[cluster])
            write_direction(means[cluster], state.centroid_norms[cluster], state.centroid_directions[cluster])
            path_length = state.path_lengths[cluster] + state.points.displacements[cluster]
        state.path_lengths[cluster] = path_length * (1 + 2 * _FLOAT32_ROUNDING)  # Round up.
        longest_path = max(longest_path, path_length)
    # `tolerance` is at least 2 E + 4 kappa R, so 8 tolerance R exceeds 2 G. The rest covers float32 bounds.
    radius = 2 * geometry.max_norm + tolerance
    state.guard[0] = (
        np.sqrt(8 * tolerance * radius) + 8 * _FLOAT32_ROUNDING * (radius + longest_path) + _FLOAT32_UNDERFLOW
    )


@jit_helper
def _update_threshold(state: BoundedState, row: int, label: int) -> bool:
    """Set the threshold of `Points` from the stored bounds. Return whether they prove that `label` is the nearest."""
    lower_bounds, path_lengths, smallest = state.lower_bounds[row], state.path_lengths, np.int32(_INFINITY_BITS)
    for cluster in range(len(lower_bounds)):
        # Non-negative floats have the order of their bits, and only an integer minimum vectorises.
        smallest = min(smallest, np.float32(lower_bounds[cluster] - path_lengths[cluster]).view(np.int32))
    margin = np.int32(smallest).view(np.float32) - state.upper_bounds[row] - path_lengths[label] - state.guard[0]
    state.points.thresholds[row] = state.points.margin_losses[label + 1] + margin
    return margin > 0


@jit_helper
def _select_candidates(state: BoundedState, row: int, limit: float) -> int:
    """List the clusters whose lower bound is at most `limit`, and return their count."""
    lower_bounds, path_lengths, rounded_limit = state.lower_bounds[row], state.path_lengths, np.float32(limit)
    flags, count = state.flags, np.uint64(0)
    for cluster in range(len(lower_bounds)):
        flags[cluster] = lower_bounds[cluster] - path_lengths[cluster] <= rounded_limit
    for group in range(len(state.flag_groups)):
        if state.flag_groups[group]:
            for index in range(8):
                state.candidates[count] = 8 * group + index
                count += np.uint64(flags[np.uint64(8 * group + index)])
    return int(np.int64(count))


@jit_helper
def _store_upper_bound(state: BoundedState, row: int, label: int, upper_bound: float) -> bool:
    state.upper_bounds[row], state.lower_bounds[row, label] = upper_bound - state.path_lengths[label], np.inf
    return _update_threshold(state, row, label)


@jit_helper
def _estimate_distance(geometry: BoundedPoints, state: BoundedState, row: int, cluster: int) -> tuple[float, float]:
    """Return a lower bound in its stored form, and an upper bound on the squared distance."""
    norm, centroid_norm = geometry.norms[row], state.centroid_norms[cluster]
    cosine = compute_cosine(geometry.directions[row], state.centroid_directions[cluster])
    estimate = norm * norm + centroid_norm * centroid_norm - 2 * norm * centroid_norm * cosine
    error = 2 * norm * centroid_norm * geometry.cosine_error
    return np.sqrt(np.float32(max(estimate - error, 0.0))) + state.path_lengths[cluster], max(estimate + error, 0.0)


@jit_overload(interface.fill_block, BoundedPoints)
def _fill_block(
    geometry: BoundedPoints, state: BoundedState, labels: np.ndarray, start: int, block: np.ndarray
) -> tuple[np.ndarray, int, int, int]:
    row_count, guard, products, thresholds = 0, state.guard[0], state.points.products, state.points.thresholds
    while start < len(labels) and row_count < BLOCK_SIZE:
        row, label, start = start, labels[start], start + 1
        own_lower_bound = own_upper_bound = smallest = np.inf
        if label >= 0:
            if thresholds[row] > state.points.margin_losses[label + 1] + guard or _update_threshold(state, row, label):
                continue
            own_lower_bound, smallest = _estimate_distance(geometry, state, row, label)
            own_upper_bound = np.sqrt(smallest)
        for cluster in state.candidates[: _select_candidates(state, row, own_upper_bound + guard)]:
            state.lower_bounds[row, cluster], upper_bound = _estimate_distance(geometry, state, row, cluster)
            smallest = min(smallest, upper_bound)
        if label >= 0:
            if _store_upper_bound(state, row, label, own_upper_bound):
                continue
            state.lower_bounds[row, label] = own_lower_bound
        for cluster in range(len(products)):
            products[cluster, row_count] = _DISCARDED
        for cluster in state.candidates[: _select_candidates(state, row, np.sqrt(smallest) + guard)]:
            products[cluster, row_count] = compute_product(geometry.points, row, state.points.factors[cluster])
        block[row_count] = row
        row_count += 1
    return products, 0, row_count, start


@jit_overload(interface.update_margins, BoundedPoints)
def _update_margins(
    geometry: BoundedPoints,
    state: BoundedState,
    block: np.ndarray,
    nearest: np.ndarray,
    upper_bounds: np.ndarray,
    lower_bounds: np.ndarray,
) -> None:
    for index in range(len(block)):
        _store_upper_bound(state, block[index], nearest[index], np.sqrt(upper_bounds[index]) + state.guard[0])
