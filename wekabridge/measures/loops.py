"""The loops over pairs of rows, compiled for each formula on first use.

Each loop is a `measure.BlockFiller` that also takes X and Y as `RowArrays`. `formula.Formula` documents the functions
that it is built from. In the loops, `i` is a row of X and `j` a row of Y, and `a` and `b` are their entries.
"""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge.measures.arithmetic import force_inline
from wekabridge.utils.jit import jit_kernel

Function = Callable[..., Any]
# Values, auxiliary values and row statistics, followed for sparse rows by `indptr` and `indices`.
RowArrays = tuple[np.ndarray, ...]

_TILE_ROWS, _TILE_COLUMNS, _TILE_STEP = 8, 256, 32
_ZERO_ENTRY = (0.0, 0.0)
_ZERO_SUMS: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)


def _compile_loop(loop: Function, *functions: Function) -> Any:
    """Compile `loop` with a cache key that covers the source of `functions`. Numba checks only the loop's file."""
    directory = Path(__file__).parent
    paths = {directory / name for name in ("loops.py", "arithmetic.py", "formula.py")}
    paths.update(directory.glob("definitions/*.py"), (Path(inspect.getfile(function)) for function in functions))
    names = " ".join(function.__module__ + function.__name__ for function in functions)
    source = b"".join(map(Path.read_bytes, sorted(paths))) + names.encode()
    loop.__qualname__ = f"{loop.__name__}_{zlib.crc32(source):08x}"
    return jit_kernel(loop)


@force_inline
def _get_statistics(statistics: np.ndarray, row: Any) -> tuple[float, float, float]:
    index = np.uint64(row)
    return statistics[0, index], statistics[1, index], statistics[2, index]


@force_inline
def _get_entry(values: np.ndarray, auxiliary: np.ndarray, row: int, column: int) -> tuple[float, float]:
    index = np.uint64(row), np.uint64(column)
    return values[index], auxiliary[index]


@force_inline
def _get_entries(
    values: np.ndarray, auxiliary: np.ndarray, row: int, column: int, row_step: int, column_step: int
) -> tuple[tuple[float, float], ...]:
    return (
        _get_entry(values, auxiliary, row, column),
        _get_entry(values, auxiliary, row + row_step, column + column_step),
        _get_entry(values, auxiliary, row + 2 * row_step, column + 2 * column_step),
        _get_entry(values, auxiliary, row + 3 * row_step, column + 3 * column_step),
    )


@force_inline
def _get_sums(sums: np.ndarray, row: int, column: int) -> tuple[float, ...]:
    return sums[0, row, column], sums[1, row, column], sums[2, row, column], sums[3, row, column]


@force_inline
def _clear_sums(sums: np.ndarray, sum_count: int, row_count: int, column_count: int) -> None:
    sums[:sum_count, :row_count, :column_count] = 0.0


@force_inline
def _add_terms(sums: tuple[float, ...], terms: tuple[float, ...], multiplier: float) -> tuple[float, ...]:
    padded = terms + _ZERO_SUMS
    return (
        sums[0] + multiplier * padded[0],
        sums[1] + multiplier * padded[1],
        sums[2] + multiplier * padded[2],
        sums[3] + multiplier * padded[3],
    )


@force_inline
def _has_fallback(row: np.ndarray) -> bool:
    fallback_count = 0
    for offset in range(len(row)):
        fallback_count += np.isnan(row[offset])
    return fallback_count > 0


@force_inline
def find_lower_bound(rows: np.ndarray, low: int, high: int, target: int) -> int:
    """Return the first index in the sorted `rows[low:high]` whose value is at least `target`."""
    while target and low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rows[np.uint64(middle)] < target else (low, middle)
    return low


