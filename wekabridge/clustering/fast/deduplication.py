"""Deduplication of a matrix's rows and columns, and the range of each column."""

import numpy as np

from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.utils.jit import jit_helper, jit_kernel
from wekabridge.utils.threads import map_row_blocks

_SAMPLE_SHAPE = 20_000, 32  # the sample of a large matrix that decides whether to search for duplicates
_MIN_CELLS_TO_SAMPLE = 3_000_000


@jit_helper
def _hash_cell(bits: np.uint64, index: int) -> np.uint64:
    """Hash one cell. A row or column hash is the sum of its cell hashes, which vectorises."""
    bits += np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return bits ^ (bits >> np.uint64(32))


@jit_kernel
def _group_rows(values: np.ndarray, slots: np.ndarray, groups: np.ndarray, first_rows: np.ndarray) -> int:
    """Group equal rows, and return the group count. `slots` is a hash table of group indices plus one."""
    group_count, mask = 0, len(slots) - 1
    for row in range(len(values)):
        row_hash = np.uint64(0)
        for column in range(values.shape[1]):
            row_hash += _hash_cell(values[row, column], column)
        slot = np.int64(row_hash) & mask
        while slots[slot]:
            other_row, difference_count = first_rows[slots[slot] - 1], 0
            if values[row, 0] == values[other_row, 0]:
                for column in range(values.shape[1]):
                    difference_count += values[row, column] != values[other_row, column]
                if not difference_count:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            first_rows[group_count] = row
            group_count += 1
            slots[slot] = group_count
        groups[row] = slots[slot] - 1
    return group_count


@jit_kernel
def _hash_columns(values: np.ndarray, rows: np.ndarray, hashes: np.ndarray) -> None:
    for row in rows:
        for column in range(values.shape[1]):
            hashes[column] += _hash_cell(values[row, column], row)


@jit_kernel
def _gather_cells(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, groups: np.ndarray, out: np.ndarray
) -> bool:
    """Copy the selected cells to `out`. Return whether every column equals the representative of its group."""
    difference_count = 0
    for index, row in enumerate(rows):
        for column in range(len(columns)):
            out[index, column] = values[row, columns[column]]
        for column in range(len(groups)):
            difference_count += values[row, column] != out[index, groups[column]]
    return not difference_count


@jit_kernel
def _update_ranges(values: np.ndarray, minima: np.ndarray, maxima: np.ndarray) -> None:
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, low, high = values[row, column], minima[column], maxima[column]
            minima[column] = value if (value < low) | (value != value) else low
            maxima[column] = value if value > high else high


def compute_column_ranges(values: np.ndarray, jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's minimum and maximum. The minimum is NaN if the column has a missing value."""

    def compute_band_ranges(band: slice) -> np.ndarray:
        ranges = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
        _update_ranges(values[band], *ranges)
        return np.array(ranges)

    band_ranges = np.array(map_row_blocks(compute_band_ranges, values, jobs))
    return band_ranges[:, 0].min(axis=0), band_ranges[:, 1].max(axis=0)


def _find_distinct_rows(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's group, and each group's first row."""
    groups, first_rows = np.empty(len(bits), np.uint32), np.empty(len(bits), np.uint32)
    slots = np.zeros(2 << len(bits).bit_length(), np.uint32)
    return groups, first_rows[: _group_rows(bits, slots, groups, first_rows)]


def _has_probable_duplicates(bits: np.ndarray) -> bool:
    if bits.size < _MIN_CELLS_TO_SAMPLE:
        return True
    sample = bits[:: max(1, len(bits) // _SAMPLE_SHAPE[0]), :: max(1, bits.shape[1] // _SAMPLE_SHAPE[1])].copy()
    return len(_find_distinct_rows(sample)[1]) < 0.999 * len(sample)


def deduplicate_matrix(matrix: np.ndarray, merge_columns: bool) -> CompactMatrix:
    """Store bitwise-equal rows and columns once. This is an optimisation: no result depends on it."""
    (row_count, column_count), bits = matrix.shape, matrix.view(np.uint64)
    rows, distinct_rows = (
        _find_distinct_rows(bits) if _has_probable_duplicates(bits) else 2 * (np.arange(row_count, dtype=np.uint32),)
    )
    all_columns = hashes = np.arange(column_count, dtype=np.uint32)
    if merge_columns and _has_probable_duplicates(bits.T):
        _hash_columns(bits, distinct_rows, hashes := np.zeros(column_count, np.uint64))
    hash_groups = [
        indices.astype(np.uint32) for indices in np.unique(hashes, return_index=True, return_inverse=True)[1:]
    ]
    if len(distinct_rows) == row_count and len(hash_groups[0]) == column_count:
        return CompactMatrix(matrix, rows, all_columns)
    # The second attempt is needed only after a hash collision between unequal columns.
    for distinct_columns, columns in (hash_groups, (all_columns, all_columns)):
        values = np.empty((len(distinct_rows), len(distinct_columns)))
        if _gather_cells(bits, distinct_rows, distinct_columns, columns, values.view(np.uint64)):
            break
    return CompactMatrix(values, rows, columns)
