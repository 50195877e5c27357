"""Compiled array kernels that every measure shares."""

import numpy as np

from wekabridge.measures.arithmetic import (
    DIGITS_LIMIT,
    has_exact_scale,
    log,
    round_significant,
    round_with_exact_scale,
)
from wekabridge.utils.jit import jit_kernel


@jit_kernel
def sum_rows(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """Sum each row in a fixed order, with four accumulators, so that its total depends only on that row."""
    sums = np.empty(len(indptr) - 1)
    for row in range(len(sums)):
        a = b = c = d = 0.0
        unrolled_end = indptr[row + 1] - (indptr[row + 1] - indptr[row]) % 4
        for entry in range(indptr[row], unrolled_end, 4):
            a, b = a + values[np.uint64(entry)], b + values[np.uint64(entry + 1)]
            c, d = c + values[np.uint64(entry + 2)], d + values[np.uint64(entry + 3)]
        for entry in range(unrolled_end, indptr[row + 1]):
            a += values[np.uint64(entry)]
        sums[row] = (a + b) + (c + d)
    return sums


@jit_kernel
def compute_row_extremes(values: np.ndarray, indptr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's maximum absolute value (NaN if it contains one), and whether it has a negative value."""
    max_magnitudes, has_negative = np.empty(len(indptr) - 1), np.empty(len(indptr) - 1, np.bool_)
    for row in range(len(max_magnitudes)):
        max_bits, negative_count = np.int64(0), 0
        for entry in range(indptr[row], indptr[row + 1]):
            value = values[np.uint64(entry)]
            max_bits = max(max_bits, np.float64(abs(value)).view(np.int64))  # As an integer, NaN is the maximum.
            negative_count += value < 0
        max_magnitudes[row], has_negative[row] = np.int64(max_bits).view(np.float64), negative_count > 0
    return max_magnitudes, has_negative


@jit_kernel
def compute_logs(values: np.ndarray) -> np.ndarray:
    result = np.empty(len(values))
    for index in range(len(values)):
        result[index] = log(values[index])
    return result


@jit_kernel
def sort_by_column(
    indptr: np.ndarray, columns: np.ndarray, column_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort CSR entries by column. Return the CSC `indptr`, and each sorted entry's row and original index."""
    column_indptr = np.zeros(column_count + 2, np.int64)
    for column in columns:
        column_indptr[column + 2] += 1
    for index in range(2, column_count + 2):
        column_indptr[index] += column_indptr[index - 1]
    rows, order = np.empty(len(columns), np.uint32), np.empty(len(columns), np.int64)
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            position = column_indptr[columns[entry] + 1]
            column_indptr[columns[entry] + 1] = position + 1
            rows[position], order[position] = row, entry
    return column_indptr[:-1], rows, order


@jit_kernel
def round_block(block: np.ndarray, first_row: int, is_upper: bool) -> None:
    """Round in place to SIGNIFICANT_DIGITS digits: most values in a vectorised pass, and the others in a second."""
    for index in range(len(block)):
        row = block[index, (first_row + index) * is_upper :]
        remaining_count = 0
        for column in range(len(row)):
            value = row[column]
            row[column] = round_with_exact_scale(value) if has_exact_scale(value) else value
            remaining_count += not has_exact_scale(value)
        for column in range(len(row) if remaining_count else 0):
            if not has_exact_scale(row[column]):
                row[column] = round_significant(row[column])


@jit_kernel
def invert_block(block: np.ndarray, first_row: int, is_upper: bool) -> None:
    """Replace each similarity s by 1 - s, rounded to the number of decimals that a similarity near 1 has."""
    for index in range(len(block)):
        row = block[index, (first_row + index) * is_upper :]
        for column in range(len(row)):
            row[column] = np.rint((1 - row[column]) * DIGITS_LIMIT) / DIGITS_LIMIT


@jit_kernel
def mirror_rows(matrix: np.ndarray, start: int, stop: int) -> None:
    """Copy rows `start` to `stop` of the upper triangle to the lower triangle."""
    unrolled_end = len(matrix) - (len(matrix) - stop) % 4
    for first_target in range(stop, unrolled_end, 4):  # Four rows per pass use more of each cache line.
        a, b, c, d = (
            np.uint64(first_target),
            np.uint64(first_target + 1),
            np.uint64(first_target + 2),
            np.uint64(first_target + 3),
        )
        for row in range(start, stop):
            i = np.uint64(row)
            matrix[a, i], matrix[b, i], matrix[c, i], matrix[d, i] = (
                matrix[i, a], matrix[i, b], matrix[i, c], matrix[i, d]
            )  # fmt: skip
    for low, high in ((start, stop), (unrolled_end, len(matrix))):
        for column in range(low, high):
            for row in range(start, min(stop, column)):
                matrix[np.uint64(column), np.uint64(row)] = matrix[np.uint64(row), np.uint64(column)]
