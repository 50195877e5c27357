"""Ranking of the clusters by estimated distance, for one block of rows."""

from typing import NamedTuple

import numpy as np

from wekabridge.clustering.fast.error_bound import ClusterErrors, compute_slack
from wekabridge.clustering.fast.spaces.interface import BLOCK_SIZE, Clusters
from wekabridge.clustering.fast.spaces.space import Space
from wekabridge.java.distance_limit import MAX_DISTANCE
from wekabridge.utils.jit import jit_helper


class Block(NamedTuple):
    """A block of rows, each with its nearest cluster by estimate and its two smallest estimates."""

    rows: np.ndarray
    nearest: np.ndarray
    best: np.ndarray
    second: np.ndarray


@jit_helper
def allocate_block() -> Block:
    return Block(
        np.empty(BLOCK_SIZE, np.uint32), np.zeros(BLOCK_SIZE, np.int64), np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE)
    )


@jit_helper
def _update_top_two(value: float, cluster: int, best: float, second: float, nearest: int) -> tuple[float, float, int]:
    larger = best if value < best else value
    return value if value < best else best, larger if larger < second else second, cluster if value < best else nearest


@jit_helper(fastmath={"contract"})
def find_two_nearest(
    products: np.ndarray, first_column: int, row_count: int, offset: np.ndarray, scale: np.ndarray, block: Block
) -> None:
    """Rank four clusters per step, for SIMD. `offset` and `scale` are padded to a multiple of four."""
    best, second, nearest, last = block.best, block.second, block.nearest, len(products) - 1
    for i in range(row_count):
        best[i] = second[i] = np.inf
    for c in range(0, len(products), 4):
        dots0, dots1 = products[c, first_column:], products[min(c + 1, last), first_column:]
        dots2, dots3 = products[min(c + 2, last), first_column:], products[min(c + 3, last), first_column:]
        offset0, offset1, offset2, offset3 = offset[c], offset[c + 1], offset[c + 2], offset[c + 3]
        scale0, scale1, scale2, scale3 = scale[c], scale[c + 1], scale[c + 2], scale[c + 3]
        for i in range(row_count):
            low, high, label = _update_top_two(offset0 - scale0 * dots0[i], c, best[i], second[i], nearest[i])
            low, high, label = _update_top_two(offset1 - scale1 * dots1[i], c + 1, low, high, label)
            low, high, label = _update_top_two(offset2 - scale2 * dots2[i], c + 2, low, high, label)
            low, high, label = _update_top_two(offset3 - scale3 * dots3[i], c + 3, low, high, label)
            best[i], second[i], nearest[i] = low, high, label


@jit_helper
def bound_distances(space: Space, errors: ClusterErrors, error: float, block: Block, row_count: int) -> int:
    """Turn `best` into an upper bound and `second` into a lower bound. Return the number of rows where they overlap."""
    ambiguous_count = 0
    for index in range(row_count):
        norm = space.norms[block.rows[index]]
        squared_norm, row_slack = norm * norm, compute_slack(space, norm, error)
        upper_bound = block.best[index] + squared_norm + row_slack + 2 * errors.slack[np.uint64(block.nearest[index])]
        lower_bound = block.second[index] + squared_norm - row_slack
        # WEKA assigns cluster 0 to a row beyond MAX_DISTANCE from every centroid, so that limit caps the bound.
        lower_bound = MAX_DISTANCE if lower_bound > MAX_DISTANCE else lower_bound
        block.best[index], block.second[index] = upper_bound, lower_bound
        ambiguous_count += not lower_bound > upper_bound
    return ambiguous_count


@jit_helper
def find_candidates(clusters: Clusters, products: np.ndarray, column: int, limit: float, out: np.ndarray) -> int:
    """Write the clusters whose estimate in `column` of `products` is at most `limit`, and return their count."""
    count = 0
    for cluster in range(len(products)):
        if (
            clusters.sizes[cluster]
            and not clusters.offset[cluster] - clusters.scale[cluster] * products[cluster, column] > limit
        ):
            out[count] = cluster
            count += 1
    return count
