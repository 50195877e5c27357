"""Measures that are a sum over terms, defined once for both dense and sparse rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wekabridge.measures import loops
from wekabridge.measures.arithmetic import force_inline
from wekabridge.measures.kernels import sort_by_column
from wekabridge.measures.measure import BlockSteps, Measure, Method
from wekabridge.measures.rows import WeightRows

Entry = tuple[float, float]  # One term of one row: its value and its auxiliary value.
RowStatistics = tuple[float, float, float]  # The precomputed statistics of one row.
Sums = tuple[float, ...]

# A fast path may lose six bits to cancellation. If it would lose more, it returns FALLBACK to request the full sum.
MIN_DIFFERENCE_RATIO = 1 / 64
FALLBACK = np.nan
# Up to this many columns BLAS is not used, so that a value depends only on its two rows.
MAX_COLUMNS_WITHOUT_BLAS = 16
_MAX_SPARSE_DENSITY = 0.03  # Dense input with a lower fraction of non-zeros is converted to sparse.


class Precomputed(NamedTuple):
    statistics: Sequence[np.ndarray | float]  # Up to three statistics, each with one value per row.
    values: np.ndarray | None = None  # One value per stored entry. The default is the weights.
    auxiliary: np.ndarray | None = None  # A second value per stored entry.


@dataclass(frozen=True, eq=False)
class _PreprocessedRows:
    rows: WeightRows
    values: np.ndarray
    auxiliary: np.ndarray
    statistics: np.ndarray

    def rearrange_entries(self, rearrange: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        values = rearrange(self.values)
        return values, values if self.auxiliary is self.values else rearrange(self.auxiliary)

    @cached_property
    def csc_arrays(self) -> tuple[np.ndarray, ...]:
        """The sparse rows in CSC order: values, auxiliary values, `indptr` and row indices."""
        indptr, row_indices, order = sort_by_column(self.rows.indptr, self.rows.indices, self.rows.column_count)
        return *self.rearrange_entries(lambda entries: entries.take(order)), indptr, row_indices

    def get_arrays(self) -> tuple[Any, ...]:
        if self.rows.is_sparse:
            return self.values, self.auxiliary, self.statistics, self.rows.indptr, self.rows.indices
        return *self.rearrange_entries(lambda entries: entries.reshape(-1, self.rows.column_count)), self.statistics


@force_inline
def multiply_entries(a: Entry, b: Entry) -> Sums:
    return (a[0] * b[0],)


@dataclass(frozen=True)
class Formula(Method):
    """The value of a pair is `finalize(sum of compute_term(a, b, x, y) over all columns, x, y)`.

    `a` and `b` are the two rows' entries in a column, and `x` and `y` their statistics from `precompute`.

    The fast path is `finalize_overlap(sum of compute_overlap(a, b) over the columns that both rows have, x, y)`. It
    must return the same value, or FALLBACK. `compute_term` returns up to four numbers, and `compute_overlap` up to two.
    These four functions must be symmetric, and decorated with `@force_inline`.
    """

    precompute: Callable[[WeightRows, Measure], Precomputed]
    compute_term: Callable[[Entry, Entry, RowStatistics, RowStatistics], Sums]
    finalize: Callable[[Sums, RowStatistics, RowStatistics], float]
    finalize_overlap: Callable[[Sums, RowStatistics, RowStatistics], float]
    compute_overlap: Callable[[Entry, Entry], Sums] = multiply_entries
    learn_parameter: Callable[[WeightRows, dict[str, Any]], Any] | None = None

    def is_sparse_preferred(self, rows: WeightRows) -> bool:
        if rows.is_sparse or rows.column_count <= MAX_COLUMNS_WITHOUT_BLAS:
            return rows.is_sparse
        sample = rows.values[:: rows.values.size // 2000 | 1]
        return int(np.count_nonzero(sample)) < _MAX_SPARSE_DENSITY * sample.size

    def preprocess_rows(self, rows: WeightRows, measure: Measure) -> _PreprocessedRows:
        precomputed = self.precompute(rows, measure)
        statistics = np.zeros((3, len(rows)))
        for index, statistic in enumerate(precomputed.statistics):
            statistics[index] = statistic
        values = rows.values if precomputed.values is None else precomputed.values
        return _PreprocessedRows(
            rows, values, values if precomputed.auxiliary is None else precomputed.auxiliary, statistics
        )

    def build_steps(self, x: _PreprocessedRows, y: _PreprocessedRows, measure: Measure) -> BlockSteps:
        x_arrays, y_arrays, column_count = x.get_arrays(), y.get_arrays(), y.rows.column_count
        if y.rows.is_sparse:
            loop = loops.build_sparse_loop(
                self.compute_term,
                self.finalize,
                self.compute_overlap,
                self.finalize_overlap,
                self.compute_overlap is multiply_entries,
            )
            y_csc = y.csc_arrays
            return BlockSteps(lambda *block: loop(*block, x_arrays, y_arrays, y_csc))
        if self.compute_overlap is not multiply_entries or column_count <= MAX_COLUMNS_WITHOUT_BLAS:
            loop = loops.build_dense_loop(self.compute_term, self.finalize)
            transposed = (
                *y.rearrange_entries(lambda entries: entries.reshape(-1, column_count).T.copy()),
                y.statistics,
            )
            return BlockSteps(lambda *block: loop(*block, x_arrays, transposed))
        loop = loops.build_product_loop(self.compute_term, self.finalize, self.finalize_overlap)

        def multiply_rows(block: np.ndarray, first_row: int, is_upper: bool) -> None:
            x_block, first_column = x_arrays[0][first_row : first_row + len(block)], first_row if is_upper else 0
            np.matmul(x_block, y_arrays[0][first_column:].T, out=block[:, first_column:])

        return BlockSteps(lambda *block: loop(*block, x_arrays, y_arrays), multiply_rows)
