"""Reading JSON Lines, or a JSON array of objects. Unlike Polars, `json` can keep numbers verbatim."""

import json
import re
from typing import Any

import numpy as np
import polars as pl

from wekabridge.tables.grid import Grid
from wekabridge.utils.errors import InputError

_MAX_DEPTH = 100
_find_value = re.compile(r"[^\s,\ufeff]").search


class _Number(str):
    """The source text of a JSON number."""


def read_json_lines(text: str) -> tuple[list[str], Grid]:
    """Return the column names and the cells. A nested value becomes its JSON text."""
    decode = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number).raw_decode
    records: list[Any] = []
    end = 0
    while match := _find_value(text, end):
        try:
            value, end = decode(text, match.start())
            records += (batch := value if isinstance(value, list) else [value])
            if not all(isinstance(record, dict) for record in batch):
                raise ValueError
        except (ValueError, RecursionError):
            line = text.count("\n", 0, match.start()) + 1
            message = f"line {line}: expected a JSON object, nested at most {_MAX_DEPTH} deep."
            raise InputError(message, line=line) from None
    if len(records) == 1 and _contains_table(records[0]):
        raise InputError(
            "this is one JSON object that holds a whole table. Save it with an object for each row, as pandas does "
            'with to_json(orient="records").'
        )
    if not (names := list(dict.fromkeys(name for record in records for name in record))):
        raise InputError("the file holds no table.")
    values = [record.get(name) for record in records for name in names]
    is_quoted = np.array([not isinstance(value, _Number) for value in values])
    cells = [value if value is None or isinstance(value, str) else _format_json(value) for value in values]
    try:
        return names, Grid.from_cells(pl.Series(cells, dtype=pl.String), len(names), is_quoted)
    except (UnicodeError, TypeError):
        index = next(index for index, cell in enumerate(cells) if re.search("[\ud800-\udfff]", cell or ""))
        raise InputError(f"row {index // len(names) + 1} has a string with an unpaired surrogate.") from None


def _format_json(value: Any, depth: int = 1) -> str:
    if depth > _MAX_DEPTH:
        raise InputError(f"a JSON value is nested more than {_MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, list):
        return "[" + ", ".join(_format_json(item, depth + 1) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_format_json(key)}: {_format_json(value[key], depth + 1)}" for key in value) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _contains_table(record: dict[str, Any]) -> bool:
    nested = [value for value in record.values() if isinstance(value, list | dict)]
    has_rows = any(isinstance(value, list) and len(value) > 1 and isinstance(value[0], list | dict) for value in nested)
    return has_rows or 0 < len(nested) == len(record)
