"""A parsed table, with its file's metadata on row order and column kinds."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wekabridge.arff import Attribute, Table
from wekabridge.arff.encoders import MAX_EXACT_INTEGER, format_label
from wekabridge.arff.row_labels import RowTag, compute_digest, read_labels_file
from wekabridge.tables import TableOptions
from wekabridge.tables.integers import are_integer_classes, are_integers
from wekabridge.tables.reader import TableReader
from wekabridge.utils.files import get_labels_path

# WEKA appends each filter to the relation name. Canopy -M shuffles AddCluster's rows unless -I makes a copy of them.
_REORDERING_FILTER = re.compile(
    r"weka\.filters\.\w+\.instance\.(Randomize|Resample|SpreadSubsample|ReservoirSample|Sort\w*|\w*Folds)"
    r"|AddCluster-Wweka\.clusterers\.(Canopy)(?=.* -M)(?!.*\S-I)"
)


def get_name_key(name: str) -> str:
    """Keep only the lower-cased letters and digits, to look up a name such as "@@class@@" in a list of role names."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class SourceTable:
    reader: TableReader
    table: Table

    @classmethod
    def from_table(cls, table: Table) -> "SourceTable":
        return cls(TableReader(table, TableOptions()), table)

    @property
    def path(self) -> Path | None:
        return self.reader.path

    @property
    def name(self) -> str:
        return str(self.path or "the data")

    @cached_property
    def tag(self) -> RowTag | None:
        return RowTag.from_relation(self.table.relation)

    @cached_property
    def has_term_columns(self) -> bool:
        """Whether the columns may be terms, among which a numeric "class" or "id" has no special meaning."""
        return bool(self.tag) or self.table.sparse

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.table.names)}

    @cached_property
    def is_matrix(self) -> bool:
        """Whether this is an exported similarity matrix, even one that has lost its tag."""
        size = len(self.table)
        return 2 < size <= len(self.indices) and all(self.indices.get(f"d{i + 1}") == i for i in range(size))

    @cached_property
    def reordered_by(self) -> str | None:
        """The operation that reordered the rows after the file was written, if it can be detected."""
        relation = self.table.relation
        if match := _REORDERING_FILTER.search(relation.partition(str(self.tag))[2] if self.tag else relation):
            return f"WEKA's {match[1] or match[2]}"
        return "sorting or shuffling" if self._has_permuted_classes() or self._has_permuted_matrix() else None

    def _has_permuted_classes(self) -> bool:
        """Whether an exported class holds the labels of its labels file in another order."""
        nominal = [attribute.name for attribute in self.table.attributes if attribute.kind == "nominal"]
        if (
            not (self.tag and self.path and nominal)
            or compute_digest(labels := self.get_texts(nominal[0])) == self.tag.labels
        ):
            return False
        sidecar = read_labels_file(get_labels_path(self.path))
        return bool(
            sidecar and compute_digest(sidecar[1]) == self.tag.labels and Counter(sidecar[1]) == Counter(labels)
        )

    def _has_permuted_matrix(self) -> bool:
        """A symmetric matrix has equal row and column sums, in the same order unless its rows were permuted."""
        if not self.is_matrix:
            return False
        square = self.table.matrix[:, : len(self.table)]
        row_sums, column_sums = square.sum(axis=1), square.sum(axis=0)
        tolerances = 1e-9, 1e-6 * len(self.table)  # WEKA saves six decimals.
        is_permutation = np.allclose(np.sort(row_sums), np.sort(column_sums), *tolerances)
        return is_permutation and not np.allclose(row_sums, column_sums, *tolerances)

    def get_attribute(self, name: str) -> Attribute:
        return self.table.attributes[self.indices[name]]

    def get_rows(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.table.matrix[rows].toarray() if self.table.sparse else self.table.matrix[rows]

    def get_numbers(self, name: str) -> np.ndarray:
        matrix, index = self.table.matrix, self.indices[name]
        return matrix[:, [index]].toarray()[:, 0] if self.table.sparse else matrix[:, index]

    def get_distinct(self, name: str) -> np.ndarray:
        numbers = self.get_numbers(name)
        return np.unique(numbers[~np.isnan(numbers)])

    def has_integer_classes(self, name: str) -> bool:
        return are_integer_classes(self.get_distinct(name), len(self.table))

    def get_texts(self, name: str) -> list[str | None]:
        attribute, numbers = self.get_attribute(name), self.get_numbers(name)
        if attribute.kind in ("nominal", "string"):
            pool = np.array([*self.table.get_pool(attribute), None], object)
            return pool[np.nan_to_num(numbers, nan=-1).astype(int)].tolist()
        if attribute.kind == "numeric" and are_integers(numbers) and np.abs(numbers).max() < MAX_EXACT_INTEGER:
            return list(map(str, numbers.astype(np.int64).tolist()))
        return [None if value is None else format_label(value) for value in self.table.column(name)]
