"""Reading labels that are supplied separately from their data."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from wekabridge.arff import Table
from wekabridge.arff.encoders import is_missing
from wekabridge.arff.row_labels import read_labels_file
from wekabridge.datasets.class_column import sort_class_names
from wekabridge.datasets.id_columns import is_possible_id_name
from wekabridge.datasets.options import Labels
from wekabridge.tables import TABLE_SUFFIXES, TableOptions
from wekabridge.tables.missing import parse_cells
from wekabridge.tables.names import select_column
from wekabridge.tables.reader import TableReader
from wekabridge.utils.encoding import decode_text
from wekabridge.utils.errors import InputError, ParameterError, build_question, format_option, raise_questions

OptionalStrings = list[str | None]

_MAX_TITLE_LINES = 10


@dataclass(frozen=True)
class LabelList:
    name: str
    labels: OptionalStrings  # None where a label is missing
    other_columns: Mapping[str, OptionalStrings] = field(default_factory=dict)  # any of which may hold ids
    is_sidecar: bool = False
    is_mapping: bool = False  # Unlike the rows of a file, its keys imply no order.


def is_frame(source: Any) -> bool:
    return hasattr(type(source), "columns")


def format_value(value: Any) -> str:
    """Convert a Python value to a label, an id or a text. A missing value becomes the empty string."""
    if isinstance(value, str | bytes):
        return (str(value) if isinstance(value, str) else decode_text(value, None, "A text")).strip()
    if isinstance(value, list | tuple | set) or int(getattr(value, "ndim", 0)) > 0:
        return json.dumps(list(map(format_value, value)), ensure_ascii=False)
    if is_missing(value):
        return ""
    return str(value).removesuffix(".0")  # One missing value turns a pandas column of integers into floats.


def _format_values(values: Iterable[Any]) -> OptionalStrings:
    return [format_value(value) or None for value in values]


def read_label_list(labels: Labels, column: str | None, options: TableOptions) -> LabelList:
    if isinstance(labels, str | os.PathLike):
        path = Path(labels)
        if not path.is_file():
            raise InputError(f"The labels file {labels} does not exist.", parameter="labels")
        if path.suffix.lower() == ".npy":
            return read_label_list(np.load(path), column, options)
        reader = TableReader(path, options)
        lines = None if column or reader.is_declared else _read_lines(path, options)
        label_list = _read_columns(str(path), reader, column) if lines is None else LabelList(str(path), lines)
        return replace(label_list, is_sidecar=path.name.endswith(".labels.csv") and bool(read_labels_file(path)))
    if isinstance(labels, Table) or is_frame(labels):
        return _read_columns("the labels", TableReader(labels, TableOptions()), column)
    if column is not None:
        raise ParameterError(
            f"{format_option('label_column')} requires a table of labels. Remove it.", parameter="label_column"
        )
    if isinstance(labels, Mapping):
        return LabelList("the labels", _format_values(labels.values()), {"id": _format_values(labels)}, is_mapping=True)
    index = getattr(labels, "index", None)  # In pandas, an index with a name holds ids.
    ids = {} if getattr(index, "name", None) is None else {str(index.name): _format_values(index)}  # type: ignore
    values = list(labels)
    if any(isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) for value in values):
        raise ParameterError("`labels` must be a flat sequence with one label for each row.", parameter="labels")
    return LabelList("the labels", _format_values(values), ids)


def _read_lines(path: Path, options: TableOptions) -> OptionalStrings | None:
    """Read a file with one label on each line and an optional header. Return None if it is a table."""
    is_table = path.suffix.lower() in (*TABLE_SUFFIXES, ".json")
    has_table_options = not options.get_specified().keys() <= {"encoding", "missing", "header_row"}
    if has_table_options or (is_table and path.suffix.lower() not in (".csv", ".tsv")):
        return None
    text = decode_text(path.read_bytes(), options.encoding, str(path)).strip("\ufeff\x1a").rstrip()
    lines = re.split(r"\r\n?|\n", text)[options.header_row or 0 :]
    if not any(lines):
        raise InputError(f"The labels file {path} is empty.", parameter="labels")
    unquoted = [line for line in lines if not re.fullmatch(r'\s*"(?:[^"]|"")*"\s*', line)]
    if any(2 * sum(char in line for line in unquoted) > len(lines) for char in ",;\t|") and lines[0] not in lines[1:]:
        return None
    labels = parse_cells(lines, str(path), options.missing)
    if options.header_row is not None:
        return labels
    for index, label in enumerate(labels[:_MAX_TITLE_LINES]):
        if label and labels.count(label) == 1 and sort_class_names([label]):
            return labels[index + 1 :]
    if is_table and labels[0] and labels.count(labels[0]) == 1:
        answers = {
            format_option("label_column", labels[0]): 'if it is a header, and otherwise insert the header "label"'
        }
        raise build_question(f"{path}, line 1: {labels[0]!r} could be a header or a label.", answers)
    return labels


def _read_columns(name: str, reader: TableReader, column: str | None) -> LabelList:
    names = reader.names
    candidates = sort_class_names(names)[:1] or [name for name in names if not is_possible_id_name(name)]
    label_name = select_column(names, column) or next(iter(candidates[-1:]), None)
    if label_name is None or (len(candidates) > 1 and not column and not reader.is_declared):
        answers = {
            format_option("label_column", name): "if it contains the labels" for name in (candidates or names)[-3:]
        }
        raise build_question(f"No column of {name} is named label or class, so the label column is ambiguous.", answers)
    # An ARFF file with labels may have thousands of features.
    used = [name for name in names if name == label_name or not reader.is_declared or is_possible_id_name(name)]
    columns = {name: _format_values(cells.to_list()) for name, cells in reader.read_strings(used).to_dict().items()}
    raise_questions([question for question in reader.questions if question.column in (None, label_name)])
    return LabelList(name, columns.pop(label_name), columns)
