"""Comparing the rows of two matrices: all pairs, block by block, or only the nearest neighbours."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from wekabridge.measures.catalogue import MeasureLike, get_measure
from wekabridge.measures.heaps import Heaps, create_heaps, push_columns, push_rows, sort_heaps
from wekabridge.measures.kernels import invert_block, mirror_rows, round_block
from wekabridge.measures.measure import Measure, Method
from wekabridge.measures.rows import Matrix, WeightRows, as_rows
from wekabridge.measures.user_functions import FunctionMethod
from wekabridge.utils.errors import InputError, ParameterError, validate_integer
from wekabridge.utils.resources import check_memory, get_job_count
from wekabridge.utils.threads import limit_blas_threads, map_in_threads, map_row_blocks

_BLOCK_CELLS = 1 << 18  # A block of this size stays in a core's cache between steps.
_MAX_BLAS_BLOCK_CELLS, _MIN_BLAS_BLOCK_ROWS = 1 << 23, 256  # A matrix product is efficient only on many rows.
_MAX_BLOCK_TERMS = 1 << 25  # A block of this size takes well under a second.
_MIN_TERMS_FOR_THREADS = 1 << 24
_CELL_COST_IN_TERMS = 8  # Finalizing and rounding a value takes about as long as adding this many terms.
_PREFETCHED_BLOCKS_PER_JOB = 16
# The frequent terms of a tile of sparse rows stay in the cache.
_TILE_ROWS, _TILE_BLOCK_ROWS = 2048, 128


class Neighbours(NamedTuple):
    """The result of `nearest`: two arrays with one row per row of X, and the closest neighbour first.

    Attributes:
        indices: The row indices of the neighbours, from 0.
        values: The measure's value for each neighbour.

    Examples:
        >>> neighbours = wb.nearest([[0, 0]], [[6, 8], [3, 4]], "euclidean")
        >>> neighbours.indices.tolist(), neighbours.values.tolist()
        ([[1, 0]], [[5.0, 10.0]])
    """

    indices: np.ndarray
    values: np.ndarray


class Block(NamedTuple):
    """Consecutive rows of the result, from `first_row` on. With `is_upper`, the lower triangle is uninitialised."""

    rows: np.ndarray
    first_row: int
    is_upper: bool

    @property
    def row_range(self) -> range:
        return range(self.first_row, self.first_row + len(self.rows))

    def find_negatives(self) -> np.ndarray:
        """Return the row and column of each negative value."""
        is_negative = np.triu(self.rows < 0, self.first_row) if self.is_upper else self.rows < 0
        return np.argwhere(is_negative) + np.array([self.first_row, 0])


class RowComparer:
    """Compares the rows of X with those of Y under one measure, preprocessing each matrix once."""

    def __init__(self, X: Any, Y: Any, measure: Measure, jobs: int | None = None) -> None:
        x = as_rows(X, "X")
        y = x if Y is None else as_rows(Y, "Y")
        if x.column_count != y.column_count:
            raise InputError(
                f"X has {x.column_count:,} columns and Y has {y.column_count:,}. "
                "Both must use the same terms in the same order.",
                parameter="Y",
            )
        are_frames = hasattr(X, "dtypes") and hasattr(Y, "dtypes") and len(X.shape) == len(Y.shape) == 2
        if are_frames and list(X.columns) != list(Y.columns):
            raise InputError(
                "The columns of X and Y differ in name or order. Select the same columns from both.", parameter="Y"
            )
        self._method = measure.function if isinstance(measure.function, Method) else FunctionMethod(measure.function)
        if y.is_sparse or self._method.is_sparse_preferred(x):
            x, y = (x.to_sparse(),) * 2 if y is x else (x.to_sparse(), y.to_sparse())
        self.measure = measure.ensure_fitted(y)
        self.jobs = get_job_count(jobs) if measure.is_compiled else 1
        self._x, self._preprocessed_x = x, self._preprocess_rows(x)
        self._set_y(y, self._preprocessed_x if y is x else self._preprocess_rows(y))

    def _preprocess_rows(self, rows: WeightRows) -> Any:
        self.measure.validate_rows(rows)
        return self._method.preprocess_rows(rows, self.measure)

    def _set_y(self, y: WeightRows, preprocessed_y: Any) -> None:
        self._y, self._steps = y, self._method.build_steps(self._preprocessed_x, preprocessed_y, self.measure)
        self.shape = len(self._x), len(y)
        # The triangle area of TS-SS is negative only for angles that require negative weights.
        may_be_area = self.measure.is_compiled and self.measure.needs_terms
        self._may_be_negative = may_be_area and (self._x.has_negative.any() or y.has_negative.any())

    def find_closest_rows(self, y: WeightRows) -> np.ndarray:
        """For each row of X, return the closest row of a small matrix, such as centroids. Ties go to the lower row."""
        comparer, y = copy(self), y.to_sparse() if self._x.is_sparse else y
        if not (y.is_sparse and self.measure.is_compiled):
            comparer._set_y(y, self._preprocess_rows(y))
            return comparer.find_neighbours(1).indices[:, 0]
        # The measure is symmetric, and the sparse loop is faster with the larger matrix as Y, so swap the two.
        comparer._x, comparer._preprocessed_x = y, self._preprocess_rows(y)
        comparer._set_y(self._x, self._preprocessed_x)
        values = np.vstack([block for _, block in comparer.map_blocks(lambda _, block: block)])
        return values.argmax(axis=0) if self.measure.is_similarity else values.argmin(axis=0)

    def split_rows(self) -> list[range]:
        """Return the range of rows of X for each block."""
        row_count, column_count = len(self._x), max(len(self._y), 1)
        terms_per_row = max(len(self._y.values), 1)
        if self._steps.prefill:
            # A Python function receives a new copy of Y for each block, so its blocks must amortise that cost.
            min_size = _MIN_BLAS_BLOCK_ROWS if self.measure.is_compiled else 4 * self._y.column_count
            block_size = min(
                max(min_size, _BLOCK_CELLS // column_count),
                _MAX_BLAS_BLOCK_CELLS // column_count,
                64 * _MAX_BLOCK_TERMS // terms_per_row,
            )
        else:
            if self._y.is_sparse:
                terms_per_row = min(terms_per_row, column_count * (len(self._x.values) // max(row_count, 1) + 1))
            block_size = min(_BLOCK_CELLS // column_count, _MAX_BLOCK_TERMS // terms_per_row)
            if row_count * (terms_per_row + _CELL_COST_IN_TERMS * column_count) >= _MIN_TERMS_FOR_THREADS:
                block_size = min(block_size, -(-row_count // (2 * self.jobs)))
        block_size = max(block_size, 1)
        return [range(start, min(start + block_size, row_count)) for start in range(0, row_count, block_size)]

    def compute_blocks(
        self, row_ranges: list[range], get_block: Callable[[range], Block], postprocess: Callable[[Block], Any]
    ) -> Iterator[Any]:
        """Fill `get_block(rows)` for each range, and yield `postprocess(block)`. Both run on the worker threads."""
        results = map_in_threads(lambda rows: postprocess(self._fill_block(get_block(rows))), row_ranges, self.jobs)
        if self._steps.prefill is None or min(self.jobs, len(row_ranges)) < 2:
            return results
        with limit_blas_threads():
            return iter(list(results))

    def _fill_block(self, block: Block) -> Block:
        if self._steps.prefill:
            self._steps.prefill(*block)
        self._steps.fill(*block)
        round_block(*block)
        if self._may_be_negative and len(negatives := block.find_negatives()):
            i, j = negatives[0]
            raise InputError(
                f"Row {i} of {self._x.name} and row {j} of {self._y.name} (counting from 0) are more than 170 degrees "
                f"apart, where {self.measure.name} is negative. Use non-negative weights, or another measure."
            )
        return block

    def map_blocks(self, function: Callable[[range, np.ndarray], Any]) -> Iterator[tuple[range, Any]]:
        """For each block, yield its range of rows and `function(rows, values)`."""
        row_ranges = self.split_rows()
        # Compute in batches, so that a slow consumer does not let blocks accumulate in memory.
        batch_size = self.jobs * (2 if self._steps.prefill else _PREFETCHED_BLOCKS_PER_JOB)
        for start in range(0, len(row_ranges), batch_size):
            yield from self.compute_blocks(
                row_ranges[start : start + batch_size],
                lambda rows: Block(np.empty((len(rows), self.shape[1])), rows.start, False),
                lambda block: (block.row_range, function(block.row_range, block.rows)),
            )

    def find_neighbours(self, top: int, exclude_self: bool = False) -> Neighbours:
        top = max(min(top, self.shape[1] - exclude_self), 0)
        if not top:
            return Neighbours(np.empty((self.shape[0], 0), np.int64), np.empty((self.shape[0], 0)))
        check_memory(16 * self.shape[0] * top, f"Storing {top:,} neighbours per row", "Request fewer neighbours.")
        heaps, sign = create_heaps(self.shape[0], top), -1.0 if self.measure.is_similarity else 1.0
        is_tileable = exclude_self and self._y.is_sparse and self.measure.is_compiled and not self._may_be_negative
        if is_tileable and len(self._y) > _TILE_ROWS:
            self._push_tiles(heaps, sign)
        else:
            list(self.map_blocks(lambda rows, block: push_rows(heaps, block, rows.start, 0, sign, exclude_self)))
        keys, indices = heaps
        map_row_blocks(lambda rows: sort_heaps((keys[rows], indices[rows])), keys, self.jobs)
        return Neighbours(indices, np.multiply(keys, sign, out=keys))

    def _push_tiles(self, heaps: Heaps, sign: float) -> None:
        """Compare sparse X with itself, one pair of tiles at a time. By symmetry, a pair serves the rows of both."""
        # Each tile has an index of all the columns, and those indexes must not exceed the size of the matrix.
        size = max(_TILE_ROWS, len(self._y) * self._y.column_count // max(len(self._y.values), 1))
        tiles = [range(start, min(start + size, len(self._y))) for start in range(0, len(self._y), size)]
        comparers, locks = [copy(self) for _ in tiles], [Lock() for _ in tiles]
        for comparer, tile in zip(comparers, tiles, strict=True):
            y = self._y.slice_rows(tile)
            comparer._set_y(y, self._preprocess_rows(y))

        def push_pair(pair: tuple[int, int]) -> None:
            i, j = pair
            for start in tiles[i][::_TILE_BLOCK_ROWS]:
                block = np.empty((min(_TILE_BLOCK_ROWS, tiles[i].stop - start), len(tiles[j])))
                comparers[j]._steps.fill(block, start, False)
                with locks[i]:
                    push_rows(heaps, block, start, tiles[j].start, sign, True)
                if i != j:
                    with locks[j]:
                        push_columns(heaps, block, start, tiles[j].start, sign)

        # In diagonal order, concurrent pairs rarely share a lock.
        pairs = [(i, i + offset) for offset in range(len(tiles)) for i in range(len(tiles) - offset)]
        list(map_in_threads(push_pair, pairs, self.jobs))


def pairwise(
    X: Matrix,
    Y: "Matrix | None" = None,
    measure: MeasureLike = "ts-ss",
    *,
    as_distance: bool = False,
    jobs: int | None = None,
    smtp_lambda: float | None = None,
    sigma: float | Sequence[float] | np.ndarray | None = None,
    top_k: int | None = None,
    kl_smoothing: float | None = None,
) -> np.ndarray:
    """Compute a measure between every row of X and every row of Y.

    Args:
        X: The rows to compare, as an array, a list of lists, a data frame or a SciPy sparse matrix.
        Y: The rows to compare them with, or None for X itself. SMTP estimates sigma from these unless it is
            `fitted`, so pass training rows here.
        measure: Anything that `get_measure` takes.
        as_distance: Convert a similarity s to 1 - s, to 12 decimals, as scikit-learn's `metric="precomputed"`
            expects. Without Y, a built-in measure's diagonal is then 0. A distance is unchanged.
        jobs: The number of threads, or None for one per core.
        smtp_lambda: The same as "smtp:lambda=...".
        sigma: The same as "smtp:sigma=...". It may also have one value per column.
        top_k: The same as "pairwise-adaptive:top-k=...".
        kl_smoothing: The same as "kl:smoothing=...".

    Returns:
        An array with one row per row of X and one column per row of Y, rounded to 12 significant digits.

    Raises:
        InputError: A weight is NaN or infinite, a row's largest weight is outside 1e-60 to 1e60, or the measure is
            undefined for a row.
        ResourceError: The result would not fit in memory. Use `nearest` or `wekabridge.measures.pairwise_blocks`.

    Examples:
        >>> wb.pairwise([[1, 2, 0], [2, 4, 0], [0, 1, 3]], measure="cosine").round(2).tolist()
        [[1.0, 1.0, 0.28], [1.0, 1.0, 0.28], [0.28, 0.28, 1.0]]
    """
    if callable(measure) and not as_distance:  # `is_similarity` is unused here, so skip its inference.
        measure = Measure(getattr(measure, "__name__", "function"), measure, is_similarity=False)
    measure = get_measure(measure, smtp_lambda=smtp_lambda, sigma=sigma, top_k=top_k, kl_smoothing=kl_smoothing)
    Y = None if Y is X else Y
    comparer = RowComparer(X, Y, measure, jobs)
    row_count, column_count = comparer.shape
    check_memory(
        8 * row_count * column_count,
        f"A {row_count:,} by {column_count:,} matrix",
        "Use `nearest`, or fewer rows at a time.",
    )
    result = np.empty(comparer.shape)
    is_symmetric, is_inverted = Y is None and measure.is_compiled, as_distance and measure.is_similarity

    def get_block(rows: range) -> Block:
        return Block(result[rows.start : rows.stop], rows.start, is_symmetric)

    def postprocess_block(block: Block) -> None:
        if is_inverted:
            invert_block(*block)
            if not measure.is_compiled and len(block.find_negatives()):
                raise ParameterError(
                    "as_distance computes 1 - s, but the similarity returned values above 1. Rescale it.",
                    parameter="as_distance",
                )
        if is_symmetric:
            mirror_rows(result, block.row_range.start, block.row_range.stop)

    list(comparer.compute_blocks(comparer.split_rows(), get_block, postprocess_block))
    if is_inverted and is_symmetric:
        np.fill_diagonal(result, 0)  # A zero vector has similarity 0 with itself, but its distance must be 0.
    return result


def pairwise_blocks(
    X: Matrix,
    Y: "Matrix | None" = None,
    measure: MeasureLike = "ts-ss",
    *,
    jobs: int | None = None,
    smtp_lambda: float | None = None,
    sigma: float | Sequence[float] | np.ndarray | None = None,
    top_k: int | None = None,
    kl_smoothing: float | None = None,
) -> Iterator[tuple[range, np.ndarray]]:
    """Compute the matrix of `pairwise` a few rows at a time.

    Args:
        X: The rows to compare, as an array, a list of lists, a data frame or a SciPy sparse matrix.
        Y: The rows to compare them with, or None for X itself.
        measure: Anything that `get_measure` takes.
        jobs: The number of threads, or None for one per core.
        smtp_lambda: The same as "smtp:lambda=...".
        sigma: The same as "smtp:sigma=...". It may also have one value per column.
        top_k: The same as "pairwise-adaptive:top-k=...".
        kl_smoothing: The same as "kl:smoothing=...".

    Returns:
        An iterator of consecutive ranges of rows of X, each with its array of values against Y.

    Examples:
        >>> from wekabridge.measures import pairwise_blocks
        >>> for rows, values in pairwise_blocks([[0, 0], [3, 4]], measure="euclidean"):
        ...     print(rows, values.tolist())
        range(0, 2) [[0.0, 5.0], [5.0, 0.0]]
    """
    measure = get_measure(measure, smtp_lambda=smtp_lambda, sigma=sigma, top_k=top_k, kl_smoothing=kl_smoothing)
    return RowComparer(X, Y, measure, jobs).map_blocks(lambda _, block: block)


def nearest(
    X: Matrix,
    Y: "Matrix | None" = None,
    measure: MeasureLike = "ts-ss",
    top: int = 10,
    *,
    jobs: int | None = None,
    smtp_lambda: float | None = None,
    sigma: float | Sequence[float] | np.ndarray | None = None,
    top_k: int | None = None,
    kl_smoothing: float | None = None,
) -> Neighbours:
    """Find the rows of Y that are closest to each row of X, without storing all pairs.

    Args:
        X: The rows to find neighbours for, as an array, a list of lists, a data frame or a SciPy sparse matrix.
        Y: The rows to search. With None, X itself is searched, and no row is its own neighbour.
        measure: Anything that `get_measure` takes.
        top: The maximum number of neighbours per row.
        jobs: The number of threads, or None for one per core.
        smtp_lambda: The same as "smtp:lambda=...".
        sigma: The same as "smtp:sigma=...". It may also have one value per column.
        top_k: The same as "pairwise-adaptive:top-k=...".
        kl_smoothing: The same as "kl:smoothing=...".

    Returns:
        The neighbours' indices and values, closest first. Ties go to the lower index.

    Raises:
        InputError: A row is invalid, as for `pairwise`.

    Examples:
        >>> indices, values = wb.nearest([[1, 2, 0], [2, 4, 0], [0, 1, 3]], measure="cosine", top=1)
        >>> indices.tolist(), values.round(2).tolist()
        ([[1], [0], [0]], [[1.0], [1.0], [0.28]])
    """
    measure = get_measure(measure, smtp_lambda=smtp_lambda, sigma=sigma, top_k=top_k, kl_smoothing=kl_smoothing)
    return RowComparer(X, Y, measure, jobs).find_neighbours(
        validate_integer(top, "top", maximum=math.inf), exclude_self=Y is None
    )
