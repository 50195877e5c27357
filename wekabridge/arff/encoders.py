"""Encode a column of Python, NumPy, Polars or pandas values as an attribute and WEKA's internal numbers."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from wekabridge.arff import dates
from wekabridge.arff.table import Attribute, Table
from wekabridge.utils.errors import InputError, WekabridgeError
from wekabridge.utils.forking import check_polars_usable

DEFAULT_RELATION = "data"
MAX_EXACT_INTEGER = 2**53


class EncodedColumn(NamedTuple):
    attribute: Attribute
    numbers: np.ndarray
    pool: Sequence[Any] | None = None
    """The strings or Tables that `numbers` index, for a string or relational attribute."""


def columns_to_table(columns: Sequence[EncodedColumn], relation: str = DEFAULT_RELATION) -> Table:
    if not columns:
        raise InputError("The data has no columns, but an ARFF file requires at least one.")
    matrix = np.array([column.numbers for column in columns]).T
    pools = {column.attribute.name: column.pool for column in columns if column.pool is not None}
    return Table(relation, [column.attribute for column in columns], matrix, pools=pools)


def to_exact_floats(values: Any, description: str) -> np.ndarray:
    """Convert `values` to float64. Reject an integer that would be rounded, such as a long id."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {array.dtype}")
        floats = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"The {description} must contain only real numbers ({error}). For text or mixed columns, pass a data frame."
        ) from None
    for value in array[np.abs(floats) >= MAX_EXACT_INTEGER].tolist() if array.dtype.kind in "iuO" else ():
        if isinstance(value, Integral | Decimal) and float(value) != value:
            raise InputError(f"WEKA would round {value} in the {description}. Cast it to a string or a float.")
    return np.where(values.mask, np.nan, floats) if hasattr(values, "filled") else floats


