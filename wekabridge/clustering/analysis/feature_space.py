"""Rows as points in a Euclidean space whose distances equal those of SimpleKMeans."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from wekabridge.arff import Table

_MAX_DENSE_CELLS = 5_000_000

Matrix = Any  # a NumPy array, or a SciPy CSR array


def _to_dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def compute_squared_norms(points: Matrix) -> np.ndarray:
    return (points * points).sum(axis=1)


def compute_squared_distances(points: Matrix, squared_norms: np.ndarray, other_points: Matrix) -> np.ndarray:
    """Return the squared distance from each of `points`, which have `squared_norms`, to each of `other_points`."""
    norm_sums = squared_norms[:, None] + compute_squared_norms(other_points)
    distances = _to_dense(points @ (-2 * other_points).T)
    distances += norm_sums
    distances[distances <= 1e-14 * norm_sums] = 0  # Remove the rounding error between equal points.
    return distances


class FeatureSpace:
    """Numeric attributes are scaled by their range, and the distance between two different nominal values is 1.

    A missing value is imputed with its attribute's mean or mode. String and relational attributes are ignored.
    """

    def __init__(self, features: Table, normalize: bool = True) -> None:
        self.features, self._normalize = features, normalize
        kinds = np.array([attribute.kind for attribute in features.attributes])
        self._numeric_indices = np.flatnonzero((kinds == "numeric") | (kinds == "date"))
        self._nominal_indices = np.flatnonzero(kinds == "nominal")
        # A nominal attribute has a one-hot column for each label, and one more for missing values.
        widths = (len(features.attributes[index].values) + 1 for index in self._nominal_indices)
        self._one_hot_offsets = np.cumsum([0, *widths])

    @property
    def is_empty(self) -> bool:
        return not (len(self._numeric_indices) or len(self._nominal_indices))

    @cached_property
    def _global_centroid(self) -> np.ndarray:
        return self._aggregate_clusters(self.features.matrix, np.zeros(len(self.features), int))[0]

    @cached_property
    def _imputed_matrix(self) -> Matrix:
        matrix = self.features.matrix
        if not self.features.count_missing().any():
            return matrix
        if not self.features.sparse:
            return np.where(np.isnan(matrix), np.nan_to_num(self._global_centroid), matrix)
        values = np.where(np.isnan(matrix.data), np.nan_to_num(self._global_centroid)[matrix.indices], matrix.data)
        return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)

    @cached_property
    def _shift_and_scale(self) -> tuple[np.ndarray, np.ndarray]:
        bounds = self._imputed_matrix.min(axis=0), self._imputed_matrix.max(axis=0)
        low, high = (_to_dense(bound).ravel()[self._numeric_indices] for bound in bounds)
        scale = np.divide(1, high - low, out=np.zeros_like(low), where=high > low)
        # Shifting a column toward 0 preserves precision. One whose range includes 0 is not shifted, so it stays sparse.
        return np.clip(0, low, high), scale if self._normalize else np.ones_like(scale)

    def _encode_one_hot(self, matrix: Matrix) -> sparse.csr_array:
        """Encode the nominal columns, except for each attribute's first label, which a sparse row does not store."""
        codes, offsets = sparse.csr_array(matrix[:, self._nominal_indices]), self._one_hot_offsets
        codes.eliminate_zeros()
        columns = np.where(np.isnan(codes.data), offsets[codes.indices + 1] - 1, offsets[codes.indices] + codes.data)
        return sparse.csr_array((np.ones(codes.nnz), columns.astype(int), codes.indptr), (codes.shape[0], offsets[-1]))

    def _aggregate_clusters(self, matrix: Matrix, clusters: np.ndarray) -> np.ndarray:
        """Return each cluster's weighted means and modes of the columns of `matrix`, ignoring missing values."""
        # membership[cluster, row] is the row's weight if it belongs to the cluster.
        membership = sparse.csc_array(
            (self.features.weights * (clusters >= 0), clusters.clip(min=0), np.arange(len(clusters) + 1)),
            (clusters.max() + 1, len(clusters)),
        )
        sizes = membership.sum(axis=1)[:, None]
        centroids = np.full((len(sizes), matrix.shape[1]), np.nan)
        numeric = matrix[:, self._numeric_indices]
        missing = numeric.copy()
        values, is_missing = (numeric.data, missing.data) if sparse.issparse(numeric) else (numeric, missing)
        is_missing[:] = np.isnan(values)
        values[is_missing > 0] = 0
        with np.errstate(invalid="ignore"):
            centroids[:, self._numeric_indices] = _to_dense(membership @ numeric) / (
                sizes - _to_dense(membership @ missing)
            )
        counts, offsets = _to_dense(membership @ self._encode_one_hot(matrix)), self._one_hot_offsets
        for index, start, end in zip(self._nominal_indices, offsets, offsets[1:], strict=False):
            counts[:, start] = sizes[:, 0] - counts[:, start:end].sum(axis=1)
            centroids[:, index] = counts[:, start : max(end - 1, start + 1)].argmax(axis=1)
        return np.where(sizes > 0, centroids, np.nan)

    def compute_centroids(self, clusters: np.ndarray) -> np.ndarray:
        """Return each cluster's means and modes, in WEKA's internal encoding. Those of an empty cluster are NaN."""
        return self._aggregate_clusters(self._imputed_matrix, clusters)

    def embed_rows(self, row_indices: np.ndarray) -> Matrix:
        return self._embed_matrix(self._imputed_matrix[row_indices])

    def _embed_matrix(self, matrix: Matrix) -> Matrix:
        (shift, scale), points = self._shift_and_scale, matrix[:, self._numeric_indices]
        if sparse.issparse(points):
            points.data = (points.data - shift[points.indices]) * scale[points.indices]
        else:
            points = (points - shift) * scale
        if len(self._nominal_indices):
            # Two rows with different labels differ in exactly two columns of these two matrices combined.
            one_hot, is_nonzero = self._encode_one_hot(matrix), sparse.csr_array(matrix[:, self._nominal_indices] != 0)
            points = sparse.hstack([sparse.csr_array(points), one_hot * 0.5**0.5, is_nonzero * 0.5**0.5], format="csr")
        return _to_dense(points) if points.shape[0] * points.shape[1] <= _MAX_DENSE_CELLS else points

    def _iter_centroid_distances(
        self, clusters: np.ndarray, centroids: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the indices of the clustered rows in blocks, each with its squared distances to every centroid."""
        centroid_points = self._embed_matrix(np.nan_to_num(centroids))
        clustered_rows = np.flatnonzero(clusters >= 0)
        for rows in np.array_split(clustered_rows, 1 + len(clustered_rows) * len(centroids) // _MAX_DENSE_CELLS):
            points = self.embed_rows(rows)
            distances = compute_squared_distances(points, compute_squared_norms(points), centroid_points)
            yield rows, np.where(np.isnan(centroids).all(axis=1), np.inf, distances)

    def compute_squared_error(self, clusters: np.ndarray, centroids: np.ndarray) -> float:
        """Return the weighted sum of each clustered row's squared distance to its centroid."""
        return sum(
            float(self.features.weights[rows] @ distances[np.arange(len(rows)), clusters[rows]])
            for rows, distances in self._iter_centroid_distances(clusters, centroids)
        )

    def is_converged(self, clusters: np.ndarray) -> bool:
        """Return whether every row is assigned to its nearest centroid. The tolerance covers WEKA's six decimals."""
        return all(
            (distances[np.arange(len(rows)), clusters[rows]] <= distances.min(axis=1) * (1 + 1e-4) + 1e-9).all()
            for rows, distances in self._iter_centroid_distances(clusters, self.compute_centroids(clusters))
        )

    def compute_deviations(self, centroids: np.ndarray) -> np.ndarray:
        """Return each centroid's scaled difference from the global centroid, which is 0 or 1 for a nominal value."""
        deviations, numeric, nominal = np.zeros_like(centroids), self._numeric_indices, self._nominal_indices
        deviations[:, numeric] = (centroids - self._global_centroid)[:, numeric] * self._shift_and_scale[1]
        deviations[:, nominal] = (centroids != self._global_centroid)[:, nominal]
        return np.nan_to_num(deviations)
