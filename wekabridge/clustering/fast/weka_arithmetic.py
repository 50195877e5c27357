"""SimpleKMeans's arithmetic, operation for operation. Nothing here may be reordered, fused or made `fastmath`.

A function that raises NotImplementedError is generic: Numba selects its dense or sparse version by the type of `table`.
"""

from typing import NamedTuple

import numpy as np

from wekabridge.java.distance_limit import MAX_DISTANCE
from wekabridge.utils.jit import jit_helper, jit_kernel, jit_overload


class DenseTable(NamedTuple):
    """A deduplicated table: cell (i, j) of the original is `values[rows[i], columns[j]]`."""

    values: np.ndarray
    columns: np.ndarray
    rows: np.ndarray
    weights: np.ndarray  # one per original row


class SparseTable(NamedTuple):
    """A CSR matrix without stored zeros. It is not deduplicated, so `rows` is the identity mapping."""

    values: np.ndarray
    columns: np.ndarray
    indptr: np.ndarray
    rows: np.ndarray
    weights: np.ndarray


RawTable = DenseTable | SparseTable


class Metric(NamedTuple):
    """The parameters of WEKA's distance function. A value is normalised to `(value - minimum) / width`."""

    minimum: np.ndarray
    width: np.ndarray  # infinite for a constant column, which therefore normalises to 0
    max_term: np.ndarray  # upper limit of a column's term: 1 if it is nominal, otherwise infinity
    is_manhattan: bool


class Centroids(NamedTuple):
    """Centroids in the form that `compute_row_distances` takes."""

    values: np.ndarray  # normalised
    columns: np.ndarray  # sparse tables only: the column indices of `values`, and their count per centroid
    entry_counts: np.ndarray
    buffer: np.ndarray


@jit_helper
def allocate_centroids(n_clusters: int, column_count: int) -> Centroids:
    # Uninitialised, so that the pages of a centroid are not committed until it is computed.
    values, columns = np.empty((n_clusters, column_count)), np.empty((n_clusters, column_count), np.uint32)
    return Centroids(values, columns, np.zeros(n_clusters, np.int64), np.zeros(column_count))


@jit_helper
def compute_term(metric: Metric, column: int, difference: float) -> float:
    """Return one column's contribution to a distance."""
    return min(abs(difference) if metric.is_manhattan else difference * difference, metric.max_term[column])


def are_rows_equal(table: RawTable, row: int, other_row: int) -> bool:
    raise NotImplementedError


def add_row(table: RawTable, row: int, weight: float, out: np.ndarray) -> None:
    raise NotImplementedError


def store_centroid(table: RawTable, metric: Metric, raw_values: np.ndarray, centroids: Centroids, cluster: int) -> None:
    """Normalise `raw_values` and store them as the centroid of `cluster`."""
    raise NotImplementedError


def compute_row_distances(
    table: RawTable, metric: Metric, row: int, centroids: Centroids, clusters: np.ndarray, out: np.ndarray
) -> None:
    """Write the distance from `row` to each of `clusters`, summed left to right, and squared if Euclidean."""
    raise NotImplementedError


@jit_overload(are_rows_equal, DenseTable)
def _are_dense_rows_equal(table: DenseTable, row: int, other_row: int) -> bool:
    column, column_count = 0, table.values.shape[1] * (row != other_row)
    while column < column_count and table.values[row, column] == table.values[other_row, column]:
        column += 1
    return column == column_count


@jit_overload(are_rows_equal, SparseTable)
def _are_sparse_rows_equal(table: SparseTable, row: int, other_row: int) -> bool:
    entry, other_entry, end = table.indptr[row], table.indptr[other_row], table.indptr[row + 1]
    if end - entry != table.indptr[other_row + 1] - other_entry:
        return False
    while (
        entry < end
        and table.columns[entry] == table.columns[other_entry]
        and table.values[entry] == table.values[other_entry]
    ):
        entry, other_entry = entry + 1, other_entry + 1
    return entry == end


@jit_overload(add_row, DenseTable)
def _add_dense_row(table: DenseTable, row: int, weight: float, out: np.ndarray) -> None:
    for column in range(len(out)):
        out[column] += weight * table.values[row, column]


@jit_overload(add_row, SparseTable)
def _add_sparse_row(table: SparseTable, row: int, weight: float, out: np.ndarray) -> None:
    for entry in range(table.indptr[row], table.indptr[row + 1]):
        out[table.columns[entry]] += weight * table.values[entry]


