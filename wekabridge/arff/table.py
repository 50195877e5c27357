"""WEKA's representation of a data set: a matrix of numbers, and the attributes that describe its columns."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import UTC
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from wekabridge.arff import dates
from wekabridge.java.date_patterns import has_zone
from wekabridge.utils.errors import InputError, ParameterError, ResourceError
from wekabridge.utils.forking import check_polars_usable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from scipy.sparse import csr_array

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CHARACTERS = 10, 20, 80


class Attribute(NamedTuple):
    """The declaration of one column of a `Table`.

    Attributes:
        name: The attribute's name.
        kind: "numeric", "nominal", "string", "date" or "relational".
        values: The labels of a nominal attribute, in WEKA's order.
        date_format: The Java pattern of a date attribute.
        children: The nested attributes of a relational attribute.
        weight: The attribute's weight.

    Examples:
        >>> attribute = wb.read_arff("arff/points.arff").attributes[-1]
        >>> attribute.name, attribute.kind, attribute.values
        ('kind', 'nominal', ('east', 'north', 'west'))
    """

    name: str
    kind: Literal["numeric", "nominal", "string", "date", "relational"] = "numeric"
    values: tuple[str, ...] = ()
    date_format: str = ""
    children: tuple["Attribute", ...] = ()
    weight: float = 1.0


class Table:
    """The contents of an ARFF file, as `read_arff` and `convert` return them.

    Attributes:
        relation: The relation name.
        attributes: An `Attribute` for each column.
        matrix: WEKA's internal numbers, as a float64 ndarray or a SciPy CSR array. A nominal value is its label's
            index, a date is milliseconds since 1970, and a missing value is NaN. A string or a relational value is an
            index into `pools[name]`.
        weights: The weight of each row. The results of the `to_` methods do not include them.
        pools: The strings or nested tables (bags) of each string or relational attribute, by name.
        dense_rows: A mask of the dense rows if the file mixes sparse and dense rows, which WEKA clusters differently.
            Otherwise None.

    Examples:
        >>> table = wb.read_arff("arff/points.arff")
        >>> len(table), table.names
        (12, ['x', 'y', 'kind'])
        >>> table.column("kind")[:3]
        ['west', 'east', 'north']
        >>> table.drop("kind").to_numpy()[0].tolist()
        [2.41, 1.32]
        >>> table.select(["kind", "x"]).to_polars().row(0)
        ('west', 2.41)
    """

    def __init__(
        self,
        relation: str,
        attributes: Iterable[Attribute],
        matrix: Any,
        weights: np.ndarray | None = None,
        pools: Mapping[str, Sequence[Any]] | None = None,
        dense_rows: np.ndarray | None = None,
    ) -> None:
        self.relation, self.attributes, self.matrix = relation, list(attributes), matrix
        self.weights = np.ones(matrix.shape[0]) if weights is None else weights
        self.pools = dict(pools or {})
        self.dense_rows = dense_rows if self.sparse else None

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __repr__(self) -> str:
        kind_counts = Counter(attribute.kind for attribute in self.attributes)
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in kind_counts.items())
        return f"<Table {self.relation!r}: {len(self):,} {'sparse ' if self.sparse else ''}rows; attributes: {kinds}>"

    def _repr_html_(self) -> str:
        from wekabridge.presentation import TableBlock

        attributes, matrix = self.attributes[:_PREVIEW_COLUMNS], self.matrix[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
        columns = map(self._decode_values, attributes, (matrix.toarray() if self.sparse else matrix).T)
        rows = [list(map(_to_preview_cell, row)) for row in zip(*columns, strict=True)]
        names, is_partial = self.names[:_PREVIEW_COLUMNS], matrix.shape != self.matrix.shape
        note = f"The preview has {len(rows)} of the rows and {len(names)} of the attributes." if is_partial else ""
        return TableBlock(None, repr(self)[1:-1], names, rows, note, formats=dict.fromkeys(names, ".15g"))._repr_html_()

    @property
    def names(self) -> list[str]:
        """The name of each attribute."""
        return [attribute.name for attribute in self.attributes]

    @property
    def sparse(self) -> bool:
        """Whether `matrix` is a sparse array."""
        return not isinstance(self.matrix, np.ndarray)

    def select(self, names: str | Iterable[str]) -> "Table":
        """Select attributes by name.

        Args:
            names: One name, or several.

        Returns:
            A table of these attributes, in the order of `names`.
        """
        indices = get_attribute_indices(self.attributes, names)
        attributes = [self.attributes[index] for index in indices]
        pools = {attribute.name: self.pools[attribute.name] for attribute in attributes if attribute.name in self.pools}
        return self.with_columns(attributes, self.matrix[:, indices], pools)

    def with_columns(self, attributes: Iterable[Attribute], matrix: Any, pools: Mapping[str, Sequence[Any]]) -> "Table":
        # Return a table with the same relation name and row weights, and with all columns replaced.
        return Table(self.relation, attributes, matrix, self.weights, pools, self.dense_rows)

    def drop(self, names: str | Iterable[str]) -> "Table":
        """Remove attributes by name.

        Args:
            names: One name, or several.

        Returns:
            A table of the other attributes.
        """
        dropped_indices = set(get_attribute_indices(self.attributes, names, "names"))
        return self.select(name for index, name in enumerate(self.names) if index not in dropped_indices)

    def reserve_names(self, *names: str) -> "Table":
        # Return a table in which `names` are free for new attributes. Conflicting names get trailing underscores.
        reserved, used_names = set(names), {*self.names, *names}
        return self.with_names(
            [make_unique_name(name, used_names) if name in reserved else name for name in self.names]
        )

    def with_names(self, names: Sequence[str]) -> "Table":
        pairs = list(zip(self.attributes, names, strict=True))
        attributes = [
            attribute if attribute.name == name else attribute._replace(name=name) for attribute, name in pairs
        ]
        pools = {name: self.pools[attribute.name] for attribute, name in pairs if attribute.name in self.pools}
        return self.with_columns(attributes, self.matrix, pools)

    def merge_columns(self, other: "Table") -> "Table":
        # Return a table in which the attributes of `other` replace those of the same name, or else are appended.
        if self.sparse:
            from scipy.sparse import hstack

            matrix = hstack([self.matrix, other.to_scipy()], format="csr")
        else:
            matrix = np.hstack([self.matrix, other.to_numpy()])
        merged = self.with_columns(self.attributes + other.attributes, matrix, self.pools | other.pools)
        # Of two attributes with the same name, `select` takes the last.
        return merged if set(self.names).isdisjoint(other.names) else merged.select(dict.fromkeys(merged.names))

    def count_missing(self) -> np.ndarray:
        # Return the number of missing values of each attribute.
        if self.sparse:
            return np.bincount(self.matrix.indices[np.isnan(self.matrix.data)], minlength=len(self.attributes))
        return np.isnan(self.matrix).sum(axis=0)

    def column(self, name: str) -> list[Any]:
        """Decode the values of one attribute.

        Args:
            name: The attribute's name.

        Returns:
            A float, string, datetime or `Table` for each row, with None for a missing value.
        """
        selected = self.select(name)
        return self._decode_values(selected.attributes[0], selected.to_numpy()[:, 0])

    def to_numpy(self) -> np.ndarray:
        """Convert to a dense array.

        Returns:
            WEKA's internal numbers. For a dense table, this is `matrix` itself, not a copy.

        Raises:
            ResourceError: The table is sparse, and would not fit in memory as a dense array.
        """
        if not self.sparse:
            return self.matrix
        from wekabridge.utils.resources import check_memory

        row_count, column_count = self.matrix.shape
        check_memory(
            8 * row_count * column_count,
            f"A dense table of {row_count:,} by {column_count:,}",
            "Keep it sparse: to_scipy().",
        )
        return self.matrix.toarray()

    def to_scipy(self) -> "csr_array":
        """Convert to a SciPy CSR array. A sparse table is never made dense.

        Returns:
            WEKA's internal numbers.
        """
        from scipy.sparse import csr_array

        return csr_array(self.matrix)

    def to_polars(self) -> "pl.DataFrame":
        """Convert to a dense Polars frame of decoded values.

        Returns:
            A frame of Float64, Enum, String, Datetime and lists of structs, with null for a missing value.
        """
        import polars as pl

        check_polars_usable()
        # Columns of one type are converted together, because a Polars call per column is slow for wide tables.
        groups = defaultdict(list)
        for index, attribute in enumerate(self.attributes):
            groups[attribute if attribute.name in self.pools else attribute._replace(name="")].append(index)
        matrix, columns = self.to_numpy(), dict[int, pl.Series]()
        for attribute, indices in groups.items():
            cells = self._decode_series(attribute, matrix[:, indices].ravel())
            columns |= dict(zip(indices, split_columns(cells, len(indices)), strict=True))
        return pl.DataFrame({name: columns[index] for index, name in enumerate(self.names)})

    def to_pandas(self) -> "pd.DataFrame":
        """Convert to a dense pandas frame of decoded values.

        Returns:
            The values of `to_polars`, with nominal attributes as unordered categories.

        Raises:
            ResourceError: pandas is not installed.
        """
        try:
            frame = self.to_polars().to_pandas()
        except ImportError:
            raise ResourceError("to_pandas needs pandas. Run `pip install pandas`.") from None
        for attribute in self.attributes:
            if attribute.kind == "nominal":
                frame[attribute.name] = frame[attribute.name].cat.set_categories(attribute.values, ordered=False)
        return frame

    def to_liac(self) -> dict[str, Any]:
        """Convert to liac-arff's representation, which does not support relational attributes.

        Returns:
            A dict for liac-arff's `dump`, with dates as ISO 8601 strings.
        """
        declarations, columns = [], []
        for attribute, numbers in zip(self.attributes, self.to_numpy().T, strict=True):
            if attribute.kind == "relational":
                raise InputError(f"liac-arff does not support the relational attribute {attribute.name!r}. Drop it.")
            values = self._decode_values(attribute, numbers)
            columns.append([date and date.isoformat() for date in values] if attribute.kind == "date" else values)
            liac_types = {"numeric": "NUMERIC", "nominal": list(attribute.values)}
            declarations.append((attribute.name, liac_types.get(attribute.kind, "STRING")))
        rows = list(map(list, zip(*columns, strict=True)))
        return {"description": "", "relation": self.relation, "attributes": declarations, "data": rows}

    def get_pool(self, attribute: Attribute) -> Sequence[Any]:
        # Return the values that the numbers of a nominal, string or relational `attribute` index.
        return attribute.values if attribute.kind == "nominal" else self.pools[attribute.name]

    def _decode_values(self, attribute: Attribute, numbers: np.ndarray) -> list[Any]:
        # `number == number` is false only for NaN.
        if attribute.kind == "numeric":
            return [number if number == number else None for number in numbers.tolist()]
        if attribute.kind == "date":
            zone = UTC if has_zone(attribute.date_format) else None
            return [
                dates.to_datetime(number).replace(tzinfo=zone) if number == number else None
                for number in numbers.tolist()
            ]
        pool = self.get_pool(attribute)
        return [pool[int(number)] if number == number else None for number in numbers.tolist()]

    def _decode_series(self, attribute: Attribute, numbers: np.ndarray) -> "pl.Series":
        import polars as pl

        if attribute.kind == "numeric":
            return pl.Series(numbers, nan_to_null=True)
        if attribute.kind == "date":
            zone = "UTC" if has_zone(attribute.date_format) else None
            if (numbers < dates.MIN_GREGORIAN_TIMESTAMP).any():
                return pl.Series(self._decode_values(attribute, numbers), dtype=pl.Datetime("ms", zone))
            return pl.Series(numbers, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms", zone))
        if attribute.kind == "relational":
            bags = [bag.to_polars().to_struct().implode() for bag in self.get_pool(attribute)]
            pool = pl.concat(bags) if bags else pl.Series(dtype=pl.List(pl.Null))
        else:
            dtype = pl.Enum(attribute.values) if attribute.kind == "nominal" else pl.String
            pool = pl.Series(self.get_pool(attribute), dtype=dtype)
        return pool.gather(pl.Series(numbers, nan_to_null=True).cast(pl.UInt32))


def _to_preview_cell(value: Any) -> float | str:
    if isinstance(value, float):
        return value
    text = "?" if value is None else str(value)
    return text if len(text) <= _PREVIEW_CHARACTERS else f"{text[:_PREVIEW_CHARACTERS]}…"


def split_columns(cells: "pl.Series", column_count: int) -> list["pl.Series"]:
    """Split `cells` in row-major order into `column_count` columns."""
    if column_count == 1 or cells.is_empty():
        return [cells] * column_count
    rows = cells.reshape((-1, column_count))
    return rows.arr.to_struct(list(map(str, range(column_count)))).struct.unnest().get_columns()


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """Concatenate the rows of dense `tables` with the same attributes. Equal strings share an index, as in WEKA."""
    matrix, pools = np.concatenate([table.matrix for table in tables]), {}
    row_offsets = np.cumsum(list(map(len, tables)))[:-1]
    for name in tables[0].pools:
        string_indices: dict[str, int] = {}
        column = matrix[:, get_attribute_indices(tables[0].attributes, name)[0]]
        for table, numbers in zip(tables, np.split(column, row_offsets), strict=True):
            codes = np.array([string_indices.setdefault(text, len(string_indices)) for text in list(table.pools[name])])
            is_present = ~np.isnan(numbers)
            numbers[is_present] = codes[numbers[is_present].astype(int)]
        pools[name] = list(string_indices)
    return Table(tables[0].relation, tables[0].attributes, matrix, pools=pools)


def make_unique_name(name: str, used_names: Container[str]) -> str:
    while name in used_names:
        name += "_"
    return name


def get_attribute_indices(
    attributes: Sequence[Attribute], names: str | Iterable[str], parameter: str | None = None
) -> list[int]:
    """Return the index of each of `names` in `attributes`. An unknown name is reported as an error in `parameter`."""
    indices = {attribute.name: index for index, attribute in enumerate(attributes)}
    try:
        return [indices[name] for name in ([names] if isinstance(names, str) else names)]
    except KeyError as error:
        choices = list(map(repr, indices))
        choices = choices if len(choices) <= 20 else [*choices[:10], "...", *choices[-5:]]
        raise ParameterError(
            f"There is no attribute {error.args[0]!r}. Choose from: {', '.join(choices)}.", parameter=parameter
        ) from None
