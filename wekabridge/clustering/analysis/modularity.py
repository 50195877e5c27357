"""Modularity on one graph of nearest neighbours, which compares spectral clusterings that have different N.

Each N has its own embedding, and the silhouette there is usually highest for the one with the fewest dimensions.
"""

from typing import Any

import numpy as np

from wekabridge.clustering.spectral.graph import choose_neighbour_count, find_distinct_rows, find_neighbours
from wekabridge.measures import Measure
from wekabridge.measures.rows import as_rows

_REFERENCE_CLUSTER_COUNT = 5  # A constant, so that a run's modularity does not depend on the range of N.


def compute_modularities(vectors: Any, measure: Measure, assignments: np.ndarray, jobs: int | None) -> np.ndarray:
    """Return for each run the fraction of edges within a cluster, minus its expected value for random edges."""
    rows = as_rows(vectors, "The vectors")
    distinct_rows = find_distinct_rows(rows)[0]
    count = choose_neighbour_count(len(distinct_rows), _REFERENCE_CLUSTER_COUNT)
    neighbours = find_neighbours(vectors[distinct_rows], measure.ensure_fitted(rows), count, jobs)
    edges = distinct_rows[np.array([np.nonzero(neighbours >= 0)[0], neighbours[neighbours >= 0]])]
    modularities = np.full(len(assignments), np.nan)
    for index, clusters in enumerate(assignments if edges.size else ()):
        endpoints = clusters[edges]
        degree_shares = np.bincount(endpoints.ravel()) / endpoints.size
        modularities[index] = np.mean(endpoints[0] == endpoints[1]) - degree_shares @ degree_shares
    return modularities.round(12)
