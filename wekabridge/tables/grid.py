"""A batch of rows as text. The cells form one Series, because a Polars call per column is slow for wide tables."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

Indices = Sequence[int] | np.ndarray


class Grid(NamedTuple):
    cells: pl.Series
    """In row-major order, with null for an empty cell."""
    is_quoted: np.ndarray
    """The cells that the file marks as literal text."""
    row_lengths: np.ndarray
    line_numbers: np.ndarray
    is_last: bool = True
    """Whether this batch ends the file."""

    @classmethod
    def from_cells(cls, cells: pl.Series, column_count: int, is_quoted: np.ndarray | bool = False) -> Self:
        row_count = len(cells) // column_count
        return cls(cells, np.full(len(cells), is_quoted), np.full(row_count, column_count), np.arange(row_count) + 1)

    @property
    def row_count(self) -> int:
        return len(self.line_numbers)

    @property
    def row_offsets(self) -> np.ndarray:
        return np.cumsum(self.row_lengths) - self.row_lengths

    def select_rows(self, rows: np.ndarray, column_count: int) -> "Grid":
        """Return these rows, truncated or padded with null to `column_count` cells."""
        if len(rows) == self.row_count and (self.row_lengths == column_count).all():
            return self
        exists = (np.arange(column_count) < self.row_lengths[rows, None]).ravel()
        indices = (self.row_offsets[rows, None] + np.arange(column_count)).ravel() * exists
        cells, is_quoted = set_null(self.cells.gather(indices), ~exists), self.is_quoted[indices] & exists
        return Grid(cells, is_quoted, np.full(len(rows), column_count), self.line_numbers[rows], self.is_last)

    def get_columns(self, columns: Indices) -> pl.Series:
        """Return the cells of these columns in row-major order. All rows must have the same length."""
        if np.array_equal(columns, range(self.row_lengths.max(initial=0))):
            return self.cells
        offsets = np.arange(0, len(self.cells), self.row_lengths.max(initial=1), dtype=np.uint32)
        return self.cells.gather((offsets[:, None] + np.asarray(columns, np.uint32)).ravel())

    def get_rows(self, rows: Indices) -> list[list[str]]:
        """Return these rows as lists, with "" for an empty cell."""
        spans = zip(self.row_offsets[rows].tolist(), self.row_lengths[rows].tolist(), strict=True)
        return [[(cell or "").strip() for cell in self.cells.slice(*span).to_list()] for span in spans]

    def count_filled_cells(self) -> np.ndarray:
        """Return the number of non-empty cells in each row."""
        if not self.cells.has_nulls():
            return self.row_lengths
        rows = np.searchsorted(np.cumsum(self.row_lengths), self.cells.is_null().arg_true().to_numpy(), side="right")
        return self.row_lengths - np.bincount(rows, minlength=self.row_count)


def set_null(cells: pl.Series, mask: np.ndarray | pl.Series) -> pl.Series:
    return cells.set(pl.Series(mask).fill_null(False), None) if mask.any() else cells


def to_mask(condition: pl.Series, null_value: bool = False) -> np.ndarray:
    return condition.fill_null(null_value).to_numpy()
