"""SimpleKMeans's preprocessing: validation, imputation, and the column ranges that WEKA computes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.fast.deduplication import compute_column_ranges, deduplicate_matrix
from wekabridge.clustering.fast.missing_values import compute_means_and_modes, find_missing_columns, impute_values
from wekabridge.clustering.fast.weka_arithmetic import DenseTable, Metric, RawTable, SparseTable
from wekabridge.clustering.kmeans_options import KMeansOptions, create_unsupported_error
from wekabridge.java.distance_limit import check_distance_limit
from wekabridge.utils.errors import InputError
from wekabridge.utils.overflow import check_overflow

if TYPE_CHECKING:
    from wekabridge.arff import Table

# Within these limits, no product of weights and squares overflows or underflows float64.
_MAX_WEIGHT, _MAX_UNNORMALISED_VALUE = 1e30, 1e100
_MIN_FARTHEST_FIRST_WIDTH = 1e-6


def build_sparse_table(matrix: Any, weights: np.ndarray) -> SparseTable:
    rows = np.arange(matrix.shape[0], dtype=np.uint32)
    values = np.require(matrix.data, float, ["C", "W"])
    return SparseTable(values, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64), rows, weights)


def canonicalise_matrix(matrix: Any) -> Any:
    """Return a C-ordered float64 array, or a canonical CSR array without stored zeros, which WEKA drops too."""
    if isinstance(matrix, np.ndarray):
        return np.require(matrix, float, ["C", "W"])
    matrix = matrix.astype(float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _count_labels(table: "Table") -> np.ndarray:
    """Return each attribute's label count, or 0 if it is numeric. Reject tables that SimpleKMeans does not support."""
    if not all(table.matrix.shape):
        raise InputError("k-means needs at least one row and one attribute, but the table is empty.")
    for attribute in table.attributes:
        if attribute.kind != "numeric" and not attribute.values:
            raise InputError(f"k-means needs numeric or nominal values, and {attribute.name!r} has none. Exclude it.")
        if attribute.weight != 1:
            raise InputError(f"SimpleKMeans does not support attribute weights. Remove that of {attribute.name!r}.")
    return np.array([len(attribute.values) for attribute in table.attributes])


