"""Selecting each row's closest columns from blocks of values that arrive in any order."""

import numpy as np

from wekabridge.measures.arithmetic import SIGNIFICANT_DIGITS, force_inline, round_value
from wekabridge.utils.jit import jit_kernel

# For each row, a max-heap of the smallest (key, index) pairs so far: its keys and its indices.
Heaps = tuple[np.ndarray, np.ndarray]

_ROUNDING_MARGIN = 10.0 ** (1 - SIGNIFICANT_DIGITS)
_LARGEST_NEGATIVE = -5e-324


def create_heaps(row_count: int, size: int) -> Heaps:
    shape = row_count, size
    return np.full(shape, np.inf), np.full(shape, np.iinfo(np.int64).max)


@force_inline
def _is_less(key: float, index: int, other_key: float, other_index: int) -> bool:
    return (key < other_key) | ((key == other_key) & (index < other_index))


@force_inline
def _replace_root(keys: np.ndarray, indices: np.ndarray, row: np.uint64, size: int, key: float, index: int) -> None:
    parent, child = np.uint64(0), np.uint64(1)
    while child < np.uint64(size):
        sibling = min(child + np.uint64(1), np.uint64(size - 1))
        child += np.uint64(_is_less(keys[row, child], indices[row, child], keys[row, sibling], indices[row, sibling]))
        if not _is_less(key, index, keys[row, child], indices[row, child]):
            break
        keys[row, parent], indices[row, parent] = keys[row, child], indices[row, child]
        parent, child = child, child + child + np.uint64(1)
    keys[row, parent], indices[row, parent] = key, index


@force_inline
def _get_limit(keys: np.ndarray, indices: np.ndarray, row: np.uint64, min_index: int) -> float:
    """Return an upper bound on the unrounded keys that can enter the heap with an index of `min_index` or more."""
    if keys[row, 0] == 0 and indices[row, 0] < min_index:  # Sparse rows give many zeros, and all would lose the tie.
        return _LARGEST_NEGATIVE
    return keys[row, 0] + abs(keys[row, 0]) * _ROUNDING_MARGIN


@force_inline
def _push(keys: np.ndarray, indices: np.ndarray, row: np.uint64, key: float, index: int) -> None:
    if _is_less(key, index, keys[row, 0], indices[row, 0]):
        _replace_root(keys, indices, row, keys.shape[1], key, index)


@jit_kernel
def push_rows(
    heaps: Heaps, block: np.ndarray, first_row: int, first_column: int, sign: float, skip_diagonal: bool
) -> None:
    """Push each key `sign * block[i, j]`, rounded, with index `first_column + j` to the heap `first_row + i`."""
    keys, indices = heaps
    for i in range(block.shape[0]):
        row = np.uint64(first_row + i)
        limit = _get_limit(keys, indices, row, first_column)
        for j in range(block.shape[1]):
            if sign * block[i, j] <= limit and not (skip_diagonal and first_column + j == first_row + i):
                _push(keys, indices, row, sign * round_value(block[i, j]), first_column + j)
                limit = _get_limit(keys, indices, row, first_column + j + 1)


@jit_kernel
def push_columns(heaps: Heaps, block: np.ndarray, first_row: int, first_column: int, sign: float) -> None:
    """Like `push_rows` on the transposed block, but reading it in memory order."""
    keys, indices = heaps
    limits = np.empty(block.shape[1])
    for j in range(block.shape[1]):
        limits[j] = _get_limit(keys, indices, np.uint64(first_column + j), first_row)
    for i in range(block.shape[0]):
        for j in range(block.shape[1]):
            if sign * block[i, j] <= limits[j]:
                _push(keys, indices, np.uint64(first_column + j), sign * round_value(block[i, j]), first_row + i)


@jit_kernel
def sort_heaps(heaps: Heaps) -> None:
    """Sort each heap in place, in ascending order."""
    keys, indices = heaps
    for row in range(len(keys)):
        for last in range(keys.shape[1] - 1, 0, -1):
            key, index = keys[row, last], indices[row, last]
            keys[row, last], indices[row, last] = keys[row, 0], indices[row, 0]
            _replace_root(keys, indices, np.uint64(row), last, key, index)


def find_top_columns(block: np.ndarray, top: int, sign: float) -> np.ndarray:
    """Return the columns of each row's `top` smallest `sign * value`, ascending. Ties go to the lower column."""
    heaps = create_heaps(len(block), top)
    push_rows(heaps, block, 0, 0, sign, False)
    sort_heaps(heaps)
    return heaps[1]