def format_label(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def encode_nominal(name: str, values: Sequence[Any], labels: Sequence[Any] | None = None) -> EncodedColumn:
    """Encode `values` as indices into `labels`, which default to the sorted distinct values."""
    distinct_values = [value for value in dict.fromkeys(values) if not is_missing(value)]
    if labels is None:
        sorted_values = sorted(distinct_values, key=lambda value: (isinstance(value, str), value))
        labels = list(dict.fromkeys(map(format_label, sorted_values)))
    attribute = Attribute(name, "nominal", tuple(map(format_label, labels)))
    label_indices = {label: index for index, label in enumerate(attribute.values)}
    codes = {value: label_indices.get(format_label(value), label_indices.get(str(value))) for value in distinct_values}
    for value, code in codes.items():
        if code is None:
            raise InputError(f"{value!r} is not among the labels declared for {name!r}. Add it to the declaration.")
    return EncodedColumn(attribute, np.array(list(map(codes.get, values)), dtype=float))


def encode_strings(name: str, values: Sequence[Any]) -> EncodedColumn:
    pool: dict[str, int] = {}
    codes = [None if is_missing(value) else pool.setdefault(str(value), len(pool)) for value in values]
    return EncodedColumn(Attribute(name, "string"), np.array(codes, dtype=float), list(pool))


def encode_series(name: str, series: Any) -> EncodedColumn:
    """Encode a sequence, an ndarray, or a Polars or pandas series, with the attribute type that matches its dtype."""
    if isinstance(series, list | tuple) and set(map(type, series)) - {type(None)} == {str}:
        return encode_strings(name, series)  # Polars would copy the strings twice.
    import polars as pl

    check_polars_usable()
    if hasattr(series, "iloc"):  # pandas
        if series.dtype.name == "category":
            return encode_nominal(name, series.tolist(), series.cat.categories.tolist())
        if getattr(series.dtype, "tz", None):
            series = _to_polars_series(series.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        elif isinstance(series.dtype, np.dtype):
            series = series.to_numpy()
        else:
            series = series.astype(object).where(series.notna(), None).tolist()
    if not isinstance(series, pl.Series):
        try:
            series = _to_polars_series(series)
        except WekabridgeError:
            raise
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            return encode_strings(name, series)
    series, dtype = series.alias(""), series.dtype  # Polars would interpret the name * or ^a$ as a pattern.
    if dtype == pl.Boolean:
        return encode_nominal(name, series.to_list(), [False, True])
    if isinstance(dtype, pl.Enum):
        return EncodedColumn(
            Attribute(name, "nominal", tuple(dtype.categories)), series.to_physical().cast(float).to_numpy()
        )
    if isinstance(dtype, pl.Categorical):
        return encode_nominal(name, series.to_list())
    if dtype.is_numeric() or dtype == pl.Null:
        floats = series.cast(pl.Float64).to_numpy()
        if not dtype.is_float() and (is_large := np.abs(floats) >= MAX_EXACT_INTEGER).any():
            to_exact_floats(np.array(series.filter(is_large).to_list(), dtype=object), f"column {name!r}")
        return EncodedColumn(Attribute(name), floats)
    if dtype in (pl.Date, pl.Datetime):
        return _encode_dates(name, series)
    if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        return _encode_relational(name, series)
    if dtype.is_nested() or dtype == pl.Binary:
        raise InputError(f"ARFF has no type for column {name!r}, whose dtype is {dtype}. Flatten it or drop it.")
    return encode_strings(name, series.to_list())


def _to_polars_series(values: Any) -> Any:
    import polars as pl

    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        needs_cast = values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] not in ("D", "ms", "us", "ns")
        return pl.Series(values.astype("datetime64[ms]") if needs_cast else values)
    values = [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]
    values = [None if is_missing(value) else value for value in values]
    if (value_types := set(map(type, values)) - {type(None)}) == {int, float}:
        return pl.Series(to_exact_floats(np.array(values, dtype=object), "column"))
    if len(value_types) > 1:
        raise TypeError("Polars would coerce a column of mixed types.")
    return pl.Series(values)


def infer_date_format(series: Any) -> str:
    """Return the shortest ISO 8601 pattern that represents the dates in a Polars `series` exactly."""
    if getattr(series.dtype, "time_zone", None):
        return dates.ISO_ZONED
    milliseconds = series.dt.epoch("ms")
    if (milliseconds % 1000 != 0).any():
        return dates.ISO_MILLISECONDS
    return dates.ISO_SECONDS if (milliseconds % 86_400_000 != 0).any() else dates.ISO_DAYS


def _encode_dates(name: str, series: Any) -> EncodedColumn:
    import polars as pl

    unit = getattr(series.dtype, "time_unit", "ms")
    ticks, ticks_per_millisecond = series.dt.epoch(unit), {"ms": 1, "us": 1_000, "ns": 1_000_000}[unit]
    if (ticks % ticks_per_millisecond != 0).any():
        raise InputError(
            f"Column {name!r} has times finer than WEKA's precision of milliseconds. "
            "Round them to milliseconds, or convert them to strings."
        )
    milliseconds = ticks // ticks_per_millisecond
    numbers = milliseconds.cast(pl.Float64).to_numpy(writable=True)
    if len(julian_rows := np.flatnonzero(numbers < dates.MIN_GREGORIAN_TIMESTAMP)):
        numbers[julian_rows] = list(
            map(dates.to_milliseconds, milliseconds.gather(julian_rows).cast(pl.Datetime("ms")))
        )
    return EncodedColumn(Attribute(name, "date", date_format=infer_date_format(series)), numbers)


def _encode_relational(name: str, series: Any) -> EncodedColumn:
    """Encode lists of structs. Each list becomes a nested Table, which WEKA calls a bag."""
    bags = series.drop_nulls()
    bag_sizes = bags.list.len().to_numpy()
    instances = bags.filter(bag_sizes > 0).explode().struct.unnest()
    nested = columns_to_table([encode_series(child_name, values) for child_name, values in instances.to_dict().items()])
    matrices = np.split(nested.matrix, np.cumsum(bag_sizes))[:-1]
    is_present = series.is_not_null().to_numpy()
    return EncodedColumn(
        Attribute(name, "relational", children=tuple(nested.attributes)),
        np.where(is_present, np.cumsum(is_present) - 1, np.nan),
        [Table(name, nested.attributes, matrix, pools=nested.pools) for matrix in matrices],
    )