class PreparedData:
    """Imputed data. `matrix` holds the distinct rows and columns, and `table` is its form for compiled code.

    `minima`, `maxima` and `label_counts` have one entry per distinct column. A numeric column has a label count of 0.
    """

    table: RawTable

    def __init__(self, data: "Table | CompactMatrix", jobs: int | None) -> None:
        if isinstance(data, CompactMatrix):
            source, weights, label_counts = data, np.ones(data.shape[0]), np.zeros(data.values.shape[1], int)
        else:
            source, weights, label_counts = CompactMatrix.from_array(data.matrix), data.weights, _count_labels(data)
        self._jobs = jobs
        min_weight, max_weight = weights.min(), weights.max()
        self.is_unweighted = min_weight == max_weight == 1
        if not 1 / _MAX_WEIGHT <= min_weight <= max_weight <= _MAX_WEIGHT:
            raise create_unsupported_error(
                f"row weights of 0, or any outside {1 / _MAX_WEIGHT:.0e} to {_MAX_WEIGHT:.0e}"
            )
        self._source, self._weights, self._is_nominal = source, np.require(weights, float, ["C", "W"]), label_counts > 0
        matrix = canonicalise_matrix(source.values)
        self.is_sparse = not isinstance(matrix, np.ndarray)
        dense_rows = None if isinstance(data, CompactMatrix) else data.dense_rows
        self._dense_rows = np.zeros(0, int) if dense_rows is None else np.flatnonzero(dense_rows)
        store_matrix = self._store_sparse if self.is_sparse else self._store_dense
        with np.errstate(all="ignore"):  # Overflow is checked below.
            store_matrix(matrix)
            self.has_missing = bool(np.isnan(self.minima).any())
            if self.has_missing:
                store_matrix(impute_values(matrix, self.compute_replacements(find_missing_columns(matrix))))
        check_overflow(np.array([self.minima, self.maxima]), max(len(weights), weights.sum()), "The table")
        self.label_counts = label_counts if label_counts.any() else np.zeros(self.matrix.shape[1], int)

    def compute_replacements(self, columns: np.ndarray) -> np.ndarray:
        """Return the imputation values for `columns`, which index the source's columns."""
        matrix, rows = canonicalise_matrix(self._source.values), self._source.rows
        dense_rows = self._dense_rows if self.is_sparse else np.arange(len(rows))
        return compute_means_and_modes(matrix[rows], self._weights, self._is_nominal, dense_rows, columns)

    def _store_dense(self, matrix: np.ndarray) -> None:
        deduplicated, source = deduplicate_matrix(matrix, merge_columns=not self._is_nominal.any()), self._source
        self.matrix, self.columns = deduplicated.values, deduplicated.columns[source.columns]
        self.minima, self.maxima = compute_column_ranges(self.matrix, self._jobs)
        self.table = DenseTable(self.matrix, self.columns, deduplicated.rows[source.rows], self._weights)

    def _store_sparse(self, matrix: Any) -> None:
        row_count, column_count = matrix.shape
        self.matrix, self.columns = matrix, np.arange(column_count)
        self.table = build_sparse_table(matrix, self._weights)
        minima, maxima = np.full(column_count, np.inf), np.full(column_count, -np.inf)
        np.minimum.at(minima, matrix.indices, matrix.data)
        np.maximum.at(maxima, matrix.indices, matrix.data)
        stored_counts = np.bincount(matrix.indices, minlength=column_count)
        self.minima = np.where(stored_counts < row_count, np.minimum(minima, 0), minima)
        self.maxima = np.where(stored_counts < row_count, np.maximum(maxima, 0), maxima)
        # WEKA does not visit the zeros after a row's last stored value.
        row_ends = np.where(np.diff(matrix.indptr), np.append(-1, matrix.indices)[matrix.indptr[1:]] + 1, 0)
        row_ends[self._dense_rows] = column_count
        visited_counts = row_count - np.bincount(row_ends, minlength=column_count + 1).cumsum()[:-1]
        self._unvisited_zero_columns = np.flatnonzero(
            (visited_counts == stored_counts) & (stored_counts > 0) & (stored_counts < row_count)
        )
        self._stored_ranges = minima, maxima

    def find_zero_excluding_columns(self, first_row: int) -> tuple[int, ...]:
        """Return the columns whose range in WEKA omits their zeros. WEKA visits every zero of `first_row`."""
        if not isinstance(self.table, SparseTable):
            return ()
        stored_columns = self.table.columns[self.table.indptr[first_row] : self.table.indptr[first_row + 1]]
        return tuple(np.intersect1d(self._unvisited_zero_columns, stored_columns, assume_unique=True).tolist())

    def build_metric(self, options: KMeansOptions, zero_excluding_columns: tuple[int, ...]) -> Metric:
        minima, maxima = self.minima.copy(), self.maxima.copy()
        for column in zero_excluding_columns:
            minima[column], maxima[column] = self._stored_ranges[0][column], self._stored_ranges[1][column]
        if options.normalise:
            return self._create_metric(minima, np.where(maxima > minima, maxima - minima, np.inf), options.is_manhattan)
        spans = np.where(self.label_counts > 0, self.maxima > self.minima, self.maxima - self.minima)[self.columns]
        check_distance_limit(spans.sum() if options.is_manhattan else np.vdot(spans, spans), options.is_manhattan)
        if max(-minima.min(), maxima.max()) > _MAX_UNNORMALISED_VALUE:
            raise create_unsupported_error(f"values beyond {_MAX_UNNORMALISED_VALUE:.0e} without normalisation")
        return self._create_metric(np.zeros(len(minima)), np.ones(len(minima)), options.is_manhattan)

    def build_farthest_first_metric(self) -> Metric:
        width = self.maxima - self.minima
        return self._create_metric(self.minima, np.where(width < _MIN_FARTHEST_FIRST_WIDTH, np.inf, width), False)

    def _create_metric(self, minimum: np.ndarray, width: np.ndarray, is_manhattan: bool) -> Metric:
        is_nominal = self.label_counts > 0
        max_term = np.where(is_nominal, 1.0, np.inf)
        return Metric(np.where(is_nominal, 0.0, minimum), np.where(is_nominal, 1.0, width), max_term, is_manhattan)
