"""k-means on document vectors, with any measure as the assignment criterion."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wekabridge.measures import Measure, pairwise
from wekabridge.measures.comparison import RowComparer
from wekabridge.measures.definitions.smtp import SMTP_NUMERATOR
from wekabridge.measures.rows import WeightRows, as_rows
from wekabridge.utils.errors import InputError, validate_integer
from wekabridge.utils.jit import jit_kernel
from wekabridge.utils.randomness import create_rng
from wekabridge.utils.resources import get_available_memory, get_job_count
from wekabridge.utils.threads import map_in_threads

# Maps each row's cluster (-1 if unassigned) to its closest cluster. It may be stateful, so each run creates its own.
Assigner = Callable[[np.ndarray], np.ndarray]

_MAX_PAIRWISE_BYTES = 2e9
_NUMERATOR_UNIT = 2.0**-26


def cluster_by_measure(
    vectors: Any,
    measure: Measure,
    n_clusters: int,
    seeds: Iterable[int],
    max_iterations: int = 500,
    jobs: int | None = None,
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each seed with its rows' zero-based cluster assignments.

    A run is initialised with random distinct rows. Each row is then assigned to the cluster with the closest mean or,
    for SMTP, the closest members. The lowest cluster wins a tie, and empty clusters are dropped. A run can cycle, so it
    stops at the first repeated assignment, or after `max_iterations` iterations.
    """
    rows, seeds = as_rows(vectors, "The vectors"), list(seeds)
    n_clusters, max_iterations = (
        validate_integer(n_clusters, "n_clusters"),
        validate_integer(max_iterations, "max_iterations"),
    )
    if not len(rows):
        raise InputError("k-means needs at least one row, but `vectors` is empty.", parameter="vectors")
    jobs = get_job_count(jobs) if measure.is_compiled else 1
    sparse_rows, measure = rows.to_sparse(), measure.ensure_fitted(rows)
    centroid = measure.parameters.get("centroid") if measure.is_built_in else None
    if centroid:  # The option is applied here. Row comparisons accept only its default.
        measure = replace(measure, parameters=measure.parameters | {"centroid": "members"})
    if centroid == "members":
        create_assigner = _prepare_member_assigner(sparse_rows, measure, jobs)
    else:
        create_assigner = _prepare_mean_assigner(rows, sparse_rows, measure, max(jobs // max(len(seeds), 1), 1))
    cancelled = threading.Event()

    def run_seed(seed: int) -> tuple[int, np.ndarray]:
        initial_rows, clusters = _select_initial_rows(sparse_rows, n_clusters, seed), np.full(len(rows), -1)
        clusters[initial_rows] = range(len(initial_rows))
        assign_rows, seen_digests = create_assigner(), set()
        for _ in range(max_iterations):
            clusters = assign_rows(clusters)
            assignments = (np.cumsum(np.bincount(clusters) > 0, dtype=np.int32) - 1)[clusters]
            digest = hashlib.sha256(assignments.data).digest()
            if digest in seen_digests or cancelled.is_set():
                break
            seen_digests.add(digest)
        return seed, assignments

    try:
        yield from map_in_threads(run_seed, seeds, jobs)
    finally:
        cancelled.set()


def _prepare_mean_assigner(
    rows: WeightRows, sparse_rows: WeightRows, measure: Measure, jobs: int
) -> Callable[[], Assigner]:
    comparer = RowComparer(rows, _compute_means(rows, sparse_rows, np.array([0]), np.array([0, 1])), measure, jobs)

    def assign_rows(clusters: np.ndarray) -> np.ndarray:
        sizes = np.bincount(clusters[clusters >= 0])
        members, nonempty_clusters = np.argsort(clusters, kind="stable")[-sizes.sum() :], np.flatnonzero(sizes)
        means = _compute_means(rows, sparse_rows, members, np.cumsum(np.append(0, sizes[nonempty_clusters])))
        return nonempty_clusters[comparer.find_closest_rows(means)]

    return lambda: assign_rows


def _prepare_member_assigner(rows: WeightRows, smtp: Measure, jobs: int) -> Callable[[], Assigner]:
    """Use SMTP between a document and a cluster: the sum of its numerators over the sum of its denominators.

    Both sums change only for rows that move. Numerators are rounded to integer units, so that the sums are exact.
    """
    from scipy.sparse import csr_array

    numerator = replace(smtp, function=SMTP_NUMERATOR)
    weights = csr_array((rows.values, rows.indices, rows.indptr), (len(rows), rows.column_count))
    has_term, lengths = weights.astype(bool).astype(np.float64), rows.entry_counts
    fits_in_memory = 8 * len(rows) ** 2 < min(_MAX_PAIRWISE_BYTES, get_available_memory() / 2)
    numerators = pairwise(rows, measure=numerator, jobs=jobs) if fits_in_memory else None

    def create_assigner() -> Assigner:
        previous_clusters, sums = np.full(len(rows), -1), np.empty((0, len(rows)))

        def assign_rows(clusters: np.ndarray) -> np.ndarray:
            nonlocal previous_clusters, sums
            sums = sums if len(sums) else np.zeros((clusters.max() + 1, len(rows)))
            moved_rows = np.flatnonzero(clusters != previous_clusters)
            if numerators is not None:
                _update_sums(sums, numerators, moved_rows, previous_clusters[moved_rows], clusters[moved_rows])
            else:
                for span, block in RowComparer(weights[moved_rows], rows, numerator, 1).map_blocks(
                    lambda _, block: block
                ):
                    _update_sums(
                        sums,
                        block,
                        np.arange(len(span)),
                        previous_clusters[moved_rows[span]],
                        clusters[moved_rows[span]],
                    )
            previous_clusters = clusters
            membership = (clusters[:, None] == np.arange(len(sums))).astype(np.float64)
            sizes = membership.sum(axis=0)
            union_sizes = np.outer(lengths, sizes) + lengths @ membership - has_term @ (has_term.T @ membership)
            return np.where(sizes > 0, sums.T / np.maximum(union_sizes, 1), -1).argmax(axis=1)

        return assign_rows

    return create_assigner


@jit_kernel
def _update_sums(
    sums: np.ndarray, numerators: np.ndarray, rows: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> None:
    """Subtract each of `rows` of `numerators` from its source cluster's sums, and add it to its target cluster's."""
    for index in range(len(rows)):
        values = numerators[rows[index]]
        for cluster, sign in ((sources[index], -1.0), (targets[index], 1.0)):
            if cluster >= 0:
                total = sums[cluster]
                for column in range(len(values)):
                    total[column] += sign * np.rint(values[column] * (1 / _NUMERATOR_UNIT))


def _select_initial_rows(sparse_rows: WeightRows, n_clusters: int, seed: int) -> np.ndarray:
    assert sparse_rows.indices is not None
    distinct_rows: dict[bytes, int] = {}
    for row in create_rng(int(seed), "starts").permutation(len(sparse_rows)):
        entries = slice(sparse_rows.indptr[row], sparse_rows.indptr[row + 1])
        distinct_rows.setdefault(sparse_rows.values[entries].tobytes() + sparse_rows.indices[entries].tobytes(), row)
        if len(distinct_rows) == n_clusters:
            break
    return np.array(list(distinct_rows.values()))


def _compute_means(
    rows: WeightRows, sparse_rows: WeightRows, members: np.ndarray, group_starts: np.ndarray
) -> WeightRows:
    """Return the mean of each group `members[group_starts[i]:group_starts[i + 1]]`, sparse if `rows` is."""
    arrays = _compute_sparse_means(
        sparse_rows.values, sparse_rows.indptr, sparse_rows.indices, rows.column_count, members, group_starts
    )
    means = WeightRows("The centroids", arrays[0], arrays[1], arrays[2], rows.column_count)
    return means if rows.is_sparse else as_rows([means.get_dense_row(row) for row in range(len(means))], means.name)


@jit_kernel
def _compute_sparse_means(
    values: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    width: int,
    members: np.ndarray,
    group_starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    capacity = min(len(values), width * len(group_starts)) + 1
    means, mean_starts, mean_columns = (
        np.empty(capacity),
        np.zeros(len(group_starts), np.int64),
        np.empty(capacity, np.uint32),
    )
    sums, entry_count = np.zeros(width), 0
    for group in range(len(group_starts) - 1):
        for row in members[group_starts[group] : group_starts[group + 1]]:
            for entry in range(row_starts[row], row_starts[row + 1]):
                sums[columns[np.uint64(entry)]] += values[np.uint64(entry)]
        for column in range(width):  # An unconditional write avoids an unpredictable branch.
            means[np.uint64(entry_count)], mean_columns[np.uint64(entry_count)] = sums[column], column
            entry_count += sums[column] != 0
            sums[column] = 0.0
        for entry in range(mean_starts[group], entry_count):
            means[entry] /= group_starts[group + 1] - group_starts[group]
        mean_starts[group + 1] = entry_count
    return means[:entry_count], mean_starts, mean_columns[:entry_count]
