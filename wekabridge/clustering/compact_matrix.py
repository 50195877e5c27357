"""A matrix whose duplicate rows and columns are stored once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

_CELLS_PER_BLOCK = 2_000_000


@dataclass(frozen=True)
class CompactMatrix:
    """Cell (i, j) is `values[rows[i], columns[j]]`. Every stored row and column is used."""

    values: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def from_array(cls, values: np.ndarray) -> Self:
        return cls(values, np.arange(values.shape[0]), np.arange(values.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def iter_blocks(self) -> Iterator[np.ndarray]:
        """Yield the expanded matrix in blocks of rows."""
        block_rows = max(1, _CELLS_PER_BLOCK // len(self.columns))
        for start in range(0, len(self.rows), block_rows):
            yield self.values[self.rows[start : start + block_rows]].take(self.columns, axis=1)

    @property
    def column_names(self) -> list[str]:
        return [f"d{index + 1}" for index in range(len(self.columns))]

    def write_arff(self, path: Path, relation: str, labels: Sequence[str] | None = None) -> None:
        from wekabridge.arff import write_numeric_blocks

        write_numeric_blocks(path, self.iter_blocks(), self.column_names, relation, labels)