@cache
def build_dense_loop(compute_term: Function, finalize: Function) -> Any:
    """Sum every term of every pair in a fixed order. Y is transposed, so that SIMD lanes run over its rows."""

    def fill_dense(block: np.ndarray, first_row: int, is_upper: bool, x: RowArrays, y: RowArrays) -> None:
        x_values, x_auxiliary, x_statistics = x
        y_values, y_auxiliary, y_statistics = y
        term_count = len(y_values)
        sum_count = len(compute_term(_ZERO_ENTRY, _ZERO_ENTRY, _ZERO_SUMS[:3], _ZERO_SUMS[:3]))
        sums = np.empty((len(_ZERO_SUMS), _TILE_ROWS, _TILE_COLUMNS))
        for tile_start in range(first_row * is_upper, block.shape[1], _TILE_COLUMNS):
            for tile_row in range(0, len(block), _TILE_ROWS):
                # Align to _TILE_STEP, because the scalar remainder of a vectorised loop is slow.
                first_column = (
                    tile_start + max((first_row + tile_row) * is_upper - tile_start, 0) // _TILE_STEP * _TILE_STEP
                )
                row_count = min(_TILE_ROWS, len(block) - tile_row)
                column_count = min(tile_start + _TILE_COLUMNS, block.shape[1]) - first_column
                if column_count <= 0:
                    break
                _clear_sums(sums, sum_count, row_count, column_count)
                for column in range(0, term_count - term_count % 4, 4):  # Four terms per update of `sums`.
                    for block_row in range(row_count):
                        i = first_row + tile_row + block_row
                        a0, a1, a2, a3 = _get_entries(x_values, x_auxiliary, i, column, 0, 1)
                        x_stats = _get_statistics(x_statistics, i)
                        for offset in range(column_count):
                            j = first_column + offset
                            b0, b1, b2, b3 = _get_entries(y_values, y_auxiliary, column, j, 1, 0)
                            y_stats = _get_statistics(y_statistics, j)
                            t0, t1 = compute_term(a0, b0, x_stats, y_stats), compute_term(a1, b1, x_stats, y_stats)
                            t2, t3 = compute_term(a2, b2, x_stats, y_stats), compute_term(a3, b3, x_stats, y_stats)
                            for k in range(len(t0)):
                                sums[k, block_row, offset] += (t0[k] + t1[k]) + (t2[k] + t3[k])
                for column in range(term_count - term_count % 4, term_count):
                    for block_row in range(row_count):
                        i = first_row + tile_row + block_row
                        a0, x_stats = _get_entry(x_values, x_auxiliary, i, column), _get_statistics(x_statistics, i)
                        for offset in range(column_count):
                            j = first_column + offset
                            b0 = _get_entry(y_values, y_auxiliary, column, j)
                            t0 = compute_term(a0, b0, x_stats, _get_statistics(y_statistics, j))
                            for k in range(len(t0)):
                                sums[k, block_row, offset] += t0[k]
                for block_row in range(row_count):
                    x_stats = _get_statistics(x_statistics, first_row + tile_row + block_row)
                    for offset in range(column_count):
                        j, totals = first_column + offset, _get_sums(sums, block_row, offset)
                        value = finalize(totals, x_stats, _get_statistics(y_statistics, j))
                        block[tile_row + block_row, np.uint64(j)] = value

    return _compile_loop(fill_dense, compute_term, finalize)


@cache
def build_product_loop(compute_term: Function, finalize: Function, finalize_overlap: Function) -> Any:
    """Convert a block of dot products to measure values. Pairs that give FALLBACK are summed term by term."""

    def fill_from_products(block: np.ndarray, first_row: int, is_upper: bool, x: RowArrays, y: RowArrays) -> None:
        x_values, x_auxiliary, x_statistics = x
        y_values, y_auxiliary, y_statistics = y
        for block_row in range(len(block)):
            i = first_row + block_row
            first_column = i * is_upper
            x_stats, row = _get_statistics(x_statistics, i), block[block_row, first_column:]
            for offset in range(len(row)):
                row[offset] = finalize_overlap(
                    (row[offset], 0.0), x_stats, _get_statistics(y_statistics, first_column + offset)
                )
            for offset in range(len(row) if _has_fallback(row) else 0):
                if np.isnan(row[offset]):
                    j = first_column + offset
                    y_stats, sums = _get_statistics(y_statistics, j), _ZERO_SUMS
                    for column in range(x_values.shape[1]):
                        a = x_values[i, column], x_auxiliary[i, column]
                        b = y_values[j, column], y_auxiliary[j, column]
                        sums = _add_terms(sums, compute_term(a, b, x_stats, y_stats), 1.0)
                    row[offset] = finalize(sums, x_stats, y_stats)

    return _compile_loop(fill_from_products, compute_term, finalize, finalize_overlap)


