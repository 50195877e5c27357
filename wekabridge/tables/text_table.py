"""Named columns of text, which can be read in several passes."""

from collections.abc import Collection, Iterator, Sequence
from typing import Self

import numpy as np
import polars as pl

from wekabridge.arff import Table
from wekabridge.arff.dates import get_iso_format
from wekabridge.arff.formatting import CellFormatter, FormatOptions
from wekabridge.arff.table import split_columns
from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.grid import Grid, set_null, to_mask
from wekabridge.tables.missing import find_na_question, get_markers
from wekabridge.tables.options import TableOptions
from wekabridge.utils.csv_cells import MISSING_MARKERS


class TextTable:
    delimiter: str | None = None
    """None unless the source is a delimited file."""
    has_stored_numbers = True
    """Whether the source stores numbers as such, so that their decimal point is certain."""
    is_header_ambiguous = False
    empty_columns: Collection[int] = ()
    """The columns that have no name, and no cell in the first batch."""

    def __init__(
        self, names: Sequence[str], grid: Grid | None, options: TableOptions, diagnostics: Diagnostics
    ) -> None:
        self.names, self.options, self.diagnostics = list(names), options, diagnostics
        self.grids = None if grid is None else [grid]
        self.has_na = np.zeros(len(names), bool)

    @classmethod
    def from_table(cls, table: Table, options: TableOptions, diagnostics: Diagnostics) -> Self:
        """Format typed data as text, all of which is literal."""
        numbers, width = table.to_numpy().ravel(), len(table.attributes)
        formatter = CellFormatter(table, FormatOptions("", "", lambda texts: texts, get_iso_format))
        cells = formatter.format_cells(numbers, np.tile(np.arange(width), len(table)))
        cells = set_null(
            pl.Series(values=cells if formatter.uses_polars else cells.tolist(), dtype=pl.String), np.isnan(numbers)
        )
        text_table = cls(table.names, Grid.from_cells(cells, width, is_quoted=True), options, diagnostics)
        text_table.has_stored_numbers = any(attribute.kind == "numeric" for attribute in table.attributes)
        return text_table

    def read_grids(self) -> Iterator[Grid]:
        """Yield at least one grid, in which every row has a cell for each name."""
        return iter(self.grids or ())

    def load_grids(self) -> None:
        """Keep the rows in memory for later passes."""
        self.grids = list(self.read_grids())

    def mask_markers(self, grid: Grid, literal_columns: Sequence[int]) -> Grid:
        """Replace missing-value markers with null, except in `literal_columns`."""
        markers, is_protected = get_markers(self.options.missing)[1:], grid.is_quoted
        is_marker = to_mask(grid.cells.is_in(markers))
        if self.options.missing is not None:
            # Quotes protect only the default markers, and only if some cells are unquoted.
            is_protected = to_mask(grid.cells.is_in(MISSING_MARKERS)) & grid.is_quoted & ~grid.is_quoted.all()
            numbers = pl.Series(markers, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().drop_nans()
            if len(numbers):
                is_marker = is_marker | to_mask(grid.cells.cast(pl.Float64, strict=False).is_in(numbers.implode()))
        is_missing = is_marker & ~is_protected
        is_missing.reshape(-1, len(self.names))[:, list(literal_columns)] = False
        if self.options.missing is None and is_missing.any():
            self.has_na[np.flatnonzero(is_missing & to_mask(grid.cells == "NA")) % len(self.names)] = True
        return grid._replace(cells=set_null(grid.cells, is_missing))

    def check_na_ambiguity(self, index: int, labels: Collection[str]) -> bool:
        """Ask if NA may be one of this column's `labels`, and return whether it may."""
        question = self.has_na[index] and find_na_question(labels, f"column {self.names[index]!r}")
        if question:
            self.diagnostics.ask(*question, column=self.names[index])
        return bool(question)

    def to_frame(self, names: Sequence[str], keep_markers: bool) -> pl.DataFrame:
        self.load_grids()
        if not names:
            return pl.DataFrame()
        indices = {name: index for index, name in enumerate(self.names)}
        columns = [indices[name] for name in names]
        grids = (grid if keep_markers else self.mask_markers(grid, ()) for grid in self.read_grids())
        cells = pl.concat([grid.get_columns(columns) for grid in grids], rechunk=True)
        frame = pl.DataFrame(dict(zip(names, split_columns(cells, len(names)), strict=True)))
        for name, index in zip(names, columns, strict=True):
            if self.has_na[index] and not keep_markers:
                self.check_na_ambiguity(index, set(frame[name].to_list()) - {None})
        return frame
