"""Reading LIBSVM, Matrix Market and NumPy files with scikit-learn, SciPy and NumPy."""

import io
import zipfile
from collections.abc import Sequence

import numpy as np

from wekabridge.arff import Attribute, Table, as_table
from wekabridge.tables.integers import are_integer_classes
from wekabridge.utils.errors import InputError, ResourceError, WekabridgeError

_MAX_COLUMNS = 5_000_000


def read_matrix(data: bytes, format_name: str, like: Sequence[Attribute]) -> Table:
    try:
        if format_name == "LIBSVM":
            return _read_libsvm(data, like)
        return as_table(_read_numpy(data) if format_name == "NumPy" else _read_matrix_market(data))
    except WekabridgeError:
        raise
    except (ValueError, OverflowError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        hint = " with one label a row" if format_name == "LIBSVM" else ""
        raise InputError(f"this is not a valid {format_name} file{hint} ({error}).") from None


def _read_numpy(data: bytes) -> np.ndarray:
    if isinstance(arrays := np.load(io.BytesIO(data), allow_pickle=False), np.ndarray):
        return arrays
    if "format" in arrays:
        from scipy.sparse import load_npz

        return load_npz(io.BytesIO(data))
    if len(arrays) != 1:
        raise InputError(f"this archive has {len(arrays)} arrays. Save one with numpy.save.")
    return arrays[arrays.files[0]]


def _read_matrix_market(data: bytes) -> np.ndarray:
    from scipy.io import mminfo, mmread

    row_count, column_count, entry_count, *_ = mminfo(io.BytesIO(data))
    _validate_width(column_count)
    if entry_count > 2 * len(data) or row_count > 100 * _MAX_COLUMNS:
        raise ValueError("it is too short for the size that it declares")
    return mmread(io.BytesIO(data))


def _read_libsvm(data: bytes, like: Sequence[Attribute]) -> Table:
    """Feature 3 is the column x3. `like` supplies the last features, which a file omits if they are all zero."""
    try:
        from sklearn.datasets import load_svmlight_file
    except ImportError:
        raise ResourceError("a LIBSVM file is read by scikit-learn. Run `pip install scikit-learn`.") from None
    matrix, targets, queries = load_svmlight_file(io.BytesIO(data), zero_based=True, query_id=True)
    _validate_width(matrix.shape[1])
    like_indices = [int(name[1:]) for name, *_ in like if name[:1] == "x" and name[1:].isdecimal()]
    first_index = 0 if 0 in like_indices or (matrix.indices == 0).any() else 1
    matrix.resize(matrix.shape[0], width := max(matrix.shape[1], max(like_indices, default=0) + 1))
    table = as_table(matrix[:, first_index:], names=[f"x{index}" for index in range(first_index, width)])
    if len(queries) == len(targets):
        table = table.merge_columns(as_table(queries, names=["qid"]))
    is_class = are_integer_classes(np.unique(targets), len(targets))
    return table.merge_columns(as_table(targets, names=["class"], nominal=["class"] if is_class else []))


def _validate_width(column_count: int) -> None:
    if column_count > _MAX_COLUMNS:
        raise ResourceError(f"it has {column_count:,} columns, and the limit is {_MAX_COLUMNS:,}. Renumber them.")
