"""Input matrices, validated once and stored in one layout whether dense or sparse."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from wekabridge.measures.kernels import compute_row_extremes, sum_rows
from wekabridge.utils.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from scipy.sparse import sparray, spmatrix

# A data frame is array-like too.
Matrix: TypeAlias = "ArrayLike | sparray | spmatrix | WeightRows"

# Up to this many columns, a dense row is about as small as a sparse one. Sparse input is then converted to dense, so
# that both take one code path and give identical bits.
_MAX_DENSIFIED_COLUMNS = 4
# TS-SS is a fourth power of the weights, and must fit in a float.
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-60, 1e60
_MAX_REPORTED_ROWS = 10


@dataclass(frozen=True, eq=False)
class WeightRows:
    """A matrix in CSR layout: row i is `values[indptr[i]:indptr[i + 1]]`.

    Sparse rows have sorted column `indices` and store no zeros. Dense rows store every column, and `indices` is None.
    `name` identifies the matrix in error messages.
    """

    name: str
    values: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray | None
    column_count: int

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def is_sparse(self) -> bool:
        return self.indices is not None

    @cached_property
    def entry_counts(self) -> np.ndarray:
        return self.indptr[1:] - self.indptr[:-1]

    @cached_property
    def _extremes(self) -> tuple[np.ndarray, np.ndarray]:
        return compute_row_extremes(self.values, self.indptr)

    @property
    def max_magnitudes(self) -> np.ndarray:
        """Each row's maximum absolute value."""
        return self._extremes[0]

    @property
    def has_negative(self) -> np.ndarray:
        return self._extremes[1]

    def sum_per_row(self, entry_values: np.ndarray) -> np.ndarray:
        """Reduce one value per stored entry to one sum per row."""
        return sum_rows(entry_values, self.indptr)

    def repeat_per_entry(self, row_values: np.ndarray) -> np.ndarray:
        """Expand one value per row to one per stored entry."""
        return row_values.repeat(self.entry_counts)

    def get_entry_columns(self) -> np.ndarray:
        column_count, indices = self.column_count, self.indices
        return np.tile(np.arange(column_count, dtype=np.uint32), len(self)) if indices is None else indices

    def get_dense_row(self, row: int) -> np.ndarray:
        return self.get_dense_rows(row, 1)[0]

    def get_dense_rows(self, start: int, count: int) -> np.ndarray:
        """Return a dense copy of `count` rows from row `start` on."""
        entries = slice(self.indptr[start], self.indptr[start + count])
        if self.indices is None:
            return self.values[entries].reshape(count, self.column_count).copy()
        matrix = np.zeros((count, self.column_count))
        row_indices = np.arange(count).repeat(self.entry_counts[start : start + count])
        matrix[row_indices, self.indices[entries]] = self.values[entries]
        return matrix

    def slice_rows(self, rows: range) -> "WeightRows":
        indptr = self.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        indices = None if self.indices is None else self.indices[entries]
        return WeightRows(self.name, self.values[entries], indptr - indptr[0], indices, self.column_count)

    def to_sparse(self) -> "WeightRows":
        if self.is_sparse:
            return self
        nonzero = np.flatnonzero(self.values)
        indptr, indices = np.searchsorted(nonzero, self.indptr), (nonzero % self.column_count).astype(np.uint32)
        return WeightRows(self.name, self.values[nonzero], indptr, indices, self.column_count)

    def reject_rows(self, is_invalid: np.ndarray, reason: str) -> None:
        """Raise an error that lists the rows for which `is_invalid` is true, if there are any."""
        if rows := np.flatnonzero(is_invalid).tolist():
            listing = f"row {rows[0]}" if len(rows) == 1 else f"rows {', '.join(map(str, rows[:_MAX_REPORTED_ROWS]))}"
            suffix = f" and {len(rows) - _MAX_REPORTED_ROWS:,} more" if len(rows) > _MAX_REPORTED_ROWS else ""
            raise _build_input_error(self.name, f", {listing}{suffix} (counting from 0): {reason}")


def _build_input_error(name: str, detail: str) -> InputError:
    """`name` is a parameter's name, such as "X", or a description, such as "The centroids"."""
    return InputError(name + detail, parameter=name if name.isidentifier() else None)


def as_rows(matrix: Any, name: str = "X") -> WeightRows:
    """Validate and convert an array, a list of lists, a data frame or a SciPy sparse matrix. A vector is one row."""
    if isinstance(matrix, WeightRows):
        return matrix
    if hasattr(matrix, "tocsr"):
        matrix = matrix.reshape(1, -1) if matrix.ndim == 1 else matrix
        is_wide = matrix.shape[1] > _MAX_DENSIFIED_COLUMNS
        rows = _convert_sparse(matrix, name) if is_wide else _convert_dense(matrix.toarray(), name)
    else:
        rows = _convert_dense(matrix, name)
    magnitudes = rows.max_magnitudes
    rows.reject_rows(~np.isfinite(magnitudes), "a weight is NaN, missing or infinite. Impute it, or remove the row.")
    rows.reject_rows(
        (magnitudes > _MAX_MAGNITUDE) | ((magnitudes < _MIN_MAGNITUDE) & (magnitudes > 0)),
        f"the largest weight is outside the range {_MIN_MAGNITUDE:g} to {_MAX_MAGNITUDE:g}. Rescale the weights.",
    )
    return rows


def _to_float_array(values: Any, name: str) -> np.ndarray:
    try:
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it contains {'text' if array.dtype.kind in 'SUT' else array.dtype}")
        array = np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError) as error:
        raise _build_input_error(name, f" must be equal-length rows of real numbers: {error}") from None
    return array if array.flags.writeable else array.copy()  # Numba would recompile for a read-only array.


def _convert_dense(matrix: Any, name: str) -> WeightRows:
    array = _to_float_array(matrix, name)
    if array.ndim > 2 or array.shape[-1] == 0:
        raise _build_input_error(
            name, f" must have one row per document and one column per term, but its shape is {array.shape}."
        )
    indptr = np.arange(0, array.size + 1, array.shape[-1], dtype=np.int64)
    return WeightRows(name, array.ravel(), indptr, None, array.shape[-1])


def _convert_sparse(matrix: Any, name: str) -> WeightRows:
    matrix = matrix.tocsr()
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
    return WeightRows(name, _to_float_array(matrix.data, name), indptr, indices, matrix.shape[1])
