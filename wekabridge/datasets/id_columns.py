"""Detecting the columns that only identify or count rows."""

import re
from collections.abc import Collection

import numpy as np

from wekabridge.arff import Attribute
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.tables.integers import are_integers

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier"}
_ID_NAMES = {"docid", "documentid", "textid", "filename", "idnumber", "rownumber", "rowid", "rownames", "unnamed0"}
_WEKA_ID_NAMES = ("ID", "Instance_number")  # added by the AddID filter and by the Explorer
# These end the names of ids, and also of measurements such as NO, the gas, or a body mass index.
_AMBIGUOUS_SUFFIX = re.compile(r"(?:^| )(?:no|nr|num|number|index|idx|row|key|file|name|code|serial|ref)$|id$|^$")
_ORDINARY_WORD = re.compile(r"(?:^| )(?:(?:un|pre)?paid|acid|lipid|solid|liquid|fluid|humid|bid|aid|covid|grid)$")
_MIN_UNIQUE_LABELS, _MIN_COUNTER_ROWS, _MIN_CERTAIN_COUNTER_ROWS = 10, 20, 30


def _split_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])", " ", name).lower())


def is_id_name(name: str) -> bool:
    return name in _WEKA_ID_NAMES or get_name_key(name) in _ID_NAMES or not _ID_WORDS.isdisjoint(_split_words(name))


def is_possible_id_name(name: str) -> bool:
    words = " ".join(_split_words(name))
    return is_id_name(name) or bool(_AMBIGUOUS_SUFFIX.search(words) and not _ORDINARY_WORD.search(words))


def find_id_columns(source: SourceTable, assigned: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """Return the id columns, and those that could also be measurements. `assigned` columns have another role."""
    table = source.table
    if source.tag:  # An exported file has no ids unless WEKA added them.
        added = [name for name in _WEKA_ID_NAMES if name in source.indices and name not in assigned]
        return [name for name in added if len(source.get_distinct(name)) == len(table)], []
    increasing = np.diff(source.get_rows(slice(_MIN_COUNTER_ROWS)), axis=0).min(axis=0, initial=1) > 0
    results = {
        attribute.name: _is_id_column(source, attribute, bool(is_increasing))
        for attribute, is_increasing in zip(table.attributes, increasing, strict=True)
        if attribute.name not in assigned
        and (attribute.kind != "numeric" or not table.sparse or is_increasing or is_id_name(attribute.name))
    }
    ids = [name for name, is_id in results.items() if is_id]
    ids.sort(key=lambda name: (get_name_key(name) != "id", not is_id_name(name)))
    return ids, [name for name, is_id in results.items() if is_id is None]


def _is_id_column(source: SourceTable, attribute: Attribute, is_increasing: bool) -> bool | None:
    """Return None if the column is ambiguous. `is_increasing` describes its first rows."""
    name, table = attribute.name, source.table
    if get_name_key(name) == "id" and not table.sparse:
        return True
    is_first = source.indices[name] == 0
    # The index of a data frame has no name, so the reader calls it column1.
    has_id_name = is_id_name(name) or (is_first and name == "column1" and "column2" not in source.indices)
    may_have_id_name = has_id_name or is_possible_id_name(name)
    if attribute.kind == "nominal":
        threshold = 0.9 * len(table) if len(table) >= _MIN_UNIQUE_LABELS else len(table)
        is_candidate = may_have_id_name or len(attribute.values) >= max(_MIN_UNIQUE_LABELS, threshold)
        return is_candidate and len(source.get_distinct(name)) >= threshold
    if attribute.kind == "string":
        return may_have_id_name and len(source.get_distinct(name)) == len(table)
    if attribute.kind != "numeric" or not (may_have_id_name or is_increasing):
        return False
    if not are_integers(values := source.get_distinct(name)):
        return False

    is_unique = len(values) == len(table)
    if has_id_name:
        return is_unique or (False if table.sparse else len(values) > len(table) / 2 or None)
    is_counter = is_unique and 2 * int((np.diff(values) == 1).sum()) >= len(values)
    if may_have_id_name:
        return is_unique and (is_counter or None)
    if not is_counter or len(table) < _MIN_COUNTER_ROWS or not (np.diff(source.get_numbers(name)) > 0).all():
        return False
    is_long = len(table) >= _MIN_CERTAIN_COUNTER_ROWS and len(table.attributes) > 3
    return (is_first and values[0] in (0, 1) and is_long) or None
