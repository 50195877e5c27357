"""The graph of nearest neighbours, which depends only on the order of a measure's values."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags

from wekabridge import measures
from wekabridge.measures.rows import WeightRows

_MAX_NEIGHBOURS, _MIN_NEIGHBOURS = 100, 10
_SAMPLE_SIZE = 64


def find_distinct_rows(rows: WeightRows) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the distinct rows, and each row's index among those.

    They are sorted by a hash of their values. That order is pseudo-random, and independent of the input order.
    """
    rows = rows.to_sparse()
    columns = rows.get_entry_columns()
    digests = [
        hashlib.sha256(columns[start:stop].tobytes() + rows.values[start:stop].tobytes()).digest()
        for start, stop in pairwise(rows.indptr.tolist())
    ]
    return np.unique(np.array(digests, "S32"), return_index=True, return_inverse=True)[1:]


def choose_neighbour_count(row_count: int, n_clusters: int) -> int:
    """Return half the mean cluster size, or all other members of a small cluster, whose graph would fall apart."""
    cluster_size = row_count // n_clusters
    return max(min(cluster_size // 2, _MAX_NEIGHBOURS), min(cluster_size - 1, _MIN_NEIGHBOURS), 1)


def find_neighbours(vectors: Any, measure: measures.Measure, count: int, jobs: int | None) -> np.ndarray:
    """Return each row's `count` nearest rows, closest first. The rows must be in pseudo-random order.

    An index is -1 if that row is no closer than the farthest of a sample, as when both have a cosine of 0.
    """
    indices, values = measures.nearest(vectors, None, measure, count, jobs=jobs)
    sign = -1 if measure.is_similarity else 1
    sample_values = measures.pairwise(vectors, vectors[:_SAMPLE_SIZE], measure, jobs=jobs)
    return np.where(sign * values < (sign * sample_values).max(axis=1, keepdims=True), indices, -1)


def build_graph(neighbours: np.ndarray) -> csr_matrix:
    """Return the symmetric adjacency matrix A, normalised to D^-1/2 A D^-1/2. Weights fall linearly with rank."""
    (row_count, count), is_edge = neighbours.shape, neighbours >= 0
    weights = np.broadcast_to(1 - np.arange(count) / count, neighbours.shape)
    indptr = np.append(0, is_edge.sum(axis=1).cumsum())
    graph = csr_matrix((weights[is_edge], neighbours[is_edge], indptr), (row_count, row_count))
    graph += graph.T
    # A missing neighbour counts in the degree. Otherwise a few rows that resemble only each other would have an
    # eigenvalue near 1, and displace a large cluster.
    scale = diags((np.asarray(graph.sum(axis=1)).ravel() + 2 * weights.sum(axis=1, where=~is_edge)) ** -0.5)
    return scale @ graph @ scale
