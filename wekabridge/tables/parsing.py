"""Converting a table of text to typed Tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
import polars as pl

from wekabridge.arff import Attribute, Table
from wekabridge.arff.dates import ISO_ZONED
from wekabridge.arff.encoders import encode_series
from wekabridge.tables.column_statistics import ColumnStatistics, hash_cells
from wekabridge.tables.dates import parse_dates
from wekabridge.tables.diagnostics import Diagnostics, SchemaMismatchError
from wekabridge.tables.grid import Grid, to_mask
from wekabridge.tables.inference import (
    ColumnParser,
    find_invalid_date,
    infer_parsers,
    is_code_name,
    is_date_name,
    report_cell,
)
from wekabridge.tables.missing import get_markers
from wekabridge.tables.numerals import PLACEHOLDER, PLAIN_INTEGER, PLAIN_NUMBER, parse_numbers
from wekabridge.tables.text_table import TextTable
from wekabridge.utils.errors import WekabridgeError
from wekabridge.utils.messages import mute_messages


class TableParser:
    """Infers the column types and converts the cells. `kinds` and `like` are as in `infer_parsers`."""

    def __init__(self, table: TextTable, kinds: Sequence[str], like: Mapping[int, Attribute]) -> None:
        self.table, self.kinds, self.like = table, kinds, like
        markers = set(get_markers(table.options.missing)[1:])
        # A marker that is a label in the training data is one here too.
        self._literal_columns = [index for index, attribute in like.items() if markers & {*attribute.values}]
        self._parsers: dict[int, ColumnParser] | None = None

    def _read_grids(self) -> Iterator[Grid]:
        return (self.table.mask_markers(grid, self._literal_columns) for grid in self.table.read_grids())

    def read_batches(self, is_optimistic: bool = False) -> Iterator[Table]:
        """Yield typed batches. `is_optimistic` assumes the first batch's types, and may raise SchemaMismatchError."""
        if self._parsers is None:
            statistics, tentative = self._create_statistics(), None
            for index, grid in enumerate(self._read_grids()):
                statistics.update(grid)
                converter = self._create_tentative_converter(statistics) if is_optimistic and not index else tentative
                tentative = None
                # Only the whole column shows whether a failure is an error.
                with suppress(WekabridgeError, SchemaMismatchError):
                    if converter and not statistics.is_incomplete and not self.table.diagnostics.questions:
                        batch = converter.convert_grid(grid)
                        tentative = None if converter.table.diagnostics.questions else converter
                if tentative:
                    yield batch
            self._parsers = self._infer_parsers(statistics)
            if tentative and tentative.parsers == self._parsers:
                return
            if is_optimistic:
                raise SchemaMismatchError
        yield from map(_BatchConverter(self.table, self._parsers, self.kinds).convert_grid, self._read_grids())

    def _create_statistics(self) -> ColumnStatistics:
        table = self.table
        is_sampled = [
            kind in ("nominal", "class", "date") or (not kind and bool(is_code_name(name) or is_date_name(name)))
            for name, kind in zip(table.names, self.kinds, strict=True)
        ]
        has_points = table.has_stored_numbers or (table.options.decimal or (table.delimiter != ";" and ".")) == "."
        return ColumnStatistics(
            np.array(self.kinds), np.array(is_sampled), PLAIN_NUMBER if has_points else PLAIN_INTEGER
        )

    def _create_tentative_converter(self, statistics: ColumnStatistics) -> "_BatchConverter | None":
        table = copy(self.table)
        table.diagnostics = Diagnostics(None)
        with mute_messages(), suppress(WekabridgeError):
            return _BatchConverter(
                table, infer_parsers(table, statistics.summarize(), self.kinds, self.like), self.kinds
            )
        return None

    def _infer_parsers(self, statistics: ColumnStatistics) -> dict[int, ColumnParser]:
        while True:
            summaries, pattern = statistics.summarize(), statistics.plain_pattern
            forms = ({group.form for group in summary.groups} for summary in summaries)
            # Commas in a numeric column make the decimal mark uncertain, so plain fractions become evidence too.
            if self.table.delimiter and not self.table.options.decimal:
                has_commas = any(column & {",", ",?"} and not column & {"text", "date"} for column in forms)
                pattern = PLAIN_INTEGER if has_commas else pattern
            if not statistics.is_incomplete and pattern == statistics.plain_pattern:
                return infer_parsers(self.table, summaries, self.kinds, self.like)
            statistics = ColumnStatistics(np.array(self.kinds), statistics.is_sampled, pattern)
            for grid in self._read_grids():
                statistics.update(grid)


