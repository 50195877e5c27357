"""Read selected columns of an ARFF file without parsing the others."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from wekabridge.arff.encoders import format_label
from wekabridge.arff.header import parse_header, split_header
from wekabridge.arff.lines import read_text_blocks
from wekabridge.arff.quoting import QUOTED_PATTERN, UnsupportedSyntaxError, parse_cell
from wekabridge.arff.reading import read_arff
from wekabridge.arff.rows import split_weight
from wekabridge.arff.table import Attribute, get_attribute_indices
from wekabridge.utils.errors import InputError
from wekabridge.utils.files import PathLike

_QUOTED_VALUE = re.compile(QUOTED_PATTERN)
_MIN_NUMPY_ROW_LENGTH = 5_000


class _MalformedRowError(Exception):
    """A row is truncated or has too many values. The caller adds the path and the line number."""


def read_columns(path: PathLike, names: Sequence[str]) -> dict[str, list[str | None]]:
    """Read a few attributes of an ARFF file as text, without parsing the others.

    Args:
        path: The file, which may be gzipped.
        names: The attributes to read.

    Returns:
        Each attribute's values by name, with None for a missing value.

    Raises:
        InputError: The file is missing or malformed, or a row is incomplete.

    Examples:
        >>> from wekabridge.arff import read_columns
        >>> read_columns("arff/points.arff", ["kind"])["kind"][:3]
        ['west', 'east', 'north']
    """
    try:
        columns = _read_columns_without_weka(path, names)
    except UnsupportedSyntaxError:
        table = read_arff(path)
        columns = {name: table.column(name) for name in names}
    return {name: [None if value is None else format_label(value) for value in columns[name]] for name in names}


def _read_columns_without_weka(path: PathLike, names: Sequence[str]) -> dict[str, list[Any]]:
    with closing(read_text_blocks(path)) as blocks:
        header, body = split_header(blocks)
        attributes = parse_header(header)[1]
        indices, column_count = get_attribute_indices(attributes, names, "names"), len(attributes)
        rows, line_number, line = [], header.count("\n"), ""
        try:
            for block in body:
                start = 0
                while start < len(block):
                    end = block.find("\n", start) + 1 or len(block)
                    line, start, line_number = block[start:end], end, line_number + 1
                    if (row := line.strip(" \t\n")) and row[0] != "%":
                        rows.append(_extract_cells(row, indices, column_count))
            if line.strip() and not line.endswith("\n") and _ends_with_label_prefix(line, attributes[-1]):
                raise _MalformedRowError("the last label may be incomplete")
        except _MalformedRowError as error:
            raise InputError(
                f"{path}, line {line_number}: {error}. The file is truncated or corrupt: write it again.",
                line=line_number,
            ) from None
    columns = {}
    for offset, index in enumerate(indices):
        cells = [row[offset] for row in rows]
        values = {cell: _parse_value(cell, attributes[index]) for cell in set(cells)}
        columns[attributes[index].name] = [values[cell] for cell in cells]
    return columns


def _ends_with_label_prefix(line: str, attribute: Attribute) -> bool:
    """Detect a truncation that leaves a valid label, such as "cluster1" from "cluster12"."""
    last_cell = line.rpartition(",")[2].lstrip()
    return any(label != last_cell and label.startswith(last_cell) for label in attribute.values)


def _escape_quoted_commas(row: str) -> tuple[str, str]:
    """Return `row` with the commas inside quotes escaped, and `row` with each quoted value masked by an x."""
    parts: list[str] = []
    end = 0
    # `find` skips a long run of numbers many times faster than a regex search.
    while quote_offsets := [offset for quote in "'\"" if (offset := row.find(quote, end)) >= 0]:
        if not (match := _QUOTED_VALUE.match(row, min(quote_offsets))):
            break
        parts += row[end : match.start()], match[0].replace(",", "\\054")
        end = match.end()
    parts.append(row[end:])
    return "".join(parts), "x".join(parts[::2])


def _extract_cells(line: str, indices: Sequence[int], column_count: int) -> list[str | None]:
    """Return the unparsed cells at `indices`, with None for a cell that a sparse row omits."""
    row = masked_row = split_weight(line)[0]
    if "'" in row or '"' in row:
        row, masked_row = _escape_quoted_commas(row)
    if "'" in masked_row or '"' in masked_row or "%" in masked_row or "\t" in masked_row:
        raise UnsupportedSyntaxError(line)
    if row[0] == "{":
        if "}" not in masked_row:
            raise _MalformedRowError("the row has no closing brace")
        if row[-1] != "}" or masked_row.count("{") > 1:
            raise UnsupportedSyntaxError(line)
        return _extract_sparse_cells(row[1:-1], indices, column_count)
    is_long = len(row) > _MIN_NUMPY_ROW_LENGTH
    comma_count = np.count_nonzero(np.frombuffer(row.encode(), np.uint8) == ord(",")) if is_long else row.count(",")
    if comma_count != column_count - 1 or "{" in masked_row:
        # WEKA also accepts spaces, or several commas, as one delimiter.
        if "{" in masked_row or (value_count := len(masked_row.replace(",", " ").split())) == column_count:
            raise UnsupportedSyntaxError(line)
        raise _MalformedRowError(f"the row has {value_count:,} values, but there are {column_count:,} attributes")
    return [  # Split from the nearer end of the row.
        row.split(",", index + 1)[index]
        if 2 * index < column_count
        else row.rsplit(",", column_count - index)[index - column_count]
        for index in indices
    ]


def _extract_sparse_cells(pairs: str, indices: Sequence[int], column_count: int) -> list[str | None]:
    # Indices ascend, so the last n attributes can only be in the last n pairs.
    pair_count, cells = column_count - min(indices, default=column_count - 1), {}
    for pair in pairs.rsplit(",", pair_count)[-pair_count:] if pairs else ():
        index, _, cell = pair.lstrip(" ").partition(" ")
        if not (index.isascii() and index.isdigit()) or int(index) >= column_count:
            raise UnsupportedSyntaxError(pair)
        parse_cell(cell)  # Rejects a cell that contains a second pair.
        cells[int(index)] = cell
    return [cells.get(index) for index in indices]


def _parse_value(cell: str | None, attribute: Attribute) -> Any:
    if cell is None and attribute.kind not in ("string", "date"):
        return next(iter(attribute.values), 0.0)
    if cell is None or attribute.kind == "date":
        raise UnsupportedSyntaxError(attribute.name)
    text = parse_cell(cell)
    if text is None or attribute.kind == "string" or text in attribute.values:
        return text
    if attribute.kind == "numeric" and re.fullmatch(r"-?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?", text):
        return float(text)
    raise UnsupportedSyntaxError(text)
