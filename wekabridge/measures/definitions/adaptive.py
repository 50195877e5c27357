"""Pairwise-adaptive similarity (D'hondt and others, 2010): cosine over both rows' K largest terms."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from wekabridge.measures.kernels import sort_by_column
from wekabridge.measures.loops import RowArrays, find_lower_bound
from wekabridge.measures.measure import BlockSteps, Measure, Method
from wekabridge.measures.parameters import Parameter, parse_integer
from wekabridge.measures.rows import WeightRows
from wekabridge.utils.jit import jit_kernel


@jit_kernel
def _rank_entries(
    values: np.ndarray, indptr: np.ndarray, order: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's rank within its row, and prefix sums of the squared values in rank order.

    `prefix_sums[indptr[row] + row + k]` is the sum of the row's k largest squares.
    """
    ranks, prefix_sums = np.empty(len(values), np.int32), np.zeros(len(values) + len(indptr))
    ranked_counts = np.zeros(len(indptr), np.int32)
    for entry in order:
        row = rows[entry]
        position = indptr[row] + row + ranked_counts[row]
        ranks[entry], prefix_sums[position + 1] = ranked_counts[row], prefix_sums[position] + values[entry] ** 2
        ranked_counts[row] += 1
    return ranks, prefix_sums


@jit_kernel
def _fill_block(
    block: np.ndarray, first_row: int, is_upper: bool, x: RowArrays, y: RowArrays, y_csc: RowArrays, top_k: int
) -> None:
    x_values, x_ranks, x_prefix_sums, x_indptr, x_columns = x
    y_prefix_sums, y_indptr = y
    csc_values, csc_ranks, csc_row_sizes, csc_indptr, csc_rows = y_csc
    # For each row of Y: the dot product, and each row's sum of squares over the terms outside its own top K.
    sums = np.zeros((block.shape[1], 3))
    for block_row in range(len(block)):
        i = first_row + block_row
        x_size, first_column = x_indptr[i + 1] - x_indptr[i], i * is_upper
        for entry in range(x_indptr[i], x_indptr[i + 1]):
            a, rank, high = x_values[entry], x_ranks[entry], csc_indptr[x_columns[entry] + 1]
            for csc_entry in range(find_lower_bound(csc_rows, csc_indptr[x_columns[entry]], high, first_column), high):
                position = np.uint64(csc_entry)
                j, b, k = csc_rows[position], csc_values[position], top_k or min(x_size, csc_row_sizes[position])
                is_top_in_x, is_top_in_y = rank < k, csc_ranks[position] < k
                sums[j, 0] += a * b * (is_top_in_x | is_top_in_y)
                sums[j, 1] += a * a * (is_top_in_y > is_top_in_x)
                sums[j, 2] += b * b * (is_top_in_x > is_top_in_y)
        for column in range(first_column, block.shape[1]):
            y_row = np.uint64(column)
            y_size = y_indptr[y_row + np.uint64(1)] - y_indptr[y_row]
            k = top_k or min(x_size, y_size)
            x_squared_norm = x_prefix_sums[np.uint64(x_indptr[i] + i + min(k, x_size))] + sums[y_row, 1]
            y_squared_norm = y_prefix_sums[np.uint64(y_indptr[y_row] + column + min(k, y_size))] + sums[y_row, 2]
            block[block_row, y_row] = sums[y_row, 0] / math.sqrt(max(x_squared_norm * y_squared_norm, 1e-300))
            sums[y_row, 0] = sums[y_row, 1] = sums[y_row, 2] = 0.0


@dataclass(frozen=True)
class _AdaptiveMethod(Method):
    """The selected terms depend on the pair of rows, so this measure cannot be a `Formula`."""

    def is_sparse_preferred(self, rows: WeightRows) -> bool:
        return True

    def preprocess_rows(self, rows: WeightRows, measure: Measure) -> tuple[WeightRows, np.ndarray, np.ndarray]:
        order = np.argsort(-rows.values, kind="stable")  # Ties go to the lower column.
        ranks, prefix_sums = _rank_entries(rows.values, rows.indptr, order, rows.repeat_per_entry(np.arange(len(rows))))
        return rows, ranks, prefix_sums

    def build_steps(self, x: Any, y: Any, measure: Measure) -> BlockSteps:
        (x_rows, x_ranks, x_prefix_sums), (y_rows, y_ranks, y_prefix_sums) = x, y
        indptr, csc_rows, order = sort_by_column(y_rows.indptr, y_rows.indices, y_rows.column_count)
        x_arrays = x_rows.values, x_ranks, x_prefix_sums, x_rows.indptr, x_rows.indices
        y_csc = y_rows.values[order], y_ranks[order], y_rows.entry_counts.astype(np.int32)[csc_rows], indptr, csc_rows
        top_k = min(measure.parameters["top_k"] or 0, y_rows.column_count)
        return BlockSteps(lambda *block: _fill_block(*block, x_arrays, (y_prefix_sums, y_rows.indptr), y_csc, top_k))


_TOP_K = Parameter(
    "top_k",
    None,
    "How many of each document's largest terms count. By default it is the shorter document's number of terms.",
    read=parse_integer,
    is_valid=lambda count: count >= 1,
    must_be="an integer, 1 or more",
)

PAIRWISE_ADAPTIVE = Measure(
    "pairwise-adaptive", _AdaptiveMethod(), is_similarity=True, scale_free=True, needs_counts=True, takes=(_TOP_K,)
)
