"""Mean silhouette coefficients of many clusterings of the same rows, from one pass over the pairwise distances."""

import numpy as np
from scipy import sparse

from wekabridge.clustering.analysis.feature_space import (
    FeatureSpace,
    Matrix,
    compute_squared_distances,
    compute_squared_norms,
)
from wekabridge.utils.randomness import create_rng
from wekabridge.utils.threads import limit_blas_threads, map_in_threads

MAX_SAMPLE_SIZE = 3_000
_ROWS_PER_BLOCK = 64  # The distances from one block to all rows fit in the CPU cache.
_CLUSTERS_PER_BATCH = 4_000


def sample_rows(row_count: int, random_state: int) -> np.ndarray:
    if row_count <= MAX_SAMPLE_SIZE:
        return np.arange(row_count)
    return np.sort(create_rng(random_state, "silhouette").choice(row_count, MAX_SAMPLE_SIZE, replace=False))


def compute_silhouettes(
    space: FeatureSpace, assignments: np.ndarray, random_state: int, jobs: int | None
) -> np.ndarray:
    """Return each run's mean silhouette, or NaN if it has fewer than two clusters. Unclustered rows are excluded."""
    rows = sample_rows(assignments.shape[1], random_state)
    # Many seeds give the same partition with different cluster numbers.
    index_by_partition: dict[bytes, int] = {}
    partition_indices = [
        index_by_partition.setdefault(_renumber_clusters(run[rows]).tobytes(), len(index_by_partition))
        for run in assignments
    ]
    partitions = np.array([np.frombuffer(partition, np.int32) for partition in index_by_partition])
    points, batch_size = space.embed_rows(rows), max(1, _CLUSTERS_PER_BATCH // (int(partitions.max()) + 2))
    with limit_blas_threads():
        batches = [
            _score_partitions(points, partitions[start : start + batch_size], jobs)
            for start in range(0, len(partitions), batch_size)
        ]
    return np.concatenate(batches)[partition_indices]


def _renumber_clusters(clusters: np.ndarray) -> np.ndarray:
    """Number the clusters from 1 in order of first appearance. An unclustered row gets 0."""
    numbers, first_rows, inverse = np.unique(clusters, return_index=True, return_inverse=True)
    ranks = np.where(numbers < 0, -1, first_rows).argsort().argsort() + (numbers[0] >= 0)
    return ranks.astype(np.int32)[inverse]


def _score_partitions(points: Matrix, partitions: np.ndarray, jobs: int | None) -> np.ndarray:
    cluster_counts, row_count = partitions.max(axis=1), partitions.shape[1]
    offsets = np.cumsum([0, *(cluster_counts + 1)])
    cluster_ids = partitions + offsets[:-1, None]  # unique across the partitions
    sizes = np.bincount(cluster_ids.ravel(), minlength=offsets[-1])
    coordinates = cluster_ids.ravel(), np.tile(np.arange(row_count), len(partitions))
    membership = sparse.csr_array((np.ones(cluster_ids.size), coordinates), (offsets[-1], row_count))
    squared_norms = compute_squared_norms(points)

    def sum_block(start: int) -> np.ndarray:
        block = slice(start, start + _ROWS_PER_BLOCK)
        distance_sums = membership @ np.sqrt(compute_squared_distances(points, squared_norms, points[block]))
        assigned_ids, columns = cluster_ids[:, block], np.arange(distance_sums.shape[1])
        intra_cluster = distance_sums[assigned_ids, columns] / np.maximum(sizes[assigned_ids] - 1, 1)
        distance_sums[assigned_ids, columns] = distance_sums[offsets[:-1]] = np.inf
        nearest_cluster = np.minimum.reduceat(distance_sums / np.maximum(sizes, 1)[:, None], offsets[:-1])
        is_scored = (partitions[:, block] > 0) & (sizes[assigned_ids] > 1)  # A singleton cluster scores 0.
        with np.errstate(invalid="ignore"):
            coefficients = (nearest_cluster - intra_cluster) / np.maximum(nearest_cluster, intra_cluster)
        return np.nansum(coefficients, axis=1, where=is_scored)

    totals = sum(map_in_threads(sum_block, range(0, row_count, _ROWS_PER_BLOCK), jobs))
    return np.where(cluster_counts > 1, totals / np.maximum(np.count_nonzero(partitions, axis=1), 1), np.nan)