@cache
def build_sparse_loop(
    compute_term: Function, finalize: Function, compute_overlap: Function, finalize_overlap: Function, is_cheap: bool
) -> Any:
    """Iterate only over the terms that two rows share. Pairs that give FALLBACK are summed term by term."""

    def fill_sparse(
        block: np.ndarray, first_row: int, is_upper: bool, x: RowArrays, y: RowArrays, y_csc: RowArrays
    ) -> None:
        x_values, x_auxiliary, x_statistics, x_indptr, x_columns = x
        y_values, y_auxiliary, y_statistics, y_indptr, y_columns = y
        csc_values, csc_auxiliary, csc_indptr, csc_rows = y_csc
        term_count, column_count = len(csc_indptr) - 1, block.shape[1]
        overlap, buffer = np.zeros((2, column_count)), np.empty((2, column_count))
        for block_row in range(len(block)):
            i = first_row + block_row
            first_column = i * is_upper
            x_stats = _get_statistics(x_statistics, i)
            for entry in range(x_indptr[i], x_indptr[i + 1]):
                a, high = (x_values[entry], x_auxiliary[entry]), csc_indptr[x_columns[entry] + 1]
                low = find_lower_bound(csc_rows, csc_indptr[x_columns[entry]], high, first_column)
                for offset in range(high - low):
                    position = np.uint64(low + offset)
                    terms = compute_overlap(a, (csc_values[position], csc_auxiliary[position]))
                    for k in range(len(terms)):
                        if is_cheap:
                            overlap[k, csc_rows[position]] += terms[k]
                        else:
                            buffer[k, offset] = terms[k]  # Scattered later, so that this loop vectorises.
                if not is_cheap:
                    for offset in range(high - low):
                        for k in range(len(compute_overlap(a, a))):
                            overlap[k, csc_rows[np.uint64(low + offset)]] += buffer[k, offset]
            row = block[block_row, first_column:]
            for offset in range(len(row)):
                y_row = np.uint64(first_column + offset)
                row[offset] = finalize_overlap(
                    (overlap[0, y_row], overlap[1, y_row]),
                    x_stats,
                    _get_statistics(y_statistics, first_column + offset),
                )
            for k in range(len(compute_overlap(_ZERO_ENTRY, _ZERO_ENTRY))):
                overlap[k, first_column:] = 0.0
            for offset in range(len(row) if _has_fallback(row) else 0):
                if np.isnan(row[offset]):
                    j = first_column + offset
                    y_stats, sums, union_size = _get_statistics(y_statistics, j), _ZERO_SUMS, 0
                    x_entry, y_entry = x_indptr[i], y_indptr[j]
                    while x_entry < x_indptr[i + 1] or y_entry < y_indptr[j + 1]:
                        x_column = x_columns[x_entry] if x_entry < x_indptr[i + 1] else term_count
                        y_column = y_columns[y_entry] if y_entry < y_indptr[j + 1] else term_count
                        a = (x_values[x_entry], x_auxiliary[x_entry]) if x_column <= y_column else _ZERO_ENTRY
                        b = (y_values[y_entry], y_auxiliary[y_entry]) if y_column <= x_column else _ZERO_ENTRY
                        sums = _add_terms(sums, compute_term(a, b, x_stats, y_stats), 1.0)
                        x_entry, y_entry = x_entry + (x_column <= y_column), y_entry + (y_column <= x_column)
                        union_size += 1
                    sums = _add_terms(
                        sums, compute_term(_ZERO_ENTRY, _ZERO_ENTRY, x_stats, y_stats), float(term_count - union_size)
                    )
                    row[offset] = finalize(sums, x_stats, y_stats)

    return _compile_loop(fill_sparse, compute_term, finalize, compute_overlap, finalize_overlap)
