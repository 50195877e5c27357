"""Parse ARFF data rows: in bulk where every comma is a delimiter, and with liac-arff otherwise."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from wekabridge.arff.cell_parsing import Cells, cells_to_list, parse_floats, split_cells, split_pairs
from wekabridge.arff.quoting import VALUE_PATTERN, UnsupportedSyntaxError, parse_cell
from wekabridge.arff.table import Attribute
from wekabridge.utils.errors import ResourceError

_PAIR_PATTERN = rf"[ \t]*+[0-9]++[ \t]++{VALUE_PATTERN}[ \t]*+"
# Matches the rows that liac-arff and WEKA parse identically.
_is_liac_compatible = re.compile(
    rf"{VALUE_PATTERN}(?:,[ \t]*+{VALUE_PATTERN})*+|\{{(?:{_PAIR_PATTERN}(?:,{_PAIR_PATTERN})*+)?\}}"
).fullmatch
_is_weight_suffix = re.compile(r"[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?\}").fullmatch


class RowBlock(NamedTuple):
    """Parsed rows in row-major order. `numbers` is undefined at `text_indices` until `texts` are encoded."""

    numbers: np.ndarray
    text_indices: np.ndarray
    text_columns: list[int]
    texts: list[str | None]
    weights: list[float]
    column_indices: np.ndarray | None = None
    """The column of each of `numbers`, or None if all rows are dense."""
    row_lengths: Sequence[int] = ()
    is_dense: Sequence[bool] = ()


def split_weight(line: str) -> tuple[str, float]:
    """Split `line` into the row and its instance weight, which defaults to 1."""
    if line[-1] == "}":
        row, _, weight = line.rpartition("{")
        if (row := row.rstrip(", \t")) and _is_weight_suffix(weight):
            return row, float(weight[:-1])
    return line, 1.0


class RowParser:
    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self.column_count = len(attributes)
        self.is_text = np.array([attribute.kind != "numeric" for attribute in attributes])
        self.string_columns = [index for index, attribute in enumerate(attributes) if attribute.kind == "string"]

    def parse_block(self, block: str) -> RowBlock | None:
        """Parse a block of complete lines. Return None if it has only comments and blank lines."""
        if not (lines := [line for text in block.split("\n") if (line := text.strip(" \t")) and line[0] != "%"]):
            return None
        weights = [1.0] * len(lines)
        if "{" in block:
            lines, weights = map(list, zip(*map(split_weight, lines), strict=True))
        try:
            return (self._parse_sparse if lines[0][0] == "{" else self._parse_dense)(lines, weights)
        except ValueError:
            return self._parse_with_liac(lines, weights)

    def _parse_dense(self, lines: list[str], weights: list[float]) -> RowBlock:
        # A sentinel cell, which contains only a newline, follows each row.
        row_count, column_count, stride = len(lines), self.column_count, self.column_count + 1
        if len(self.string_columns) == 1 and column_count < 50:
            # Extra commas can only be inside the single string. `parse_cell` verifies that they are.
            left_count, right_count = self.string_columns[0], column_count - 1 - self.string_columns[0]
            cells: Cells = []
            for line in lines:
                *left_cells, remainder = line.split(",", left_count)
                cells += (*left_cells, *remainder.rsplit(",", right_count), "\n")
            cells = np.array(cells, dtype=object)
        else:
            cells = split_cells(",\n,".join(lines) + ",\n")
        if len(cells) != row_count * stride or set(cells_to_list(cells[column_count::stride])) != {"\n"}:
            raise UnsupportedSyntaxError("wrong number of values")
        text_columns = np.flatnonzero(self.is_text)
        row_offsets = np.arange(0, len(cells), stride)
        text_indices = (row_offsets[:, None] + text_columns).ravel()
        numbers = parse_floats(cells, np.concatenate([text_indices, row_offsets + column_count]))
        return RowBlock(
            numbers.reshape(row_count, stride)[:, :column_count],
            text_indices - text_indices // stride,  # Without the sentinel cells.
            text_columns.tolist() * row_count,
            _parse_texts(cells[text_indices]),
            weights,
        )

    def _parse_sparse(self, lines: list[str], weights: list[float]) -> RowBlock:
        if not all(line[0] == "{" and line[-1] == "}" for line in lines):
            raise UnsupportedSyntaxError("mixed sparse and dense rows")
        row_lengths = [line.count(",") + (line != "{}") for line in lines]
        columns, cells = split_pairs(split_cells(",".join([line[1:-1] for line in lines if line != "{}"])))
        text_indices = self._find_text_indices(columns, row_lengths)
        numbers, texts = parse_floats(cells, text_indices), _parse_texts(cells[text_indices])
        return RowBlock(numbers, text_indices, columns[text_indices].tolist(), texts, weights, columns, row_lengths)

    def _parse_with_liac(self, lines: list[str], weights: list[float]) -> RowBlock:
        if incompatible_line := next((line for line in lines if not _is_liac_compatible(line)), None):
            raise UnsupportedSyntaxError(incompatible_line)
        is_dense = [line[0] != "{" for line in lines]
        dense_rows = self._load_liac_rows([line for line in lines if line[0] != "{"], sparse=False)
        sparse_rows = self._load_liac_rows([line for line in lines if line[0] == "{"], sparse=True)
        indices: list[int] = []
        values: list[Any] = []
        row_lengths = []
        for line, is_dense_row in zip(lines, is_dense, strict=True):
            row = dict(enumerate(next(dense_rows))) if is_dense_row else next(sparse_rows)
            # A dict drops a duplicate index, which WEKA rejects.
            if len(row) != (self.column_count if is_dense_row else len(re.findall(_PAIR_PATTERN, line))):
                raise UnsupportedSyntaxError(line)
            indices += row
            values += row.values()
            row_lengths.append(len(row))
        columns = np.array(indices, dtype=np.int64)
        text_indices = self._find_text_indices(columns, row_lengths)
        replacements = {None: "?", "?": "'?'"}  # A quoted ? is text, and is invalid as a number.
        cells = np.array([replacements.get(value, value) for value in values], dtype=object)
        numbers, texts = parse_floats(cells, text_indices), [values[index] for index in text_indices.tolist()]
        block = RowBlock(numbers, text_indices, columns[text_indices].tolist(), texts, weights)
        if not all(is_dense):
            return block._replace(column_indices=columns, row_lengths=row_lengths, is_dense=is_dense)
        return block._replace(numbers=numbers.reshape(-1, self.column_count))

    def _load_liac_rows(self, lines: list[str], sparse: bool) -> Iterator[Any]:
        """Load every attribute as a string, since liac-arff rounds integers and does not support dates."""
        liac = _import_liac_arff()
        header = ["@relation rows", *(f"@attribute a{index} STRING" for index in range(self.column_count)), "@data"]
        try:
            yield from liac.loads("\n".join(header + lines), return_type=liac.LOD if sparse else liac.DENSE)["data"]
        except liac.ArffException as error:
            raise UnsupportedSyntaxError(lines[0]) from error

    def _find_text_indices(self, columns: np.ndarray, row_lengths: Sequence[int]) -> np.ndarray:
        """Return the indices of the non-numeric cells. Check that each row's `columns` are in range and ascending."""
        flat_indices = np.repeat(np.arange(len(row_lengths)) * self.column_count, row_lengths) + columns
        if len(columns) and (columns.max() >= self.column_count or (flat_indices[1:] <= flat_indices[:-1]).any()):
            raise UnsupportedSyntaxError("sparse indices out of range or out of order")
        return np.flatnonzero(self.is_text[columns])


def _import_liac_arff() -> Any:
    with suppress(ImportError, SyntaxError):
        import arff

        if hasattr(arff, "ArffDecoder"):
            return arff
    raise ResourceError(
        "This file requires liac-arff, which is missing, or shadowed by another package or file named arff. "
        "Run: pip uninstall arff; pip install --force-reinstall liac-arff"
    )


def _parse_texts(cells: Cells) -> list[str | None]:
    texts = cells_to_list(cells)
    values = {text: parse_cell(text) for text in set(texts)}
    return list(map(values.__getitem__, texts))