class _BatchConverter:
    """Converts columns with the same parser together, so that a wide table costs no more than a long one."""

    def __init__(self, table: TextTable, parsers: dict[int, ColumnParser], kinds: Sequence[str]) -> None:
        self.table, self.parsers, self.kinds = table, parsers, kinds
        self._groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        columns, texts, codes = [], [], []
        for index, parser in parsers.items():
            self._groups[parser.attribute.kind, parser.decimal, parser.unit].append(index)
            label_codes = {label: float(code) for code, label in enumerate(parser.attribute.values)}
            for text, label in parser.labels.items():
                columns.append(index)
                texts.append(text)
                codes.append(label_codes[label])
        self._keys = hash_cells(pl.Series(texts, dtype=pl.String), np.array(columns, int))
        self._codes = pl.Series(codes, dtype=pl.Float64)

    def convert_grid(self, grid: Grid) -> Table:
        matrix = np.empty((grid.row_count, len(self.table.names)))
        pools: dict[str, Any] = {}  # Polars series, which `concatenate_tables` converts to lists
        for (kind, decimal, unit), columns in self._groups.items():
            if kind == "numeric":
                matrix[:, columns] = self._convert_numbers(grid, columns, decimal, unit).reshape(-1, len(columns))
            elif kind == "nominal":
                matrix[:, columns] = self._convert_labels(grid, columns).reshape(-1, len(columns))
            for index in columns if kind == "date" else ():
                matrix[:, index] = self._convert_dates(grid, index)
            for index in columns if kind == "string" else ():
                is_present = to_mask((cells := grid.get_columns([index])).is_not_null())
                matrix[:, index] = np.where(is_present, np.cumsum(is_present) - 1, np.nan)
                pools[self.table.names[index]] = cells.drop_nulls()
        matrix = matrix if len(self.parsers) == matrix.shape[1] else matrix.take(list(self.parsers), axis=1)
        return Table("", [parser.attribute for parser in self.parsers.values()], matrix, pools=pools)

    def _convert_numbers(self, grid: Grid, columns: list[int], decimal: str, unit: str) -> np.ndarray:
        if not decimal:  # Failing on the other columns' cells is faster than selecting these.
            return grid.cells.cast(pl.Float64, strict=False).to_numpy().reshape(-1, len(self.kinds))[:, columns]
        cells = grid.get_columns(columns)
        numbers = parse_numbers(
            (cells.str.replace(unit, "", literal=True) if unit else cells).str.strip_chars(), decimal
        )
        if numbers.count() < cells.count():
            for offset in (numbers.is_null() & ~cells.str.strip_chars().str.contains(PLACEHOLDER)).arg_true()[:1]:
                row, column = divmod(offset, len(columns))
                cause = f"is not a number with the decimal mark {decimal!r}"
                self._report_cell(grid, row, columns[column], cause)
        return numbers.to_numpy()

    def _convert_labels(self, grid: Grid, columns: list[int]) -> np.ndarray:
        keys = hash_cells(cells := grid.get_columns(columns), np.tile(columns, grid.row_count))
        codes = keys.replace_strict(self._keys, self._codes, default=None, return_dtype=pl.Float64)
        if (
            codes.count() < cells.count()
            and not cells.filter(codes.is_null()).str.strip_chars().str.contains(PLACEHOLDER).all()
        ):
            raise SchemaMismatchError
        return codes.to_numpy()

    def _convert_dates(self, grid: Grid, index: int) -> np.ndarray:
        cells, parser = grid.get_columns([index]), self.parsers[index]
        dates = parse_dates(cells, parser.date_order, self.table.options)
        if invalid := find_invalid_date(cells, dates, parser.attribute.date_format == ISO_ZONED):
            self._report_cell(grid, invalid[0], index, invalid[1])
        return encode_series(parser.attribute.name, dates).numbers

    def _report_cell(self, grid: Grid, row: int, index: int, cause: str) -> None:
        text, line = grid.cells[row * len(self.table.names) + index], int(grid.line_numbers[row])
        report_cell(self.table, index, self.kinds[index], text, line, cause, {})
