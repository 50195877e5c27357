"""Build a Table from in-memory data: an array, a sparse matrix, a data frame or a liac-arff dict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from wekabridge.arff.encoders import (
    DEFAULT_RELATION,
    EncodedColumn,
    columns_to_table,
    encode_nominal,
    encode_series,
    encode_strings,
    to_exact_floats,
)
from wekabridge.arff.table import Attribute, Table, get_attribute_indices, make_unique_name
from wekabridge.utils.errors import InputError, ParameterError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from scipy.sparse import sparray, spmatrix

InMemoryData: TypeAlias = Union[
    Table, ArrayLike, Mapping[str, Any], "pl.DataFrame", "pl.LazyFrame", "pd.DataFrame", "sparray", "spmatrix"
]

_LIAC_NUMERIC_TYPES = ("NUMERIC", "REAL", "INTEGER")


def as_table(
    data: InMemoryData,
    *,
    relation: str | None = None,
    names: Sequence[str] | None = None,
    nominal: str | Iterable[str] = (),
    class_attribute: str | None = None,
    labels: Any = None,
    weights: ArrayLike | None = None,
    sparse: bool | None = None,
) -> Table:
    """Convert `data` to a Table. See `write_arff` for the parameters."""
    table = _convert_data(data, names)
    for name in [nominal] if isinstance(nominal, str) else nominal:
        table = _convert_to_nominal(table, name)
    if labels is not None:
        if len(labels) != len(table):
            raise ParameterError(
                f"There are {len(labels):,} labels for {len(table):,} rows. Give one label per row.", parameter="labels"
            )
        table = table.merge_columns(columns_to_table([encode_class_column(labels, table.names, class_attribute)]))
    elif class_attribute is not None:
        if _get_kind(table, class_attribute, "class_attribute") == "string":
            table = _convert_to_nominal(table, class_attribute)
        table = table.select(sorted(table.names, key=lambda name: name == class_attribute))
    matrix = table.matrix if sparse in (None, table.sparse) else table.to_scipy() if sparse else table.to_numpy()
    weights = table.weights if weights is None else to_exact_floats(weights, "weights")
    if weights.shape != (len(table),) or not np.isfinite(weights).all():
        raise ParameterError(f"weights must be {len(table):,} finite numbers, one per row.", parameter="weights")
    relation = table.relation if relation is None else str(relation)
    return Table(relation, table.attributes, matrix, weights, table.pools, None if sparse else table.dense_rows)


def encode_class_column(labels: Sequence[Any], used_names: Sequence[str], name: str | None = None) -> EncodedColumn:
    if name is None:
        name = make_unique_name("class", used_names)  # The term "class" may have a column.
    elif name in used_names:
        raise ParameterError(
            f"Column {name!r} already exists. Choose another class_attribute for the labels.",
            parameter="class_attribute",
        )
    return encode_nominal(name, list(labels))


def _convert_data(data: Any, names: Sequence[str] | None) -> Table:
    if isinstance(data, Table):
        table = data
    elif isinstance(data, Mapping) and "attributes" in data:
        table = _convert_liac_dict(data)
    elif (named_series := get_named_series(data)) is not None:
        table = columns_to_table([encode_series(str(name), series) for name, series in named_series])
    else:
        matrix = _to_float_matrix(data)
        names = [f"x{index + 1}" for index in range(matrix.shape[1])] if names is None else names
        return Table(DEFAULT_RELATION, map(Attribute, _validate_names(names, matrix.shape[1])), matrix)
    return table if names is None else table.with_names(_validate_names(names, len(table.attributes)))


def _validate_names(names: Sequence[str], column_count: int) -> list[str]:
    if len(names) != column_count:
        raise ParameterError(
            f"There are {len(names):,} names for {column_count:,} columns. Give one name per column.", parameter="names"
        )
    return list(map(str, names))


def get_named_series(data: Any) -> Collection[tuple[Any, Any]] | None:
    """Return the names and columns of a frame, a series or a dict of columns, or None for other data."""
    if isinstance(data, Mapping) and "attributes" not in data:
        if len({len(values) for values in data.values()}) > 1:
            raise InputError("The columns differ in length. Give each the same number of values.")
        return data.items()
    if type(data).__module__.partition(".")[0] not in ("polars", "pandas") and not hasattr(data, "iloc"):
        return None
    if hasattr(data, "collect_schema") and not hasattr(data, "iloc"):
        return data.lazy().collect().to_dict().items()
    if not hasattr(data, "columns"):
        return [(data.name or "x1", data)]
    # A named pandas index is data. An unnamed one only numbers the rows.
    levels = [name for name in data.index.names if name is not None and name not in data.columns]
    return [*((name, data.index.get_level_values(name).to_series()) for name in levels), *data.items()]


def _to_float_matrix(data: Any) -> Any:
    """Convert `data` to a two-dimensional float64 ndarray or CSR array. A vector becomes one column."""
    if hasattr(data, "tocsr"):
        from scipy.sparse import csr_array

        matrix = csr_array(data.reshape(-1, 1) if data.ndim == 1 else data)
        return csr_array((to_exact_floats(matrix.data, "matrix"), matrix.indices, matrix.indptr), matrix.shape)
    array = to_exact_floats(data, "array")
    if array.ndim not in (1, 2):
        raise InputError(f"The array has {array.ndim} dimensions, but an ARFF file requires 1 or 2.")
    return array[:, None] if array.ndim == 1 else array


def _convert_liac_dict(data: Mapping[str, Any]) -> Table:
    relation, declarations, rows = str(data.get("relation", DEFAULT_RELATION)), data["attributes"], data.get("data", [])
    rows = rows if hasattr(rows, "tocsr") else list(rows)
    if not isinstance(rows, list) or (rows and isinstance(rows[0], Mapping)):
        return _convert_sparse_liac_rows(relation, declarations, rows)
    for row_number, row in enumerate(rows, 1):
        if len(row) != len(declarations):
            raise InputError(f"Row {row_number} has {len(row)} values, but there are {len(declarations)} attributes.")
    columns = zip(*rows, strict=True) if rows else [()] * len(declarations)
    return columns_to_table(
        [_encode_liac_column(name, kind, values) for (name, kind), values in zip(declarations, columns, strict=True)],
        relation,
    )


def _convert_sparse_liac_rows(relation: str, declarations: Sequence[Any], rows: Any) -> Table:
    """Convert either of liac-arff's sparse formats: a SciPy matrix, or a list of {index: value} dicts."""
    from scipy.sparse import coo_array

    if isinstance(rows, list):
        row_count, cells = len(rows), np.array([cell for row in rows for cell in row.values()], dtype=object)
        row_indices = np.repeat(np.arange(row_count), list(map(len, rows)))
        column_indices = np.array([index for row in rows for index in row], dtype=np.int64)
    else:
        row_count, entries = rows.shape[0], rows.tocoo()
        cells, row_indices, column_indices = entries.data.astype(object), entries.row, entries.col
    if len(column_indices) and not 0 <= column_indices.min() <= column_indices.max() < len(declarations):
        raise InputError(f"A sparse row has an index that is out of range for {len(declarations):,} attributes.")
    attributes, pools = [], {}
    for index, (name, kind) in enumerate(declarations):
        if isinstance(kind, str) and kind.upper() in _LIAC_NUMERIC_TYPES:
            attributes.append(Attribute(str(name)))
            continue
        cell_indices = np.flatnonzero(column_indices == index)
        # Give index 0 to the empty string, so that an omitted string is not read as the first stored one.
        column = _encode_liac_column(name, kind, ["" if isinstance(kind, str) else None, *cells[cell_indices]])
        attributes.append(column.attribute)
        cells[cell_indices] = column.numbers[1:]
        if column.pool is not None:
            pools[column.attribute.name] = column.pool
    matrix = coo_array((to_exact_floats(cells, "data"), (row_indices, column_indices)), (row_count, len(declarations)))
    return Table(relation, attributes, matrix.tocsr(), pools=pools)


def _encode_liac_column(name: Any, kind: Any, values: Sequence[Any]) -> EncodedColumn:
    if not isinstance(kind, str):
        return encode_nominal(str(name), values, list(kind))
    if kind.upper() == "STRING":
        return encode_strings(str(name), values)
    if kind.upper() not in _LIAC_NUMERIC_TYPES:
        raise InputError(f"{name!r} has the type {kind!r}. Use NUMERIC, REAL, INTEGER, STRING or a list of labels.")
    return EncodedColumn(Attribute(str(name)), to_exact_floats(np.array(values, dtype=object), f"column {name!r}"))


def _get_kind(table: Table, name: str, parameter: str) -> str:
    return table.attributes[get_attribute_indices(table.attributes, name, parameter)[0]].kind


def _convert_to_nominal(table: Table, name: str) -> Table:
    if (kind := _get_kind(table, name, "nominal")) == "relational":
        raise ParameterError(f"The relational attribute {name!r} cannot be nominal.", parameter="nominal")
    if kind == "nominal":
        return table
    return table.merge_columns(columns_to_table([encode_nominal(name, table.column(name))]))
