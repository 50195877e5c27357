"""Measures that are a Python function of two matrices, or of two vectors."""

import math
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from wekabridge.measures.measure import BlockSteps, Measure, Method
from wekabridge.measures.rows import WeightRows, as_rows
from wekabridge.utils.errors import ParameterError, WekabridgeError, build_question

Function = Callable[..., Any]

# Rows of X * rows of Y * columns, which is the size of the temporary array in a function that broadcasts.
_MAX_TERMS_PER_CALL = 1 << 24
# The relative error of a function that uses single precision, or takes the square root of a rounding error.
_RELATIVE_TOLERANCE = 1e-3
_SIGNATURE_HINT = (
    "It must take two matrices X and Y and return an array with a value for each row of X and each row of Y, "
    "or take two vectors and return one number."
)


@dataclass(frozen=True)
class FunctionMethod(Method):
    """Calls a function on dense copies of the rows, which it may modify. It need not be symmetric or thread-safe."""

    function: Function

    def build_steps(self, x: WeightRows, y: WeightRows, measure: Measure) -> BlockSteps:
        function = partial(self.function, **measure.arguments)

        def call_function(expected_shape: tuple[int, ...], *arrays: np.ndarray) -> np.ndarray:
            try:
                result = function(*arrays)
            except WekabridgeError:
                raise
            except Exception as error:
                raise ParameterError(
                    f"The measure {measure.name} failed with {error!r}.", parameter="measure"
                ) from error
            if not _is_numeric_with_shape(array := np.asarray(result), expected_shape):
                raise ParameterError(
                    f"The measure {measure.name} returned {result!r:.60}. {_SIGNATURE_HINT}", parameter="measure"
                )
            return array

        def fill_by_tiles(max_terms: int, block: np.ndarray, first_row: int, _: bool) -> None:
            tile_height = max(min(len(block), math.isqrt(max_terms // x.column_count)), 1)
            tile_width = max(max_terms // (x.column_count * tile_height), 1)
            for row in range(0, len(block), tile_height):
                for column in range(0, len(y), tile_width):
                    tile = block[row : row + tile_height, column : column + tile_width]
                    tile[:] = call_function(
                        tile.shape,
                        x.get_dense_rows(first_row + row, len(tile)),
                        y.get_dense_rows(column, tile.shape[1]),
                    )

        def fill_by_pairs(block: np.ndarray, first_row: int, _: bool) -> None:
            for i, row in enumerate(block, first_row):
                vector = x.get_dense_row(i)
                row[:] = [call_function((), vector.copy(), y.get_dense_row(j)) for j in range(len(y))]

        def validate_block(block: np.ndarray, first_row: int, _: bool) -> None:
            if not np.isfinite(block).all():
                i, j = np.argwhere(~np.isfinite(block))[0]
                raise ParameterError(
                    f"The measure {measure.name} returned {block[i, j]} for rows {first_row + i} and {j} "
                    "(counting from 0). Each value must be a finite number.",
                    parameter="measure",
                )

        if len(x) and _is_matrix_function(function, x, measure.name):
            return BlockSteps(validate_block, partial(fill_by_tiles, _choose_terms_per_call(function, x, y)))
        return BlockSteps(validate_block, fill_by_pairs)


def _choose_terms_per_call(function: Function, x: WeightRows, y: WeightRows) -> int:
    """Allow larger tiles if a traced call shows no broadcasting, because a matrix product is slow on small tiles."""
    sample_size = math.isqrt(_MAX_TERMS_PER_CALL // 4 // x.column_count)
    if tracemalloc.is_tracing() or not 16 <= sample_size <= min(len(x), len(y)) // 2:
        return _MAX_TERMS_PER_CALL
    x_sample, y_sample = x.get_dense_rows(0, sample_size), y.get_dense_rows(0, sample_size)
    tracemalloc.start()
    try:
        result = function(x_sample, y_sample)
        current_bytes, peak_bytes = tracemalloc.get_traced_memory()
    except Exception:
        return _MAX_TERMS_PER_CALL
    finally:
        tracemalloc.stop()
    # If tracemalloc missed the result's allocation, it may also have missed a broadcast.
    is_low_memory = getattr(result, "nbytes", math.inf) <= current_bytes and peak_bytes < _MAX_TERMS_PER_CALL // 4
    return _MAX_TERMS_PER_CALL * (64 if is_low_memory else 1)


def _is_numeric_with_shape(array: np.ndarray, shape: tuple[int, ...]) -> bool:
    return array.shape == shape and array.dtype.kind in "biuf"


def _try_call(function: Function, x: np.ndarray, y: np.ndarray) -> np.ndarray | str:
    """Return the function's values on two matrices or two vectors, or a description of its failure."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = function(x.copy(), y.copy())
        array = np.asarray(result)
    except WekabridgeError:
        raise
    except Exception as error:
        return f"failed with {error!r}"
    if _is_numeric_with_shape(array, x.shape[:-1] + y.shape[:-1]):
        return array.astype(np.float64)
    return f"returned an array of shape {result.shape}" if getattr(result, "ndim", 0) else f"returned {result!r:.60}"


def _try_call_per_pair(function: Function, x: np.ndarray, y: np.ndarray) -> np.ndarray | str:
    results = [_try_call(function, a, b) for a in x for b in y]
    failures = [result for result in results if isinstance(result, str)]
    return failures[0] if failures else np.array(results).reshape(len(x), len(y))


def _get_tolerance(values: np.ndarray) -> float:
    return _RELATIVE_TOLERANCE * np.abs(values[np.isfinite(values)]).max(initial=0) + 1e-7


def _is_close(actual: np.ndarray | str, expected: np.ndarray) -> bool:
    return not isinstance(actual, str) and np.allclose(
        actual, expected, rtol=0, atol=_get_tolerance(expected), equal_nan=True
    )


def _is_matrix_function(function: Function, rows: WeightRows, name: str) -> bool:
    """Call the function on a sample of `rows`, to determine whether it takes two matrices or two vectors."""
    nonzero_rows = np.flatnonzero(rows.max_magnitudes) if rows.max_magnitudes.any() else np.zeros(1, int)
    sample_rows = nonzero_rows[np.linspace(0, len(nonzero_rows) - 1, 7, dtype=int)]
    y = np.array([rows.get_dense_row(row) for row in sample_rows])
    x = y[::3]
    matrix_result, submatrices = _try_call(function, x, y), (np.s_[:2, :4], np.s_[1:, 3:], np.s_[:1, :2])
    if not isinstance(matrix_result, str) and all(
        _is_close(_try_call(function, x[i], y[j]), matrix_result[i, j]) for i, j in submatrices
    ):
        return True
    # On two vectors, a matrix function may allocate a value for each pair of columns, so try short vectors first.
    vector_result = _try_call(function, x[0, :100], y[1, :100])
    if not (isinstance(vector_result, str) and vector_result.startswith("returned")):
        vector_result = _try_call(function, x[0], y[1])
    if not isinstance(vector_result, str):
        return False
    if isinstance(matrix_result, str):
        raise ParameterError(
            f"The measure {name} {matrix_result} on two matrices, and {vector_result} on two vectors. "
            f"{_SIGNATURE_HINT}",
            parameter="measure",
        )
    raise ParameterError(
        f"The measure {name} returns a value for two rows that depends on the other rows. It is called on a few "
        "rows at a time, so compute any means, variances or scales beforehand, outside the function.",
        parameter="measure",
    )


def _find_directions(function: Function, rows: np.ndarray, name: str) -> set[bool]:
    """Return a set with True if a row's value with itself exceeds one with another row, and False if it is below."""
    try_call = _try_call if _is_matrix_function(function, as_rows(rows), name) else _try_call_per_pair
    values = try_call(function, rows, rows)
    if isinstance(values, str) or not np.isfinite(values).all():
        return set()
    differences = values.diagonal()[:, None] - values
    return set((differences[np.abs(differences) > _get_tolerance(values)] > 0).tolist())


def infer_is_similarity(function: Function, name: str) -> bool:
    """Return True if a row scores higher with itself than with other rows, and False if lower. Otherwise raise.

    The first test rows are permutations of one row, with and without zeros, so that their norms have no effect.
    Rows with different norms are tested only if those are inconclusive.
    """
    permuted = np.random.default_rng(0).permuted(np.tile([0, 0, 0, 0.1, 0.25, 0.4, 0.7, 0.9], (8, 1)), axis=1)
    reason = "Its values are inconclusive."
    directions: set[bool] = set()
    for rows, is_fallback in ((permuted, False), (permuted + 0.1, False), (permuted * np.c_[1:9] + 0.1, True)):
        try:
            directions |= set() if directions and is_fallback else _find_directions(function, rows, name)
        except WekabridgeError as error:
            reason = f"It was tested on synthetic rows of 8 weights. {error}"
    if len(directions) == 1:
        return directions.pop()
    file, _, variable = name.rpartition(":")
    template = f'wekabridge.Measure("{variable}", {variable}, is_similarity={{}})'
    template = f"the last line `{variable} = {template}` in {file}" if file else template
    raise build_question(
        f"Is {name} a similarity or a distance? {reason}",
        {template.format(True): "if larger is closer", template.format(False): "if smaller is closer"},
    )
