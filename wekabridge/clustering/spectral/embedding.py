"""The points that a clusterer receives in place of the documents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, identity
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.clustering.spectral import COLUMNS_PER_CLUSTER
from wekabridge.clustering.spectral.graph import (
    build_graph,
    choose_neighbour_count,
    find_distinct_rows,
    find_neighbours,
)
from wekabridge.measures import Measure
from wekabridge.measures.rows import as_rows
from wekabridge.utils.errors import ParameterError, format_option
from wekabridge.utils.messages import format_count
from wekabridge.utils.randomness import create_rng
from wekabridge.utils.threads import limit_blas_threads

_UNNORMALIZED_DISTANCE = '-A "weka.core.EuclideanDistance -D -R first-last"'
_MAX_DENSE_ROWS = 300
# ARPACK's tolerance is relative. Subtracting _SHIFT makes it strict near 1, where eigenvalues separate clusters, and
# loose for the crowded smaller ones, which converge slowly and get little weight.
_TOLERANCE, _SHIFT = 3e-3, 1.001
_MIN_WEIGHT = 1e-6  # so that equal eigenvalues do not erase each other
_SMALL_COMPONENT_FRACTION = 0.25  # of the mean cluster size


def compute_embeddings(
    vectors: Any, measure: Measure, cluster_counts: Sequence[int], jobs: int | None, allow_fewer_rows: bool = False
) -> list[np.ndarray]:
    """For each N in `cluster_counts`, return the graph's 2N leading eigenvectors, weighted, with unit rows.

    `vectors` is a dense or sparse matrix with no row of zeros. Equal rows are one vertex, and so get the same point.
    The rows of a connected component that has none of the N leading eigenvectors are at the origin.
    Fewer distinct rows than N are an error, or with `allow_fewer_rows` one cluster each.
    """
    rows = as_rows(vectors, "The vectors")
    measure.validate_rows(rows)  # before reordering, so that an error has the caller's row indices
    distinct_rows, vertices = find_distinct_rows(rows)
    vertex_count = len(distinct_rows)
    if max(cluster_counts) > vertex_count and not allow_fewer_rows:
        raise ParameterError(
            f"{format_option('n_clusters', max(cluster_counts))} needs at least that many documents with distinct "
            f"vectors, but the data has {vertex_count:,}. Use fewer clusters or more documents.",
            parameter="n_clusters",
        )

    @cache
    def get_neighbours() -> np.ndarray:
        count = choose_neighbour_count(vertex_count, min(cluster_counts))
        return find_neighbours(vectors[distinct_rows], measure.ensure_fitted(rows), count, jobs)

    def compute_embedding(count: int) -> np.ndarray:
        if count == 1 or count >= vertex_count:  # The partition does not depend on the graph.
            return np.eye(min(count, vertex_count), COLUMNS_PER_CLUSTER * count)[np.minimum(vertices, count - 1)]
        graph = build_graph(get_neighbours()[:, : choose_neighbour_count(vertex_count, count)])
        points = _weigh_eigenvectors(graph, np.bincount(vertices), count)[vertices]
        norms = np.linalg.norm(points, axis=1, keepdims=True)
        return points / np.where(norms > 0, norms, 1)

    return list(map(compute_embedding, cluster_counts))


def describe_unconnected_rows(embeddings: Iterable[tuple[str, np.ndarray]]) -> str:
    """Summarize the rows at the origin in the (setting, points) pairs, or return "" if there is none."""
    counts = [(setting, np.count_nonzero(~points.any(axis=1))) for setting, points in embeddings]
    if not (affected := [(setting, count) for setting, count in counts if count]):
        return ""
    settings, row_counts = zip(*affected, strict=True)
    graphs = f"{len(affected):,} of {len(counts):,} graphs" if len(counts) > 1 else "The graph"
    documents = f"{'up to ' if len(set(row_counts)) > 1 else ''}{format_count(max(row_counts), 'document')}"
    return (
        f"{graphs} of nearest neighbours ({', '.join(dict.fromkeys(settings))}) did not connect {documents} to any "
        "cluster. The assignment of such a document is arbitrary."
    )


def _weigh_eigenvectors(graph: csr_matrix, row_counts: np.ndarray, count: int) -> np.ndarray:
    """Return the weighted eigenvectors for `count` clusters. `row_counts` has the number of equal rows per vertex.

    Each connected component is solved separately, because ARPACK can miss a repeated eigenvalue. An eigenvector's
    priority is its eigenvalue, taking a component's first as 1, with a discount for a small component.
    """
    points = np.zeros((graph.shape[0], COLUMNS_PER_CLUSTER * count))
    components, pair_count = connected_components(graph, directed=False)[1], points.shape[1] + 1
    sizes = np.bincount(components, row_counts)
    discounts = np.minimum(sizes / (_SMALL_COMPONENT_FRACTION * len(components) / count), 1)
    candidates = []
    for component in np.argsort(-sizes, kind="stable")[:count]:
        members = np.flatnonzero(components == component)
        values, vectors = _compute_eigenpairs(graph[members][:, members] if len(sizes) > 1 else graph, pair_count)
        priorities = discounts[component] * np.append(1, values[1:])
        candidates += [(priority, component, vector) for priority, vector in zip(priorities, vectors.T, strict=True)]
    candidates.sort(key=lambda candidate: -candidate[0])
    retained_components = {component for _, component, _ in candidates[:count]}
    candidates = [candidate for candidate in candidates if candidate[1] in retained_components][:pair_count]
    # Weights fade towards the first omitted eigenvector. With a hard cut-off, two close eigenvalues could swap
    # after a small change in the corpus, and give different clusters.
    for column, (priority, component, vector) in enumerate(candidates[: points.shape[1]]):
        weight = max(priority - candidates[-1][0], _MIN_WEIGHT)
        points[components == component, column] = weight * np.sign(vector[np.abs(vector).argmax()]) * vector
    return points


def _compute_eigenpairs(graph: csr_matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `count` of the largest eigenvalues in descending order, and their eigenvectors as columns."""
    with limit_blas_threads():  # The thread count would change the rounding errors.
        if graph.shape[0] <= max(_MAX_DENSE_ROWS, 4 * count):
            values, vectors = np.linalg.eigh(graph.toarray())
        else:
            start = create_rng(0, "eigenvectors").random_sample(graph.shape[0])
            shifted = (graph - _SHIFT * identity(graph.shape[0])).astype(np.float32)
            values, vectors = eigsh(shifted, count, which="LA", v0=start.astype(np.float32), tol=_TOLERANCE, rng=0)
            values = values.astype(np.float64) + _SHIFT
    order = np.argsort(-values, kind="stable")[:count]
    return values[order], vectors[:, order]


def disable_normalization(clusterer: Clusterer) -> Clusterer:
    """Keep SimpleKMeans's default distance from scaling each column by its range, which would distort the embedding."""
    if clusterer.name != KMEANS or "-A" in clusterer.options.split():
        return clusterer
    return replace(clusterer, options=f"{clusterer.options} {_UNNORMALIZED_DISTANCE}".strip())