@jit_overload(store_centroid, DenseTable)
def _store_dense_centroid(
    table: DenseTable, metric: Metric, raw_values: np.ndarray, centroids: Centroids, cluster: int
) -> None:
    for column in range(len(raw_values)):
        centroids.values[cluster, column] = (raw_values[column] - metric.minimum[column]) / metric.width[column]


@jit_overload(store_centroid, SparseTable)
def _store_sparse_centroid(
    table: SparseTable, metric: Metric, raw_values: np.ndarray, centroids: Centroids, cluster: int
) -> None:
    entry = 0
    for column in range(len(raw_values)):
        if raw_values[column]:
            centroids.values[cluster, entry] = (raw_values[column] - metric.minimum[column]) / metric.width[column]
            centroids.columns[cluster, entry] = column
            entry += 1
    centroids.entry_counts[cluster] = entry


@jit_overload(compute_row_distances, DenseTable)
def _compute_dense_distances(
    table: DenseTable, metric: Metric, row: int, centroids: Centroids, clusters: np.ndarray, out: np.ndarray
) -> None:
    point = centroids.buffer
    for column in range(len(point)):
        point[column] = (table.values[row, column] - metric.minimum[column]) / metric.width[column]
    for index in range(len(clusters)):
        total, cluster = 0.0, clusters[index]
        for column in table.columns:
            total += compute_term(metric, column, point[column] - centroids.values[cluster, column])
        out[index] = total


@jit_overload(compute_row_distances, SparseTable)
def _compute_sparse_distances(
    table: SparseTable, metric: Metric, row: int, centroids: Centroids, clusters: np.ndarray, out: np.ndarray
) -> None:
    """Skip columns that are zero in both the row and the centroid, since they contribute exactly 0."""
    column_count, end = len(metric.minimum), table.indptr[row + 1]
    for index in range(len(clusters)):
        total, cluster, entry, centroid_entry = 0.0, clusters[index], table.indptr[row], 0
        while entry < end or centroid_entry < centroids.entry_counts[cluster]:
            row_column = np.int64(table.columns[entry]) if entry < end else column_count
            centroid_column = (
                np.int64(centroids.columns[cluster, centroid_entry])
                if centroid_entry < centroids.entry_counts[cluster]
                else column_count
            )
            column = min(row_column, centroid_column)
            minimum, width = metric.minimum[column], metric.width[column]
            value = ((table.values[entry] if row_column == column else 0.0) - minimum) / width
            centroid_value = (
                centroids.values[cluster, centroid_entry] if centroid_column == column else (0.0 - minimum) / width
            )
            total += compute_term(metric, column, value - centroid_value)
            entry, centroid_entry = entry + (row_column == column), centroid_entry + (centroid_column == column)
        out[index] = total


@jit_helper
def find_nearest(clusters: np.ndarray, distances: np.ndarray, fallback: int) -> int:
    """Return the nearest of `clusters`, the lowest on a tie, or `fallback` if none is nearer than MAX_DISTANCE."""
    nearest_cluster, min_distance = fallback, MAX_DISTANCE
    for index in range(len(clusters)):
        if distances[index] < min_distance:
            nearest_cluster, min_distance = clusters[index], distances[index]
    return nearest_cluster


@jit_helper
def copy_row(table: RawTable, row: int, out: np.ndarray) -> None:
    out[:] = 0.0
    add_row(table, row, 1.0, out)


@jit_helper
def compute_mean(table: RawTable, order: np.ndarray, labels: np.ndarray, cluster: int, out: np.ndarray) -> None:
    """Write the weighted mean of a cluster's raw rows, summed in WEKA's row `order`."""
    out[:] = 0.0
    weight = 0.0
    for index in order:
        if labels[table.rows[index]] == cluster:
            weight += table.weights[index]
            add_row(table, table.rows[index], table.weights[index], out)
    for column in range(len(out)):
        out[column] /= weight


@jit_kernel
def compute_distances(table: RawTable, metric: Metric, raw_centroids: np.ndarray, out: np.ndarray) -> None:
    """Write the distance from each distinct row to each centroid to `out[row, cluster]`."""
    n_clusters, column_count = raw_centroids.shape
    centroids, clusters = allocate_centroids(n_clusters, column_count), np.empty(n_clusters, np.int64)
    for cluster in range(n_clusters):
        clusters[cluster] = cluster
        store_centroid(table, metric, raw_centroids[cluster], centroids, cluster)
    for row in range(len(out)):
        compute_row_distances(table, metric, row, centroids, clusters, out[row])
