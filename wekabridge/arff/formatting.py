"""Format a table's values as text for ARFF and CSV files. The cells of all columns are formatted together."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from wekabridge.arff import dates
from wekabridge.arff.table import Attribute, Table
from wekabridge.utils.errors import InputError
from wekabridge.utils.forking import is_polars_usable
from wekabridge.utils.threads import map_in_threads

_MIN_POLARS_CELL_COUNT = 4_000
_CELLS_PER_BLOCK = 100_000
_MAX_PENDING_BLOCKS = 16


class FormatOptions(NamedTuple):
    delimiter: str
    missing_marker: str
    quote_values: Callable[[Any], Any]
    """Quote a list or a Polars series of strings, and return either type."""
    get_date_format: Callable[[Attribute], str]
    format_bag: Callable[[Table], str] = str
    """Format a value of a relational attribute."""
    decimal: str = "."
    keep_decimal_point: bool = False
    """Write 2 as 2.0 in a column that has fractions, so that readers do not infer an integer type."""


class CellFormatter:
    """Format cells as Polars series or, to avoid importing Polars for a small table, as ndarrays of str."""

    def __init__(self, table: Table, options: FormatOptions) -> None:
        self.table, self.options = table, options
        self.uses_polars = table.matrix.size >= _MIN_POLARS_CELL_COUNT and is_polars_usable()
        kinds = np.array([attribute.kind for attribute in table.attributes])
        self.is_numeric, self.is_nominal = kinds == "numeric", kinds == "nominal"
        self._keeps_point = _has_fractions(table.matrix) if options.keep_decimal_point else np.zeros(len(kinds), bool)
        # The lookup table contains the missing marker, and then the labels of each nominal attribute.
        labels = [label for attribute in table.attributes for label in attribute.values]
        self._lookup = self._concatenate_cells([self._to_cells([options.missing_marker]), self._quote_cells(labels)])
        self._label_counts = np.array([len(attribute.values) for attribute in table.attributes])
        self._label_offsets = 1 + np.cumsum(self._label_counts) - self._label_counts

    def format_cells(self, values: np.ndarray, columns: np.ndarray) -> Any:
        """Format each `values[i]` according to the attribute with index `columns[i]`."""
        is_present = ~np.isnan(values)
        if self.is_numeric.all() and is_present.all():
            return self._format_numbers(values, columns)
        is_number, is_label = self.is_numeric[columns] & is_present, self.is_nominal[columns] & is_present
        # Other cells are formatted in groups and appended to the lookup table. Index 0 is the missing marker.
        lookup_indices = np.zeros(len(values), np.uint32)
        label_columns = columns[is_label]
        lookup_indices[is_label] = self._label_offsets[label_columns] + self._to_pool_indices(
            values[is_label], label_columns, self._label_counts[label_columns]
        )
        others = np.flatnonzero(is_present & ~is_number & ~is_label)
        others = others[np.argsort(columns[others], kind="stable")]
        column_groups = np.split(others, np.flatnonzero(np.diff(columns[others])) + 1) if len(others) else []
        is_integer = values == np.rint(np.where(is_number, values, 0))  # Only integers need their ".0" removed.
        number_groups = [np.flatnonzero(is_number & is_integer), np.flatnonzero(is_number & ~is_integer)]
        lookup = self._concatenate_cells(
            [
                self._lookup,
                *(self._format_numbers(values[group], columns[group]) for group in number_groups),
                *(self._format_column(values[group], columns[group]) for group in column_groups),
            ]
        )
        lookup_indices[np.concatenate([*number_groups, others])] = np.arange(len(self._lookup), len(lookup))
        return lookup.gather(lookup_indices) if self.uses_polars else lookup[lookup_indices]

    def format_lines(self, block: np.ndarray) -> list[str]:
        """Format each row of the dense `block` as a line, without a newline."""
        cells = self.format_cells(block.ravel(), np.tile(np.arange(block.shape[1]), len(block)))
        if self.uses_polars and len(block):
            return cells.reshape(block.shape).arr.join(self.options.delimiter).to_list()
        return list(map(self.options.delimiter.join, np.asarray(cells).reshape(block.shape).tolist()))

    def format_rows(self, block: np.ndarray) -> str:
        """Format the dense `block` as one string of lines. The delimiter must be one byte."""
        if not self.uses_polars or not len(block):
            return "\n".join([*self.format_lines(block), ""])
        # Joining all cells at once, and then overwriting each row's last delimiter, is faster than joining each row.
        cells = self.format_cells(block.ravel(), np.tile(np.arange(block.shape[1]), len(block)))
        buffer = bytearray(cells.str.join(self.options.delimiter).item() + "\n", "utf-8")
        row_sizes = cells.str.len_bytes().to_numpy().reshape(block.shape).sum(axis=1, dtype=int) + block.shape[1]
        np.frombuffer(buffer, np.uint8)[np.cumsum(row_sizes) - 1] = ord("\n")
        return buffer.decode()

    def _to_cells(self, texts: Any) -> Any:
        if not self.uses_polars:
            return np.array(list(texts), dtype=object)
        import polars as pl

        if isinstance(texts, list):
            "".join(texts).encode()  # Raises UnicodeEncodeError on an unpaired surrogate. Polars's error is unclear.
        return pl.Series(values=texts, dtype=pl.String)

    def _quote_cells(self, texts: Any) -> Any:
        return self._to_cells(self.options.quote_values(self._to_cells(texts) if self.uses_polars else list(texts)))

    def _concatenate_cells(self, parts: list[Any]) -> Any:
        if not self.uses_polars:
            return np.concatenate(parts)
        import polars as pl

        return pl.concat([part.alias("") for part in parts], rechunk=True)

    def _format_numbers(self, values: np.ndarray, columns: np.ndarray) -> Any:
        """Format `values` with the fewest digits that round-trip."""
        replacements = {"inf": "Infinity"} if np.isinf(values).any() else {}
        replacements |= {".": self.options.decimal} if self.options.decimal != "." else {}
        keeps_point = self._keeps_point[columns]
        drops_point = (values == np.rint(values)) & ~keeps_point
        if not self.uses_polars:
            texts = self._to_cells(map(repr, values.tolist()))
            texts[drops_point] = [text.removesuffix(".0") for text in texts[drops_point]]
            for old, new in replacements.items():
                texts = self._to_cells(text.replace(old, new) for text in texts)
            return texts
        import polars as pl

        cells = pl.Series(values).cast(pl.String)
        if drops_point.any():
            stripped = cells.str.strip_suffix(".0")
            cells = stripped.zip_with(pl.Series(drops_point), cells) if keeps_point.any() else stripped
        return cells.str.replace_many(replacements) if replacements else cells

    def _to_pool_indices(self, values: np.ndarray, columns: np.ndarray, pool_sizes: np.ndarray | int) -> np.ndarray:
        if (is_invalid := (values < 0) | (values >= pool_sizes) | (values != np.rint(values))).any():
            name = self.table.attributes[columns[is_invalid][0]].name
            raise InputError(f"{values[is_invalid][0]} is not the index of a value of attribute {name!r}.")
        return values.astype(np.uint32)

    def _format_column(self, values: np.ndarray, columns: np.ndarray) -> Any:
        """Format the `values` of one date, string or relational attribute."""
        attribute = self.table.attributes[columns[0]]
        if attribute.kind == "date":
            codec = dates.get_codec(self.options.get_date_format(attribute))
            assert codec is not None
            return self._quote_cells(codec.format_dates(values) if self.uses_polars else map(codec.format_date, values))
        pool: Any = self.table.get_pool(attribute)
        indices = self._to_pool_indices(values, columns, len(pool))
        items = pool.gather(indices) if hasattr(pool, "gather") else list(map(pool.__getitem__, indices.tolist()))
        return self._quote_cells(items if attribute.kind == "string" else list(map(self.options.format_bag, items)))


def _has_fractions(matrix: Any) -> np.ndarray:
    """Return a mask of the columns that contain a non-integer."""
    if isinstance(matrix, np.ndarray):
        return np.count_nonzero(np.floor(matrix) < matrix, axis=0) > 0
    return np.bincount(matrix.indices[np.floor(matrix.data) < matrix.data], minlength=matrix.shape[1]) > 0


def format_in_blocks(format_block: Callable[[slice], str], row_count: int, cell_count: int) -> Iterator[str]:
    """Call `format_block` on threads for consecutive row slices, and yield the results in order."""
    rows_per_block = max(1, _CELLS_PER_BLOCK * row_count // max(cell_count, row_count, 1))
    slices = (slice(start, start + rows_per_block) for start in range(0, row_count, rows_per_block))
    return map_in_threads(format_block, slices, max_pending=_MAX_PENDING_BLOCKS)
