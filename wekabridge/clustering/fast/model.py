"""The result of one run: assignments, centroids, squared error, and distances for new rows."""

from typing import Any

import numpy as np

from wekabridge.clustering.fast import missing_values
from wekabridge.clustering.fast import weka_arithmetic as weka
from wekabridge.clustering.fast.preprocessing import PreparedData, build_sparse_table, canonicalise_matrix
from wekabridge.utils.errors import InputError
from wekabridge.utils.jit import jit_kernel, jit_overload


def _sum_errors(
    table: weka.RawTable, metric: weka.Metric, centroids: np.ndarray, clusters: np.ndarray, weights: np.ndarray
) -> float:
    """Sum the weighted distances from the distinct rows to their clusters' normalised `centroids`."""
    raise NotImplementedError


@jit_overload(_sum_errors, weka.DenseTable)
def _sum_dense_errors(
    table: weka.DenseTable, metric: weka.Metric, centroids: np.ndarray, clusters: np.ndarray, weights: np.ndarray
) -> float:
    totals = np.zeros(len(metric.minimum))
    for row in range(len(weights)):
        for column in range(len(totals)):
            value = (table.values[row, column] - metric.minimum[column]) / metric.width[column]
            totals[column] += weights[row] * weka.compute_term(metric, column, value - centroids[clusters[row], column])
    return totals[table.columns].sum()


@jit_overload(_sum_errors, weka.SparseTable)
def _sum_sparse_errors(
    table: weka.SparseTable, metric: weka.Metric, centroids: np.ndarray, clusters: np.ndarray, weights: np.ndarray
) -> float:
    """Handle a cluster's zeros in a column together, since all have the same distance from the centroid."""
    cluster_weights, stored_weights, total = np.zeros(len(centroids)), np.zeros(centroids.shape), 0.0
    for row in range(len(weights)):
        cluster = clusters[row]
        cluster_weights[cluster] += weights[row]
        for entry in range(table.indptr[row], table.indptr[row + 1]):
            column = table.columns[entry]
            value = (table.values[entry] - metric.minimum[column]) / metric.width[column]
            total += weights[row] * weka.compute_term(metric, column, value - centroids[cluster, column])
            stored_weights[cluster, column] += weights[row]
    for cluster in range(len(centroids)):
        for column in range(centroids.shape[1]):
            zero = -metric.minimum[column] / metric.width[column]
            total += (cluster_weights[cluster] - stored_weights[cluster, column]) * weka.compute_term(
                metric, column, zero - centroids[cluster, column]
            )
    return total


@jit_kernel
def _compute_total_error(
    table: weka.RawTable, metric: weka.Metric, centroids: np.ndarray, clusters: np.ndarray, weights: np.ndarray
) -> float:
    return _sum_errors(table, metric, centroids, clusters, weights)


class KMeansModel:
    """A fitted k-means model. `assignments` holds each training row's zero-based cluster."""

    def __init__(self, data: PreparedData, assignments: np.ndarray, centroids: np.ndarray, metric: weka.Metric) -> None:
        self.assignments, self._data, self._centroids, self._metric = assignments, data, centroids, metric

    @property
    def centroids(self) -> np.ndarray:
        """One row per cluster, not normalised. A nominal value is the index of its label."""
        return self._centroids.take(self._data.columns, axis=1)

    @property
    def squared_error(self) -> float:
        """WEKA's squared error, up to rounding. For Manhattan distance it is the unweighted sum of the distances."""
        table, metric, row_count = self._data.table, self._metric, self._data.matrix.shape[0]
        clusters = np.empty(row_count, np.int32)
        clusters[table.rows] = self.assignments
        weights = np.bincount(table.rows, None if metric.is_manhattan else table.weights, row_count).astype(float)
        return _compute_total_error(table, metric, (self._centroids - metric.minimum) / metric.width, clusters, weights)

    def compute_distances(self, matrix: Any) -> np.ndarray:
        """Return the distance from each dense or CSR row to each centroid, imputing the training mean or mode."""
        columns, matrix = self._data.columns, canonicalise_matrix(matrix)
        if matrix.shape[1:] != columns.shape:
            raise InputError(f"Expected {len(columns):,} columns, but the new rows have shape {matrix.shape}.")
        if len(missing_columns := missing_values.find_missing_columns(matrix)):
            matrix = missing_values.impute_values(matrix, self._data.compute_replacements(missing_columns))
        # Distances use neither a table's `rows` nor its `weights`.
        table = (
            weka.DenseTable(matrix, np.arange(len(columns), dtype=np.uint32), np.zeros(0, np.uint32), np.zeros(0))
            if isinstance(matrix, np.ndarray)
            else build_sparse_table(matrix, np.zeros(0))
        )
        minimum, width, max_term, is_manhattan = self._metric
        distances = np.empty((matrix.shape[0], len(self._centroids)))
        weka.compute_distances(
            table,
            weka.Metric(minimum[columns], width[columns], max_term[columns], is_manhattan),
            self.centroids,
            distances,
        )
        return distances
