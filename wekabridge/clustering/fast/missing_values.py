"""Imputation as in WEKA's ReplaceMissingValues. `bincount` and `cumsum` reproduce its summation order."""

from typing import Any

import numpy as np

_MIN_TOTAL_WEIGHT = 1e-6  # Below this, WEKA sets a column's mean to 0.


def _get_visited_cells(matrix: Any, column: int, dense_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and values that WEKA visits in `column`: for sparse rows, only the stored entries."""
    if isinstance(matrix, np.ndarray):
        return dense_rows, matrix[:, column]
    entries = slice(matrix.indptr[column], matrix.indptr[column + 1])
    rows = np.union1d(matrix.indices[entries], dense_rows)
    values = np.zeros(len(rows))
    values[np.searchsorted(rows, matrix.indices[entries])] = matrix.data[entries]
    return rows, values


def _compute_mean(values: np.ndarray, weights: np.ndarray, total_weight: float) -> float:
    is_missing = np.isnan(values)
    weight = np.append(total_weight, -weights[is_missing]).cumsum()[-1]
    return np.append(0, (weights * values)[~is_missing]).cumsum()[-1] / weight if weight > _MIN_TOTAL_WEIGHT else 0.0


def _compute_mode(values: np.ndarray, weights: np.ndarray, total_weight: float) -> float:
    """Follow WEKA: label 0 starts with `total_weight`; each cell adds to its own label, then subtracts from label 0."""
    labels = np.column_stack([np.nan_to_num(values), np.zeros(len(values))]).astype(int)
    increments = np.column_stack([np.where(np.isnan(values), 0, weights), -weights])
    return float(np.bincount(np.append(0, labels), np.append(total_weight, increments)).argmax())


def compute_means_and_modes(
    matrix: Any, weights: np.ndarray, is_nominal: np.ndarray, dense_rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the mean or mode of each of `columns`. `dense_rows` holds the indices of rows that store their zeros."""
    column_major = matrix if isinstance(matrix, np.ndarray) else matrix.tocsc()
    total_weight, replacements = weights.cumsum()[-1], np.zeros(matrix.shape[1])
    for column in columns:
        rows, values = _get_visited_cells(column_major, column, dense_rows)
        compute_statistic = _compute_mode if is_nominal[column] else _compute_mean
        replacements[column] = compute_statistic(values, weights[rows], total_weight)
    return replacements


def find_missing_columns(matrix: Any) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return np.flatnonzero(np.isnan(matrix).any(axis=0))
    return np.unique(matrix.indices[np.isnan(matrix.data)])


def impute_values(matrix: Any, replacements: np.ndarray) -> Any:
    if isinstance(matrix, np.ndarray):
        return np.where(np.isnan(matrix), replacements, matrix)
    matrix = matrix.copy()
    matrix.data = np.where(np.isnan(matrix.data), replacements[matrix.indices], matrix.data)
    matrix.eliminate_zeros()
    return matrix
